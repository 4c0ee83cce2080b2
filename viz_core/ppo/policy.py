"""A network with its weights and scales: all that is needed to act, without torch."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from viz_core.algorithms.inputs import Array, Floats
from viz_core.ppo.hyperparameters import Hyperparameters
from viz_core.ppo.network import Network, Parameters, split
from viz_core.ppo.spaces import Spaces


class Scale(NamedTuple):
    """The running mean and variance of everything seen so far."""

    mean: Any = 0.0
    variance: Any = 1.0
    seen: int = 0

    def including(self, samples: Floats) -> Self:
        seen = self.seen + len(samples)
        share, shift = len(samples) / seen, samples.mean(0, dtype=np.float64) - self.mean
        variance = (1 - share) * (self.variance + share * shift**2) + share * samples.var(0)
        return type(self)(self.mean + share * shift, variance, seen)

    @property
    def spread(self) -> Any:
        return np.sqrt(self.variance + 1e-4)


def network_for(spaces: Spaces, settings: Hyperparameters) -> Network:
    return Network(
        spaces.inputs,
        spaces.actions,
        continuous=spaces.low is not None,
        width=settings.width,
        depth=settings.depth,
        shared=settings.network == "shared",
        activation=settings.activation,
        choices=spaces.action.counts,
    )


@dataclass(frozen=True, eq=False)
class Policy:
    spaces: Spaces
    network: Network
    weights: Floats
    input_scale: Scale
    value_scale: Scale
    """The critic's head works in these units, so one learning rate suits any size of reward."""

    @classmethod
    def initial(cls, spaces: Spaces, settings: Hyperparameters, rng: np.random.Generator) -> Self:
        network = network_for(spaces, settings)
        weights = network.initial_weights(rng)
        if spaces.low and spaces.high:  # at first, two deviations reach each bound
            quarter = np.subtract(spaces.high, spaces.low) / 4
            spread = np.nan_to_num(quarter, posinf=1).clip(1e-3, 1e3)
            mean = np.clip(0, spaces.low + 2 * spread, spaces.high - 2 * spread)
            parameters = network.unpack(weights)
            parameters["log_std"][:, 0] = np.log(spread)
            parameters["actor.head.bias"][:, 0] = mean
        return cls(spaces, network, weights, Scale(), Scale())

    def parameters(self) -> Parameters:
        return self.network.unpack(self.weights)

    def inputs(self, rows: Array) -> Floats:
        """The network's input for a batch of observations, as `Spaces.rows` gives them."""
        scaled = (self.spaces.encode(rows) - self.input_scale.mean) / self.input_scale.spread
        return scaled.T.astype(np.float32, order="C")

    def noise(self, rng: np.random.Generator, steps: int, envs: int) -> Floats:
        """What turns outputs into samples. Logits plus Gumbel noise peak at a softmax draw."""
        shape = (steps, self.spaces.actions, envs)
        if self.network.continuous:
            return rng.normal(size=shape) * np.exp(self.parameters()["log_std"])
        return rng.gumbel(size=shape)

    def choose(self, output: Floats) -> Array:
        if self.network.continuous:
            return output.T
        if len(self.network.choices) == 1:
            return output.argmax(0)
        return np.column_stack([part.argmax(0) for part in split(output, self.network.choices)])

    def value(self, head: Array) -> Floats:
        return head * self.value_scale.spread + self.value_scale.mean

    def act(self, observations: Any) -> Array:
        """Greedy actions for a batch of raw observations, ready for `env.step`."""
        columns = self.inputs(self.spaces.checked_rows(observations))
        return self.spaces.decode(self.choose(self.network.actor(self.parameters(), columns)))
