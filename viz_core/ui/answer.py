"""All that a lesson shows for one link, as data for web/lesson.js. It needs no Streamlit."""

import logging
from functools import partial
from typing import Any

import orjson

from viz_core.errors import PAGE_FAILED, Refusal
from viz_core.figures.figure import rendered
from viz_core.figures.table import Row
from viz_core.lessons import editing
from viz_core.lessons.declaration import Editor, Lesson, Params, View
from viz_core.lessons.slow import Unfinished, results_of
from viz_core.ui import link
from viz_core.ui.editor import about_yours, editable, example_picker
from viz_core.ui.figure_cache import remembered
from viz_core.ui.markup import Node, alert
from viz_core.ui.sheet import Sheet

logger = logging.getLogger(__name__)


class Answer(Sheet):
    """`edit` is a drag or a click in the picture, which the link does not have yet."""

    def __init__(self, lesson: Lesson, params: Params, edit: str = "") -> None:
        super().__init__(lesson, params)
        self.figure = b""
        """Without one, the player keeps its last, dimmed."""
        self.unfinished: Unfinished | None = None
        self.problem = ""
        self._rows: list[Row] | None = None
        self._notches: dict[str, float] | None = None
        self._edited: link.Change | None = None
        view = lesson.views[self.view]
        if not isinstance(view, View):
            raise Refusal(f"Only the app's own page can show the view {view.title!r}.")
        self._editor = view.editor
        self._notice: Node | None = None
        self._chosen: Any = self.read(view.settings)
        self._add_controls(view)
        self.point_out_typos()
        try:
            if view.editor:
                self._read_table(view.editor, edit)
            self.figure = self._draw(view)
        except Unfinished as unfinished:
            self.unfinished = unfinished
        except Refusal as refusal:
            self.problem = str(refusal)
        except Exception:
            logger.exception("The view %s of /%s failed.", self.view, lesson.path)
            self.problem = PAGE_FAILED

    def _add_controls(self, view: View[Any]) -> None:
        if view.presets:
            self.presets(view.presets, self._chosen)
        if view.editor:
            example_picker(self, self._chosen)
        self.controls(self._chosen, *view.controlled(self._chosen), more=view.more)

    def _read_table(self, editor: Editor[Any], edit: str) -> None:
        self._rows = editor.rows(self._chosen)
        self._notches = editing.notches(editor, self._rows)
        if edit:
            self._rows = editing.edited(editor, self._rows, edit)
            change = {"data": editor.table.text(self._rows)}
            self._chosen = self._chosen.checked(self._chosen.model_dump() | change)
            self._edited = link.update(change)
        if editor.notice and self._chosen.yours:
            self._notice = about_yours(editor.notice(self._chosen))

    def _draw(self, view: View[Any]) -> bytes:
        if view.waiting and view.is_slow(self._chosen):
            return results_of(view.waiting, [partial(rendered, view.figure, self._chosen)])[0]
        return remembered(view.figure, self._chosen)

    def _nodes(self) -> dict[str, list[Node | None]]:
        """By the row that they go in. What is wrong with a table is said under that table."""
        problem = alert("error", self.problem) if self.problem else None
        table = None
        if self._editor and self._rows is not None and not self.presenting:
            table = editable(self._editor, self._rows, self._chosen.first, bool(problem))
        warnings = [alert("warning", message) for message in self.warnings]
        guidance = self.guidance(self.figure)
        return {
            "title": self.heading(),
            "tools": [*self.tools()],
            "story": self.story(),
            "controls": [*self.strip],
            "messages": [*warnings, None if table else problem, self._notice, guidance],
            "editor": [table],
            "table-problem": [problem if table else None],
        }

    def to_bytes(self) -> bytes:
        """A line of JSON, and then the figure's."""
        header = {
            "rows": {row: list(filter(None, nodes)) for row, nodes in self._nodes().items()},
            "presenting": self.presenting,
            "cue": self.cue and self.cue._asdict(),
            "waiting": self.unfinished and vars(self.unfinished),
            "notches": self._notches,
            "edited": self._edited,
        }
        return orjson.dumps(header) + b"\n" + self.figure
