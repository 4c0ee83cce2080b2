"""How closely a file's results follow from their neighbours, whatever the formula.

Advantages and returns, right or wrong, are nearly always linear in the numbers of the steps next
to them. That shows which row follows which, without judging the formula.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Floats, Ints
from viz_core.checker.read.columns import LARGEST_NUMBER

SAMPLE = 600
LEAST_SPARE = 2
DUST = 1e-6


class Fit(NamedTuple):
    weights: Floats
    error: float
    """How far a step is typically off."""
    worst: float
    spare: int
    """How many more steps there are than weights."""

    def misses(self, results: Floats, terms: Sequence[Floats]) -> Floats:
        return np.abs(results - _matrix(terms) @ self.weights)


def results_of(arrays: Mapping[str, Floats]) -> Floats | None:
    filled = (arrays[role] for role in ("advantage", "return") if role in arrays)
    return next((each for each in filled if not np.isnan(each).all()), None)


def spread_over(count: int) -> Ints:
    """Indices of a sample that is large enough to fit."""
    return np.linspace(0, count - 1, min(count, SAMPLE)).round().astype(int)


def fit(results: Floats, terms: Sequence[Floats]) -> Fit | None:
    """Least squares over the steps that are fully known; None if they are too few to show much."""
    matrix = _matrix(terms)
    known = (np.abs(np.column_stack([matrix, results])) <= LARGEST_NUMBER).all(axis=1)
    matrix = matrix[known]
    results = results[known]
    spare = len(results) - matrix.shape[1]
    if spare < LEAST_SPARE:
        return None
    weights = np.linalg.lstsq(matrix, results)[0]
    misses = np.abs(results - matrix @ weights)
    dust = DUST * np.abs(results).mean() + 1e-30
    return Fit(weights, np.sqrt((misses**2).sum() / spare) + dust, misses.max() + dust, spare)


def _matrix(terms: Sequence[Floats]) -> Floats:
    """The constant allows for centred results."""
    return np.column_stack([*terms, np.ones(len(terms[0]))])
