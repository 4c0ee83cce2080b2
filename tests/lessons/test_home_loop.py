"""The home page's loop shows a real run, and its words are true of it."""

import json
from itertools import pairwise

import gymnasium as gym
import numpy as np
import pytest

from viz_core.lessons.home import loop
from viz_core.lessons.home.rounds import SETTINGS, TIPPING, Round, milestones, trained
from viz_core.runs.settings import Plan
from viz_core.runs.slices import inspect_next

pytestmark = pytest.mark.slow
CARTPOLE = gym.make(SETTINGS.env)
TIME_LIMIT = CARTPOLE.spec.max_episode_steps


@pytest.fixture(scope="module")
def rounds():
    return trained()


@pytest.fixture(scope="module")
def shown(rounds):
    return milestones(rounds)


def test_each_time_round_the_agent_is_plainly_better_until_it_balances(shown):
    assert 3 <= len(shown) <= 6
    assert shown[0].number == 1 and shown[0].steps < 40
    assert all(later.steps >= 1.25 * earlier.steps for earlier, later in pairwise(shown))
    assert shown[-1].steps == TIME_LIMIT and not shown[-1].terminated


def test_each_episode_is_whole_and_its_pushes_lead_to_its_poses_and_its_ending(shown):
    world = CARTPOLE.unwrapped
    assert world.x_threshold == loop.RAIL_END
    for each in shown:
        assert np.abs(each.observations[0]).max() <= 0.05
        for t, action in enumerate(each.actions):
            world.reset()
            world.state = each.observations[t].astype(float)
            after, _, terminated, _, _ = world.step(action)
            assert np.abs(after - each.observations[t + 1]).max() < 1e-4
        assert terminated == each.terminated
        said = loop.ending(each)
        assert f"{each.steps} steps" in said
        assert ("fell" in said) == (abs(after[2]) > world.theta_threshold_radians)
        assert ("balances" in said) == (not terminated)


def test_a_cart_that_leaves_its_rail_is_not_said_to_have_fallen():
    off = Round(1, np.array([[2.39, 1, 0, 0], [2.41, 1, 0, 0]]), np.ones(1), np.ones(1), True, [])
    assert loop.ending(off) == "The cart ran off its rail after 1 step."


def test_the_bars_are_the_advantages_that_the_update_used(shown):
    inspection, _ = inspect_next(Plan(settings=SETTINGS), None)
    used = np.full(inspection.valid.shape, np.nan)
    used[inspection.valid] = inspection.advantages
    stretches = np.lib.stride_tricks.sliding_window_view(used, shown[0].steps, axis=0)
    assert np.isclose(stretches, shown[0].advantages, atol=1e-5).all(-1).any()


def test_the_pushes_before_an_early_fall_went_worse_than_expected(shown):
    for each in shown[:2]:
        assert each.advantages[-5:].mean() < -0.3
        assert each.advantages[:5].mean() > each.advantages[-5:].mean() + 0.5


def test_pushing_under_the_pole_becomes_more_likely_a_little_at_a_time(rounds, shown):
    assert TIPPING[0, 2] < 0 < TIPPING[-1, 2]
    assert shown[0].probabilities[0] == pytest.approx(0.5, abs=0.02)
    assert shown[-1].probabilities[-1][0] < 0.35 and shown[-1].probabilities[-1][-1] > 0.65
    for each in shown[:2]:
        moved = each.probabilities[-1] - each.probabilities[0]
        assert moved[0] < 0 < moved[-1]
    for earlier, later in pairwise(rounds):
        assert np.array_equal(earlier.probabilities[-1], later.probabilities[0])
        assert np.abs(later.probabilities[0] - earlier.probabilities[0]).max() < 0.3


def test_the_band_is_the_clips_and_holds_no_probability_above_one():
    low, high = loop.band(np.array([0.5, 0.9]))
    assert low == pytest.approx([0.4, 0.72]) and high == pytest.approx([0.6, 1])


def test_the_figure_is_small_and_begins_where_the_still_stands(shown):
    sent = loop.loop(shown).json
    assert len(sent) < 80_000
    first, still = (
        json.loads(text)["data"]["rounds"][0] for text in (sent, loop.untrained_loop().json)
    )
    assert first["improve"]["epochs"][0] == still["improve"]["epochs"][0]
    better, worse = (np.array(mark["y"], float) for mark in first["estimate"]["panel"]["marks"])
    assert np.nanmin(better) > 0 >= np.nanmax(worse)
    assert np.fmax(better, worse) == pytest.approx(shown[0].advantages, abs=1e-3)
