"""How far a user's numbers may be off through rounding alone, judged from their digits."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Floats

FLOAT32_ERROR = 1.5e-6
"""The error of float32 arithmetic, relative to the numbers involved."""
SAMPLE = 200


class Digits(NamedTuple):
    """A column printed with fixed decimals or with so many significant digits fits both."""

    decimals: int
    significant: int

    def rounding(self, numbers: Floats) -> Floats:
        size = np.abs(np.nan_to_num(numbers, posinf=0, neginf=0))
        typical = np.median(size.ravel()[:: 1 + size.size // SAMPLE])
        tolerance = FLOAT32_ERROR * (size + typical) + 1e-12
        if self.decimals == 0:
            return tolerance
        if self.significant > 7:
            return tolerance + 0.5 * 10.0**-self.decimals
        leading = 10.0 ** np.floor(np.log10(np.maximum(size, 1e-300)))
        return tolerance + 0.5 * np.maximum(
            10.0**-self.decimals, leading * 10.0 ** (1 - self.significant)
        )


EXACT = Digits(0, 17)


def digits(numbers: Floats) -> Digits:
    """Whole numbers count as exact."""
    known = numbers[np.isfinite(numbers) & (numbers != 0)]
    if not len(known):
        return EXACT
    sample = np.append(known[:: math.ceil(len(known) / SAMPLE)], np.abs(known).max())
    single = sample.astype(np.float32)
    texts = map(str, single) if (single == sample).all() else (f"{x:.12g}" for x in sample)
    parts = [Decimal(text).normalize().as_tuple() for text in texts]
    return Digits(
        max(0, *(-int(part.exponent) for part in parts)), max(len(part.digits) for part in parts)
    )


def formats(columns: Mapping[str, Floats]) -> list[dict[str, Digits]]:
    """Ways in which the columns may have been rounded, strictest first: not at all, for numbers
    short enough to have been typed; all in one format; each in a format of its own."""
    own = {name: digits(column) for name, column in columns.items()}
    rounded = [each for each in own.values() if each.decimals] or [EXACT]
    finest = Digits(*map(max, zip(*rounded, strict=True)))
    ways = []
    if finest.decimals <= 2:
        ways.append(dict.fromkeys(own, EXACT))
    ways.append({name: finest if each.decimals else EXACT for name, each in own.items()})
    if any(
        each.decimals
        and each.decimals < finest.decimals
        and each.significant < min(7, finest.significant)
        for each in own.values()
    ):
        ways.append(own)
    return [way for i, way in enumerate(ways) if way not in ways[:i]]
