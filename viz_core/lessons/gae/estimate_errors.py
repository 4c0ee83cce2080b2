"""How far GAE's estimates fall from the hill's exact advantages, at each lambda."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.gae import Rollout, estimate
from viz_core.algorithms.inputs import Floats, Ints
from viz_core.envs import hill

LAMBDAS = np.linspace(0, 1, 21).round(2)
CLIMB = 0.6
EPISODES = 2000


class Errors(NamedTuple):
    """Means over all steps, for each lambda. Squared bias and variance add up to the error."""

    bias_squared: Floats
    variance: Floats
    error: Floats
    first: Floats
    """`(episodes, lambda)`: the estimates of one advantage, that of climbing at the start.

    Like the errors, they have the critic's error about the starting state taken out.
    """
    truth: float


def critic_offsets(size: float, seed: int) -> Floats:
    """What the critic gets wrong about each state. It is fixed, so it never averages out."""
    offsets = size * np.random.default_rng([seed, 1]).normal(size=(hill.STEPS + 1, hill.LEDGES))
    offsets[-1] = 0
    return offsets


@lru_cache(4)  # they stay the same while a slider is dragged
def _episodes(seed: int) -> tuple[Ints, Ints, Floats]:
    """Ledges, actions, and each reward's noise before it is scaled."""
    rng = np.random.default_rng(seed)
    ledges, actions = hill.sample(CLIMB, EPISODES, rng)
    return ledges, actions, rng.normal(size=actions.shape)


def _weights(gamma: float) -> Floats:
    """`[t, k, lambda]`: how much step k's TD error counts in step t's estimate.

    GAE is linear in the TD errors, so running it on one error at a time gives each one's weight.
    """
    errors = np.eye(hill.STEPS)[..., None].repeat(len(LAMBDAS), axis=2)
    zeros = np.zeros_like(errors)
    never = zeros.astype(bool)
    rollout = Rollout(errors, zeros, zeros, never, never)
    return estimate(rollout, gamma, LAMBDAS).advantages  # type: ignore[arg-type]


def measure(gamma: float, critic_error: float, noise: float, seed: int) -> Errors:
    """The estimates' means and variances follow from the TD errors', which no lambda changes."""
    exact = hill.solve(CLIMB, gamma)
    ledges, actions, luck = _episodes(seed)
    times = np.arange(hill.STEPS + 1)[:, None]
    true_values = exact.values[times, ledges]
    offsets = critic_offsets(critic_error, seed)[times, ledges]
    rewards = hill.REWARDS[ledges[:-1], actions] + noise * luck
    ended = np.broadcast_to(times[1:] == hill.STEPS, actions.shape)

    def td_errors(values: Floats) -> Floats:
        return estimate(Rollout(rewards, values[:-1], values[1:], ended, ended), gamma, 0).deltas

    deltas = td_errors(true_values + offsets)
    # A perfect critic has no bias. On the same episodes, its luck cancels this one's.
    mistakes = deltas - td_errors(true_values)
    weights = _weights(gamma)
    bias_squared = np.zeros(len(LAMBDAS))
    squares = np.zeros(len(LAMBDAS))
    groups = 0
    for t in range(hill.STEPS):
        # Steps with the same time, ledge and action all estimate the same advantage.
        group = 2 * ledges[t] + actions[t]
        counts = np.bincount(group, minlength=2 * hill.LEDGES)
        averaging = np.diag(1 / counts.clip(1)).take(group, axis=0)
        # The error in V(s_t) itself is the same for every action there, so it is only a baseline.
        biases = weights[t, t:].T @ (mistakes[t:] @ averaging) + offsets[t] @ averaging
        bias_squared += biases**2 @ counts / actions.size
        centred = deltas[t:] - (deltas[t:] @ averaging).take(group, axis=1)
        products = centred @ centred.T
        squares += (weights[t, t:] * (products @ weights[t, t:])).sum(axis=0)
        groups += int(np.count_nonzero(counts))
    variances = squares / (actions.size - groups)
    climbs = actions[0] == 1
    first = (weights[0].T @ deltas[:, climbs] + offsets[0, climbs]).T
    return Errors(
        bias_squared, variances, bias_squared + variances, first, exact.advantages[0, 0, 1]
    )
