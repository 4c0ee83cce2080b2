from urllib.parse import urlencode

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.harness import eventually
from viz_core import gae, train
from viz_core.lessons.clip import objective as clip
from viz_core.lessons.gae import trajectories
from viz_core.lessons.train import inside, inside_improving
from viz_core.runs.live_run import CHECKPOINTS
from viz_core.runs.replay import past_update, whole_runs
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.tasks import TASKS

pytestmark = pytest.mark.slow


def plan(**settings):
    return Plan(settings=TrainSettings(**{"steps": 12_000, "until_solved": False, **settings}))


def direct(made):
    return train(**made.settings.model_dump())


def finished(lab, run_id):
    eventually(lambda: lab.find(run_id).status != "running", 90)
    return lab.find(run_id)


def answer(lab, wanted):
    with lab.desk.ask("ann", wanted) as wait:
        wait.over.result(90)
        return wait.results()[0]


@pytest.mark.parametrize("env", TASKS)
def test_a_run_is_the_same_stepped_paused_and_paced(lab, env):
    made = plan(env=env, steps=5000)
    run_id = lab.start("ann", made, until=1)
    live = finished(lab, run_id)
    assert (live.status, live.run.updates) == ("paused", 1)
    lab.set_pace(live, 0.001)
    lab.allow(live, np.inf)
    assert_array_equal(finished(lab, run_id).run.history, direct(made).history)
    assert_array_equal(live.run.policy.weights, direct(made).policy.weights)


def test_any_past_update_can_be_revisited_from_a_few_kept_states(lab):
    live = finished(lab, lab.start("ann", plan(steps=40_000), interval=0.001))
    assert len(live.checkpoints) <= CHECKPOINTS < live.run.updates
    for update in (1, 2, 11, live.run.updates):
        again, seen = answer(lab, past_update(live, update))
        assert_array_equal(again.history, live.run.history[:update])

    settings = live.run.settings
    link = inside.gae_link(seen, settings, 3)
    shown = gae(
        *trajectories.rollout_of(trajectories.TABLE.decode(link["data"])),
        gamma=float(link["gamma"]),
        lambda_=float(link["lambda"]),
    )
    real = gae(*seen.rollout, gamma=settings.gamma, lambda_=settings.lambda_).advantages[
        seen.valid[:, 3], 3
    ]
    assert_allclose(shown.advantages, real, atol=1e-3)
    points = inside.clip_link(seen, settings)
    panels = clip.objective(clip.ClipSettings.checked(points)).data.panels
    assert (
        sum(len(panel.marks[-1].x) for panel in panels) == inside_improving.POINTS
        and len(urlencode(points)) < 2000
    )


def test_a_branch_shares_its_past_and_then_goes_its_own_way(lab):
    parent = finished(lab, lab.start("ann", plan()))
    same = finished(lab, lab.branch("bo", parent, 4, parent.run.settings))
    other = finished(
        lab, lab.branch("cy", parent, 4, parent.run.settings.model_copy(update={"epochs": 9}))
    )
    assert_array_equal(same.run.history, parent.run.history)
    assert_array_equal(other.run.history[:4], parent.run.history[:4])
    assert other.run.curves["approx_kl"][4] != parent.run.curves["approx_kl"][4]
    assert_array_equal(answer(lab, whole_runs([other.run.plan])).history, other.run.history)
    with pytest.raises(ValueError, match="cannot change width"):
        lab.branch("bo", parent, 4, parent.run.settings.model_copy(update={"width": 8}))


def test_a_branch_that_could_learn_nothing_is_refused(lab):
    live = finished(lab, lab.start("ann", plan(steps=2000, anneal_lr=True)))
    with pytest.raises(ValueError, match="annealed to 0"):
        lab.branch("ann", live, live.run.updates, plan(steps=2000, anneal_lr=True, c1=1).settings)
    assert lab.branch("ann", live, live.run.updates, plan(steps=9000, anneal_lr=True).settings)
