"""What the training page says of a run follows from its numbers."""

import numpy as np
import pytest

from viz_core.lessons.train import curves, run_names
from viz_core.ppo.record import Record
from viz_core.runs.fresh import FreshScore
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan, TrainSettings


def run_of(*means, episodes=40):
    blank = dict.fromkeys(Record._fields, 0.5)
    history = [
        Record(**blank | {"update": i, "steps": 100 * i, "episodes": episodes, "mean_return": mean})
        for i, mean in enumerate(means, 1)
    ]
    return Run(Plan(settings=TrainSettings()), np.array(history), seconds=1.0)


@pytest.mark.parametrize(
    ("run", "state", "opening", "ending"),
    [
        (run_of(20, 475), "finished", "Solved after 2 updates", "20 episodes average 475."),
        (run_of(20, 474.96), "finished", "Finished after 2 updates", "average 474.96."),
        (run_of(500, episodes=1), "finished", "Finished after 1 update,", "episode scored 500."),
        (run_of(np.nan, episodes=0), "finished", "Finished", "of training."),
        (run_of(20, 480, 300), "stopped", "Stopped after 3 updates", "first solved at update 2."),
    ],
)
def test_the_status_never_contradicts_its_own_numbers(run, state, opening, ending):
    said = curves.status(run, state).caption
    assert said.startswith(opening) and said.endswith(ending)


@pytest.mark.parametrize(
    ("fresh", "ending"),
    [
        (FreshScore(475, 100), "On 100 fresh episodes, the greedy policy averages 475."),
        (FreshScore(474.96, 100), "averages 474.96, which falls short of the goal of 475."),
        (FreshScore(300, 100, 7), "averages 300, with 7 cut off after 1,000 steps."),
    ],
)
def test_the_fresh_score_stands_beside_solved_and_says_when_it_falls_short(fresh, ending):
    said = curves.status(run_of(20, 480), "finished", fresh=fresh).caption
    assert said.startswith("Solved") and "average 480." in said and said.endswith(ending)


@pytest.mark.parametrize(
    ("episodes", "said"),
    [(1, "the last episode:"), (10, "last 10 episodes"), (40, "last 20 episodes")],
)
def test_the_returns_title_counts_only_episodes_that_have_ended(episodes, said):
    run = run_of(20, episodes=episodes)
    assert said in curves.curves(run, curves.status(run, "paused")).data.panels[0].title


def test_the_explained_variance_in_the_title_is_on_the_chart():
    run = run_of(20)
    run.history[-1, Record._fields.index("explained_variance")] = -3.11
    panel = curves.curves(run, curves.status(run, "paused")).data.panels[3]
    assert panel.title.endswith("−3.11") and panel.y.low < -3.11


def test_every_curve_and_marker_has_a_name_and_a_term_of_its_own():
    run = run_of(20, 30, 40)
    panels = curves.curves(run, curves.status(run, "paused"), at=2).data.panels
    assert all(mark.name for panel in panels for mark in panel.marks)
    assert len({panel.marks[0].term for panel in panels}) == len(panels)


def test_runs_are_named_by_what_differs_among_those_of_their_task():
    first = Plan(settings=TrainSettings(epochs=9))
    branch = first.branch(6, TrainSettings(epochs=9, gamma=0.9, normalise=False))
    other = Plan(settings=TrainSettings(env="Pendulum-v1"))
    assert run_names.names([(1, None, first)]) == ["Run 1 (CartPole)"]
    assert run_names.names([(1, None, first), (2, 1, branch), (3, None, other)]) == [
        "Run 1 (CartPole, γ = 0.98, normalise advantages on)",
        "Run 2 (CartPole, γ = 0.9, normalise advantages off, from update 6 of run 1)",
        "Run 3 (Pendulum)",
    ]
    assert (
        run_names.file_stem(2, branch) == "CartPole-v1-run2-gamma0.9-epochs9-normaliseFalse-from6"
    )


def test_a_run_that_is_kept_waiting_tells_its_place_however_far_it_has_come():
    run = run_of(20, 30)
    for each in (run, Run(run.plan)):
        assert "number 7 in the queue" in curves.status(each, "running", 7).caption
        assert "queue" not in curves.status(each, "running").caption
