"""A run that a visitor steers. Its history only ever grows: no repeat or branch rewrites it."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.jobs.job import Job
from viz_core.ppo.record import Record
from viz_core.runs.cost import update_seconds
from viz_core.runs.run import Run
from viz_core.runs.slices import SLICE_SECONDS, Slice, advance_state, state_from

CHECKPOINTS = 8
CHECKPOINT_BYTES = 1_000_000
STINT = 0.5
"""The seconds that a run with no end in sight asks for at a time."""
DESERTED_AFTER = 3.0
"""Seconds for which a run goes on once its owner and its watchers have all left the server."""
OTHER_COURSE = (
    "This run was trained on another processor or release, and takes another course when it is "
    "repeated here. So its past updates cannot be rebuilt, but its curves are as they were saved, "
    "and it can go on from its last update."
)

Status = Literal["running", "paused", "finished", "stopped", "failed"]


def same_course(repeated: Sequence[Record] | Floats, recorded: Floats) -> bool:
    """Whether two histories agree. The best return does not affect learning, so it is left out."""
    if len(repeated) != len(recorded):
        return False
    close = np.isclose(repeated, recorded, rtol=1e-4, atol=1e-7, equal_nan=True)
    return bool(np.delete(close, Record._fields.index("max_discounted_return"), axis=1).all())


class LiveRun(Job):
    """To go on, it needs the learner's state after its last update. Where that was not kept, it
    repeats the past from an earlier one; and where that goes otherwise, it takes the last policy.
    """

    def __init__(self, owner: str, run: Run, interval: float = 0.0, until: float = math.inf):
        super().__init__(owner)
        self.run = run
        self.interval = interval
        """The pace: seconds from one update to the next, or 0 for full speed."""
        self.until = until
        """It pauses once it has this many updates."""
        self.ended: Status | None = None
        self.number = 1
        """Its place among its owner's runs."""
        self.parent: int | None = None
        """The number of the run that it was branched from, if that has the same owner."""
        self.watched = self.touched
        self.checkpoints: dict[int, bytes] = {}
        self.restarts: dict[int, bytes] = {}
        """States made from a saved policy. Nothing could rebuild them, so they are all kept."""
        self.repeats_alike = True
        """False once its past has come out otherwise here."""
        self._last_call = -math.inf
        self._accept: Callable[[Any], None] = self._accept_new

    @property
    def status(self) -> Status:
        return self.ended or ("running" if self.run.updates < self.until else "paused")

    def due(self) -> float:
        if self.status != "running" or time.monotonic() - self.touched > DESERTED_AFTER:
            return math.inf
        updates = self.run.updates
        paced = self.until == math.inf and updates > self.run.plan.fork
        return self._last_call + self.interval if paced and updates in self.checkpoints else 0.0

    def seconds(self) -> float:
        """The first update is asked for alone, so that a whole class soon has a first point."""
        updates = self.run.updates
        if not updates:
            return self.call_seconds()
        to_pause = (self.until - updates) * self.call_seconds()
        return max(min(STINT, to_pause), self.call_seconds())

    def call_seconds(self) -> float:
        nearest, _ = self.nearest_state(self.run.updates)
        return update_seconds(self.run.plan.at(nearest))

    def call(self) -> Callable[[], Any]:
        plan = self.run.plan
        updates = self.run.updates
        nearest, state = self.nearest_state(updates)
        if nearest < updates and self.repeats_alike:
            self._accept = partial(self._accept_repeated, nearest)
            return partial(advance_state, plan, state, updates, SLICE_SECONDS)
        if nearest < updates:
            self._accept = self._accept_restart
            return partial(state_from, self.run)
        self._accept = self._accept_new
        self._last_call = time.monotonic()
        until = updates + 1 if self.interval else self.until
        # A run's first slice is one update, so that its curves get a first point at once.
        return partial(advance_state, plan, state, until, SLICE_SECONDS if updates else 0.0)

    def accept(self, result: Any) -> None:
        self._accept(result)

    def fail(self, message: str) -> None:
        self.run = replace(self.run, problem=message)
        self.ended = "failed"

    def nearest_state(self, update: int) -> tuple[int, bytes | None]:
        """The last kept state up to `update`. Training repeats exactly from there."""
        states = self.checkpoints | self.restarts
        nearest = max((at for at in states if at <= update), default=0)
        return nearest, states.get(nearest)

    def cut_at(self, update: int) -> Run:
        """The run as it was after an update. Only the latest has its policy at hand."""
        run = self.run
        seconds = run.seconds * update / max(run.updates, 1)
        policy = run.policy if update == run.updates else None
        return replace(
            run, history=run.history[:update], policy=policy, seconds=seconds, problem=""
        )

    def shed_states(self) -> None:
        """Keep only the newest state. The others can be rebuilt."""
        self.checkpoints = dict(sorted(self.checkpoints.items())[-1:])

    def _accept_new(self, result: tuple[bytes, Slice]) -> None:
        state, trained = result
        if self.ended or self.run.updates + len(trained.records) > self.until:
            return  # it was paused meanwhile, and these updates will come out the same again
        self.run = trained.added_to(self.run)
        if not trained.problem:
            self._keep(self.run.updates, state)
        if trained.finished:
            self.ended = "failed" if trained.problem else "finished"

    def _accept_repeated(self, start: int, result: tuple[bytes, Slice]) -> None:
        state, trained = result
        reached = start + len(trained.records)
        if trained.problem or not same_course(trained.records, self.run.history[start:reached]):
            self.repeats_alike = False
            if self.run.policy is None:
                self.fail(OTHER_COURSE)
            return
        self._keep(reached, state)
        if reached == self.run.updates and self.run.policy is None:
            self.run = replace(self.run, policy=trained.policy)

    def _accept_restart(self, state: bytes) -> None:
        self.restarts = {**self.restarts, self.run.updates: state}

    def _keep(self, update: int, state: bytes) -> None:
        """Keep the newest state and a few evenly spread older ones, however long the run."""
        kept = {**self.checkpoints, update: state}
        while len(kept) > max(1, min(CHECKPOINTS, CHECKPOINT_BYTES // (len(state) + 1))):
            at = [0, *sorted(kept)]
            del kept[at[min(range(1, len(at) - 1), key=lambda i: at[i + 1] - at[i - 1])]]
        self.checkpoints = kept
