"""Share the workers: owners take turns, and so do each owner's jobs, a short call at a time."""

import itertools
import logging
import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from functools import partial
from typing import Any

from viz_core.errors import OUR_FAULT, Refusal
from viz_core.jobs.job import Job

logger = logging.getLogger(__name__)
TRIES = 3


class Scheduler:
    """Feeds jobs to an executor from one thread. Hold `changed` to alter or wait for a job."""

    def __init__(self, connect: Callable[[], tuple[Executor, int]], tidy: Callable[[], None]):
        self.changed = threading.Condition()
        self.jobs: dict[Any, Job] = {}
        self._connect, self._tidy = connect, tidy
        self._slots, self._out, self._broken = 1, 0, False
        self._executor: Executor | None = None
        self._turns = itertools.count()
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="scheduler", daemon=True)
        self._thread.start()

    def close(self) -> None:
        with self.changed:
            self._closed = True
            self.changed.notify_all()
        self._thread.join()
        if self._executor:
            self._executor.shutdown()

    def queue(self) -> list[Job]:
        """The jobs that want a worker now, the next to get one first."""
        now = time.monotonic()
        served: dict[str, int] = defaultdict(lambda: -1)
        with self.changed:
            for job in self.jobs.values():
                served[job.owner] = max(served[job.owner], job.turn)
            ready = [job for job in self.jobs.values() if not job.busy and job.due() <= now]
        return sorted(ready, key=lambda job: (served[job.owner], job.turn))

    def _workers(self) -> Executor:
        if self._executor and self._broken:
            self._executor.shutdown(wait=False)
            self._executor = None
        if not self._executor:
            self._broken = False
            self._executor, self._slots = self._connect()
        return self._executor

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
            future.add_done_callback(partial(self._finish, job, self._executor))

    def _next(self) -> tuple[Job, Callable[[], Any]] | None:
        with self.changed:
            while not self._closed:
                self._tidy()
                free = self._out < self._slots
                if free and (queue := self.queue()):
                    job = queue[0]
                    job.busy, job.turn, self._out = True, next(self._turns), self._out + 1
                    return job, job.call()
                idle = (job.due() for job in self.jobs.values() if free and not job.busy)
                self.changed.wait(min(1.0, min(idle, default=math.inf) - time.monotonic()))
        return None

    def _finish(self, job: Job, executor: Executor | None, future: Future[Any]) -> None:
        error = BrokenExecutor("cancelled") if future.cancelled() else future.exception()
        with self.changed:
            if error is None:
                job.failures = 0
                job.accept(future.result())
            elif isinstance(error, Refusal):
                job.fail(str(error))
            elif not self._closed:
                logger.error("A worker failed.", exc_info=error)
                if isinstance(error, BrokenExecutor) and executor is self._executor:
                    self._broken = True
                job.failures += 1
                if job.failures >= TRIES:
                    job.fail(f"The worker failed {TRIES} times in a row. {OUR_FAULT}")
            job.busy, self._out = False, self._out - 1
            self.changed.notify_all()
