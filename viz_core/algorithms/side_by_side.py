"""`NStepQueue` and `PrioritizedBuffer` for many learners at once. Tests hold them to the originals.

A learner spends nearly all of its time in the interpreter, and learners in arrays share that cost.
"""

from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Array, Floats, Ints
from viz_core.algorithms.replay import SMALLEST_ERROR

BLOCK = 16
"""A buffer is this many blocks of this many slots."""
CAPACITY = BLOCK * BLOCK
_ONES = np.ones(BLOCK)
_RUNNING_SUMS = np.triu(np.ones((BLOCK, BLOCK + 1)), 1)
"""`x @ _RUNNING_SUMS` is 0, x_0, x_0 + x_1 and so on. On short rows it is faster than `cumsum`."""


class Tuples(NamedTuple):
    """The tuples that one step completes. Each field has an entry for each tuple."""

    learner: Ints
    start: Ints
    """The time of its first step."""
    total: Floats
    k: Ints


class NStepQueues:
    """A deque for each learner's n. Row i is about the tuple that started i steps ago."""

    def __init__(self, ns: Ints, gamma: float) -> None:
        shape = ns.max(), len(ns)
        ages, learners = np.indices(shape)
        self.totals = np.zeros(shape)
        self.is_open = np.zeros(shape, bool)
        self.is_full = ages + 1 == ns
        self.weights = gamma**ages
        self.ages = ages.ravel()
        self.ks = self.ages + 1
        self.learners = learners.ravel()

    def push(self, time: int, rewards: Floats, done: Array) -> Tuples:
        """Every tuple grows a step older, and a new one starts. An ending completes them all."""
        self.totals[1:] = self.totals[:-1]
        self.totals[0] = 0
        self.totals += self.weights * rewards
        self.is_open[1:] = self.is_open[:-1]
        self.is_open[0] = True
        complete = self.is_open & (self.is_full | done)
        self.is_open ^= complete
        (i,) = complete.ravel().nonzero()
        return Tuples(self.learners[i], time - self.ages[i], self.totals.take(i), self.ks[i])


class PrioritizedBuffers:
    """The priorities of a ring for each learner. Slots are numbered on from one ring to the next.

    The caller keeps the tuples. A ring that has none yet draws its first slot.
    """

    def __init__(self, learners: int, alpha: float) -> None:
        self.alpha = alpha
        self.max_priority = np.ones(learners)
        self.first_slot = CAPACITY * np.arange(learners)
        self.first_block = BLOCK * np.arange(learners)
        self.first_edge = (BLOCK + 1) * np.arange(learners)
        self.priorities = np.zeros(learners * CAPACITY)
        # The same, except that an empty slot is never the smallest.
        self.filled = np.full(learners * CAPACITY, np.inf)
        self.set(self.first_slot, self.max_priority)

    def set(self, slots: Ints, priorities: Floats) -> None:
        self.priorities[slots] = priorities
        self.filled[slots] = priorities

    def add(self, tuples: Tuples) -> Ints:
        """The slots for new tuples. Every step starts one tuple, so its time gives its place."""
        slots = self.first_slot[tuples.learner] + tuples.start % CAPACITY
        self.set(slots, self.max_priority[tuples.learner])
        return slots

    def draw(self, uniform: Floats) -> Ints:
        """A slot of each ring, in proportion to priority: first a block, then a slot in it."""
        blocks = self.priorities.reshape(-1, BLOCK)
        edges = (blocks @ _ONES).reshape(-1, BLOCK) @ _RUNNING_SUMS
        mass = uniform * edges[:, -1]
        passed = _first_above(edges, mass)
        mass -= edges.take(self.first_edge + passed)
        block = self.first_block + passed
        edges = blocks.take(block, axis=0) @ _RUNNING_SUMS
        return BLOCK * block + _first_above(edges, mass)

    def weight(self, slots: Ints, beta: float) -> Floats:
        least = self.first_slot + self.filled.reshape(-1, CAPACITY).argmin(1)
        return (self.priorities[slots] / self.priorities[least]) ** -beta

    def update_priority(self, slots: Ints, errors: Floats) -> None:
        priorities = (abs(errors) + SMALLEST_ERROR) ** self.alpha
        self.max_priority = np.maximum(self.max_priority, priorities)
        self.set(slots, priorities)


def _first_above(edges: Floats, mass: Floats) -> Ints:
    """In each row, the first range that ends above the mass.

    If rounding leaves none, it is range 0, which is filled before any other.
    """
    return (edges[:, 1:] > mass[:, None]).argmax(1)
