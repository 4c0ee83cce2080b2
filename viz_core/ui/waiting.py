"""Wait for the workers, and say so."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar

from viz_core.jobs.desk import Wait, Wanted
from viz_core.jobs.job import SHORT_CALL
from viz_core.jobs.requests import Call

T = TypeVar("T")
UNNOTICED = 0.15
"""Seconds for which a wait needs no words."""


def queued(place: int) -> str:
    return f"You are number {place} in the queue."


def said(label: str, wait: Wait) -> str:
    """What is being done; or, until it is begun, how many others come first."""
    place = wait.place()
    return f"{label} {queued(place)}" if place else label


class Waiter:
    """Whoever needs a result from the workers before they can go on."""

    def awaited(self, label: str, wanted: Wanted) -> list[Any]:
        """`label` says what is being done."""
        raise NotImplementedError

    def computed(
        self, label: str, key: Hashable, call: Callable[[], T], seconds: float = SHORT_CALL
    ) -> T:
        """The call's result, shared with everyone who asks with the same key.

        `seconds` is about how long it takes, which decides its place in the queue.
        """
        result: T = self.awaited(label, [(key, partial(Call, call, seconds))])[0]
        return result
