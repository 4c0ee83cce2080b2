import gymnasium as gym
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from viz_core import MeanReturn, clip_objective, gae, train
from viz_core.ppo import network, ppo, reinforce
from viz_core.ppo.agent import Agent
from viz_core.ppo.callback import Callback
from viz_core.ppo.diagnostics import Diagnostics, recorded_update
from viz_core.ppo.hyperparameters import OBJECTIVES
from viz_core.ppo.inspection import inspected_update
from viz_core.ppo.optimizer import Adam
from viz_core.runs.learners import new_learner
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.runs.slices import advance_state, inspect_next
from viz_core.tasks import TASKS


class Counting(gym.Env):
    """Observes its own step count, and pays it. The third step is a time limit."""

    observation_space = gym.spaces.Discrete(4, start=10)
    action_space = gym.spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        self.count = 0
        return 10, {}

    def step(self, action):
        assert action in (5, 6)
        self.count += 1
        return 10 + self.count, self.count, False, self.count == 3, {}


gym.register("Counting-v0", Counting)


def inspected(**options):
    settings = TrainSettings(**options)
    return inspected_update(new_learner(Plan(settings=settings)), settings)


@pytest.mark.slow
@pytest.mark.parametrize("env", TASKS)
def test_the_defaults_learn_each_task(env):
    """Each processor makes its own run of a seed, and a few runs in a hundred do not hold up."""

    def holds_up(run):
        return run.solved and run.fresh_score().mean_return >= run.goal.threshold

    run = train(env)
    assert run.solved
    assert holds_up(run) or holds_up(train(env, seed=1))


@pytest.mark.slow
@pytest.mark.parametrize("track", ["oval", "snake"])
def test_the_car_learns_the_other_tracks(track):
    assert train("RacingCar-v0", track=track).solved


@pytest.mark.slow
@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("shape", ["shared", "separate"])
def test_every_objective_and_network_improves_on_chance(objective, shape):
    assert train(objective=objective, network=shape, steps=25_000).curves["mean_return"].max() > 60


@pytest.mark.parametrize(
    "change",
    [
        {"gamma": 0.5},
        {"lambda_": 0.1},
        {"epsilon": 0.01},
        {"c1": 5},
        {"c2": 0.5},
        {"epochs": 2},
        {"minibatch": 100},
        {"normalise": False},
        {"max_grad_norm": 0},
        {"width": 8},
        {"activation": "tanh"},
        {"scale_inputs": False},
        {"scale_values": False},
        {"anneal_lr": True},
        {"momentum": 0.9},
        {"clip_value_loss": True},
        {"seed": 1},
    ],
    ids=str,
)
def test_every_switch_is_wired_in(change):
    assert not np.array_equal(
        train(steps=3000).policy.weights, train(steps=3000, **change).policy.weights
    )


@pytest.mark.slow
def test_an_entropy_bonus_keeps_the_policy_undecided():
    plain, curious = (
        train("RacingCar-v0", steps=15_000, c2=c2).curves["entropy"][-1] for c2 in (0, 0.5)
    )
    assert curious > plain + 0.05


@pytest.mark.parametrize("horizon", [2, 3, 4, 7])
def test_reset_steps_stay_out_of_steps_and_metrics(horizon):
    metric = MeanReturn(0.5)
    run = train("Counting-v0", envs=2, horizon=horizon, steps=60, metrics=[metric])
    assert set(metric.totals) == {1 + 0.5 * 2 + 0.25 * 3} and run.curves["mean_return"][-1] == 6
    assert run.steps == 2 * sum(t % 4 != 3 for t in range(run.updates * horizon))
    assert set(run.act([10, 11, 12])) <= {5, 6}


def test_a_time_limit_bootstraps_from_the_true_final_observation():
    _, inspection = inspected(env="Counting-v0", envs=1, horizon=8, normalise=False)
    untrained = new_learner(Plan(settings=TrainSettings(env="Counting-v0"))).policy
    values = untrained.values(np.arange(10, 14))
    expected = gae([1, 2, 3], values[:3], values[1:], [0, 0, 0], [0, 0, 1], lambda_=0.95).advantages
    assert_allclose(inspection.advantages, np.tile(expected, 2), rtol=1e-5)


def test_diagnostics_describe_the_ratios():
    record, inspection = inspected(epochs=10, epsilon=0.1)
    ratios = inspection.ratios[-1]
    valid = inspection.valid
    result = gae(*inspection.rollout, gamma=TrainSettings().gamma, lambda_=TrainSettings().lambda_)
    assert_allclose(inspection.ratios[0], 1, atol=1e-6)
    assert record.approx_kl == pytest.approx(np.mean(ratios - 1 - np.log(ratios)), rel=1e-3)
    assert record.clip_fraction == pytest.approx(np.mean(abs(ratios - 1) > 0.1), abs=2e-3)
    unexplained = (result.returns - inspection.rollout.values)[valid].var() / result.returns[
        valid
    ].var()
    assert record.explained_variance == pytest.approx(1 - unexplained)


@pytest.mark.parametrize("continuous", [False, True])
def test_log_probability_and_entropy_agree_with_torch_distributions(continuous):
    torch.manual_seed(0)
    output = torch.randn(3, 9)
    log_std = torch.randn(3, 1)
    if continuous:
        reference = torch.distributions.Independent(
            torch.distributions.Normal(output.T, log_std.T.exp()), 1
        )
    else:
        reference = torch.distributions.Categorical(logits=output.T)
    drawn = reference.sample()
    parameters = {"log_std": log_std} if continuous else {}
    actions = drawn.T if continuous else torch.eye(3)[drawn].T
    assert_allclose(
        network.log_probability(parameters, output, actions), reference.log_prob(drawn), atol=1e-5
    )
    assert network.entropy(parameters, output).item() == pytest.approx(
        reference.entropy().mean().item(), abs=1e-5
    )


def test_several_choices_are_independent_categoricals():
    torch.manual_seed(0)
    output = torch.randn(5, 9)
    choices = (2, 3)
    references = [torch.distributions.Categorical(logits=part.T) for part in output.split(choices)]
    drawn = [reference.sample() for reference in references]
    actions = torch.cat([torch.eye(n)[each].T for n, each in zip(choices, drawn, strict=True)])
    expected = references[0].log_prob(drawn[0]) + references[1].log_prob(drawn[1])
    assert_allclose(network.log_probability({}, output, actions, choices), expected, atol=1e-5)
    expected = (references[0].entropy() + references[1].entropy()).mean()
    assert_allclose(network.entropy({}, output, choices), expected, atol=1e-5)


@pytest.mark.slow
def test_the_optimizer_is_torchs_adam_with_norm_clipping():
    shape = network.Network(3, 2, False, 4, 1, True, "tanh")
    weights = shape.initial_weights(np.random.default_rng(0))
    inputs = torch.ones(3, 5)
    agent = Agent(shape, weights)
    ours = Adam(agent)
    ours.lr = 0.01
    ours.momentum = 0.6
    expected = torch.tensor(weights, requires_grad=True)
    theirs = torch.optim.Adam([expected], 0.01, (0.6, 0.999), 1e-5)
    for _ in range(5):
        ours.zero_grad()
        agent.forward(inputs)[1].sum().backward()
        ours.clip_grad_norm(0.5)
        ours.step()
        theirs.zero_grad()
        shape.forward(shape.unpack(expected), inputs)[1].sum().backward()
        torch.nn.utils.clip_grad_norm_(expected, 0.5)
        theirs.step()
    assert_allclose(agent.weights, expected.detach(), atol=1e-6)


@pytest.mark.parametrize("per", ["batch", "minibatch"])
def test_one_sample_minibatches_stay_finite(per):
    run = train(envs=1, horizon=2, minibatch=1, steps=60, normalise_per=per)
    assert run.steps >= 60 and not run.problem


def test_huge_ratios_stay_finite():
    settings = TrainSettings()
    learner = new_learner(Plan(settings=settings))
    diagnostics = Diagnostics(learner, settings)
    recorded_update(learner, settings, diagnostics)
    samples = diagnostics.samples
    unlikely = samples._replace(old_log_prob=samples.old_log_prob - 100)
    ppo.optimize(learner, unlikely, settings, Callback())
    assert np.isfinite(learner.agent.weights).all()


def test_with_normalising_off_it_does_not_matter_per_what():
    batch, minibatch = (
        train(steps=1, minibatch=500, normalise=False, normalise_per=per).policy.weights
        for per in ("batch", "minibatch")
    )
    assert_array_equal(batch, minibatch)


@pytest.mark.parametrize(("steps", "share"), [(0, 1), (750, 0.25), (5000, 0)])
def test_annealing_follows_the_budget_and_stops_at_0(steps, share):
    """A branch may have a smaller budget than its parent has spent."""
    settings = TrainSettings(envs=2, steps=1000, anneal_lr=True)
    learner = new_learner(Plan(settings=settings))
    learner.steps = steps
    recorded_update(learner, settings)
    assert learner.optimizer.lr == pytest.approx(share * settings.learning_rate)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("env", ["CartPole-v1", "Pendulum-v1"])
def test_no_callback_changes_what_is_learned(env, objective):
    settings = TrainSettings(
        env=env, objective=objective, envs=2, horizon=30, minibatch=25, epochs=2
    )
    alone = new_learner(Plan(settings=settings))
    watched = new_learner(Plan(settings=settings))
    for _ in range(2):
        (reinforce if settings.is_reinforce else ppo).update(alone, settings, Callback())
        inspected_update(watched, settings)
    assert_array_equal(alone.agent.weights, watched.agent.weights)


def test_an_inspection_has_the_losses_of_the_whole_batch():
    _, inspection = inspected(minibatch=200, epsilon=0.05, normalise_per="minibatch")
    assert inspection.advantages.std() == pytest.approx(1, abs=1e-3)
    for ratios, parts in zip(inspection.ratios, inspection.parts, strict=True):
        expected = clip_objective(ratios, inspection.advantages, epsilon=0.05).mean()
        assert parts.objective == pytest.approx(expected, abs=1e-6)


@pytest.mark.slow
def test_divergence_stops_with_an_explanation_and_keeps_the_history():
    run = train("Pendulum-v1", objective="a2c", learning_rate=10, max_grad_norm=0, normalise=False)
    assert "diverged" in run.problem and run.updates > 0 and np.isfinite(run.policy.weights).all()
    state, _ = advance_state(run.plan, None, until=run.updates - 1)
    _, last = inspect_next(run.plan, state)
    assert_array_equal(last.policy.weights, run.policy.weights)


@pytest.mark.slow
def test_the_first_pendulum_run_that_a_visitor_sees_holds_up():
    assert train("Pendulum-v1").fresh_score().mean_return >= -250


def test_the_same_seed_gives_the_same_run():
    assert_array_equal(train(steps=5000, seed=7).history, train(steps=5000, seed=7).history)


@pytest.mark.parametrize(
    ("env", "settings", "message"),
    [
        ("Nothing-v0", {}, "cannot be made"),
        ("no_such_module:Plain-v0", {}, "no module named 'no_such_module'"),
        ("a:b:CartPole-v1", {}, "cannot be made"),
        ("", {}, "cannot be made"),
        ("Ant-v2", {}, "cannot be made"),
        (3, {}, "not an object of type int"),
        (list, {}, r"it made \[\]"),
        ("CartPole-v1", {"gamma": 2}, "gamma must be a number between 0 and 1"),
        ("CartPole-v1", {"lr": 2}, "'lr' is not a setting"),
    ],
)
def test_impossible_settings_are_named(env, settings, message):
    with pytest.raises(ValueError, match=message):
        train(env, **settings)
