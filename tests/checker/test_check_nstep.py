from functools import partial

import numpy as np
import pytest

from tests.checker.buggy import NSTEP_BUGS, student_nstep
from tests.samples import random_rollout
from viz_core import assert_nstep, check
from viz_core.checker.diagnose import check_nstep


def tuples(seed, n, gamma, bugs=()):
    rewards, _, _, terminated, truncated = random_rollout(seed, (80,))
    returns, discounts = student_nstep(rewards, terminated, truncated, n, gamma, bugs)
    numbers = {"reward": rewards, "nstep_return": returns, "discount": discounts}
    return {name: column.round(5) for name, column in numbers.items()} | {
        "terminated": terminated,
        "truncated": truncated,
    }


@pytest.mark.parametrize("bug", NSTEP_BUGS)
def test_the_probe_names_each_mistake(bug):
    with pytest.raises(AssertionError, match=rf"\[{bug}\]"):
        assert_nstep(partial(student_nstep, bugs=[bug]))


@pytest.mark.slow
def test_right_code_passes():
    assert_nstep(student_nstep)
    for seed in range(100):
        n, gamma = 1 + seed % 10, [0.5, 0.9, 0.99, 0.997, 1][seed % 5]
        assert check(tuples(seed, n, gamma), n=n, gamma=gamma).verdict == "match"
        assert check(tuples(seed, n, gamma)).settings == {"gamma": gamma, "n": n}


@pytest.mark.parametrize(
    "bugs", [[bug] for bug in NSTEP_BUGS] + [["bootstrap-gamma", "ending-reward-masked"]], ids=str
)
def test_mistakes_are_named_with_the_settings_left_out(bugs):
    assert check(tuples(1, 4, 0.95, bugs)).faults == bugs


def test_without_discounts_their_mistakes_are_untested():
    columns = tuples(1, 3, 0.9)
    del columns["discount"]
    assert check(columns).untested == [
        "bootstrap-gamma",
        "bootstrap-gamma-n",
        "truncation-as-termination",
    ]


def test_steps_still_in_the_deque_are_no_mistake_but_a_wrong_number_is():
    columns = tuples(0, 3, 0.9) | {"terminated": np.zeros(80), "truncated": np.zeros(80)}
    columns["nstep_return"], columns["discount"] = student_nstep(
        columns["reward"], *np.zeros((2, 80)), 3, 0.9, ["tail-lost"]
    )
    assert check(columns, n=3).verdict == "match"
    assert check(columns, n=5).faults == ["different-n"]
    columns["nstep_return"][7] += 1
    assert check(columns).verdict == "mismatch"


@pytest.mark.parametrize("bugs", [[], *([bug] for bug in NSTEP_BUGS)], ids=str)
def test_trying_the_suspects_first_changes_no_report(bugs, monkeypatch):
    columns = tuples(2, 5, 0.9, bugs)
    plain = str(check(columns, n=4))
    monkeypatch.setattr(check_nstep, "SMALL", 0)
    assert str(check(columns, n=4)) == plain


def as_in_tf_agents(columns, gamma):
    return columns | {"discount": (columns["discount"] / gamma).round(5)}


@pytest.mark.parametrize("n", [1, 2, 3, 7])
@pytest.mark.parametrize("given", [False, True])
def test_a_discount_with_one_gamma_less_is_a_convention(n, given):
    columns = as_in_tf_agents(tuples(1, n, 0.9), 0.9)
    report = check(columns, **({"gamma": 0.9, "n": n} if given else {}))
    assert (report.verdict, report.settings["n"]) == ("match", n)
    # With n = 1 and no gamma given, the same numbers are plainly right at gamma 1.
    assert ("as TF-Agents does" in report.headline) == (given or n > 1)


@pytest.mark.parametrize("bug", NSTEP_BUGS)
@pytest.mark.parametrize("n", [2, 3])
def test_that_convention_hides_no_mistake(bug, n):
    columns = tuples(1, n, 0.9, [bug])
    assert check(columns, gamma=0.9, n=n).faults == [bug]
    report = check(as_in_tf_agents(columns, 0.9), gamma=0.9, n=n)
    # Gamma squared with one gamma less is the very same as gamma.
    assert report.faults == ["bootstrap-gamma" if (bug, n) == ("bootstrap-gamma-n", 2) else bug]


def test_numbers_that_fit_that_convention_and_a_mistake_get_both_readings():
    rewards = np.arange(12.0)
    never = np.zeros(12)
    returns, discounts = student_nstep(rewards, never, never, 2, 0.9, ["bootstrap-gamma"])
    returns[-1] = discounts[-1] = np.nan
    columns = {"reward": rewards, "done": never, "nstep_return": returns, "discount": discounts}
    report = check(columns, gamma=0.9, n=2)
    assert report.faults == ["bootstrap-gamma"] and "as in TF-Agents" in report.headline


@pytest.mark.parametrize("ends", [False, True])
def test_tuples_of_one_episode_need_no_flags(ends):
    rewards = np.arange(12.0)
    last = np.arange(12) == 11
    returns, discounts = student_nstep(rewards, last & ends, last & False, 3, 0.9)
    columns = {"reward": rewards, "nstep_return": returns, "discount": discounts}
    assert check(columns).verdict == "match"
    discounts[8] = 0
    assert check(columns).verdict == "mismatch"


def test_a_function_does_not_pass_on_a_discount_that_may_be_one_gamma_short():
    def one_short(rewards, terminated, truncated, n, gamma):
        returns, discounts = student_nstep(rewards, terminated, truncated, n, gamma)
        return returns, discounts / gamma

    with pytest.raises(AssertionError, match="one factor of gamma short") as caught:
        assert_nstep(one_short)
    report = caught.value.report
    assert (report.verdict, report.faults) == ("fault", ["discount-one-gamma-short"])
    assert "as in TF-Agents" in report.headline


def failure(function):
    with pytest.raises(AssertionError) as caught:
        assert_nstep(function)
    return caught.value


def test_a_function_that_never_zeroes_a_discount_passes_with_both_readings():
    report = assert_nstep(lambda r, d, t, n, g: student_nstep(r, d & False, d | t, n, g))
    assert "Or it bootstraps from a terminal state" in report.headline
    assert "File" not in str(report)


def test_a_window_that_runs_across_time_limits_only_is_named():
    report = failure(lambda r, d, t, n, g: student_nstep(r, d, t & False, n, g)).report
    assert report.faults == ["window-crosses-episodes"]
    assert "across time limits" in report.headline


def test_a_mismatch_shows_the_first_wrong_number_and_its_window():
    error = failure(lambda r, d, t, n, g: student_nstep(g * r, d, t, n, g))
    assert (
        "you have return 3.177, where 3.53 is right. The window has rewards 2, −1, 3; "
        "terminated 0, 0, 0; truncated 0, 0, 0."
    ) in str(error)


def test_a_function_may_take_dones():
    def lone(rewards, dones, n, gamma, bugs=()):
        return student_nstep(rewards, dones, dones & False, n, gamma, bugs)

    def every_ending(rewards, dones, timeouts, n, gamma):
        return student_nstep(rewards, dones & ~timeouts, dones, n, gamma)

    def terminations(rewards, dones, timeouts, n, gamma):
        return student_nstep(rewards, dones, timeouts, n, gamma)

    assert "cannot tell time limits" in str(assert_nstep(lone))
    assert failure(partial(lone, bugs=["tail-lost"])).report.faults == ["tail-lost"]
    assert assert_nstep(every_ending).doubts == assert_nstep(terminations).doubts == []


def test_a_parameter_is_not_bound_by_position_against_its_name():
    with pytest.raises(ValueError, match="'values' cannot be bound"):
        assert_nstep(lambda rewards, values, dones, n, gamma: 0)


@pytest.mark.parametrize("number", [np.nan, np.inf])
def test_a_function_that_gives_no_numbers_fails_without_a_report(number):
    assert failure(lambda r, d, t, n, g: (r * number, r * number)).report is None
