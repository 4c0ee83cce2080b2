"""Torch's Adam on one flat vector of weights, so that a step is a handful of calls."""

from typing import Any

import numpy as np
import torch
from torch.optim.adam import adam

from viz_core.algorithms.inputs import Floats
from viz_core.ppo.network import Network


class Optimiser:
    """Holds the weights. `parameters` are views of them that autograd follows.

    It calls the functional `adam`: `torch.optim.Adam` gives the same numbers, but imports torch's
    compiler, which costs seconds and about 100 MB in every worker.
    """

    def __init__(self, network: Network, weights: Floats, state: Any = None) -> None:
        self.network, self.weights = network, weights.copy()
        self.state = state or [np.zeros_like(weights), np.zeros_like(weights), np.zeros((), "f")]
        gradient = np.zeros_like(weights)
        self._tensors = [[torch.from_numpy(a)] for a in (self.weights, gradient, *self.state)]
        self.parameters = {}
        views = zip(network.unpack(self.weights).items(), network.unpack(gradient).values())  # noqa: B905
        for (name, view), gradient_view in views:
            self.parameters[name] = torch.from_numpy(view).requires_grad_()
            self.parameters[name].grad = torch.from_numpy(gradient_view)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.network, self.weights, self.state)

    def step(self, loss: torch.Tensor, learning_rate: float, max_grad_norm: float) -> None:
        weights, gradients, means, squares, steps = self._tensors
        gradient = gradients[0].zero_()
        loss.backward()
        if max_grad_norm and (norm := gradient.norm().item()) > max_grad_norm:
            gradient *= max_grad_norm / norm
        adam(
            weights,
            gradients,
            means,
            squares,
            [],
            steps,
            fused=True,
            lr=learning_rate,
            beta1=0.6,  # less momentum than usual: each batch gets only a few steps
            beta2=0.999,
            eps=1e-5,
            weight_decay=0,
            amsgrad=False,
            maximize=False,
        )
