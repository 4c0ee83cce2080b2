"""Steering in any order, and runs that come from files and from other processors."""

import math
from dataclasses import replace

import pytest
from numpy.testing import assert_array_equal

from tests.elsewhere import saved_elsewhere
from tests.harness import eventually
from viz_core import load_run, train
from viz_core.runs import files
from viz_core.runs.live_run import OTHER_COURSE, LiveRun, same_course
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan, TrainSettings

pytestmark = pytest.mark.slow
CAR = {"env": "RacingCar-v0", "steps": 20_000, "epochs": 10, "until_solved": False}


def still(lab, run_id):
    eventually(lambda: lab.find(run_id).status != "running", 90)
    return lab.find(run_id)


def longer(run):
    return run.settings.model_copy(update={"steps": run.steps + 5000})


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    run = load_run(saved_elsewhere(tmp_path_factory.mktemp("runs") / "run.lens", **CAR))
    if same_course(train(**CAR).history, run.history):
        pytest.skip("this processor rounds just as the stand-in does")
    return run


def test_a_pause_holds_at_once_even_while_a_worker_is_busy():
    live = LiveRun("ann", Run(Plan(settings=TrainSettings())))
    live.accept(live.call()())
    under_way = live.call()
    live.until = 1
    live.accept(under_way())
    assert (live.status, live.run.updates) == ("paused", 1)


def test_each_press_of_one_update_gives_one_however_fast_they_come(lab):
    made = Plan(settings=TrainSettings(steps=900_000, until_solved=False))
    run_id = lab.start("ann", made)
    live = lab.find(run_id)
    eventually(lambda: lab.find(run_id).run.updates > 2, 90)
    lab.pause(live)
    paused_at = live.run.updates
    for _ in range(3):
        lab.allow(live, 1)
    assert still(lab, run_id).run.updates == paused_at + 3
    assert_array_equal(live.run.history, train(steps=live.run.steps, until_solved=False).history)


def test_a_saved_run_reopens_in_the_state_that_it_was_saved_in_and_can_go_on(lab):
    solved = train()
    assert lab.find(lab.open("ann", solved)).status == "finished"

    start = train(steps=4000)
    cut_short = files.from_bytes(files.to_bytes(replace(start, plan=solved.plan)))
    live = lab.find(run_id := lab.open("ann", cut_short))
    assert live.status == "paused"
    lab.allow(live, math.inf)
    assert_array_equal(still(lab, run_id).run.history, solved.history)


def test_a_run_from_another_processor_keeps_its_past_and_goes_on_from_its_policy(lab, foreign):
    parent = lab.find(lab.open("ann", foreign))
    branch = still(lab, lab.branch("ann", parent, foreign.updates, longer(foreign)))
    assert branch.status == "finished" and branch.run.updates > foreign.updates
    assert_array_equal(branch.run.history[: foreign.updates], foreign.history)
    assert branch.run.curves["mean_return"][-1] > 0.5 * foreign.curves["mean_return"][-1] > 40

    branch.shed_states()
    twig = still(lab, lab.branch("ann", branch, foreign.updates + 1, branch.run.settings))
    assert_array_equal(twig.run.history, branch.run.history)


def test_it_cannot_be_branched_from_a_past_that_cannot_be_rebuilt(lab, foreign):
    parent = lab.find(lab.open("ann", foreign))
    update = foreign.updates - 1
    branch = still(lab, lab.branch("ann", parent, update, longer(foreign)))
    assert branch.run.problem == OTHER_COURSE
    assert_array_equal(branch.run.history, foreign.history[:update])
