"""Sampled figures against exact ones, and each claim that a caption or a preset makes."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.lessons import one_learner
from tests.samples import parsed
from viz_core.envs import hill
from viz_core.lessons.clip import loss, penalty
from viz_core.lessons.gae import estimate_errors as bias_variance
from viz_core.lessons.importance import sampling as importance
from viz_core.lessons.importance import surrogate
from viz_core.lessons.metrics import record as metrics
from viz_core.lessons.nstep import q_learning, random_walk, sum_tree, which_n
from viz_core.lessons.train import race


def test_the_hill_is_solved_exactly():
    ledges, actions = hill.sample(0.3, 100_000, np.random.default_rng(0))
    returns = 0.9 ** np.arange(hill.STEPS) @ hill.REWARDS[ledges[:-1], actions]
    exact = hill.solve(0.3, 0.9)
    assert returns.mean() == pytest.approx(exact.values[0, 0], abs=0.015)
    assert returns[actions[0] == 1].mean() - exact.values[0, 0] == pytest.approx(
        exact.advantages[0, 0, 1], abs=0.03
    )


def test_the_sampled_bias_matches_the_exact_one():
    gamma, exact = 0.99, hill.solve(bias_variance.CLIMB, 0.99)
    measured, offsets = (
        bias_variance.measure(gamma, 1.5, 0.4, 0),
        bias_variance.critic_offsets(1.5, 0),
    )
    for lambda_, sampled in zip(bias_variance.LAMBDAS, measured.bias_squared, strict=True):
        bias, ahead = np.zeros_like(exact.advantages), np.zeros(hill.LEDGES)
        for t in reversed(range(hill.STEPS)):
            bias[t] = gamma * hill.TRANSITIONS @ ((1 - lambda_) * offsets[t + 1] + lambda_ * ahead)
            ahead = bias[t] @ exact.policy
        assert sampled == pytest.approx(exact.expect(bias**2) / hill.STEPS, rel=0.06, abs=0.01)


def test_the_best_lambda_follows_the_dials():
    def best(critic_error, noise):
        return bias_variance.measure(0.99, critic_error, noise, 0).error.argmin()

    assert best(0, 0.4) == 0 < best(0.5, 0.4) < best(1.5, 0.4) > best(1.5, 2)


@pytest.mark.parametrize("theta", [-2, 0, 1])
def test_the_derivation_is_exact_until_it_says_otherwise(theta):
    old, new = surrogate.solved(0), surrogate.solved(theta)
    slopes = (
        np.subtract(*(surrogate.gains(old, surrogate.solved(theta + h)) for h in (1e-5, -1e-5)))
        / 2e-5
    )
    steps = surrogate.gradients(old, new)
    assert_allclose(
        [steps.on_policy, steps.reweighted, steps.surrogate], slopes[[0, 0, 1]], rtol=1e-5
    )
    assert np.allclose(steps, steps.on_policy) == (theta == 0)
    ledges, actions = hill.sample(0.5, 200_000, np.random.default_rng(0))
    terms = new.advantages[np.arange(hill.STEPS)[:, None], ledges[:-1], actions] * (
        actions - new.policy[1]
    )
    weighted = (new.policy / old.policy)[actions].prod(0) * terms.sum(0)
    assert abs(weighted.mean() - steps.on_policy) < 4 * weighted.std() / 200_000**0.5


@pytest.mark.slow
def test_figure_7_2():
    results = [piece() for piece in which_n.walk_pieces(which_n.WalkSettings())]
    errors = np.concatenate(results).mean(0)
    assert_allclose(errors.min(1), [0.35, 0.28, 0.27, 0.28, 0.32, 0.37, 0.42], atol=0.02)
    assert_allclose(errors[:, 0], 0.548, atol=0.001)
    figure = which_n.walk(results)
    assert "least of all" in figure.frames[random_walk.NS.index(4)].caption


def test_a_repetition_does_not_depend_on_the_others_in_its_piece():
    apart = [random_walk.errors(3, part) for part in (range(1), range(1, 4))]
    assert_array_equal(random_walk.errors(3, range(4)), np.concatenate(apart))


def test_walks_side_by_side_learn_as_one_walker_does():
    plain = [one_learner.walk_errors(5, repetition) for repetition in range(2)]
    assert_allclose(random_walk.errors(5, range(2)), plain)


@pytest.mark.parametrize("noise", [0, 2.5])
def test_learners_side_by_side_score_as_the_plain_deque_and_buffer_do(noise):
    seeds = range(2**32 - 2, 2**32 + 1)
    plain = [one_learner.scores(seed, noise) for seed in seeds]
    assert_array_equal(q_learning.learn(seeds, noise), plain)


def test_a_slider_adds_pieces_and_keeps_the_full_ones():
    def seeds(count):
        pieces = which_n.replay_pieces(which_n.ReplaySettings(seeds=count, seed=7))
        return [piece.args[0] for piece in pieces]

    def repetitions(count):
        pieces = which_n.walk_pieces(which_n.WalkSettings(repetitions=count))
        return [piece.args[1] for piece in pieces]

    assert seeds(16) == seeds(20) == [range(7, 27)]
    assert seeds(21) == [range(7, 27), range(27, 32)]
    assert repetitions(110) == [*repetitions(100), range(100, 110)]


@pytest.mark.parametrize(
    ("preset", "claim"),
    list(
        zip(
            importance.PRESETS,
            ["times larger", "old policy helps", "cannot be trusted", "it is infinite"],
            strict=True,
        )
    ),
)
def test_each_importance_preset_shows_what_it_says(preset, claim):
    last = importance.sampling(importance.ImportanceSettings(**importance.PRESETS[preset])).frames[
        -1
    ]
    estimate, truth = parsed(last.values["estimate"]), parsed(last.values["truth"])
    assert claim in last.caption
    if "infinite" not in claim:
        assert (estimate == pytest.approx(truth, rel=0.1, abs=1e-4)) == ("misleads" not in preset)


def test_beta_rises_and_falls_as_the_learner_used_it():
    frames = penalty.iterations(penalty.PenaltySettings()).frames
    assert [f.values["next"] for f in frames[:-1]] == [f.values["beta"] for f in frames[1:]]
    assert {re.search(r"so β (\w+)", f.caption)[1] for f in frames} == {"rises", "falls", "stays"}


def test_the_loss_is_the_sum_of_its_parts():
    figure = loss.parts(loss.LossSettings(c2=0.5))
    *parts, total = (line.y for line in figure.data.panels[1].marks)
    assert_allclose(sum(parts), total)
    assert parts[0][0] == pytest.approx(0, abs=1e-6)
    assert parts[2][0] == pytest.approx(-0.5 * np.log(2), abs=1e-3) and total[-1] < total[0]


@pytest.mark.parametrize("alpha", [0, 0.6, 1])
def test_the_tree_on_screen_adds_up_and_draws_as_expected(alpha):
    frames = sum_tree.tree(sum_tree.TreeSettings(alpha=alpha)).frames
    for frame in frames:
        sums = frame.show["sums"]
        if frame.formula in ("draw", "weight"):
            assert all(sums[node] == sums[2 * node] + sums[2 * node + 1] for node in range(1, 8))
            drawn, expected = frame.show["marks"][0]
            assert_allclose(drawn.y[: len(expected.y)], expected.y, atol=0.06)
    assert (len(set(frames[-1].show["sums"][8:])) == 1) == (alpha == 0)


def test_the_board_shows_both_famous_numbers():
    values = metrics.record(metrics.MetricSettings()).frames[-1].values
    assert (values["best"], values["naive"]) == ("1.33658", "1.715") and parsed(values["mean"]) < 0


def test_the_metric_on_the_page_works_with_the_driver_and_the_learner():
    scope = {}
    exec(re.search(r"```python\n(.*?)```", metrics.NOTES, re.S)[1], scope)
    assert scope["falls"].result() > 10


def test_a_distance_is_given_in_laps_as_the_race_draws_it():
    texts = [race.distance(progress) for progress in (-0.2, 37.5, 99.6, 254.2)]
    assert texts == ["0 laps", "0.38 laps", "1 lap", "2.54 laps"]
