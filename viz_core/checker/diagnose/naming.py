"""Give a recovered formula the catalogue's names, and say which it could not have shown."""

from dataclasses import dataclass, replace

import numpy as np

from viz_core.algorithms.gae_formula import (
    PAUSES,
    RUNS_ON,
    Formula,
    Weights,
    difference,
    expected,
    total,
)
from viz_core.algorithms.gae_mistakes import (
    CATALOGUE,
    GAE_MISTAKES,
    Form,
    mistaken_formula,
    mistaken_step,
)
from viz_core.checker.diagnose.explanation import Explanation

UNLISTED = "other-formula"
FORMS = [(name, form) for name, it in CATALOGUE.items() for form in it.forms if form.treatments]


@dataclass(frozen=True)
class Names:
    formula: Formula
    forms: dict[str, Form]
    """The known mistakes in the treatment of endings and other special steps."""
    unlisted: list[str]
    """The kinds of step that are wrong in some other way."""
    alternatives: list[str]
    """Other mistakes, each of which gives the very same numbers."""


def named(found: Explanation) -> Names:
    names = by_changes(found.formula, found.code.weights)
    if not (names.forms or names.unlisted):
        return names
    # A few steps can be written in several ways, of which one known mistake is the simplest.
    unknown = len(found.evidence.outcome(found.formula).unknown)
    alone: dict[str, Names] = {}
    for name, form in sorted(FORMS, key=lambda each: each not in names.forms.items()):
        formula = mistaken_formula([form], found.code.weights)
        fits = name not in alone and found.evidence.fits(formula)
        if fits and len(found.evidence.outcome(formula).unknown) <= unknown:
            seen = {kind: it for kind, it in formula.items() if found.evidence.steps(kind, formula)}
            alone[name] = Names(seen, {name: form}, [], [])
    if not alone:
        return names
    first, *others = alone
    is_plain = len(names.forms) == 1 and first in names.forms and not names.unlisted
    is_whole = len(found.evidence.outcome(alone[first].formula).unknown) == unknown
    return replace(names if is_plain and is_whole else alone[first], alternatives=others)


def by_changes(formula: Formula, ordinary: Weights) -> Names:
    """A mistake is there if all its changes are among the formula's. The largest go first."""
    left = {kind: difference(it, expected(kind, ordinary)) for kind, it in formula.items()}
    if not any(left.values()):
        return Names(formula, {}, [], [])
    candidates = []
    for name, form in FORMS:
        if next(iter(form.treatments)) in formula:
            changes = {kind: it for kind, it in form.changes(ordinary).items() if kind in formula}
            candidates.append((name, form, changes))
    candidates.sort(key=lambda candidate: -sum(map(len, candidate[2].values())))
    forms: dict[str, Form] = {}
    for name, form, changes in candidates:
        is_among = all(change.items() <= left[kind].items() for kind, change in changes.items())
        if name not in forms and next(iter(changes.values())) and is_among:
            forms[name] = form
            left |= {kind: difference(left[kind], change) for kind, change in changes.items()}
    # Half a resemblance would be a misleading name.
    forms = {name: it for name, it in forms.items() if not left[next(iter(it.treatments))]}
    listed = mistaken_formula(forms.values(), ordinary)
    unlisted = [
        kind
        for kind, weights in formula.items()
        if difference(weights, listed.get(kind, expected(kind, ordinary)))
    ]
    return Names(formula, {name: forms[name] for name in CATALOGUE if name in forms}, unlisted, [])


def untested(found: Explanation, names: Names) -> list[str]:
    """The classic mistakes that could be added without contradicting the numbers."""
    evidence, code = found.evidence, found.code
    if names.unlisted or (code.weights != code.right and not code.mistake):
        return []
    ordinary = CATALOGUE[code.mistake].forms if code.mistake else ()
    faulty = {kind for form in names.forms.values() for kind in form.treatments}
    unknown = len(evidence.outcome(names.formula).unknown)
    numbers = evidence.columns["A"]
    limits = evidence.steps("truncated")
    trusts_endings = 0 < len(limits) == len(limits.outcome(PAUSES(code.weights)).unknown)

    def is_hidden(form: Form) -> bool:
        if form.integers:
            return bool((numbers == np.trunc(numbers)).all())
        if form.adds_values:
            return bool((np.abs(evidence.columns["V"]) <= evidence.rounding["A"]).all())
        if faulty & form.treatments.keys():
            return False
        if form.treatments.get("truncated") is RUNS_ON and trusts_endings:
            return True  # whatever was carried passes for part of the bootstrap
        weights = total(mistaken_step([*ordinary, form], code.gamma, code.lambda_))
        formula = mistaken_formula([*names.forms.values(), form], weights)
        return evidence.fits(formula) and len(evidence.outcome(formula).unknown) <= unknown

    known = {code.mistake, *names.forms, found.handling.integers and "integer-dtype"}
    return [
        name for name, it in GAE_MISTAKES.items() if name not in known and is_hidden(it.forms[0])
    ]
