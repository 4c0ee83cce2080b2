"""Run a user's n-step function on the probe rollout."""

from collections.abc import Callable
from typing import Any

from viz_core.checker.checking import check
from viz_core.checker.functions.binding import (
    LISTS,
    NUMPY,
    TORCH,
    Binding,
    bind,
    by_position,
    changed,
    converted,
)
from viz_core.checker.functions.failure import Failure
from viz_core.checker.functions.gae import parameters as gae_parameters
from viz_core.checker.probe import GAMMA, N, probe
from viz_core.checker.report import Report
from viz_core.errors import Refusal

SPELLINGS = {
    "reward": gae_parameters.SPELLINGS["reward"],
    "terminated": gae_parameters.SPELLINGS["terminated"],
    "truncated": gae_parameters.SPELLINGS["truncated"],
    "n": "n n_steps num_steps",
    "gamma": gae_parameters.SPELLINGS["gamma"],
}


def assert_nstep(function: Callable[..., Any]) -> Report:
    """Fail unless `function(rewards, terminated, truncated, n, gamma)` is right. With such names,
    the order is free. It returns each step's n-step return and its bootstrap discount, with NaN for
    a step that starts no tuple."""
    __tracebackhide__ = True
    binding = _bound(function)
    values = probe() | {"n": N, "gamma": GAMMA}
    crashes = []
    for kind in (NUMPY, LISTS, TORCH):
        fresh = {role: converted(values[role], kind) for role in SPELLINGS}
        used = {role: converted(values[role], kind) for role in SPELLINGS}
        try:
            result = binding.call(used)
            break
        except Exception as error:
            crashes.append(binding.crash(error, fresh))
    else:
        raise Failure("\n".join(["Your function raised an error on every try.", *crashes]))
    pair = (result.returns, result.discounts) if hasattr(result, "discounts") else result
    try:
        returns, discounts = pair
    except (TypeError, ValueError):
        raise Refusal("Your function must return two arrays: returns and discounts.") from None
    report = check(probe() | {"nstep_return": returns, "discount": discounts}, gamma=GAMMA, n=N)
    if report.verdict != "match" or report.doubts:
        raise Failure(report)
    if complaint := changed(used, fresh):
        raise Failure(complaint)
    return report


def _bound(function: Callable[..., Any]) -> Binding:
    try:
        return bind(function, SPELLINGS, needed=SPELLINGS)
    except Refusal:
        if in_order := by_position(function, list(SPELLINGS)):
            return in_order
        raise
