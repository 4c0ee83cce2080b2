"""`train` takes an environment in any form, loses none of its steps, and harms nothing."""

import threading
from functools import partial
from typing import ClassVar

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorWrapper
from numpy.testing import assert_allclose, assert_array_equal

from viz_core import MeanReturn, gae, train
from viz_core.envs.car import RacingCars
from viz_core.errors import Refusal
from viz_core.ppo.inspection import inspected_update
from viz_core.runs import files
from viz_core.runs.learners import new_learner
from viz_core.runs.settings import Plan, TrainSettings

SMALL = {"horizon": 8, "steps": 40, "width": 8}


class Counting(gym.Env):
    """Observes its own step count, and pays it. The third step is a time limit."""

    observation_space = gym.spaces.Tuple([gym.spaces.Discrete(4)])
    action_space = gym.spaces.Discrete(2)
    made: ClassVar[list] = []

    def __init__(self):
        self.count = None
        self.closed = False
        self.made.append(self)

    def reset(self, *, seed=None, options=None):
        self.count = 0
        return (0,), {}

    def step(self, action):
        self.count += 1
        return (self.count,), self.count, False, self.count == 3, {}

    def close(self):
        self.closed = True


class Unlabelled(VectorWrapper):
    """As a third party may write it: with its own metadata, and perhaps with no info."""

    def __init__(self, env, metadata, info=True):
        super().__init__(env)
        self.metadata = metadata
        self.info = info

    def step(self, actions):
        *step, info = super().step(actions)
        return *step, info if self.info else {}


def vector(mode, count=2):
    return SyncVectorEnv([Counting] * count, autoreset_mode=mode)


@pytest.fixture(autouse=True)
def none_made():
    Counting.made.clear()


@pytest.mark.parametrize(
    "supply",
    [
        lambda: gym.make("Acrobot-v1"),
        lambda: partial(gym.make, "Acrobot-v1"),
        lambda: gym.spec("Acrobot-v1"),
        lambda: gym.make_vec("Acrobot-v1", 64),
        lambda: partial(SyncVectorEnv, [partial(gym.make, "Acrobot-v1")] * 64),
        lambda: "Acrobot",
        lambda: "gymnasium:Acrobot-v1",
    ],
    ids=["instance", "factory", "spec", "vector", "vector factory", "no version", "module"],
)
def test_every_form_trains_as_the_id_does(supply):
    run = train(supply(), steps=400)
    by_id = train("Acrobot-v1", steps=400)
    assert_array_equal(run.policy.weights, by_id.policy.weights)
    assert files.from_bytes(files.to_bytes(run)).goal == (-100, 100)


def test_an_altered_task_does_not_pass_for_the_listed_one():
    run = train(gym.make("FrozenLake-v1", map_name="8x8"), steps=1)
    assert (run.settings.env, run.goal) == ("FrozenLake-v1 (from Python)", (0.7, 400))


def test_a_vector_class_is_told_how_many():
    assert train(RacingCars, envs=3, horizon=2, steps=1).steps == 6


def test_an_instance_is_copied_and_left_untouched():
    env = Counting()
    run = train(env, envs=3, **SMALL)
    assert run.settings.envs == 3 and run.curves["mean_return"][-1] == 6
    assert (env.count, env.closed) == (None, False)


def test_an_instance_that_cannot_be_copied_is_used_alone_and_left_open():
    env = Counting()
    env.lock = threading.Lock()
    run = train(env, steps=1, width=8)
    assert (run.settings.envs, run.settings.horizon, env.closed) == (1, 1024, False)
    with pytest.raises(Refusal, match=r"envs must be 1, not 4: .* cannot be copied"):
        train(env, envs=4)


def test_an_instance_whose_copies_are_broken_still_trains():
    """This wrapper of Gymnasium's loses its attributes when it is copied."""
    assert train(gym.wrappers.NumpyToTorch(gym.make("CartPole-v1")), **SMALL).steps >= 40


def test_a_vector_instance_sets_envs_and_is_left_open():
    envs = vector(AutoresetMode.NEXT_STEP, 3)
    assert train(envs, **SMALL).settings.envs == 3
    assert train(lambda: envs, **SMALL).settings.envs == 3
    assert not any(env.closed for env in Counting.made)
    with pytest.raises(Refusal, match="envs must be 3, not 4"):
        train(envs, envs=4)


@pytest.mark.parametrize("envs", [1, 3])
def test_a_factory_that_hands_out_the_callers_instance_does_not_get_it_closed(envs):
    env = Counting()
    run = train(lambda: gym.wrappers.TimeLimit(env, 3), envs=envs, **SMALL)
    assert run.curves["mean_return"][-1] == 6 and not env.closed


@pytest.mark.parametrize(("make", "envs"), [(Counting, 1), (Counting, 3), (lambda: Counting(), 3)])
def test_what_train_makes_it_closes(make, envs):
    train(make, envs=envs, **SMALL)
    assert [env.closed for env in Counting.made] == [True] * envs


@pytest.mark.parametrize("error", [ValueError, ImportError, gym.error.Error])
@pytest.mark.parametrize("method", ["__init__", "reset", "step"])
def test_an_error_in_the_users_code_reaches_them_as_it_is(method, error, monkeypatch):
    def fail(*_, **__):
        raise error("mine")

    monkeypatch.setattr(Counting, method, fail)
    monkeypatch.setitem(gym.registry, "Mine-v0", gym.envs.registration.EnvSpec("Mine-v0", Counting))
    for env in (Counting, "Mine-v0"):
        with pytest.raises(error) as caught:
            train(env, **SMALL)
        assert caught.type is error and caught.traceback[-1].name == "fail"
    assert all(env.closed for env in Counting.made)


@pytest.mark.parametrize("reward", [np.nan, np.inf])
def test_an_episode_with_a_reward_that_is_not_finite_is_refused(reward):
    with pytest.raises(Refusal, match=r"reward.* must be finite"):
        train(gym.wrappers.TransformReward(Counting(), lambda _: reward), **SMALL)


def test_an_import_that_fails_inside_the_users_module_is_theirs(tmp_path, monkeypatch):
    (tmp_path / "needy.py").write_text("import a_package_that_is_missing")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ModuleNotFoundError, match="a_package_that_is_missing"):
        train("needy:Plain-v0")


RESETTING = {
    "next step": lambda: vector(AutoresetMode.NEXT_STEP),
    "same step": lambda: vector(AutoresetMode.SAME_STEP),
    "disabled": lambda: vector(AutoresetMode.DISABLED),
    "as text": lambda: Unlabelled(vector("Disabled"), {"autoreset_mode": "Disabled"}),
    "same step, unlabelled": lambda: Unlabelled(vector(AutoresetMode.SAME_STEP), {}),
}


@pytest.mark.parametrize("name", RESETTING)
@pytest.mark.parametrize("horizon", [2, 3, 7])
def test_no_step_is_lost_however_it_resets(name, horizon):
    metric = MeanReturn(0.5)
    run = train(RESETTING[name](), horizon=horizon, steps=40, width=8, metrics=[metric])
    assert set(metric.totals) == {1 + 0.5 * 2 + 0.25 * 3}
    assert run.curves["episodes"][-1] == 2 * (run.steps // 6)


@pytest.mark.parametrize("name", RESETTING)
def test_a_time_limit_bootstraps_from_the_final_observation_however_it_resets(name):
    horizon = 8 if name == "next step" else 6
    settings = TrainSettings(env="Counting", envs=2, horizon=horizon, normalise=False)
    learner = new_learner(Plan(settings=settings), envs=RESETTING[name]())
    values = learner.policy.values(np.eye(4))
    _, inspection = inspected_update(learner, settings)
    expected = gae([1, 2, 3], values[:3], values[1:], [0, 0, 0], [0, 0, 1], lambda_=0.95).advantages
    assert_allclose(inspection.advantages, np.tile(expected.repeat(2), 2), rtol=1e-5)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_resets_that_cannot_be_told_apart_are_refused_by_name(mode):
    with pytest.raises(Refusal, match=r"metadata\['autoreset_mode'\]"):
        train(Unlabelled(vector(mode), {}, info=False), **SMALL)


def test_a_time_limit_without_its_final_observation_is_refused():
    envs = vector(AutoresetMode.SAME_STEP)
    with pytest.raises(Refusal, match="final_obs"):
        train(Unlabelled(envs, envs.metadata, info=False), **SMALL)
