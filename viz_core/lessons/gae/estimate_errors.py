"""How far GAE's estimates fall from the hill's exact advantages, at each lambda."""

from typing import NamedTuple

import numpy as np

from viz_core.algorithms.gae import Rollout, estimate
from viz_core.algorithms.inputs import Floats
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


def measure(gamma: float, critic_error: float, noise: float, seed: int) -> Errors:
    rng = np.random.default_rng(seed)
    exact = hill.solve(CLIMB, gamma)
    ledges, actions = hill.sample(CLIMB, EPISODES, rng)
    times = np.arange(hill.STEPS + 1)[:, None]
    true_values = exact.values[times, ledges]
    offsets = critic_offsets(critic_error, seed)[times, ledges]
    rewards = hill.REWARDS[ledges[:-1], actions] + noise * rng.normal(size=actions.shape)
    ended = np.broadcast_to(times[1:] == hill.STEPS, actions.shape)
    # Steps with the same time, ledge and action all estimate the same advantage.
    group = ((times[:-1] * hill.LEDGES + ledges[:-1]) * 2 + actions).ravel()
    counts = np.bincount(group)

    def advantages(values: Floats, lambda_: float) -> Floats:
        rollout = Rollout(rewards, values[:-1], values[1:], ended, ended)
        return estimate(rollout, gamma, lambda_).advantages

    def group_mean(samples: Floats) -> Floats:
        return np.asarray(np.bincount(group, samples.ravel())[group] / counts[group])

    by_lambda = []
    first = []
    for lambda_ in LAMBDAS:
        # The error in V(s_t) itself is the same for every action there, so it is only a baseline.
        estimates = advantages(true_values + offsets, lambda_) + offsets[:-1]
        # A perfect critic has no bias. On the same episodes, its luck cancels this one's.
        bias = group_mean(estimates - advantages(true_values, lambda_))
        squares = (estimates.ravel() - group_mean(estimates)) ** 2
        variance = squares.sum() / (len(squares) - np.count_nonzero(counts))
        by_lambda.append(((bias**2).mean(), variance))
        first.append(estimates[0, actions[0] == 1])
    bias_squared, variances = np.transpose(by_lambda)
    errors = bias_squared + variances
    return Errors(bias_squared, variances, errors, np.transpose(first), exact.advantages[0, 0, 1])
