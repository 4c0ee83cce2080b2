"""An editable table. Every edit, good or bad, goes into the link, and the browser keeps a copy."""

from typing import Any

from viz_core.figures.table import Row
from viz_core.lessons.declaration import Editor
from viz_core.lessons.yours import Notice
from viz_core.settings import control_of
from viz_core.ui import link
from viz_core.ui.markup import Node, button, icon, tag
from viz_core.ui.sheet import Sheet


def example_picker(sheet: Sheet, settings: Any) -> None:
    """Choose an example. The browser adds the tables that were edited in it, as further choices."""
    spec = control_of(settings.fields()["example"])
    cleared = dict.fromkeys(("data", "first", "yours"))
    options = {
        name: (title, link.update({"example": name, **cleared}))
        for name, title in spec.options.items()
    }
    brought = getattr(settings, "yours", "")
    chosen = None if settings.data or brought else settings.example
    other = "The table in this link" if settings.data else "Your rollout"
    sheet.picker("example", spec.label, options, chosen, other=other, data_tables=link.update({}))


def about_yours(notice: Notice) -> Node:
    back = None
    if notice.way_back:
        back = button("Back to yours", link.update(notice.way_back))
    words = tag("p", tag("b", notice.title), f" {notice.words}")
    return tag("div", words, back, class_="tour yours", role="status")


def editable(editor: Editor[Any], rows: list[Row], first: int, must_open: bool) -> Node:
    """web/table.js fills the body from the cells, with a copy of the hidden line for each step."""
    table = editor.table
    dragged = " or ".join(f"a {name}" for name in editor.dragged)
    by_hand = (
        f"In the picture you can also hold and drag {dragged}, and click a ring to set an ending."
    )
    names = (tag("th", name, scope="col") for name in ("step", *table.numbers, *table.flags))
    inputs = [tag("input", type="text", data_name=name) for name in table.numbers]
    inputs += [tag("input", type="checkbox", data_name=name) for name in table.flags]
    delete = tag("button", icon("delete"), type="button", data_edit="delete", data_name="Delete")
    line = tag("tr", tag("th", scope="row"), *(tag("td", each) for each in (*inputs, delete)))
    cells = [table.cells(row) for row in rows]
    body = tag("tbody", data_cells={"first": first, "rows": cells})
    head = tag("thead", tag("tr", *names, tag("td")))
    return tag(
        "details",
        tag("summary", icon("edit"), editor.title, tag("small", by_hand)),
        tag("p", table.hint),
        tag("div", tag("table", head, body, tag("tfoot", line, hidden=True))),
        tag("button", icon("add"), "Add a step", type="button", data_edit="add"),
        class_="editor",
        open=must_open,
        data_link=link.update({}),
    )
