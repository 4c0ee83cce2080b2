"""Train on from a kept state, as a request that the workers do once for everyone."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from viz_core.jobs.requests import Request
from viz_core.ppo.record import Inspection
from viz_core.runs.run import Run
from viz_core.runs.slices import SLICE_SECONDS, Slice, advance_state, inspect_next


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
