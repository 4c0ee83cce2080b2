"""What a task declares so that its policy and its values can be drawn over its states."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Array, Floats, Ints

SIDE = 21
"""The cells along each side of a plane. It is odd, so that one cell is the very middle."""
NO_ACTION = -1


class Coordinate(NamedTuple):
    """One of a map's two directions, with each cell's place along it."""

    label: str
    places: Array


class Leaning(NamedTuple):
    """How a cell's action probabilities become one number, and so one colour."""

    name: str
    low: float
    high: float
    signs: tuple[str, str]
    """They mark the cells that lean low and high, so that colour is not the only cue."""
    worth: Sequence[float] = ()
    """The number that each action stands for. A continuous action is its own."""


class Habit(NamedTuple):
    """Something that a good policy does. The caption says how often this policy does it."""

    sentence: str
    """With `{}` for a percentage."""
    actions: Ints
    """The action in each cell, or `NO_ACTION`. If continuous, 0 is a negative one, 1 a positive."""


@dataclass(frozen=True, kw_only=True)
class StateMap:
    """Each cell is a state. The arrays have one entry a cell."""

    shape: Literal["plane", "track", "board"]
    x: Coordinate
    y: Coordinate
    observations: Array
    """What the environment shows the agent in that state."""
    about: str
    """Which states these are, and what the ring stands for."""
    locate: Callable[[Array], tuple[Array, Array]]
    """The x and y of an episode's poses, given as columns."""
    leaning: Leaning | None = None
    """A board has none, since it has room for an arrow for each action."""
    habit: Habit
    landmarks: Mapping[str, int] = field(default_factory=dict)
    """The cells whose values the caption gives, each by words such as "at the start".

    With none, it gives the least value and the greatest.
    """
    endings: Sequence[str] = ()
    """On a board, the name of each cell that ends the episode, and "" for the others."""


def plane(x_limit: float, y_limit: float) -> tuple[Floats, Floats]:
    """The x and y of the cells of a plane round 0, row by row from the bottom left."""
    steps = np.linspace(-1, 1, SIDE)
    x, y = np.meshgrid(x_limit * steps, y_limit * steps)
    return x.ravel().round(6), y.ravel().round(6)


def nearest(x: Array, y: Array, to: tuple[float, float]) -> int:
    return int(np.hypot(x - to[0], y - to[1]).argmin())
