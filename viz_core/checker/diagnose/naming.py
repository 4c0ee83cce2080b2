"""Give a recovered formula the catalogue's names, and describe what is left over."""

from dataclasses import dataclass, replace

import numpy as np

from viz_core.algorithms.gae_formula import (
    NEXT_ROW,
    NEXT_VALUE,
    REWARD,
    TRACE,
    VALUE,
    Formula,
    Weights,
    difference,
    expected,
    split,
    total,
)
from viz_core.algorithms.gae_mistakes import (
    CATALOGUE,
    GAE_MISTAKES,
    Form,
    Mistake,
    mistaken_formula,
    mistaken_step,
)
from viz_core.checker.diagnose.explanation import Explanation
from viz_core.numerals import num, told_apart

UNLISTED = "other-formula"
FORMS = [(name, form) for name, it in CATALOGUE.items() for form in it.forms if form.treatments]
HINTS = {
    REWARD: "Look at the reward in your TD error: its sign, its index, and what multiplies it.",
    VALUE: "Look at the value in your TD error: its sign, its index, and the brackets round it.",
    NEXT_VALUE: "Look at the bootstrap: which value it takes, its gamma, and its mask.",
    TRACE: "Look at what is carried back: its gamma * lambda, its mask, and where it starts.",
}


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

    def is_hidden(form: Form) -> bool:
        if form.integers:
            return bool((numbers == np.trunc(numbers)).all())
        if form.adds_values:
            return bool((np.abs(evidence.columns["V"]) <= evidence.rounding["A"]).all())
        if faulty & form.treatments.keys():
            return False
        weights = total(mistaken_step([*ordinary, form], code.gamma, code.lambda_))
        formula = mistaken_formula([*names.forms.values(), form], weights)
        return evidence.fits(formula) and len(evidence.outcome(formula).unknown) <= unknown

    known = {code.mistake, *names.forms, found.handling.integers and "integer-dtype"}
    return [
        name for name, it in GAE_MISTAKES.items() if name not in known and is_hidden(it.forms[0])
    ]


def label(kind: str) -> str:
    """Such as "terminated step", or "step before an ending"."""
    plain, mark = split(kind)
    place, _, rest = mark.partition(" ") if mark.startswith(("first", "last")) else ("", "", mark)
    is_implied = plain == "ordinary" and mark
    return " ".join(filter(None, ["" if is_implied else plain, place, "step", rest]))


def described(title: str, place: str, yours: Weights, right: Weights) -> Mistake:
    """A wrong formula that has no name, in words. `place` is such as "at each last step"."""
    changed = list(difference(yours, right))
    missing = [term for term in changed if term not in yours]
    added = [term for term in changed if term not in right]
    flipped = [term for term in changed if yours.get(term) == -right.get(term, 0.0)]
    parts = []
    if len(missing) == len(added) == 1 and yours[added[0]] == right[missing[0]]:
        parts.append(f"has {added[0]} in place of {missing[0]}")
    else:
        parts += [f"leaves out {_listed(missing)}"] if missing else []
        parts += (
            [f"brings in {_listed([_product(it, yours[it]) for it in added])}"] if added else []
        )
    parts += [f"has the wrong sign on {_listed(flipped)}"] if flipped else []
    for term in changed:
        if term not in (*missing, *added, *flipped):
            weight, wanted = told_apart(yours[term], right[term], digits=6)
            parts.append(f"multiplies {term} by {weight} in place of {wanted}")
    hints = [HINTS[term] for term in changed if term in HINTS][:2]
    if NEXT_ROW in changed:
        hints.append("V[t+1] is the next row's value, which here is not the next_value column's.")
    return Mistake(
        title, f"{_listed(parts)} {place}", " ".join(hints) or "Look for where that term comes in."
    )


def _product(term: str, weight: float) -> str:
    if term == "1":
        return f"a constant {num(weight, 6)}"
    return {1.0: term, -1.0: f"−{term}"}.get(weight, f"{num(weight, 6)} {term}")


def _listed(texts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))
