"""How far a user's numbers may be off through rounding alone, judged from their digits."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Floats

FLOAT32_ERROR = 1.5e-6
"""The error of float32 arithmetic, relative to the numbers involved."""
HALF_ERRORS = {11: 3 * 2.0**-11, 8: 3 * 2.0**-8}
"""The same for float16 and bfloat16, by the number of bits that they keep: three roundings."""
SMALLEST_HALF = 2.0**-24
SAMPLE = 200


class Digits(NamedTuple):
    """A column printed with fixed decimals or with so many significant digits fits both."""

    decimals: int
    significant: int
    half_error: float = 0.0

    def rounding(self, numbers: Floats) -> Floats:
        size = np.abs(numbers)
        size[~np.isfinite(size)] = 0
        typical = np.median(size.ravel()[:: 1 + size.size // SAMPLE])
        tolerance = FLOAT32_ERROR * (size + typical) + 1e-12
        if self.half_error:
            tolerance += self.half_error * size + SMALLEST_HALF
        if self.decimals == 0:
            return tolerance
        if self.significant > 7:
            return tolerance + 0.5 * 10.0**-self.decimals
        leading = 10.0 ** np.floor(np.log10(np.maximum(size, 1e-300)))
        return tolerance + 0.5 * np.maximum(
            10.0**-self.decimals, leading * 10.0 ** (1 - self.significant)
        )


EXACT = Digits(0, 17)


def _sample(numbers: Floats) -> Floats:
    known = numbers[np.isfinite(numbers) & (numbers != 0)]
    if not len(known):
        return known
    return np.append(known[:: math.ceil(len(known) / SAMPLE)], np.abs(known).max())


def half_error(sample: Floats) -> float:
    """0 unless the numbers are of half precision, and use most of its bits."""
    fractions = np.frexp(sample)[0]

    def fit(bits: int) -> bool:
        return bool((np.abs(fractions * 2**bits - np.round(fractions * 2**bits)) < 1e-3).all())

    if fit(5):  # such as 1, 0.5 or 12
        return 0.0
    return max((error for bits, error in HALF_ERRORS.items() if fit(bits)), default=0.0)


def digits(sample: Floats) -> Digits:
    """Whole numbers count as exact."""
    if not len(sample):
        return EXACT
    single = sample.astype(np.float32)
    texts = map(str, single) if (single == sample).all() else (f"{x:.12g}" for x in sample)
    parts = [Decimal(text).normalize().as_tuple() for text in texts]
    return Digits(
        max(0, *(-int(part.exponent) for part in parts)), max(len(part.digits) for part in parts)
    )


def formats(columns: Mapping[str, Floats]) -> list[dict[str, Digits]]:
    """Ways in which the columns may have been rounded, strictest first: not at all, for numbers
    short enough to have been typed; all in one format; each in a format of its own; and
    in half precision."""
    samples = {name: _sample(column) for name, column in columns.items()}
    own = {name: digits(sample) for name, sample in samples.items()}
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
    halves = {name: half_error(sample) for name, sample in samples.items()}
    if any(error and own[name].decimals for name, error in halves.items()):
        ways.append(
            {name: each._replace(half_error=halves[name]) for name, each in ways[-1].items()}
        )
    return [way for i, way in enumerate(ways) if way not in ways[:i]]
