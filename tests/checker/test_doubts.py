"""Nothing that looks like a fault is taken on trust, and a second reading is in the headline."""

import numpy as np
import pytest
import torch

from tests.checker.buggy import NAMES, with_advantages
from tests.checker.slips import RIGHT, run
from tests.samples import random_rollout
from viz_core import check

ROLLOUT = random_rollout(3, (80, 2), 0.12)
REWARDS, VALUES, NEXT_VALUES, TERMINATED, TRUNCATED = ROLLOUT
LIMITS = TRUNCATED & ~TERMINATED


def without(columns, *names):
    return {name: column for name, column in columns.items() if name not in names}


def test_running_on_across_time_limits_is_found_without_next_values():
    rows = np.concatenate([VALUES[1:], NEXT_VALUES[-1:]])
    ignoring = with_advantages((REWARDS, VALUES, rows, TERMINATED, TRUNCATED & False))
    report = check(without(ignoring, "next_value") | {"truncated": TRUNCATED})
    assert (report.faults, report.doubts) == (["bootstrap-from-reset", "trace-not-cut"], [])


def test_a_bootstrap_that_may_be_in_the_reward_has_both_readings():
    columns = without(with_advantages(ROLLOUT), "next_value")
    columns["reward"] = REWARDS + 0.9 * NEXT_VALUES * LIMITS
    headline = check(columns).headline
    assert "A time limit treated as terminal" in headline
    assert "already in the reward" in headline and "To settle it" in headline


def test_plain_rewards_at_time_limits_leave_no_such_doubt():
    rollout = np.ones_like(REWARDS), *ROLLOUT[1:]
    report = check(with_advantages(rollout, bugs=["truncation-as-termination"]))
    assert (report.faults, report.doubts) == (["truncation-as-termination"], [])


@pytest.mark.parametrize(
    ("line", "gamma", "lam", "verdict", "other"),
    [
        (RIGHT.replace("g * lam", "lam"), 0.99, 0.95, "fault", "lambda 0.9596"),
        (RIGHT.replace("g * nv", "nv"), 0.99, 0.95, "fault", "gamma 1 and lambda 0.9405"),
        (RIGHT, 1, 0.95, "match", "delta-without-gamma"),
    ],
)
def test_a_slip_that_is_right_code_at_other_settings(line, gamma, lam, verdict, other):
    columns = dict(zip(NAMES, ROLLOUT, strict=True)) | {"advantage": run(line, ROLLOUT, gamma, lam)}
    report = check(columns)
    assert report.verdict == verdict
    assert other in report.headline and "Give gamma and lambda" in report.headline
    settled = check(columns, gamma=gamma, lambda_=lam)
    assert (settled.verdict, settled.doubts) == (verdict, [])


def test_a_lone_done_that_always_bootstraps_has_both_readings():
    columns = with_advantages(ROLLOUT, bugs=["bootstrap-after-termination"])
    report = check(without(columns, "terminated", "truncated") | {"done": TERMINATED | TRUNCATED})
    assert report.verdict == "match" and "bootstrap-after-termination" in report.headline


def test_a_stale_value_that_a_flat_critic_could_mimic_is_a_doubt():
    values = np.full(51, 99.0)
    never = np.zeros(50, bool)
    columns = with_advantages((np.arange(50.0), values[:-1], values[1:], never, never))
    report = check(without(columns, "next_value"), gamma=0.9, lambda_=0.8)
    assert report.verdict == "match" and "stale-last-value" in report.headline


def test_a_plain_match_has_no_doubt_and_says_what_it_does_not_cover():
    report = check(with_advantages(ROLLOUT, 0.99, 0.95))
    assert report.headline == "Match: your advantages are right, with gamma 0.99, lambda 0.95."
    assert "assert_ppo_loss" in report.remarks()[-1]


def in_half(rollout, kind, line=RIGHT):
    """Every number, and every operation of the loop, in that precision."""
    r, v, nv, terminated, truncated = (torch.tensor(array).to(kind) for array in rollout)
    advantages, last = torch.zeros_like(r), 0.0
    for t in reversed(range(len(r))):
        live, keep = 1 - terminated[t], (1 - terminated[t]) * (1 - truncated[t])
        advantages[t] = last = eval(line, {"g": 0.99, "lam": 0.95}, locals())
    arrays = (each.float().numpy() for each in (r, v, nv, terminated, truncated, advantages))
    return dict(zip([*NAMES, "advantage"], arrays, strict=True))


@pytest.mark.parametrize("kind", [torch.float16, torch.bfloat16])
def test_half_precision_is_right_and_hides_no_plain_fault(kind):
    assert check(in_half(ROLLOUT, kind), gamma=0.99, lambda_=0.95).verdict == "match"
    faulty = in_half(ROLLOUT, kind, RIGHT.replace("keep * ", ""))
    assert check(faulty, gamma=0.99, lambda_=0.95).faults == ["trace-not-cut"]


def test_numbers_too_coarse_to_check_are_said_to_be():
    values = 100 + np.random.default_rng(0).normal(0, 0.3, 61)
    never = np.zeros(60, bool)
    columns = with_advantages((never + 1.0, values[:-1], values[1:], never, never), 0.99, 0.95)
    report = check({name: torch.tensor(it).bfloat16() for name, it in columns.items()})
    assert "too coarsely" in report.headline and report.formula is None


def test_some_done_steps_that_are_exactly_a_faults_are_not_passed_in_silence():
    columns = with_advantages(ROLLOUT, bugs=["trace-not-cut"])
    report = check(without(columns, *NAMES[2:]) | {"done": TERMINATED | TRUNCATED})
    assert "trace-not-cut" in report.headline


@pytest.mark.parametrize(("gamma", "lam", "words"), [(0, 0.8, "bootstrap"), (0.9, 0, "recursion")])
def test_a_recovered_setting_of_0_may_be_missing_code(gamma, lam, words):
    columns = with_advantages(ROLLOUT, gamma, lam)
    assert words in check(columns).headline
    assert check(columns, gamma=gamma, lambda_=lam).doubts == []


def test_lone_done_steps_at_equal_distances_are_time_limits():
    rewards, values, next_values, never, _ = random_rollout(0, (100, 1), 0)
    done = np.arange(100)[:, None] % 20 == 19
    columns = with_advantages((rewards, values, next_values + done, never, done))
    report = check(without(columns, *NAMES[2:]) | {"done": done})
    assert (report.verdict, report.doubts) == ("match", []) and "trace-not-cut" in report.untested


def test_a_trusted_bootstrap_far_from_every_value_is_a_doubt():
    rollout = REWARDS - 9, VALUES, NEXT_VALUES, TERMINATED & False, TERMINATED | TRUNCATED
    right, uncut = (with_advantages(rollout, 0.99, 0.95, bugs) for bugs in ([], ["trace-not-cut"]))
    assert check(without(right, "next_value")).doubts == []
    assert "the trace is not cut" in check(without(uncut, "next_value")).headline


@pytest.mark.parametrize(
    ("carry", "words"), [("g", "leaves lambda out"), ("g * g * lam", "in the wrong place")]
)
def test_recovered_settings_that_a_slip_would_give(carry, words):
    advantages = run(RIGHT.replace("g * lam", carry), ROLLOUT, 0.99, 0.95)
    assert (
        words in check(dict(zip(NAMES, ROLLOUT, strict=True)) | {"advantage": advantages}).headline
    )
