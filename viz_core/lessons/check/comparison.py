"""A whole rollout's right numbers beside the visitor's, from which the players get a few steps.

The right numbers are worked out here, since a step's advantage may need thousands of later steps.
"""

from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms.gae import Rollout, estimate, sum_backwards
from viz_core.algorithms.gae_formula import next_row
from viz_core.algorithms.inputs import Flags, Floats, Ints
from viz_core.checker.diagnose.reset_steps import ResetSteps
from viz_core.checker.recording import Recording
from viz_core.checker.report import Report
from viz_core.lessons.gae import unknowns
from viz_core.lessons.gae.yours import Kind

NEGLIGIBLE = 1e-9
"""What counts for less than this in an advantage changes none of its digits."""
SINGLE_PRECISION = 1e-6
NOWHERE = -1


class Advantages(NamedTuple):
    """`(T, B)` arrays, or `(T,)` for some steps of one environment."""

    right: Floats
    """NaN where one needs a next value that is unknown."""
    yours: Floats
    residuals: Floats
    """What each step adds to the gap between the two, beyond what it inherits."""
    sources: Ints
    """For each of theirs that is wrong, the nearest step at which an error arises."""
    trusted: Flags
    """The steps whose next value is worked out from the visitor's results."""

    def at(self, *index: Any) -> "Advantages":
        return Advantages._make(array[index] for array in self)


def as_checked(recording: Recording, report: Report | None) -> Rollout:
    """The rollout, with what the file leaves open filled in as the checker did."""
    rollout = recording.rollout
    if report is None:
        return rollout
    taken = {
        "next_values": report.next_values,
        "terminated": report.terminations,
        "truncated": report.time_limits,
    }
    settled: dict[str, Any] = {name: each for name, each in taken.items() if each is not None}
    return rollout._replace(**settled)


def kind_of(recording: Recording, report: Report | None) -> Kind:
    """What the player's numbers are made from."""
    if report is None or report.advantages is None:
        return "advantages"
    if report.subject == "returns":
        return "returns"
    given = recording.numbers["advantage"]
    differences = np.abs(report.advantages - given) > NEGLIGIBLE * np.abs(given)
    return "normalised" if differences[recording.present].any() else "advantages"


def advantages(
    recording: Recording, report: Report | None, gamma: float, lambda_: float
) -> Advantages:
    rollout = as_checked(recording, report)
    result = estimate(unknowns.filled(rollout), gamma, lambda_)
    needed = unknowns.lacking(rollout) & (gamma > 0)
    is_unknown = unknowns.weight_of(needed, result.carries) > NEGLIGIBLE
    right = np.where(is_unknown, np.nan, result.advantages)
    trusted = np.isnan(recording.rollout.next_values) & ~rollout.terminated
    trusted &= ~unknowns.lacking(rollout)
    if report is None or report.advantages is None or report.wrong is None:
        blank = np.full_like(right, np.nan)
        return Advantages(right, blank, blank, np.full(right.shape, NOWHERE), trusted)
    resets = ResetSteps(recording, recording.numbers.get("advantage", report.advantages))
    yours = np.where(resets.masked, np.nan, report.advantages)
    gaps = np.nan_to_num(yours) - result.advantages
    added = gaps - result.carries * next_row(gaps, 0.0)
    errors = sum_backwards(np.where(report.wrong, added, 0.0), result.carries)
    # An inherited error shows until it has faded into the rounding.
    shows = report.wrong | (np.abs(gaps - errors) < np.abs(errors))
    if is_unknown.any():
        shows |= is_unknown & (unknowns.weight_of(report.wrong, result.carries) > NEGLIGIBLE)
    shows &= ~np.isclose(yours, right, rtol=SINGLE_PRECISION, atol=0)
    sources = np.where(shows, _next_marked(report.wrong) + recording.offsets, NOWHERE)
    residuals = np.where(needed | resets.masked, np.nan, added)
    return Advantages(right, yours, residuals, sources, trusted)


def _next_marked(marked: Flags) -> Ints:
    """For each step, the time of the first marked one from there on."""
    times = np.arange(len(marked))[:, None]
    return np.minimum.accumulate(np.where(marked, times, len(marked))[::-1])[::-1]
