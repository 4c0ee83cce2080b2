"""Numbers and flags as people and programs write them."""

import math
import re
from collections.abc import Iterable

from viz_core.errors import Refusal

_WORDS = dict.fromkeys(["true", "t", "yes", "y", "wahr", "vrai", "verdadero"], 1.0)
_WORDS |= dict.fromkeys(["false", "f", "no", "n", "falsch", "faux", "falso"], 0.0)
_MISSING = {"", "nan", "na", "n/a", "#n/a", "none", "null", "-", "–", "—"}
_WRAPPED = re.compile(r"(?:tensor|array|np\.\w+)\(\[?([^\],)]*).*\)|\[(.*)\]")
_SPACES = re.compile(r"(?<=\d)[ \u00a0\u202f'’](?=\d{3}\b)")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{other}\d{{3}})+(\{mark}\d*)?")
    for mark, other in (".,", ",.")
}


def tidy(cell: str) -> str:
    """Without padding, printed tensors' wrappers, spaces between thousands or a typeset minus."""
    cell = cell.strip().lstrip("'").replace("−", "-").lower()
    if wrapped := _WRAPPED.fullmatch(cell):
        cell = (wrapped[1] or wrapped[2] or "").strip()
    return _SPACES.sub("", cell)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells prove; None if `1,234` could be read either way."""
    doubtful = False
    for cell in map(tidy, cells):
        for mark, other in (".,", ",."):
            last = re.search(rf"\d\{mark}\d+(e[-+]?\d+)?$", cell)
            if last and not _GROUPED[other].fullmatch(cell):
                return mark
        doubtful = doubtful or bool(_GROUPED["."].fullmatch(cell))
    return None if doubtful else "."


def number(cell: str, mark: str) -> float:
    """NaN for a missing value; `ValueError` for anything that is not a number or a flag."""
    other = "," if mark == "." else "."
    if cell[-1:].isdigit() and other not in cell:
        try:  # most cells need no tidying, which is slow
            return float(cell.replace(mark, "."))
        except ValueError:
            pass
    cell = tidy(cell)
    if cell in _WORDS or cell in _MISSING:
        return _WORDS.get(cell, math.nan)
    if other in cell and not _GROUPED[mark].fullmatch(cell):
        raise Refusal(cell)
    return float(cell.replace(other, "").replace(mark, "."))
