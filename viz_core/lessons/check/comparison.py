"""A whole rollout's right numbers beside the visitor's, from which the players get a few steps.

The right numbers are worked out here, since a step's advantage may need thousands of later steps.
"""

from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms.gae import Rollout, estimate
from viz_core.algorithms.gae_mistakes import next_row
from viz_core.algorithms.inputs import Flags, Floats, Ints
from viz_core.checker.recording import Recording
from viz_core.checker.report import Report
from viz_core.lessons.gae import unknowns
from viz_core.lessons.gae.yours import Kind

NEGLIGIBLE = 1e-9
"""What counts for less than this in an advantage changes none of its digits."""
NOWHERE = -1


class Advantages(NamedTuple):
    """`(T, B)` arrays, or `(T,)` for some steps of one environment."""

    right: Floats
    """NaN where one needs a next value that is unknown."""
    yours: Floats
    sources: Ints
    """For each of theirs that is wrong, the nearest step at which an error arises."""
    trusted: Flags
    """The steps whose next value is worked out from the visitor's results."""

    def at(self, *index: Any) -> "Advantages":
        return Advantages._make(array[index] for array in self)


def as_checked(recording: Recording, report: Report | None) -> Rollout:
    """The rollout, with what the file leaves open filled in as the checker did."""
    rollout = recording.rollout
    if report is None or report.next_values is None:
        return rollout
    return rollout._replace(next_values=report.next_values)


def kind_of(recording: Recording, report: Report | None) -> Kind:
    """What the player's numbers are made from."""
    if report is None or report.advantages is None:
        return "advantages"
    if "advantage" not in recording.numbers:
        return "returns"
    as_given = np.allclose(report.advantages, recording.numbers["advantage"], equal_nan=True)
    return "advantages" if as_given else "normalised"


def advantages(
    recording: Recording, rollout: Rollout, report: Report | None, gamma: float, lambda_: float
) -> Advantages:
    result = estimate(unknowns.filled(rollout), gamma, lambda_)
    needed = unknowns.lacking(rollout) & (gamma > 0)
    is_unknown = unknowns.weight_of(needed, result.carries) > NEGLIGIBLE
    right = np.where(is_unknown, np.nan, result.advantages)
    trusted = unknowns.lacking(recording.rollout) & ~unknowns.lacking(rollout)
    if report is None or report.subject == "n-step tuples":
        return Advantages(
            right, np.full_like(right, np.nan), np.full(right.shape, NOWHERE), trusted
        )
    yours = recording.numbers["advantage"] if report.advantages is None else report.advantages
    gaps = yours - result.advantages
    arises = np.abs(gaps - result.carries * next_row(gaps, 0.0)) > 1e-4
    return Advantages(right, yours, _sources(recording, arises, result.carries), trusted)


def _sources(recording: Recording, arises: Flags, carries: Floats) -> Ints:
    inherits = unknowns.weight_of(arises, carries) > NEGLIGIBLE
    times = np.arange(len(arises))[:, None]
    nearest = np.minimum.accumulate(np.where(arises, times, len(arises))[::-1])[::-1]
    return np.where(inherits, nearest + recording.offsets, NOWHERE)
