"""Test one hypothesis about a user's advantages against their numbers.

Each step is checked against the user's own successor: A[t] = delta[t] + carry[t] * A[t + 1]. So
errors do not pile up, a step with an unknown bootstrap spoils no other, and gamma and lambda can
be read off by least squares.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from viz_core.algorithms.gae import Rollout, sum_backwards
from viz_core.algorithms.gae_mistakes import (
    Change,
    Variant,
    next_row,
    run_variant,
    variant_of,
    variant_terms,
)
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.diagnose.precision import Digits

USUAL_GAMMAS = (0.99, 0.9, 0.95, 0.98, 1, 0.97, 0.995, 0.997, 0.999, 0.5)
USUAL_LAMBDAS = (0.95, 0.97, 0.9, 0.8, 1, 0.98, 0.5, 0)
WORST_FIT = 30
"""A best fit that is off by so many times the rounding is not worth testing."""
SAMPLE_ENVS = 8
SAMPLE_EACH = 6


@dataclass(frozen=True)
class Hypothesis:
    """How the user's numbers may have come about."""

    faults: tuple[tuple[str, Change], ...] = ()
    gamma: float = 1.0
    lambda_: float = 1.0
    scale: float = 1.0
    shift: float = 0.0
    """Their numbers, times `scale` plus `shift`, are what the recursion gave."""

    @property
    def ids(self) -> list[str]:
        return [name for name, _ in self.faults]


class Comparison(NamedTuple):
    """How each step compares with what a hypothesis predicts."""

    residuals: Floats
    tolerance: Floats
    wrong: Flags
    unverified: Flags
    """Steps that pass only because the file leaves their bootstrap open."""


@dataclass(frozen=True)
class Evidence:
    """A user's numbers, and how far each may be off through rounding."""

    rollout: Rollout
    theirs: Floats
    """Their advantages."""
    checked: Flags
    """The steps to be checked, which leaves out padding and masked reset steps."""
    ambiguous: Flags
    """Endings that may be either terminated or a time limit."""
    input_rounding: Floats
    bootstrap_rounding: Floats
    output_rounding: Floats

    @classmethod
    def of(
        cls,
        rollout: Rollout,
        theirs: Floats,
        checked: Flags,
        ambiguous: Flags,
        digits: Mapping[str, Digits],
    ) -> Self:
        of_rewards = digits["reward"].rounding(rollout.rewards)
        of_values = digits["value"].rounding(rollout.values)
        of_theirs = digits["advantage"].rounding(theirs)
        # Some faults bootstrap from a neighbouring value in place of the next one.
        candidates = rollout.next_values, rollout.values, next_row(rollout.values, 0.0)
        of_next = np.max([digits["next_value"].rounding(each) for each in candidates], axis=0)
        return cls(rollout, theirs, checked, ambiguous, of_rewards + of_values, of_next, of_theirs)

    def sample(self, suspect: Flags) -> "Evidence":
        """A few steps of each kind, with their neighbours: enough to rule most hypotheses out."""
        if self.theirs.size <= 600:
            return self
        length, width = self.theirs.shape
        *_, terminated, truncated = self.rollout
        kinds = [suspect, terminated, truncated & ~terminated, self.checked]
        spots = [np.flatnonzero(kind) for kind in kinds]
        picked = np.concatenate(
            [each[:: max(1, len(each) // SAMPLE_EACH)][:SAMPLE_EACH] for each in spots]
        )
        envs = list(dict.fromkeys([*(picked % width).tolist(), 0]))[:SAMPLE_ENVS]
        centres = np.append(picked // width, length - 1)
        times = np.unique(np.add.outer(centres, np.arange(-2, 3)).clip(0, length - 1))
        joined = np.diff(times) == 1
        whole = np.append(times[0] == 0, joined) & np.append(joined, True)
        at = np.ix_(times, np.array(envs))
        return Evidence(
            self.rollout.at(*at),
            self.theirs[at],
            self.checked[at] & whole[:, None],
            self.ambiguous[at],
            self.input_rounding[at],
            self.bootstrap_rounding[at],
            self.output_rounding[at],
        )

    def variant(self, hypothesis: Hypothesis) -> Variant:
        return variant_of(self.rollout, (change for _, change in hypothesis.faults))

    def advantages(self, hypothesis: Hypothesis, variant: Variant) -> Floats:
        advantages = hypothesis.scale * self.theirs + hypothesis.shift
        return advantages - self.rollout.values if variant.adds_values else advantages

    def test(self, hypothesis: Hypothesis, variant: Variant | None = None) -> Comparison:
        variant = variant or self.variant(hypothesis)
        deltas, carries = variant_terms(self.rollout, variant, hypothesis.gamma, hypothesis.lambda_)
        theirs = self.advantages(hypothesis, variant)
        residuals = theirs - deltas - np.where(carries > 0, carries * next_row(theirs, 0.0), 0.0)
        own = hypothesis.scale * self.output_rounding
        if variant.integers:
            own += 1
        if variant.adds_values:
            own += self.input_rounding
        tolerance = self.input_rounding + own + carries * next_row(own, 0.0)
        tolerance += np.where(variant.drops & ~self.ambiguous, 0.0, self.bootstrap_rounding)
        if (hypothesis.scale, hypothesis.shift) != (1, 0):
            tolerance *= 3  # the scale and the shift are themselves estimates
        off = np.abs(residuals) > tolerance
        unverified = np.isnan(residuals)
        if (open_ended := off & self.ambiguous & variant.drops).any():
            with_bootstrap = residuals - hypothesis.gamma * self.rollout.next_values
            bootstrapped = ~(np.abs(with_bootstrap) > tolerance)  # true where it is unknown, too
            off &= ~(open_ended & bootstrapped)
            unverified |= open_ended & bootstrapped
        return Comparison(residuals, tolerance, off & self.checked, unverified & self.checked)

    def holds(
        self, hypothesis: Hypothesis, variant: Variant | None = None, whole: bool = False
    ) -> bool:
        """`whole` says that this is not a sample, so the recursion itself can be run."""
        variant = variant or self.variant(hypothesis)
        comparison = self.test(hypothesis, variant)
        if comparison.wrong.any() or not (self.checked & ~comparison.unverified).any():
            return False
        if whole and variant.integers:
            return self._truncated_exactly(hypothesis, variant, comparison)
        return True

    def _truncated_exactly(
        self, hypothesis: Hypothesis, variant: Variant, comparison: Comparison
    ) -> bool:
        """The cast to integers comes either inside the loop or after it."""
        carries = variant_terms(self.rollout, variant, hypothesis.gamma, hypothesis.lambda_)[1]
        residuals = np.where(comparison.unverified, 0, np.nan_to_num(comparison.residuals))
        inside = residuals, self._rounding
        after = (
            sum_backwards(residuals, carries),
            sum_backwards(self._rounding + comparison.unverified, carries),
        )
        for lost, tolerance in (inside, after):
            low, high = (np.trunc(self.theirs - lost + side * tolerance) for side in (-1, 1))
            if ((low <= self.theirs) & (self.theirs <= high))[self.checked].all():
                return True
        return False

    @staticmethod
    def usual(given: tuple[Any, Any]) -> list[tuple[float, float]]:
        gammas = USUAL_GAMMAS if given[0] is None else given[:1]
        return list(product(gammas, USUAL_LAMBDAS if given[1] is None else given[1:]))

    def fitted(
        self, hypothesis: Hypothesis, variant: Variant, given: tuple[Any, Any], normalised: bool
    ) -> Iterator[Hypothesis]:
        """The hypothesis with likely values for whichever of gamma and lambda is None in `given`."""
        pairs = self._least_squares(variant, *given, normalised) if None in given else [given]
        # Least squares is poor on integers, and on numbers both normalised and rounded.
        if None in given and (variant.integers or (normalised and not hypothesis.faults)):
            pairs = self.usual(given) if variant.integers else pairs + self.usual(given)
        for gamma, lambda_ in pairs:
            tuned = replace(hypothesis, gamma=float(gamma), lambda_=float(lambda_))
            if not normalised:
                yield tuned
            elif rescaled := self._rescaled(tuned, variant):
                yield rescaled

    @cached_property
    def _rounding(self) -> Floats:
        return self.input_rounding + self.bootstrap_rounding + self.output_rounding

    def _solve(
        self, target: Floats, *columns: Floats, tolerance: Floats | None = None
    ) -> Floats | None:
        """Least squares over the steps that are fully known; None unless some are left over."""
        tolerance = self._rounding if tolerance is None else tolerance
        matrix = np.stack([*columns, target], axis=-1) / tolerance[..., None]
        matrix = matrix[self.checked & ~self.ambiguous]
        matrix = matrix[np.isfinite(matrix).all(axis=1)]
        if len(matrix) < len(columns) + 2:
            return None
        return np.linalg.lstsq(matrix[:, :-1], matrix[:, -1], rcond=1e-10)[0]

    def _least_squares(
        self, variant: Variant, gamma: Any, lambda_: Any, normalised: bool
    ) -> list[tuple[float, float]]:
        rollout = self.rollout
        bootstraps = np.where(variant.drops, 0.0, variant.next_values)
        carried = np.where(variant.cuts, 0.0, next_row(np.ones_like(rollout.values), 0.0))
        following = carried * next_row(self.theirs, 0.0)
        if variant.adds_values:
            plain = rollout.rewards
            added = carried * next_row(rollout.values, 0.0)
        else:
            plain = rollout.rewards - rollout.values
            added = np.zeros_like(carried)
        if normalised:
            extra = [added] if variant.adds_values else []
            found = self._solve(
                plain, -bootstraps, -following, self.theirs, np.ones_like(plain), carried, *extra
            )
            if found is None or found[2] <= 0:
                return []
            discount = found[0]
            decay = found[1] / found[2]
        else:
            found = self._solve(self.theirs - plain, bootstraps, following - added)
            if found is None:
                return []
            discount, decay = found
            left = self.theirs - plain - discount * bootstraps - decay * (following - added)
            misfit = np.abs(left) / self._rounding
            if np.nanmean(misfit[self.checked & ~self.ambiguous]) > WORST_FIT:
                return []
        if variant.undiscounted or not np.nan_to_num(bootstraps).any():  # only the product shows
            discount = decay / lambda_ if lambda_ else 1.0
        if not (-0.05 < discount < 1.05 and -0.05 < decay < 1.05):
            return []
        return _rounded_settings(discount, decay, gamma, lambda_)

    def _rescaled(self, hypothesis: Hypothesis, variant: Variant) -> Hypothesis | None:
        """Residuals are linear in the scale and the shift, so three tests give both."""
        base, scaled, shifted = (
            self.test(replace(hypothesis, scale=scale, shift=shift), variant).residuals
            for scale, shift in ((0, 0), (1, 0), (0, 1))
        )
        tolerance = None
        for _ in range(2):  # the second pass knows the scale, and so how far to trust each step
            found = self._solve(-base, scaled - base, shifted - base, tolerance=tolerance)
            if found is None or found[0] <= 1e-9:
                return None
            hypothesis = replace(hypothesis, scale=float(found[0]), shift=float(found[1]))
            tolerance = self.test(hypothesis, variant).tolerance
        return hypothesis

    def right(self, gamma: float, lambda_: float, next_values: Floats) -> Floats:
        """The right advantages; NaN wherever one would need a next value that is unknown."""
        variant = variant_of(self.rollout._replace(next_values=next_values))
        unknown = np.isnan(variant.next_values) & ~variant.drops
        variant = variant._replace(next_values=np.nan_to_num(variant.next_values))
        result = run_variant(self.rollout, variant, gamma, lambda_)
        needs_unknown = sum_backwards(unknown.astype(float), result.carries) > 1e-9
        return np.where(needs_unknown, np.nan, result.advantages)


def _rounded_settings(
    discount: float, decay: float, gamma: float | None, lambda_: float | None
) -> list[tuple[float, float]]:
    """The fitted gamma and gamma * lambda as settings, shortest first. A given one is kept."""
    pairs = []
    for places in (2, 3, 4, 9):
        their_gamma = round(min(max(discount, 0), 1), places) if gamma is None else gamma
        if lambda_ is not None:
            their_lambda = lambda_
        elif their_gamma == 0:
            their_lambda = 0
        else:
            their_lambda = round(min(max(decay / their_gamma, 0), 1), places)
        pairs.append((their_gamma, their_lambda))
    return list(dict.fromkeys(pairs))
