"""Describe a chart as panels of marks. A mark's `term` names the quantity, and so its colour.

Pointing at a term lights it everywhere, so two quantities never share one. To borrow a colour,
write it after the term: "variance:reward".
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

DASHED, DOTTED = "7 5", "2 3"
METHODS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
DASHES = ("", DASHED, DOTTED, "10 3 2 3")


@dataclass  # a figure has hundreds; frozen ones are slower to make, and slotted ones to send
class Mark:
    kind: Literal["line", "points", "bars", "band", "region", "level", "moment", "note", "reading"]
    x: Any
    y: Any
    term: str = "ink"
    name: str = ""
    """What the screen and the CSV call it. Without one, the CSV uses the panel's title."""
    width: float = 2.2
    """A line's thickness, a point's radius or a bar's share of its room."""
    dash: str = ""
    opacity: float = 1.0
    hollow: bool = False
    grows: bool = False
    """Drawn only as far along x as the frame's `upto`."""
    top: Any = None
    """A band's upper edge; `y` is its lower."""
    sizes: Any = None
    when: Any = None
    """When each point of a growing mark appears, if not at its x."""
    labelled: bool = True
    """False keeps the name off the picture, where a title, tick or other mark already gives it."""


@dataclass(frozen=True, slots=True)
class Axis:
    label: str = ""
    """On y it reads upwards, in two lines if it must. A small panel has room for 12 letters a line."""
    low: float | None = None
    high: float | None = None
    log: bool = False
    whole: bool = False
    ticks: Sequence[tuple[float, str]] | None = None


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    marks: Sequence[Mark]
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    term: str = "ink"
    span: int = 1
    seeks: bool = False
    """Pointing at this panel moves the playhead to the nearest of the chart's `stops`."""
    bare: bool = False


@dataclass(frozen=True, slots=True)
class Chart:
    panels: Sequence[Panel]
    columns: int = 2
    stops: Any = None
    stacked: bool = False


def level(y: float, name: str = "", term: str = "muted", *, labelled: bool = True) -> Mark:
    return Mark("level", None, [y], term, name, 1.3, DASHED, labelled=labelled)


def moment(x: float, name: str = "", term: str = "muted", *, labelled: bool = True) -> Mark:
    return Mark("moment", [x], None, term, name, 1.3, DOTTED, labelled=labelled)


def region(
    start: float, end: float, name: str = "", term: str = "muted", *, labelled: bool = True
) -> Mark:
    return Mark("region", [start, end], None, term, name, labelled=labelled)


def dot(x: float, y: float, term: str, name: str = "", *, labelled: bool = True) -> Mark:
    return Mark("points", [x], [y], term, name, 6, labelled=labelled)


def note(x: float, y: float, name: str, term: str = "ink") -> Mark:
    """A chip about one point. The browser finds it a free place near there."""
    return Mark("note", [x], [y], term, name)


def reading(name: str, term: str = "ink") -> Mark:
    """A text that belongs to no point. It has a place of its own, above the panel's data.

    It shows the key of an unlabelled line with the same term, and so serves as its legend.
    """
    return Mark("reading", (), (), term, name)


def method(index: int, x: Any, y: Any, name: str, **style: Any) -> Mark:
    """One of several things set side by side, told apart by dash as well as by colour."""
    return Mark("line", x, y, METHODS[index % 8], name, dash=DASHES[index % 4], **style)
