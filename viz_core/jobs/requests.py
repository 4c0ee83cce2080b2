"""Requests: work whose result anyone who asks for the same may share."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from viz_core.jobs.job import Job

PATIENCE = 1.5
"""A request that nobody has asked after for so many seconds is left aside."""


class Request(Job):
    """Work whose result depends only on what was asked."""

    result: Any = None
    problem = ""
    progress = 0.0

    def __init__(self, owner: str) -> None:
        super().__init__(owner)
        self._asked: dict[str, float] = {}
        """When each screen that waits for it last asked."""

    def ask(self, screen: str = "") -> None:
        self.touched = self._asked[screen] = time.monotonic()

    def withdraw(self, screen: str) -> None:
        self._asked.pop(screen, None)

    @property
    def done(self) -> bool:
        return bool(self.problem) or self.result is not None

    def due(self) -> float:
        last_asked = max(self._asked.values(), default=-math.inf)
        return math.inf if self.done or time.monotonic() - last_asked > PATIENCE else 0.0

    def fail(self, message: str) -> None:
        self.problem = message


class Calls(Request):
    """Its result is the list of what the calls returned."""

    def __init__(self, owner: str, calls: Sequence[Callable[[], Any]]) -> None:
        super().__init__(owner)
        self._calls = calls
        self._returned: list[Any] = []

    def call(self) -> Callable[[], Any]:
        return self._calls[len(self._returned)]

    def accept(self, result: Any) -> None:
        self._returned.append(result)
        self.progress = len(self._returned) / len(self._calls)
        if self.progress == 1:
            self.result, self._calls = self._returned, ()  # they may hold an upload
