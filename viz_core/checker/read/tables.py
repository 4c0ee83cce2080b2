"""Columns from text or a spreadsheet: find the header, then read the rows under it."""

import contextlib
import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np

from viz_core.checker.read import cells, workbooks
from viz_core.checker.read.columns import OPTIONAL, Columns, Limits, assign, refuse_rows, role_of
from viz_core.checker.read.settings import take_settings
from viz_core.errors import Refusal

HEADER_WITHIN = 100
MOST_COLUMNS = 100_000
LONGEST_LABEL = 100
CHUNK = 2000
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
NO_HEADER = (
    f"No header row was found in the first {HEADER_WITHIN} rows. It should name the columns, such "
    "as reward, value, next_value, terminated, truncated and advantage."
)
Rows = Iterator[Sequence[Any]]
"""A cell is a text, unless it comes from a workbook."""


def from_text(text: str, limits: Limits) -> Columns:
    # A cell may hold a whole observation. The limit on the file bounds it; csv's own is 131 kB.
    csv.field_size_limit(2**31 - 1)
    lines = io.StringIO(text, newline=None)
    top = list(islice(lines, HEADER_WITHIN))
    found = {each: _header(_split(top, each)) for each in SEPARATORS}
    separator = max(found, key=lambda each: found[each][0])
    known, index = found[separator]
    if not known:
        raise Refusal(NO_HEADER)
    columns = _read(_closed_rows(chain(top, lines), separator), index, limits, separator)
    columns.notes.insert(0, f"Read as text, separated by {SEPARATORS[separator]}.")
    return columns


def _split(lines: Iterable[str], separator: str) -> Rows:
    if separator == " ":
        return map(str.split, lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _closed_rows(lines: Iterable[str], separator: str) -> Rows:
    """An unclosed quotation mark would swallow the remaining rows, and an added empty line too."""
    rows = _split(chain(lines, ["\n"]), separator)
    number = 1
    latest = next(rows)
    for row in rows:
        yield latest
        number += 1
        latest = row
    if latest:
        raise Refusal(f"Row {number} opens a quotation mark that is never closed.")


def from_workbook(data: bytes, limits: Limits) -> Columns:
    found = []
    for sheet in workbooks.sheets(data, limits):
        known, index = _header(map(workbooks.outline, workbooks.rows(sheet)))
        if known:
            found.append((sheet, index))
        if len(found) > 1:
            names = " and ".join(repr(sheet.name) for sheet, _ in found)
            raise Refusal(f"Sheets {names} both hold a rollout. Keep one.")
    if not found:
        raise Refusal(NO_HEADER)
    ((sheet, index),) = found
    columns = _read(workbooks.rows(sheet), index, limits, None)
    columns.notes.insert(0, f"Read sheet {sheet.name!r} of the workbook.")
    return columns


def _header(rows: Rows) -> tuple[int, int]:
    """How many known columns the best header names, and its index. A title names fewer."""
    counts = []
    for row in islice(rows, HEADER_WITHIN):
        words = {cell for cell in set(row) if not cell.lstrip("-")[:1].isdigit()}
        if len(words) > MOST_COLUMNS:
            raise Refusal(f"The table has over {MOST_COLUMNS:,} columns, which is the limit here.")
        counts.append(len(set(map(role_of, words)) - {None, *OPTIONAL}))
    best = max(counts, default=0)
    return (best, counts.index(best)) if best >= 2 else (0, 0)


def _read(rows: Rows, header_index: int, limits: Limits, separator: str | None) -> Columns:
    header_row = next(islice(rows, header_index, None))
    header = [workbooks.text(name).strip() for name in header_row]
    columns = assign(header)
    names = dict(columns.names)
    places = [header.index(name) for name in names.values()]
    body = _body(rows, header_row, header_index + 2, limits, separator)
    pick = itemgetter(*places)
    blanks = [""] * len(header)
    used = (
        (line, *pick(row if len(row) >= len(header) else [*row, *blanks])) for line, row in body
    )

    parts: dict[str, list[Any]] = {role: [] for role in ("line", *names)}
    count = 0
    mark = None
    while chunk := list(islice(used, CHUNK)):
        count += len(chunk)
        refuse_rows(count, limits)
        lines, *by_column = zip(*chunk, strict=True)
        texts = dict(zip(names, by_column, strict=True))
        mark = mark or _decimal_mark(texts, names, lines)
        parts["line"].append(lines)
        for role, name in list(columns.names.items()):
            with columns.reading(role):
                if role == "env":
                    parts[role].append(_labels(texts[role], name, lines))
                else:
                    parts[role].append(_numbers(texts[role], mark, name, lines))
    if not count:
        raise Refusal("The table has a header but no rows under it.")

    notes = columns.notes
    if header_index:
        notes.append(f"The header is in row {header_index + 1}.")
    if mark == ",":
        notes.append("Commas mark decimals.")
    if unused := [repr(name[:20]) for name in header if name and name not in names.values()]:
        more = f" and {len(unused) - 12:,} more" if len(unused) > 12 else ""
        notes.append(f"Not used: {', '.join(unused[:12])}{more}.")
    columns.arrays = {role: np.concatenate(parts[role]) for role in columns.names}
    columns.lines = np.concatenate(parts["line"])
    take_settings(columns)
    return columns


def _body(
    rows: Rows, header_row: Sequence[Any], first_line: int, limits: Limits, separator: str | None
) -> Iterator[tuple[int, Sequence[Any]]]:
    """Numbered rows that fit the header, less blanks, comments, rules and repeated headers."""
    header = [name.strip() for name in (header_row if separator else workbooks.outline(header_row))]
    width = max(at for at, name in enumerate(header) if name) + 1
    # A printed DataFrame has an index column with no name above it.
    indexed = None if separator == " " else False
    for line, row in enumerate(rows, first_line):
        if line > 3 * limits.rows:
            refuse_rows(line, limits)
        texts = row if separator else workbooks.outline(row)
        joined = "".join(texts).strip()
        if not joined.strip("-:=` ") or (joined[0] == "#" and _is_comment(texts)):
            continue
        if texts[0].strip() == header[0] and [text.strip() for text in texts] == header:
            continue
        if indexed is None:
            indexed = len(row) == width + 1 and row[0].isdigit()
        if indexed:
            row = texts = row[1:]
        too_long = len(texts) > width and "".join(texts[width:]).strip()
        if too_long or (len(row) < width and separator == " "):
            problem = f"Row {line} has {len(texts)} cells, but the header has {width}."
            if separator == ",":
                problem += " If commas mark decimals, separate the cells with semicolons."
            raise Refusal(problem)
        yield line, row


def _is_comment(texts: Sequence[str]) -> bool:
    """A spreadsheet's errors, such as #DIV/0!, begin with # too."""
    first, *others = filter(None, map(str.strip, texts))
    return not (others and re.fullmatch(r"#(N/A|NV|\S+[!?])", first))


def _decimal_mark(
    texts: Mapping[str, Sequence[Any]], names: dict[str, str], lines: Sequence[int]
) -> str:
    numeric = [
        (names[role], line, workbooks.text(column[i]))
        for i, line in enumerate(lines)
        for role, column in texts.items()
        if role not in ("env", *OPTIONAL)
    ]
    needed = [text for _, _, text in numeric]
    optional = (workbooks.text(cell) for role in OPTIONAL for cell in texts.get(role, ()))
    if mark := cells.decimal_mark(chain(needed, optional)) or cells.decimal_mark(needed):
        return mark
    name, line, text = next(cell for cell in numeric if "," in cell[2])
    raise Refusal(
        f"Column {name[:40]!r}, row {line}: the comma in {text[:40]!r} could mark decimals or "
        "thousands. Save the file with decimal points."
    )


def _labels(column: Sequence[Any], name: str, lines: Sequence[int]) -> Any:
    texts = list(map(workbooks.text, column))
    longest = max(texts, key=len)
    if len(longest) > LONGEST_LABEL:
        raise Refusal(
            f"Column {name[:40]!r}, row {lines[texts.index(longest)]}: an environment's label may "
            f"have at most {LONGEST_LABEL} characters."
        )
    return np.array([text.strip() for text in texts])


def _numbers(column: Sequence[Any], mark: str, name: str, lines: Sequence[int]) -> Any:
    if mark == ".":
        with contextlib.suppress(ValueError, TypeError):
            return np.array(column, float)
    texts = list(map(workbooks.text, column))
    known = {}
    for text in dict.fromkeys(texts):
        try:
            known[text] = cells.number(text, mark)
        except ValueError:
            place = f"Column {name[:40]!r}, row {lines[texts.index(text)]}"
            problem = f"{place}: {text[:40]!r} is not a number."
            if re.search(r"\d[.,]\d", text):
                problem += f" Elsewhere in the file {mark!r} marks decimals."
            raise Refusal(problem) from None
    return np.array([known[text] for text in texts])
