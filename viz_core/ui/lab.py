"""The server's one lab, and waiting for its workers without holding up anyone else."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from viz_core.errors import Refusal
from viz_core.jobs.host import read_host
from viz_core.jobs.requests import Request
from viz_core.runs.lab import Lab

_opening = threading.Lock()
_labs: list[Lab] = []


def lab() -> Lab:
    with _opening:
        if not _labs:
            _labs.append(Lab(read_host()))
        return _labs[0]


def close_lab() -> None:
    with _opening:
        while _labs:
            _labs.pop().close()


def results(place: Any, label: str, ask: Callable[[], Sequence[Request]]) -> list[Any]:
    """Keep asking until the work is done. Unless that is at once, progress shows in `place`."""
    jobs, bar = ask(), None
    while not lab().wait(lambda: all(job.done for job in jobs), 0.15):  # noqa: B023
        if any(job.problem for job in jobs):
            break
        bar = bar or place.empty()
        bar.progress(sum(job.progress for job in jobs) / len(jobs), label)
        jobs = ask()
    if bar:
        bar.empty()
    if problems := [job.problem for job in jobs if job.problem]:
        raise Refusal(problems[0])
    return [job.result for job in jobs]
