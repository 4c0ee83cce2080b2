"""An account of a column of advantages or returns, and whether to believe it."""

from dataclasses import dataclass

import numpy as np

from viz_core.algorithms.gae_formula import NEXT_VALUE, REWARD, TRACE, VALUE, Formula, expected
from viz_core.checker.diagnose import fitting
from viz_core.checker.diagnose.evidence import Evidence
from viz_core.checker.diagnose.handling import Handling
from viz_core.checker.diagnose.ordinary import ENOUGH_STEPS, Code

COINCIDENCE = 0.01
"""A fault is believed only if numbers of no formula would fit it less often than this."""


@dataclass(frozen=True)
class Explanation:
    evidence: Evidence
    """With the handling undone."""
    handling: Handling
    code: Code
    formula: Formula
    """Empty if there is none. Then the rest is what comes nearest."""
    rivals: list[Code]
    """Other ordinary steps that fit."""

    @property
    def departures(self) -> list[str]:
        """The kinds of step that have a fault of their own, beyond the ordinary step's."""
        ordinary = self.code.weights
        return [
            kind for kind, weights in self.formula.items() if weights != expected(kind, ordinary)
        ]

    @property
    def is_right(self) -> bool:
        return self.code.weights == self.code.right and not (self.code.faults or self.departures)

    def is_credible_fault(self, spread: float) -> bool:
        """`spread` is that of the user's numbers, as they stand."""
        code = self.code
        carries = any(TRACE in weights for weights in self.formula.values())
        denies_its_trace = carries and code.lambda_ == 0 and code.given.lambda_ != 0
        if code.is_far_fetched or denies_its_trace or self._has_needless_trace():
            return False
        return self._chance(self.handling.scale * spread or 1) < COINCIDENCE

    def _has_needless_trace(self) -> bool:
        """If the steps fit without A[t+1], it is only r - V[t+1] in disguise."""
        steps = self.evidence.unmarked("ordinary")
        if TRACE not in self.code.weights or len(steps) < ENOUGH_STEPS:
            return False
        without = fitting.least_squares(steps, [REWARD, NEXT_VALUE, VALUE, "1"])
        return bool(steps.term(TRACE).any()) and steps.fits(without)

    def _chance(self, spread: float) -> float:
        """Each step fits by luck as often as its tolerance covers the spread. Each number that
        was fitted uses up one step."""
        chances = []
        for kind, weights in self.formula.items():
            residuals, tolerances = self.evidence.steps(kind, self.formula).compare(weights)
            chances += np.fmin(2 * tolerances[np.isfinite(residuals)] / spread, 1).tolist()
        code = self.code
        fitted = 2 * self.handling.normalises + code.given.count(None) + code.other_settings
        return float(np.prod(sorted(chances)[fitted:]))
