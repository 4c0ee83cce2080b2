"""Prioritized replay on a sum tree (Schaul et al., arXiv:1511.05952)."""

import math
from typing import Any

from viz_core.algorithms import inputs
from viz_core.errors import Refusal

LARGEST_CAPACITY = 2**26
LARGEST_PRIORITY = 1e290
SMALLEST_ERROR = 0.01
"""Added to every |TD error|, so that no tuple loses all chance of being drawn."""


def checked_capacity(capacity: int) -> int:
    return inputs.whole("capacity", capacity, 1, LARGEST_CAPACITY)


class SumTree:
    """Priorities in the leaves; above them, node i is the sum of nodes 2i and 2i + 1."""

    def __init__(self, capacity: int) -> None:
        self.capacity = checked_capacity(capacity)
        depth = math.ceil(math.log2(self.capacity))
        self.first_leaf = 2**depth
        self.sums = [0.0] * (2 * self.first_leaf)

    @property
    def total(self) -> float:
        return self.sums[1]  # the root

    def update(self, index: int, priority: float) -> None:
        index = inputs.whole("index", index, 0, self.capacity - 1)
        self.climb(index, inputs.number("priority", priority, 0, LARGEST_PRIORITY))

    def find(self, mass: float) -> int:
        """The index whose half-open range of cumulative priority holds `mass`."""
        mass = inputs.number("mass", mass, 0)
        if self.total == 0:
            raise Refusal("mass cannot be found: every priority in the tree is 0")
        if mass >= self.total:
            raise Refusal(f"mass must be below the total priority, {self.total}, not {mass}")
        return self.descend(mass)[0]

    def climb(self, index: int, priority: float) -> None:
        """Set a leaf, and add up each parent afresh.

        Adding only the change would build up rounding errors, until an empty leaf was drawn.
        """
        sums = self.sums
        node = self.first_leaf + index
        sums[node] = priority
        while node > 1:
            node = node // 2  # the parent
            sums[node] = sums[2 * node] + sums[2 * node + 1]

    def descend(self, mass: float) -> tuple[int, list[float]]:
        """The leaf, and the mass left at each level. Rounding never leads into an empty branch."""
        sums = self.sums
        masses = [mass]
        node = 1
        while node < self.first_leaf:
            left = 2 * node
            right = left + 1
            if mass < sums[left] or sums[right] == 0:
                node = left
            else:
                mass -= sums[left]
                node = right
            masses.append(mass)
        return node - self.first_leaf, masses


class PrioritizedBuffer:
    """A ring of tuples, each drawn in proportion to its priority."""

    def __init__(self, capacity: int, alpha: float) -> None:
        self.tree = SumTree(capacity)
        self.alpha = alpha
        self.items: list[Any] = []
        self.next_index = 0
        self.max_priority = 1.0

    @property
    def priorities(self) -> list[float]:
        start = self.tree.first_leaf
        return self.tree.sums[start : start + len(self.items)]

    def add(self, item: Any) -> int:
        """A new tuple gets the largest priority so far, so that it is soon replayed."""
        index = self.next_index
        self.next_index = (index + 1) % self.tree.capacity
        if index == len(self.items):
            self.items.append(item)
        else:
            self.items[index] = item  # in place of the oldest
        self.tree.climb(index, self.max_priority)
        return index

    def draw(self, uniform: float) -> int:
        mass = uniform * self.tree.total
        index, _ = self.tree.descend(mass)
        return index

    def weight(self, index: int, beta: float) -> float:
        """(N * P)^-beta over its largest value, in which N and the total cancel."""
        priorities = self.priorities
        smallest = min(priorities)
        return float((priorities[index] / smallest) ** -beta)

    def update_priority(self, index: int, error: float) -> None:
        priority = (abs(error) + SMALLEST_ERROR) ** self.alpha
        self.max_priority = max(self.max_priority, priority)
        self.tree.climb(index, priority)
