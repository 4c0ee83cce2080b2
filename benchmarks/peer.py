"""Stable-Baselines3 with its RL Zoo settings, on one thread."""

import time
from collections import deque
from statistics import mean

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from viz_core.tasks import TASKS

ZOO = {
    "CartPole-v1": (
        8,
        100_000,
        {
            "n_steps": 32,
            "batch_size": 256,
            "n_epochs": 20,
            "gamma": 0.98,
            "gae_lambda": 0.8,
            "learning_rate": lambda left: 1e-3 * left,
            "clip_range": lambda left: 0.2 * left,
        },
    ),
    "Acrobot-v1": (
        16,
        1_000_000,
        {"n_steps": 256, "n_epochs": 4, "gamma": 0.99, "gae_lambda": 0.94},
    ),
    "Pendulum-v1": (
        4,
        100_000,
        {
            "n_steps": 1024,
            "n_epochs": 10,
            "gamma": 0.9,
            "gae_lambda": 0.95,
            "learning_rate": 1e-3,
            "use_sde": True,
            "sde_sample_freq": 4,
        },
    ),
}
torch.set_num_threads(1)


class UntilSolved(BaseCallback):
    """Stops at the very step that solves the task, where our learner finishes its update.

    It is judged over 20 episodes, also on Acrobot, where ours must keep it up for 100.
    """

    def __init__(self, threshold):
        super().__init__()
        self.threshold = threshold
        self.returns = deque(maxlen=20)
        self.solved = False

    def _on_step(self):
        if ended := [info["episode"]["r"] for info in self.locals["infos"] if "episode" in info]:
            self.returns.extend(ended)
            self.solved = len(self.returns) == 20 and mean(self.returns) >= self.threshold
        return not self.solved


def solve(env, seed):
    """Seconds from making the environments until the task is solved, and whether it was."""
    count, budget, options = ZOO[env]
    callback = UntilSolved(TASKS[env].threshold)
    started = time.perf_counter()
    envs = make_vec_env(env, count, seed)
    if env == "Acrobot-v1":
        envs = VecNormalize(envs, gamma=options["gamma"])
    PPO("MlpPolicy", envs, seed=seed, device="cpu", **options).learn(budget, callback)
    return time.perf_counter() - started, callback.solved


def steps_per_second(settings):
    """At our settings, on the network that both have: two separate tanh layers of 64."""
    started = time.perf_counter()
    model = PPO(
        "MlpPolicy",
        make_vec_env(settings.env, settings.envs, 0),
        n_steps=settings.horizon,
        batch_size=settings.minibatch,
        n_epochs=settings.epochs,
        gamma=settings.gamma,
        gae_lambda=settings.lambda_,
        learning_rate=settings.learning_rate,
        device="cpu",
    ).learn(settings.steps)
    return model.num_timesteps / (time.perf_counter() - started)


def warm():
    PPO("MlpPolicy", "CartPole-v1", n_steps=64).learn(64)
