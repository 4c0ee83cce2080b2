"""Tabular n-step Q-learning with prioritized replay, for many learners side by side.

The task is a corridor: action 1 goes right, action 0 left, and the right end terminates. Going
right is best everywhere, so the score is the share of cells in which the agent prefers it.
"""

from collections.abc import Sequence
from itertools import product
from random import Random
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Array, Floats, Ints
from viz_core.algorithms.side_by_side import EMPTY, NStepQueues, PrioritizedBuffers

NS = (1, 3, 10)
MOVES = np.array([-1, 1])
STEPS = 1200
EVERY = 40
GAMMA = 0.9
RATE = 0.1
EXPLORE = 0.3
ALPHA = 0.6
BETA = 0.4
CAPACITY = 256
CELLS = 16
TIME_LIMIT = 60


class Corridor(NamedTuple):
    """Each field is a number, or an array with a number for each learner."""

    prize: Array
    """Paid at the right end."""
    per_step: Array
    """Paid for a step right, and charged for a step left."""
    noise: Array


SPARSE = Corridor(prize=1, per_step=0, noise=0)
DENSE = Corridor(prize=0, per_step=1, noise=1)


def _choose(rngs: Sequence[Random], left: Floats, right: Floats) -> Ints:
    """Each learner's better action, or a random one at a tie or to explore."""
    learners = zip(rngs, (left == right).tolist(), (right > left).tolist(), strict=True)
    actions = [
        rng.randrange(2) if tied or rng.random() < EXPLORE else better
        for rng, tied, better in learners
    ]
    return np.array(actions, int)


def learn(task: Corridor, ns: Ints, seeds: Sequence[int]) -> Floats:
    """`(learner, time)`: the score after every `EVERY` steps. One replay follows each step.

    Each learner has its own random numbers, so it does not depend on those beside it.
    """
    rngs = [Random(seed) for seed in seeds]
    each = np.arange(len(ns))
    q = np.zeros((2, CELLS + 1, len(ns)))  # action, state, learner
    left, right = q
    queues = NStepQueues(ns, GAMMA, STEPS)
    buffers = PrioritizedBuffers(CAPACITY, ALPHA, len(ns))
    states, actions, next_states = np.zeros((3, STEPS, len(ns)), int)
    state = np.array([rng.randrange(CELLS) for rng in rngs])
    deadline = np.full(len(ns), TIME_LIMIT - 1)
    scores = [np.zeros(len(ns))]
    for time in range(STEPS):
        action = _choose(rngs, left[state, each], right[state, each])
        move = MOVES[action]
        next_state = np.maximum(state + move, 0)
        terminal = next_state == CELLS
        done = terminal | (deadline == time)
        noise = task.noise * np.array([rng.gauss() for rng in rngs])
        reward = task.prize * terminal + task.per_step * move + noise
        states[time] = state
        actions[time] = action
        next_states[time] = next_state
        buffers.add(queues.push(time, reward, terminal, done))
        state = next_state
        for i in done.nonzero()[0]:
            state[i] = rngs[i].randrange(CELLS)
            deadline[i] = time + TIME_LIMIT

        # Each learner that has a tuple moves one action's value towards its n-step target.
        has_tuples = buffers.items[0] != EMPTY
        ready = zip(rngs, has_tuples.tolist(), strict=True)
        index = buffers.draw(np.array([rng.random() if has else 0.0 for rng, has in ready]))
        start = buffers.items[index]
        first = start, each
        reached = next_states[start + queues.steps[first] - 1, each], each
        best = np.maximum(left[reached], right[reached])
        target = queues.returns[first] + queues.discounts(first) * best
        taken = actions[first], states[first], each
        error = has_tuples * (target - q[taken])
        q[taken] += RATE * buffers.weight(index, BETA) * error
        buffers.update_priority(index, error)

        if (time + 1) % EVERY == 0:
            scores.append((right > left)[:CELLS].mean(0))
    return np.stack(scores, axis=1)


def curves(seeds: range, noise: float) -> Floats:
    """`(seed, task, n, time)`: the sparse corridor, then the dense one with this much noise."""
    both = SPARSE, DENSE._replace(noise=noise)
    own_seeds, tasks, ns = zip(*product(seeds, both, NS), strict=True)
    scores = learn(Corridor(*np.array(tasks).T), np.array(ns), own_seeds)
    return scores.reshape(len(seeds), len(both), len(NS), -1)
