"""Presenting: large type, the figure, and only the controls that the lecturer chose."""

from collections.abc import Mapping

from viz_core.ui import link
from viz_core.ui.markup import Node, button, menu, tag

EXIT = button("Exit", link.update(dict.fromkeys(link.MODES)), "close", class_="quiet")


def chooser(offered: Mapping[str, str]) -> Node:
    boxes = (
        tag("label", tag("input", type="checkbox", name="show", value=name), label, data_key=name)
        for name, label in offered.items()
    )
    form = tag(
        "form",
        tag("fieldset", tag("legend", "Controls to keep on screen"), *boxes) if offered else None,
        tag("p", "A clicker's keys step back and forward. Its blank-screen key plays and pauses."),
        tag("button", "Start presenting", class_="primary"),
        data_link=link.update({"present": 1, "show": None}),
    )
    return menu("Present", "co_present", form, look="quiet")
