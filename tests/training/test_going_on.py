"""A run goes on: as a branch with other settings, or from the final policy of a saved file."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.elsewhere import saved_elsewhere
from viz_core import load_run, train
from viz_core.errors import Refusal
from viz_core.ppo.diagnostics import recorded_update
from viz_core.runs import files
from viz_core.runs.learners import new_learner
from viz_core.runs.run import Run
from viz_core.runs.settings import STRUCTURE, Plan, TrainSettings
from viz_core.runs.slices import advance_state, state_from

FORMAT_1 = Path(__file__).with_name("format-1.npz")
SMALL = {"envs": 4, "horizon": 30, "objective": "penalty", "until_solved": False}
OTHER_VALUES = {
    "objective": "a2c",
    "learning_rate": 0.1,
    "anneal_lr": True,
    "momentum": 0.9,
    "gamma": 1.0,
    "lambda": 0.5,
    "epsilon": 0.01,
    "epochs": 2,
    "minibatch": 50,
    "c1": 2.0,
    "c2": 0.3,
    "kl_target": 1.0,
    "normalise": False,
    "normalise_per": "minibatch",
    "clip_value_loss": True,
    "max_grad_norm": 0.0,
    "time_limit": "terminal",
    "horizon": 40,
    "steps": 100,
    "until_solved": True,
}


def branched(run, update, **changes):
    return run.plan.branch(update, run.settings.model_copy(update=changes))


def gone_on(run, updates, **changes):
    plan = branched(run, run.updates, **changes)
    return advance_state(plan, state_from(run), run.updates + updates)[1].added_to(
        replace(run, plan=plan)
    )


@pytest.mark.parametrize("name", [name for name in TrainSettings.fields() if name not in STRUCTURE])
def test_nothing_that_a_branch_may_change_is_built_into_the_learner(name):
    old = TrainSettings(**SMALL)
    new = TrainSettings(**SMALL | {name: OTHER_VALUES[name]})
    built_before = new_learner(Plan(settings=old))
    built_after = new_learner(Plan(settings=new))
    for _ in range(2):
        assert_array_equal(recorded_update(built_before, new), recorded_update(built_after, new))


@pytest.mark.parametrize(("gamma", "best"), [(1.0, 500), (0.5, 2)])
def test_a_branch_discounts_its_best_return_by_its_own_gamma(gamma, best):
    parent = train(steps=1)
    plan = branched(parent, 1, gamma=gamma, steps=60_000 if gamma == 1 else 3000)
    curve = advance_state(plan, None)[1].added_to(Run(plan)).curves["max_discounted_return"]
    assert curve[0] == parent.curves["max_discounted_return"][0]
    assert best / 2 < curve[-1] <= best


@pytest.mark.parametrize("name", ["scale_inputs", "scale_values"])
def test_a_branch_cannot_change_the_units_that_the_weights_were_learned_in(name):
    with pytest.raises(Refusal, match=f"cannot change {name}"):
        branched(train(steps=1), 1, **{name: False})


@pytest.mark.parametrize("last_objective", ["penalty", "clip"])
def test_a_state_from_a_file_holds_what_the_learner_held(last_objective):
    first = Run(Plan(settings=TrainSettings(**SMALL, kl_target=1)))
    plan = branched(first, 3, objective=last_objective, kl_target=1e-4)
    state, done = advance_state(plan, None, until=5)
    run = files.from_bytes(files.to_bytes(done.added_to(Run(plan))))
    kept = pickle.loads(state)
    rebuilt = pickle.loads(state_from(run))
    assert (rebuilt.updates, rebuilt.steps, rebuilt.beta) == (5, kept.steps, kept.beta)
    assert rebuilt.beta != 1
    assert rebuilt.metrics.episodes == kept.metrics.episodes
    assert rebuilt.metrics.max_return.result() == kept.metrics.max_return.result()
    assert rebuilt.metrics.mean_return.result() == pytest.approx(kept.metrics.mean_return.result())
    assert len(rebuilt.metrics.mean_return.totals) == len(kept.metrics.mean_return.totals)
    assert_array_equal(rebuilt.agent.weights, kept.agent.weights)
    assert_array_equal(rebuilt.policy.input_scale.mean, kept.policy.input_scale.mean)
    assert rebuilt.policy.value_scale == kept.policy.value_scale


def test_a_few_good_episodes_do_not_solve_a_run_that_goes_on():
    run = train(steps=1, envs=1, horizon=520)
    history = run.history.copy()
    history[-1, 2:4] = 100, 30  # many episodes, with a poor mean
    expert = replace(run, history=history, policy=load_run(FORMAT_1).policy)
    later = gone_on(expert, 2, steps=10**6, learning_rate=1e-6)
    assert 30 < later.curves["mean_return"][-1] < 120 and not later.solved


def test_a_policy_for_another_task_cannot_go_on():
    run = replace(train(steps=1), policy=train("Acrobot-v1", steps=1).policy)
    with pytest.raises(Refusal, match="does not fit CartPole-v1"):
        state_from(run)


@pytest.mark.slow
def test_a_run_from_another_processor_keeps_its_past_and_goes_on_to_solve(tmp_path):
    run = load_run(saved_elsewhere(tmp_path / "run.lens", steps=12_000))
    later = gone_on(run, 100, steps=150_000)
    assert_array_equal(later.history[: run.updates], run.history)
    assert_array_equal(later.curves["update"], np.arange(later.updates) + 1)
    for name in ("steps", "episodes", "max_discounted_return"):
        assert (np.diff(later.curves[name]) >= 0).all()
    assert (later.curves["mean_return"][run.updates :] > run.curves["mean_return"][-1] / 3).all()
    assert later.solved and not run.solved
