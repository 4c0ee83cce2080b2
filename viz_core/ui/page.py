"""A lesson's page in Streamlit."""

import logging
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from viz_core.errors import PAGE_FAILED, Refusal
from viz_core.figures.figure import Figure
from viz_core.jobs.requests import Calls, Request
from viz_core.lessons.declaration import Lesson
from viz_core.lessons.registry import lessons
from viz_core.ui import text
from viz_core.ui.component import play
from viz_core.ui.lab import lab, results
from viz_core.ui.sheet import Sheet
from viz_core.ui.visit import Visit

T = TypeVar("T")
logger = logging.getLogger(__name__)


class Page(Sheet):
    """For views of a visitor's runs and files, which each rerun draws piece by piece."""

    def __init__(self, lesson: Lesson, visit: Visit) -> None:
        row = partial(st.container, horizontal=True, gap="xsmall")
        self._header = row(key="header", vertical_alignment="center")
        self._controls = row(key="controls", vertical_alignment="bottom")
        self.messages = st.container(key="messages")
        self._progress = st.container(key="progress")
        super().__init__(lesson, visit.params)
        self.visit = visit
        self.visitor = visit.visitor
        self.row = visit.row
        self.shared: dict[str, str | None] = {}
        """What Share changes in the link."""
        self._strips = 0
        self._figure = b""
        with self._header:
            self.row("title", *self.heading())
        visit.attend(self.params.get("run", ""))

    def finish(self) -> None:
        """The parts that depend on what the view offered and showed."""
        self.draw_controls()
        self.point_out_typos()
        if guidance := self.guidance(self._figure):
            with self.messages:
                self.row("guidance", guidance)
        with self._header:
            self.row("tools", *self.tools(), last={"shared": self.shared})

    def warn(self, message: str) -> None:
        with self.messages:
            text.warning(message)

    def draw_controls(self) -> None:
        """Draw those added so far. That is done before any wait, so that they can be used in it."""
        if self.strip:
            with self._controls:
                self.row(f"strip-{self._strips}", *self.strip)
            self.strip = []
            self._strips += 1

    def computed(self, label: str, key: Hashable, call: Callable[[], T]) -> T:
        """The call's result from a worker, shared with everyone who asks with the same key."""
        make = partial(Calls, self.visitor, [call])
        ((result,),) = self.awaited(label, lambda: [lab().request(key, make)])
        return result

    def awaited(self, label: str, ask: Callable[[], Sequence[Request]]) -> list[Any]:
        self.draw_controls()
        return results(self._progress, label, ask)

    def show(self, figure: Figure | bytes, key: str = "figure") -> None:
        self.draw_controls()
        self._figure = figure if isinstance(figure, bytes) else figure.json
        play(self._figure, key, self.lesson.path, self.cue)

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Turn an error into a message, and carry on with the rest of the page."""
        try:
            yield
        except Refusal as refusal:
            with self.messages:
                text.error(refusal)
        except Exception:
            logger.exception("The page /%s failed.", self.lesson.path)
            with self.messages:
                text.error(PAGE_FAILED)


def show_lesson(path: str, **tabs: Callable[[Page], None]) -> None:
    """Show the link's view. One that is only a `Tab` is drawn by the function of its name."""
    lesson, visit = lessons()[path], Visit(path)
    view = lesson.view_in(visit.params)
    if view in tabs:
        page = Page(lesson, visit)
        with page.guard():
            tabs[view](page)
        page.finish()
    else:
        visit.attend()
        visit.lesson()
    if notes := lesson.views[view].notes:
        fold = st.expander(notes.title, key=f"notes-{path}-{view}", on_change="rerun")
        if fold.open:  # the prose is sent only when it is opened
            fold.markdown(notes.markdown)
