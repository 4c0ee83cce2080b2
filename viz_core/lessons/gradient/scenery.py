"""What the views share: the pond as scenes/pond.js draws it, and the bonus."""

from collections.abc import Sequence
from typing import Any

from viz_core.envs import pond
from viz_core.numerals import exact
from viz_core.settings import slider

SEED = 1227
"""Its first episode has a wasp and flies, and its second has the worst return, so nudges go both ways."""


def bonus() -> Any:
    hint = "Every episode has four hops, so this changes no route's lead over another."
    return slider(0.0, "Add to every reward", 0, 100, 1.0, hint)


def written(value: float) -> str:
    """With all its digits, so that sums of rewards are true as printed, but without dust."""
    return exact(round(value, 8))


def signed(value: float) -> str:
    return f"+{written(value)}" if round(value, 8) > 0 else written(value)


def pads(flies: Sequence[float], bonus: float = 0) -> list[dict[str, Any]]:
    """As many of the pond's pads as `flies` has. The first pays nothing, as no hop lands on it."""
    return [
        {
            "place": pond.PLACES[pad],
            "next": [landing for landing in _landings(pad) if landing < len(flies)],
            "flies": count,
            "pays": None if pad == pond.START else count + bonus,
            "label": "" if pad == pond.START else signed(count + bonus),
        }
        for pad, count in enumerate(flies)
    ]


def _landings(pad: int) -> Sequence[int]:
    return pond.NEXT[pad] if pad < len(pond.NEXT) else ()
