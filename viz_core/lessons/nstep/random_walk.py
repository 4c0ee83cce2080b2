"""n-step TD on the 19-state random walk: figure 7.2 of Sutton and Barto (2018)."""

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.nstep import nstep_returns

NS = (1, 2, 4, 8, 16, 32, 64)
ALPHAS = np.array([0, 0.025, 0.05, 0.075, *np.linspace(0.1, 1, 19)])
STATES = 19
EPISODES = 10
TRUE_VALUES = np.linspace(-1, 1, STATES + 2)[1:-1]


def walk(rng: np.random.Generator) -> list[int]:
    """From the middle to either end, which is state 0 or 20."""
    path = [(STATES + 1) // 2]
    while 0 < path[-1] <= STATES:
        path.append(path[-1] + (1 if rng.random() < 0.5 else -1))
    return path


def errors(seed: int, repetitions: range) -> Floats:
    """`(repetition, n, alpha)`: RMS error over the states, averaged over the first ten episodes."""
    results = np.zeros((len(repetitions), len(NS), len(ALPHAS)))
    each_n = np.arange(len(NS))
    for result, repetition in zip(results, repetitions, strict=True):
        rng = np.random.default_rng([seed, repetition])
        values = np.zeros((STATES + 2, *result.shape))
        for _ in range(EPISODES):
            path = np.array(walk(rng))
            ended = np.arange(1, len(path)) == len(path) - 1
            rewards = np.zeros(len(ended))
            rewards[-1] = -1.0 if path[-1] == 0 else 1.0
            merged = [nstep_returns(rewards, ended, ended, n=n, gamma=1) for n in NS]
            returns = np.array([m.returns for m in merged]).T[..., None]
            reached = path[np.arange(len(ended)) + np.array([m.steps for m in merged])].T
            for state, total, last in zip(path[:-1], returns, reached, strict=True):
                # The two end states keep the value 0, and gamma is 1.
                values[state] += ALPHAS * (total + values[last, each_n] - values[state])
            result += np.sqrt(((values[1:-1].T - TRUE_VALUES) ** 2).mean(-1)).T / EPISODES
    return results
