"""A small table of steps that fits in a link: cells joined by `_`, rows by `~`.

A long one is compressed, and starts with `z`, so that its link still fits in a QR code.
"""

import base64
import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.errors import Refusal

Row = dict[str, Any]
"""A number's cell holds a float, None if it is blank, or the text that is not a number."""
MOST_STEPS = 256
MOST_ROWS = 2 * MOST_STEPS
"""Rows past the limit are read and drawn too, so that a table that is too long can be cut down."""
LONGEST_TEXT = 16_000
PACK_FROM = 600
PACKED = "zeN"
"""A `z`, and the start of any zlib stream in base64."""
LARGEST_NUMBER = 1e9


@dataclass(frozen=True)
class Table:
    numbers: tuple[str, ...]
    hint: str
    flags: tuple[str, ...] = ("terminated", "truncated")

    def cells(self, row: Row) -> list[str]:
        numbers = [_written(row.get(name)) for name in self.numbers]
        flags = ["1" if row.get(name) else "" for name in self.flags]
        return numbers + flags

    def text(self, rows: Sequence[Row]) -> str:
        lines = ("_".join(self.cells(row)).rstrip("_") for row in rows)
        return "".join(f"{line}~" for line in lines) or "empty"

    def encode(self, rows: Sequence[Row]) -> str:
        return packed(self.text(rows))

    def decode(self, data: str, first: int = 0) -> list[Row]:
        """Blank and unreadable cells are kept, so that an unfinished edit can be shown again."""
        if data.startswith(PACKED):
            data = unpacked(data)
        lines = [] if data == "empty" else data.removesuffix("~").split("~")
        if len(lines) > MOST_ROWS:
            raise _wrong_length(len(lines))
        names = self.numbers + self.flags
        rows = []
        for step, line in enumerate(lines, first):
            given = line.split("_")
            cells = dict.fromkeys(names) | dict(zip(names, map(_read, given), strict=False))
            if len(given) > len(names) or any(cells[f] not in (None, 0, 1) for f in self.flags):
                raise _damaged(f"step {step} reads {line[:40]!r}")
            rows.append(cells | {name: bool(cells[name]) for name in self.flags})
        return rows

    def column(self, rows: Sequence[Row], name: str, first: int = 0) -> Floats:
        """`first` is the number that the first step has on screen."""
        if not 1 <= len(rows) <= MOST_STEPS:
            raise _wrong_length(len(rows))
        return np.array([number_in(row, name, step) for step, row in enumerate(rows, first)])


def number_in(row: Row, name: str, step: int) -> float:
    cell = row[name]
    if isinstance(cell, int | float) and abs(cell) <= LARGEST_NUMBER:
        return float(cell)
    subject = f"The {name} at step {step}"
    if cell is None:
        raise Refusal(f"{subject} is empty. Give it a number.")
    if isinstance(cell, str):
        raise Refusal(f"{subject} is {cell[:40]!r}. Give it a number, such as 1250 or 1.25.")
    raise Refusal(f"{subject} is {cell:g}; it must be a number within ±1e9.")


def _written(cell: float | str | None) -> str:
    if isinstance(cell, str):
        return cell
    return "" if cell is None or math.isnan(cell) else f"{cell:.10g}"


def _read(cell: str) -> float | str | None:
    """A comma is a decimal mark, except that 1,250 could be read either way, and so is not read."""
    text = cell.strip().replace("−", "-")
    if not text:
        return None
    if "," in text and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        return cell
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return cell
    return value if math.isfinite(value) else cell


def packed(data: str) -> str:
    """The same table, compressed if it is long."""
    if len(data) <= PACK_FROM or data.startswith(PACKED):
        return data
    return compressed(data)


def compressed(text: str) -> str:
    letters = base64.urlsafe_b64encode(zlib.compress(text.encode(), 9))
    return "z" + letters.decode().rstrip("=")


def unpacked(data: str) -> str:
    unpacker = zlib.decompressobj()
    try:
        packed = base64.urlsafe_b64decode(data[1:] + "==")
        text = unpacker.decompress(packed, LONGEST_TEXT).decode()
    except (ValueError, zlib.error):
        raise _damaged("it cannot be unpacked") from None
    if not unpacker.eof:
        raise _damaged("it is cut short, or too long")
    return text


def _wrong_length(steps: int) -> Refusal:
    return Refusal(f"The table has {steps} steps; it needs from 1 to {MOST_STEPS}.")


def _damaged(cause: str) -> Refusal:
    return Refusal(f"The table in the link is damaged: {cause}. Pick an example to start again.")
