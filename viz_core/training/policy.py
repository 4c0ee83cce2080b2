"""A network with its weights and scales: all that is needed to act, without torch."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from viz_core.algorithms import inputs
from viz_core.algorithms.inputs import Array, Floats
from viz_core.errors import Refusal
from viz_core.training.network import Network, Parameters
from viz_core.training.settings import TrainSettings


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


@dataclass(frozen=True)
class Spaces:
    """How a task's observations and actions map to the network's inputs and outputs."""

    inputs: int
    actions: int
    first_state: int | None = None
    """Set when observations are whole numbers, counted from this one."""
    first_action: int = 0
    low: tuple[float, ...] | None = None
    """Set, with `high`, when actions are continuous."""
    high: tuple[float, ...] | None = None

    def encode(self, observations: Array) -> Floats:
        if self.first_state is None:
            return observations
        return np.equal.outer(observations - self.first_state, np.arange(self.inputs))

    def decode(self, actions: Array) -> Array:
        """The actions as the environment takes them: continuous ones clipped to its bounds."""
        if self.low is None or self.high is None:
            return actions + self.first_action
        return np.minimum(np.maximum(actions, self.low), self.high).astype(np.float32)


def network_for(spaces: Spaces, settings: TrainSettings) -> Network:
    return Network(
        spaces.inputs,
        spaces.actions,
        continuous=spaces.low is not None,
        width=settings.width,
        depth=settings.depth,
        shared=settings.network == "shared",
        activation=settings.activation,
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
    def initial(cls, spaces: Spaces, settings: TrainSettings, rng: np.random.Generator) -> Self:
        network = network_for(spaces, settings)
        weights = network.initial_weights(rng)
        if spaces.low and spaces.high:  # at first, two deviations reach each bound
            quarter = np.subtract(spaces.high, spaces.low) / 4
            spread = np.nan_to_num(quarter, posinf=1).clip(1e-3, 1e3)
            network.unpack(weights)["log_std"][:, 0] = np.log(spread)
        return cls(spaces, network, weights, Scale(), Scale())

    def parameters(self) -> Parameters:
        return self.network.unpack(self.weights)

    def columns(self, observations: Array) -> Floats:
        """The network's input for a batch of raw observations."""
        scaled = (
            self.spaces.encode(observations) - self.input_scale.mean
        ) / self.input_scale.spread
        return scaled.T.astype(np.float32, order="C")

    def noise(self, rng: np.random.Generator, steps: int, envs: int) -> Floats:
        """What turns outputs into samples. Logits plus Gumbel noise peak at a softmax draw."""
        shape = (steps, self.spaces.actions, envs)
        if self.network.continuous:
            return rng.normal(size=shape) * np.exp(self.parameters()["log_std"])
        return rng.gumbel(size=shape)

    def choose(self, output: Floats) -> Array:
        return output.T if self.network.continuous else output.argmax(0)

    def value(self, head: Array) -> Floats:
        return head * self.value_scale.spread + self.value_scale.mean

    def act(self, observations: Any) -> Array:
        """Greedy actions for a batch of raw observations, ready for `env.step`."""
        batch, spaces = inputs.numbers("observations", observations), self.spaces
        each = (spaces.inputs,) if spaces.first_state is None else ()
        if batch.ndim == 0 or batch.shape[1:] != each:
            shape = f"(N, {spaces.inputs})" if each else "(N,)"
            raise Refusal(f"observations must be a batch of shape {shape}, not {batch.shape}")
        if spaces.first_state is not None:
            unknown = ~spaces.encode(batch).any(axis=1)
            inputs.refuse("observations", batch, unknown, f"among the {spaces.inputs} states")
        output = self.network.actor(self.parameters(), self.columns(batch))
        return spaces.decode(self.choose(output))
