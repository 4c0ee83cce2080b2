"""What a lesson declares. Its page, its card, its links, its tests and its timings follow from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from viz_core.figures.figure import Figure
from viz_core.figures.table import Row, Table
from viz_core.lessons.yours import Notice
from viz_core.settings import Settings, control_of

S = TypeVar("S", bound=Settings)
Params = Mapping[str, str]
"""The parameters of a link."""

ROAD_TO_PPO = "The road to PPO: score each action, then move the policy a careful step"
BESIDE_IT = "Beside it, and your own turn"


class Notes(NamedTuple):
    """Prose that folds out under the figure."""

    title: str
    markdown: str


class Presets(NamedTuple):
    """Named sets of settings. Picking one replaces them all."""

    label: str
    options: Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Editor(Generic[S]):
    """The table of steps behind a figure. The view's settings have `example`, `data` and `first`."""

    title: str
    table: Table
    rows: Callable[[S], list[Row]]
    dragged: tuple[str, ...]
    """The columns that can be dragged in the picture."""
    completed: Callable[[list[Row], int], Row] = lambda rows, t: rows[t]
    """Row t, with whatever else its ending needs, once that has been set by a click."""
    notice: Callable[[S], Notice] | None = None
    """For settings that also have `yours`: what is said while that holds a visitor's rollout."""


@dataclass(frozen=True, kw_only=True)
class Tab:
    """A view of a visitor's runs or files. Only the app has those, so its page script draws it."""

    title: str
    question: str
    """What it answers. This stands above its controls."""
    first_look: Params = field(default_factory=dict)
    """The settings with which the course opens it, where a beginner needs other than its defaults."""
    notes: Notes | None = None
    examples: Sequence[Params] = ()
    """Settings under which it looks different. Tests and benchmarks open these too."""


@dataclass(frozen=True, kw_only=True)
class View(Tab, Generic[S]):
    """A plain function from settings to a figure."""

    settings: type[S]
    figure: Callable[[S], Figure]
    controls: Callable[[S], Sequence[str]] | None = None
    """The settings that get a control, if that is not all of them."""
    more: Sequence[str] = ()
    """Those that go in a menu."""
    presets: Presets | None = None
    editor: Editor[S] | None = None
    waiting: str = ""
    """For a slow function: a server runs it on a worker, and shows these words meanwhile."""
    is_slow: Callable[[S], bool] = lambda settings: True
    """With `waiting`: the settings under which that is needed."""

    def controlled(self, settings: S) -> Sequence[str]:
        """The settings whose controls are in plain sight."""
        if self.controls:
            return self.controls(settings)
        kinds = {name: control_of(info).kind for name, info in settings.fields().items()}
        return [name for name, kind in kinds.items() if kind != "hidden" and name not in self.more]


class Ask(NamedTuple):
    """A prediction. Its answer is the value in `slot` of the later `frame`, which is then shown."""

    frame: str
    slot: str
    why: str


@dataclass(frozen=True)
class Stop:
    """One stop of a tour: it sets the link, goes to the frame of that name, and lights a term."""

    text: str
    frame: str
    term: str
    params: Params = field(default_factory=dict)
    ask: Ask | None = None
    free: tuple[str, ...] = ()
    """The settings that may move while its words stay true. Any other withdraws them."""


class Question(NamedTuple):
    """A question that learners ask, with the link and the frame that answer it."""

    number: int
    """Its place on the home page, and its name in links."""
    text: str
    params: Params
    frame: str | None
    answer: str

    @property
    def link(self) -> Params:
        return {**self.params, "question": str(self.number)}


class Card(NamedTuple):
    """A lesson on the home page."""

    group: str
    title: str
    blurb: str
    picture: Callable[[], Figure]


@dataclass(frozen=True, kw_only=True)
class Lesson:
    path: str
    """The name of its folder, of its script in pages/, and of its page in links."""
    place: float
    """Lessons are listed in this order."""
    label: str
    """Its name in the top bar."""
    title: str
    card: Card
    views: Mapping[str, Tab]
    conclusion: str = ""
    """What it has shown, and what that leaves open. Its last view leads on with this."""
    tour: Sequence[Stop] = ()
    kept_on_tour: Sequence[str] = ()
    """Link parameters that the tour's stops leave as they are."""
    questions: Sequence[Question] = ()

    def view_in(self, params: Params) -> str:
        """The view that a link opens: the one that it names, or else the first."""
        return params["view"] if params.get("view") in self.views else next(iter(self.views))

    def link_to(self, view: str) -> Params:
        """The first view needs no name."""
        return {} if view == self.view_in({}) else {"view": view}
