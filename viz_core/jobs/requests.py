"""Requests: work whose result anyone who asks for the same may share."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from viz_core.jobs.scheduler import Job
from viz_core.ppo.record import Inspection
from viz_core.runs.run import Run
from viz_core.runs.slices import SLICE_SECONDS, Slice, advance_state, inspect_next

PATIENCE = 1.5
"""A request that nobody has asked after for so many seconds is left aside."""


class Request(Job):
    """Work whose result depends only on what was asked."""

    result: Any = None
    problem = ""
    progress = 0.0

    @property
    def done(self) -> bool:
        return bool(self.problem) or self.result is not None

    def due(self) -> float:
        return math.inf if self.done or time.monotonic() - self.touched > PATIENCE else 0.0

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


class Replay(Request):
    """Trains on from a state. Its result is the finished run; or, given an `update`, the run up
    to there together with that update's inspection."""

    def __init__(self, owner: str, run: Run, state: bytes | None = None, update: float = math.inf):
        super().__init__(owner)
        self.run, self._state, self._update = run, state, update

    def call(self) -> Callable[[], Any]:
        if self.run.updates == self._update - 1:
            return partial(inspect_next, self.run.plan, self._state)
        return partial(advance_state, self.run.plan, self._state, self._update - 1, SLICE_SECONDS)

    def accept(self, result: tuple[bytes | Inspection, Slice]) -> None:
        product, done = result
        self.run = run = done.added_to(self.run)
        self.progress = min(1, max(run.updates / self._update, run.steps / run.settings.steps))
        self._state = None if done.finished or isinstance(product, Inspection) else product
        if isinstance(product, Inspection):
            self.result = run, product
        elif done.finished and self._update == math.inf:
            self.result = run
        elif done.finished:
            self.problem = f"Repeated here, the run ends before update {self._update:.0f}."
