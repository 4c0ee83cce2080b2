"""The clip with a common mistake, held against torch code that makes that mistake."""

import re

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from tests.checker.ppo_losses import WRONG, min_loss
from tests.lessons.charts import claimed, label, named
from tests.lessons.printed import assert_rounds_to, listing_text, numbers_in
from tests.lessons.walk import View, check
from tests.samples import parsed
from viz_core.algorithms.clip_mistakes import CLIP_MISTAKES, Batch
from viz_core.lessons.clip.mistakes import with_any_mistake
from viz_core.lessons.clip.objective import ClipSettings, objective


def ratio_of(frame):
    return parsed(re.search("At ρ = (.*?), ", frame.caption)[1])


def right_loss(new, old, advantages, epsilon):
    return torch.vmap(lambda *sample: min_loss(*sample, epsilon))(advantages, new, old)


def by_autograd(loss, ratios, settings):
    """The objective and its slope: a row for the good action, and one for the bad."""
    leaf = torch.tensor(np.tile(ratios, 2), requires_grad=True)
    advantages = torch.tensor(np.repeat([settings.advantage, -settings.advantage], len(ratios)))
    old = torch.full_like(leaf, np.log(0.5))
    values = -loss(old + leaf.log(), old, advantages, settings.epsilon)
    (values + 0 * leaf).sum().backward()
    return values.detach().numpy().reshape(2, -1), leaf.grad.numpy().reshape(2, -1).round(12)


def at_probes(loss, ratios, settings):
    """The same, with NaN for the slope at a corner."""
    values, slopes = by_autograd(loss, ratios, settings)
    left, right = (by_autograd(loss, ratios + step, settings)[1] for step in (-1e-9, 1e-9))
    slopes = np.where(np.isclose(left, slopes), slopes, left)
    return values, np.where(np.isclose(left, right), slopes, np.nan)


def harms(x, right, wrong, settings):
    """The condition of each claim about the whole of the curves."""
    (values, slopes), (wrong_values, wrong_slopes) = right, wrong
    size, below, above = settings.advantage, x < 1 - settings.epsilon, x > 1 + settings.epsilon
    signs = np.array([[1], [-1]])
    wrong_way, right_way = np.array([below, above]), np.array([above, below])
    pushes = wrong_slopes != 0
    return {
        "good actions are right, but bad ones are clipped on the wrong side": (
            np.allclose(wrong_values[0], values[0]) and (pushes[1] == ~above).all()
        ),
        "flat on both sides": not pushes[wrong_way | right_way].any(),
        "the slope is A at every ratio": np.allclose(wrong_slopes, size * signs),
        "gives up on a move the wrong way": not pushes[wrong_way].any() and pushes[right_way].all(),
        "every push is reversed": np.allclose(wrong_slopes, -slopes),
        "every push goes against the advantage": (wrong_slopes * signs <= 0).all(),
        "clipped in the wrong places": (
            pushes == np.array([np.log(x) < 1 + settings.epsilon, np.log(x) > 1 - settings.epsilon])
        ).all(),
        "their gradients cancel": not pushes.any(),
        "gives the right value": np.allclose(wrong_values, values) and not pushes.any(),
        "get the same slope": np.allclose(*wrong_slopes),
    }


def assert_effect(caption, kind, right, wrong):
    said = re.search(f"the {kind} action is ([^;.]*)", caption.partition("At ρ")[2])
    if np.isnan([right, wrong]).any() or np.isclose(right, wrong):
        assert not said
        return
    pushes = {1: "pushed up", 0: "left alone", -1: "pushed down"}
    does, should = pushes[np.sign(wrong)], pushes[np.sign(right)]
    strength = "hard" if abs(wrong) > abs(right) else "gently"
    assert said[1] == (
        f"{does} too {strength}" if does == should else f"{does} instead of {should}"
    )


def assert_readings(figure, frame, panel, right, wrong):
    for value, start in ((right, "right "), (wrong, "mistaken ")):
        said = label(figure, frame, panel, start).removeprefix(start)
        if np.isnan(value):
            assert said == "corner"
        else:
            assert parsed(said) == pytest.approx(value, rel=0.00501, abs=1e-9)


def claims(settings, figure):
    losses = (right_loss, WRONG[settings.mistake])
    panels = figure.data.panels
    lines = [{m.name: m for m in panel.marks if m.kind == "line"} for panel in panels]
    x = lines[0]["right"].x
    right, wrong = (at_probes(loss, x, settings) for loss in losses)
    for name, curves in (("right", right), ("mistaken", wrong)):
        assert_allclose([each[name].y for each in lines], np.concatenate(curves), atol=1e-7)
    for side in (0, 1):
        shaded = np.zeros(len(x), bool)
        for mark in panels[2 + side].marks:
            if mark.kind == "region":
                shaded |= (mark.x[0] < x) & (x < mark.x[1])
        assert (shaded != np.isclose(right[1][side], wrong[1][side], equal_nan=True)).all()
        assert ("right throughout" in panels[2 + side].title) == (not shaded.any())
    smooth = ~np.isnan([right[1], wrong[1]]).any(axis=(0, 1))
    right, wrong = (np.array(curves)[..., smooth] for curves in (right, wrong))
    conditions = harms(x[smooth], right, wrong, settings)

    ratios = np.array([ratio_of(frame) for frame in figure.frames])
    right, wrong = (np.concatenate(at_probes(loss, ratios, settings)) for loss in losses)
    for i, frame in enumerate(figure.frames):
        claimed(frame, conditions)
        assert named(figure, frame, 0, "ρ =").x == [ratios[i]]
        for panel in range(4):
            assert_readings(figure, frame, panel, right[panel, i], wrong[panel, i])
        assert_effect(frame.caption, "good", right[2, i], wrong[2, i])
        assert_effect(frame.caption, "bad", right[3, i], wrong[3, i])
        assert ("both slopes are right" in frame.caption) == np.allclose(right[2:, i], wrong[2:, i])
        if "has a corner" in frame.caption:
            assert np.isnan([right[2:, i], wrong[2:, i]]).any()


def rerun(settings, figure, names):
    function = CLIP_MISTAKES[settings.mistake].objective.__name__
    advantages = np.array([settings.advantage, -settings.advantage])
    for frame in figure.frames:
        ratios = np.full(2, ratio_of(frame))
        values = names[function](Batch(ratios, advantages, settings.epsilon, np.log(0.5)))
        for side, value in enumerate(values):
            (said,) = numbers_in(label(figure, frame, side, "mistaken"))
            assert_rounds_to(value, said, dust=1e-12)
    above = listing_text(figure).splitlines()[: figure.frames[0].line]
    assert [line for line in above if line.startswith("def")][-1].startswith(f"def {function}")


VIEWS = {"mistakes": View(ClipSettings, with_any_mistake, claims, rerun=rerun)}


@pytest.mark.slow
@pytest.mark.parametrize("mistake", CLIP_MISTAKES)
def test_every_number_and_claim_holds_for_each_mistake(mistake):
    for epsilon, size in [(0, 3), (0.2, 1), (0.4375, 1.7), (1, 0.1)]:
        check(VIEWS["mistakes"], {"mistake": mistake, "epsilon": epsilon, "advantage": size})


def test_without_a_mistake_the_picture_is_the_plain_one():
    assert with_any_mistake(ClipSettings()).json == objective(ClipSettings()).json


def test_a_real_batch_stays_on_the_right_curve():
    figure = with_any_mistake(ClipSettings(mistake="no-clip", points="1.5_-0.5"))
    assert [list(panel.marks[-1].y) for panel in figure.data.panels[:2]] == [[1.2], [-0.8]]


@pytest.mark.parametrize("mistake", CLIP_MISTAKES)
def test_the_probe_is_read_out_above_the_curves_in_their_colours(mistake):
    figure = with_any_mistake(ClipSettings(mistake=mistake))
    for panel, marks in zip(figure.data.panels, figure.frames[0].show["marks"], strict=True):
        lines = [mark.term for mark in panel.marks if mark.kind == "line"]
        readings = [mark.term for mark in marks if mark.kind == "reading"]
        assert lines == readings == ["objective:advantage", "wrong"]
