"""Returns are checked, alone or beside advantages."""

import numpy as np
import pytest

from tests.checker.buggy import with_advantages
from tests.samples import random_rollout
from viz_core import check

ROLLOUT = random_rollout(1)
RIGHT = with_advantages(ROLLOUT)
ADVANTAGES, VALUES = RIGHT["advantage"], RIGHT["value"]
NORMALISED = (ADVANTAGES - ADVANTAGES.mean()) / ADVANTAGES.std()


def advantages(**options):
    return with_advantages(ROLLOUT, **options)["advantage"]


def alone(returns):
    return {name: it for name, it in RIGHT.items() if name != "advantage"} | {"returns": returns}


@pytest.mark.parametrize("beside", [ADVANTAGES, NORMALISED, ADVANTAGES - ADVANTAGES.mean()])
@pytest.mark.parametrize("lam", [0.8, 1])
def test_gaes_returns_and_rewards_to_go_are_right(beside, lam):
    report = check(RIGHT | {"advantage": beside, "returns": advantages(lam=lam) + VALUES})
    assert (report.verdict, report.subject) == ("match", "advantages and returns")
    assert ("rewards to go" in str(report)) == (lam == 1)


@pytest.mark.parametrize(
    ("returns", "faults"),
    [
        (ADVANTAGES + VALUES, []),
        (ADVANTAGES, ["advantages-not-returns"]),
        (advantages(bugs=["trace-not-cut"]) + VALUES, ["trace-not-cut"]),
    ],
)
def test_returns_alone(returns, faults):
    report = check(alone(returns))
    assert (report.subject, report.faults, report.formula is None) == ("returns", faults, False)


@pytest.mark.parametrize(
    ("returns", "fault"),
    [
        (VALUES, "returns-are-values"),
        (ADVANTAGES, "advantages-not-returns"),
        (NORMALISED + VALUES, "returns-from-normalised"),
        (ADVANTAGES - VALUES, "other-returns"),
        (ADVANTAGES + RIGHT["next_value"], "other-returns"),
        (advantages(lam=0.5) + VALUES, "different-lambda"),
        (advantages(lam=1, bugs=["no-episode-cut"]) + VALUES, "no-episode-cut"),
    ],
)
@pytest.mark.parametrize("beside", [ADVANTAGES, NORMALISED])
def test_wrong_returns_beside_right_advantages(returns, fault, beside):
    report = check(RIGHT | {"advantage": beside, "returns": returns})
    (finding,) = report.findings
    assert (finding.id, finding.quantity) == (fault, "return")
    assert finding.yours == returns[finding.step, finding.env]
    assert "The advantages are right." in str(report)


def test_returns_that_only_inherit_a_fault_add_none():
    wrong = advantages(bugs=["trace-not-cut"])
    assert check(RIGHT | {"advantage": wrong, "returns": wrong + VALUES}).faults == [
        "trace-not-cut"
    ]


def test_noise_beside_right_advantages_is_a_mismatch_of_the_returns():
    report = check(RIGHT | {"returns": np.random.default_rng(0).normal(size=VALUES.shape)})
    assert (report.verdict, report.subject) == ("mismatch", "returns")


def test_returns_at_another_lambda_are_held_to_the_advantages():
    (finding,) = check(RIGHT | {"returns": advantages(lam=0.5) + VALUES}).findings
    assert finding.does == "computes the returns with lambda 0.5, but the advantages with 0.8"


def test_a_constant_is_not_put_down_to_rewards_that_never_vary():
    columns = with_advantages((np.ones_like(VALUES), *ROLLOUT[1:]))
    report = check(columns | {"returns": columns["advantage"] + VALUES + 2})
    assert report.formula["returns"] == {"A[t]": 1, "V[t]": 1, "1": 2}


def test_a_factor_in_the_returns_may_be_in_normalised_advantages_too():
    report = check(RIGHT | {"advantage": NORMALISED, "returns": 0.2 * ADVANTAGES + VALUES})
    assert "where normalising hides it" in report.headline
