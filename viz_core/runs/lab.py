"""Everyone's runs and experiments on one server. A run is reached only through its secret id."""

import math
import secrets
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from viz_core.errors import Refusal
from viz_core.jobs.desk import Desk
from viz_core.jobs.host import Host
from viz_core.jobs.scheduler import Scheduler
from viz_core.jobs.workers import connect
from viz_core.ppo.record import Record
from viz_core.runs.limits import admit
from viz_core.runs.live_run import OTHER_COURSE, LiveRun, Status
from viz_core.runs.run import Run, is_last
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.runs.slices import advance_state
from viz_core.tasks import TASKS

CROWD = 80
"""With more open screens than this, the server needs its own core and the spare worker's memory."""
KEPT_WAITING = 1.0
"""Seconds without a worker, after which a run that is under way is said to be in the queue."""


class Screen(NamedTuple):
    """A browser's tab. While it is open, its visitor's runs are kept and those it shows go on."""

    visitor: str
    shows: Collection[str]
    is_open: Callable[[], bool]


class Lab:
    def __init__(self, host: Host) -> None:
        self.host = host
        self._screens: dict[str, Screen] = {}
        self._runs: dict[str, LiveRun] = {}
        self._tidied = time.monotonic()
        self._quiet = True
        self.open_screens = 0
        self.screens_with_training = 0
        one_update = partial(advance_state, Plan(settings=TrainSettings()), None, until=1)
        workers = partial(connect, host, one_update, lambda: self._quiet)
        self._scheduler = Scheduler(workers, self._tidy)
        self._changed = self._scheduler.changed
        self.desk = Desk(self._scheduler, host.forget_after)
        self._scheduler.start()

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
        if live := self._runs.get(run_id):
            live.watched = live.touched = time.monotonic()
        return live

    def runs(self, owner: str | None = None) -> dict[str, LiveRun]:
        """One owner's runs or everyone's, by id, the oldest first."""
        with self._changed:
            return {key: live for key, live in self._runs.items() if owner in (None, live.owner)}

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
            live.touched = time.monotonic()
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
        """Its place in the queue, from 1; or 0 if it is not kept waiting."""
        if live.run.updates and time.monotonic() - live.waiting_since < KEPT_WAITING:
            return 0
        return self._scheduler.place(live)

    def put_first(self, visitor: str) -> None:
        """From now on, this visitor's work goes ahead of the queue."""
        self._scheduler.shares.hosts.add(visitor)

    def _add(self, live: LiveRun) -> str:
        run_id = secrets.token_urlsafe(12)
        with self._changed:
            own = self.runs(live.owner)
            live.number = 1 + max((each.number for each in own.values()), default=0)
            self._make_room(live.owner)
            for each in own.values():
                each.shed_states()
            self._runs[run_id] = live
            self._scheduler.jobs.add(live)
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
        self._drop(next(key for key, live in everyones.items() if live is spare))

    def _drop(self, run_id: str) -> None:
        self._scheduler.jobs.remove(self._runs.pop(run_id))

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
        self._tidied = now
        self._mark_open_screens()
        self.open_screens = len(self._screens)
        self._quiet = self.open_screens <= (CROWD if self._quiet else CROWD // 2)
        training = {key for key, live in self._runs.items() if live.status == "running"}
        screens = self._screens.values()
        self.screens_with_training = sum(not training.isdisjoint(each.shows) for each in screens)
        self.desk.tidy()
        for run_id, live in self.runs().items():
            if now - live.touched > self.host.forget_after:
                self._drop(run_id)
            elif now - live.watched > self.host.pause_after:
                self.pause(live)
                live.shed_states()
