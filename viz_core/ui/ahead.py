"""Use the workers' idle time for what a class will ask for: each view as it opens, and then as
each of its sliders would change it."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent import futures
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from viz_core.errors import Refusal
from viz_core.jobs.desk import Wanted
from viz_core.jobs.requests import Request
from viz_core.jobs.shares import Rank
from viz_core.lessons.declaration import View
from viz_core.lessons.registry import links
from viz_core.lessons.slow import run_by
from viz_core.runs.lab import Lab
from viz_core.settings import Settings, control_of
from viz_core.ui import checker, living_loop
from viz_core.ui.slow_calls import wanted_for
from viz_core.ui.training import compare, footage, past
from viz_core.ui.waiting import Waiter

logger = logging.getLogger(__name__)
NOBODY = ""


class Ahead(Waiter):
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._kept: set[Request] = set()
        """While these are held, their results are never forgotten."""

    def start(self) -> None:
        threading.Thread(target=self._prepare_all, name="ahead", daemon=True).start()

    def awaited(self, label: str, wanted: Wanted) -> list[Any]:
        with self._lab.desk.ask(NOBODY, wanted, Rank.AHEAD) as wait:
            futures.wait([wait.over])
        self._kept.update(wait.jobs)
        return wait.results()

    def draw(self, view: View[Any], settings: Settings) -> bool:
        """Whether that needed anything new from the workers."""
        before = len(self._kept)
        with run_by(self._results):
            view.figure(settings)
        return len(self._kept) > before

    def move_sliders(self, view: View[Any], settings: Settings) -> None:
        """One at a time, to every notch. One whose ends need nothing new is passed over."""
        for name, info in settings.fields().items():
            control = control_of(info)
            if control.kind == "slider":
                moved = [
                    settings.checked(settings.model_dump() | {name: at}) for at in control.notches()
                ]
                if self.draw(view, moved[0]) or self.draw(view, moved[-1]):
                    for each in moved:
                        self.draw(view, each)

    def _prepare_all(self) -> None:
        """The home page first, and then the quickest."""
        views = _openings()
        _try(living_loop.prepare, self)
        _try(footage.prepare, self)
        for view, settings in views:
            _try(self.draw, view, settings)
        _try(checker.prepare, self)
        _try(past.prepare, self)
        _try(compare.prepare, self)
        print("  Every view is ready to open.", flush=True)
        for view, settings in views:
            _try(self.move_sliders, view, settings)
        _try(past.prepare_more, self)
        _try(compare.prepare_more, self)
        print("  So are the other presets, and each move of one slider.", flush=True)

    def _results(self, label: str, calls: Sequence[partial[Any]]) -> list[Any]:
        return self.awaited(label, wanted_for(calls))


def _try(prepare: Callable[..., object], *arguments: Any) -> None:
    try:
        prepare(*arguments)
    except Refusal as refusal:  # such as a limit that the host has lowered
        logger.info("A view was not made ahead: %s", refusal)


def _openings() -> list[tuple[View[Any], Settings]]:
    return [
        (view, view.settings.from_link(dict(parse_qsl(urlsplit(link).query)))[0])
        for link, view in links().items()
        if isinstance(view, View)
    ]
