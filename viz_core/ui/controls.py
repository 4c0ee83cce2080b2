"""Draw a setting as the control that it declares. Each one writes its own name to the link."""

from collections.abc import Mapping
from typing import Any

from viz_core.settings import Control, Settings, control_of
from viz_core.ui import link
from viz_core.ui.link import Change
from viz_core.ui.markup import Node, tag

Options = Mapping[str, tuple[str, Change]]
"""For each value, its title and what picking it does."""


def setting(
    settings: Settings, name: str, also: Mapping[str, Any] | None = None, prefix: str = ""
) -> Node:
    return control(prefix + name, control_of(settings.fields()[name]), settings.value(name), also)


def control(name: str, spec: Control, value: Any, also: Mapping[str, Any] | None = None) -> Node:
    """`also` has other parameters that a change of this one sets."""
    text = "" if value is None else spec.text(value)
    common = {"name": name, "data_link": link.update(also or {}), "aria_description": spec.help}
    span = {"min": spec.low, "max": spec.high}
    if spec.kind == "choice":
        options = (tag("option", title, value=key) for key, title in spec.options.items())
        return _labelled(name, spec, tag("select", *options, value=text, **common))
    if spec.kind == "toggle":
        return _labelled(name, spec, tag("input", type="checkbox", checked=value, **common))
    if spec.kind == "slider":
        if spec.most:
            span["max"] = max(spec.high, value)
        slider = tag("input", type="range", **span, step=spec.step, value=text, **common)
        return _labelled(name, spec, slider, tag("b", text, aria_hidden="true"))
    if spec.kind == "number" and spec.kind_of_number is int:
        return _labelled(name, spec, tag("input", type="number", **span, value=text, **common))
    # Fractions are typed as text: a browser's number box silently drops the comma of "0,5".
    keys = "decimal" if spec.kind == "number" else None
    box = tag("input", type="text", inputmode=keys, maxlength=200, value=text, **common)
    return _labelled(name, spec, box)


def picker(
    name: str, label: str, options: Options, value: str | None, other: str = "", **attributes: Any
) -> Node:
    """A choice that does more than set one parameter. `other` stands for any unlisted value."""
    listed = [
        tag("option", title, value=key, data_link=change)
        for key, (title, change) in options.items()
    ]
    if value not in options:
        listed.append(tag("option", other, value="", disabled=True))
    select = tag("select", *listed, value=value if value in options else "", **attributes)
    return _labelled(name, Control("choice", label), select)


def _labelled(name: str, spec: Control, *parts: Node) -> Node:
    title = tag("span", spec.label, class_="explained" if spec.help else None)
    return tag("label", title, *parts, class_=spec.kind, data_help=spec.help, data_key=name)
