"""What stands round a figure: the title and tabs, controls, messages and tools, for one link."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

from viz_core.figures.figure import Cue
from viz_core.lessons.declaration import Lesson, Params, Presets, Question
from viz_core.settings import Settings, control_of, every_name
from viz_core.ui import controls, link, onward, presenting, tour
from viz_core.ui.controls import Options
from viz_core.ui.markup import Node, button, icon, menu, tag

S = TypeVar("S", bound=Settings)
TERMS = tag("button", icon("menu_book"), "Terms", type="button", class_="quiet", data_terms=True)


class Sheet:
    """It reads the link and describes what to draw. It knows nothing of where that is drawn."""

    def __init__(self, lesson: Lesson, params: Params) -> None:
        self.lesson = lesson
        self.params = params
        self.presenting = link.is_presenting(params)
        self.strip: list[Node] = []
        """The controls."""
        self.warnings: list[str] = []
        self._offered: dict[str, str] = {}
        self._settings: list[Settings] = []
        self.view = lesson.view_in(params)
        if params.get("view", self.view) != self.view:
            self.warn(f"This page has no view {params['view'][:40]!r}, so here is its first.")
        self._question = self._open_question()
        self._touring = tour.cue(lesson, params)
        self.cue = self._touring or self._linked_playhead()

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def heading(self) -> list[Node | None]:
        return [tag("h1", self.lesson.title), self._tabs()]

    def story(self) -> list[Node | None]:
        """The question that the view answers, and the way on. A tour leads the way itself."""
        question = tag("p", self.lesson.views[self.view].question, class_="question")
        return [question, None if self._touring else onward.way_on(self.lesson, self.view)]

    def tools(self) -> list[Node]:
        """Ask for these last, since Present lists the controls that have been offered."""
        if self.presenting:
            return [presenting.EXIT]
        start = tour.start(self.lesson)
        chooser = presenting.chooser(self._offered) if start or self._offered else None
        return [tool for tool in (start, TERMS, chooser) if tool]

    def guidance(self, figure: bytes) -> Node | None:
        """The tour's card, or the answer to the question that led here."""
        if self._question:
            words = tag("b", self._question.text), f" {self._question.answer}"
            return tag("p", *words, class_="answer")
        return tour.card(self.lesson, self.params, self._settings, figure)

    def _tabs(self) -> Node | None:
        """A page's views share one link, so a setting carries over, and an edited table stays."""
        tabs = [
            button(
                view.title,
                link.update({"view": name, "tour": None}),
                role="tab",
                data_view=name,
                aria_selected=link.spelled(name == self.view),
            )
            for name, view in self.lesson.views.items()
        ]
        return tag("div", *tabs, role="tablist") if len(tabs) > 1 else None

    def _open_question(self) -> Question | None:
        """A question's answer stays for as long as the link is the one that shows it."""
        aside = (*link.MODES, "step")
        params = {name: value for name, value in self.params.items() if name not in aside}
        return next((each for each in self.lesson.questions if each.link == params), None)

    def _linked_playhead(self) -> Cue | None:
        frame: int | str | None = self.whole("step", 0, 10**6)
        if frame is None and self._question:
            frame = self._question.frame
        return None if frame is None else Cue(str(self.params), frame)

    def point_out_typos(self) -> None:
        """Other unknown parameters, such as a course site's tracking, are ignored."""
        offered = {name for settings in self._settings for name in settings.fields()}
        others = self.params.keys() - offered - set(link.RESERVED)
        for name in sorted(others and others - every_name())[:5]:
            meant = get_close_matches(name.lower()[:40], offered, 1, 0.8)
            if meant and "." not in name:
                self.warn(f"In the link, {name[:40]!r} is not a setting. Did you mean {meant[0]}?")

    def read(self, kind: type[S], params: Params | None = None, **defaults: Any) -> S:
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
        self.strip.append(node)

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

    def presets(self, presets: Presets, settings: Settings) -> None:
        cleared = dict.fromkeys(settings.fields())
        named = presets.options.items()
        options = {name: (name, link.update(cleared | dict(preset))) for name, preset in named}
        matching = (name for name, preset in named if settings.checked(preset) == settings)
        self.picker("preset", presets.label, options, next(matching, None), other="Your own")
