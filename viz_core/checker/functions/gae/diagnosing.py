"""Hand a wrong function's numbers to the checker, so that it can recover their formula."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from viz_core.algorithms.gae import estimate
from viz_core.algorithms.gae_formula import Formula
from viz_core.algorithms.gae_mistakes import ENDINGS, Mistake
from viz_core.checker.checking import check
from viz_core.checker.diagnose.check_gae import ADVICE
from viz_core.checker.functions.gae.comparing import (
    Columns,
    is_close,
    meanings,
    right_rollout,
    settings_of,
    unnormalised,
    without_time_limits,
)
from viz_core.checker.functions.gae.misplacing import misplaced
from viz_core.checker.functions.gae.reading import GLANCE, Probe, Reading, Run
from viz_core.checker.report import Finding, Report, first_of
from viz_core.errors import Refusal
from viz_core.numerals import num, told_apart

ENVS = 96
"""Enough for each way in which a first and a last row can end."""
COLUMNS = ("reward", "value", "next_value", *ENDINGS)
WRONG_NORMALISING = Mistake(
    "Wrong normalising",
    "computes the right advantages, but does not bring them to mean 0 and spread 1",
    "Write (advantages - advantages.mean()) / (advantages.std() + 1e-8).",
)


def for_diagnosis(reading: Reading, probe: Probe) -> Run:
    run = reading.run(probe._replace(envs=ENVS))
    if run.width < run.rollout.rewards.shape[1] and run.is_finite and _is_normalised(run):
        # Each call has a scale of its own, so only one can be used.
        return reading.run(probe._replace(steps=1000, envs=1))
    return run


def least_wrong(runs: Sequence[Run]) -> tuple[Report, Run]:
    """The report with the fewest wrong terms. One long call has too few first and last steps to
    be sure of, so it yields to a batch."""

    def size(pair: tuple[Report, Run]) -> tuple[bool, bool, int]:
        report, run = pair
        wrong_terms = sum(cell.differs for contrast in report.contrasts for cell in contrast.cells)
        return report.verdict != "fault", run.rollout.rewards.shape[1] == 1, wrong_terms

    reports = ((_diagnosed(run, columns), run) for run in runs for columns in _likeliest(run))
    return min(reports, key=size)


def checked(run: Run, columns: Columns, settings: dict[str, float], stops: bool) -> Report:
    """`stops` says that it treats time limits as terminations, and may. They are then checked as
    terminations, and the formula says of both what it says of one."""
    rollout = without_time_limits(run.rollout) if stops else run.rollout
    arrays = dict(zip(COLUMNS, rollout, strict=True)) | columns
    report = check(arrays, gamma=settings.get("gamma"), lambda_=settings.get("lambda"))
    if not (stops and report.formula):
        return report
    formula: Formula = {}
    for kind, weights in report.formula.items():
        words = (ENDINGS if word in ENDINGS else [word] for word in re.split(r"\b", kind))
        formula |= {"".join(each): weights for each in product(*words)}
    return replace(report, formula=formula)


def _diagnosed(run: Run, columns: Columns) -> Report:
    stops = run.reading.convention.lacks_final_values and _stops_at_time_limits(run)
    settings = settings_of(run, columns) if run.reading.claims.literals else run.settings
    if rescaled := _wrongly_normalised(run, columns, stops):
        return rescaled
    values = run.rollout.values
    if moved := misplaced(columns, _right(run, columns), values, settings_of(run, columns)):
        return moved
    # The checker of files refuses numbers that are vast, and allows for what a file leaves unsaid.
    with suppress(Refusal):
        report = checked(run, columns, settings, stops)
        if report.verdict == "fault":
            return report
        if report.verdict == "mismatch":
            notes = [note for note in report.notes if note != ADVICE]
            return replace(report, notes=[*_mismatch(run, columns).notes, *notes])
    return _mismatch(run, columns)


def _stops_at_time_limits(run: Run) -> bool:
    """Just as it does at terminations."""
    merged = run.reading.run_on(without_time_limits(run.rollout), run.settings, run.width)
    return merged.has_numbers_of(run)


def _likeliest(run: Run) -> list[Columns]:
    """What a lone array may be; or of several, which are the advantages and which the returns."""
    options = [_before_normalising(run, columns) for columns in meanings(run)]
    if len(options[0]) == 1:
        return options
    return [min(options, key=lambda columns: _distance(run, columns))]


def _before_normalising(run: Run, columns: Columns) -> Columns:
    """Beside returns, normalised advantages may prove to be the right ones, or returns less values."""
    if len(columns) == 2:
        for raw in _right(run, columns)["advantage"], columns["return"] - run.rollout.values:
            if undone := unnormalised(columns["advantage"], raw, run.width):
                return columns | {"advantage": undone[1]}
    return columns


def _distance(run: Run, columns: Columns) -> tuple[bool, bool, float]:
    """One of the two may be right. If not, the returns may still be advantages plus values."""
    right = _right(run, columns)
    return (
        not any(is_close(columns[name], right[name]) for name in columns),
        not is_close(columns["return"], columns["advantage"] + run.rollout.values),
        sum(np.median(np.abs(columns[name] - right[name])) for name in columns),
    )


def _right(run: Run, columns: Columns) -> Columns:
    settings = settings_of(run, columns)
    right = estimate(right_rollout(run), settings["gamma"], settings["lambda"])
    return {"advantage": right.advantages, "return": right.returns}


def _is_normalised(run: Run) -> bool:
    for column in _likeliest(run)[0].values():
        calls = column.reshape(len(column), -1, run.width)
        is_centred = np.allclose(calls.mean(axis=(0, 2)), 0, atol=1e-3)
        is_scaled = np.allclose(calls.std(axis=(0, 2)), 1, atol=0.05)
        if calls.any() and (is_centred or is_scaled):
            return True
    return False


def _wrongly_normalised(run: Run, columns: Columns, stops: bool) -> Report | None:
    """The right advantages, at a scale or a shift that depends on the rollout, as no formula's does."""
    line = _line(run, columns)
    if line is None:
        return None
    other = run.reading.run(GLANCE)
    lines = [_line(other, each) for each in meanings(other) if other.is_finite]
    if all(
        each is None or np.allclose(each, line, atol=1e-3 * np.abs(line).max()) for each in lines
    ):
        return None
    right = _right(run, columns)["advantage"]
    if unnormalised(columns["advantage"], right, run.width):
        return None
    report = checked(run, {"advantage": right}, settings_of(run, columns), stops)
    own = right[:, : run.width]
    numbers = float(columns["advantage"][0, 0]), float((own[0, 0] - own.mean()) / own.std())
    words = WRONG_NORMALISING.title, WRONG_NORMALISING.does, WRONG_NORMALISING.fix
    finding = Finding("wrong-normalising", *words, 0, "0", 0, "step 0", *numbers, "advantage")
    note = f"The advantages are normalised so: times {num(line[0], 4)}, plus {num(line[1], 4)}."
    return replace(report, verdict="fault", findings=[finding], notes=[note], doubts=[])


def _line(run: Run, columns: Columns) -> tuple[float, float] | None:
    """The scale and the shift that turn the right advantages into those of the first call."""
    if "advantage" not in columns:
        return None
    theirs = columns["advantage"][:, : run.width].ravel()
    right = _right(run, columns)["advantage"][:, : run.width].ravel()
    scale, shift = np.polyfit(right, theirs, 1)
    return (scale, shift) if np.ptp(theirs) and is_close(theirs, scale * right + shift) else None


def _mismatch(run: Run, columns: Columns) -> Report:
    right = _right(run, columns)
    name = min(columns, key=lambda name: is_close(columns[name], right[name]))
    errors = np.abs(columns[name] - right[name])
    t, env = first_of(errors >= min(errors.max(), 1e-3 * np.abs(right[name]).max()))
    yours, ours = told_apart(columns[name][t, env], right[name][t, env], digits=6)
    when = " before normalising" if _is_normalised(run) else ""
    note = f"At step {t} of env {env} you have {name} {yours}, where {ours} is right{when}."
    settings = settings_of(run, columns)
    return Report(
        "mismatch", "returns" if name == "return" else "advantages", settings, notes=[note]
    )
