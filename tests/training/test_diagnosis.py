"""A run is told only what its own curves show, and a healthy one is never scolded."""

from dataclasses import replace

import numpy as np
import pytest

from viz_core import train
from viz_core.lessons.train import curves, guide
from viz_core.lessons.train.diagnosis import diagnose
from viz_core.numerals import num
from viz_core.ppo.record import Record
from viz_core.runs.episodes import first_policy
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan, TrainSettings

UPDATES = np.arange(1, 41)
CLIMB = np.linspace(20, 400, 40)
COLLAPSE = np.where(UPDATES <= 20, 15.0 * UPDATES, 9)
JUMP = np.where(UPDATES == 20, 7.25, 0.01)


def run_with(given=None, **columns):
    """A CartPole run that has stalled at 100, with healthy diagnostics but for those given."""
    settings = TrainSettings(**given or {})
    usual = dict.fromkeys(Record._fields, 0.5) | {
        "update": UPDATES,
        "steps": 1000 * UPDATES,
        "episodes": 100 * UPDATES,
        "mean_return": 100 + UPDATES % 2,
        "approx_kl": 0.01,
    }
    history = np.column_stack(np.broadcast_arrays(*(usual | columns).values()))
    return Run(Plan(settings=settings), history, first_policy(settings))


@pytest.mark.parametrize(
    ("given", "columns", "kind", "quoted"),
    [
        ({}, {}, "no fault", "no clear reason"),
        ({"steps": 40_000}, {}, "no fault", "step budget nearer 150,000"),
        ({"lambda": 0.6, "seed": 3}, {}, "no fault", "“Trace λ” back to its default"),
        ({}, {"mean_return": CLIMB}, "still improving", "from 303 to 400 over the last 10 updates"),
        ({}, {"mean_return": COLLAPSE}, "fell back", "from 300 at update 20 to 9."),
        ({}, {"mean_return": COLLAPSE, "approx_kl": JUMP}, "too large", "7.3 at update 20"),
        ({"epsilon": 1}, {"approx_kl": JUMP}, "too large", "ε nearer 0.2"),
        ({"objective": "a2c", "epsilon": 1}, {"approx_kl": JUMP}, "too large", "objective Clip"),
        ({"learning_rate": 1e-5}, {"approx_kl": 2e-7}, "too timid", "only 2e−7"),
        ({"epsilon": 0.01}, {"approx_kl": 2e-4}, "too timid", "ε nearer 0.2"),
        ({"epsilon": 0.01, "objective": "a2c"}, {"approx_kl": 2e-4}, "too timid", "learning rate"),
        ({}, {"entropy": 0.004, "approx_kl": 0}, "settled early", "at most 0.004"),
        ({"c2": 1}, {"entropy": 0.68}, "undecided", "still 0.68, and acting at random has 0.693"),
        ({}, {"entropy": 0.68}, "no fault", "no clear reason"),
        ({"c1": 0}, {"explained_variance": -0.25}, "blind critic", "about −0.25"),
        ({"objective": "reinforce", "c1": 0}, {"explained_variance": np.nan}, "no fault", "Clip"),
        ({"env": "FrozenLake-v1"}, {"mean_return": 0}, "no reward", "not moved from 0"),
        ({"gamma": 0.5}, {}, "short-sighted", "weight of 0.00098"),
        ({"gamma": 0.5}, {"mean_return": CLIMB}, "still improving", "larger step budget"),
        ({"lambda": 0}, {}, "short trace", "λ nearer 0.95"),
        ({"width": 1}, {}, "narrow", "width nearer 64"),
        ({}, {"mean_return": np.nan, "episodes": 0}, "too early", "No episode has ended"),
    ],
)
def test_a_finished_run_is_told_what_its_curves_show(given, columns, kind, quoted):
    diagnosis = diagnose(run_with(given, **columns), "finished")
    assert diagnosis.kind == kind and quoted in diagnosis.text


def test_a_solved_run_is_left_alone_unless_it_is_then_wrecked():
    wild = {"learning_rate": 1}
    assert diagnose(run_with(wild, mean_return=CLIMB + 100, approx_kl=JUMP), "finished") is None
    assert diagnose(run_with(mean_return=2 * COLLAPSE), "finished") is None
    wrecked = run_with(wild, mean_return=2 * COLLAPSE, approx_kl=JUMP)
    assert "fell from 600 at update 20 to 18" in diagnose(wrecked, "finished").text


def test_while_it_runs_only_a_plain_fault_is_told():
    wild = {"learning_rate": 1}
    assert diagnose(run_with(wild, approx_kl=JUMP), "running") is None
    assert diagnose(run_with(wild, approx_kl=JUMP, mean_return=COLLAPSE), "running")
    assert "ran out" not in diagnose(run_with(mean_return=CLIMB), "stopped").text


def test_a_run_that_failed_is_told_only_of_steps_that_were_too_large():
    diverged = replace(run_with(approx_kl=JUMP), problem="Training diverged.")
    assert "7.3 at update 20" in diagnose(diverged, "failed").text
    assert diagnose(replace(run_with({"gamma": 0}), problem="A worker died."), "failed") is None


def test_a_branch_is_not_blamed_for_its_parents_updates():
    parent = run_with({"learning_rate": 1}, approx_kl=JUMP)
    branch = replace(parent, plan=parent.plan.branch(25, TrainSettings()))
    assert diagnose(branch, "finished").kind == "no fault"
    assert diagnose(replace(branch, history=branch.history[:25]), "paused") is None


def test_a_healthy_run_is_never_scolded_wherever_it_is_paused():
    run = train("Acrobot-v1")  # its return falls at first, since the short episodes end first
    for updates in range(1, run.updates):
        so_far = replace(run, history=run.history[:updates])
        assert diagnose(so_far, "running") is None
        assert diagnose(so_far, "paused").kind in ("too early", "rising", "no fault")


@pytest.mark.parametrize(("rate", "kind"), [(10, "too large"), (1e-6, "too timid")])
def test_a_real_run_at_either_end_of_the_learning_rate_is_told_so_beside_its_kl(rate, kind):
    run = train(learning_rate=rate, steps=16_000)
    diagnosis = diagnose(run, "finished")
    assert diagnosis.kind == kind and diagnosis.text.endswith("a learning rate nearer 0.01.")
    kl = run.curves["approx_kl"]
    assert (num(kl.max(), 2) if rate > 1 else num(np.median(kl), 1)) in diagnosis.text
    figure = curves.curves(run, curves.status(run, "finished"), diagnosis=diagnosis)
    assert figure.data.names[figure.data.cited[0]] == "KL"
    assert figure.frames[0].caption.endswith(diagnosis.text)


def test_each_curve_is_explained_as_in_the_notes_unless_the_objective_has_no_use_for_it():
    for name, curve in guide.CURVES.items():
        assert guide.explanation(name, TrainSettings()) == f"{curve.means} {curve.healthy}"
        assert f"{curve.means} | {curve.healthy}" in guide.NOTES
        assert curve.healthy.startswith("Look ")  # or it reads as a report on the run
    assert "does not clip" in guide.explanation("clip_fraction", TrainSettings(objective="a2c"))
    run = run_with({"objective": "reinforce"}, value_loss=np.nan, explained_variance=np.nan)
    shown = curves.curves(run, curves.status(run, "paused")).data
    assert sum("no critic" in panel.title for panel in shown.panels) == 2
    assert sum("no critic" in explanation for explanation in shown.explanations) == 2
