"""A bootstrap that the file does not give is taken on trust, unless it is exactly a fault's."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.gae_formula import NEXT_ROW, VALUE, Weights, total
from viz_core.algorithms.inputs import Ints
from viz_core.checker.diagnose.evidence import Evidence, Steps

COINCIDENCE = 1e-4
"""A fault is read from such steps only if right code would mimic it less often than this."""


class Likeness(NamedTuple):
    """Wrong weights that give some of the trusted steps exactly."""

    weights: Weights
    steps: int
    is_whole: bool
    """They fit all the steps."""
    is_telling: bool
    """Right code would seldom look so."""


def likeness(
    evidence: Evidence, steps: Steps, right: Weights, others: Iterable[Weights]
) -> Likeness | None:
    trusted = steps.outcome(right).unknown
    if not len(trusted):
        return None
    alike = [(trusted[steps.compare(it, trusted).misses <= 1], it) for it in others]
    cells, weights = max(alike, key=lambda each: len(each[0]))
    if not len(cells):
        return None
    is_whole = steps.fits(weights)
    each = _chance(evidence, cells, weights, right) * (1 if is_whole else len(trusted) / len(cells))
    return Likeness(weights, len(cells), is_whole, each < 0.5 and each ** len(cells) < COINCIDENCE)


def _chance(evidence: Evidence, cells: Ints, wrong: Weights, right: Weights) -> float:
    """How often both agree on a step that has its next value: anywhere, or just before these."""
    ordinary = evidence.steps("ordinary")
    before = cells - evidence.columns["V"][0].size
    before = before[(before >= 0) & evidence.kinds.plain["ordinary"].take(before)]
    tolerance = 2 * ordinary.tolerance(wrong, cells).max()
    # On an ordinary step the next row is the right one, so its own stands in for a wrong one.
    wrong = total(wrong | {NEXT_ROW: 0.0}, {VALUE: wrong.get(NEXT_ROW, 0.0)})
    chances = []
    for known in filter(len, (ordinary.sample, before)):
        wrongly, rightly = (ordinary.compare(it, known).residuals for it in (wrong, right))
        gaps = np.abs(wrongly - rightly)
        chances += [(gaps <= tolerance).mean(), tolerance / max(np.median(gaps), tolerance)]
    return float(max(chances, default=1.0))
