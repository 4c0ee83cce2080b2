"""What every page is made of: a title with tabs, a strip of controls, messages and a figure."""

import logging
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from viz_core.errors import OUR_FAULT, Refusal
from viz_core.figures.figure import Figure, rendered
from viz_core.jobs.requests import Calls, Request
from viz_core.lessons.questions import QUESTIONS
from viz_core.settings import Settings, control_of, every_name
from viz_core.ui import controls, link, presenting, text, tour
from viz_core.ui.controls import Options
from viz_core.ui.lab import lab, results
from viz_core.ui.markup import Node, button, menu, tag
from viz_core.ui.player import Cue, play, remembered
from viz_core.ui.visit import Visit

T = TypeVar("T")
S = TypeVar("S", bound=Settings)
logger = logging.getLogger(__name__)


class Page(Visit):
    def __init__(self, path: str, title: str, views: Mapping[str, str]) -> None:
        super().__init__(path)
        self.presenting = self.params.get("present") == "1"
        self.shared: dict[str, str | None] = {}
        """What Share changes in the link."""
        self._offered: dict[str, str] = {}
        self._undrawn: list[Node] = []
        self._strips = 0
        self._settings: list[Settings] = []
        self._figure = b""
        row = partial(st.container, horizontal=True, gap="xsmall")
        self._header = row(key="header", vertical_alignment="center")
        self._strip = row(key="controls", vertical_alignment="bottom")
        self.messages = st.container(key="messages")
        self._progress = st.container(key="progress")
        self.view = self._open_view(views)
        with self._header:
            self.row("title", tag("h1", title), self._tabs(views))
        self.attend(self.params.get("run", ""))
        self._cue = tour.cue(path, self.params) or self._linked_playhead()
        self._answer()

    def finish(self) -> None:
        """The parts that depend on what the view offered and showed."""
        self.draw_controls()
        self._point_out_typos()
        if card := tour.card(self.path, self.params, self._settings, self._figure):
            with self.messages:
                self.row("tour", card)
        if self.presenting:
            presenting.enlarge()
        with self._header:
            self.row("tools", *self._tools(), last={"shared": self.shared})

    def _tools(self) -> list[Node]:
        if self.presenting:
            return [presenting.EXIT]
        start = tour.start(self.path)
        return [start, presenting.chooser(self._offered)] if start else []

    def _open_view(self, views: Mapping[str, str]) -> str:
        first = next(iter(views))
        view = self.params.get("view", first)
        if view not in views:
            self.warn(f"This page has no view {view[:40]!r}, so here is its first.")
            return first
        return view

    def _tabs(self, views: Mapping[str, str]) -> Node | None:
        """A page's views share one link, so a setting carries over, and an edited table stays."""
        tabs = [
            button(
                title,
                link.update({"view": name, "tour": None}),
                role="tab",
                aria_selected=link.spelled(name == self.view),
            )
            for name, title in views.items()
        ]
        return tag("div", *tabs, role="tablist") if len(tabs) > 1 else None

    def _linked_playhead(self) -> Cue | None:
        step = self.whole("step", 0, 10**6)
        return None if step is None else Cue(str(self.params), step)

    def _answer(self) -> None:
        """A question's answer stays for as long as the link is the one that shows it."""
        params = {name: value for name, value in self.params.items() if name not in link.MODES}
        for number, question in enumerate(QUESTIONS, 1):
            if question.path == self.path and params == {
                **question.params,
                "question": str(number),
            }:
                answer = f"**{question.text}** {question.answer}"
                self.messages.container(key="answer").markdown(answer)

    def _point_out_typos(self) -> None:
        """Other unknown parameters, such as a course site's tracking, are ignored."""
        offered = {name for settings in self._settings for name in settings.fields()}
        for name in sorted(self.params.keys() - every_name() - set(link.RESERVED))[:5]:
            meant = get_close_matches(name.lower()[:40], offered, 1, 0.8)
            if meant and "." not in name:
                self.warn(f"In the link, {name[:40]!r} is not a setting. Did you mean {meant[0]}?")

    def warn(self, message: object) -> None:
        with self.messages:
            text.warning(message)

    def read(self, kind: type[S], params: link.Params | None = None, **defaults: Any) -> S:
        """The link's settings. A bad one is named, and its default is used meanwhile."""
        settings, problems = kind.from_link(
            {**defaults, **(self.params if params is None else params)}
        )
        self._settings.append(settings)
        for name, problem in problems.items():
            instead = "It is left empty" if settings.value(name) is None else "Its default is used"
            self.warn(f"The setting {problem}. {instead} instead.")
        return settings

    def whole(self, name: str, low: int, high: int) -> int | None:
        """A whole number from the link, for those whose range no `Settings` can know."""
        given = self.params.get(name)
        if given is None:
            return None
        number = link.whole_number(given, low, high)
        if number is None:
            rule = f"a whole number from {low} to {high:,}"
            self.warn(f"The setting {name} must be {rule}, not {given[:40]!r}.")
        return number

    def offers(self, name: str, label: str) -> bool:
        """Whether to draw a control: always, unless the lecturer is presenting without it."""
        self._offered[name] = label
        return not self.presenting or name in self.params.get("show", "").split(".")

    def add(self, node: Node) -> None:
        """Put something in the strip of controls."""
        self._undrawn.append(node)

    def controls(
        self,
        settings: Settings,
        *names: str,
        more: Sequence[str] = (),
        also: Mapping[str, Any] | None = None,
        prefix: str = "",
    ) -> None:
        """Those in `more` go in a menu. `also` has parameters that any change here sets.

        `prefix` goes before each name in the link.
        """
        fields, folded = settings.fields(), []
        for name in (*names, *more):
            if self.offers(name, control_of(fields[name]).label):
                node = controls.setting(settings, name, also, prefix)
                if name in more and not self.presenting:
                    folded.append(node)
                else:
                    self.add(node)
        if folded:
            self.add(menu("More", "tune", *folded))

    def picker(
        self, name: str, label: str, options: Options, value: str | None, **extra: Any
    ) -> None:
        if self.offers(name, label):
            self.add(controls.picker(name, label, options, value, **extra))

    def presets(
        self, label: str, presets: Mapping[str, Mapping[str, Any]], settings: Settings
    ) -> None:
        """Named sets of settings. Picking one replaces them all."""
        cleared = dict.fromkeys(settings.fields())
        options = {name: (name, link.update(cleared | dict(presets[name]))) for name in presets}
        matching = (name for name in presets if settings.checked(presets[name]) == settings)
        self.picker("preset", label, options, next(matching, None), other="Your own")

    def draw_controls(self) -> None:
        """Draw those added so far. That is done before any wait, so that they can be used in it."""
        if self._undrawn:
            with self._strip:
                self.row(f"strip-{self._strips}", *self._undrawn)
            self._undrawn = []
            self._strips += 1

    def computed(self, label: str, function: Callable[..., T], *arguments: Hashable) -> T:
        """`function(*arguments)` from a worker, shared with everyone who asks for the same."""
        return self.gathered(label, (function, arguments), [partial(function, *arguments)])[0]

    def gathered(self, label: str, key: Hashable, calls: Sequence[Callable[[], T]]) -> list[T]:
        make = partial(Calls, self.visitor, calls)
        return list(self.awaited(label, lambda: [lab().request(key, make)])[0])

    def awaited(self, label: str, ask: Callable[[], Sequence[Request]]) -> list[Any]:
        self.draw_controls()
        return results(self._progress, label, ask)

    def draw(self, lesson: Callable[[S], Figure], settings: S, waiting: str = "") -> None:
        """Show `lesson(settings)`. Given a `waiting` message, it is a worker that makes it."""
        if waiting:
            self.show(self.computed(waiting, rendered, lesson, settings))
        else:
            self.show(remembered(lesson, settings))

    def show(self, figure: Figure | bytes, key: str = "figure") -> None:
        self.draw_controls()
        self._figure = figure if isinstance(figure, bytes) else figure.json
        play(self._figure, key, self.path, self._cue)

    def explain(self, title: str, markdown: str) -> None:
        """Prose that folds out. It is sent only when opened."""
        if not self.presenting:
            fold = st.expander(title, key=f"explain-{title}", on_change="rerun")
            if fold.open:
                fold.markdown(markdown)

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Turn an error into a message, and carry on with the rest of the page."""
        try:
            yield
        except Refusal as refusal:
            with self.messages:
                text.error(refusal)
        except Exception:
            logger.exception("The page /%s failed.", self.path)
            with self.messages:
                text.error(f"Something went wrong on this page. {OUR_FAULT}")


def show_page(path: str, title: str, **views: tuple[str, Callable[[Page], None]]) -> None:
    """Run the open view and no other. Each is given as `name=(tab title, function)`."""
    page = Page(path, title, {name: tab for name, (tab, _) in views.items()})
    with page.guard():
        views[page.view][1](page)
    page.finish()
