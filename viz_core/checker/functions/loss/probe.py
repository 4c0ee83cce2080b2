"""Batches with all six cases of the clip, and what a user's PPO loss does with them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from viz_core.algorithms.clip_mistakes import Batch
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.functions.binding import TORCH
from viz_core.checker.functions.loss.calls import Call, Crash

USUAL_EPSILON = 0.2
LARGEST_EPSILON = 0.9
"""The probe's farthest ratios lie outside any band up to this."""


def probe(epsilon: float, seed: int = 0) -> Batch:
    """Good and bad actions at ratios below, within and above the band, and close to its edges.

    Seed 0 gives round advantages, for the table. Any other gives a larger and less regular batch.
    """
    below = [0.625 * (1 - epsilon), 1 - 1.05 * epsilon, 0.05]
    within = [1 + epsilon / 2, 1, 1 - 0.95 * epsilon, 1 + 0.95 * epsilon]
    above = [1.25 * (1 + epsilon), 1 + 1.05 * epsilon, 2.9]
    ratios = np.tile(below + within + above, 2)
    advantages = np.array([1, 2, 3, 1, 4, 2, 3, 1, 2, 3, -1, -3, -2, -1, -2, -1, -2, -1, -2, -3.0])
    random = np.random.default_rng(seed)
    if seed:
        order = random.permutation(np.tile(np.arange(len(ratios)), 2))
        sizes = random.permutation(np.geomspace(0.05, 4.5, len(order))).round(2)
        ratios = ratios[order]
        advantages = np.sign(advantages[order]) * sizes
    old_probs = random.uniform(0.05, 0.33, len(ratios))
    return Batch(ratios, advantages, epsilon, np.log(old_probs))


SCOUT = probe(USUAL_EPSILON)


class Outcome(NamedTuple):
    """In units of one sample, whether the function sums or averages."""

    mean: float
    slopes: Floats


@dataclass(frozen=True)
class Conventions:
    """Choices that differ between right implementations."""

    reduction: str
    """ "mean", "sum" or "none". A wrong function may be only nearer to one than to the others."""
    centres: bool
    ddof: int | None
    """That of the standard deviation that the advantages are divided by, if they are."""

    @property
    def normalises(self) -> bool:
        return self.centres or self.ddof is not None

    def applied(self, batch: Batch) -> Batch:
        """With the advantages that the function goes on to use."""
        advantage = batch.advantage - batch.advantage.mean() if self.centres else batch.advantage
        if self.ddof is not None:
            advantage = advantage / advantage.std(ddof=self.ddof)
        return batch._replace(advantage=advantage)


def conventions_of(call: Call) -> Conventions:
    """Each shows in what leaves the result unchanged, whether or not the formula is right."""

    batches = [SCOUT, probe(USUAL_EPSILON, seed=1)]  # with one, a result might be 0 by chance

    def results(change: Callable[[Batch], Batch]) -> Floats:
        return np.array([call.values(change(batch)).mean() for batch in batches])

    def with_advantages(change: Callable[[Floats], Floats]) -> Floats:
        return results(lambda batch: batch._replace(advantage=change(batch.advantage)))

    def is_unchanged(other: Floats) -> bool:
        return bool(norm(other - once) <= 2e-3 * norm(once) + 1e-6)

    once = results(lambda batch: batch)
    twice = results(lambda batch: _rows(batch, 2 * list(range(len(batch.ratio)))))
    is_scalar = call.values(SCOUT).size == 1
    sums = is_scalar and norm(twice - 2 * once) < norm(twice - once)
    reduction = "sum" if sums else "mean" if is_scalar else "none"
    if is_unchanged(with_advantages(lambda advantage: advantage[::-1] ** 3)):  # it ignores them
        return Conventions(reduction, centres=False, ddof=None)
    centres = is_unchanged(with_advantages(lambda advantage: advantage + 1))
    if not is_unchanged(with_advantages(lambda advantage: advantage * 2)):
        return Conventions(reduction, centres, ddof=None)
    # Repeating a batch leaves its standard deviation as it was only with ddof 0.
    return Conventions(reduction, centres, 0 if is_unchanged(twice / 2 if sums else twice) else 1)


def _rows(batch: Batch, rows: list[int]) -> Batch:
    return Batch(batch.ratio[rows], batch.advantage[rows], batch.epsilon, batch.old_log_prob[rows])


@dataclass(frozen=True)
class Meter:
    """Measures a function, given its conventions."""

    call: Call
    conventions: Conventions

    def mean(self, batch: Batch) -> float:
        return float(self.call.values(batch).mean()) / self._summed(batch)

    def outcome(self, batch: Batch) -> Outcome:
        slopes = self.call.gradient(batch) * len(batch.ratio) / self._summed(batch)
        return Outcome(self.mean(batch), slopes)

    def _summed(self, batch: Batch) -> int:
        return len(batch.ratio) if self.conventions.reduction == "sum" else 1

    def per_sample(self, batch: Batch) -> Floats | None:
        """The function's own value for each sample, if it returns them."""
        values = self.call.values(batch).ravel()
        return values if len(values) == len(batch.ratio) else None

    def shares(self, batch: Batch, sign: int) -> Floats:
        """Each sample's value."""
        if (own := self.per_sample(batch)) is not None:
            return own
        if not self.conventions.normalises:
            return self.alone(self.mean, batch)
        # One advantage alone cannot be normalised. But at ratio 1 a sample is worth its A.
        each = np.eye(len(batch.ratio), dtype=bool)
        others = [self.mean(batch._replace(ratio=np.where(one, 1, batch.ratio))) for one in each]
        base = sign * self.conventions.applied(batch).advantage
        return base + (self.mean(batch) - np.array(others)) * len(each)

    def alone(self, measure: Callable[[Batch], float], batch: Batch) -> Floats:
        """With each sample as a batch of its own."""
        samples = range(len(batch.ratio))
        try:
            return np.array([measure(_rows(batch, [i])) for i in samples])
        except Crash:  # as when squeeze() takes away the only axis
            return np.array([measure(_rows(batch, [i, i])) for i in samples])

    def mixes_samples(self, batch: Batch) -> bool:
        """Whether its one result is something else than a mean or sum of a term for each sample."""
        whole = self.mean(batch)
        if self.per_sample(batch) is not None or not np.isfinite(whole):
            return False
        parts = self.shares(batch, sign=0).mean()
        if self.conventions.normalises:
            parts += self.mean(batch._replace(ratio=np.ones_like(batch.ratio)))
        return not self.same_values(parts, whole)

    def same_values(self, yours: Floats | float, right: Floats | float) -> Flags:
        """To single precision, and to the small number that guards a division by the spread."""
        tolerance = 1e-4 if self.conventions.ddof is None else 1e-3
        return np.isclose(yours, right, rtol=tolerance, atol=tolerance)

    def same_slopes(self, yours: Floats, right: Floats, batch: Batch) -> Flags:
        tolerance = 1e-3 if self.call.kind == TORCH else 5e-3
        return np.isclose(yours * batch.ratio, right * batch.ratio, rtol=tolerance, atol=tolerance)

    def same(self, yours: Outcome, right: Outcome, batch: Batch) -> bool:
        if not self.same_values(yours.mean, right.mean):
            return False
        return bool(self.same_slopes(yours.slopes, right.slopes, batch).all())
