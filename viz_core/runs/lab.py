"""Everyone's runs and experiments on one server. A run is reached only through its secret id."""

import math
import secrets
import time
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar, cast

from viz_core.errors import Refusal
from viz_core.jobs.host import Host
from viz_core.jobs.requests import Request
from viz_core.jobs.scheduler import Scheduler
from viz_core.jobs.workers import connect
from viz_core.ppo.record import Record
from viz_core.runs.limits import MOST_UPDATES, admit
from viz_core.runs.live_run import OTHER_COURSE, LiveRun, Status
from viz_core.runs.replay import Replay
from viz_core.runs.run import Run, is_last
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.runs.slices import advance_state
from viz_core.tasks import TASKS

R = TypeVar("R", bound=Request)
REMEMBERED_RESULTS = 150


class Screen(NamedTuple):
    """A browser's tab. While it is open, its visitor's runs are kept and those it shows go on."""

    visitor: str
    shows: Collection[str]
    is_open: Callable[[], bool]


class Lab:
    def __init__(self, host: Host) -> None:
        self.host = host
        self._screens: dict[str, Screen] = {}
        self._tidied = time.monotonic()
        one_update = partial(advance_state, Plan(settings=TrainSettings()), None, until=1)
        self._scheduler = Scheduler(partial(connect, host, one_update), self._tidy)
        self._jobs, self._changed = self._scheduler.jobs, self._scheduler.changed

    def close(self) -> None:
        self._scheduler.close()

    def start(self, owner: str, plan: Plan, interval: float = 0, until: float = math.inf) -> str:
        admit(self.host, plan)
        return self._add(LiveRun(owner, Run(plan), interval, until))

    def branch(
        self,
        owner: str,
        parent: LiveRun,
        update: int,
        settings: TrainSettings,
        updates: float = math.inf,
    ) -> str:
        """A new run that shares the parent's first updates, and goes on with other settings."""
        plan = parent.run.plan.branch(update, settings)
        admit(self.host, plan)
        with self._changed:
            run = replace(parent.cut_at(update), plan=plan)
            if settings.anneal_lr and run.steps >= settings.steps:
                raise Refusal(
                    "The learning rate has been annealed to 0 by here, so nothing more would be "
                    "learned. Raise the step budget, or turn annealing off."
                )
            if not (parent.repeats_alike or run.policy or parent.nearest_state(update)[1]):
                raise Refusal(OTHER_COURSE)
            live = LiveRun(owner, run, parent.interval, update + updates)
            live.parent = parent.number if parent.owner == owner else None
            live.checkpoints = {at: kept for at, kept in parent.checkpoints.items() if at <= update}
            live.restarts = {at: kept for at, kept in parent.restarts.items() if at <= update}
            return self._add(live)

    def open(self, owner: str, run: Run) -> str:
        """Take in a run from a file. One that was cut short is paused there."""
        live = LiveRun(owner, run, until=run.updates)
        if run.problem:
            live.ended = "failed"
        elif run.updates and is_last(run.plan, Record(*run.history[-1])):
            live.ended = "finished"
        elif run.settings.env not in TASKS:
            live.ended = "stopped"
        return self._add(live)

    def find(self, run_id: str) -> LiveRun | None:
        """Looking at a run keeps it alive and going."""
        live = self._jobs.get(run_id)
        if not isinstance(live, LiveRun):
            return None
        live.watched = live.touched = time.monotonic()
        return live

    def runs(self, owner: str | None = None) -> dict[str, LiveRun]:
        """One owner's runs or everyone's, by id, the oldest first."""
        with self._changed:
            runs = {key: job for key, job in self._jobs.items() if isinstance(job, LiveRun)}
        return {key: live for key, live in runs.items() if owner in (None, live.owner)}

    def next_to_go(self, owner: str) -> LiveRun | None:
        """If their list is full: of the runs on no screen, the one that they opened longest ago."""
        own = self.runs(owner)
        if len(own) < self.host.max_runs_each:
            return None
        with self._changed:
            shown = self._mark_open_screens()
        spare = (live for key, live in own.items() if key not in shown)
        return min(spare, key=lambda live: live.watched, default=None)

    def snapshot(self, live: LiveRun) -> tuple[Run, Status]:
        """A run and its status at one and the same moment."""
        with self._changed:
            return live.run, live.status

    def attend(self, name: str, screen: Screen) -> None:
        """Note what a screen shows, in place of what it showed before."""
        with self._changed:
            self._screens[name] = screen

    def allow(self, live: LiveRun, updates: float) -> None:
        """Let a run make so many more updates. Infinity resumes it."""
        admit(self.host, live.run.plan)
        with self._changed:
            promised = live.until if live.until < math.inf else 0
            live.until = max(promised, live.run.updates) + updates
            self._changed.notify_all()

    def pause(self, live: LiveRun) -> None:
        with self._changed:
            live.until = live.run.updates

    def stop(self, live: LiveRun) -> None:
        with self._changed:
            live.ended = live.ended or "stopped"

    def set_pace(self, live: LiveRun, interval: float) -> None:
        with self._changed:
            live.interval = interval
            self._changed.notify_all()

    def place(self, live: LiveRun) -> int:
        """Its place in the queue, from 1; 0 if it is not waiting."""
        queue = self._scheduler.queue()
        return queue.index(live) + 1 if live in queue else 0

    def request(self, key: Hashable, make: Callable[[], R], screen: str = "") -> R:
        """Have the workers do this once for everyone who asks with the same key, while they ask.

        A `screen` that names itself no longer waits for what it asked for before.
        """
        with self._changed:
            for earlier in self._jobs.values() if screen else ():
                if isinstance(earlier, Request):
                    earlier.withdraw(screen)
            job = cast(R, self._jobs.get((key,)) or self._jobs.setdefault((key,), make()))
            job.ask(screen)
            if job.problem:
                del self._jobs[(key,)]  # reported once; the next request tries again
            elif not job.done and not job.busy:
                self._changed.notify_all()
            return job

    def private(self, screen: str, job: R) -> R:
        """Work for one screen alone. It takes the place of that screen's last."""
        key = screen, job.owner
        with self._changed:
            if self._jobs.get((key,)) is not job:
                self._jobs.pop((key,), None)
            return self.request(key, lambda: job)

    def sweep(self, owner: str, plans: Sequence[Plan]) -> list[Replay]:
        return [self.request(plan, partial(Replay, owner, Run(plan))) for plan in plans]

    def revisit(self, owner: str, live: LiveRun, update: int) -> Request:
        """Repeat a past update from the nearest kept state, with its workings on record."""
        run = live.run
        admit(self.host, run.plan)
        if update > 2 * MOST_UPDATES:
            raise Refusal(f"This server goes back no further than update {2 * MOST_UPDATES:,}.")
        nearest, state = live.nearest_state(update - 1)
        # A run from another processor may have the same plan, so the key has its numbers too.
        key = run.plan, run.history[update - 1].tobytes()
        return self.request(key, partial(Replay, owner, live.cut_at(nearest), state, update))

    def wait(self, ready: Callable[[], bool], timeout: float) -> bool:
        with self._changed:
            return self._changed.wait_for(ready, timeout)

    def _add(self, live: LiveRun) -> str:
        run_id = secrets.token_urlsafe(12)
        with self._changed:
            own = self.runs(live.owner)
            live.number = 1 + max((each.number for each in own.values()), default=0)
            self._make_room(live.owner)
            for each in own.values():
                each.shed_states()
            self._jobs[run_id] = live
            self._changed.notify_all()
        return run_id

    def _make_room(self, owner: str) -> None:
        """At a limit, one run gives way: never one that is open on a screen."""
        everyones = self.runs()
        if len(self.runs(owner)) >= self.host.max_runs_each:
            spare = self.next_to_go(owner)
            full = (
                f"You have {self.host.max_runs_each} runs, which is the limit here, and all are "
                "open. Close one of their tabs, or press Reset."
            )
        elif len(everyones) >= self.host.max_runs:
            self._mark_open_screens()
            oldest = min(everyones.values(), key=lambda live: live.touched)
            spare = oldest if time.monotonic() - oldest.touched > self.host.pause_after else None
            full = (
                f"This server is holding its limit of {self.host.max_runs} runs. "
                "Try again when some have been left long enough to be freed."
            )
        else:
            return
        if not spare:
            raise Refusal(full)
        del self._jobs[next(key for key, live in everyones.items() if live is spare)]

    def _mark_open_screens(self) -> set[str]:
        """Mark the runs that open screens keep, and give the ids of those that they show."""
        self._screens = {name: each for name, each in self._screens.items() if each.is_open()}
        present = {screen.visitor for screen in self._screens.values()}
        shown = {key for screen in self._screens.values() for key in screen.shows}
        for key, live in self.runs().items():
            if key in shown:
                self.find(key)
            elif live.owner in present:
                live.touched = time.monotonic()
        return shown

    def _tidy(self) -> None:
        """Pause what nobody watches, drop states that can be rebuilt, and forget the rest."""
        now = time.monotonic()
        if now - self._tidied < 0.5:
            return
        self._tidied, results = now, 0
        self._mark_open_screens()
        for key, job in sorted(self._jobs.items(), key=lambda item: -item[1].touched):
            results += isinstance(job, Request)
            surplus = isinstance(job, Request) and results > REMEMBERED_RESULTS
            if now - job.touched > (5 if surplus else self.host.forget_after):
                del self._jobs[key]
            elif isinstance(job, LiveRun) and now - job.watched > self.host.pause_after:
                self.pause(job)
                job.shed_states()
