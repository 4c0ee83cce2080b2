"""Guess what was subtracted from advantages of mean 0, and what divided those of spread 1."""

from collections.abc import Iterator

import numpy as np

from viz_core.algorithms.gae_formula import KINDS, NEXT_ROW, NEXT_VALUE, REWARD, TRACE, VALUE
from viz_core.algorithms.inputs import Flags, Ints
from viz_core.checker.diagnose import fitting
from viz_core.checker.diagnose.evidence import Evidence, Steps
from viz_core.checker.diagnose.ordinary import Given, likely_settings

NEARLY = 0.02
"""How far the mean and the spread of normalised numbers may be from 0 and 1."""
FEWEST_STEPS = 3
Guess = tuple[float, float]
"""A scale and a shift."""


class Normalising:
    def __init__(self, raw: Evidence, undecided: Flags, given: Given) -> None:
        self.raw = raw
        self.undecided = undecided
        self.given = given
        numbers = raw.columns["A"][raw.kinds.checked]
        count = len(numbers)
        self.spread = numbers.std() or np.inf
        offset = abs(numbers.mean()) / self.spread
        # NumPy divides by n, and torch by n - 1.
        stretch = min(abs(self.spread * (count / n) ** 0.5 - 1) for n in (count, count - 1 or 1))
        bound = NEARLY
        if max(offset, stretch) > NEARLY:  # one alone is often chance, unless it is nearly exact
            bound = min(NEARLY, NEARLY**2 + raw.rounding["A"].mean() / self.spread)
        is_possible = count > FEWEST_STEPS and self.spread < np.inf
        self.shifts = bool(is_possible and offset < bound)
        self.scales = bool(is_possible and stretch < bound)

    def guesses(self, adds_values: bool) -> Iterator[Guess]:
        for scale, shift in self._guesses(adds_values) if self.shifts or self.scales else ():
            shift = shift if self.shifts else 0.0
            change = abs(scale - 1) + abs(shift) / self.spread
            if scale > 1e-9 and 1e-5 < change < np.inf:
                yield scale, shift

    def _guesses(self, adds_values: bool) -> Iterator[Guess]:
        """What suits right code; then code with wrong endings; then code with wrong weights."""
        every = np.concatenate([self.raw.steps(kind).sample for kind in KINDS])
        plain = self.raw.unmarked("ordinary")
        decided = every[~self.undecided.take(every)]
        likely = likely_settings(self.raw, self.given)
        tries = [(decided, likely), (plain.sample, likely)]
        if None not in self.given:
            tries.insert(0, (decided, likely[:1]))
        if self.undecided.any():
            tries.append((every, likely))
        for cells, settings in tries:
            if best := self._by_right_formula(cells, settings, adds_values):
                scale, shift, gamma = best
                yield scale, shift
                if self.shifts and self.undecided.any():
                    yield scale, self._agreed_shift(scale, gamma, adds_values)
        if not adds_values:
            yield from self._by_any_formula(plain)

    def _by_right_formula(
        self, cells: Ints, settings: list[tuple[float, float]], adds_values: bool
    ) -> tuple[float, float, float] | None:
        """Least squares at each gamma and lambda. Gives the best one's gamma too."""
        plain = self.raw.kinds.plain
        known = plain["terminated"].take(cells) | np.isfinite(self.raw.columns["V'"].take(cells))
        if known.sum() < FEWEST_STEPS:
            return None
        steps = Steps(self.raw, cells[known], most=len(cells) + 1)
        gammas, lambdas = np.array(settings).T[..., None]
        bootstraps = np.where(plain["terminated"].take(steps.cells), 0.0, steps.term(NEXT_VALUE))
        carries = gammas * lambdas * plain["ordinary"].take(steps.cells)
        next_rows = np.nan_to_num(steps.term(NEXT_ROW))  # unknown only where nothing is carried
        values = carries * next_rows if adds_values else steps.term(VALUE)
        deltas = steps.term(REWARD) + gammas * bootstraps - values
        # Each TD error is scale * by_scale + shift * by_shift.
        by_scale = steps.results() - carries * steps.term(TRACE)
        by_shift = 1 - carries
        targets = deltas if self.scales else deltas - by_scale
        matrices = np.stack([by_scale * self.scales, by_shift * self.shifts], axis=-1)
        found = np.linalg.pinv(matrices) @ targets[..., None]
        errors = np.square((matrices @ found)[..., 0] - targets).sum(axis=1)
        best = (errors <= 1.01 * errors.min() + 1e-20).argmax()  # the likeliest, in a near tie
        scale, shift = found[best, :, 0].tolist()
        return (scale if self.scales else 1.0), shift, gammas[best, 0]

    def _agreed_shift(self, scale: float, gamma: float, adds_values: bool) -> float:
        """Ordinary steps hardly show a shift at gamma * lambda near 1. Take what most endings show."""
        steps = Steps(self.raw, np.flatnonzero(self.undecided))
        values = 0.0 if adds_values else steps.term(VALUE)
        if_stopping = steps.term(REWARD) - values - scale * steps.results()
        shifts = np.concatenate([if_stopping, if_stopping + gamma * steps.term(NEXT_VALUE)])
        shifts = shifts[np.isfinite(shifts)]
        allowed = np.median(steps.tolerance({REWARD: 1, VALUE: 1, "A[t]": scale}))
        agree = np.abs(shifts - shifts[:, None]) <= 2 * allowed
        return float(shifts[agree[agree.sum(axis=1).argmax()]].mean())

    def _by_any_formula(self, steps: Steps) -> Iterator[Guess]:
        """Take it that the reward had a weight of 1 or −1, or else the value."""
        if rough := fitting.fewest_terms(steps):
            varied = {term: weight for term, weight in rough.items() if np.ptp(steps.term(term))}
            units = [term for name in ("r[", "V[") for term in varied if term.startswith(name)]
            scale = 1 / abs(varied[units[0]]) if self.scales and units else 1.0
            carry = sum(weight for term, weight in varied.items() if term.startswith("A"))
            constant = scale * steps.compare(varied).residuals.mean()
            rewards = steps.term(REWARD)
            if not np.ptp(rewards):  # they passed for part of the constant
                constant -= rewards[0]
            yield scale, float(-constant / (1 - carry or 1))
