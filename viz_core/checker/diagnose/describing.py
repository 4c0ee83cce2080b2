"""Words for a kind of step, and for a wrong formula that has no name."""

import math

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
    NEXT_ROW: "V[t+1] is the value in the next row, even where that is of another episode.",
}


def label(kind: str) -> str:
    """Such as "terminated step", "first step" or "time-limit step before an ending"."""
    plain, mark = split(kind)
    words = mark.replace("truncated", "at a time limit").split()
    at = 1 if words[:1] in (["first"], ["last"]) else 0
    words.insert(at, "step")
    if plain != "ordinary" or not mark:
        words.insert(0, plain.replace("truncated", "time-limit"))
    return " ".join(words)


def place(kind: str) -> str:
    if kind in ("first", "last"):
        return f"in the rollout's {kind} step"
    return f"at each {label(kind)}"


def described(title: str, where: str, yours: Weights, right: Weights) -> Mistake:
    """A wrong formula that has no name, in words. `where` is such as "at each last step"."""
    changed = list(difference(yours, right))
    missing = [term for term in changed if term not in yours]
    added = [term for term in changed if term not in right]
    flipped = [term for term in changed if yours.get(term) == -right.get(term, 0.0)]
    parts = []
    if len(missing) == len(added) == 1 and yours[added[0]] == right[missing[0]]:
        parts.append(f"has {added[0]} in place of {missing[0]}")
    else:
        if missing:
            parts.append(f"leaves out {_listed(missing)}")
        if added:
            parts.append(f"brings in {_listed([_product(term, yours[term]) for term in added])}")
    if flipped:
        parts.append(f"has the wrong sign on {_listed(flipped)}")
    for term in changed:
        if term not in (*missing, *added, *flipped):
            weight, wanted = told_apart(yours[term], right[term], digits=6)
            parts.append(f"multiplies {term} by {weight} in place of {wanted}")
    if factor := factor_of(yours, right):
        parts = [f"multiplies the whole TD error by {num(factor, 6)}"]
    elif not yours:
        parts = ["gives 0"]
    return Mistake(title, f"{_listed(parts)} {where}", _hint(yours, right))


def factor_of(yours: Weights, right: Weights) -> float | None:
    """What multiplies the whole TD error, if that is all that is wrong."""
    factor = yours.get(VALUE, 0.0) / right.get(VALUE, 1.0)
    scaled = {term: weight * (1 if term == TRACE else factor) for term, weight in right.items()}
    is_all = yours.keys() == right.keys() and all(
        math.isclose(yours[term], scaled[term], rel_tol=1e-3) for term in right
    )
    return factor if is_all and REWARD in right and not math.isclose(factor, 1) else None


def _hint(yours: Weights, right: Weights) -> str:
    changed = difference(yours, right).keys()
    if not yours:
        return "Look at the bounds of your loop, and see that it stores each result."
    if factor_of(yours, right):
        return "Write advantage = delta + gamma * lambda * next_advantage, with no factor on delta."
    if changed <= {NEXT_VALUE, TRACE} and not changed & yours.keys():
        return (
            "Something zeroes it. Is a mask the wrong way round, as with done in place of 1 - done?"
        )
    hints = [HINTS[term] for term in changed if term in HINTS]
    return " ".join(hints[:2]) or "Look for where that term comes in."


def _product(term: str, weight: float) -> str:
    if term == "1":
        return f"a constant {num(weight, 6)}"
    return {1.0: term, -1.0: f"−{term}"}.get(weight, f"{num(weight, 6)} {term}")


def _listed(texts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))
