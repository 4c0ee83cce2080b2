"""Check a rollout: read it, then diagnose its advantages or its n-step tuples."""

import math
from dataclasses import replace

import numpy as np

from viz_core.algorithms import inputs
from viz_core.algorithms.gae import Rollout
from viz_core.checker import probe
from viz_core.checker.diagnose.check_gae import check_gae
from viz_core.checker.diagnose.check_nstep import check_nstep
from viz_core.checker.diagnose.check_ratio import with_ratio_checked
from viz_core.checker.read.reading import Source, read
from viz_core.checker.recording import LONGEST_WINDOW, Recording
from viz_core.checker.report import Doubt, Report, first_of
from viz_core.errors import Refusal
from viz_core.numerals import exact

RESULTS = {"advantage", "return", "nstep_return"}
PROBE_AT_GAMMA_1 = Doubt(
    f"you ran the probe with gamma 1 and lambda {exact(probe.GAMMA * probe.LAMBDA)}",
    "Give your gamma and check again.",
)


def check(
    rollout: Source | Recording,
    *,
    gamma: float | None = None,
    lambda_: float | None = None,
    n: int | None = None,
) -> Report:
    """Check the advantages or n-step tuples in a file or in a mapping of arrays.

    Settings that are left out are taken from the file, or else recovered from the numbers. A
    rollout with both kinds of column has its advantages checked, or its tuples if `n` is given.
    """
    gamma, lambda_, n = checked_settings(gamma, lambda_, n)
    recording = rollout if isinstance(rollout, Recording) else read(rollout)
    refuse_unfilled(recording)
    columns = recording.numbers
    notes = _overruled(recording, {"gamma": gamma, "lambda": lambda_, "n": n})
    of_tuples = "nstep_return" in columns and (n or "advantage" not in columns)
    gamma, lambda_, n = recording.given(gamma, lambda_, n)
    if of_tuples:
        report = check_nstep(recording, gamma, n)
    else:
        report = check_gae(recording, gamma, lambda_)
        if gamma is None and lambda_ is None and probe.is_probe(recording.rollout):
            report = _on_probe(recording, report)
        if "nstep_return" in columns:
            notes.append("The n-step tuples were not checked: give n for that.")
    outcome = {report.verdict, *report.faults}
    doubts = [
        Doubt(guess.other, guess.settled_by)
        for guess in recording.guesses
        if outcome.intersection(guess.matters)
    ]
    report = replace(report, notes=[*report.notes, *notes], doubts=[*report.doubts, *doubts])
    return with_ratio_checked(report, recording)


def checked_settings(
    gamma: float | None, lambda_: float | None, n: int | None
) -> tuple[float | None, float | None, int | None]:
    return (
        None if gamma is None else inputs.number("gamma", gamma, 0, 1),
        None if lambda_ is None else inputs.number("lambda_", lambda_, 0, 1),
        None if n is None else inputs.whole("n", n, 1, LONGEST_WINDOW),
    )


def _on_probe(recording: Recording, recovered: Report) -> Report:
    """The probe without its settings. It may have been run with them, or with the student's own."""
    gamma, lambda_ = recovered.settings["gamma"], recovered.settings["lambda"]
    lacks_gamma = gamma == 1 and math.isclose(lambda_, probe.GAMMA * probe.LAMBDA)
    if recovered.verdict != "mismatch" and not lacks_gamma:
        return recovered
    report = check_gae(recording, probe.GAMMA, probe.LAMBDA)
    if report.verdict == "mismatch":
        return recovered
    note = f"This is the probe, whose gamma is {probe.GAMMA} and lambda {probe.LAMBDA}."
    doubts = [PROBE_AT_GAMMA_1] if lacks_gamma else []
    return replace(report, doubts=[*report.doubts, *doubts], notes=[*report.notes, note])


def _overruled(recording: Recording, callers: dict[str, float | None]) -> list[str]:
    return [
        f"You gave {name} {exact(yours)}, which is used in place of the file's {exact(value)}."
        for name, value in recording.settings.items()
        if (yours := callers[name]) is not None and yours != value
    ]


def refuse_unfilled(recording: Recording) -> None:
    """A file that has a column for the user's results must have some in it."""
    if not recording.numbers.keys() & RESULTS:
        for role in sorted(recording.empty & RESULTS):
            recording.need(role)


def completed(recording: Recording) -> Rollout:
    """The rollout with every next value that GAE needs; missing ones come from its results."""
    recording.need("value")
    rollout = recording.rollout

    def lacking() -> inputs.Flags:
        return np.isnan(rollout.next_values) & ~rollout.terminated

    if lacking().any() and recording.numbers.keys() & {"advantage", "return"}:
        report = check_gae(recording, None, None)
        if report.next_values is not None:
            rollout = rollout._replace(next_values=report.next_values)
        if report.terminations is not None:  # a last row that turned out to end its episode
            rollout = rollout._replace(terminated=rollout.terminated | report.terminations)
    if lacking().any():
        raise Refusal(
            f"The next_value at {recording.where(*first_of(lacking()))} is needed and missing: a "
            "time limit, and a last row that is not terminated, bootstrap from the state that they "
            "reach."
        )
    return rollout
