"""Look inside, and the GAE lesson that its link opens."""

from itertools import dropwhile

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.lessons import printed
from tests.lessons.walk import View, walk
from viz_core import gae as true_gae
from viz_core.figures.table import MOST_STEPS
from viz_core.lessons.gae import recursion as gae
from viz_core.lessons.gae import trajectories
from viz_core.lessons.train import inside, inside_improving
from viz_core.numerals import num
from viz_core.ppo.inspection import Inspector
from viz_core.runs.learners import new_learner
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.runs.slices import advance_state, inspect_next

pytestmark = pytest.mark.slow

LIT = {
    "clip": (
        "collector.step(actions)",
        "gae = estimate(rollout, settings.gamma, settings.lambda_)",
        "ratio = log_ratio.exp()",
    ),
    "reinforce": (
        "episodes.step(actions)",
        "to_go = sum_backwards(batch.rewards, discounts)",
        "objective = (log_prob * weights).mean()",
    ),
    "reinforce_baseline": (
        "episodes.step(actions)",
        "weights = to_go - baselines",
        "objective = (log_prob * weights).mean()",
    ),
}


def inspected(settings):
    inspection, _ = inspect_next(Plan(settings=settings), None)
    return inspection


def linked(inspection, settings):
    given = gae.GaeSettings.checked(inside.gae_link(inspection, settings, 0))
    return gae.recursion(trajectories.rollout_of(gae.example_rows(given)), given)


def twins(figure, frame):
    if frame.formula == "collect":
        return {"t": frame.show["upto"] + 1}
    if frame.formula == "epoch":
        ratios = frame.show["marks"][2][0].x
        axis = figure.data.panels[2].x
        assert axis.low <= ratios.min() and ratios.max() <= axis.high
        return {"low": ratios.min(), "high": ratios.max()}
    collected, (bars, label, *inherited), _ = frame.show["marks"]
    t = int(frame.values["t"])
    heights = {"a": bars.y[t]}
    if inherited:
        own = "delta" if frame.formula == "gae" else "r"
        operands = {own: collected[0].name, "carry": inherited[0].name, "next": inherited[0].name}
        printed.assert_twins(frame, operands)
        heights["next"] = bars.y[t + 1]
    if frame.formula == "baseline":
        line, to_go, value = collected
        printed.assert_twins(frame, {"g": to_go.name, "v": value.name})
        heights |= {"g": line.y[t], "v": figure.data.panels[0].marks[-2].y[t]}
    symbol = "G" if frame.formula in ("to go", "last") else "A"
    assert label.name == f"{symbol}_{{{t}}} = {frame.values['a']}"
    assert frame.show["step"] == t
    return heights


def assert_meaning(frame, score):
    """What a caption says of one step's score."""
    if "has a reward to go of" in frame.caption:
        assert printed.numbers_in(frame.caption) == [frame.values["t"], num(score)]
    elif "The action at" in frame.caption:
        assert ("positive" in frame.caption) == ("better" in frame.caption) == (score > 0)
        assert ("negative" in frame.caption) == ("worse" in frame.caption) == (score < 0)


def claims(settings, figure):
    inspection = inspected(settings)
    valid = inspection.valid[:, 0]
    lambda_ = 1 if settings.is_reinforce else settings.lambda_
    trained_on = true_gae(*inspection.rollout, gamma=settings.gamma, lambda_=lambda_)
    bars = figure.data.panels[1].marks[-1]
    assert_allclose(bars.y, trained_on.advantages[valid, 0], rtol=1e-4, atol=1e-3)
    is_normalised = settings.normalise and not settings.is_reinforce
    if not is_normalised:
        weights = trained_on.advantages[inspection.valid]
        assert_allclose(inspection.advantages, weights, rtol=1e-5, atol=1e-5)
    picture = figure.data
    assert picture.score.texts == [num(score) for score in bars.y]
    assert len(picture.film.poses) == len(picture.film.actions) == valid.sum()
    assert all(panel.x.label and panel.y.label for panel in picture.panels)
    said = " ".join(frame.caption for frame in figure.frames)
    assert ("critic gives" in said) == ("value" in [each.name for each in picture.collected])
    assert ("critic gives" in said) == settings.has_critic
    assert ("(GAE)" in said) == (not settings.is_reinforce)
    if settings.is_reinforce:
        assert len(inspection.ratios) == 2 and ":" in picture.titles[-1]

    there = linked(inspection, settings)
    first = there.data["first"]
    is_cut = valid.sum() > MOST_STEPS
    assert_allclose(there.data["table"]["advantage"], bars.y[first:], atol=1e-9)
    assert (first > 0) == is_cut == ("left out" in there.frames[0].caption)
    answers = {f.values["t"]: f.values["a"] for f in there.frames if f.show["phase"] == "advantage"}
    points = inside.clip_link(inspection, settings)["points"].split("_")
    epochs = figure.data.panels[2]
    assert len(points) == min(inside_improving.POINTS, inspection.valid.sum())
    assert f"for {len(points)} samples" in epochs.x.label
    assert any(mark.kind == "region" for mark in epochs.marks) == (settings.objective == "clip")
    ratios = iter(inspection.ratios)
    for frame in figure.frames:
        printed.assert_named(picture, frame)
        assert frame.show["panel"] == {"collect": 0, "epoch": 2}.get(frame.formula, 1)
        if frame.name == "batch collected":
            assert ("resetting" in frame.caption) == (not valid.all() and not settings.is_reinforce)
            assert ("dotted" in frame.caption) == any(":" in title for title in picture.titles)
            assert f"{inspection.valid.sum():,} step" in frame.caption
        if frame.formula == "collect":
            assert frame.values["horizon"] == str(valid.sum())
        elif frame.formula != "epoch":
            assert ("only the last" in frame.caption) == (is_cut and bool(frame.name))
            assert_meaning(frame, bars.y[frame.show["step"]])
            assert int(frame.values["t"]) < first or answers[frame.values["t"]] == frame.values["a"]
        else:
            now = next(ratios)
            printed.assert_twins(frame, {"low": now.min(), "high": now.max()})
            by_turn = np.zeros(inspection.valid.shape, np.float32)
            by_turn[inspection.valid] = now
            assert frame.show["ratio"] == num(by_turn[valid, 0][frame.show["step"]])
            if "every ratio is 1" in frame.caption:
                assert frame.values["low"] == frame.values["high"] == "1"
                assert ("normalised" in frame.caption) == is_normalised
                assert ("each minibatch" in frame.caption) == settings.normalises("minibatch")
            elif settings.objective != "clip":
                assert "ε" not in frame.caption
            else:
                share = 100 * np.mean(np.abs(now - 1) > settings.epsilon)
                assert float(printed.numbers_in(frame.caption)[1]) == pytest.approx(share, abs=1)


def rerun(settings, figure, names):
    learner = new_learner(Plan(settings=settings))
    inspector = Inspector(learner, settings)
    names["update"](learner, settings, inspector)
    printed.assert_twins(figure.frames[-1], {"high": inspector.inspection.ratios[-1].max()})


@pytest.mark.parametrize("objective", LIT)
def test_the_listing_fits_its_pane_and_each_stage_lights_its_own_line(objective):
    settings = TrainSettings(envs=2, horizon=30, epochs=1, objective=objective)
    figure = inside.slow_motion(inspected(settings), settings, 0)
    lines = printed.listing_text(figure).splitlines()
    code = dropwhile(lambda line: not line.startswith("def update("), lines)
    assert max(map(len, code)) <= 72
    lit = [lines[line].strip() for line in dict.fromkeys(frame.line for frame in figure.frames)]
    assert lit == [*LIT[objective], "optimizer.step()"]


def test_an_outlier_is_drawn_hollow_at_the_edge_and_squashes_nothing():
    settings = TrainSettings(envs=2, horizon=30, epochs=1)
    inspection = inspected(settings)
    inspection.advantages[5] = -1000
    figure = inside.slow_motion(inspection, settings, 0)
    axis = figure.data.panels[2].y
    _, hollow, followed, *readings = figure.frames[-1].show["marks"][2]
    assert -10 < axis.low < followed.y[0] < axis.high < 10
    assert hollow.hollow and hollow.x.tolist() == [inspection.ratios[-1][5]]
    assert_allclose(hollow.y, [axis.low], rtol=1e-6)
    assert "off the scale" in readings[-1].name


def test_the_film_shows_the_state_in_which_each_action_was_taken():
    """From one pose to the next, the car turns as its action says, but for a new episode."""
    settings = TrainSettings(env="RacingCar-v0", envs=3, horizon=60, epochs=1)
    state, _ = advance_state(Plan(settings=settings), None, until=1)
    inspection, _ = inspect_next(Plan(settings=settings), state)
    picture = inside.slow_motion(inspection, settings, 2).data
    turns = np.degrees(np.diff(picture.film.poses[:, 2]))
    expected = np.array([{"left": -10, "right": 10}.get(a, 0) for a in picture.film.actions])
    goes_on = np.array([not title.endswith("terminated") for title in picture.titles[:-1]])
    assert not goes_on.all()
    assert_allclose(turns[goes_on], expected[:-1][goes_on], atol=1e-6)


@pytest.mark.parametrize("time_limit", ["bootstrap", "terminal"])
def test_a_time_limit_keeps_its_name(time_limit):
    settings = TrainSettings(env="Pendulum-v1", envs=1, epochs=1, time_limit=time_limit)
    titles = inside.slow_motion(inspected(settings), settings, 0).data.titles
    assert titles[-2:] == ["Step 198", "Step 199: time limit"]


def test_look_inside_and_its_gae_link_show_the_same_steps():
    varied = {"gamma", "lambda", "epsilon", "normalise", "objective", "time_limit", "seed"}
    varied |= {"normalise_per", "clip_value_loss", "scale_values"}
    small = {"envs": 2, "horizon": 30, "epochs": 2}
    defaults = TrainSettings().model_dump() | small
    fixed = {name: st.just(value) for name, value in defaults.items() if name not in varied}
    fixed["horizon"] = st.sampled_from([2, 3, 30, 60])
    view = View(
        TrainSettings,
        lambda settings: inside.slow_motion(inspected(settings), settings, 0),
        claims,
        twins,
        rerun,
        ["gae", "to go", "baseline"],
        drawn_from=fixed,
        always=[
            {"env": "Pendulum-v1", "envs": 1, "epochs": 1},
            {"env": "Pendulum-v1", "envs": 1, "epochs": 1, "horizon": 400},
            {"env": "Pendulum-v1", "envs": 1, "objective": "reinforce"},
            {"env": "RacingCar-v0", "envs": 2, "objective": "reinforce_baseline"},
            {"env": "FrozenLake-v1", "envs": 2, "horizon": 9, "objective": "reinforce"},
        ],
        tries=12,
    )
    walk(view)
