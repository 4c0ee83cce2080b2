"""Check a rollout: read it, then diagnose its advantages or its n-step tuples."""

from dataclasses import replace

import numpy as np

from viz_core.algorithms import inputs
from viz_core.algorithms.gae import Rollout
from viz_core.checker.diagnose.check_gae import check_gae
from viz_core.checker.diagnose.check_nstep import LONGEST_WINDOW, check_nstep
from viz_core.checker.read.reading import Source, read
from viz_core.checker.recording import Recording
from viz_core.checker.report import Report, first_of
from viz_core.errors import Refusal

RESULTS = {"advantage", "nstep_return"}


def check(
    rollout: Source | Recording,
    *,
    gamma: float | None = None,
    lambda_: float | None = None,
    n: int | None = None,
) -> Report:
    """Check the advantages or n-step tuples in a file or in a mapping of arrays.

    Settings that are left out are recovered from the numbers. A rollout with both kinds of column
    has its advantages checked, or its tuples if `n` is given.
    """
    gamma = None if gamma is None else inputs.number("gamma", gamma, 0, 1)
    lambda_ = None if lambda_ is None else inputs.number("lambda_", lambda_, 0, 1)
    n = None if n is None else inputs.whole("n", n, 1, LONGEST_WINDOW)
    recording = rollout if isinstance(rollout, Recording) else read(rollout)
    refuse_unfilled(recording)
    columns = recording.numbers
    if "nstep_return" in columns and (n or "advantage" not in columns):
        return check_nstep(recording, gamma, n)
    report = check_gae(recording, gamma, lambda_)
    if "nstep_return" in columns:
        return replace(
            report, notes=[*report.notes, "The n-step tuples were not checked: give n for that."]
        )
    return report


def refuse_unfilled(recording: Recording) -> None:
    """A file that has a column for the user's results must have some in it."""
    if not recording.numbers.keys() & RESULTS:
        for role in sorted(recording.empty & RESULTS):
            recording.need(role)


def completed(recording: Recording) -> Rollout:
    """The rollout with every next value that GAE needs; missing ones come from its advantages."""
    recording.need("value")
    rollout = recording.rollout

    def lacking() -> inputs.Flags:
        return np.isnan(rollout.next_values) & ~rollout.terminated

    if lacking().any() and "advantage" in recording.numbers:
        implied = check_gae(recording, None, None).next_values
        rollout = rollout if implied is None else rollout._replace(next_values=implied)
    if lacking().any():
        raise Refusal(
            f"The next_value at {recording.where(*first_of(lacking()))} is needed and missing: a "
            "time limit, and a last row that is not terminated, bootstrap from the state that they "
            "reach."
        )
    return rollout
