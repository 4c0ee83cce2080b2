"""What code may do to its advantages after the recursion, which must be undone to see the formula."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from viz_core.algorithms.gae_formula import (
    NEXT_ROW,
    NEXT_VALUE,
    TRACE,
    VALUE,
    Formula,
    split,
    total,
)
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.diagnose.evidence import Evidence
from viz_core.checker.diagnose.normalising import Normalising
from viz_core.checker.diagnose.ordinary import Given


@dataclass(frozen=True)
class Handling:
    adds_values: bool = False
    integers: Literal["afterwards", "in the loop"] | None = None
    scale: float = 1.0
    shift: float = 0.0
    """The user's numbers, times `scale` plus `shift`, are what they were before normalising."""

    @property
    def normalises(self) -> bool:
        return (self.scale, self.shift) != (1, 0)

    def unnormalised(self, numbers: Floats) -> Floats:
        return self.scale * numbers + self.shift if self.normalises else numbers

    def undone(self, raw: Evidence) -> Evidence:
        if self == Handling():
            return raw
        advantages = self.unnormalised(raw.columns["A"])
        error = self.scale * raw.rounding["A"]
        lost = uncertain = np.zeros(())
        if self.integers:  # the true number lay up to 1 further from 0
            lost = np.sign(advantages) / 2
            uncertain = np.where(advantages == 0, 1.0, 0.5)
        if self.adds_values:
            advantages = advantages - raw.columns["V"]
            error = error + raw.rounding["V"]
        advantages = np.where(raw.kinds.checked, advantages, 0.0)
        columns = {**raw.columns, "A": advantages, "result": advantages + lost}
        rounding = {**raw.rounding, "A": error, "result": error + uncertain}
        if self.integers == "afterwards":
            columns["A"] = columns["result"]
            rounding["A"] = rounding["result"]
        if self.normalises:  # the scale and the shift are themselves estimates
            rounding["result"] = error + 2 * (2 * error + rounding["r"] + 2 * rounding["V"])
        return Evidence(columns, rounding, raw.kinds)


def with_values_added(formula: Formula) -> Formula:
    """The formula that A[t] + V[t] follows, if it too is called A[t]."""
    added = {}
    for kind, weights in formula.items():
        following = NEXT_VALUE if split(kind)[0] == "ordinary" else NEXT_ROW
        neighbours = {following: TRACE, "V[t-1]": "A[t-1]"}
        lost = {value: -weights.get(advantage, 0.0) for value, advantage in neighbours.items()}
        added[kind] = total(weights, {VALUE: 1.0}, lost)
    return added


def handlings(
    raw: Evidence, undecided: Flags, given: Given, are_returns: bool
) -> Iterator[Handling]:
    """Those that the numbers allow, the likeliest first. `undecided` steps may or may not bootstrap."""
    numbers = raw.columns["A"]
    are_whole = all(np.array_equal(some, np.trunc(some)) for some in (numbers[:9], numbers))
    normalising = Normalising(raw, undecided, given)
    for adds_values in (are_returns, not are_returns):
        for scale, shift in normalising.guesses(adds_values):
            yield Handling(adds_values, scale=scale, shift=shift)
        yield Handling(adds_values)
        if are_whole:
            yield Handling(adds_values, integers="afterwards")
            yield Handling(adds_values, integers="in the loop")
