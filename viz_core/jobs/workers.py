"""Worker processes: warm before the first visitor, polite to the server, and gone with it."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import loky
import psutil

from viz_core.jobs.cluster import Cluster
from viz_core.jobs.host import Host
from viz_core.jobs.scheduler import Crew

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)
WarmUp = Callable[[], object]
"""What a new worker does once, so that the first job does not wait for imports."""


def _prepare(server: int, warm_up: WarmUp) -> None:
    def leave_with_server() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(server).wait()
        os._exit(0)

    threading.Thread(target=leave_with_server, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the process that owns the runs
    warm_up()
    worker = psutil.Process()
    worker.nice(max(worker.nice(), LOW_PRIORITY))  # only root may become less nice


class Pool(loky.ProcessPoolExecutor):
    def __init__(self, count: int, warm_up: WarmUp) -> None:
        given = os.getpid(), warm_up
        super().__init__(count, initializer=_prepare, initargs=given, env=ONE_THREAD)
        self.warm = self.submit(int)  # the processes start with the first task
        self._calls: list[Future[Any]] = []

    def take(self, call: Callable[[], Any]) -> Future[Any]:
        self._calls = [*self.under_way(), self.submit(call)]
        return self._calls[-1]

    def under_way(self) -> list[Future[Any]]:
        return [call for call in self._calls if not call.done()]


class LocalCrew:
    """Some workers for good, and a spare one for as long as the server leaves its own core idle."""

    def __init__(self, count: int, warm_up: WarmUp, wants_spare: Callable[[], bool]) -> None:
        self._count = count
        self._warm_up = warm_up
        self._wants_spare = wants_spare
        self._regulars = Pool(count, warm_up)
        self._spare: Pool | None = None

    def slots(self) -> int:
        """This is also when the spare is started, or ended between two of its calls."""
        if self._wants_spare():
            self._spare = self._spare or Pool(1, self._warm_up)
        elif self._spare and not self._spare.under_way():
            self._spare.shutdown(wait=False, kill_workers=True)
            self._spare = None
        return self._count + bool(self._spare and self._spare.warm.done())

    def submit(self, call: Callable[[], Any], /) -> Future[Any]:
        if self._spare and len(self._regulars.under_way()) >= self._count:
            return self._spare.take(call)
        return self._regulars.take(call)

    def shutdown(self, wait: bool = True) -> None:
        for pool in filter(None, (self._regulars, self._spare)):
            pool.shutdown(wait, kill_workers=True)


def connect(host: Host, warm_up: WarmUp, is_quiet: Callable[[], bool]) -> Crew:
    """The host's workers. `is_quiet` says whether the server has little to do just now."""
    if host.cluster:
        return Cluster(host.cluster)
    return LocalCrew(host.workers, warm_up, lambda: host.has_spare_core and is_quiet())
