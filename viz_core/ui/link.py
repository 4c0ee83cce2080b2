"""The link is the state, and only the browser changes it.

The server reads the link, and draws controls that say how each would change it. So no answer that
is still on its way can undo a later click, or Back.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

MODES = ("present", "show")
"""Parameters that belong to the visit, and so survive a tour's stop or another run."""
FLEETING = ("step", "question", "guess")
"""Parameters about one exact figure, which any other change drops."""
RESERVED = (*MODES, *FLEETING, "view", "tour", "run", "runs", "update", "copy", "file", "at")


class Change(TypedDict):
    """What web/link.js does to the link's parameters."""

    keep: Sequence[str] | None
    """If given, all others are dropped first."""
    set: dict[str, str | None]
    """None removes a parameter."""


def is_presenting(params: Mapping[str, str]) -> bool:
    return params.get("present") == "1"


def spelled(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def update(changes: Mapping[str, Any], keep: Sequence[str] | None = None) -> Change:
    """Set some parameters, and leave the rest."""
    given = {name: None if value is None else spelled(value) for name, value in changes.items()}
    return {"keep": keep, "set": dict.fromkeys(FLEETING) | given}


def replace(params: Mapping[str, Any], *kept: str) -> Change:
    """Set these parameters in place of all others."""
    return update(params, (*MODES, *kept))


def whole_number(text: str, low: int, high: int) -> int | None:
    """None unless the text is a whole number from `low` to `high`."""
    is_whole = text.isascii() and text.isdigit() and len(text) < 12
    return int(text) if is_whole and low <= int(text) <= high else None
