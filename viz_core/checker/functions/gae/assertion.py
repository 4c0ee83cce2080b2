"""Find the reading under which a user's GAE function is right, or fail with what it computes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from viz_core.algorithms import inputs
from viz_core.algorithms.gae import Rollout
from viz_core.checker.functions.binding import Binding, signature_of
from viz_core.checker.functions.failure import Failure
from viz_core.checker.functions.gae import verdicts
from viz_core.checker.functions.gae.claims import Claims, claims_of
from viz_core.checker.functions.gae.comparing import Fit, fit
from viz_core.checker.functions.gae.conventions import Bootstrap, conventions
from viz_core.checker.functions.gae.packing import LAYOUTS, WITH_TORCH, WITHOUT_TORCH, packings
from viz_core.checker.functions.gae.parameters import bindings
from viz_core.checker.functions.gae.reading import GLANCE, PROBES, Probe, Reading, Run, Unusable
from viz_core.checker.report import Report


def assert_gae(
    function: Callable[..., Any], *, gamma: float | None = None, lambda_: float | None = None
) -> Report:
    """Call a GAE function as it is written, and fail unless it is right.

    The failure shows the formula that it computes beside the right one. The report of a match says
    how the function was called, and what the match does not cover. Give `gamma` or `lambda_`
    only if it is fixed in the function, to have its value checked too.
    """
    __tracebackhide__ = True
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
            return reading.run(GLANCE)
        except Unusable as complaint:
            complaints.append(complaint)
    return None


def _judged(runs: Iterable[Run]) -> Report | None:
    """The report of the first reading that is right. None if there is no reading at all."""
    __tracebackhide__ = True
    wrong: list[Run] = []
    for run in runs:
        if not wrong:
            _assert_repeats(run)
        # The same numbers are not excused by another account of them.
        if any(run.has_numbers_of(other) for other in wrong):
            continue
        if fit(run):
            return _confirmed(run.reading)
        wrong.append(run)
    if wrong:
        raise verdicts.failure([run.reading for run in wrong], PROBES[0])
    return None


def _assert_repeats(run: Run) -> None:
    __tracebackhide__ = True
    try:
        run.reading.run(GLANCE._replace(whole_rewards=False))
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


def _confirmed(reading: Reading) -> Report:
    __tracebackhide__ = True
    fits = [_assert_fits(reading, probe) for probe in PROBES]
    others = [*_other_conventions(reading), *_batches(reading)]
    return verdicts.match(fits[0], others)


def _assert_fits(reading: Reading, probe: Probe, beside: Reading | None = None) -> Fit:
    __tracebackhide__ = True
    run = reading.run(probe)
    found = fit(run)
    if found is None:
        raise verdicts.failure([reading], probe, beside)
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


def _batches(reading: Reading) -> list[Reading]:
    """Code that is right for one environment, and takes several, must be right for them too."""
    __tracebackhide__ = True
    own = reading.packing
    if own.layout.is_batch or not reading.convention.flags:
        return []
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
                    _assert_fits(run.reading, probe, beside=reading)
                return [run.reading]
            if _respects_time(run):
                wrong.append(run.reading)
    if wrong:
        raise verdicts.failure(wrong, PROBES[0], beside=reading)
    return []


def _respects_time(run: Run) -> bool:
    """Whether early steps have no effect on late results, beyond normalising. If they have, the
    function runs on a batch only by accident, as when `np.append` flattens it."""
    half = len(run.rollout.rewards) // 2
    altered = Rollout._make(array.copy() for array in run.rollout)
    for numbers in altered.rewards, altered.values, altered.next_values:
        numbers[:half] *= -1
    for flags in altered.terminated, altered.truncated:
        flags[:half] ^= True
    try:
        again = run.reading.run_on(altered, run.settings, run.width)
    except Unusable:
        return False
    pairs = ((array[half:], again.results[key][half:]) for key, array in run.results.items())
    with np.errstate(all="ignore"):
        return all(
            (one == other).all() or np.corrcoef(one.ravel(), other.ravel())[0, 1] > 1 - 1e-8
            for one, other in pairs
        )
