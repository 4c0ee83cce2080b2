import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from stable_baselines3.common.buffers import NStepReplayBuffer

from tests.samples import random_rollout
from viz_core import nstep_returns
from viz_core.algorithms.nstep import NStepQueue, Step


def test_worked_numbers():
    result = nstep_returns([1, 2, 4, 8, 16], [0, 0, 0, 0, 1], [0, 0, 1, 0, 0], n=3, gamma=0.5)
    assert result.returns.tolist() == [3, 4, 4, 16, 16]
    assert result.steps.tolist() == [3, 2, 1, 2, 1]
    assert result.discounts.tolist() == [0.125, 0.25, 0.5, 0, 0]


@given(st.integers(0, 999), st.integers(1, 50), st.floats(0, 1))
def test_the_deque_gives_each_step_the_same_tuple(seed, n, gamma):
    rewards, _, _, terminated, truncated = random_rollout(seed, (30,))
    queue, done = NStepQueue(n, gamma), terminated | truncated | (np.arange(30) == 29)
    steps = [Step(t, t, rewards[t], t + 1, terminated[t], done[t]) for t in range(30)]
    merged = [each for step in steps for each in queue.push(step)]
    expected = nstep_returns(rewards, terminated, truncated, n=n, gamma=gamma)
    assert [each.first.state for each in merged] == list(range(30))
    assert [each.last.next_state - each.first.state for each in merged] == expected.steps.tolist()
    assert_allclose([each.total for each in merged], expected.returns)
    assert_allclose([each.discount for each in merged], expected.discounts)


@pytest.mark.parametrize("n", [1, 3, 10])
def test_agrees_with_stable_baselines3(n):
    rewards, _, _, terminated, truncated = random_rollout(n, (60,))
    buffer = NStepReplayBuffer(
        99, spaces.Box(0, 1), spaces.Discrete(2), "cpu", n_steps=n, gamma=0.9
    )
    for reward, ended, cut in zip(rewards, terminated, truncated, strict=True):
        info = {"TimeLimit.truncated": cut and not ended}
        buffer.add(np.zeros(1), np.zeros(1), np.zeros(1), reward, ended or cut, [info])
    theirs = buffer._get_samples(np.arange(60))
    ours = nstep_returns(rewards, terminated, truncated, n=n, gamma=0.9)
    assert_allclose(ours.returns, theirs.rewards[:, 0], atol=1e-5)
    assert_allclose(ours.discounts, (theirs.discounts * (1 - theirs.dones))[:, 0], atol=1e-6)


@pytest.mark.parametrize("n", [1, 3, 10])
@pytest.mark.slow
def test_agrees_with_torchrl(n):
    import torch
    from tensordict import TensorDict
    from torchrl.data.postprocs import MultiStep

    rewards, _, _, terminated, truncated = random_rollout(n, (60, 1))
    following = {"reward": rewards, "done": terminated | truncated, "terminated": terminated}
    following["observation"] = np.arange(60.0)[:, None]
    data = TensorDict({"next": {k: torch.tensor(v)[None] for k, v in following.items()}}, [1, 60])
    theirs = MultiStep(0.9, n)(data)
    ours = nstep_returns(rewards, terminated, truncated, n=n, gamma=0.9)
    assert_allclose(ours.returns, theirs["next", "reward"][0], atol=1e-5)


def test_each_environment_has_its_own_windows():
    rewards, _, _, terminated, truncated = random_rollout(0)
    together = nstep_returns(rewards, terminated, truncated, n=10**9)
    alone = nstep_returns(rewards[:, 1], terminated[:, 1], truncated[:, 1], n=40)
    assert_allclose(together.returns[:, 1], alone.returns)
    assert (truncated == random_rollout(0)[4]).all()


@pytest.mark.parametrize("options", [{"n": 0}, {"n": 2.5}, {"n": True}, {"gamma": -0.1}])
def test_bad_settings_are_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must be"):
        nstep_returns([1], [0], [0], **options)
