"""A network with its weights and scales: all that is needed to act, without torch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from viz_core.algorithms.inputs import Array, Floats
from viz_core.ppo.hyperparameters import Hyperparameters
from viz_core.ppo.network import Network, Parameters, split
from viz_core.ppo.scaling import RunningMeanStd
from viz_core.ppo.spaces import Spaces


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
    input_scale: RunningMeanStd
    value_scale: RunningMeanStd
    """The critic's head works in these units, so one learning rate suits any size of reward."""

    @classmethod
    def initial(cls, spaces: Spaces, settings: Hyperparameters, rng: np.random.Generator) -> Self:
        network = network_for(spaces, settings)
        weights = network.initial_weights(rng)
        if spaces.low and spaces.high:
            # At first, each bound is two standard deviations from the mean.
            quarter = np.subtract(spaces.high, spaces.low) / 4
            std = np.nan_to_num(quarter, posinf=1).clip(1e-3, 1e3)
            mean = np.clip(0, spaces.low + 2 * std, spaces.high - 2 * std)
            parameters = network.unpack(weights)
            parameters["log_std"][:, 0] = np.log(std)
            parameters["actor.head.bias"][:, 0] = mean
        return cls(spaces, network, weights, RunningMeanStd(), RunningMeanStd())

    def parameters(self) -> Parameters:
        return self._parameters

    @cached_property
    def _parameters(self) -> Parameters:
        return self.network.unpack(self.weights)

    def inputs(self, rows: Array) -> Floats:
        """The network's input for a batch of observations, as `Spaces.rows` gives them."""
        scaled = self.input_scale.standardise(self.spaces.encode(rows))
        return scaled.T.astype(np.float32, order="C")

    def sample(self, rows: Array, rng: np.random.Generator) -> Array:
        """An action drawn for each observation. Continuous ones are not yet clipped."""
        parameters = self.parameters()
        output = self.network.actor(parameters, self.inputs(rows))
        if self.network.continuous:
            noise = rng.normal(size=output.shape) * np.exp(parameters["log_std"])
        else:  # the largest of logits plus Gumbel noise is a draw from their softmax
            noise = rng.gumbel(size=output.shape)
        return self._greedy(output + noise)

    def _greedy(self, output: Floats) -> Array:
        if self.network.continuous:
            return output.T
        if len(self.network.choices) == 1:
            return output.argmax(0)
        return np.column_stack([part.argmax(0) for part in split(output, self.network.choices)])

    def values(self, rows: Array) -> Floats:
        """The critic's value of each observation, in the units of the rewards."""
        _, scaled = self.network.forward(self.parameters(), self.inputs(rows))
        return self.value_scale.restore(scaled.astype(float))

    def act(self, observations: Any) -> Array:
        """Greedy actions for a batch of raw observations, ready for `env.step`."""
        inputs = self.inputs(self.spaces.checked_rows(observations))
        output = self.network.actor(self.parameters(), inputs)
        return self.spaces.decode(self._greedy(output))
