"""Train on from a kept state, as a request that the workers do once for everyone."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from viz_core.jobs.desk import Wait, Wanted
from viz_core.jobs.requests import Request
from viz_core.ppo.record import Inspection
from viz_core.runs.cost import run_seconds, update_seconds
from viz_core.runs.live_run import LiveRun
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan
from viz_core.runs.slices import SLICE_SECONDS, Slice, advance_state, inspect_next


class Replay(Request):
    """Trains on from a state. Its result is the finished run; or, given an `update`, the run up
    to there together with that update's inspection."""

    def __init__(self, run: Run, state: bytes | None = None, update: float = math.inf):
        super().__init__()
        self.run, self._state, self._update = run, state, update

    def seconds(self) -> float:
        settings = self.run.settings
        if self._update < math.inf:
            return (self._update - self.run.updates) * update_seconds(settings)
        return run_seconds(settings) * (1 - self.progress)

    def call_seconds(self) -> float:
        return update_seconds(self.run.plan.at(self.run.updates))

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
            self.finish((run, product))
        elif done.finished and self._update == math.inf:
            self.finish(run)
        elif done.finished:
            self.fail(f"Repeated here, the run ends before update {self._update:.0f}.")


def whole_runs(plans: Sequence[Plan]) -> Wanted:
    return [(plan, partial(Replay, Run(plan))) for plan in plans]


def runs_so_far(wait: Wait) -> list[Run]:
    return [job.run for job in wait.jobs if isinstance(job, Replay)]


def past_update(live: LiveRun, update: int) -> Wanted:
    """Repeat it from the nearest kept state, with its workings on record."""
    nearest, state = live.nearest_state(update - 1)
    # A run from another processor may have the same plan, so the key has its numbers too.
    key = live.run.plan, live.run.history[update - 1].tobytes()
    return [(key, partial(Replay, live.cut_at(nearest), state, update))]
