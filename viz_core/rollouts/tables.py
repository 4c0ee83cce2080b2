"""Columns from text or a spreadsheet: find the header, then read the rows under it."""

import contextlib
import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from viz_core.archives import check_unpacked_size, decoding
from viz_core.errors import Refusal
from viz_core.rollouts import cells
from viz_core.rollouts.columns import Columns, Limits, assign, refuse_rows, role_of

HEADER_WITHIN, MOST_COLUMNS, CHUNK = 100, 2000, 2000
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
NO_HEADER = (
    f"No header row was found in the first {HEADER_WITHIN} rows. It should name the columns, such "
    "as reward, value, next_value, terminated, truncated and advantage."
)
Rows = Iterator[Sequence[str]]


def _header(rows: Rows) -> tuple[int, int]:
    """How many known columns the best header names, and its index. A title names fewer."""
    counts = [len(set(map(role_of, row)) - {None}) for row in islice(rows, HEADER_WITHIN)]
    best = max(counts, default=0)
    return (best, counts.index(best)) if best >= 2 else (0, 0)


def from_text(text: str, limits: Limits) -> Columns:
    def split(source: str, separator: str) -> Rows:
        lines = io.StringIO(source, newline=None)
        if separator == " ":
            return map(str.split, lines)
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)

    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    if text.count("\n") > 2 * limits.rows + HEADER_WITHIN:
        refuse_rows(text.count("\n"), limits)
    try:
        found = {each: _header(split(text[:100_000], each)) for each in SEPARATORS}
        separator = max(found, key=lambda each: found[each][0])
        if not found[separator][0]:
            raise Refusal(NO_HEADER)
        columns = _read(split(text, separator), found[separator][1], limits, separator)
    except csv.Error as error:
        raise Refusal(f"The text is not a table: {error}. Is a quotation mark unclosed?") from None
    columns.notes.insert(0, f"Read as text, separated by {SEPARATORS[separator]}.")
    return columns


def from_workbook(data: bytes, limits: Limits) -> Columns:
    import openpyxl

    kind = "an xlsx workbook"
    check_unpacked_size(data, limits.unpacked_bytes, kind)

    def rows(sheet: Any) -> Rows:
        with decoding(kind):
            sheet.reset_dimensions()
            for row in sheet.iter_rows(values_only=True):
                yield ["" if cell is None else str(cell) for cell in row[:MOST_COLUMNS]]

    with decoding(kind):
        sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
    found = [(sheet, header[1]) for sheet in sheets if (header := _header(rows(sheet)))[0]]
    if len(found) != 1:
        names = " and ".join(repr(sheet.title) for sheet, _ in found[:2])
        raise Refusal(f"Sheets {names} both hold a rollout. Keep one." if found else NO_HEADER)
    ((sheet, index),) = found
    columns = _read(rows(sheet), index, limits, None)
    columns.notes.insert(0, f"Read sheet {sheet.title!r} of the workbook.")
    return columns


def _read(rows: Rows, header_index: int, limits: Limits, separator: str | None) -> Columns:
    header = [name.strip() for name in next(islice(rows, header_index, None))]
    names = assign(header)
    places = {role: header.index(name) for role, name in names.items()}
    body = _body(rows, header, header_index + 2, limits, separator)
    chunks = iter(lambda: list(islice(body, CHUNK)), [])
    first = next(chunks, None)
    if not first:
        raise Refusal("The table has a header but no rows under it.")
    numeric = [at for role, at in places.items() if role != "env"]
    mark = cells.decimal_mark(row[at] for _, row in first for at in numeric)
    if mark is None:
        line, at, cell = next(
            (n, at, row[at]) for n, row in first for at in numeric if "," in row[at]
        )
        raise Refusal(
            f"Column {header[at]!r}, row {line}: the comma in {cell[:40]!r} could mark decimals or "
            "thousands. Save the file with decimal points."
        )

    parts: dict[str, list[Any]] = {role: [] for role in ("line", *places)}
    count = 0
    for chunk in chain([first], chunks):
        refuse_rows(count := count + len(chunk), limits)
        lines = [line for line, _ in chunk]
        parts["line"].append(lines)
        for role, at in places.items():
            texts = [row[at] for _, row in chunk]
            if role == "env":
                parts[role].append(np.array([text.strip()[:24] for text in texts]))
            else:
                parts[role].append(_numbers(texts, mark, header[at], lines))
    arrays = {role: np.concatenate(pieces) for role, pieces in parts.items()}
    notes = [f"The header is in row {header_index + 1}."] * bool(header_index)
    notes += ["Commas mark decimals."] * (mark == ",")
    if unused := [repr(name[:20]) for name in header if name and name not in names.values()]:
        notes.append(f"Not used: {', '.join(unused[:12])}{' and more' * (len(unused) > 12)}.")
    return Columns(arrays, names, arrays.pop("line"), notes)


def _body(
    rows: Rows, header: list[str], first_line: int, limits: Limits, separator: str | None
) -> Iterator[tuple[int, Sequence[str]]]:
    """Numbered rows of the header's width, less blanks, comments, rules and repeated headers."""
    width = max(at for at, name in enumerate(header) if name) + 1
    # A printed DataFrame has an index column with no name above it.
    indexed = None if separator == " " else False
    for line, row in enumerate(rows, first_line):
        if line > 3 * limits.rows:
            refuse_rows(line, limits)
        joined = "".join(row).strip()
        if (
            not joined.strip("-:=` ")
            or joined[0] == "#"
            or (row[0] == header[0] and list(row) == header)
        ):
            continue
        if indexed is None:
            indexed = len(row) == width + 1 and row[0].isdigit()
        row = row[indexed:]
        if len(row) != width:
            if "".join(row[width:]).strip() or (len(row) < width and separator == " "):
                raise Refusal(
                    f"Row {line} has {len(row)} cells, but the header has {width}."
                    + " If commas mark decimals, separate the cells with semicolons."
                    * (separator == ",")
                )
            row = [*row, *[""] * (width - len(row))]
        yield line, row


def _numbers(texts: list[str], mark: str, name: str, lines: list[int]) -> Any:
    if mark == ".":
        with contextlib.suppress(ValueError):
            return np.array(texts, float)
    known = {}
    for text in dict.fromkeys(texts):
        try:
            known[text] = cells.number(text, mark)
        except ValueError:
            hint = f" Elsewhere in the file {mark!r} marks decimals." * bool(
                re.search(r"\d[.,]\d", text)
            )
            raise Refusal(
                f"Column {name!r}, row {lines[texts.index(text)]}: {text[:40]!r} is not a "
                f"number.{hint}"
            ) from None
    return np.array([known[text] for text in texts])
