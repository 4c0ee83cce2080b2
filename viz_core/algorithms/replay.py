"""Prioritized replay on a sum tree (Schaul et al., arXiv:1511.05952)."""

from typing import Any

from viz_core.algorithms import inputs
from viz_core.errors import Refusal

LARGEST_CAPACITY = 2**26
LARGEST_PRIORITY = 1e290
SMALLEST_ERROR = 0.01
"""Added to every |TD error|, so that no tuple loses all chance of being drawn."""


class SumTree:
    """Priorities in the leaves; above them, node i is the sum of nodes 2i and 2i + 1."""

    def __init__(self, capacity: int) -> None:
        self.capacity = inputs.whole("capacity", capacity, 1, LARGEST_CAPACITY)
        self.first_leaf = 1 << (self.capacity - 1).bit_length()
        self.sums = [0.0] * (2 * self.first_leaf)

    @property
    def total(self) -> float:
        return self.sums[1]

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
        """Parents are added up afresh. Adding differences drifts until an empty leaf is drawn."""
        sums, node = self.sums, self.first_leaf + index
        sums[node] = priority
        while node := node // 2:
            sums[node] = sums[2 * node] + sums[2 * node + 1]

    def descend(self, mass: float) -> tuple[int, list[float]]:
        """The leaf, and the mass left at each level. Rounding never leads into an empty branch."""
        sums, node, trail = self.sums, 1, [mass]
        while node < self.first_leaf:
            node = 2 * node
            if mass >= sums[node] and sums[node + 1] > 0:
                mass, node = mass - sums[node], node + 1
            trail.append(mass)
        return node - self.first_leaf, trail


class PrioritizedBuffer:
    """A ring of tuples, each drawn in proportion to its priority."""

    def __init__(self, capacity: int, alpha: float) -> None:
        self.tree, self.alpha = SumTree(capacity), alpha
        self.items: list[Any] = []
        self.added, self.largest = 0, 1.0

    @property
    def priorities(self) -> list[float]:
        return self.tree.sums[self.tree.first_leaf : self.tree.first_leaf + len(self.items)]

    def add(self, item: Any) -> int:
        index = self.added % self.tree.capacity
        self.items[index : index + 1], self.added = [item], self.added + 1
        self.tree.climb(index, self.largest)  # so that it is soon replayed
        return index

    def draw(self, uniform: float) -> int:
        return self.tree.descend(uniform * self.tree.total)[0]

    def weight(self, index: int, beta: float) -> float:
        """(N * P)^-beta over its largest value, in which N and the total cancel."""
        priorities = self.priorities
        return float((priorities[index] / min(priorities)) ** -beta)

    def replayed(self, index: int, error: float) -> None:
        priority = (abs(error) + SMALLEST_ERROR) ** self.alpha
        self.largest = max(self.largest, priority)
        self.tree.climb(index, priority)
