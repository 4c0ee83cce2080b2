"""The poses and actions on /gae and /nstep, held to their own environments."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose

from viz_core.envs import hill
from viz_core.lessons.gae import bias_variance, episodes, estimate_errors, trajectories
from viz_core.lessons.gae import recursion as gae
from viz_core.lessons.nstep import merging as nstep


def cartpole_step(pose, action):
    """Gymnasium's action 0 pushes to the left."""
    env = gym.make("CartPole-v1").unwrapped
    env.state = np.array(pose, float)
    return env.step(["left", "right"].index(action))[:3]


@pytest.mark.parametrize(
    ("example", "seed"),
    [("short", 0), ("short", 5), pytest.param("real", 0, marks=pytest.mark.slow)],
)
def test_each_action_on_gae_leads_from_its_pose_to_the_next_and_the_last_to_the_fall(example, seed):
    figure = gae.of_example(gae.GaeSettings(example=example, seed=seed))
    film, table = figure.data["film"], figure.data["table"]
    reached, rewards, ended = zip(*map(cartpole_step, film.poses, film.actions), strict=True)
    assert np.abs(film.poses[0]).max() <= 0.05
    assert_allclose(reached[:-1], film.poses[1:], atol=1e-5)
    assert list(rewards) == table["reward"].tolist()
    assert list(ended) == table["terminated"].tolist() == [False] * (len(ended) - 1) + [True]
    assert np.ptp(table["value"]) > 0
    assert_allclose(table["V′"][:-1], table["value"][1:])


def test_the_short_episodes_critic_is_the_mean_return_of_random_pushes():
    rollout, film = episodes.short_episode(0)
    env, rng = gym.make("CartPole-v1").unwrapped, np.random.default_rng(1)
    for t in (0, 5, 9):
        returns = []
        for _ in range(150):
            env.reset()
            env.state = film.poses[t].astype(float)
            steps = 1
            while not env.step(int(rng.integers(2)))[2]:
                steps += 1
            returns.append((1 - 0.9**steps) / (1 - 0.9))
        assert rollout.values[t] == pytest.approx(np.mean(returns), abs=0.5)


def test_a_beginner_first_meets_an_episode_whose_good_pushes_are_those_under_the_pole():
    figure = gae.of_example(gae.GaeSettings(example="short"))
    film, advantages = figure.data["film"], figure.data["table"]["advantage"]
    under = (film.poses[:, 2] > 0) == (np.array(film.actions) == "right")
    assert under.sum() >= 3 and ((advantages > 0) == under).all()
    for t, index in enumerate(figure.data["picks"]):
        assert figure.frames[index].name == f"advantage {t}"


def test_the_last_push_cannot_save_the_pole_and_the_recursion_first_shows_on_real_numbers():
    figure = gae.of_example(gae.GaeSettings(example="short"))
    assert all(cartpole_step(figure.data["film"].poses[-1], way)[2] for way in ("left", "right"))
    first = next(frame for frame in figure.frames if frame.formula == "carry")
    assert "0" not in first.values.values()


def test_an_edited_episode_on_gae_loses_its_poses():
    rows = gae.example_rows(gae.GaeSettings(example="short"))
    rows[3]["reward"] = 5
    figure = gae.of_example(gae.GaeSettings(example="short", data=trajectories.TABLE.encode(rows)))
    assert figure.data["film"] is None and not figure.world
    assert not any("push" in frame.caption for frame in figure.frames)


def pendulum_step(pose, action):
    env = gym.make("Pendulum-v1").unwrapped
    env.state = np.array([np.arctan2(pose[1], pose[0]), pose[2]], float)
    return env.step([float(action.replace("−", "-"))])[:3]


@pytest.mark.parametrize(
    ("example", "step", "rounding"),
    [("cartpole", cartpole_step, 1e-5), ("pendulum", pendulum_step, 0.008)],
)
def test_each_action_on_nstep_leads_from_its_pose_to_its_reward_and_the_next(
    example, step, rounding
):
    figure = nstep.merging(nstep.NStepSettings(example=example))
    film, table = figure.data["film"], figure.data["table"]
    entering = [frame for frame in figure.frames if frame.formula == "enter"]
    assert any(table["done"][:-1])
    for t, frame in enumerate(entering):
        reached, reward, terminated = step(film.poses[t], film.actions[t])
        assert reward == pytest.approx(table["r"][t], abs=0.006)
        assert terminated == table["terminal"][t] and f" {film.actions[t]}. " in frame.caption
        if not table["done"][t]:
            assert_allclose(reached, film.poses[t + 1], atol=rounding)


def test_edited_steps_on_nstep_lose_their_poses():
    figure = nstep.merging(nstep.NStepSettings(example="cartpole", data="1~1~2"))
    assert figure.data["film"] is None and not figure.world
    assert not any("pushes" in frame.caption for frame in figure.frames)


def test_the_drawn_hill_has_the_values_that_its_episodes_earn_and_the_critic_that_is_measured():
    drawn = bias_variance.trade(bias_variance.TradeSettings(gamma=0.9, seed=3)).data.hill
    table = drawn["table"]
    ledges, actions = hill.sample(0.6, 20_000, np.random.default_rng(0))
    climbs = actions == drawn["moves"].index("climb")
    assert np.diff(ledges, axis=0)[climbs].mean() > 0
    returns = 0.9 ** np.arange(9) @ (table["reward"][ledges[:-1]] - 0.3 * climbs)[1:]
    for ledge in (0, 1):  # one move reaches no other
        mean = returns[ledges[1] == ledge].mean()
        assert table["true value"][ledge] == pytest.approx(mean, abs=0.05)
    mistakes = table["critic's value"] - table["true value"]
    assert_allclose(mistakes, estimate_errors.critic_offsets(1.5, 3)[1])
