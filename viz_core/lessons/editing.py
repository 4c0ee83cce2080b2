"""What a drag or a click in a picture does to the table behind it."""

import math
import re
from typing import Any

from viz_core.errors import Refusal
from viz_core.figures.table import LARGEST_NUMBER, Row, number_in
from viz_core.lessons.declaration import Editor
from viz_core.numerals import without_dust

ENDING = "ending"
NOTCHES_IN_RANGE = 20


def notches(editor: Editor[Any], rows: list[Row]) -> dict[str, float]:
    """The step by which a drag moves each column: 1, 2 or 5 times a power of ten."""
    return {name: _notch([row[name] for row in rows]) for name in editor.dragged}


def _notch(cells: list[Any]) -> float:
    numbers = [0, *(cell for cell in cells if isinstance(cell, int | float))]
    reach = min(max(numbers) - min(numbers), 2 * LARGEST_NUMBER)
    rough = max(reach, 1) / NOTCHES_IN_RANGE
    power = 10.0 ** math.floor(math.log10(rough))
    return max(digit * power for digit in (1, 2, 5) if digit == 1 or digit * power <= rough)


def edited(editor: Editor[Any], rows: list[Row], edit: str) -> list[Row]:
    """`reward_3_-2` lowers row 3's reward by two notches, and `ending_3_1` changes its ending."""
    found = re.fullmatch(r"([a-z]+)_([0-9]{1,4})_(-?[0-9]{1,5})", edit)
    if not found or found[1] not in (*editor.dragged, ENDING) or int(found[2]) >= len(rows):
        raise Refusal("That part of the picture is not in the table.")
    name, t, count = found[1], int(found[2]), int(found[3])
    rows = list(rows)
    if name == ENDING:
        rows[t] = rows[t] | _next_ending(rows[t])
        rows[t] = editor.completed(rows, t)
    else:
        before = number_in(rows[t], name, t)
        after = float(without_dust(before + count * notches(editor, rows)[name], before))
        rows[t] = rows[t] | {name: min(max(after, -LARGEST_NUMBER), LARGEST_NUMBER)}
    return rows


def _next_ending(row: Row) -> Row:
    """No ending, then terminated, then a time limit, and round again."""
    if row["terminated"]:
        return {"terminated": False, "truncated": True}
    if row["truncated"]:
        return {"terminated": False, "truncated": False}
    return {"terminated": True, "truncated": False}
