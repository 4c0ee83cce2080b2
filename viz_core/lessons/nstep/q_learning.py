"""Tabular n-step Q-learning with prioritized replay, for every seed, task and n side by side.

The task is a corridor: action 1 goes right, action 0 left, and the right end terminates. Going
right is best everywhere, so the score is the share of cells in which the agent prefers it.

The learners' tables lie end to end in one array, since one index is faster than three. A state is
the place where a cell's entries begin, and an action's entry is at `state + action`.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Array, Floats, Ints
from viz_core.algorithms.side_by_side import CAPACITY, NStepQueues, PrioritizedBuffers

NS = (1, 3, 10)
LEFT = 0
RIGHT = 1
CELLS = 16
TIME_LIMIT = 60
STEPS = 1200
EVERY = 40
GAMMA = 0.9
RATE = 0.1
EXPLORE = 0.3
ALPHA = 0.6
BETA = 0.4
DISCOUNTS = GAMMA ** np.arange(max(NS) + 1)
MOVES = np.array([-1, 1])
TABLE = (CELLS + 1) * len(MOVES)
"""The size of one learner's table. Its last cell is the terminal one."""


class Corridor(NamedTuple):
    prize: float
    """Paid at the right end."""
    per_step: float
    """Paid for a step right, and charged for a step left."""
    noise: float


SPARSE = Corridor(prize=1, per_step=0, noise=0)
DENSE = Corridor(prize=0, per_step=1, noise=1)


class Luck(NamedTuple):
    """The random numbers that each step may need, by time and then by learner."""

    start: Ints
    """The cell to start from, if an episode begins with this step."""
    explores: Array
    action: Ints
    noise: Floats
    replay: Floats


def luck_of(seed: int) -> Luck:
    rng = np.random.default_rng(seed)
    return Luck(
        start=rng.integers(CELLS, size=STEPS + 1),
        explores=rng.random(STEPS) < EXPLORE,
        action=rng.integers(2, size=STEPS),
        noise=rng.normal(size=STEPS),
        replay=rng.random(STEPS),
    )


def state_of(cell: Ints | int, learner: Ints) -> Ints:
    return TABLE * learner + len(MOVES) * cell


class Corridors:
    """Each learner's own corridor, and the state that it is in."""

    def __init__(self, tasks: Sequence[Corridor], luck: Luck) -> None:
        each = np.arange(len(tasks))
        next_cell = np.maximum(np.arange(CELLS + 1)[:, None] + MOVES, 0)  # cell, action
        self.next_state = state_of(next_cell, each[:, None, None]).ravel()
        self.pay = np.ravel([t.prize * (next_cell == CELLS) + t.per_step * MOVES for t in tasks])
        self.noise = luck.noise * [task.noise for task in tasks]
        self.starts = state_of(luck.start, each)
        self.terminal = state_of(CELLS, each)
        self.state = self.starts[0]
        self.deadline = np.full(len(tasks), TIME_LIMIT - 1)

    def step(self, time: int, taken: Ints) -> tuple[Floats, Ints, Array]:
        """The reward, the next state, and whether the episode ended. If so, a new one begins."""
        reward = self.pay[taken] + self.noise[time]
        next_state = self.next_state[taken]
        done = (next_state == self.terminal) | (self.deadline == time)
        self.state = np.where(done, self.starts[time + 1], next_state)
        self.deadline[done] = time + TIME_LIMIT
        return reward, next_state, done


class Learners:
    """Each has its own n, action values, deque and buffer."""

    def __init__(self, ns: Ints) -> None:
        self.q = np.zeros(len(ns) * TABLE)
        self.left = self.q[LEFT:]
        self.right = self.q[RIGHT:]
        self.queues = NStepQueues(ns, GAMMA)
        self.buffers = PrioritizedBuffers(len(ns), ALPHA)
        self.history = np.zeros((STEPS, len(ns)), int)
        # The tuple in each slot. A blank one stays in the terminal state, and so teaches nothing.
        self.taken = state_of(CELLS, np.arange(len(ns))).repeat(CAPACITY)
        self.reached = self.taken.copy()
        self.total = np.zeros(len(self.taken))
        self.discount = np.zeros(len(self.taken))

    def act(self, state: Ints, explores: Array, random_action: Ints) -> Ints:
        """The better action, or a random one to explore or to break a tie."""
        left = self.left[state]
        right = self.right[state]
        return np.where(explores | (left == right), random_action, right > left)

    def remember(
        self, time: int, taken: Ints, reward: Floats, next_state: Ints, done: Array
    ) -> None:
        self.history[time] = taken
        tuples = self.queues.push(time, reward, done)
        slots = self.buffers.add(tuples)
        self.taken[slots] = self.history[tuples.start, tuples.learner]
        self.reached[slots] = next_state[tuples.learner]
        self.total[slots] = tuples.total
        self.discount[slots] = DISCOUNTS[tuples.k]

    def replay(self, uniform: Floats) -> None:
        """Each learner moves one action's value towards a tuple's n-step target."""
        slot = self.buffers.draw(uniform)
        taken = self.taken[slot]
        reached = self.reached[slot]
        best = np.maximum(self.left[reached], self.right[reached])  # 0 in the terminal state
        target = self.total[slot] + self.discount[slot] * best
        error = target - self.q[taken]
        self.q[taken] += RATE * self.buffers.weight(slot, BETA) * error
        self.buffers.update_priority(slot, error)

    def score(self) -> Floats:
        left, right = self.q.reshape(-1, CELLS + 1, len(MOVES)).T
        return (right > left)[:CELLS].mean(0)


def learn(seeds: range, noise: float) -> Floats:
    """`(seed, task, n, time)`: the score after every `EVERY` steps, with one replay to a step.

    The tasks are the sparse corridor, and the dense one with this much noise. A learner's luck
    comes from its seed alone, so it does not depend on those beside it.
    """
    both = SPARSE, DENSE._replace(noise=noise)
    _, tasks, ns = zip(*product(seeds, both, NS), strict=True)
    kinds = zip(*map(luck_of, seeds), strict=True)
    luck = Luck(*(np.transpose(kind).repeat(len(both) * len(NS), axis=1) for kind in kinds))
    corridors = Corridors(tasks, luck)
    learners = Learners(np.array(ns))
    scores = [learners.score()]
    for time in range(STEPS):
        state = corridors.state
        taken = state + learners.act(state, luck.explores[time], luck.action[time])
        reward, next_state, done = corridors.step(time, taken)
        learners.remember(time, taken, reward, next_state, done)
        learners.replay(luck.replay[time])
        if (time + 1) % EVERY == 0:
            scores.append(learners.score())
    return np.transpose(scores).reshape(len(seeds), len(both), len(NS), -1)
