"""Assertions that run your code on the probe rollout."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from viz_core.algorithms import inputs
from viz_core.checker.checking import check
from viz_core.checker.probe import GAMMA, LAMBDA, N, probe
from viz_core.checker.report import Report
from viz_core.errors import Refusal


def _assert_match(report: Report, given: Mapping[str, Any]) -> None:
    __tracebackhide__ = True
    if report.verdict != "match":
        raise AssertionError(str(report))
    for name, fresh in probe().items():
        if not np.array_equal(given[name], fresh):
            raise AssertionError(
                f"Your function changed its caller's {name} array. Work on a copy."
            )


def assert_gae(function: Callable[..., Any]) -> None:
    """Call `function(rewards, values, next_values, terminated, truncated, gamma, lambda_)` on NumPy
    arrays, and fail with the name of its fault. It returns the advantages, alone or first."""
    __tracebackhide__ = True
    given = probe()
    result = function(*given.values(), GAMMA, LAMBDA)
    first = result[0] if isinstance(result, tuple) and result else result
    result = getattr(result, "advantages", first)
    advantages = inputs.numbers("your advantages", result, finite=False)
    _assert_match(check(probe() | {"advantage": advantages}, gamma=GAMMA, lambda_=LAMBDA), given)


def assert_nstep(function: Callable[..., Any]) -> None:
    """The same for `function(rewards, terminated, truncated, n, gamma)`, which returns each step's
    n-step return and its bootstrap discount, with NaN for a step that starts no tuple."""
    __tracebackhide__ = True
    given = probe()
    result = function(given["reward"], given["terminated"], given["truncated"], N, GAMMA)
    pair = (result.returns, result.discounts) if hasattr(result, "discounts") else result
    try:
        returns, discounts = pair
    except (TypeError, ValueError):
        raise Refusal("Your function must return two arrays: returns and discounts.") from None
    _assert_match(
        check(probe() | {"nstep_return": returns, "discount": discounts}, gamma=GAMMA, n=N), given
    )
