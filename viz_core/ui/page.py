"""A lesson's page in Streamlit."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import streamlit as st

from viz_core.errors import PAGE_FAILED, Refusal
from viz_core.figures.figure import Figure
from viz_core.jobs.desk import Wait, Wanted
from viz_core.lessons.declaration import Lesson
from viz_core.lessons.registry import lessons
from viz_core.ui import progress, text
from viz_core.ui.component import play
from viz_core.ui.lab import lab
from viz_core.ui.sheet import Sheet
from viz_core.ui.visit import Visit
from viz_core.ui.waiting import Waiter

SECONDS_A_SCREEN = 0.025
"""The more screens show work that moves, the less often each is drawn: forty a second in all."""
logger = logging.getLogger(__name__)


class Page(Sheet, Waiter):
    """For views of a visitor's runs and files, which each rerun draws piece by piece."""

    def __init__(self, lesson: Lesson, visit: Visit) -> None:
        row = partial(st.container, horizontal=True, gap="xsmall")
        self._header = row(key="header", vertical_alignment="center")
        story = st.container(key="story")
        self._controls = row(key="controls", vertical_alignment="bottom")
        self.messages = st.container(key="messages")
        self._progress = st.container(key="progress").empty()
        super().__init__(lesson, visit.params)
        self.visit = visit
        self.visitor = visit.visitor
        self.row = visit.row
        self.shared: dict[str, str | None] = {}
        """What Share changes in the link."""
        self.leaving = ExitStack()
        """Closed when the script ends, however it ends."""
        self._followed: tuple[str, Wait, float] | None = None
        self._strips = 0
        self._figure = b""
        with self._header:
            self.row("title", *self.heading())
        with story:
            self.row("question", *self.story())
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

    def awaited(self, label: str, wanted: Wanted) -> list[Any]:
        self.draw_controls()
        with lab().desk.ask(self.visitor, wanted) as wait:
            progress.hold(self._progress, label, wait)
            return wait.results()

    def follow(self, label: str, wanted: Wanted) -> Wait:
        """Ask, and go on without waiting. The page is drawn again whenever the work has moved on."""
        wait = lab().desk.ask(self.visitor, wanted)
        if not wait.over.done() or wait.problem:
            self._followed = label, self.leaving.enter_context(wait), wait.progress
        return wait

    def keep_up(self) -> None:
        """Once all is drawn, wait for news of what the page follows."""
        if not self._followed:
            return
        # Streamlit keeps what an earlier view drew until a script ends, so CSS hides what follows.
        for place in (self._controls, self.messages, st):
            place.html("<hr class=lens-end>")
        label, wait, drawn = self._followed
        audience = max(len(job.listeners) for job in wait.jobs)
        soonest = time.monotonic() + audience * SECONDS_A_SCREEN

        def has_news() -> bool:
            return wait.progress != drawn and time.monotonic() > soonest

        progress.hold(self._progress, label, wait, has_news)
        if wait.problem:
            raise Refusal(wait.problem)
        st.rerun()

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
    if view not in tabs:
        visit.attend()
        visit.lesson()
        _notes(lesson, view)
        return
    page = Page(lesson, visit)
    with page.leaving:
        with page.guard():
            tabs[view](page)
        page.finish()
        _notes(lesson, view)
        with page.guard():
            page.keep_up()


def _notes(lesson: Lesson, view: str) -> None:
    if notes := lesson.views[view].notes:
        fold = st.expander(notes.title, key=f"notes-{lesson.path}-{view}", on_change="rerun")
        if fold.open:  # the prose is sent only when it is opened
            fold.markdown(notes.markdown)
