"""A formula of the user's beside the right one, term by term."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from viz_core.numerals import told_apart

DIGITS = 6
ONE = "1"
"""The term that a constant multiplies."""


class Cell(NamedTuple):
    """One term of both formulas, with its sign: `− 0.99 V[t]`. Empty where one lacks it."""

    yours: str
    right: str
    differs: bool


@dataclass(frozen=True)
class Contrast:
    kind: str
    """The steps that it is about, such as "terminated step"."""
    result: str
    """What both formulas give, such as `A[t]`."""
    cells: list[Cell]

    @classmethod
    def of(
        cls, kind: str, result: str, yours: Mapping[str, float], right: Mapping[str, float]
    ) -> Self:
        differs = []
        rows: tuple[list[str], list[str]] = [], []
        for terms in _paired(yours, right):
            weights = yours.get(terms[0], 0.0), right.get(terms[1], 0.0)
            differs.append(weights[0] != weights[1] or terms[0] != terms[1])
            sizes = told_apart(*map(abs, weights), digits=DIGITS)
            for row, term, weight, size in zip(rows, terms, weights, sizes, strict=True):
                row.append(_written(term, weight, size, is_first=not any(row)))
        for row in rows:
            if row and not any(row):
                row[0] = "0"
        return cls(kind, result, list(map(Cell, *rows, differs)))

    @property
    def differs(self) -> bool:
        return any(cell.differs for cell in self.cells)

    def __str__(self) -> str:
        """In columns, with carets under each term that differs."""
        yours = [f"  yours  {self.result} ="]
        right = [f"  right  {self.result} ="]
        carets = [" " * len(right[0])]
        for cell in self.cells:
            width = max(len(cell.yours), len(cell.right))
            yours.append(cell.yours.rjust(width))
            right.append(cell.right.rjust(width))
            carets.append(("^" if cell.differs else " ") * width)
        lines = (" ".join(row).rstrip() for row in (yours, right, carets))
        return "\n".join([f"{self.kind}:", *filter(None, lines)])


def _paired(yours: Mapping[str, float], right: Mapping[str, float]) -> list[tuple[str, str]]:
    """The term of each side in each column. V[t+1] goes above the V'[t] that it replaces."""
    extra = [term for term in yours if term not in right]
    pairs = []
    for term in right:
        alike = [other for other in extra if other[0] == term[0] and term not in yours]
        pairs.append((alike[0] if alike else term, term))
        extra = [other for other in extra if other not in alike[:1]]
    return [*pairs, *zip(extra, extra, strict=True)]


def _written(term: str, weight: float, size: str, is_first: bool) -> str:
    if weight == 0:
        return ""
    if term == ONE:
        product = size
    elif size == "1":
        product = term
    else:
        product = f"{size} {term}"
    if weight < 0:
        return f"− {product}"
    return product if is_first else f"+ {product}"
