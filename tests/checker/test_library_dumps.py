"""Real libraries' rollouts, saved by the very lines that the page shows."""

import re
import textwrap

import numpy as np
import pytest
import torch

from tests.checker.buggy import with_advantages
from tests.samples import random_rollout
from viz_core import check
from viz_core.lessons.check.review import NOTES


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(library, **names):
        lines = re.search(rf"^{library}( .*\n(?: .*\n)*)", NOTES, re.M)[1]
        exec(textwrap.dedent(" " * len(library) + lines), {"np": np, **names})
        return check("r.npz")

    return run


@pytest.mark.parametrize("env", ["CartPole-v1", "Pendulum-v1"])
@pytest.mark.slow
def test_stable_baselines3_in_a_callback_and_after_learn(saved, env):
    from stable_baselines3 import PPO
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.env_util import make_vec_env

    class Saving(BaseCallback):
        def _on_step(self):
            return True

        def _on_rollout_end(self):
            reports.append(saved("Stable-Baselines3", model=self.model))

    reports = []
    model = PPO("MlpPolicy", make_vec_env(env, 3), n_steps=256, n_epochs=1, seed=0).learn(
        1, Saving()
    )
    for report in [*reports, saved("Stable-Baselines3", model=model)]:
        assert (report.verdict, report.settings) == ("match", {"gamma": 0.99, "lambda": 0.95})


@pytest.mark.parametrize("bugs", [[], ["stale-last-value"]])
def test_cleanrl(saved, bugs):
    rewards, values, next_values, done, _ = random_rollout(0)
    next_values[:-1] = values[1:]
    advantages = with_advantages(
        (rewards, values, next_values, done, done & False), 0.99, 0.95, bugs
    )["advantage"]
    names = {
        "rewards": rewards,
        "values": values,
        "advantages": advantages,
        "next_value": next_values[-1:],
    }
    names |= {"dones": np.vstack([done[:1] & False, done[:-1]]), "next_done": done[-1]}
    assert saved("CleanRL", **{k: torch.tensor(v).float() for k, v in names.items()}).faults == bugs


@pytest.mark.parametrize("envs", [1, 3])
@pytest.mark.parametrize("option", ["vectorized", "shifted", "average_gae"])
def test_torchrl(saved, envs, option):
    from tensordict.nn import TensorDictModule
    from torchrl.envs import GymEnv, SerialEnv
    from torchrl.objectives.value import GAE

    def make():
        return GymEnv("CartPole-v1", max_episode_steps=18)

    torch.manual_seed(0)
    env = make() if envs == 1 else SerialEnv(envs, make)
    env.set_seed(0)
    data = env.rollout(150, break_when_any_done=False)
    critic = TensorDictModule(torch.nn.Linear(4, 1), ["observation"], ["state_value"])
    options = {"vectorized": False, option: True}
    data = GAE(gamma=0.98, lmbda=0.9, value_network=critic, **options)(data)
    for laid_out in (data, data.reshape(-1)):
        report = saved("TorchRL", data=laid_out)
        assert (report.verdict, report.settings) == ("match", {"gamma": 0.98, "lambda": 0.9})
        assert "truncation-as-termination" not in report.untested
        assert f"steps in {envs} environment" in str(report)
        assert ("marked as not valid" in str(report)) == (option == "shifted")
