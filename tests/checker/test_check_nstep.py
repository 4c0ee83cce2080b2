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
