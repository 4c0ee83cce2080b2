"""How a task's observations and actions map to the network's inputs and outputs."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.spaces import Space, flatdim, flatten
from gymnasium.vector.utils import batch_space, iterate

from viz_core.algorithms import inputs
from viz_core.algorithms.inputs import Array, Floats
from viz_core.errors import Refusal
from viz_core.ppo.layouts import Layout

ACTION_KINDS = ("Box", "Discrete", "MultiDiscrete", "MultiBinary")


@dataclass(frozen=True)
class Spaces:
    observation: Layout
    action: Layout
    action_dtype: str
    low: tuple[float, ...] | None = None
    """Set, with `high`, when actions are continuous."""
    high: tuple[float, ...] | None = None

    @cached_property
    def inputs(self) -> int:
        return flatdim(self.observation.space())

    @cached_property
    def actions(self) -> int:
        """The actor's outputs: a logit for each value of each choice, or a mean for each entry."""
        return sum(self.action.counts) or math.prod(self.action.shape)

    @cached_property
    def _space(self) -> Space[Any]:
        return self.observation.space()

    @cached_property
    def _batched_space(self) -> Space[Any]:
        return batch_space(self._space)

    def rows(self, observations: Any) -> Array:
        """A batch of observations as one array: a row of numbers each, or a Discrete's number."""
        if self.observation.kind == "Discrete":
            return np.asarray(observations)
        if self.observation.kind != "Box":
            observations = [flatten(self._space, each) for each in self._one_by_one(observations)]
        rows = np.asarray(observations).reshape(-1, self.inputs)
        # Sums of float16 overflow, so anything narrower than float32 is widened.
        return rows.astype(np.promote_types(rows.dtype, np.float32), copy=False)

    def checked_rows(self, observations: Any) -> Array:
        """`rows`, for observations that come from the user."""
        layout = self.observation
        if layout.kind not in ("Box", "Discrete"):
            return inputs.numbers("observations", self.rows(self._members(observations)))
        batch = inputs.numbers("observations", observations)
        if batch.ndim == 0 or batch.shape[1:] != layout.shape:
            shape = str(("N", *layout.shape)).replace("'", "")
            raise Refusal(f"observations must be a batch of shape {shape}, not {batch.shape}")
        if layout.kind == "Discrete":
            unknown = ~self.encode(batch).any(axis=1)
            inputs.refuse("observations", batch, unknown, f"among the {self.inputs} states")
        return self.rows(batch)

    def encode(self, rows: Array) -> Floats:
        """The network's unscaled inputs. A Discrete's number becomes one-hot only here."""
        if self.observation.kind != "Discrete":
            return rows
        first = self.observation.starts[0]
        return np.equal.outer(rows, np.arange(first, first + self.inputs))

    def one_hot(self, choices: Array) -> Floats:
        """Discrete actions as rows, with a 1 at the logit of each choice that was made."""
        offsets = np.cumsum((0, *self.action.counts[:-1]))
        rows = np.zeros((len(choices), self.actions))
        np.put_along_axis(rows, choices.reshape(len(choices), -1) + offsets, 1, axis=1)
        return rows

    def decode(self, actions: Array) -> Array:
        """The actions as the environment takes them: within its bounds, in its shape and dtype."""
        if self.low is None or self.high is None:
            actions = actions + self.action.starts
        else:
            actions = np.minimum(np.maximum(actions, self.low), self.high)
            if not self.action_dtype.startswith("float"):
                actions = actions.round()
        return actions.reshape(-1, *self.action.shape).astype(self.action_dtype, copy=False)

    def _one_by_one(self, observations: Any) -> list[Any]:
        """A vector environment batches a Tuple or Dict part by part; a list needs no taking apart."""
        if self.observation.kind in ("Tuple", "Dict") and isinstance(observations, tuple | dict):
            return list(iterate(self._batched_space, observations))
        return list(observations)

    def _members(self, observations: Any) -> list[Any]:
        space = self._space
        try:
            members = self._one_by_one(observations)
        except (TypeError, ValueError, LookupError):
            raise Refusal(
                f"observations must be a list of members of {space}, or a vector environment's batch"
            ) from None
        for index, member in enumerate(members):
            if member not in space:
                raise Refusal(f"observations[{index}] must be in {space}, but it is {member!r}")
        return members
