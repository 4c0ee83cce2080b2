import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from numpy.testing import assert_allclose

from viz_core.envs import CAR, tracks


@pytest.mark.parametrize("name", tracks.CORNERS)
@pytest.mark.parametrize("see_speed", [True, False])
def test_check_env(name, see_speed):
    env = gym.make(CAR, track=name, see_speed=see_speed)
    check_env(env.unwrapped, skip_render_check=True)
    assert env.observation_space.shape == (5 + see_speed,)


@pytest.mark.parametrize("name", tracks.CORNERS)
def test_a_track_has_no_short_cut_and_stays_off_the_rim(name):
    track = tracks.track(name)
    apart = np.linalg.norm(track.centre[:, None] - track.centre, axis=-1)
    steps = np.abs(np.subtract.outer(*[np.arange(len(apart))] * 2))
    assert apart[np.minimum(steps, len(apart) - steps) > 60].min() > 2 * tracks.HALF_ROAD + 20
    assert np.isnan(track.progress[[0, -1]]).all() and np.isnan(track.progress[:, [0, -1]]).all()


def test_one_car_and_many_drive_alike():
    one = gym.make(CAR)
    many = gym.make_vec(CAR, 1)
    assert_allclose(one.reset(seed=3)[0], many.reset(seed=3)[0][0])
    terminated = False
    while not terminated:
        observation, reward, terminated, _, _ = one.step(3)
        theirs = many.step(np.array([3]))
        assert_allclose(
            [*observation, reward, terminated], np.hstack([part[0] for part in theirs[:3]])
        )
    assert reward == 0 and observation[-1] == 1
    assert [part[0] for part in many.step(np.array([0]))[1:4]] == [0, False, False]


@pytest.mark.parametrize("direction", [1, -1])
def test_progress_pays_only_the_right_way_round_until_the_time_limit(direction):
    env = gym.make(CAR, track="oval")
    seen, _ = env.reset(seed=0)
    env.unwrapped.cars.heading += np.pi * (direction < 0)
    rewards = []
    ended = [False]
    while not any(ended):
        seen, reward, *ended, _ = env.step(
            2 if abs(seen[1] - seen[3]) < 0.05 else int(seen[3] > seen[1])
        )
        rewards.append(reward)
    lap = 4 * len(tracks.track("oval").centre)
    assert ended == [False, True] and len(rewards) == 400
    assert sum(rewards) == pytest.approx(direction * 100 * 400 * 6 / lap, rel=0.05)


def test_the_side_radars_span_the_road():
    seen, _ = gym.make(CAR).reset(seed=0)
    assert (seen[0] + seen[4]) * 160 == pytest.approx(2 * tracks.HALF_ROAD, abs=10)
