"""What every page is made of: a title with tabs, a strip of controls, messages and a figure."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from viz_core.errors import Refusal
from viz_core.lessons.figure import Figure, rendered
from viz_core.lessons.questions import QUESTIONS
from viz_core.lessons.tours import TOURS
from viz_core.settings import Settings, control_of
from viz_core.training.jobs import Calls, Request
from viz_core.ui import link, presenting, sharing, text, tour
from viz_core.ui.controls import Change, control, to_link
from viz_core.ui.lab import lab, results, visitor
from viz_core.ui.player import Cue, play, remembered

T = TypeVar("T")
S = TypeVar("S", bound=Settings)


class Page:
    def __init__(self, path: str, title: str, views: Mapping[str, str]) -> None:
        self.link = link.current()
        self.link.enter(path)
        self.presenting = self.link.params.get("present") == "1"
        self._offered: dict[str, str] = {}
        self._settings: set[str] = set()
        self._figure = b""
        row = partial(st.container, horizontal=True)
        self.header = row(key="header", vertical_alignment="center")
        self.strip = row(key="controls", vertical_alignment="bottom")
        self.messages = st.container(key="messages")
        self.progress = st.container(key="progress")
        self.header.title(title, width="content", anchor=False)
        self.view = self._tabs(views)
        self._cue = tour.cue(self.link) or self._linked_playhead()
        self._answer()
        if refusal := st.session_state.pop("refusal", None):
            with self.messages:
                text.error(refusal)

    def finish(self) -> None:
        """The parts that depend on what the view offered and showed."""
        self._point_out_typos()
        with self.messages:
            tour.card(self.link, self._figure)
        if self.presenting:
            presenting.present(self.link)
        elif self.link.page in TOURS:
            with self.header:
                st.button(
                    "Tour",
                    icon=":material/tour:",
                    type="tertiary",
                    on_click=tour.go,
                    args=(self.link, 1),
                )
                presenting.menu(self.link, self._offered)

    def _tabs(self, views: Mapping[str, str]) -> str:
        first = next(iter(views))
        view = self.link.params.get("view", first)
        if view not in views:
            self.warn(f"This page has no view {view[:40]!r}, so here is its first.")
            view = first
        if len(views) == 1:
            self.header.space("stretch")
            return view
        key, named = f"tabs-{self.link.page}", {title: name for name, title in views.items()}
        st.session_state[key] = views[view]
        self.header.tabs(
            list(named),
            key=key,
            on_change=lambda: self.link.open_view(view, named[st.session_state[key]]),
        )
        return view

    def _linked_playhead(self) -> Cue | None:
        step = self.whole("step", 0, 10**6)
        return None if step is None else Cue(str(self.link.params), step)

    def _answer(self) -> None:
        """A question's answer stays for as long as the link is the one that shows it."""
        params = {name: value for name, value in self.link.params.items() if name not in link.MODES}
        for number, question in enumerate(QUESTIONS, 1) if "question" in params else ():
            if (question.path, {**question.params, "question": str(number)}) == (
                self.link.page,
                params,
            ):
                self.messages.container(key="answer").markdown(
                    f"**{question.text}** {question.answer}"
                )

    def _point_out_typos(self) -> None:
        """Other strangers in a link, such as a course site's tracking, are left in peace."""
        for name in sorted(self.link.params.keys() - self._settings - set(link.RESERVED))[:5]:
            meant = get_close_matches(name.lower()[:40], self._settings, 1, 0.8)
            if meant and name != meant[0].removesuffix("s"):
                self.warn(f"In the link, {name[:40]!r} is not a setting. Did you mean {meant[0]}?")

    def warn(self, message: object) -> None:
        with self.messages:
            text.warning(message)

    def read(self, kind: type[S], **defaults: Any) -> S:
        """The link's settings. A bad one is named, and its default is used meanwhile."""
        fields = kind.fields()
        self._settings |= fields.keys()
        settings, problems = kind.salvage(
            defaults | {k: v for k, v in self.link.params.items() if k in fields}
        )
        for problem in problems.values():
            self.warn(f"In the link, {problem}. The default is used instead.")
        return settings

    def whole(self, name: str, low: int, high: int) -> int | None:
        """A whole number from the link, for those whose range no `Settings` can know."""
        given = self.link.params.get(name)
        if (
            given
            and given.isascii()
            and given.isdigit()
            and len(given) < 9
            and low <= int(given) <= high
        ):
            return int(given)
        if given is not None:
            self.warn(
                f"In the link, {name} must be a whole number from {low} to {high:,}, not "
                f"{given[:40]!r}."
            )
        return None

    def offers(self, name: str, label: str) -> bool:
        """Whether to draw a control: always, unless the lecturer is presenting without it."""
        self._offered[name] = label
        return not self.presenting or name in self.link.params.get("show", "").split(".")

    def controls(
        self,
        settings: Settings,
        *names: str,
        more: Sequence[str] = (),
        change: Change = to_link,
        **overrides: Any,
    ) -> None:
        fields = settings.fields()
        shown = [
            name for name in (*names, *more) if self.offers(name, control_of(fields[name]).label)
        ]
        with self.strip:
            for name in shown if self.presenting else names:
                control(settings, name, change, **overrides)
            if more and not self.presenting:
                self._more(settings, more, change)

    def _more(self, settings: Settings, names: Sequence[str], change: Change) -> None:
        menu = st.popover("More", icon=":material/tune:", key="more", on_change="rerun")
        if menu.open:
            with menu.container(horizontal=True, vertical_alignment="bottom"):
                for name in names:
                    control(settings, name, change, width=195)

    def picker(
        self,
        name: str,
        label: str,
        options: Mapping[str, str],
        value: str | None,
        picked: Callable[[str], None],
        **extra: Any,
    ) -> None:
        """A choice that does more than set one parameter."""
        if self.offers(name, label):
            key = f"{self.link.page}-{name}"
            st.session_state[key] = value
            self.strip.selectbox(
                label,
                options,
                format_func=options.__getitem__,
                key=key,
                on_change=lambda: picked(st.session_state[key]),
                **extra,
            )

    def presets(
        self, label: str, presets: Mapping[str, Mapping[str, Any]], settings: Settings
    ) -> None:
        """Named sets of settings. Picking one replaces them all."""
        matching = (
            name for name, params in presets.items() if settings.checked(params) == settings
        )

        def picked(name: str) -> None:
            self.link.replace({"view": self.link.params.get("view"), **presets.get(name, {})})

        self.picker(
            "preset",
            label,
            {name: name for name in presets},
            next(matching, None),
            picked,
            placeholder="Your own",
        )

    def computed(self, label: str, function: Callable[..., T], *arguments: Hashable) -> T:
        """`function(*arguments)` from a worker, shared with everyone who asks for the same."""
        return self.gathered(label, (function, arguments), [partial(function, *arguments)])[0]

    def gathered(self, label: str, key: Hashable, calls: Sequence[Callable[[], T]]) -> list[T]:
        make = partial(Calls, visitor(), calls)
        return list(self.awaited(label, lambda: [lab().request(key, make)])[0])

    def awaited(self, label: str, ask: Callable[[], Sequence[Request]]) -> list[Any]:
        return results(self.progress, label, ask)

    def draw(self, lesson: Callable[[S], Figure], settings: S, waiting: str = "") -> None:
        """Show `lesson(settings)`. Given a `waiting` message, it is a worker that makes it."""
        self.show(
            self.computed(waiting, rendered, lesson, settings)
            if waiting
            else remembered(lesson, settings)
        )

    def show(self, figure: Figure | bytes, key: str = "figure") -> None:
        self._figure = figure if isinstance(figure, bytes) else figure.json
        playhead = play(self._figure, key, self._cue)
        if playhead is not None:
            params = {k: v for k, v in self.link.params.items() if k not in ("step", "tour")}
            sharing.share(params | ({"step": str(playhead)} if playhead >= 0 else {}))

    def explain(self, title: str, markdown: str) -> None:
        """Prose that folds out. It is sent only when opened."""
        if not self.presenting:
            fold = st.expander(title, key=f"explain-{title}", on_change="rerun")
            if fold.open:
                fold.markdown(markdown)

    @contextmanager
    def figure_area(self) -> Iterator[None]:
        """Holds the figure's place, so that what follows stays put if there is none to show."""
        with st.container(), self.guard():
            yield

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Turn refused input into a message, and carry on with the rest of the page."""
        try:
            yield
        except Refusal as error:
            with self.messages:
                text.error(error)


def action(callback: Callable[[], None]) -> Callable[[], None]:
    """A widget's callback whose refusal is shown by the rerun that follows it."""

    def guarded() -> None:
        try:
            callback()
        except Refusal as error:
            st.session_state["refusal"] = str(error)

    return guarded


@st.fragment  # a change of setting then reruns the page alone, without navigation and styles
def show_page(path: str, title: str, **views: tuple[str, Callable[[Page], None]]) -> None:
    """Run the open view and no other. Each is given as `name=(tab title, function)`."""
    page = Page(path, title, {name: tab for name, (tab, _) in views.items()})
    with page.guard():
        views[page.view][1](page)
    page.finish()
