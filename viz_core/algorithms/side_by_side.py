"""The deque and the prioritized buffer for many learners at once, one learner to a column.

Every step starts exactly one tuple, so a tuple goes by the time of its first step. A test holds
each column equal to an `NStepQueue` and a `PrioritizedBuffer` of its own.
"""

import math

import numpy as np

from viz_core.algorithms.inputs import Array, Flags, Floats, Ints
from viz_core.algorithms.nstep import Windows
from viz_core.algorithms.replay import (
    LARGEST_PRIORITY,
    PrioritizedBuffer,
    SumTree,
    checked_capacity,
)

EMPTY = -1
"""What a buffer's slot holds until its first tuple comes."""


class NStepQueues(Windows):
    """A window for each time and learner, filled as the steps come. Each learner has its own n."""

    def __init__(self, ns: Ints, gamma: float, length: int) -> None:
        super().__init__((length, len(ns)), gamma)
        self.ages = np.arange(ns.max())[::-1, None]
        self.is_full = self.ages + 1 == ns

    def push(self, time: int, reward: Floats, terminal: Flags, done: Flags) -> tuple[Ints, Ints]:
        """The times and the learners of the tuples that this step completes, oldest first."""
        count = min(time + 1, len(self.ages))
        recent = slice(time + 1 - count, time + 1)
        ends = done | self.is_full[-count:]
        rows, learners = self.extend(recent, self.ages[-count:], reward, terminal, ends).nonzero()
        return recent.start + rows, learners


class SumTrees(SumTree):
    """A tree for each learner. An index is a pair of arrays: the slots, and whose they are.

    NumPy pays by the call more than by the number, so these trees are wide and only two levels
    deep: 256 leaves are 16 branches of 16.
    """

    def __init__(self, capacity: int, count: int) -> None:
        self.capacity = checked_capacity(capacity)
        self.width = math.ceil(math.sqrt(capacity))
        self.trees = np.arange(count)
        self.branches = np.zeros((count, self.width, self.width))
        self.leaves = self.branches.reshape(count, -1).T  # the same numbers, as (slot, tree)
        # An empty slot must never count as the smallest, so this copy gives it the largest value.
        self.stored = np.full_like(self.leaves, LARGEST_PRIORITY)
        self.edges = np.zeros((self.width + 1, count))  # the mass to the left of each branch

    @property
    def total(self) -> Array:
        return self.edges[-1]

    def climb(self, index: Array, priority: Array) -> None:
        """Set these leaves. The sums above them wait for `add_up`."""
        self.leaves[index] = priority
        self.stored[index] = priority

    def add_up(self) -> None:
        sums = np.einsum("tbl->bt", self.branches)  # over the leaves l of branch b of tree t
        sums.cumsum(0, out=self.edges[1:])

    def descend(self, mass: Array) -> tuple[Array, list[Array]]:
        """At each level, take the first child at which the running total passes the mass."""
        branch = (self.edges[1:] > mass).argmax(0)
        rest = mass - self.edges[branch, self.trees]
        leaf = (self.branches[self.trees, branch].cumsum(1) > rest[:, None]).argmax(1)
        return (branch * self.width + leaf, self.trees), [mass, rest]


class PrioritizedBuffers(PrioritizedBuffer):
    """A ring of tuples' times for each learner. Weights and priorities are the plain buffer's."""

    tree: SumTrees
    items: Array
    max_priority: Array

    def __init__(self, capacity: int, alpha: float, count: int) -> None:
        super().__init__(capacity, alpha)
        self.tree = SumTrees(capacity, count)
        self.items = np.full(self.tree.leaves.shape, EMPTY)
        self.max_priority = np.full(count, self.max_priority)

    @property
    def priorities(self) -> Array:
        return self.tree.stored

    def add(self, item: Array) -> Array:
        """`item` is what `NStepQueues.push` returns."""
        times, learners = item
        index = times % self.tree.capacity, learners
        self.items[index] = times
        self.tree.climb(index, self.max_priority[learners])
        return index

    def draw(self, uniform: Array) -> Array:
        """One index for each learner. An empty buffer gives its first slot."""
        self.tree.add_up()
        return super().draw(uniform)
