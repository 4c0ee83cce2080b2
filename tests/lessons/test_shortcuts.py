"""Views that save work give what the long way gives, and redo only what a slider changes."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import viz_core
from viz_core.algorithms.metrics import MeanReturn
from viz_core.envs import hill
from viz_core.envs.board import Board
from viz_core.lessons.clip import one_batch
from viz_core.lessons.gae import estimate_errors
from viz_core.lessons.metrics import playing, record
from viz_core.lessons.nstep import sum_tree
from viz_core.lessons.registry import lessons
from viz_core.lessons.slow import Unfinished, run_by
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.runs.slices import inspect_next


def first_calls(lesson, view, **given):
    """What a view first asks of the workers."""
    asked = set()

    def note(waiting, calls):
        asked.update((call.func, call.args, *call.keywords.items()) for call in calls)
        raise Unfinished(waiting, 0)

    view = lessons()[lesson].views[view]
    with run_by(note), pytest.raises(Unfinished):
        view.figure(view.settings.checked(given))
    return asked


@pytest.mark.parametrize(
    ("lesson", "view", "change", "redone"),
    [
        ("metrics", "record", {"gamma": 0.5, "episodes": 20}, 0),
        ("metrics", "record", {"seed": 1}, 1),
        ("clip", "penalty", {"epsilon": 0.5}, 0),
        ("clip", "penalty", {"kl_target": 0.05}, 1),
        ("clip", "epochs", {"epsilon": 0.5}, 1),
        ("clip", "epochs", {"beta": 2}, 1),
        ("clip", "epochs", {"learning_rate": 0.05}, 3),
    ],
)
def test_a_setting_redoes_only_the_work_that_depends_on_it(lesson, view, change, redone):
    assert len(first_calls(lesson, view, **change) - first_calls(lesson, view)) == redone


@pytest.mark.parametrize("task", ["board", "cartpole"])
def test_episodes_played_in_rounds_score_as_in_one_run_of_the_driver(task, monkeypatch):
    monkeypatch.setattr(playing, "ROUND", 30)
    env = Board() if task == "board" else gym.make("CartPole-v1")
    env.action_space.seed(7)
    mean = MeanReturn(0.9)
    viz_core.drive(env, lambda _: env.action_space.sample(), [mean], episodes=100, seed=7)
    figure = record.record(record.MetricSettings(task=task, gamma=0.9, episodes=100, seed=7))
    assert_allclose(figure.data["chart"].panels[0].marks[0].y, mean.totals)


@pytest.mark.slow
@pytest.mark.parametrize("objective", ["clip", "penalty"])
def test_watching_one_batch_finds_what_a_full_inspection_does(objective):
    changes = {"objective": objective, "c2": 0.1, "seed": 3}
    settings = TrainSettings.checked({**one_batch.SMALL, **changes, "epochs": one_batch.EPOCHS})
    inspection, _ = inspect_next(Plan(settings=settings), None)
    watched = one_batch.optimise(**changes)
    assert_array_equal(watched.advantages, inspection.advantages)
    assert_allclose(watched.ratios, inspection.ratios, rtol=1e-5)
    assert_allclose(watched.parts, inspection.parts, atol=1e-6)


@pytest.mark.parametrize("i", [0, 13, 20])
def test_bias_and_variance_are_those_of_gae_run_on_every_episode(i):
    rng = np.random.default_rng(5)
    ledges, actions = hill.sample(estimate_errors.CLIMB, estimate_errors.EPISODES, rng)
    rewards = hill.REWARDS[ledges[:-1], actions] + 0.4 * rng.normal(size=actions.shape)
    times = np.arange(hill.STEPS + 1)[:, None]
    truth = hill.solve(estimate_errors.CLIMB, 0.9).values[times, ledges]
    offsets = estimate_errors.critic_offsets(1.5, 5)[times, ledges]
    ended = np.broadcast_to(times[1:] == hill.STEPS, actions.shape)

    def advantages(values):
        rollout = rewards, values[:-1], values[1:], ended, ended
        return viz_core.gae(*rollout, gamma=0.9, lambda_=estimate_errors.LAMBDAS[i]).advantages

    estimates = advantages(truth + offsets) + offsets[:-1]
    errors = estimates - advantages(truth)
    group = 100 * times[:-1] + 10 * ledges[:-1] + actions
    groups = [group == each for each in np.unique(group)]
    bias = sum(each.sum() * errors[each].mean() ** 2 for each in groups) / group.size
    squares = sum(each.sum() * estimates[each].var() for each in groups)
    measured = estimate_errors.measure(0.9, 1.5, 0.4, 5)
    assert measured.bias_squared[i] == pytest.approx(bias)
    assert measured.variance[i] == pytest.approx(squares / (group.size - len(groups)))
    assert_allclose(measured.first[:, i], estimates[0, actions[0] == 1])


def test_the_trees_bars_count_what_every_draw_would_find():
    recorder = sum_tree._Recorder(sum_tree.TreeSettings(seed=2))
    for slot, error in enumerate([3, 0, 0.5, 8, 1]):
        recorder.buffer.add(None)
        recorder.buffer.update_priority(slot, error)
    recorder.count_draws()
    drawn = [recorder.buffer.draw(u) for u in np.random.default_rng(2).random(sum_tree.DRAWS)]
    bars, _ = recorder.frequencies[0]
    assert_array_equal(bars.y, np.bincount(drawn, minlength=sum_tree.CAPACITY) / sum_tree.DRAWS)
