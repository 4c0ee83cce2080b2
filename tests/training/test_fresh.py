"""A policy's score on fresh episodes is that of plain greedy play, whatever holds the episodes."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, VectorWrapper

from viz_core import train
from viz_core.errors import Refusal
from viz_core.runs import files
from viz_core.runs.fresh import LONGEST_EPISODE, SEED


@pytest.fixture(scope="module")
def pole():
    return train("CartPole-v1", steps=1)


def played_one_at_a_time(run, env):
    total = 0
    for seed in range(SEED, SEED + 100):
        observation, _ = env.reset(seed=seed)
        ended = False
        while not ended:
            observation, reward, terminated, truncated, _ = env.step(run.act([observation])[0])
            total += reward
            ended = terminated or truncated
    return total / 100


def test_it_is_the_mean_return_of_100_greedy_episodes():
    run = train("FrozenLake-v1", steps=12_000)
    expected = played_one_at_a_time(run, gym.make("FrozenLake-v1"))
    assert expected > 0 and run.fresh_score() == (pytest.approx(expected), 100, 0)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_only_each_copys_first_episode_counts_however_it_resets(pole, mode):
    envs = gym.make_vec("CartPole-v1", 30, "sync", vector_kwargs={"autoreset_mode": mode})
    one_by_one = pole.fresh_score(lambda: gym.make("CartPole-v1"))
    assert pole.fresh_score(VectorWrapper(envs)) == pole.fresh_score(envs) == one_by_one


def test_a_saved_run_and_a_worker_give_the_same_score(pole):
    saved = files.from_bytes(files.to_bytes(pole))
    assert pickle.loads(pickle.dumps(saved.fresh_score())) == pole.fresh_score()


def test_the_car_is_scored_on_its_own_track():
    run = train("RacingCar-v0", steps=1, track="snake", see_speed=False)
    bean = gym.make_vec("RacingCar-v0", 100, see_speed=False)
    snake = gym.make_vec("RacingCar-v0", 100, see_speed=False, track="snake")
    assert run.fresh_score() == run.fresh_score(snake) != run.fresh_score(bean)


class Endless(gym.Env):
    observation_space = gym.spaces.Discrete(1)
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, 1.0, False, False, {}


def test_an_episode_is_cut_off_only_where_there_is_no_time_limit():
    run = train(Endless, steps=1)
    assert run.fresh_score(Endless) == (LONGEST_EPISODE, 100, 100)
    limited = gym.envs.registration.EnvSpec("Long-v0", Endless, max_episode_steps=1001)
    assert run.fresh_score(limited) == (1001, 100, 0)


def test_an_environment_that_is_missing_or_does_not_fit_is_refused(pole):
    with pytest.raises(Refusal, match="env must be given"):
        train(Endless, steps=1).fresh_score()
    with pytest.raises(Refusal, match="other observations or actions"):
        pole.fresh_score(Endless)


def test_no_training_seed_reaches_the_fresh_ones():
    from viz_core.runs.learners import new_learner

    learner = new_learner(train(steps=1).plan)
    assert np.max([learner.draw_seed() for _ in range(1000)]) < SEED / 2
