"""Requests: work that is done only while someone waits for it."""

import math
from collections.abc import Callable
from typing import Any

from viz_core.jobs.job import SHORT_CALL, Job


class Request(Job):
    """Work whose result depends only on what was asked."""

    result: Any = None
    problem = ""
    progress = 0.0

    def __init__(self) -> None:
        super().__init__(owner="")
        self.done = False
        self.listeners: list[Callable[[], None]] = []
        """One for each who waits. They are told when it is done."""

    def due(self) -> float:
        return 0.0 if self.listeners else math.inf

    def finish(self, result: Any) -> None:
        self.result = result
        self.progress = 1.0
        self.done = True
        while self.listeners:
            self.listeners.pop()()

    def fail(self, message: str) -> None:
        self.problem = message
        self.finish(None)


class Call(Request):
    """Its result is what the call returns."""

    def __init__(self, call: Callable[[], Any], seconds: float = SHORT_CALL) -> None:
        super().__init__()
        self._call = call
        self._seconds = seconds

    def seconds(self) -> float:
        return self._seconds

    def call_seconds(self) -> float:
        return self._seconds

    def call(self) -> Callable[[], Any]:
        return self._call

    def accept(self, result: Any) -> None:
        self.finish(result)

    def finish(self, result: Any) -> None:
        del self._call  # it may hold an upload
        super().finish(result)
