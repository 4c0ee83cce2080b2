"""Everyone's runs and experiments on one server. A run is reached only through its secret id."""

import math
import secrets
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar, cast

from viz_core.errors import Refusal
from viz_core.training.host import MOST_UPDATES, Host
from viz_core.training.jobs import LiveRun, Replay, Request
from viz_core.training.run import Run
from viz_core.training.scheduler import Scheduler
from viz_core.training.settings import Plan, TrainSettings
from viz_core.training.workers import connect

R = TypeVar("R", bound=Request)
REMEMBERED_RESULTS = 150


class Lab:
    def __init__(self, host: Host) -> None:
        self.host = host
        self._tidied = time.monotonic()
        self._scheduler = Scheduler(partial(connect, host), self._tidy)
        self._jobs, self._changed = self._scheduler.jobs, self._scheduler.changed

    def close(self) -> None:
        self._scheduler.close()

    def start(self, owner: str, plan: Plan, interval: float = 0, until: float = math.inf) -> str:
        self.host.admit(plan)
        live = LiveRun(owner, Run(plan), interval)
        live.until = until
        return self._add(live)

    def branch(self, owner: str, parent: LiveRun, update: int, settings: TrainSettings) -> str:
        """A new run that shares the parent's first updates, and goes on with other settings."""
        plan = parent.run.plan.branch(update, settings)
        self.host.admit(plan)
        run, state = parent.rewound(update)
        live = LiveRun(owner, replace(run, plan=plan), parent.interval)
        live.checkpoints = {run.updates: state} if state else {}
        return self._add(live)

    def open(self, owner: str, run: Run) -> str:
        """Take in a run from a file."""
        live = LiveRun(owner, run)
        live.ended = "failed" if run.problem else "stopped"
        return self._add(live)

    def find(self, run_id: str) -> LiveRun | None:
        """Looking at a run is what keeps it alive."""
        live = self._jobs.get(run_id)
        if not isinstance(live, LiveRun):
            return None
        live.touched = time.monotonic()
        return live

    def steer(
        self, live: LiveRun, *, updates: float | None = None, interval: float | None = None
    ) -> None:
        """Allow so many more updates (0 pauses, infinity resumes), or change the pace."""
        with self._changed:
            if updates is not None:
                live.until = live.run.updates + updates
            if interval is not None:
                live.interval = interval
            self._changed.notify_all()

    def stop(self, live: LiveRun) -> None:
        with self._changed:
            live.ended = live.ended or "stopped"

    def place(self, live: LiveRun) -> int:
        """Its place in the queue, from 1; 0 if it is not waiting."""
        queue = self._scheduler.queue()
        return queue.index(live) + 1 if live in queue else 0

    def request(self, key: Hashable, make: Callable[[], R]) -> R:
        """Have the workers do this once for everyone who asks with the same key, while they ask."""
        with self._changed:
            job = cast(R, self._jobs.get((key,)) or self._jobs.setdefault((key,), make()))
            job.touched = time.monotonic()
            if job.problem:
                del self._jobs[(key,)]  # reported once; the next request tries again
            elif not job.done and not job.busy:
                self._changed.notify_all()
            return job

    def private(self, purpose: str, job: R) -> R:
        """Work for one owner alone. It takes the place of their last for the same purpose."""
        key = purpose, job.owner
        with self._changed:
            if self._jobs.get((key,)) is not job:
                self._jobs.pop((key,), None)
            return self.request(key, lambda: job)

    def sweep(self, owner: str, plans: Sequence[Plan]) -> list[Replay]:
        return [self.request(plan, partial(Replay, owner, Run(plan))) for plan in plans]

    def revisit(self, owner: str, live: LiveRun, update: int) -> Request:
        """Repeat a past update from the nearest kept state, with its workings on record."""
        self.host.admit(live.run.plan)
        if update > 2 * MOST_UPDATES:
            raise Refusal(f"This server goes back no further than update {2 * MOST_UPDATES:,}.")
        make = partial(Replay, owner, *live.rewound(update - 1), update)
        return self.request((live.run.plan, update), make)

    def wait(self, ready: Callable[[], bool], timeout: float) -> bool:
        with self._changed:
            return self._changed.wait_for(ready, timeout)

    def _add(self, live: LiveRun) -> str:
        """Each owner trains one run at a time, and keeps only their latest few."""
        run_id = secrets.token_urlsafe(12)
        with self._changed:
            runs = {key: job for key, job in self._jobs.items() if isinstance(job, LiveRun)}
            own = [key for key, job in runs.items() if job.owner == live.owner]
            surplus = own[: max(0, len(own) + 1 - self.host.max_runs_each)]
            if len(runs) - len(surplus) >= self.host.max_runs:
                oldest = min(runs, key=lambda key: runs[key].touched)
                surplus += [oldest] * (
                    time.monotonic() - runs[oldest].touched > self.host.pause_after
                )
            if len(runs) - len(set(surplus)) >= self.host.max_runs:
                raise Refusal(
                    f"This server is holding its limit of {self.host.max_runs} runs. "
                    "Try again when some have been left long enough to be freed."
                )
            for key in own:
                runs[key].ended, runs[key].checkpoints = runs[key].ended or "stopped", {}
            for key in set(surplus):
                del self._jobs[key]
            self._jobs[run_id] = live
            self._changed.notify_all()
        return run_id

    def _tidy(self) -> None:
        """Pause what nobody watches, drop states that can be rebuilt, and forget the rest."""
        now = time.monotonic()
        if now - self._tidied < 0.5:
            return
        self._tidied, results = now, 0
        for key, job in sorted(self._jobs.items(), key=lambda item: -item[1].touched):
            results += isinstance(job, Request)
            surplus = isinstance(job, Request) and results > REMEMBERED_RESULTS
            if now - job.touched > (5 if surplus else self.host.forget_after):
                del self._jobs[key]
            elif isinstance(job, LiveRun) and now - job.touched > self.host.pause_after:
                job.until = min(job.until, job.run.updates)
                latest = {} if job.ended else dict(sorted(job.checkpoints.items())[-1:])
                job.checkpoints = latest
