"""Worker processes: warm before the first visitor, polite to the server, and gone with it."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Executor

import loky
import psutil

from viz_core.jobs.cluster import Cluster
from viz_core.jobs.host import Host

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


class LocalWorkers(loky.ProcessPoolExecutor):
    def __init__(self, count: int, warm_up: WarmUp = lambda: None) -> None:
        given = os.getpid(), warm_up
        super().__init__(count, initializer=_prepare, initargs=given, env=ONE_THREAD)
        self.submit(int)  # the processes start with the first task

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait, kill_workers=True)


def connect(host: Host, warm_up: WarmUp) -> tuple[Executor, int]:
    """The host's workers, and how many calls they take at once."""
    if not host.cluster:
        return LocalWorkers(host.workers, warm_up), host.workers
    cluster = Cluster(host.cluster)
    return cluster, cluster.slots
