import gymnasium as gym
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from viz_core import MeanReturn, gae, train
from viz_core.ppo import network
from viz_core.ppo.hyperparameters import OBJECTIVES
from viz_core.ppo.optimizer import Optimiser
from viz_core.ppo.ppo import Learner
from viz_core.ppo.record import Inspection
from viz_core.runs.settings import TrainSettings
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
    settings, inspection = TrainSettings(**options), Inspection()
    learner = Learner(settings)
    return learner, learner.update(settings, inspection), inspection


@pytest.mark.slow
@pytest.mark.parametrize("env", TASKS)
def test_the_defaults_learn_each_task(env):
    assert train(env).solved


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
    _, _, seen = inspected(env="Counting-v0", envs=1, horizon=8, normalise=False)
    fresh = Learner(TrainSettings(env="Counting-v0")).policy
    values = fresh.value(
        fresh.network.forward(fresh.parameters(), fresh.inputs(np.arange(10, 14)))[1]
    )
    expected = gae([1, 2, 3], values[:3], values[1:], [0, 0, 0], [0, 0, 1], lambda_=0.95).advantages
    assert_allclose(seen.advantages, np.tile(expected, 2), rtol=1e-5)


def test_diagnostics_describe_the_ratios():
    _, record, seen = inspected(epochs=10, epsilon=0.1)
    ratios, real = seen.ratios[-1], seen.valid
    result = gae(*seen.rollout, gamma=TrainSettings().gamma, lambda_=TrainSettings().lambda_)
    assert_allclose(seen.ratios[0], 1, atol=1e-6)
    assert record.approx_kl == pytest.approx(np.mean(ratios - 1 - np.log(ratios)), rel=1e-3)
    assert record.clip_fraction == pytest.approx(np.mean(abs(ratios - 1) > 0.1), abs=2e-3)
    unexplained = (result.returns - seen.rollout.values)[real].var() / result.returns[real].var()
    assert record.explained_variance == pytest.approx(1 - unexplained)


@pytest.mark.parametrize("continuous", [False, True])
def test_log_probability_and_entropy_agree_with_torch_distributions(continuous):
    torch.manual_seed(0)
    output, log_std = torch.randn(3, 9), torch.randn(3, 1)
    if continuous:
        reference = torch.distributions.Independent(
            torch.distributions.Normal(output.T, log_std.T.exp()), 1
        )
    else:
        reference = torch.distributions.Categorical(logits=output.T)
    drawn, parameters = reference.sample(), {"log_std": log_std} if continuous else {}
    actions = drawn.T if continuous else torch.eye(3)[drawn].T
    assert_allclose(
        network.log_probability(parameters, output, actions), reference.log_prob(drawn), atol=1e-5
    )
    assert network.entropy(parameters, output).item() == pytest.approx(
        reference.entropy().mean().item(), abs=1e-5
    )


def test_several_choices_are_independent_categoricals():
    torch.manual_seed(0)
    output, choices = torch.randn(5, 9), (2, 3)
    references = [torch.distributions.Categorical(logits=part.T) for part in output.split(choices)]
    drawn = [reference.sample() for reference in references]
    actions = torch.cat([torch.eye(n)[each].T for n, each in zip(choices, drawn, strict=True)])
    expected = references[0].log_prob(drawn[0]) + references[1].log_prob(drawn[1])
    assert_allclose(network.log_probability({}, output, actions, choices), expected, atol=1e-5)
    expected = (references[0].entropy() + references[1].entropy()).mean()
    assert_allclose(network.entropy({}, output, choices), expected, atol=1e-5)


@pytest.mark.slow
def test_the_optimiser_is_torchs_adam_with_norm_clipping():
    shape = network.Network(3, 2, False, 4, 1, True, "tanh")
    weights = shape.initial_weights(np.random.default_rng(0))
    ours, theirs = Optimiser(shape, weights), torch.tensor(weights, requires_grad=True)
    adam, x = torch.optim.Adam([theirs], 0.01, (0.6, 0.999), 1e-5), torch.ones(3, 5)
    for _ in range(5):
        ours.step(shape.forward(ours.parameters, x)[1].sum(), 0.01, 0.5)
        adam.zero_grad()
        shape.forward(shape.unpack(theirs), x)[1].sum().backward()
        torch.nn.utils.clip_grad_norm_(theirs, 0.5)
        adam.step()
    assert_allclose(ours.weights, theirs.detach(), atol=1e-6)


def test_one_sample_minibatches_and_huge_ratios_stay_finite():
    assert np.isfinite(train(envs=1, horizon=2, minibatch=1, steps=60).policy.weights).all()
    learner, settings = Learner(TrainSettings()), TrainSettings()
    samples = learner.estimate(
        learner.collector.collect(learner.policy, 60, learner.rng), settings
    )[2]
    loss = learner.loss(
        samples._replace(old_log_probability=samples.old_log_probability - 100), settings
    )
    learner.optimiser.step(loss.total, 0.01, 0.5)
    assert np.isfinite(learner.optimiser.weights).all()


@pytest.mark.slow
def test_divergence_stops_with_an_explanation_and_keeps_the_history():
    run = train("Pendulum-v1", objective="a2c", learning_rate=10, max_grad_norm=0, normalise=False)
    assert "diverged" in run.problem and run.updates > 0 and np.isfinite(run.policy.weights).all()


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
