"""No button replaces a run, and what the page says of a run is true."""

from urllib.parse import urlencode

import pytest
from numpy.testing import assert_array_equal

from tests import rows
from tests.elsewhere import saved_elsewhere
from tests.harness import eventually
from viz_core import load_run, train
from viz_core.runs import files
from viz_core.runs.live_run import OTHER_COURSE
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.ui.lab import lab

pytestmark = pytest.mark.slow


def still(page):
    """The open run, once it has stopped moving and the page has been drawn again."""
    live = lab().find(page.params["run"])
    eventually(lambda: live.status != "running", 90)
    page.set()
    return live


def status(page):
    return next(figure for figure in page.figures if figure["name"] == "curves")["frames"][0][
        "caption"
    ]


def test_one_update_with_other_settings_goes_on_from_the_run_and_keeps_it(visit):
    page = visit("/train?pace=full").press("One update").press("One update")
    first = still(page)
    assert "This run has epochs = 3." in page.set(epochs=9).text("pending")
    second = still(page.press("One update"))
    assert (first.run.updates, second.run.updates, second.run.settings.epochs) == (2, 3, 9)
    assert_array_equal(second.run.history[:2], first.run.history)
    assert "Run 2 (epochs = 9, from update 2 of run 1)" in page.text("shelf")
    assert page.press("Run 1 (epochs = 3)").text("pending") == "" and "after 2 " in status(page)
    assert rows.button(page.nodes, "Resume")


def test_one_update_does_not_start_a_finished_run_again(visit):
    page = visit("/train?pace=full&steps=2000").press("Start")
    still(page)
    with pytest.raises(AssertionError, match="One update is disabled"):
        page.press("One update")
    with pytest.raises(ValueError, match="This run has finished"):
        page.act("one-update")
    assert len(lab().runs(page.app.session_state["visitor"])) == 1


def test_reinforce_is_offered_no_setting_that_it_would_ignore(visit):
    link = "/train?view=compare&compare=sweep&objective=reinforce&seeds=1&steps=9&vary=lambda"
    page = visit(link)
    names = {node[1].get("name") for node in rows.walk(page.nodes)}
    assert "sweep.gamma" in names and not names & {"sweep.lambda", "sweep.epochs", "sweep.c1"}
    assert "REINFORCE makes no use of “Trace λ”" in page.figures[0]["frames"][0]["caption"]


def test_a_solved_run_reopens_as_solved_and_is_compared_after_a_reload(visit):
    page = visit("/train", "ann").act("open", files.to_bytes(train()))
    assert status(page).startswith("Solved after")
    assert rows.sliders(page.set(view="inside").nodes)["Update of your run"]["value"] == "3"
    assert "update" not in page.set(view="live").params
    still(page.set(gamma=0.5, pace="full", steps=3000).press("Start"))
    again = visit("/train?view=compare&compare=runs", "ann")
    assert all(name in str(again.figures) for name in ("Run 1 (γ = 0.98", "Run 2 (γ = 0.5"))
    assert visit("/train?view=compare&compare=runs", "bo").figures == []


def test_a_run_from_another_processor_opens_and_branches_as_promised(visit, tmp_path):
    path = saved_elsewhere(
        tmp_path / "run.lens", env="RacingCar-v0", epochs=10, steps=20_000, until_solved=False
    )
    saved = load_run(path)
    page = visit("/train?pace=full").act("open", path.read_bytes())
    assert page.complaints == "" and f"after {saved.updates} updates" in status(page)

    if page.set(update=saved.updates - 1).complaints:  # unless this processor rounds just so
        assert page.complaints == OTHER_COURSE
        with pytest.raises(ValueError, match="another processor"):
            page.press("Branch")
    branch = still(page.set(update=saved.updates, steps=25_000).press("Branch"))
    assert page.complaints == "" and branch.run.updates > saved.updates
    assert_array_equal(branch.run.history[: saved.updates], saved.history)
    assert ("fresh optimiser" in page.text("pending")) == bool(branch.restarts)


def test_settings_that_no_branch_can_have_begin_a_new_run_beside_the_old(visit):
    page = visit("/train?pace=full").press("One update").press("One update")
    first = still(page)
    assert page.set(seed=1).text("pending").startswith("This run has seed = 0.")
    with pytest.raises(AssertionError, match="Branch is disabled"):
        page.press("Branch")
    assert (still(page.press("One update")).run.updates, first.run.updates) == (1, 2)


def test_a_full_list_says_which_run_will_go_and_that_one_goes(visit):
    page, plan = visit("/train", "cy"), Plan(settings=TrainSettings())
    ids = [lab().start("cy", plan, until=0) for _ in range(lab().host.max_runs_each)]
    assert "will drop run 2," in page.set(run=ids[0]).text("pending")
    page.set(seed=1).press("One update")
    assert set(ids) - set(lab().runs("cy")) == {ids[1]}


def test_only_its_owner_steers_a_shared_run(visit):
    owner = visit("/train?pace=narrate&until_solved=false", "lecturer").press("Start")
    live = lab().find(owner.params["run"])
    eventually(lambda: live.run.updates, 90)
    link = f"/train?{urlencode(owner.params | {'pace': 'full'})}"
    student = visit(link, "student")
    assert "someone else's" in student.text("pending") and live.interval == 2.5
    for label in ("Pause", "Stop"):
        with pytest.raises(AssertionError, match="is disabled"):
            student.press(label)
        with pytest.raises(ValueError, match="someone else's"):
            student.act(label.lower())
    for label in ("Reset", "Start", "One update", "Branch"):
        run_id = visit(link, "student").press(label).params.get("run")
        assert live.status == "running" and run_id != owner.params["run"]
        assert label == "Reset" or lab().find(run_id).owner == "student"
    assert lab().find(run_id).run.plan.fork >= 1

    visit(link.replace("full", "narrate"), "lecturer").press("Pause")
    for label in ("Start", "One update"):
        visit(link, "student").press(label)
        assert live.status == "paused"


def test_the_tour_of_an_update_passes_over_a_run_that_has_no_epochs(visit):
    page = visit("/train?objective=reinforce").press("One update")
    still(page)
    assert "GAE lesson" not in str(page.set(view="inside").nodes)
    assert "Update of an example CartPole run" in rows.sliders(
        page.set(view="inside", tour=8).nodes
    )


def test_another_task_keeps_the_objective_and_brings_its_own_settings(visit):
    page = visit("/train?objective=reinforce&gamma=0.5")
    (option,) = (node[1] for node in rows.walk(page.nodes) if node[1].get("value") == "Pendulum-v1")
    assert rows.changed(page.params, option["data-link"]) == {
        "objective": "reinforce",
        "env": "Pendulum-v1",
    }
