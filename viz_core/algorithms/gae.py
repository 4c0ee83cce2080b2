"""Generalised advantage estimation (Schulman et al., arXiv:1506.02438)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms import inputs
from viz_core.algorithms.blocks import in_blocks
from viz_core.algorithms.inputs import Array, Flags, Floats


class Rollout(NamedTuple):
    """Time-first arrays. Step t leads from the state with `values[t]` to `next_values[t]`."""

    rewards: Floats
    values: Floats
    next_values: Floats
    terminated: Flags
    truncated: Flags

    def at(self, *index: Any) -> "Rollout":
        """The same index into all five arrays."""
        return Rollout._make(array[index] for array in self)


@dataclass(frozen=True)
class Estimate:
    """GAE's result and the terms that it was built from."""

    advantages: Floats
    returns: Floats
    deltas: Floats
    bootstraps: Floats
    carries: Floats


def estimate(rollout: Rollout, gamma: float, lambda_: float) -> Estimate:
    """GAE on checked input. Selecting, not multiplying, keeps an unused NaN from spreading."""
    rewards, values, next_values, terminated, truncated = rollout
    bootstraps = np.where(terminated, 0.0, next_values)
    deltas = rewards + gamma * bootstraps - values
    carries = np.where(terminated | truncated, 0.0, gamma * lambda_)
    advantages = sum_backwards(deltas, carries)
    returns = advantages + values
    return Estimate(advantages, returns, deltas, bootstraps, carries)


@in_blocks  # the same sums, but faster on a long rollout
def sum_backwards(deltas: Floats, carries: Floats, next_advantage: Array = 0.0) -> Floats:
    """A[t] = deltas[t] + carries[t] * A[t + 1], with `next_advantage` after the last step."""
    advantages = np.empty_like(deltas)
    for t in reversed(range(len(deltas))):
        advantages[t] = deltas[t] + carries[t] * next_advantage
        next_advantage = advantages[t]
    return advantages


def normalise(advantages: Floats) -> Floats:
    """Shift to mean 0 and scale to standard deviation 1. Equal advantages become 0, never NaN."""
    mean = advantages.mean()
    std = advantages.std()
    centred = advantages - mean
    return centred / (std + 1e-8)


def checked_rollout(
    rewards: Any, values: Any, next_values: Any, terminated: Any, truncated: Any
) -> Rollout:
    """Check the five arrays, and give rewards and flags an agent axis where values have one."""
    rewards = inputs.numbers("rewards", rewards)
    values = inputs.numbers("values", values)
    next_values = inputs.numbers("next_values", next_values, finite=False)
    terminated = inputs.flags("terminated", terminated)
    truncated = inputs.flags("truncated", truncated)
    inputs.steps("rewards", rewards)
    inputs.steps("values", values)
    inputs.same_shape("next_values", next_values, "values", values)
    inputs.same_shape("truncated", truncated, "terminated", terminated)
    if values.ndim == 3:
        if rewards.shape == values.shape[:2]:
            rewards = np.broadcast_to(rewards[..., None], values.shape)
        if terminated.shape == values.shape[:2]:
            terminated = np.broadcast_to(terminated[..., None], values.shape)
            truncated = np.broadcast_to(truncated[..., None], values.shape)
    inputs.same_shape("values", values, "rewards", rewards)
    inputs.same_shape("terminated", terminated, "rewards", rewards)
    unusable = ~(np.isfinite(next_values) | terminated)
    inputs.refuse("next_values", next_values, unusable, "finite unless the step terminated")
    return Rollout(rewards, values, next_values, terminated, truncated)


def gae(
    rewards: Any,
    values: Any,
    next_values: Any,
    terminated: Any,
    truncated: Any,
    *,
    gamma: float = 0.99,
    lambda_: float = 0.97,
) -> Estimate:
    """Advantages, returns and TD errors of a rollout, as float64 arrays shaped like `values`.

        delta[t]  = r[t] + gamma * (0 if terminated[t] else next_values[t]) - values[t]
        A[t]      = delta[t] + gamma * lambda * (0 if step t ends an episode else A[t + 1])
        return[t] = A[t] + values[t]

    Shapes are `(T,)` or `(T, B)`; or `(T, B, A)` values with `(T, B)` rewards and flags that the
    agents share. At a time limit, `next_values[t]` is the value of the true final observation.
    Where both flags are set, terminated wins.
    """
    gamma = inputs.number("gamma", gamma, 0, 1)
    lambda_ = inputs.number("lambda_", lambda_, 0, 1)
    rollout = checked_rollout(rewards, values, next_values, terminated, truncated)
    return estimate(rollout, gamma, lambda_)
