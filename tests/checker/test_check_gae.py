import itertools
from functools import partial

import numpy as np
import pytest

from tests.checker.buggy import GAE_BUGS, NAMES, student_gae, with_advantages
from tests.samples import random_rollout
from viz_core import assert_gae, check, gae
from viz_core.checker.probe import probe

PROBE = tuple(probe().values())
GIVEN = {"gamma": 0.9, "lambda_": 0.8}


def without(columns, *names):
    return {name: column for name, column in columns.items() if name not in names}


@pytest.mark.parametrize("bug", GAE_BUGS)
@pytest.mark.parametrize("settings", [GIVEN, {"lambda_": 0.8}])
def test_the_probe_names_each_fault_and_no_other(bug, settings):
    columns = with_advantages(PROBE, bugs=[bug])
    report, right = check(columns, **settings), gae(*PROBE, **GIVEN).advantages
    assert (report.faults, report.alternatives, report.settings["gamma"]) == ([bug], [], 0.9)
    (finding,) = report.findings
    assert finding.step == np.argmax(~np.isclose(columns["advantage"], right))
    assert (finding.yours, finding.right) == pytest.approx(
        (columns["advantage"][finding.step], right[finding.step])
    )


def test_the_probe_leaves_nothing_untested():
    report = check(with_advantages(PROBE))
    assert (report.verdict, report.untested, report.settings) == (
        "match",
        [],
        {"gamma": 0.9, "lambda": 0.8},
    )


def test_assert_gae_passes_right_code_and_names_what_is_wrong():
    def destructive(rewards, values, next_values, terminated, *rest):
        next_values[terminated] = 0
        return student_gae(rewards, values, next_values, terminated, *rest)

    assert_gae(student_gae)
    assert_gae(lambda *arguments: gae(*arguments[:5], **GIVEN))
    with pytest.raises(AssertionError, match="trace-not-cut"):
        assert_gae(partial(student_gae, bugs=["trace-not-cut"]))
    with pytest.raises(AssertionError, match="changed its caller's next_value"):
        assert_gae(destructive)


PAIRS = [
    pair
    for pair in itertools.combinations(GAE_BUGS, 2)
    if {"stale-last-value", "delta-without-gamma", "returns-not-advantages"} & set(pair)
    and set(pair) != {"integer-dtype", "returns-not-advantages"}
] + [
    ("truncation-as-termination", "trace-not-cut"),
    ("bootstrap-from-reset", "bootstrap-after-termination"),
]


@pytest.mark.parametrize("pair", PAIRS, ids="+".join)
def test_two_faults_at_once(pair):
    assert set(check(with_advantages(PROBE, bugs=pair), **GIVEN).faults) == set(pair)


def varied(seed):
    """A random rollout, settings and way of saving it."""
    rng = np.random.default_rng(seed)
    shape = int(rng.integers(12, 200)), int(rng.choice([1, 1, 2, 8]))
    rewards, values, next_values, *flags = random_rollout(seed, shape, rng.choice([0, 0.02, 0.2]))
    scale = 10.0 ** rng.integers(0, 3)
    rewards = [rewards * scale, np.ones(shape), (rewards > 1.5) * 1.0][seed % 3]
    kind = rng.choice([np.float32, np.float64])
    rollout = (
        *(array.astype(kind) for array in (rewards, values * scale, next_values * scale)),
        *flags,
    )
    settings = (
        float(rng.choice([0.5, 0.9, 0.97, 0.99, 0.997, 1])),
        float(rng.choice([0, 0.8, 0.95, 1])),
    )
    written = rng.choice(["%.17g", "%.6g", "%.4g", "%.4f", "%.3f"])

    def save(columns):
        return {
            k: v if v.dtype == bool else np.char.mod(written, v).astype(float)
            for k, v in columns.items()
        }

    return rollout, settings, save, rng


@pytest.mark.slow
def test_in_a_thousand_rollouts_each_planted_fault_that_shows_is_named():
    shown = 0
    for seed in range(1000):
        rollout, (gamma, lam), save, rng = varied(seed)
        bug = GAE_BUGS[seed % 11]
        columns = with_advantages(rollout, gamma, lam, [bug], late=rng.random() < 0.5)
        error = np.abs(
            columns["advantage"] - gae(*rollout, gamma=gamma, lambda_=lam).advantages
        ).max()
        report = check(save(columns), gamma=gamma, lambda_=lam)
        if error > 0.01 * np.abs(rollout[1]).max():
            shown += 1
            assert [bug] in [report.faults, *report.alternatives], (seed, str(report))
        elif error < 1e-9:
            assert report.verdict == "match" and bug in report.untested, (seed, str(report))
    assert shown > 600


@pytest.mark.slow
def test_what_nothing_explains_is_a_mismatch():
    for seed in range(60):
        rollout, (gamma, lam), _, rng = varied(seed)
        columns = with_advantages(rollout, gamma, lam)
        t = rng.integers(len(rollout[0]))
        columns["advantage"][t, 0] += 0.3 + rollout[1].std()
        report = check(columns, gamma=gamma, lambda_=lam)
        assert report.verdict == "mismatch" and abs(report.residuals[t, 0]) > 0.29, (
            seed,
            str(report),
        )


def test_other_settings_than_those_given_are_recovered_and_named():
    columns = with_advantages(PROBE, gamma=0.95, lam=0.99)
    report = check(columns, gamma=0.99, lambda_=0.95)
    assert report.faults == ["different-gamma", "different-lambda"]
    assert report.settings == {"gamma": 0.95, "lambda": 0.99}


def test_a_fault_is_seen_through_normalising():
    columns = with_advantages(random_rollout(0), bugs=["trace-not-cut"])
    columns["advantage"] = (columns["advantage"] - columns["advantage"].mean()) / columns[
        "advantage"
    ].std(ddof=1)
    report = check(columns)
    assert report.faults == ["trace-not-cut"] and "normalised" in str(report)


def test_a_rollout_without_time_limits_proves_nothing_about_them():
    report = check(with_advantages((*PROBE[:4], np.zeros(14, bool))))
    assert report.untested == GAE_BUGS[:3]


def test_faults_that_give_the_same_numbers_are_said_to():
    rollout = [array.copy() for array in PROBE]
    rollout[1][9] = rollout[2][7] = rollout[1][8]
    report = check(with_advantages(rollout, bugs=["bootstrap-from-current"]), **GIVEN)
    assert report.faults + report.alternatives[0] == GAE_BUGS[1:3] and "cannot tell" in str(report)


@pytest.mark.parametrize("bug", [bug for bug in GAE_BUGS if bug != "bootstrap-after-termination"])
def test_faults_are_named_without_next_values(bug):
    assert check(without(with_advantages(PROBE, bugs=[bug]), "next_value"), **GIVEN).faults == [bug]


def test_a_flat_critic_is_not_taken_for_a_stale_value():
    values = np.full(51, 99.0) + np.random.default_rng(0).normal(0, 1e-5, 51)
    rollout = np.ones(50), values[:-1], values[1:], np.zeros(50, bool), np.zeros(50, bool)
    assert check(without(with_advantages(rollout), "next_value"), **GIVEN).verdict == "match"


def test_a_done_that_may_mark_first_steps_is_ambiguous():
    columns = with_advantages((*PROBE[:3], PROBE[3] | PROBE[4], np.zeros(14, bool)))
    starts = {"done": np.roll(columns["terminated"], 1)}
    with pytest.raises(ValueError, match="rename it episode_start"):
        check(without(columns, *NAMES[2:]) | starts, **GIVEN)
    assert (
        check(without(columns, *NAMES[2:]) | {"episode_start": starts["done"]}).verdict == "match"
    )


def test_gymnasiums_reset_step_is_a_fault_unless_masked():
    from viz_core.runs.settings import Plan, TrainSettings
    from viz_core.runs.slices import inspect_next

    seen, _ = inspect_next(Plan(settings=TrainSettings()), None)
    columns = with_advantages(seen.rollout)
    assert check(columns).faults == ["reset-step-kept"]
    columns["advantage"][~seen.valid] = 0
    assert check(columns).verdict == "match"
