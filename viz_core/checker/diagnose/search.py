"""Find the simplest account of a user's advantages."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from viz_core.algorithms.gae_mistakes import GAE_MISTAKES, Wiring
from viz_core.checker.diagnose.evidence import Account, Evidence

FORMS = [(name, form) for name, mistake in GAE_MISTAKES.items() for form in mistake.forms]
COINCIDENCE = 1e-4
"""A fault is named from unknown bootstraps only if chance would explain it less often than this."""


class Search:
    def __init__(self, evidence: Evidence, gamma: float | None, lambda_: float | None) -> None:
        self.evidence, self.given = evidence, (gamma, lambda_)
        self.guess = Account(
            (), 0.99 if gamma is None else gamma, 0.95 if lambda_ is None else lambda_
        )
        self.sample = evidence.sample(evidence.test(self.guess).wrong)
        theirs = evidence.theirs[evidence.counts]
        self.integers = bool((theirs == np.trunc(theirs)).all())
        spreads = theirs.std() * np.array([1, np.sqrt(len(theirs) / max(len(theirs) - 1, 1))])
        self.standard = bool(abs(theirs.mean()) < 0.02 and (np.abs(spreads - 1) < 0.02).any())
        self._wirings: dict[Any, Wiring] = {}

    def simplest(self) -> list[Account]:
        """Every account of the first kind that fits: no fault, one fault, no fault at other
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
                for normalised in (False, True) if self.standard else (False,):
                    if found := list(self._fitting(size, given, normalised)):
                        return self._sharpened(found)
        return []

    def _fitting(self, size: int, given: tuple[Any, Any], normalised: bool) -> Iterator[Account]:
        named = set()
        for faults in combinations(FORMS, size):
            ids = frozenset(name for name, _ in faults)
            if (
                len(ids) < size
                or ids in named
                or ("integer-dtype" in ids and (normalised or not self.integers))
            ):
                continue
            account = Account(faults)
            wiring = self._wirings.get(faults) or self._wirings.setdefault(
                faults, self.sample.wiring(account)
            )
            for tuned in self.sample.fitted(account, wiring, given, normalised):
                if self.sample.holds(tuned, wiring) and self.evidence.holds(tuned, whole=True):
                    named.add(ids)
                    yield tuned
                    break

    def _sharpened(self, found: list[Account]) -> list[Account]:
        """Where the file leaves bootstraps open, one more fault may account for them exactly."""
        found.sort(key=lambda account: int(self.evidence.test(account).loose.sum()))
        account, evidence = found[0], self.evidence
        before = evidence.test(account)
        if len(account.faults) > 1 or not before.loose.any():
            return found
        rollout, wiring = evidence.rollout, evidence.wiring(account)
        sharper: dict[str, tuple[int, Account]] = {}
        # A lone done with a next value is not open to this: either reading of it is right.
        blind = before.loose & ~(evidence.unsure & np.isfinite(rollout.next_values))
        for form in FORMS if blind.any() else ():
            if form[0] in (*account.ids, *sharper, "integer-dtype"):
                continue
            candidate = replace(
                account, faults=tuple(sorted((*account.faults, form), key=FORMS.index))
            )
            if not self.sample.holds(candidate):
                continue
            changed = evidence.wiring(candidate)
            after = evidence.test(candidate, changed)
            touched = (changed.drops != wiring.drops) | (changed.cuts != wiring.cuts)
            settled = blind & ~after.loose
            if settled.any() and not (after.wrong | (after.loose & touched)).any():
                chance = self._chance(
                    float(after.tolerance[settled].max()) / max(account.gamma, 1e-9)
                )
                if chance ** settled.sum() < COINCIDENCE:
                    sharper[form[0]] = (-int(settled.sum()), candidate)
        most = min((count for count, _ in sharper.values()), default=0)
        return [candidate for count, candidate in sharper.values() if count == most] or found

    def _chance(self, tolerance: float) -> float:
        """How often a right bootstrap would lie this close to zero or to a neighbouring value."""
        values, counts = self.evidence.rollout.values, self.evidence.counts
        moves = np.abs(np.diff(values, axis=0))[counts[:-1]]
        if not len(moves):
            return 1.0
        near = max(
            (moves <= 2 * tolerance).mean(), (np.abs(values[counts]) <= 2 * tolerance).mean()
        )
        return float(min(1, max(near, tolerance / max(float(np.median(moves)), 1e-300))))

    def untested(self, account: Account) -> list[str]:
        """Faults that could be added to the account without contradicting the data."""
        hidden = []
        for name, mistake in GAE_MISTAKES.items():
            if name in account.ids or (name == "integer-dtype" and not self.integers):
                continue
            also = replace(account, faults=(*account.faults, (name, mistake.forms[0])))
            # At gamma 1, leaving gamma out changes nothing, so that is found here too.
            if self.sample.holds(also) and self.evidence.holds(also, whole=True):
                hidden.append(name)
        return hidden
