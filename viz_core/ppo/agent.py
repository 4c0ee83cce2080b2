"""The actor and the critic as torch trains them."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.objectives import sampled_kl
from viz_core.ppo.network import Network, entropy, layer, log_probability
from viz_core.ppo.samples import Samples

LARGEST_LOG_RATIO = 20.0
"""Beyond this, exp() in float32 gives NaN gradients even where the clipped loss is finite."""


class Measures(NamedTuple):
    """The present policy on a batch that an earlier one collected."""

    log_ratio: Tensor
    approx_kl: float
    entropy: float


class Agent:
    """The weights are one flat vector, and so is their gradient, which makes a step quick.

    `parameters` are views of the weights that autograd follows.
    """

    def __init__(self, network: Network, weights: Floats) -> None:
        self.network = network
        self.weights: Floats = weights.astype(np.float32)
        self.gradient = np.zeros_like(self.weights)
        self.parameters = {}
        gradients = network.unpack(self.gradient)
        for name, view in network.unpack(self.weights).items():
            self.parameters[name] = torch.from_numpy(view).requires_grad_()
            self.parameters[name].grad = torch.from_numpy(gradients[name])

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickling would turn views into copies, so they are made anew."""
        return type(self), (self.network, self.weights)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The actor's logits or means, and the critic's values in its own units."""
        return self.network.forward(self.parameters, inputs)

    def actor(self, inputs: Tensor) -> Tensor:
        return self.network.actor(self.parameters, inputs)

    def critic(self, inputs: Tensor) -> Tensor:
        """The values alone. Their gradient stops short of any layers that the actor uses."""
        if self.network.shared:
            features = self.network.features(self.parameters, "actor", inputs).detach()
        else:
            features = self.network.features(self.parameters, "critic", inputs)
        return layer(self.parameters, "critic.head", features)[0]

    def log_prob(self, outputs: Tensor, actions: Tensor) -> Tensor:
        return log_probability(self.parameters, outputs, actions, self.network.choices)

    def entropy(self, outputs: Tensor) -> Tensor:
        return entropy(self.parameters, outputs, self.network.choices)

    @torch.no_grad()
    def measure(self, samples: Samples) -> Measures:
        outputs = self.actor(samples.inputs)
        log_ratio = self.log_prob(outputs, samples.actions) - samples.old_log_prob
        log_ratio = log_ratio.clamp(max=LARGEST_LOG_RATIO)
        approx_kl = sampled_kl(log_ratio).mean().item()
        return Measures(log_ratio, approx_kl, self.entropy(outputs).item())
