import numpy as np
import pytest
import torch

from tests.checker.buggy import with_advantages
from tests.samples import random_rollout
from viz_core import check
from viz_core.checker.probe import as_csv

STEPS = 60
RIGHT = with_advantages(random_rollout(0, (STEPS,)))


def log_probs(actions, shift=0):
    """A real network's: one step at a time as when acting, and then in a batch."""
    torch.manual_seed(0)
    layers = torch.nn.Linear(8, 64), torch.nn.Tanh(), torch.nn.Linear(64, actions)
    policy = torch.nn.Sequential(*layers, torch.nn.LogSoftmax(-1))
    seen = torch.randn(STEPS, 8)
    taken = torch.randint(actions, (STEPS,))
    return {
        "logprobs": [policy(each)[action] for each, action in zip(seen, taken, strict=True)],
        "recomputed_log_prob": policy(seen.roll(-shift, 0))[torch.arange(STEPS), taken],
    }


def test_a_ratio_of_1_is_noted():
    report = check(RIGHT | log_probs(3))
    assert report.verdict == "match" and "first gradient step is 1, at 60 steps" in str(report)


@pytest.mark.parametrize("actions", [2, 4])
@pytest.mark.parametrize(("shift", "cause"), [(1, "were stored a step late"), (-1, "a step apart")])
def test_rows_a_step_apart_are_recognised(actions, shift, cause):
    report = check(RIGHT | log_probs(actions, shift))
    assert (report.verdict, report.faults) == ("fault", ["ratio-not-one"])
    assert cause in report.findings[0].does and "Your advantages are right." in report.notes


@pytest.mark.parametrize("gap", [0.002, -3, 1e6])
def test_the_first_wrong_ratio_is_shown(gap):
    old = -np.random.default_rng(0).random(STEPS)
    recomputed = old + gap * (np.arange(STEPS) >= 7)
    (finding,) = check(RIGHT | {"old_log_prob": old, "recomputed_log_prob": recomputed}).findings
    assert (finding.step, finding.right) == (7, 1) and "usual causes" in finding.fix
    assert finding.yours == pytest.approx(np.exp(min(gap, 700)))


@pytest.mark.parametrize("decimals", [1, 3, 5])
def test_rounding_is_no_fault(decimals):
    old = -3 * np.random.default_rng(0).random(STEPS)
    columns = {"old_log_prob": old, "recomputed_log_prob": old.round(decimals)}
    assert check(as_csv(RIGHT | columns).encode()).verdict == "match"


def test_it_stands_beside_a_fault_in_the_advantages():
    columns = with_advantages(random_rollout(0, (STEPS,)), bugs=["trace-not-cut"])
    assert check(columns | log_probs(2, 1)).faults == ["trace-not-cut", "ratio-not-one"]


def test_an_actions_dimensions_are_summed():
    each = -np.random.default_rng(0).random((STEPS, 3))
    report = check(RIGHT | {"old_log_prob": each, "recomputed_log_prob": each.sum(-1)})
    assert "first gradient step is 1" in str(report)


def test_only_a_column_that_is_named_so_counts_as_recomputed():
    old = -np.random.default_rng(0).random(STEPS)
    assert check(RIGHT | {"old_log_prob": old, "log_prob": 2 * old}).verdict == "match"
    assert "needs old_log_prob" in str(check(RIGHT | {"recomputed_log_prob": old}))
