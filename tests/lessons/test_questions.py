"""Each of the twelve answers, held against the figure that its link opens."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.samples import parsed
from viz_core.lessons.clip import epochs
from viz_core.lessons.gae.estimate_errors import measure
from viz_core.lessons.nstep import q_learning, which_n
from viz_core.lessons.registry import questions


def opened(number):
    lesson, question = next(pair for pair in questions() if pair[1].number == number)
    view = lesson.views[question.params.get("view", next(iter(lesson.views)))]
    figure = view.figure(view.settings.from_link(question.params)[0])
    (frame,) = (frame for frame in figure.frames if frame.name == question.frame)
    return figure, frame


def ratios(frame, panel):
    return np.concatenate([mark.x for mark in frame.show["marks"][panel][:2]])


def test_the_ratio_is_1_only_at_first():
    figure, frame = opened(1)
    assert_allclose([ratios(frame, panel) for panel in range(3)], 1, atol=1e-6)
    assert np.ptp(ratios(figure.frames[5], 0)) > 0.1


def test_advantage_plus_value_is_the_discounted_return():
    figure, frame = opened(2)
    assert frame.formula == "return"
    assert_allclose(figure.data["table"]["return"], 0.9 ** np.arange(9, -1, -1))


def test_a_time_limit_taken_as_terminal_punishes_every_action():
    figure, frame = opened(3)
    assert_allclose(figure.data["table"]["advantage"], 0, atol=1e-12)
    assert (figure.data["table"]["with the bug"] < 0).all() and "A mistake" in frame.caption


def test_ratios_leave_the_band_despite_clipping():
    _, frame = opened(4)
    assert np.mean(np.abs(ratios(frame, 0) - 1) > 0.2) > 0.75
    assert "After epoch 1," in frame.caption and "outside the band" in frame.caption
    gentle = epochs.three_ways(epochs.EpochSettings(learning_rate=0.02)).frames[1]
    assert np.abs(ratios(gentle, 0) - 1).max() < 0.15


def test_the_minimum_and_its_slopes():
    assert opened(5)[1].values["o1"] == "−0.8"
    texts = [(marks[-1].name, marks[3].name) for marks in opened(6)[1].show["marks"]]
    assert texts == [("objective 1.2", "slope 0"), ("objective −1.5", "slope −1")]


def test_the_surrogate_is_wrong_far_from_the_old_policy():
    values = opened(7)[1].values
    assert parsed(values["value"]) > 2 * parsed(values["truth"])


def test_a_shift_flips_signs_but_leaves_the_gradient_and_quietens_it():
    figure, frame = opened(8)
    mean, spread = figure.data.panels[1].marks
    assert np.ptp(mean.y) < 1e-12 and np.isfinite(frame.show["marks"][0][1].y).any()
    assert spread.x[spread.y.argmin()] == pytest.approx(parsed(frame.values["mean"]), abs=0.2)


def test_bias_needs_a_wrong_critic_and_variance_grows_with_lambda_and_gamma():
    right, wrong, myopic = (
        measure(0.99, 0, 0.4, 0),
        measure(0.99, 1.5, 0.4, 0),
        measure(0.7, 0, 0.4, 0),
    )
    assert (
        right.bias_squared.max() < 0.005
        and wrong.bias_squared[0] > 1 > 0.005 > wrong.bias_squared[-1]
    )
    assert (np.diff(right.variance) > 0).all() and myopic.variance[-1] < right.variance[-1]


def test_either_constraint_keeps_the_kl_low():
    kl = opened(10)[1].values
    assert parsed(kl["unclipped"]) > 10 * max(parsed(kl["penalty"]), parsed(kl["clip"]))


@pytest.mark.parametrize("seed", [0, 7000])
def test_three_is_a_compromise(seed):
    scores = q_learning.learn(range(seed, seed + 40), which_n.ReplaySettings().noise)
    sparse, dense = scores.mean((0, 3))
    assert sparse[1] > sparse[0] + 0.05  # n = 3 and n = 10 tie here
    assert dense[0] > dense[1] > dense[2]


def test_an_ending_shortens_the_window():
    assert "closed after 2 of 3" in opened(12)[1].caption
