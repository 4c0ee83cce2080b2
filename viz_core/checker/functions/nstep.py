"""Run a user's n-step function on the probe rollout."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from viz_core.algorithms import inputs
from viz_core.checker.checking import check
from viz_core.checker.diagnose.check_nstep import GAMMA_FORGOTTEN, GAMMA_IN_LOSS, NEVER_ZERO
from viz_core.checker.functions.binding import (
    LISTS,
    NUMPY,
    TORCH,
    WRAP,
    Binding,
    bind,
    changed,
    converted,
)
from viz_core.checker.functions.failure import Failure
from viz_core.checker.functions.gae import parameters
from viz_core.checker.probe import GAMMA, N, probe
from viz_core.checker.report import Doubt, Finding, Report
from viz_core.errors import Refusal

__tracebackhide__ = True

IN_ORDER = ("reward", "terminated", "truncated", "steps", "gamma")
SPELLINGS = {role: parameters.SPELLINGS[role] for role in (*IN_ORDER, "done")}
SPELLINGS["steps"] = "n n_steps num_steps"
ONE_FLAG = "With one flag, your function cannot tell time limits from terminations."
BOOTSTRAPS_AT_TERMINAL = Doubt("it bootstraps from a terminal state", NEVER_ZERO)
ONE_GAMMA_SHORT = (
    "discount-one-gamma-short",
    "The discount is one factor of gamma short",
    "discounts the bootstrap by gamma ** (k - 1)",
    "Discount the bootstrap by gamma ** k, where k is the number of steps merged.",
)


def assert_nstep(function: Callable[..., Any]) -> Report:
    """Fail unless `function(rewards, terminated, truncated, n, gamma)` is right. With such names,
    the order is free, and one `dones` may stand for both flags. It returns each step's n-step return
    and its bootstrap discount, with NaN for a step that starts no tuple."""
    binding = _bound(function)
    rollout = probe()
    ended = rollout["terminated"] | rollout["truncated"]
    if len(binding.names.keys() & {"terminated", "truncated", "done"}) == 1:
        rollout |= {"terminated": ended, "truncated": np.zeros_like(ended)}
    # Beside `truncated` alone, `dones` may mark the terminations or every ending.
    is_open = "truncated" in binding.names and "terminated" not in binding.names
    meanings = [rollout["terminated"], ended] if is_open else [ended]
    reports = [_report(binding, rollout, dones) for dones in meanings]
    for report in reports:
        if report.verdict == "match":
            return report
    raise Failure(min(reports, key=lambda report: report.verdict != "fault"))


def _bound(function: Callable[..., Any]) -> Binding:
    try:
        binding = bind(function, SPELLINGS, needed=("reward", "steps", "gamma"))
        if binding.names.keys() & {"terminated", "done"}:
            return binding
        raise Refusal(
            "None of your function's parameters says where episodes terminate. Name one terminated "
            f"or dones, or {WRAP}."
        )
    except Refusal:
        if in_order := parameters.in_order_of(function, IN_ORDER):
            return in_order
        raise


def _report(binding: Binding, rollout: dict[str, Any], dones: Any) -> Report:
    values = rollout | {"done": dones, "steps": N, "gamma": GAMMA}
    kind, result, complaint = _called(binding, {role: values[role] for role in binding.names})
    pair = (result.returns, result.discounts) if hasattr(result, "discounts") else result
    try:
        returns, discounts = pair
        is_whole = len(returns) == len(discounts) == len(dones)
    except (TypeError, ValueError):
        is_whole = False
    if not is_whole:
        raise Refusal(
            "Your function must return two arrays, returns and discounts, each with a number for "
            f"every one of the {len(dones)} steps."
        )
    for column in returns, discounts:
        numbers = inputs.numbers("the result", column, finite=False)
        if np.isinf(numbers).any() or np.isnan(numbers).all():
            raise Failure(
                "Your function handed back infinity, or only NaN. Look for a division by 0."
            )
    report = check(rollout | {"nstep_return": returns, "discount": discounts}, gamma=GAMMA, n=N)
    if complaint and report.verdict == "match":
        raise Failure(complaint)
    if GAMMA_FORGOTTEN in report.doubts:
        report = _one_gamma_short(report, float(discounts[0]))
    elif report.verdict == "match" and NEVER_ZERO in report.notes:
        report = replace(report, notes=[], doubts=[BOOTSTRAPS_AT_TERMINAL])
    notes = [] if rollout["truncated"].any() else [ONE_FLAG]
    understood = [f"It was called with {kind} of {len(dones)} steps."]
    return replace(report, notes=[*report.notes, *notes], understood=understood, source="Function")


def _called(binding: Binding, values: dict[str, Any]) -> tuple[str, Any, str | None]:
    """The first kind of array that it runs on, its result, and any argument that it changed."""
    crashes = []
    for kind in (NUMPY, LISTS, TORCH):
        fresh = {role: converted(value, kind) for role, value in values.items()}
        used = {role: converted(value, kind) for role, value in values.items()}
        try:
            return kind, binding.call(used), changed(used, fresh)
        except Exception as error:
            crashes.append(binding.crash(error, fresh))
    raise Failure("\n".join(["Your function raised an error on every try.", *crashes]))


def _one_gamma_short(report: Report, first: float) -> Report:
    """A fault in a function, though a buffer may store it. The probe's first window is full."""
    finding = Finding(*ONE_GAMMA_SHORT, 0, "0", 0, "step 0", first, GAMMA**N, "discount")
    return replace(report, verdict="fault", findings=[finding], notes=[], doubts=[GAMMA_IN_LOSS])
