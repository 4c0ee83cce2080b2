"""Make each view as it first opens, with the workers' idle time, before anyone asks for it."""

import logging
import threading
from collections.abc import Sequence
from concurrent import futures
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from viz_core.errors import Refusal
from viz_core.jobs.desk import Wait, Wanted
from viz_core.jobs.shares import Rank
from viz_core.lessons.declaration import View
from viz_core.lessons.registry import lessons, links
from viz_core.lessons.slow import run_by
from viz_core.runs.lab import Lab
from viz_core.ui.answer import Answer
from viz_core.ui.slow_calls import wanted_for
from viz_core.ui.training import compare, footage, past
from viz_core.ui.waiting import Waiter

logger = logging.getLogger(__name__)
NOBODY = ""


class Ahead(Waiter):
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._kept: list[Wait] = []
        """While these are held, their results are never forgotten."""

    def start(self) -> None:
        threading.Thread(target=self._prepare_all, name="ahead", daemon=True).start()

    def awaited(self, label: str, wanted: Wanted) -> list[Any]:
        with self._lab.desk.ask(NOBODY, wanted, Rank.AHEAD) as wait:
            futures.wait([wait.over])
        self._kept.append(wait)
        return wait.results()

    def _prepare_all(self) -> None:
        """The quickest first."""
        for prepare in (footage.prepare, Ahead._prepare_lessons, past.prepare, compare.prepare):
            try:
                prepare(self)
            except Refusal as refusal:  # such as a limit that the host has lowered
                logger.info("A view was not made ahead: %s", refusal)
        print("  The views that take a while are ready.", flush=True)

    def _prepare_lessons(self) -> None:
        for link, view in links().items():
            if isinstance(view, View):
                parts = urlsplit(link)
                with run_by(self._results):
                    Answer(lessons()[parts.path.strip("/")], dict(parse_qsl(parts.query)))

    def _results(self, label: str, calls: Sequence[partial[Any]]) -> list[Any]:
        return self.awaited(label, wanted_for(calls))
