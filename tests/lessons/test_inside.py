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
from viz_core.lessons.train import inside
from viz_core.ppo.inspection import Inspector
from viz_core.runs.learners import new_learner
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.runs.slices import inspect_next

pytestmark = pytest.mark.slow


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
    errors, (bars, label, *inherited), _ = frame.show["marks"]
    if frame.formula == "gae":
        operands = {"delta": errors[0].name, "carry": inherited[0].name, "next": inherited[0].name}
        printed.assert_twins(frame, operands)
    assert label.name == "A_{{{t}}} = {a}".format(**frame.values)
    t = int(frame.values["t"])
    return {"a": bars.y[t]} | ({"next": bars.y[t + 1]} if frame.formula == "gae" else {})


def claims(settings, figure):
    inspection = inspected(settings)
    valid = inspection.valid[:, 0]
    trained_on = true_gae(*inspection.rollout, gamma=settings.gamma, lambda_=settings.lambda_)
    bars = figure.data.panels[1].marks[-1]
    assert_allclose(bars.y, trained_on.advantages[valid, 0], rtol=1e-4, atol=1e-3)

    there = linked(inspection, settings)
    first = there.data["first"]
    is_cut = valid.sum() > MOST_STEPS
    assert_allclose(there.data["table"]["advantage"], bars.y[first:], atol=1e-9)
    assert (first > 0) == is_cut == ("left out" in there.frames[0].caption)
    answers = {f.values["t"]: f.values["a"] for f in there.frames if f.show["phase"] == "advantage"}
    points = inside.clip_link(inspection, settings)["points"].split("_")
    epochs = figure.data.panels[2]
    assert len(points) == min(inside.POINTS, inspection.valid.sum())
    assert f"for {len(points)} samples" in epochs.x.label
    assert any(mark.kind == "region" for mark in epochs.marks) == (settings.objective == "clip")
    ratios = iter(inspection.ratios)
    for frame in figure.frames:
        if frame.formula == "collect":
            assert ("resetting" in frame.caption) == (not valid.all())
            assert frame.values["horizon"] == str(valid.sum())
        elif frame.formula in ("gae", "cut"):
            assert ("only the last" in frame.caption) == is_cut
            assert int(frame.values["t"]) < first or answers[frame.values["t"]] == frame.values["a"]
        else:
            now = next(ratios)
            printed.assert_twins(frame, {"low": now.min(), "high": now.max()})
            if "every ratio is 1" in frame.caption:
                assert frame.values["low"] == frame.values["high"] == "1"
                assert ("normalised" in frame.caption) == settings.normalise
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


def test_the_listing_fits_its_pane_and_each_stage_lights_its_own_line():
    settings = TrainSettings(envs=2, horizon=30, epochs=1)
    figure = inside.slow_motion(inspected(settings), settings, 0)
    lines = printed.listing_text(figure).splitlines()
    code = dropwhile(lambda line: not line.startswith("def update("), lines)
    assert max(map(len, code)) <= 72
    lit = [lines[line].strip() for line in dict.fromkeys(frame.line for frame in figure.frames)]
    assert lit == [
        "collector.step(actions)",
        "gae = estimate(rollout, settings.gamma, settings.lambda_)",
        "ratio = log_ratio.exp()",
        "optimizer.step()",
    ]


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
        ["gae"],
        drawn_from=fixed,
        always=[
            {"env": "Pendulum-v1", "envs": 1, "epochs": 1},
            {"env": "Pendulum-v1", "envs": 1, "epochs": 1, "horizon": 400},
        ],
        tries=12,
    )
    walk(view)
