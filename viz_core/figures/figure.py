"""What a lesson hands to the player: plain data, ready to draw."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import orjson


@dataclass  # plain for speed, like a `Mark`
class Frame:
    """One step of an animation."""

    caption: str
    formula: str = ""
    """A key of the figure's formulas; `values` fills its slots."""
    values: Mapping[str, str] = field(default_factory=dict)
    line: int | None = None
    """The lit line of the figure's listing."""
    show: Mapping[str, Any] = field(default_factory=dict)
    """What the scene needs to draw this step."""
    name: str = ""
    """What tours and questions call it. The playhead stays on a name when the figure changes."""


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    """Describes the picture to screen readers."""
    scene: str
    """A module in ui/web/scenes."""
    data: Any
    frames: Sequence[Frame] = ()
    formulas: Mapping[str, str] = field(default_factory=dict)
    listing: str = ""
    chapters: Sequence[tuple[int, str]] = ()
    order: Any = None
    """For long animations with few distinct frames: which of them each step shows."""
    start: int = 0
    seconds: float = 1.6
    """How long a frame lasts at normal speed."""
    loops: bool = False
    take: str = ""
    """The playhead survives new data, unless this changes."""
    world: str = ""
    """For a scene that shows a task: the module in ui/web/scenes/worlds that draws it."""
    size: Literal["screen", "fixed", "thumbnail"] = "screen"

    @cached_property
    def json(self) -> bytes:
        return as_json({f.name: getattr(self, f.name) for f in fields(self)})


class Cue(NamedTuple):
    """Tells the player to move its playhead, once for each new `id`, and to light a term."""

    id: str
    frame: int | str
    """Its place or its name."""
    term: str | None = None


def as_json(data: Any) -> bytes:
    """Arrays travel in single precision, and NaN as null."""
    return orjson.dumps(data, _from_numpy)


def _from_numpy(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    array = np.ascontiguousarray(value, np.float32 if value.dtype.kind == "f" else None)
    return orjson.Fragment(orjson.dumps(array, option=orjson.OPT_SERIALIZE_NUMPY))


def rendered(lesson: Callable[[Any], Figure], settings: Any) -> bytes:
    """A figure as it is sent, which is also the smallest form in which to keep it."""
    return lesson(settings).json
