"""The settings that the manual gives for CleanRL's PPO do give it."""

import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

from viz_core.ppo import ppo
from viz_core.ppo.callback import Callback
from viz_core.runs.learners import new_learner
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.runs.slices import advance_state

pytestmark = pytest.mark.slow

MANUAL = (Path(__file__).parents[2] / "docs/training.md").read_text(encoding="utf-8")
TABLE = MANUAL.split("## Beside CleanRL")[1].split("\n## ")[0]
TEXTBOOK = dict(re.findall(r"`(\w+)=(\S+)`", TABLE))


def test_the_textbooks_settings_learn_cartpole():
    plan = Plan(settings=TrainSettings.checked(TEXTBOOK))
    _, trained = advance_state(plan, None, until=50)
    returns = trained.added_to(Run(plan)).curves["mean_return"]
    assert returns[0] < 40 and returns.max() > 90


def as_module(parameters, owner):
    layers = []
    for name in ("0", "1", "head"):
        weight = torch.tensor(parameters[f"{owner}.{name}.weight"])
        linear = nn.Linear(weight.shape[1], weight.shape[0])
        linear.weight.data = weight
        linear.bias.data = torch.tensor(parameters[f"{owner}.{name}.bias"][:, 0])
        layers += [linear, nn.Tanh()]
    return nn.Sequential(*layers[:-1])


class PlainPPO:
    """PPO from torch's own modules, distributions and Adam. It shares no code with the learner."""

    def __init__(self, parameters):
        self.actor = as_module(parameters, "actor")
        self.critic = as_module(parameters, "critic")
        self.weights = [*self.actor.parameters(), *self.critic.parameters()]
        self.adam = torch.optim.Adam(self.weights, eps=1e-5)
        self.clipped_ratios = 0
        self.clipped_values = 0

    def policy(self, states):
        return torch.distributions.Categorical(logits=self.actor(states))

    @torch.no_grad()
    def samples(self, batch):
        states = torch.tensor(batch.observations)
        values = self.critic(states)[..., 0]
        goes_on = torch.tensor(~(batch.terminated | batch.truncated)).float()
        errors = torch.tensor(batch.rewards).float() + 0.99 * goes_on * values[1:] - values[:-1]
        advantages = errors.clone()
        for t in range(len(errors) - 2, -1, -1):
            advantages[t] += 0.99 * 0.95 * goes_on[t] * advantages[t + 1]
        actions = torch.tensor(batch.actions)
        log_probs = self.policy(states[:-1]).log_prob(actions)
        return [x.flatten(0, 1) for x in (states[:-1], actions, log_probs, values[:-1], advantages)]

    def learn(self, batch, orders, learning_rate):
        self.adam.param_groups[0]["lr"] = learning_rate
        samples = self.samples(batch)
        for order in orders:
            for chosen in order.reshape(4, 128):
                self.adam.zero_grad()
                self.loss(*(x[chosen] for x in samples)).backward()
                nn.utils.clip_grad_norm_(self.weights, 0.5)
                self.adam.step()

    def loss(self, states, actions, old_log_probs, old_values, advantages):
        returns = old_values + advantages
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        policy = self.policy(states)
        ratios = torch.exp(policy.log_prob(actions) - old_log_probs)
        gains = torch.minimum(ratios * advantages, ratios.clamp(0.8, 1.2) * advantages)
        values = self.critic(states)[:, 0]
        near = values.clamp(old_values - 0.2, old_values + 0.2)
        errors = torch.maximum((values - returns).square(), (near - returns).square())
        self.clipped_ratios += (gains < ratios * advantages).sum().item()
        self.clipped_values += (near != values).sum().item()
        return (0.5 * errors / 2 - gains - 0.01 * policy.entropy()).mean()


class Draws(Callback):
    """Keeps an update's batch, and foresees how each epoch will shuffle it."""

    def __init__(self, rng):
        self.rng = rng

    def on_batch(self, batch, *_):
        twin = np.random.default_rng()
        twin.bit_generator.state = self.rng.bit_generator.state
        self.batch = batch
        self.orders = [twin.permutation(512) for _ in range(4)]


@pytest.mark.parametrize("learning_rate", [float(TEXTBOOK["learning_rate"]), 0.004])
def test_two_updates_give_the_weights_of_a_plain_torch_ppo(learning_rate):
    """The budget is short, so that annealing shows. At the larger rate both clips act."""
    settings = TrainSettings.checked(TEXTBOOK | {"learning_rate": learning_rate, "steps": 1024})
    same_step = {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP}
    envs = gym.make_vec("CartPole-v1", 4, "sync", same_step, max_episode_steps=25)
    learner = new_learner(Plan(settings=settings), envs=envs)
    plain = PlainPPO(learner.policy.parameters())
    draws = Draws(learner.rng)
    for share in (1, 0.5):
        ppo.update(learner, settings, draws)
        plain.learn(draws.batch, draws.orders, share * learning_rate)
    assert draws.batch.terminated.any() and draws.batch.truncated.any()
    assert learning_rate < 0.001 or min(plain.clipped_ratios, plain.clipped_values) > 0

    ours = PlainPPO(learner.policy.parameters())
    for actual, expected in zip(ours.weights, plain.weights, strict=True):
        # Each of the 32 gradient steps moves a weight by up to about the learning rate.
        assert_allclose(actual.detach(), expected.detach(), rtol=0, atol=0.02 * learning_rate)
