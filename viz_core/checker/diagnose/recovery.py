"""Recover the whole formula: given the ordinary step, explain each other kind by the least change."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from viz_core.algorithms.gae_formula import (
    KINDS,
    NEXT_ROW,
    NEXT_VALUE,
    TRACE,
    VALUE,
    Formula,
    Weights,
    expected,
    ordinary_step,
    split,
    treatment,
)
from viz_core.algorithms.gae_mistakes import CATALOGUE
from viz_core.checker.diagnose import fitting, trust
from viz_core.checker.diagnose.evidence import Evidence, Steps
from viz_core.checker.diagnose.ordinary import Code

TREATMENTS = dict.fromkeys(
    [treatment(*way[::-1]) for way in product((False, True), (None, NEXT_VALUE, NEXT_ROW, VALUE))]
    + [treat for mistake in CATALOGUE.values() for treat in mistake.forms[0].treatments.values()]
)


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
            alike = self.likeness(kind, steps) if len(steps.outcome(right).unknown) else None
            return alike.weights if alike and alike.is_whole and alike.is_telling else right
        others = self._others(right)
        found = next(filter(steps.confirm, others), None)
        if found is None and self.thorough:
            found = fitting.by_one_change(steps, [right, *others], self.code.sizes)
        if found is None and self.thorough:
            # Solved for A[t], the recursion of the step before fits anything, and so says nothing.
            mirrored = TRACE if "A[t-1]" in self.code.weights else "A[t-1]"
            terms = [term for term in fitting.ALL_TERMS if term != mirrored]
            found = fitting.by_fewest_terms(steps, right, self.code.sizes, terms)
        return found

    def _others(self, right: Weights) -> list[Weights]:
        """What code commonly has instead."""
        return [weights for weights in self._treated if weights != right]

    @cached_property
    def _treated(self) -> list[Weights]:
        steps = self.code.weights, ordinary_step(*self.code.meant)
        options = (treat(ordinary) for ordinary in steps for treat in TREATMENTS)
        return list({frozenset(weights.items()): weights for weights in options}.values())

    def likeness(self, kind: str, steps: Steps) -> trust.Likeness | None:
        right = expected(kind, self.code.weights)
        return trust.likeness(self.evidence, steps, right, self._others(right))
