"""Tabular n-step Q-learning from the lesson's own deque and prioritized buffer.

The task is a corridor: action 1 goes right, action 0 left, and the right end terminates. Going
right is best everywhere, so the score is the share of cells in which the agent prefers it.
"""

import random
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.nstep import NStepQueue, Step
from viz_core.algorithms.replay import PrioritizedBuffer

NS = (1, 3, 10)
STEPS, EVERY = 1200, 40
GAMMA, RATE, EXPLORE, ALPHA, BETA = 0.9, 0.1, 0.3, 0.6, 0.4


class Corridor(NamedTuple):
    cells: int
    prize: float
    """Paid at the right end."""
    per_step: float
    """Paid for a step right, and charged for a step left."""
    noise: float
    time_limit: int = 60


SPARSE = Corridor(cells=16, prize=1, per_step=0, noise=0)
DENSE = Corridor(cells=16, prize=0, per_step=1, noise=1)


def learn(task: Corridor, n: int, seed: int) -> Floats:
    """The score after every `EVERY` steps. Each step is followed by one replay."""
    rng = random.Random(seed)
    q = [[0.0, 0.0] for _ in range(task.cells + 1)]
    queue, buffer = NStepQueue(n, GAMMA), PrioritizedBuffer(256, ALPHA)
    state, age, scores = rng.randrange(task.cells), 0, [0.0]
    for step in range(1, STEPS + 1):
        left, right = q[state]
        action = rng.randrange(2) if left == right or rng.random() < EXPLORE else int(right > left)
        reached, age = max(state + 2 * action - 1, 0), age + 1
        terminal = reached == task.cells
        reward = task.prize * terminal + task.per_step * (2 * action - 1) + rng.gauss(0, task.noise)
        done = terminal or age == task.time_limit
        for merged in queue.push(Step(state, action, reward, reached, terminal, done)):
            buffer.add(merged)
        state, age = (rng.randrange(task.cells), 0) if done else (reached, age)

        if buffer.items:
            index = buffer.draw(rng.random())
            old = buffer.items[index]
            error = old.total + old.discount * max(q[old.next_state]) - q[old.state][old.action]
            q[old.state][old.action] += RATE * buffer.weight(index, BETA) * error
            buffer.replayed(index, error)
        if step % EVERY == 0:
            scores.append(sum(right > left for left, right in q[:-1]) / task.cells)
    return np.array(scores)


def one_seed(seed: int, noise: float) -> Floats:
    """`(task, n, time)`: the sparse corridor, then the dense one with this much noise."""
    tasks = SPARSE, DENSE._replace(noise=noise)
    return np.array([[learn(task, n, seed) for n in NS] for task in tasks])
