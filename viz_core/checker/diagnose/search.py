"""Find the simplest hypothesis that explains a user's advantages."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from viz_core.algorithms.gae_mistakes import GAE_MISTAKES, Variant
from viz_core.checker.diagnose.evidence import Evidence, Hypothesis

FORMS = [(name, form) for name, mistake in GAE_MISTAKES.items() for form in mistake.forms]
COINCIDENCE = 1e-4
"""A fault is named from unknown bootstraps only if chance would explain it less often than this."""


class Search:
    def __init__(self, evidence: Evidence, gamma: float | None, lambda_: float | None) -> None:
        self.evidence = evidence
        self.given = (gamma, lambda_)
        self.guess = Hypothesis(
            (), 0.99 if gamma is None else gamma, 0.95 if lambda_ is None else lambda_
        )
        self.sample = evidence.sample(evidence.test(self.guess).wrong)
        theirs = evidence.theirs[evidence.checked]
        self.integers = bool((theirs == np.trunc(theirs)).all())
        # NumPy divides by n, and torch by n - 1.
        stds = theirs.std() * np.array([1, np.sqrt(len(theirs) / max(len(theirs) - 1, 1))])
        self.standardised = bool(abs(theirs.mean()) < 0.02 and (np.abs(stds - 1) < 0.02).any())
        self._variants: dict[Any, Variant] = {}

    def simplest(self) -> list[Hypothesis]:
        """Every hypothesis of the first kind that fits: no fault, one fault, no fault at other
        settings than those given, two faults, then one fault at other settings."""
        gamma, lambda_ = self.given
        others = [
            each for each in ((gamma, None), (None, lambda_), (None, None)) if each != self.given
        ]
        kinds: list[tuple[int, list[Any]]] = [
            (0, [self.given]),
            (1, [self.given]),
            (0, others),
            (2, [self.given]),
            (1, others),
        ]
        for size, settings in kinds:
            for given in dict.fromkeys(settings):
                for normalised in (False, True) if self.standardised else (False,):
                    if found := list(self._fitting(size, given, normalised)):
                        return self._refined(found)
        return []

    def _fitting(self, size: int, given: tuple[Any, Any], normalised: bool) -> Iterator[Hypothesis]:
        named = set()
        for faults in combinations(FORMS, size):
            ids = frozenset(name for name, _ in faults)
            if len(ids) < size or ids in named:
                continue
            if "integer-dtype" in ids and (normalised or not self.integers):
                continue
            hypothesis = Hypothesis(faults)
            if faults not in self._variants:
                self._variants[faults] = self.sample.variant(hypothesis)
            variant = self._variants[faults]
            for tuned in self.sample.fitted(hypothesis, variant, given, normalised):
                if self.sample.holds(tuned, variant) and self.evidence.holds(tuned, whole=True):
                    named.add(ids)
                    yield tuned
                    break

    def _refined(self, found: list[Hypothesis]) -> list[Hypothesis]:
        """Where the file leaves bootstraps open, one more fault may explain them exactly."""
        found.sort(key=lambda hypothesis: int(self.evidence.test(hypothesis).unverified.sum()))
        hypothesis = found[0]
        evidence = self.evidence
        before = evidence.test(hypothesis)
        if len(hypothesis.faults) > 1 or not before.unverified.any():
            return found
        rollout = evidence.rollout
        variant = evidence.variant(hypothesis)
        refined: dict[str, tuple[int, Hypothesis]] = {}
        # A lone done with a next value is not open to this: either reading of it is right.
        unknown = before.unverified & ~(evidence.ambiguous & np.isfinite(rollout.next_values))
        if not unknown.any():
            return found
        for form in FORMS:
            if form[0] in (*hypothesis.ids, *refined, "integer-dtype"):
                continue
            candidate = replace(
                hypothesis, faults=tuple(sorted((*hypothesis.faults, form), key=FORMS.index))
            )
            if not self.sample.holds(candidate):
                continue
            changed = evidence.variant(candidate)
            after = evidence.test(candidate, changed)
            touched = (changed.drops != variant.drops) | (changed.cuts != variant.cuts)
            settled = unknown & ~after.unverified
            if settled.any() and not (after.wrong | (after.unverified & touched)).any():
                chance = self._chance(
                    float(after.tolerance[settled].max()) / max(hypothesis.gamma, 1e-9)
                )
                if chance ** settled.sum() < COINCIDENCE:
                    refined[form[0]] = (int(settled.sum()), candidate)
        most = max((count for count, _ in refined.values()), default=0)
        return [candidate for count, candidate in refined.values() if count == most] or found

    def _chance(self, tolerance: float) -> float:
        """How often a right bootstrap would lie this close to zero or to a neighbouring value."""
        values = self.evidence.rollout.values
        checked = self.evidence.checked
        moves = np.abs(np.diff(values, axis=0))[checked[:-1]]
        if not len(moves):
            return 1.0
        near = max(
            (moves <= 2 * tolerance).mean(), (np.abs(values[checked]) <= 2 * tolerance).mean()
        )
        return float(min(1, max(near, tolerance / max(float(np.median(moves)), 1e-300))))

    def untested(self, hypothesis: Hypothesis) -> list[str]:
        """Faults that could be added to the hypothesis without contradicting the data."""
        hidden = []
        for name, mistake in GAE_MISTAKES.items():
            if name in hypothesis.ids or (name == "integer-dtype" and not self.integers):
                continue
            also = replace(hypothesis, faults=(*hypothesis.faults, (name, mistake.forms[0])))
            # At gamma 1, leaving gamma out changes nothing, so that is found here too.
            if self.sample.holds(also) and self.evidence.holds(also, whole=True):
                hidden.append(name)
        return hidden
