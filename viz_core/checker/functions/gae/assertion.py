"""Find the reading under which a user's GAE function is right, or fail with what it computes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from viz_core.algorithms import inputs
from viz_core.checker.functions.binding import LISTS, Binding, signature_of
from viz_core.checker.functions.failure import Failure
from viz_core.checker.functions.gae import verdicts
from viz_core.checker.functions.gae.claims import Claims, claims_of
from viz_core.checker.functions.gae.comparing import Fit, fit
from viz_core.checker.functions.gae.conventions import Bootstrap, conventions
from viz_core.checker.functions.gae.effects import looks_ahead, respects_time, skips_masked_steps
from viz_core.checker.functions.gae.packing import (
    LAYOUTS,
    TENSOR_LISTS,
    WITH_TORCH,
    WITHOUT_TORCH,
    packings,
)
from viz_core.checker.functions.gae.parameters import bindings
from viz_core.checker.functions.gae.reading import (
    ENDS,
    FRACTIONS,
    GLANCE,
    PROBES,
    Probe,
    Reading,
    Run,
    Unusable,
)
from viz_core.checker.report import Doubt, Report
from viz_core.errors import Refusal

__tracebackhide__ = True

MIXES = "It is right for one environment. Look for a step that mixes several."


def assert_gae(
    function: Callable[..., Any], *, gamma: float | None = None, lambda_: float | None = None
) -> Report:
    """Call a GAE function as it is written, and fail unless it is right.

    The failure shows the formula that it computes beside the right one. The report of a match says
    how the function was called, and what the match does not cover. Give `gamma` or `lambda_`
    only if it is fixed in the function, to have its value checked too.
    """
    stated = {
        name.rstrip("_"): inputs.number(name, value, 0, 1)
        for name, value in (("gamma", gamma), ("lambda_", lambda_))
        if value is not None
    }
    complaints: list[Unusable] = []
    try:
        for binding in bindings(function):
            claims = claims_of(binding, stated)
            groups = [WITHOUT_TORCH, WITH_TORCH]
            if "Tensor" in str(signature_of(function)):
                groups.reverse()
            for kinds in groups:
                if report := _judged(_runs(binding, claims, kinds, complaints)):
                    return report
    except Unusable as complaint:
        raise Failure(
            f"Your function works on one rollout, but not on another.\n{complaint}"
        ) from (complaint.__cause__)
    raise verdicts.unusable(complaints)


def _runs(
    binding: Binding, claims: Claims, kinds: Iterable[str], complaints: list[Unusable]
) -> Iterator[Run]:
    """A glance at each reading under which the function hands back a number for each step."""
    flag_types: dict[str, type] = {}
    for kind, layout in product(kinds, LAYOUTS):
        takes_extra_row = False
        for convention in conventions(binding.names):
            # A flag in the last row would hide a wrong use of that extra row.
            if convention.bootstrap is Bootstrap.FLAGGED and takes_extra_row:
                continue
            readings = (
                Reading(binding, claims, convention, packing)
                for packing in packings(kind, layout, convention)
                if packing.flag_type is flag_types.get(kind, packing.flag_type)
            )
            if run := _first_run(readings, complaints):
                takes_extra_row |= convention.extra_row
                flag_types[kind] = run.reading.packing.flag_type
                yield run


def _first_run(readings: Iterable[Reading], complaints: list[Unusable]) -> Run | None:
    for reading in readings:
        try:
            run = reading.run(GLANCE)
            if reading.other_branch:
                reading.other_branch.run(GLANCE)
            return run
        except Unusable as complaint:
            complaints.append(complaint)
    return None


def _judged(runs: Iterable[Run]) -> Report | None:
    """The report of the first reading that is right. None if there is no reading at all."""
    wrong: list[Run] = []
    for run in runs:
        if not wrong:
            _assert_repeats(run)
        # The same numbers are not excused by another account of them.
        if any(run.has_numbers_of(other) for other in wrong):
            continue
        if not fit(run):
            wrong.append(run)
        elif not (wrong and run.reading.convention.has_idle_flag):
            return _confirmed(run.reading, _only_on_lists(run.reading, wrong))
    if not wrong:
        return None
    if any(map(skips_masked_steps, wrong)):
        raise Refusal(
            f"Your function ignores the reward and the value wherever "
            f"{wrong[0].reading.binding.names['mask']!r} is 0, as with a mask for padding or tokens. "
            "Such masks are not supported. To check the rest, wrap it in a lambda that passes a "
            "mask of ones. If the mask is 1 - done, apply it only to what follows the step."
        )
    raise verdicts.failure(_plausible(wrong), PROBES[0])


def _plausible(runs: list[Run]) -> list[Reading]:
    """Batch-first code runs on `(T, 1)` too, but takes it for T episodes of one step."""
    if any(run.reading.packing.layout.axes[0] == "B" and looks_ahead(run) for run in runs):
        runs = [
            run for run in runs if run.reading.packing.layout.axes != ("T", "1") or looks_ahead(run)
        ]
    return [run.reading for run in runs]


def _only_on_lists(reading: Reading, wrong: list[Run]) -> list[Doubt]:
    """Code that is right on lists may run on arrays too, and be wrong there."""
    on_arrays = [
        run.reading
        for run in wrong
        if run.reading.packing.kind != reading.packing.kind
        and run.reading.packing.layout == reading.packing.layout
        and run.reading.convention == reading.convention
    ]
    is_on_lists = reading.packing.kind in (LISTS, TENSOR_LISTS)
    if not (is_on_lists and on_arrays) or reading.claims.hinted == {"lists"}:
        return []
    advice = "Look for `is True`, which no element of an array is, or for a + that joins lists."
    if reading.claims.hinted == {"arrays"}:
        note = f"It is right on lists, but its hints ask for arrays or tensors. {advice}"
        raise verdicts.failure(on_arrays, PROBES[0], note)
    kind = on_arrays[0].packing.kind
    return [Doubt(f"it is given {kind}, on which it is wrong", f"It is right on lists. {advice}")]


def _assert_repeats(run: Run) -> None:
    try:
        run.reading.run(FRACTIONS)
        if run.reading.run(GLANCE).has_numbers_of(run):
            return
    except Unusable:
        run.reading.run(GLANCE)
        return
    raise Failure(
        "Your function gave other numbers when it was given the same rollout again. Look for "
        "something that outlasts a call, such as an attribute, a global or a default list, or for "
        f"entries of an empty array that are never set.\n{run.reading}"
    )


def _confirmed(reading: Reading, doubts: list[Doubt]) -> Report:
    fits = [_assert_fits(reading, probe) for probe in PROBES]
    _assert_right_at_ends(reading)
    batches, wrong_batches = _batches(reading)
    notes = []
    if reading.other_branch:
        name = reading.binding.names["normalise"]
        found = _assert_fits(reading.other_branch, PROBES[0], f"It is right if {name} is False.")
        how = found.normalising or "not normalised"
        notes.append(f"It is right too if {name} is True, and the advantages are then {how}.")
    if wrong_batches and reading.claims.is_for_batches:
        raise verdicts.failure(wrong_batches, PROBES[0], MIXES)
    if wrong_batches:
        shape = wrong_batches[0].packing.layout
        other = f"it is given batches of shape {shape}, on which it runs, and is wrong"
        doubts = [*doubts, Doubt(other, MIXES)]
    return verdicts.match(fits[0], [*_other_conventions(reading), *batches], notes, doubts)


def _assert_right_at_ends(reading: Reading) -> None:
    """At 0 and 1, code that validates a setting or divides by it may raise an error or give NaN.
    It may not give other numbers."""
    for role, probes in ENDS.items():
        for probe in probes if role in reading.binding.names else ():
            with suppress(Unusable):
                run = reading.run(probe)
                if run.is_finite and not fit(run):
                    note = (
                        f"It is right between 0 and 1, but not at {role} {run.settings[role]:g}. Look "
                        "for a special case, or a default given with `or`, which also replaces 0."
                    )
                    raise verdicts.failure([reading], probe, note)


def _assert_fits(reading: Reading, probe: Probe, note: str | None = None) -> Fit:
    run = reading.run(probe)
    found = fit(run)
    if found is None:
        raise verdicts.failure([reading], probe, note)
    if run.changed:
        raise Failure(f"{run.changed}\n{reading}")
    return found


def _other_conventions(reading: Reading) -> Iterator[Reading]:
    """Those under which it is right as well."""
    for convention in conventions(reading.binding.names):
        goes_without_saying = (reading.convention.bootstrap, convention.bootstrap) == (
            Bootstrap.ZERO,
            Bootstrap.FLAGGED,
        )
        if convention != reading.convention and not goes_without_saying:
            run = _first_run([replace(reading, convention=convention)], [])
            if run and fit(run):
                yield run.reading


def _batches(reading: Reading) -> tuple[list[Reading], list[Reading]]:
    """For code that is right for one environment: the batch on which it is right too, or else
    those on which it is wrong."""
    own = reading.packing
    if own.layout.is_batch or not reading.convention.flags:
        return [], []
    wrong = []
    for layout in (layout for layout in LAYOUTS if layout.is_batch):
        readings = (
            replace(reading, packing=replace(packing, may_flatten=False))
            for packing in packings(own.kind, layout, reading.convention)
            if packing.reward_type is own.reward_type
        )
        if run := _first_run(readings, []):
            if fit(run):
                for probe in PROBES:
                    _assert_fits(run.reading, probe, MIXES)
                return [run.reading], []
            if respects_time(run):
                wrong.append(run.reading)
    return [], wrong
