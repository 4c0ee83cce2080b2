"""GAE as a table of weights, which can also say what wrong code computes.

GAE is linear in rewards, values and the next advantage, and so is nearly every wrong GAE. A formula
gives each kind of step its own weights: `{"terminated": {"r[t]": 1, "V[t]": -1}, ...}`.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms.gae import Rollout, sum_backwards
from viz_core.algorithms.inputs import Array, Flags, Floats, Ints

Weights = dict[str, Any]
Formula = dict[str, Weights]
Treatment = Callable[[Weights], Weights]
"""How some code alters its ordinary step's weights for another kind of step."""


class Term(NamedTuple):
    column: str
    row: int
    from_t: bool = True


REWARD = "r[t]"
NEXT_VALUE = "V'[t]"
VALUE = "V[t]"
TRACE = "A[t+1]"
NEXT_ROW = "V[t+1]"
# The likeliest come first. Beyond the rollout a term is 0, except that the last V[t+1] is V'[t].
TERMS = {
    REWARD: Term("r", 0),
    NEXT_VALUE: Term("V'", 0),
    VALUE: Term("V", 0),
    TRACE: Term("A", 1),
    NEXT_ROW: Term("next V", 0),
    "A[t-1]": Term("A", -1),
    "r[t-1]": Term("r", -1),
    "r[t+1]": Term("r", 1),
    "V[t-1]": Term("V", -1),
    "V'[t-1]": Term("V'", -1),
    "V'[t+1]": Term("V'", 1),
    "1": Term("1", 0),
    "A[t+2]": Term("A", 2),
    **{f"{name}[{row}]": Term(name, row, False) for row in (-1, 0) for name in ("r", "V", "V'")},
    "A[t]": Term("A", 0),
}
_FACTORS = (REWARD, NEXT_VALUE, VALUE, TRACE, NEXT_ROW)
# A slip of * or / for + or * makes a formula that is not linear. Each factor has its power.
PRODUCTS = {
    **{f"{a}×{b}": ((a, 1), (b, 1)) for a, b in combinations_with_replacement(_FACTORS, 2)},
    **{f"1/{a}": ((a, -1),) for a in (NEXT_VALUE, TRACE)},
    f"A[t]×{VALUE}": (("A[t]", 1), (VALUE, 1)),
}
MANY_ENVS = 20
KINDS = ("ordinary", "terminated", "truncated", "last")
"""Each step is of one of these. A mark refines them: "first", or "terminated, first"."""


def next_row(array: Array, last: Array) -> Array:
    """Each step's successor in the buffer, whether or not it is of the same episode."""
    return np.concatenate([array[1:], np.broadcast_to(last, array[-1:].shape)])


def previous_row(flags: Flags) -> Flags:
    return np.concatenate([np.zeros_like(flags[:1]), flags[:-1]])


def columns_of(rewards: Floats, values: Floats, next_values: Floats) -> dict[str, Floats]:
    following = next_row(values, next_values[-1])
    return {"r": rewards, "V": values, "V'": next_values, "next V": following}


def look_up(columns: Mapping[str, Floats], term: str, cells: Ints) -> Floats:
    """A term's number at each of these cells of the flattened `(T, B)` columns."""
    if term in PRODUCTS:
        with np.errstate(all="ignore"):
            factors = [look_up(columns, name, cells) ** power for name, power in PRODUCTS[term]]
            return np.nan_to_num(np.prod(factors, axis=0), nan=np.nan, posinf=0, neginf=0)
    name, row, from_t = TERMS[term]
    if name == "1":
        return np.ones(len(cells))
    column = columns[name]
    width = column[0].size
    if not from_t:
        return column[row].take(cells % width)
    if row == 0:
        return column.take(cells)
    places = cells + row * width
    return np.where((places >= 0) & (places < column.size), column.take(places, mode="clip"), 0.0)


def total(*parts: Weights) -> Weights:
    """The sum, in the order of the terms and without zeros. Rounding lets sums be compared."""
    sums: Weights = {}
    for part in parts:
        for term, weight in part.items():
            sums[term] = sums.get(term, 0.0) + weight
    return {
        term: round(sums[term], 12)
        for term in (*TERMS, *PRODUCTS)
        if abs(sums.get(term, 0)) > 5e-12
    }


def difference(weights: Weights, other: Weights) -> Weights:
    return total(weights, {term: -weight for term, weight in other.items()})


def ordinary_step(gamma: Any, lambda_: Any) -> Weights:
    return {REWARD: 1.0, NEXT_VALUE: gamma, VALUE: -1.0, TRACE: gamma * lambda_}


def treatment(bootstrap: str | None, carries: bool) -> Treatment:
    """Bootstrap from this term, or from none; carry the trace, or cut it."""

    def treat(ordinary: Weights) -> Weights:
        kept = {term: weight for term, weight in ordinary.items() if carries or term[0] != "A"}
        discount = kept.pop(NEXT_VALUE, 0.0)
        return total(kept, {bootstrap: discount} if bootstrap else {})

    return treat


RUNS_ON = treatment(NEXT_VALUE, carries=True)
PAUSES = treatment(NEXT_VALUE, carries=False)
STOPS = treatment(None, carries=False)
RIGHT: dict[str, Treatment] = {
    "ordinary": RUNS_ON,
    "terminated": STOPS,
    "truncated": PAUSES,
    "last": lambda ordinary: total(ordinary | {TRACE: 0.0}),
}


def expected(kind: str, ordinary: Weights) -> Weights:
    """What code with this ordinary step computes, if it treats this kind of step rightly."""
    return RIGHT[split(kind)[0]](ordinary)


def refined(kind: str, mark: str) -> str:
    return mark if kind == "ordinary" else f"{kind}, {mark}"


def split(kind: str) -> tuple[str, str]:
    """The plain kind, and its mark or nothing."""
    plain, _, mark = kind.partition(", ")
    return (plain, mark) if plain in KINDS else ("ordinary", kind)


class Kinds:
    """Which steps are of which kind."""

    def __init__(self, terminated: Flags, truncated: Flags, checked: Flags) -> None:
        self.checked = checked
        ends = terminated | truncated
        limits = truncated & ~terminated
        first = checked & ~previous_row(np.logical_or.accumulate(checked))
        last = next_row(np.zeros_like(ends), True)
        plain = ~ends & ~last, terminated, limits, last & ~ends
        self.plain = {kind: steps & checked for kind, steps in zip(KINDS, plain, strict=True)}
        self.marks = {
            "last": last & ends,
            "before an ending": next_row(ends, False),
            "after an ending": previous_row(ends),
            "first": first,
            "with both flags": terminated & truncated,
            "before a termination": next_row(terminated, False),
            "after a termination": previous_row(terminated),
            "before a time limit": next_row(limits, False),
            "after a time limit": previous_row(limits),
            "before the last": next_row(last, False),
            # At t = 0, Python reads flags[t - 1] from the last row.
            "first where the last is terminated": first & terminated[-1],
            "first where the last is truncated": first & truncated[-1],
        }
        # Code that reads flags[0] or flags[-1] for flags[t] shows only among many environments.
        if ends.shape[1:] >= (MANY_ENVS,):
            for place, row in (("first", 0), ("last", -1)):
                for name, flags in (("terminated", terminated), ("truncated", truncated)):
                    self.marks[f"where the {place} is {name}"] = checked & flags[row]

    def refinements(self, kind: str) -> list[str]:
        return [refined(kind, mark) for mark in self.marks if refined(kind, mark) not in KINDS]

    def cells(self, kind: str, among: Iterable[str] = ()) -> Ints:
        """Its steps in a formula with these kinds. Of a step's marks, the first listed counts."""
        plain, mark = split(kind)
        steps = self.plain[plain] & self.marks[mark] if mark else self.plain[plain]
        for other_plain, other_mark in map(split, among):
            if other_plain == plain and other_mark:
                if other_mark == mark:
                    break
                steps = steps & ~self.marks[other_mark]
        return np.flatnonzero(steps)


def advantages_by(formula: Formula, rollout: Rollout) -> Floats:
    """Run a formula whose only advantage is A[t+1]."""
    columns = columns_of(*rollout[:3])
    kinds = Kinds(rollout.terminated, rollout.truncated, np.ones_like(rollout.terminated))
    deltas = np.zeros(rollout.values.shape)
    carries = np.zeros(rollout.values.shape)
    for kind, weights in formula.items():
        cells = kinds.cells(kind, formula)
        carries.flat[cells] = weights.get(TRACE, 0.0)
        deltas.flat[cells] = sum(
            weight * look_up(columns, term, cells)
            for term, weight in weights.items()
            if term != TRACE
        )
    return sum_backwards(deltas, carries)
