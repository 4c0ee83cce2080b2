"""Put what a GAE function was found to do into a report."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from viz_core.checker.functions.binding import own_line
from viz_core.checker.functions.failure import Failure
from viz_core.checker.functions.gae.comparing import (
    Fit,
    fit,
)
from viz_core.checker.functions.gae.conventions import Bootstrap, excuses
from viz_core.checker.functions.gae.diagnosing import checked, for_diagnosis, least_wrong
from viz_core.checker.functions.gae.reading import FRACTIONS, GLANCE, Probe, Reading, Run, Unusable
from viz_core.checker.report import Doubt, Report, first_of
from viz_core.numerals import exact

BOOTSTRAP_IN_REWARD = (
    "Your function is not given the final observation's value, so at a time limit it can only stop, "
    "without a bootstrap. That is right only if the caller has added gamma * V(final observation) "
    "to that step's reward, as Stable-Baselines3 does."
)
ONLY_FLOATS = Doubt(
    "it is only ever given float rewards, on which it is right",
    "It was passed integer rewards here, as some environments give.",
)


def match(found: Fit, others: Sequence[Reading], notes: list[str], doubts: list[Doubt]) -> Report:
    """`others` are further readings under which the function is right."""
    reading = found.run.reading
    report = checked(
        found.run, found.columns, found.settings, reading.convention.lacks_final_values
    )
    also = (
        f"It is right too with the shape {other.packing.layout}."
        if other.convention == reading.convention
        else f"It is right too where {other.convention}."
        for other in others
    )
    return replace(
        report,
        notes=[*_conventions_found(found), *notes, *_limits(reading), *report.notes],
        doubts=[*_doubts(found), *doubts],
        understood=[str(reading), *also],
        source="Function",
    )


def _conventions_found(found: Fit) -> Iterator[str]:
    if found.normalising:
        yield f"The advantages are {found.normalising}."
    if found.other_targets:
        yield f"Beside them it hands back {found.other_targets}, not advantages plus values."
    if fixed := [name for name in found.settings if name not in found.run.reading.binding.names]:
        yield f"Fixed in your function, and found in its numbers: {' and '.join(fixed)}."


def _limits(reading: Reading) -> Iterator[str]:
    convention = reading.convention
    if not convention.flags:
        yield "Your function takes no flags, so it is right only for one episode at a time."
    elif not convention.knows_time_limits:
        yield (
            "With one flag, your function cannot tell time limits from terminations. If your "
            "episodes have a time limit, add gamma * V(final observation) to that step's reward."
        )
    if convention.bootstrap in (Bootstrap.ZERO, Bootstrap.FLAGGED):
        yield (
            "Nothing is bootstrapped after the last step. That is wrong for a batch that stops in "
            "the middle of an episode."
        )


def _doubts(found: Fit) -> Iterator[Doubt]:
    run = found.run
    reading = run.reading
    if reading.convention.lacks_final_values:
        yield Doubt("it treats a time limit as terminal", BOOTSTRAP_IN_REWARD)
    if 0 in run.results and "advantage" not in found.columns and not reading.claims.is_in_name:
        yield Doubt(
            "it is meant to hand back advantages, and adds the values by mistake",
            "It is right if its caller subtracts the values before the policy loss.",
        )
    if "done_mask" in reading.convention.flags:
        flag = reading.convention.flags["done_mask"]
        yield Doubt(
            "it has its mask the wrong way round",
            f"It is right if {reading.binding.names['done_mask']} {flag}.",
        )
    if "gamma" not in run.settings and found.settings["gamma"] == 1 > found.settings["lambda"]:
        yield Doubt("it leaves gamma out of the TD error", "Give gamma to settle it.")


def failure(readings: Sequence[Reading], probe: Probe, note: str | None = None) -> Failure:
    """What the function computes, under the reading that makes it least wrong.

    `note` says where it was right.
    """
    with np.errstate(all="ignore"):
        runs = [for_diagnosis(reading, probe) for reading in readings]
        if not (finite := [run for run in runs if run.is_finite]):
            return _not_finite(runs[0])
        report, run = least_wrong(finite)
    reading = run.reading
    doubts = [*report.doubts, *_excuses(reading)]
    notes = [*filter(None, [note, run.changed]), *report.notes]
    if reading.convention.lacks_final_values:
        notes.append(BOOTSTRAP_IN_REWARD)
    if named := reading.claims.settings:
        stated = " and ".join(f"{name} {exact(value)}" for name, value in named.items())
        notes.append(f"It is held to {stated}, as you or its own code said.")
    report = replace(
        report,
        contrasts=[contrast for contrast in report.contrasts if contrast.differs],
        notes=notes,
        doubts=doubts,
        understood=[str(reading)],
        source="Function",
    )
    return Failure(report)


def _not_finite(run: Run) -> Failure:
    array = next(array for array in run.results.values() if not np.isfinite(array).all())
    wrong = ~np.isfinite(array)
    t, env = first_of(wrong)
    return Failure(
        f"Your function handed back NaN or infinity at {wrong.sum():,} of {wrong.size:,} steps, "
        f"such as {array[t, env]} at step {t}. All its arguments were finite: look for a division "
        f"by 0, or by a flag.\n{run.reading}"
    )


def _excuses(reading: Reading) -> Iterator[Doubt]:
    """Readings that go against the function's own words, and under which it would be right."""
    others = [
        (replace(reading, convention=other), doubt) for other, doubt in excuses(reading.convention)
    ]
    if reading.claims.hands_back and not reading.claims.is_in_name:
        other = "returns" if reading.claims.hands_back == "advantage" else "advantages"
        doubt = Doubt(
            f"it is meant to hand back {other}, and your code is right",
            f"If so, say so in its name, as in compute_{other}.",
        )
        others.append((replace(reading, claims=replace(reading.claims, hands_back=None)), doubt))
    if reading.packing.reward_type is int:
        on_floats = replace(reading, packing=replace(reading.packing, reward_type=float))
        others.append((on_floats, ONLY_FLOATS))
    # A fault that a glance misses would otherwise seem to have every excuse.
    if fit(reading.run(GLANCE)) is None:
        for other_reading, doubt in others:
            with suppress(Unusable):
                if all(fit(other_reading.run(probe)) for probe in (GLANCE, FRACTIONS)):
                    yield doubt


def unusable(complaints: Sequence[Unusable]) -> Failure:
    """No reading gave numbers: show a result of the wrong shape, or else the first few errors."""
    if finished := [complaint for complaint in complaints if complaint.__cause__ is None]:
        return Failure(f"Your function did not hand back one number for each step.\n{finished[0]}")
    by_kind: dict[str, list[Unusable]] = {}
    for complaint in complaints:
        by_kind.setdefault(complaint.reading.packing.kind, []).append(complaint)
    # The tries that got furthest are the likeliest to be as the function is meant to be called.
    furthest = sorted(
        (max(tries, key=_line) for tries in by_kind.values()), key=_line, reverse=True
    )
    by_error: dict[tuple[type, int], Unusable] = {}
    for complaint in furthest:
        by_error.setdefault((type(complaint.__cause__), _line(complaint)), complaint)
    shown = list(by_error.values())[:3]
    lines = ["Your function raised an error however it was called.", *map(str, shown)]
    if shown[0].reading.binding.signature is None:
        lines.append(
            "Its parameters' names do not say what they are, so it was given these seven in order. "
            "A decorator keeps the names only if it uses functools.wraps."
        )
    result = Failure("\n".join(lines))
    result.__cause__ = shown[0].__cause__
    return result


def _line(complaint: Unusable) -> int:
    return own_line(complaint.reading.binding.function, complaint.__cause__)
