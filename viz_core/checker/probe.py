"""A small rollout on which every known fault shows, and assertions that run your code on it."""

import csv
import io
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from viz_core.algorithms import inputs
from viz_core.checker.checking import check
from viz_core.checker.report import Report
from viz_core.errors import Refusal

GAMMA = 0.9
LAMBDA = 0.8
N = 3


def probe() -> dict[str, Any]:
    """Fresh arrays. The rewards are integers, to reveal `zeros_like(rewards)`."""
    steps = np.arange(14)
    values = np.array([3.1, 4.6, 2.2, 5.3, 1.4, 3.9, 6.2, 2.7, 4.4, 7.5, 1.9, 5.8, 3.3, 6.6])
    next_values = np.append(values[1:], 2.4)
    next_values[[3, 8]] = 8.1, 9.7
    return {
        "reward": np.array([2, -1, 3, 5, 1, -2, 4, 1, 3, -3, 2, 6, 1, 4]),
        "value": values,
        "next_value": next_values,
        "terminated": steps == 3,
        "truncated": steps == 8,
    }


def as_csv(columns: Mapping[str, Any]) -> str:
    text = io.StringIO()
    cells = (
        [f"{cell:.7g}".replace("nan", "") for cell in np.asarray(column, float)]
        for column in columns.values()
    )
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*cells, strict=True)])
    return text.getvalue()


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
