"""What code may do to its advantages after the recursion, which must be undone to see the formula."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from viz_core.algorithms.gae_formula import (
    KINDS,
    NEXT_ROW,
    NEXT_VALUE,
    REWARD,
    TRACE,
    VALUE,
    Formula,
    look_up,
    split,
    total,
)
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.diagnose import fitting
from viz_core.checker.diagnose.evidence import Evidence, Steps
from viz_core.checker.diagnose.ordinary import Given, likely_settings

NEARLY = 0.02
"""How far the mean and the spread of normalised numbers may be from 0 and 1."""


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
    numbers = raw.columns["A"][raw.kinds.checked]
    # NumPy divides by n, and torch by n - 1.
    spreads = numbers.std() * np.array([1, np.sqrt(len(numbers) / max(len(numbers) - 1, 1))])
    offset = abs(numbers.mean()) / (spreads[0] or 1)
    stretch = np.abs(spreads - 1).min()
    # Either alone happens by chance too often, unless it is nearly exact.
    exactly = NEARLY**2 + raw.rounding["A"].mean() / (spreads[0] or 1)
    bound = NEARLY if max(offset, stretch) < NEARLY else min(exactly, NEARLY)
    shifts = bool(offset < bound)
    scales = bool(stretch < bound)
    for adds_values in (are_returns, not are_returns):
        if (shifts or scales) and len(numbers) > 3:
            for scale, shift in _rescalings(raw, undecided, given, adds_values, scales, shifts):
                is_none = abs(scale - 1) + abs(shift) / (spreads[0] or 1) < 1e-5
                if 1e-9 < scale < np.inf and np.isfinite(shift) and not is_none:
                    yield Handling(adds_values, scale=scale, shift=shift)
        yield Handling(adds_values)
        if (numbers == np.trunc(numbers)).all():
            yield Handling(adds_values, integers="afterwards")
            yield Handling(adds_values, integers="in the loop")


def _rescalings(
    raw: Evidence, undecided: Flags, given: Given, adds_values: bool, scales: bool, shifts: bool
) -> Iterator[tuple[float, float]]:
    """The scale and shift that suit right code; code with wrong endings; code with wrong weights."""
    plain = raw.unmarked("ordinary")
    gammas, lambdas = np.array(likely_settings(raw, given)).T[..., None]
    every = np.concatenate([raw.steps(kind).sample for kind in KINDS])
    for cells in every[~undecided.take(every)], plain.sample:
        stops = raw.kinds.plain["terminated"].take(cells)
        bootstraps = np.where(stops, 0.0, look_up(raw.columns, NEXT_VALUE, cells))
        usable = np.isfinite(bootstraps)
        cells, bootstraps = cells[usable], bootstraps[usable]
        if len(cells) < 3:
            continue
        reward, value, next_row, own, following = (
            look_up(raw.columns, term, cells) for term in (REWARD, VALUE, NEXT_ROW, "A[t]", TRACE)
        )
        carries = gammas * lambdas * raw.kinds.plain["ordinary"].take(cells)
        deltas = reward + gammas * bootstraps - (carries * next_row if adds_values else value)
        # Each TD error is scale * by_scale + shift * by_shift.
        by_scale = own - carries * following
        by_shift = 1 - carries
        target = deltas if scales else deltas - by_scale
        matrices = np.stack([by_scale * scales, by_shift * shifts], axis=-1)
        found = np.linalg.pinv(matrices) @ target[..., None]
        errors = np.square((matrices @ found)[..., 0] - target).sum(axis=1)
        best = (errors <= 1.01 * errors.min() + 1e-20).argmax()
        scale, shift = found[best, :, 0].tolist()
        scale = scale if scales else 1.0
        yield scale, (shift if shifts else 0.0)
        if shifts and undecided.any():
            yield scale, _agreed_shift(raw, undecided, scale, gammas[best, 0], adds_values)
    if not adds_values and (rough := fitting.fewest_terms(plain)):
        # Some term surely had a weight of 1. Rewards that never vary pass for a constant.
        varied = {term: size for term, size in rough.items() if np.ptp(plain.term(term))}
        carry = sum(size for term, size in varied.items() if term[0] == "A")
        units = [
            size for name in "rV" for term, size in varied.items() if term.startswith(f"{name}[")
        ]
        scale = 1 / abs(units[0]) if scales and units else 1.0
        rewards = plain.term(REWARD)
        constant = plain.compare(varied).residuals.mean()
        lacking = (0.0 if np.ptp(rewards) else rewards[0]) - scale * constant
        yield scale, float(lacking / (1 - carry or 1)) if shifts else 0.0


def _agreed_shift(
    raw: Evidence, undecided: Flags, scale: float, gamma: float, adds_values: bool
) -> float:
    """Ordinary steps hardly show a shift at gamma * lambda near 1. Take what most endings show."""
    steps = Steps(raw, np.flatnonzero(undecided))
    stopping = steps.term(REWARD) - steps.term(VALUE) * (not adds_values) - scale * steps.results()
    shifts = np.concatenate([stopping, stopping + gamma * steps.term(NEXT_VALUE)])
    shifts = shifts[np.isfinite(shifts)]
    allowed = np.median(steps.tolerance({REWARD: 1, VALUE: 1, "A[t]": scale}, steps.sample))
    agree = np.abs(shifts - shifts[:, None]) <= 2 * allowed
    return float(shifts[agree[agree.sum(axis=1).argmax()]].mean())
