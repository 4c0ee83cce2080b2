"""Words for a kind of step, and for a wrong formula that has no name."""

from viz_core.algorithms.gae_formula import (
    NEXT_ROW,
    NEXT_VALUE,
    REWARD,
    TRACE,
    VALUE,
    Weights,
    difference,
    split,
)
from viz_core.algorithms.gae_mistakes import Mistake
from viz_core.numerals import num, told_apart

HINTS = {
    REWARD: "Look at the reward in your TD error: its sign, its index, and what multiplies it.",
    VALUE: "Look at the value in your TD error: its sign, its index, and the brackets round it.",
    NEXT_VALUE: "Look at the bootstrap: which value it takes, its gamma, and its mask.",
    TRACE: "Look at what is carried back: its gamma * lambda, its mask, and where it starts.",
}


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
