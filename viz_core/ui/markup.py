"""HTML as nested lists, which web/row.js draws. Text stays text, since nothing is ever parsed."""

from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import urlencode

import orjson

from viz_core.ui.link import Change

Node = list[Any]
"""`[tag, attributes, *children]`. A child is a node or a text."""


def tag(element: str, /, *children: Node | str | None, **attributes: Any) -> Node:
    """`class_` is `class` and `aria_label` is `aria-label`. None and False are left out."""
    given = {
        name.rstrip("_").replace("_", "-"): _attribute(value)
        for name, value in attributes.items()
        if value is not None and value is not False
    }
    return [element, given, *filter(None, children)]


def _attribute(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return orjson.dumps(value).decode()
    return "" if value is True else str(value)


def icon(name: str) -> Node:
    """One of the Material Symbols that Streamlit brings."""
    return tag("i", name, class_="icon", aria_hidden="true", translate="no")


def alert(kind: Literal["warning", "error"], message: str) -> Node:
    return tag("p", icon(kind), message, role="alert", class_=kind)


def button(label: str, does: Change | str, symbol: str = "", **attributes: Any) -> Node:
    """It `does` a change to the link, or the action of that name on the server."""
    effect = {"data_act" if isinstance(does, str) else "data_link": does}
    return tag(
        "button", icon(symbol) if symbol else None, label, type="button", **effect, **attributes
    )


def menu(label: str, symbol: str, *content: Node | None, look: str | None = None) -> Node:
    """A button that folds out a panel."""
    opener = tag("button", icon(symbol), label, type="button", class_=look, aria_expanded="false")
    panel = tag("div", *content, role="group", aria_label=label)
    return tag("div", opener, panel, class_="menu", data_key=label)


def file_picker(label: str, action: str, most_mb: int, **attributes: Any) -> Node:
    """Hands the chosen or dropped file to an action. More than the limit is never sent."""
    picker = tag("input", type="file", data_act=action, data_most=most_mb * 10**6)
    return tag("label", icon("upload"), tag("span", label), picker, class_="drop", **attributes)


def lesson_link(label: str, path: str, params: Mapping[str, str]) -> Node:
    return tag("a", icon("arrow_forward"), label, href=f"{path}?{urlencode(params)}")
