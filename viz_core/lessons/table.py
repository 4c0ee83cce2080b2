"""A small table of steps that fits in a link: cells joined by `_`, rows by `~`.

A long one is compressed, and starts with `z`, so that its link still fits in a QR code.
"""

import base64
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.errors import Refusal

Row = dict[str, Any]
MOST_STEPS = 128
LONGEST_TEXT = 16_000
PACK_FROM = 600
DAMAGED = "The table in the link is damaged"
LARGEST_NUMBER = 1e9


@dataclass(frozen=True)
class Table:
    numbers: tuple[str, ...]
    hint: str
    flags: tuple[str, ...] = ("terminated", "truncated")

    def encode(self, rows: Sequence[Row]) -> str:
        def cell(value: float | None) -> str:
            return "" if value is None or math.isnan(value) else f"{value:.7g}"

        def line(row: Row) -> str:
            flags = ["1" if row.get(name) else "" for name in self.flags]
            return "_".join([*(cell(row.get(name)) for name in self.numbers), *flags]).rstrip("_")

        data = "".join(f"{line(row)}~" for row in rows) or "empty"
        if len(data) > PACK_FROM:
            return "z" + base64.urlsafe_b64encode(zlib.compress(data.encode(), 9)).decode().rstrip(
                "="
            )
        return data

    def decode(self, data: str) -> list[Row]:
        """Blank cells come back as None, so that an unfinished edit can be shown again."""
        if data.startswith("z"):
            try:
                packed = base64.urlsafe_b64decode(data[1:] + "==")
                data = (unpacker := zlib.decompressobj()).decompress(packed, LONGEST_TEXT).decode()
            except (ValueError, zlib.error):
                raise Refusal(f"{DAMAGED}. Pick an example to start again.") from None
            if not unpacker.eof:
                raise Refusal(
                    f"{DAMAGED}: it is cut short, or too long. Pick an example to start again."
                )
        names = self.numbers + self.flags
        rows = []
        for step, line in enumerate([] if data == "empty" else data.removesuffix("~").split("~")):
            cells = line.split("_")
            try:
                values = [float(cell) if cell else None for cell in cells]
            except ValueError:
                values = []
            row = dict.fromkeys(names) | dict(zip(names, values, strict=False))
            if not 0 < len(values) <= len(names) or any(
                row[f] not in (None, 0, 1) for f in self.flags
            ):
                raise Refusal(
                    f"{DAMAGED}: step {step} reads {line[:40]!r}. Pick an example to start again."
                )
            rows.append(row | {name: bool(row[name]) for name in self.flags})
        return rows

    def column(self, rows: Sequence[Row], name: str) -> Floats:
        if not 1 <= len(rows) <= MOST_STEPS:
            raise Refusal(f"The table has {len(rows)} steps; it needs from 1 to {MOST_STEPS}.")
        for step, row in enumerate(rows):
            if row[name] is None:
                raise Refusal(f"The {name} at step {step} is empty. Give it a number.")
            if not abs(row[name]) <= LARGEST_NUMBER:
                raise Refusal(
                    f"The {name} at step {step} is {row[name]}; it must be a number within ±1e9."
                )
        return np.array([row[name] for row in rows], float)
