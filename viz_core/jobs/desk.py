"""Where visitors ask for work. Those who ask for the same share it, and its result is kept."""

import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle
from cachetools import TTLCache

from viz_core.errors import Refusal
from viz_core.jobs.requests import Request
from viz_core.jobs.scheduler import Scheduler
from viz_core.jobs.shares import Claim, Rank

REMEMBERED_BYTES = 64_000_000
BOOKKEEPING_BYTES = 2000
KEPT_UNFINISHED = 30.0
"""Seconds for which work that everyone has left keeps its progress and its place."""

Wanted = Sequence[tuple[Hashable | None, Callable[[], Request]]]
"""For each piece of work: its key, or None if it is not to be shared; and how to make it."""


class Wait(AbstractContextManager["Wait"]):
    """One visitor's wait for some requests. They go on until it is closed."""

    def __init__(self, scheduler: Scheduler, jobs: Sequence[Request], claim: Claim) -> None:
        self.jobs = jobs
        self.claim = claim
        self.over: Future[None] = Future()
        """Done once all of the jobs are, or one has failed."""
        self._scheduler = scheduler
        for job in jobs:
            if not job.done:
                job.listeners.append(self._hear)
        self._hear()

    def _hear(self) -> None:
        if not self.over.done() and (self.problem or all(job.done for job in self.jobs)):
            self.over.set_result(None)

    @property
    def problem(self) -> str:
        return next((job.problem for job in self.jobs if job.problem), "")

    @property
    def progress(self) -> float:
        return sum(job.progress for job in self.jobs) / len(self.jobs)

    def place(self) -> int:
        """In the queue, from 1; or 0 while it is being served."""
        left = [job for job in self.jobs if not job.done]
        if any(job.busy for job in left):
            return 0
        return min(map(self._scheduler.place, left), default=0)

    def results(self) -> list[Any]:
        if self.problem:
            raise Refusal(self.problem)
        return [job.result for job in self.jobs]

    def close(self) -> None:
        with self._scheduler.changed:
            for job in self.jobs:
                job.touched = time.monotonic()
                if self._hear in job.listeners:
                    job.listeners.remove(self._hear)

    def __exit__(self, *_: object) -> None:
        self.close()


class Desk:
    def __init__(self, scheduler: Scheduler, forget_after: float) -> None:
        self._scheduler = scheduler
        self._known: WeakValueDictionary[Hashable, Request] = WeakValueDictionary()
        """All that can be shared. It lasts while it is unfinished, remembered, or in a `Wait`."""
        self._unfinished: dict[Request, Hashable | None] = {}
        self._remembered: TTLCache[Hashable, tuple[Request, int]] = TTLCache(
            REMEMBERED_BYTES, forget_after, getsizeof=lambda kept: kept[1]
        )

    def ask(
        self, visitor: str, wanted: Wanted, rank: Rank = Rank.VISITOR, after: Wait | None = None
    ) -> Wait:
        """All that is asked for at once has one place in the queue, and is begun in its order.

        Work that had to come `after` other work keeps that one's place.
        """
        scheduler = self._scheduler
        with scheduler.changed:
            jobs = [self._find(key) or self._add(key, make()) for key, make in wanted]
            left = [job for job in jobs if not job.done]
            seconds = sum(job.seconds() for job in left)
            first = scheduler.shares.claim(visitor, seconds, rank)
            first = min(first, after.claim) if after else first
            for part, job in enumerate(left):
                claim = first._replace(part=part)
                if job.claim is None or claim < job.claim:
                    job.owner = visitor
                    job.rank = rank
                    job.claim = claim
            if left:
                scheduler.changed.notify_all()
            return Wait(scheduler, jobs, first)

    def tidy(self) -> None:
        """Remember what has been finished, and drop what has been left. Hold `changed` for this."""
        self._remembered.expire()
        for job, key in list(self._unfinished.items()):
            is_left = not job.listeners and time.monotonic() - job.touched > KEPT_UNFINISHED
            if job.done or is_left:
                del self._unfinished[job]
                self._scheduler.jobs.discard(job)
            if job.done and key is not None and not job.problem:
                size = len(cloudpickle.dumps(job.result)) + BOOKKEEPING_BYTES
                self._remembered[key] = job, min(size, REMEMBERED_BYTES)

    def _find(self, key: Hashable | None) -> Request | None:
        """A failure is told only to those who waited for it. The next to ask tries again."""
        job = self._known.get(key)
        if job is None or job.problem or not (job.done or job in self._unfinished):
            return None
        if key in self._remembered:
            self._remembered[key] = self._remembered[key]  # its time starts afresh
        return job

    def _add(self, key: Hashable | None, job: Request) -> Request:
        if key is not None:
            self._known[key] = job
        self._unfinished[job] = key
        self._scheduler.jobs.add(job)
        return job
