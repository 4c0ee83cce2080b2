"""n-step TD on the 19-state random walk: figure 7.2 of Sutton and Barto (2018)."""

from collections.abc import Iterator

import numpy as np

from viz_core.algorithms.inputs import Floats, Ints
from viz_core.algorithms.nstep import nstep_returns

NS = (1, 2, 4, 8, 16, 32, 64)
ALPHAS = np.array([0, 0.025, 0.05, 0.075, *np.linspace(0.1, 1, 19)])
STATES = 19
EPISODES = 10
TRUE_VALUES = np.linspace(-1, 1, STATES + 2)[1:-1]


def coin_flips(rng: np.random.Generator) -> Iterator[int]:
    """Endless moves of +1 or −1. Drawing many at a time is faster."""
    while True:
        yield from np.where(rng.random(256) < 0.5, 1, -1).tolist()


def walk(moves: Iterator[int]) -> list[int]:
    """From the middle to either end, which is state 0 or 20."""
    state = (STATES + 1) // 2
    path = [state]
    while 0 < state <= STATES:
        state += next(moves)
        path.append(state)
    return path


def episodes(seed: int, repetition: int) -> Ints:
    """`(2, time)`: the state before and after each step of ten walks, one walk after another."""
    moves = coin_flips(np.random.default_rng([seed, repetition]))
    paths = [np.array(walk(moves)) for _ in range(EPISODES)]
    return np.hstack([(path[:-1], path[1:]) for path in paths])


def errors(seed: int, repetitions: range) -> Floats:
    """`(repetition, n, alpha)`: RMS error over the states, averaged over the first ten episodes.

    The repetitions learn side by side. One that finishes early rests in state 0, unpaid.
    """
    walks = [episodes(seed, repetition) for repetition in repetitions]
    length = max(steps.shape[1] for steps in walks)
    padded = [np.pad(steps, [(0, 0), (0, length - steps.shape[1])]) for steps in walks]
    states, next_states = np.stack(padded, axis=-1)  # time, repetition
    ended = (next_states == 0) | (next_states > STATES)
    paid = ended & (states != 0)
    rewards = paid * np.where(next_states == 0, -1.0, 1.0)

    # The repetitions' states are numbered on, one after another: one index is faster than two.
    first_states = (STATES + 2) * np.arange(len(repetitions))
    values = np.zeros((len(repetitions) * (STATES + 2), len(NS), len(ALPHAS)))
    rows = values.reshape(-1, len(ALPHAS))  # the same numbers, in a row for each state and n
    returns = np.zeros((*states.shape, len(NS), 1))
    reached = np.zeros((*states.shape, len(NS)), int)
    for i, n in enumerate(NS):
        merged = nstep_returns(rewards, ended, ended, n=n, gamma=1)
        last_steps = np.arange(length)[:, None] + merged.steps - 1
        last_states = first_states + np.take_along_axis(next_states, last_steps, axis=0)
        returns[:, :, i, 0] = merged.returns
        reached[:, :, i] = last_states * len(NS) + i

    alphas = np.tile(ALPHAS, (len(repetitions), len(NS), 1))
    results = np.zeros(alphas.shape)
    steps = zip(first_states + states, returns, reached, paid, strict=True)
    for state, total, last, finished in steps:
        # The two end states keep the value 0, and gamma is 1.
        target = total + rows.take(last, axis=0)
        value = values.take(state, axis=0)
        values[state] = value + alphas * (target - value)
        for i in finished.nonzero()[0]:
            learned = values[first_states[i] + 1 :][:STATES]
            results[i] += np.sqrt(((learned.T - TRUE_VALUES) ** 2).mean(-1)).T / EPISODES
    return results
