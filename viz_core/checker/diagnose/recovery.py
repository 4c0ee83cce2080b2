"""Recover the whole formula: given the ordinary step, explain each other kind by the least change."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from viz_core.algorithms.gae_formula import (
    KINDS,
    NEXT_ROW,
    NEXT_VALUE,
    VALUE,
    Formula,
    Weights,
    expected,
    ordinary_step,
    split,
    total,
    treatment,
)
from viz_core.algorithms.gae_mistakes import CATALOGUE
from viz_core.checker.diagnose import fitting
from viz_core.checker.diagnose.evidence import Evidence, Steps
from viz_core.checker.diagnose.ordinary import Code

TREATMENTS = dict.fromkeys(
    [treatment(*way[::-1]) for way in product((False, True), (None, NEXT_VALUE, NEXT_ROW, VALUE))]
    + [treat for mistake in CATALOGUE.values() for treat in mistake.forms[0].treatments.values()]
)
COINCIDENCE = 1e-4
"""A fault is read from unknown bootstraps only if right ones would mimic it less often than this."""


@dataclass(frozen=True)
class Recovery:
    evidence: Evidence
    code: Code
    thorough: bool
    """Whether to look beyond the ways of bootstrapping and cutting that code commonly has."""

    def formula(self) -> Formula | None:
        """Without the kinds that the rollout does not have."""
        formula: Formula = {}
        for kind in KINDS:
            if len(self.evidence.steps(kind)):
                if (found := self._of_kind(kind)) is None:
                    return None
                formula |= found
        return formula

    def _of_kind(self, kind: str) -> Formula | None:
        """One set of weights for all its steps; or one for most, and others for those with a mark."""
        steps = self.evidence.steps(kind)
        marked = self.evidence.kinds.refinements(kind)
        weights = expected(kind, self.code.weights)
        if kind != "ordinary":
            for some in (steps, self.evidence.unmarked(kind)):
                if (found := self._weights(kind, some)) is not None:
                    weights = found
                    break
        formula = {kind: weights}
        wrong = steps.outcome(weights).wrong
        while len(wrong):
            covered = {
                other: self.evidence.kinds.marks[split(other)[1]].take(wrong) for other in marked
            }
            if not np.any(list(covered.values()), axis=0).all():
                return None
            for other in sorted(marked, key=lambda other: -covered[other].sum()):
                if not covered[other].any():
                    return None
                found = self._weights(other, self.evidence.steps(other, [*formula, other]))
                if found is not None:
                    formula[other] = found
                    wrong = wrong[~covered[other]]
                    break
            else:
                return None
        return formula

    def _weights(self, kind: str, steps: Steps) -> Weights | None:
        right = expected(kind, self.code.weights)
        if steps.fits(right):
            mimic = self.mimic(kind, steps)
            is_proven = mimic is not None and self._chance(mimic, right, steps) < COINCIDENCE
            return mimic if is_proven else right
        others = self._others(right)
        found = next(filter(steps.confirm, others), None)
        if found is None and self.thorough:
            found = fitting.by_one_change(steps, [right, *others], self.code.sizes)
        if found is None and self.thorough:
            found = fitting.by_fewest_terms(steps, right, self.code.sizes)
        return found

    def _others(self, right: Weights) -> list[Weights]:
        """What code commonly has instead."""
        return [weights for weights in self._treated if weights != right]

    @cached_property
    def _treated(self) -> list[Weights]:
        steps = self.code.weights, ordinary_step(*self.code.meant)
        options = (treat(ordinary) for ordinary in steps for treat in TREATMENTS)
        return list({frozenset(weights.items()): weights for weights in options}.values())

    def mimic(self, kind: str, steps: Steps) -> Weights | None:
        """Wrong weights that give exactly the steps whose right bootstrap the file does not hold."""
        right = expected(kind, self.code.weights)
        unknown = len(steps.outcome(right).unknown)
        for weights in self._others(right) if unknown else ():
            if steps.fits(weights) and len(steps.outcome(weights).unknown) < unknown:
                return weights
        return None

    def _chance(self, mimic: Weights, right: Weights, steps: Steps) -> float:
        """How often right code would give those numbers, judged by steps that have a next value."""
        ordinary = self.evidence.steps("ordinary")
        settled = np.setdiff1d(steps.outcome(right).unknown, steps.outcome(mimic).unknown)
        before = settled - self.evidence.columns["V"][0].size
        before = before[(before >= 0) & self.evidence.kinds.plain["ordinary"].take(before)]
        tolerance = 2 * steps.tolerance(mimic, settled).max()
        # On an ordinary step the next row is the right one, so its own stands in for a wrong one.
        mimic = total(mimic | {NEXT_ROW: 0.0}, {VALUE: mimic.get(NEXT_ROW, 0.0)})
        each = 0.0 if len(ordinary) else 1.0
        for cells in filter(len, (ordinary.sample, before)):
            wrongly, rightly = (ordinary.compare(it, cells).residuals for it in (mimic, right))
            gaps = np.abs(wrongly - rightly)
            each = max(
                each, (gaps <= tolerance).mean(), tolerance / max(np.median(gaps), tolerance)
            )
        return 1.0 if each > 0.5 else float(each ** len(settled))
