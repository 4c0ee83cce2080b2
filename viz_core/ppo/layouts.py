"""A Gymnasium space as plain values, so that a file can hold it and nothing need be imported."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from gymnasium import spaces
from pydantic import Field, NonNegativeInt, PositiveInt

from viz_core.errors import Refusal

MOST_ENTRIES = 2**21


@dataclass(frozen=True)
class Layout:
    """Only what flattening needs: a Box has no bounds here, and no space has a dtype."""

    kind: Literal[
        "Box", "Discrete", "MultiDiscrete", "MultiBinary", "Text", "Tuple", "Dict", "OneOf"
    ]
    shape: Annotated[tuple[NonNegativeInt, ...], Field(max_length=32)] = ()
    counts: tuple[PositiveInt, ...] = ()
    """How many values each discrete entry can take, counted from its entry in `starts`."""
    starts: tuple[int, ...] = ()
    parts: tuple["Layout", ...] = ()
    keys: tuple[str | int, ...] = ()
    """The names of a Dict's parts, or the characters of a Text."""

    def __post_init__(self) -> None:
        if self.entries > MOST_ENTRIES:
            raise Refusal(f"env has a space of over {MOST_ENTRIES:,} entries, which is too large")

    @property
    def entries(self) -> int:
        """An upper bound on its size, known before anything is allocated."""
        inner = sum(part.entries for part in self.parts)
        return math.prod(self.shape) + sum(self.counts) + inner

    @property
    def binary(self) -> bool:
        """Whether it flattens to nothing but zeros and ones, which need no scaling."""
        if self.kind in ("Tuple", "Dict"):
            return all(part.binary for part in self.parts)
        return self.kind in ("Discrete", "MultiDiscrete", "MultiBinary")

    def space(self) -> spaces.Space[Any]:
        parts = [part.space() for part in self.parts]
        match self.kind:
            case "Box":
                return spaces.Box(-np.inf, np.inf, self.shape, np.float64)
            case "Discrete":
                return spaces.Discrete(self.counts[0], start=self.starts[0])
            case "MultiDiscrete":
                counts = np.reshape(self.counts, self.shape)
                return spaces.MultiDiscrete(counts, start=np.reshape(self.starts, self.shape))
            case "MultiBinary":
                return spaces.MultiBinary(self.shape)
            case "Text":
                characters = "".join(map(str, self.keys))
                return spaces.Text(self.shape[0], min_length=0, charset=characters)
            case "Tuple":
                return spaces.Tuple(parts)
            case "Dict":
                named: Any = list(zip(self.keys, parts, strict=True))
                return spaces.Dict(named)
            case "OneOf":
                return spaces.OneOf(parts)


def layout_of(space: spaces.Space[Any]) -> Layout:
    match space:
        case spaces.Box():
            return Layout("Box", space.shape)
        case spaces.Discrete():
            return Layout("Discrete", (), _whole(space.n), _whole(space.start))
        case spaces.MultiDiscrete():
            return Layout("MultiDiscrete", space.shape, _whole(space.nvec), _whole(space.start))
        case spaces.MultiBinary():
            size = math.prod(space.shape)
            return Layout("MultiBinary", _whole(space.shape), (2,) * size, (0,) * size)
        case spaces.Text():
            return Layout("Text", (space.max_length,), keys=tuple(sorted(space.character_set)))
        case spaces.Tuple():
            return Layout("Tuple", parts=tuple(map(layout_of, space.spaces)))
        case spaces.Dict() if all(isinstance(key, str | int) for key in space):
            return Layout("Dict", parts=tuple(map(layout_of, space.values())), keys=tuple(space))
        case spaces.OneOf():
            return Layout("OneOf", parts=tuple(map(layout_of, space.spaces)))
    raise Refusal(f"env has observations that cannot be flattened to a fixed size: {space}")


def _whole(numbers: Any) -> tuple[int, ...]:
    return tuple(np.ravel(numbers).tolist())
