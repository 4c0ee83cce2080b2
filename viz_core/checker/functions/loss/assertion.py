"""Test a user's clipped PPO loss, by its value and its gradient."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from viz_core.checker.functions.failure import Failure
from viz_core.checker.functions.loss.calls import Call, Crash
from viz_core.checker.functions.loss.diagnosis import FLIPPED, diagnose
from viz_core.checker.functions.loss.names import bind_loss
from viz_core.checker.functions.loss.probe import SCOUT
from viz_core.checker.functions.loss.readings import places_of_the_loss, readings
from viz_core.checker.functions.loss.report import LossReport
from viz_core.errors import Refusal

BY_PRODUCTS = {"no-clip", "only-clipped", "gradient-lost", FLIPPED}
"""Right code may return these beside its loss: either term, a detached copy, or the objective."""


def assert_ppo_loss(
    function: Callable[..., Any], *, like: Mapping[str, Any] | None = None
) -> LossReport:
    """Fail unless `function` is PPO's clipped loss or objective, and say what is wrong with it.

    Its parameters are bound by name: new and old log-probabilities or their ratio, the advantages
    and, unless that is fixed inside, ε. Print the result to see what was found.

    Two mistakes are made by a function's caller: old log-probabilities that still have their graph,
    and shape (N, 1) beside (N,). To test for those too, give as `like` the arrays that your training
    loop passes, by parameter name. Only their shapes and `requires_grad` are used.
    """
    __tracebackhide__ = True
    # A wrong reading may take the logarithm of a negative number, or turn a tensor into a float.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            report = _best_reading(function, {} if like is None else like)
        except Crash as crash:
            raise Failure(_told(crash)) from None
        except Refusal as refusal:
            raise refusal.with_traceback(None) from None
    if not report.passed:
        raise Failure(report)
    return replace(report, follows_the_loop=bool(like))


def _told(crash: Crash) -> str:
    usual = len(SCOUT.ratio)
    if crash.samples in (None, usual):
        return str(crash)
    return (
        f"Your function ran on a batch of {usual} samples, but not on one of {crash.samples}. It "
        f"must take any number, so look for an array of a fixed size.\n{crash}"
    )


def _best_reading(function: Callable[..., Any], like: Mapping[str, Any]) -> LossReport:
    """The first that is right, or else the first whose mistake has a name."""
    failures: list[LossReport] = []
    for call in readings(bind_loss(function), like):
        if call.columns and any(report.faults for report in failures):
            break
        report = _best_result(call)
        if report.passed:
            return report if like else _unless_it_broadcasts(report)
        # Mixed shapes make any function broadcast, which is then not its own fault.
        if not (failures and call.columns and "broadcast" in report.faults):
            failures.append(report)
    return next((report for report in failures if report.faults), failures[0])


def _unless_it_broadcasts(report: LossReport) -> LossReport:
    """Any broadcast is right for some shapes, so needing columns is no excuse for one."""
    if report.call.columns:
        with suppress(Crash):
            flat = diagnose(replace(report.call, columns=frozenset()), report.epsilon)
            if "broadcast" in flat.faults:
                return flat
    return report


def _best_result(call: Call) -> LossReport:
    """Of several results, the first is the loss, unless it is a total or a by-product."""
    first, *others = (diagnose(replace(call, place=place)) for place in places_of_the_loss(call))
    if first.passed or not BY_PRODUCTS.issuperset(first.faults):
        return first
    return next((report for report in others if report.passed), first)
