"""Feed jobs to the workers a call at a time, in the order of their claims."""

import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from typing import Any, Protocol

from viz_core.errors import OUR_FAULT, Refusal
from viz_core.jobs.job import SHORT_CALL, Job
from viz_core.jobs.shares import Claim, Rank, Shares

logger = logging.getLogger(__name__)
TRIES = 3
OVERRUN = 4
"""A job that takes so many times what it asked for must queue again."""
LONG_CALL = 0.3
HOST_LINGERS = 3.0
"""Seconds after the host's last call during which another is likely."""
LONG_WORK = 1.0
OVERDUE = 5.0
"""Seconds of waiting after which a visitor's long work is overdue."""
OVERDUE_SHARE = 1 / 3
"""Of one worker, for all overdue work together."""
PLACES_LAST = 0.2


class Crew(Protocol):
    """Workers: an executor that says how many calls it takes at once."""

    def slots(self) -> int: ...

    def submit(self, call: Callable[[], Any], /) -> Future[Any]: ...

    def shutdown(self, wait: bool = True) -> None: ...


class Scheduler:
    """It works from one thread. Hold `changed` to alter a job, and notify it afterwards."""

    def __init__(self, connect: Callable[[], Crew], tidy: Callable[[], None]):
        self.changed = threading.Condition()
        self.jobs: set[Job] = set()
        self.shares = Shares()
        self._connect = connect
        self._tidy = tidy
        self._crew: Crew | None = None
        self._broken = False
        self._slots = 1
        self._out: dict[Job, bool] = {}
        """The jobs that have a worker, and whether each is a hindrance."""
        self._host_served = -math.inf
        self._overdue_next = -math.inf
        self._places: dict[Job, int] = {}
        self._places_counted = -math.inf
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="scheduler", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        with self.changed:
            self._closed = True
            self.changed.notify_all()
        self._thread.join()
        if self._crew:
            self._crew.shutdown()

    def place(self, job: Job) -> int:
        """Its visitor's place in the queue, from 1; or 0 if it is being served, or not waiting."""
        with self.changed:
            now = time.monotonic()
            is_new = job not in self._places and not job.busy and job.due() <= now
            if is_new or now - self._places_counted > PLACES_LAST:
                self._count_places()
            return self._places.get(job, 0)

    def _count_places(self) -> None:
        """A visitor counts once, however many jobs they have."""
        self._places = {}
        self._places_counted = time.monotonic()
        ahead: set[str] = set()
        for job in self._queue():
            ahead.add(self._claim(job).visitor)
            self._places[job] = len(ahead)

    def _queue(self) -> list[Job]:
        """The jobs that want a worker now, the next to get one first."""
        now = time.monotonic()
        return sorted(
            (job for job in self.jobs if not job.busy and job.due() <= now), key=self._claim
        )

    def _claim(self, job: Job) -> Claim:
        if job.claim is None:
            job.claim = self.shares.claim(job.owner, job.seconds(), job.rank)
            job.used = 0.0
            job.waiting_since = time.monotonic()
        return job.claim

    def _workers(self) -> Crew:
        if self._crew and self._broken:
            self._crew.shutdown(wait=False)
            self._crew = None
        if not self._crew:
            self._broken = False
            self._crew = self._connect()
        return self._crew

    def _serve(self) -> None:
        try:
            self._workers()
        except Refusal as error:
            logger.warning("%s", error)
        while picked := self._next():
            job, call = picked
            future: Future[Any] = Future()
            try:
                future = self._workers().submit(call)
            except Exception as error:
                future.set_exception(error)
            future.add_done_callback(partial(self._finish, job, self._crew, time.monotonic()))

    def _next(self) -> tuple[Job, Callable[[], Any]] | None:
        with self.changed:
            while not self._closed:
                self._tidy()
                if self._crew and not self._broken:
                    self._slots = self._crew.slots()
                queue = self._queue()
                is_free = len(self._out) < self._slots
                if is_free and (job := self._pick(queue)):
                    job.busy = True
                    self._out[job] = self._is_hindrance(job)
                    return job, job.call()
                self.changed.wait(self._seconds_to_sleep(queue) if is_free else 1.0)
        return None

    def _pick(self, queue: list[Job]) -> Job | None:
        """The first that may begin. But short work may never run out, so the overdue get a share."""
        now = time.monotonic()
        allowed = [job for job in queue if self._may_begin(job)]
        if not allowed or self._claim(allowed[0]).rank != Rank.VISITOR or now < self._overdue_next:
            return next(iter(allowed), None)
        overdue = {
            job: claim.weight / (now - claim.made)
            for job, claim in zip(allowed, map(self._claim, allowed), strict=True)
            if claim.rank == Rank.VISITOR
            and claim.seconds > LONG_WORK
            and now - claim.made > OVERDUE
        }
        if not overdue:
            return allowed[0]
        job = min(overdue, key=overdue.__getitem__)  # it has waited longest for its size
        self._overdue_next = now + max(job.call_seconds(), SHORT_CALL) / OVERDUE_SHARE
        return job

    def _is_hindrance(self, job: Job) -> bool:
        """Whether its next call is long, or for nobody."""
        return job.call_seconds() > LONG_CALL or self._claim(job).rank == Rank.AHEAD

    def _may_begin(self, job: Job) -> bool:
        """Hindrances never have every worker; nor the only one, while the host is at work."""
        if not self._is_hindrance(job) or self._claim(job).rank == Rank.HOST:
            return True
        if self._slots == 1:
            return time.monotonic() - self._host_served > HOST_LINGERS
        return sum(self._out.values()) < self._slots - 1

    def _seconds_to_sleep(self, queue: list[Job]) -> float:
        resting = self.jobs.difference(queue, self._out)
        return min([1.0, *(job.due() - time.monotonic() for job in resting)])

    def _finish(self, job: Job, crew: Crew | None, began: float, future: Future[Any]) -> None:
        error = BrokenExecutor("cancelled") if future.cancelled() else future.exception()
        with self.changed:
            if error is None:
                job.failures = 0
                job.accept(future.result())
            elif isinstance(error, Refusal):
                job.fail(str(error))
            elif not self._closed:
                logger.error("A worker failed.", exc_info=error)
                if isinstance(error, BrokenExecutor) and crew is self._crew:
                    self._broken = True
                job.failures += 1
                if job.failures >= TRIES:
                    job.fail(f"The worker failed {TRIES} times in a row. {OUR_FAULT}")
            self._settle(job, time.monotonic() - began)
            job.busy = False
            del self._out[job]
            self.changed.notify_all()

    def _settle(self, job: Job, seconds: float) -> None:
        """Charge for a call. The job keeps its claim only while it goes on as it said it would."""
        claim = self._claim(job)
        self.shares.charge(claim.visitor, seconds)
        job.used += seconds
        job.waiting_since = now = time.monotonic()
        if claim.rank == Rank.HOST:
            self._host_served = now
        rests = now < job.due() < math.inf
        if rests or job.used > OVERRUN * claim.seconds or job.seconds() > claim.seconds:
            job.claim = None
