"""An editable table. Every edit, good or bad, goes into the link, and the browser keeps a copy."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from viz_core.errors import Refusal
from viz_core.figures.figure import Figure
from viz_core.figures.table import MOST_STEPS, Row, Table
from viz_core.settings import control_of
from viz_core.ui import link, text
from viz_core.ui.markup import Node, icon, tag
from viz_core.ui.page import Page


def example_picker(page: Page, settings: Any) -> None:
    """Choose an example. The browser adds the tables that were edited in it, as further choices."""
    spec = control_of(settings.fields()["example"])
    options = {
        name: (title, link.update({"example": name, "data": None, "first": None}))
        for name, title in spec.options.items()
    }
    chosen = None if settings.data else settings.example
    other = "The table in this link"
    page.picker("example", spec.label, options, chosen, other=other, data_tables=link.update({}))


def editable(
    page: Page,
    title: str,
    table: Table,
    rows: list[Row],
    first: int,
    figure: Callable[[], Figure | bytes],
) -> None:
    """The figure, and its table below. A bad table leaves the last picture, so nothing jumps."""
    problem = None
    try:
        page.show(figure())
    except Refusal as refusal:
        page.show(b"")
        problem = refusal
    if not page.presenting:
        page.row("editor", _editor(title, table, rows, first, must_open=bool(problem)))
    if problem:
        with st.container(key="table-problem"):
            text.error(problem)


def _editor(title: str, table: Table, rows: list[Row], first: int, must_open: bool) -> Node:
    """web/table.js fills the body from the cells, with a copy of the hidden line for each step."""
    names = (tag("th", name, scope="col") for name in ("step", *table.numbers, *table.flags))
    inputs = [tag("input", type="text", data_name=name) for name in table.numbers]
    inputs += [tag("input", type="checkbox", data_name=name) for name in table.flags]
    delete = tag("button", icon("delete"), type="button", data_edit="delete", data_name="Delete")
    line = tag("tr", tag("th", scope="row"), *(tag("td", each) for each in (*inputs, delete)))
    # Rows past the limit are drawn too, so that a table that is too long can be cut down.
    cells = [table.cells(row) for row in rows[: 2 * MOST_STEPS]]
    body = tag("tbody", data_cells={"first": first, "rows": cells})
    head = tag("thead", tag("tr", *names, tag("td")))
    return tag(
        "details",
        tag("summary", icon("edit"), title),
        tag("p", table.hint),
        tag("div", tag("table", head, body, tag("tfoot", line, hidden=True))),
        tag("button", icon("add"), "Add a step", type="button", data_edit="add"),
        class_="editor",
        open=must_open,
        data_link=link.update({}),
    )
