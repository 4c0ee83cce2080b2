"""A map shows what the real policy makes of the real environment's observation in each state."""

import json
import re
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose

from viz_core import train
from viz_core.envs import CAR, tracks
from viz_core.lessons.train import agent, maps
from viz_core.numerals import num, percent
from viz_core.runs.episodes import first_policy
from viz_core.runs.settings import TrainSettings
from viz_core.tasks import TASKS
from viz_core.tasks.racing_car import MAP_SPEED

EVERY_MAP = [
    *({"env": env} for env in TASKS if env != CAR),
    *({"env": CAR, "track": t, "see_speed": s} for t in tracks.CORNERS for s in (True, False)),
]


def drawn(policy, settings, update=1):
    return json.loads(maps.drawn(policy, settings, update))


def opinionated(settings):
    """A policy that differs from cell to cell, and whose scales matter."""
    policy = first_policy(settings)
    rng = np.random.default_rng(0)
    return replace(
        policy,
        weights=rng.normal(0, 0.25, policy.weights.shape).astype(np.float32),
        input_scale=policy.input_scale.including(rng.normal(0.2, 0.5, (9, policy.spaces.inputs))),
        value_scale=policy.value_scale.including(np.array([3.0, 9.0])),
    )


def observed(settings, xs, ys):
    """What Gymnasium's environment shows once it is put in the state that the axes name."""
    env = gym.make(settings.env, **TASKS[settings.env].options_in(settings)).unwrapped
    env.reset(seed=0)
    for x, y in zip(xs, ys, strict=True):
        angle, speed = np.radians([x, y])
        match settings.env:
            case "CartPole-v1":  # with steps that take no time, it shows the state as it is
                env.state, env.tau, env.steps_beyond_terminated = [0, 0, angle, speed], 0, None
                yield env.step(0)[0]
            case "Acrobot-v1":
                env.state = [angle, 0, speed, 0]
                yield env._get_ob()
            case "Pendulum-v1":
                env.state = [angle, speed]
                yield env._get_obs()
            case "FrozenLake-v1":
                yield y * env.ncol + x
            case _:  # one step before the cell, speeding up into it
                centre = tracks.track(settings.track).centre @ [1, 1j]
                i = np.abs(centre - complex(x, y)).argmin()
                heading = np.angle(centre[(i + 1) % len(centre)] - centre[i - 1])
                behind = centre[i] - MAP_SPEED * np.exp(1j * heading)
                cars = env.cars
                cars.x[0], cars.y[0], cars.heading[0] = behind.real, behind.imag, heading
                cars.speed[0] = MAP_SPEED - 2
                yield env.step(3)[0]


@pytest.mark.parametrize("given", EVERY_MAP, ids=str)
def test_each_cell_is_what_the_policy_gives_on_the_real_observation(given):
    settings = TrainSettings(**given)
    policy = opinionated(settings)
    shown = drawn(policy, settings)
    rows = policy.spaces.rows(np.array(list(observed(settings, shown["x"], shown["y"]))))
    playing = [not ending for ending in shown["endings"]] or slice(None)

    def check(cells, expected):
        assert np.ptp(expected) > 0.01
        assert_allclose(np.array(cells, float)[playing], expected[playing], atol=2e-4)

    check(shown["value"]["cells"], policy.values(rows))
    if settings.env == "Pendulum-v1":
        check(shown["policy"]["cells"], policy.act(rows)[:, 0])
        return
    odds = np.exp(policy.network.actor(policy.parameters(), policy.inputs(rows)))
    p = dict(zip(TASKS[settings.env].actions, odds / odds.sum(0), strict=True))
    match settings.env:
        case "CartPole-v1":
            check(shown["policy"]["cells"], p["right"])
        case "Acrobot-v1":
            check(shown["policy"]["cells"], p["torque +1"] - p["torque −1"])
        case "FrozenLake-v1":
            for action in ("left", "down", "right", "up"):
                check(shown["policy"]["arrows"][f"p({action})"], p[action])
            assert [i for i, v in enumerate(shown["value"]["cells"]) if v is None] == [
                5,
                7,
                11,
                12,
                15,
            ]
        case _:
            check(shown["policy"]["cells"], 10 * (p["right"] - p["left"]))


@pytest.mark.parametrize("env", [env for env in TASKS if env != CAR])
def test_the_ring_of_an_agent_in_a_cells_state_is_on_that_cell(env):
    states = maps.state_map(TrainSettings(env=env))
    poses = states.observations.reshape(len(states.x.places), -1)
    x, y = states.locate(poses.T)
    assert_allclose([x, y], [states.x.places, states.y.places], atol=1e-6)


def test_the_cars_ring_keeps_to_the_road():
    x, y = agent.untrained(TrainSettings(env=CAR)).data["spots"].T
    assert np.isfinite(tracks.track("bean").at(x, y)).mean() > 0.95


def test_the_lakes_habit_is_the_only_aim_that_cannot_slip_into_a_hole():
    lake = gym.make("FrozenLake-v1").unwrapped
    habit = maps.state_map(TrainSettings(env="FrozenLake-v1")).habit.actions
    for state in np.flatnonzero(habit >= 0):
        safe = [
            a for a, ends in lake.P[state].items() if all(r or not done for *_, r, done in ends)
        ]
        assert safe == [habit[state]]
    assert (habit >= 0).sum() == 7


@pytest.mark.parametrize("env", ["CartPole-v1", "Pendulum-v1"])
def test_the_habits_percentage_is_how_often_the_policy_really_does_it(env):
    settings = TrainSettings(env=env)
    policy, states = opinionated(settings), maps.state_map(settings)
    cells = np.tile(np.flatnonzero(states.habit.actions >= 0), 200)
    actions = policy.sample(states.observations[cells], np.random.default_rng(0)).ravel()
    share = maps.habit_share(states, maps.read(policy, states))
    assert ((actions > 0) == states.habit.actions[cells]).mean() == pytest.approx(share, abs=0.03)
    assert percent(share) in drawn(policy, settings)["policy"]["says"]


@pytest.mark.slow
@pytest.mark.parametrize("env", TASKS)
def test_training_forms_the_habit_that_the_caption_names(env):
    run = train(env)
    states = maps.state_map(run.settings)
    before, after = (maps.read(each, states) for each in (first_policy(run.settings), run.policy))
    assert maps.habit_share(states, after) > maps.habit_share(states, before) + 0.12
    says = drawn(run.policy, run.settings)["value"]["says"]
    assert all(f"{num(after.values[i])} {where}" in says for where, i in states.landmarks.items())
    if not states.landmarks:
        extremes = [after.values.min(), after.values.max()]
        assert_allclose(list(map(float, re.findall(r"\d[\d.]*", says))), extremes, rtol=0.01)


@pytest.mark.parametrize("env", TASKS)
def test_the_untrained_policy_is_undecided_everywhere_as_its_caption_says(env):
    settings = TrainSettings(env=env)
    probabilities = maps.read(first_policy(settings), maps.state_map(settings)).probabilities
    assert_allclose(probabilities, 1 / len(probabilities), atol=0.1)
    assert "undecided" in json.loads(maps.untrained(settings))["policy"]["says"]


def test_values_are_called_arbitrary_before_training_and_are_left_out_without_a_critic():
    settings = TrainSettings()
    assert "arbitrary" in json.loads(maps.untrained(settings))["value"]["says"]
    reinforce = TrainSettings(objective="reinforce")
    value = drawn(opinionated(settings), reinforce)["value"]
    assert "no critic" in value["says"] and "cells" not in value
    assert "value" not in agent.untrained(reinforce).data["table"]


@pytest.mark.parametrize("env", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1"])
def test_weights_that_overflow_are_said_to(env):
    settings = TrainSettings(env=env)
    policy = opinionated(settings)
    shown = drawn(replace(policy, weights=policy.weights * np.nan), settings)
    assert "finite" in shown["policy"]["says"] and "finite" in shown["value"]["says"]


def test_an_unlisted_task_has_no_maps():
    settings = TrainSettings(env="MountainCar-v0")
    assert maps.maps(first_policy(settings), settings, 0) is None


@pytest.mark.parametrize("env", TASKS)
def test_the_agent_is_introduced_and_its_caption_tells_of_the_episode_before(env):
    figure = agent.untrained(TrainSettings(env=env))
    starts, returns = figure.data["starts"], figure.data["texts"]["return"]
    assert re.search("pays|costs", figure.data["brief"])
    for step, index in enumerate(figure.order):
        begun = [start for start in starts if start <= step]
        caption = figure.frames[index].caption
        assert caption.startswith(f"This is episode {len(begun)}.")
        assert begun == [0] or caption.endswith(f"a return of {returns[begun[-1] - 1]}.")
