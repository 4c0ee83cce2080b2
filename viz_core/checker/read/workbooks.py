"""The sheets of an xlsx workbook, as rows of cells."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from viz_core.archives import check_unpacked_size, decoding
from viz_core.checker.read.columns import Limits
from viz_core.errors import Refusal

KIND = "an xlsx workbook"
BYTES_A_CELL = 10
"""What a cell, empty or not, counts toward the limit on the unpacked size."""
TEXT_GROWTH = 4
"""How many times that limit the texts may fill, once every cell has its own copy."""
# A cell with content begins like <c r="B7" t="s">, and an empty one ends in "/>".
_FILLED = rb"(?![^<>/]{0,100}+/>)"
_COLUMN = re.compile(rb"""r=["']([A-Za-z]++)\d""" + _FILLED)
_ROW = rb"""r=["'][A-Za-z]*+(\d{%d,}+)""" + _FILLED
_TEXT_END = re.compile(rb"</(?:\w+:)?si>")


def sheets(data: bytes, limits: Limits) -> Iterator[CalamineSheet]:
    """Those that are not empty."""
    check_unpacked_size(data, limits.unpacked_bytes, KIND)
    cells = 0
    with decoding(KIND):
        _refuse_swelling(data, limits)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for each in book.sheets_metadata:
            if each.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = book.get_sheet_by_name(each.name, load_merged_cells=False)
            if sheet.end:
                last_row, last_column = sheet.end
                cells += (last_row + 1) * (last_column + 1)
                if cells > _most_cells(limits):
                    raise _too_many_cells(limits)
                yield sheet


def rows(sheet: CalamineSheet) -> Iterator[Sequence[Any]]:
    """From A1 on. A number is a float, and an empty cell is an empty text."""
    _, first_column = sheet.start or (0, 0)
    margin = [""] * first_column
    with decoding(KIND):
        for row in sheet.iter_rows(preserve_errors=True):
            yield margin + row


def text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def outline(row: Sequence[Any]) -> list[str]:
    """The row up to its last cell, with "0" for each number, which is slow to spell out."""
    texts = ["0" if type(cell) is float else str(cell) for cell in row]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _refuse_swelling(data: bytes, limits: Limits) -> None:
    """In the file, empty cells take no room and a repeated text is kept once. Not so in memory."""
    longest_text = 0
    text_cells = 0
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.infolist():
            xml = archive.read(member)
            if member.filename.lower().endswith("sharedstrings.xml"):
                longest_text = max(longest_text, *map(len, _TEXT_END.split(xml)))
            elif b"sheetData" in xml:
                text_cells += xml.count(b'"s"') + xml.count(b"'s'")
                if _spans_over(xml, _most_cells(limits)):
                    raise _too_many_cells(limits)
    if longest_text * text_cells > TEXT_GROWTH * limits.unpacked_bytes:
        raise Refusal(
            f"The workbook has {text_cells:,} cells of text, of up to about {longest_text:,} "
            "characters, which is past the limit here. Save it as CSV."
        )


def _most_cells(limits: Limits) -> int:
    return limits.unpacked_bytes // BYTES_A_CELL


def _too_many_cells(limits: Limits) -> Refusal:
    most = _most_cells(limits)
    return Refusal(f"The workbook spans over {most:,} cells, which is the limit here.")


def _spans_over(xml: bytes, most_cells: int) -> bool:
    width = max(map(_column_number, set(_COLUMN.findall(xml))), default=1)
    most_rows = most_cells // width
    far_rows = re.findall(_ROW % len(str(most_rows)), xml)
    return any(int(row) > most_rows for row in far_rows)


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return reduce(lambda number, letter: 26 * number + letter - ord("@"), letters.upper()[:8], 0)
