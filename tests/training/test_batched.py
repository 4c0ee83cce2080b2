"""Our Pendulums and Acrobots are Gymnasium's, to the last bit."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from viz_core import train
from viz_core.envs.acrobots import Acrobots
from viz_core.envs.pendulums import Pendulums


def pumping(observations, random_actions):
    """Half of the copies push the way they move, and so reach the goal and the speed limits."""
    push = np.sign(observations[:, -1:])
    pushes = 3 * push if random_actions.dtype == np.float32 else push[:, 0].astype(int) + 1
    return np.concatenate([pushes[:8], random_actions[8:]])


@pytest.mark.parametrize("kind", [Pendulums, Acrobots])
def test_every_step_and_reset_is_gymnasiums(kind):
    ours = kind(16)
    theirs = gym.make_vec(kind.env_id, 16, "sync")
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    theirs.action_space.seed(0)
    observations, _ = theirs.reset(seed=7)
    assert_array_equal(ours.reset(seed=7)[0], observations, strict=True)
    endings = np.zeros(2, int)
    for _ in range(600):
        actions = pumping(observations, theirs.action_space.sample())
        expected = theirs.step(actions)[:4]
        for got, wanted in zip(ours.step(actions)[:4], expected, strict=True):
            assert got.dtype == wanted.dtype and np.array_equal(got, wanted)
        observations = expected[0]
        endings += np.sum(expected[2:], axis=1)
    assert (endings > 0).tolist() == [kind is Acrobots, True]


@pytest.mark.parametrize("env", ["Pendulum-v1", "Acrobot-v1"])
def test_a_run_is_the_same_on_either(env):
    ours = train(env, steps=3000)
    theirs = train(lambda: gym.make(env), steps=3000)
    assert_array_equal(ours.history, theirs.history)
    assert_array_equal(ours.policy.weights, theirs.policy.weights)
