"""The server's one lab."""

import threading

from viz_core.jobs.host import read_host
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
