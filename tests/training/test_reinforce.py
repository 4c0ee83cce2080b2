"""REINFORCE is the real thing: whole episodes, their rewards to go, and one step."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from viz_core import MeanReturn, train
from viz_core.errors import Refusal
from viz_core.jobs.host import read_host
from viz_core.ppo import reinforce, whole_episodes
from viz_core.ppo.callback import Callback
from viz_core.ppo.diagnostics import recorded_update
from viz_core.ppo.hyperparameters import NOT_IN_REINFORCE
from viz_core.runs.learners import new_learner
from viz_core.runs.limits import admit
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.tasks import TASKS

BOTH = ["reinforce", "reinforce_baseline"]
SMALL = {"envs": 3, "horizon": 20, "width": 8, "depth": 1}


class Diary(gym.Wrapper):
    """Writes down each finished episode as its (observation, action, reward) steps."""

    def __init__(self, env):
        super().__init__(env)
        self.episodes = []
        self.endings = []

    def reset(self, **options):
        self.seen, info = super().reset(**options)
        self.steps = []
        return self.seen, info

    def step(self, action):
        result = super().step(action)
        self.steps.append((self.seen, action, result[1]))
        self.seen = result[0]
        if any(result[2:4]):
            self.episodes.append(self.steps)
            self.endings.append("terminated" if result[2] else "time limit")
        return result


def begun_in_time(diary, horizon, turns_to_reset):
    """The episodes up to the first that ends at the horizon or after it."""
    turn = 0
    for episode in diary.episodes:
        yield episode
        turn += len(episode)
        if turn >= horizon:
            return
        turn += turns_to_reset


def textbook_gradient(policy, episodes, settings):
    """The gradient of the mean of log π · weight, step by step. It shares no code with the learner."""
    weights = {
        name: torch.tensor(array, dtype=torch.float64, requires_grad=True)
        for name, array in policy.parameters().items()
    }

    def network(owner, state):
        body = "actor" if settings.network == "shared" else owner
        hidden = (weights[f"{body}.0.weight"] @ state + weights[f"{body}.0.bias"][:, 0]).relu()
        return weights[f"{owner}.head.weight"] @ hidden + weights[f"{owner}.head.bias"][:, 0]

    terms = []
    for episode in episodes:
        for t, (observation, action, _) in enumerate(episode):
            state = torch.tensor(policy.input_scale.standardise(observation), dtype=torch.float64)
            weight = sum(settings.gamma**k * step[2] for k, step in enumerate(episode[t:]))
            if settings.objective == "reinforce_baseline":
                weight -= policy.value_scale.restore(network("critic", state).item())
            terms.append(network("actor", state).log_softmax(0)[action] * weight)
    torch.stack(terms).mean().backward()
    return {name: each.grad for name, each in weights.items() if name.startswith("actor")}


@pytest.mark.parametrize("mode", gym.vector.AutoresetMode, ids=lambda mode: mode.value)
@pytest.mark.parametrize("network", ["separate", "shared"])
@pytest.mark.parametrize("objective", BOTH)
def test_the_gradient_is_the_textbooks_on_whole_episodes(objective, network, mode):
    settings = TrainSettings(objective=objective, network=network, max_grad_norm=0, **SMALL)
    diaries = [Diary(gym.make("CartPole-v1", max_episode_steps=17)) for _ in range(3)]
    envs = gym.vector.SyncVectorEnv([lambda d=d: d for d in diaries], autoreset_mode=mode)
    learner = new_learner(Plan(settings=settings), envs=envs)
    turns_to_reset = mode is gym.vector.AutoresetMode.NEXT_STEP
    returns = []
    for _ in range(2):  # by the second, the scales and the critic have moved
        policy = learner.policy
        record = recorded_update(learner, settings)
        episodes = [e for diary in diaries for e in begun_in_time(diary, 20, turns_to_reset)]
        ours = policy.network.unpack(learner.agent.gradient)
        for name, expected in textbook_gradient(policy, episodes, settings).items():
            assert_allclose(-ours[name], expected, rtol=1e-3, atol=1e-5)
        returns += map(len, episodes)
        assert (record.episodes, record.steps) == (len(returns), sum(returns))
        assert record.mean_return == pytest.approx(np.mean(returns))
        for diary in diaries:
            diary.episodes.clear()
    assert {each for diary in diaries for each in diary.endings} == {"terminated", "time limit"}


def actor_after(settings, updates, critic_times=1):
    learner = new_learner(Plan(settings=settings))
    parameters = learner.agent.network.unpack(learner.agent.weights)
    parameters["critic.head.weight"] *= critic_times
    for _ in range(updates):
        reinforce.update(learner, settings, Callback())
    return np.concatenate([a.ravel() for name, a in parameters.items() if "critic" not in name])


@pytest.mark.parametrize("network", ["separate", "shared"])
def test_plain_reinforce_depends_in_no_way_on_the_critic(network):
    settings = TrainSettings(objective="reinforce", network=network, **SMALL)
    assert_array_equal(actor_after(settings, 3), actor_after(settings, 3, critic_times=np.nan))


@pytest.mark.parametrize("network", ["separate", "shared"])
def test_a_baseline_of_0_gives_the_plain_step_however_large_the_critics_loss(network):
    plain = TrainSettings(objective="reinforce", network=network, max_grad_norm=0.01, **SMALL)
    baseline = plain.model_copy(update={"objective": "reinforce_baseline", "c1": 10})
    assert_array_equal(actor_after(plain, 1), actor_after(baseline, 1, critic_times=0))
    assert not np.array_equal(actor_after(plain, 1), actor_after(baseline, 1))


@pytest.mark.parametrize("objective", BOTH)
def test_the_unused_settings_change_nothing(objective):
    others = {"lambda": 0, "epsilon": 0.01, "epochs": 9, "minibatch": 2, "kl_target": 1}
    others |= {"normalise": False, "normalise_per": "minibatch", "clip_value_loss": True}
    others |= {"time_limit": "terminal", "c1": 9, "scale_values": False}
    usual = train(objective=objective, steps=300, **SMALL)
    changes = {name: others[name] for name in usual.settings.unused}
    with pytest.warns(UserWarning, match="REINFORCE makes no use of .*lambda"):
        changed = train(objective=objective, steps=300, **SMALL, **changes)
    assert changes.keys() >= set(NOT_IN_REINFORCE)
    assert_array_equal(changed.policy.weights, usual.policy.weights)
    for curve in ("value_loss", "explained_variance"):
        assert np.isnan(usual.curves[curve]).all() == (objective == "reinforce")


@pytest.mark.filterwarnings("error:REINFORCE")
def test_the_baseline_learns_the_rewards_to_go():
    """Each episode pays 1 three times, and the agent sees the clock."""
    env = gym.wrappers.TimeAwareObservation(gym.make("CartPole-v1", max_episode_steps=3))
    run = train(env, objective="reinforce_baseline", gamma=0.5, envs=4, horizon=2, steps=600)
    states = np.array([[0, 0, 0, 0, t] for t in range(3)])
    assert_allclose(run.policy.values(states), [1.75, 1.5, 1], atol=0.15)


def test_the_mean_return_is_not_of_the_longest_episodes_alone():
    every = MeanReturn(1.0)
    run = train(objective="reinforce", envs=200, horizon=2, steps=1, metrics=[every])
    assert len(every.totals) == 200
    assert run.curves["mean_return"][0] < np.sort(every.totals)[-20:].mean() - 10


def test_a_branch_to_reinforce_and_back_loses_no_step_and_counts_none_twice():
    every = MeanReturn(1.0)
    settings = TrainSettings(**SMALL)
    learner = new_learner(Plan(settings=settings), [every])
    for objective in ("clip", "reinforce", "a2c", "reinforce_baseline"):
        record = recorded_update(learner, settings.model_copy(update={"objective": objective}))
    assert sum(every.totals) == record.steps  # CartPole pays 1 a step


def test_an_episode_without_an_end_is_refused(monkeypatch):
    monkeypatch.setattr(whole_episodes, "LONGEST_OVERTIME", 30)
    with pytest.raises(Refusal, match="needs whole episodes"):
        train(gym.make("Pendulum-v1").unwrapped, objective="reinforce", **SMALL)


def test_a_server_takes_each_tasks_defaults_but_counts_the_episodes_length():
    host = read_host()
    for env in TASKS:
        admit(host, Plan(settings=TrainSettings(env=env, objective="reinforce_baseline")))
    crowd = {"envs": 256, "horizon": 2}
    admit(host, Plan(settings=TrainSettings(**crowd)))
    with pytest.raises(Refusal, match="longest episode"):
        admit(host, Plan(settings=TrainSettings(objective="reinforce", **crowd)))
