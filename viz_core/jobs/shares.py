"""Whose work comes first.

Short work goes before long, and what a visitor has lately used counts against them. A claim does
not change while its work is under way, so equals finish one after another.
"""

import itertools
import time
from enum import IntEnum
from typing import NamedTuple

from cachetools import TTLCache

HALF_LIFE = 60.0
"""Seconds after which the time that a visitor has used counts half."""
MOST_VISITORS = 10_000


class Rank(IntEnum):
    """Any work of one rank goes before all work of the next."""

    HOST = 0
    VISITOR = 1
    PREVIEW = 2
    """For a control that is still held, and will soon have another value."""
    AHEAD = 3
    """Nobody has asked for it yet."""


class Claim(NamedTuple):
    """A place in the queue. The smallest is served first."""

    rank: Rank
    weight: float
    arrival: int
    visitor: str
    seconds: float
    """What the work was expected to take."""
    made: float
    part: int = 0
    """The order among jobs that were asked for together."""


class Shares:
    def __init__(self) -> None:
        self.hosts: set[str] = set()
        self._used: TTLCache[str, tuple[float, float]] = TTLCache(MOST_VISITORS, 10 * HALF_LIFE)
        self._arrivals = itertools.count()

    def claim(self, visitor: str, seconds: float, rank: Rank = Rank.VISITOR) -> Claim:
        rank = Rank.HOST if visitor in self.hosts else rank
        weight = seconds * (1 + self.used(visitor))
        return Claim(rank, weight, next(self._arrivals), visitor, seconds, time.monotonic())

    def used(self, visitor: str) -> float:
        """The workers' seconds that they have had, of which the older count for less."""
        now = time.monotonic()
        seconds, counted_at = self._used.get(visitor, (0.0, now))
        return float(seconds * 0.5 ** ((now - counted_at) / HALF_LIFE))

    def charge(self, visitor: str, seconds: float) -> None:
        self._used[visitor] = self.used(visitor) + seconds, time.monotonic()
