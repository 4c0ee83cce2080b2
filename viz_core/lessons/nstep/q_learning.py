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
LEFT = 0
RIGHT = 1
STEPS = 1200
EVERY = 40
GAMMA = 0.9
RATE = 0.1
EXPLORE = 0.3
ALPHA = 0.6
BETA = 0.4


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
    queue = NStepQueue(n, GAMMA)
    buffer = PrioritizedBuffer(256, ALPHA)
    state = rng.randrange(task.cells)
    episode_steps = 0
    scores = [0.0]
    for step in range(1, STEPS + 1):
        left, right = q[state]
        if left == right or rng.random() < EXPLORE:
            action = rng.randrange(2)
        else:
            action = RIGHT if right > left else LEFT
        move = 1 if action == RIGHT else -1
        next_state = max(state + move, 0)
        terminal = next_state == task.cells
        prize = task.prize if terminal else 0
        reward = prize + task.per_step * move + rng.gauss(0, task.noise)
        episode_steps += 1
        done = terminal or episode_steps == task.time_limit
        for merged in queue.push(Step(state, action, reward, next_state, terminal, done)):
            buffer.add(merged)
        state = next_state
        if done:
            state = rng.randrange(task.cells)
            episode_steps = 0

        if buffer.items:
            _replay(q, buffer, buffer.draw(rng.random()))
        if step % EVERY == 0:
            scores.append(sum(right > left for left, right in q[:-1]) / task.cells)
    return np.array(scores)


def _replay(q: list[list[float]], buffer: PrioritizedBuffer, index: int) -> None:
    """Move one action's value towards its tuple's n-step target."""
    first, last, total, _, discount = buffer.items[index]
    target = total + discount * max(q[last.next_state])
    error = target - q[first.state][first.action]
    q[first.state][first.action] += RATE * buffer.weight(index, BETA) * error
    buffer.update_priority(index, error)


def one_seed(seed: int, noise: float) -> Floats:
    """`(task, n, time)`: the sparse corridor, then the dense one with this much noise."""
    tasks = SPARSE, DENSE._replace(noise=noise)
    return np.array([[learn(task, n, seed) for n in NS] for task in tasks])
