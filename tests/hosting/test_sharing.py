"""Limits, and tidying up."""

import math
import time
from contextlib import closing

import pytest

from tests.harness import eventually
from viz_core.jobs.host import Host, read_host
from viz_core.runs.cost import run_seconds, update_seconds
from viz_core.runs.lab import Lab, Screen
from viz_core.runs.limits import admit
from viz_core.runs.live_run import DESERTED_AFTER, LiveRun
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.tasks import TASKS

PLAN = Plan(settings=TrainSettings(steps=900_000, until_solved=False))


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"width": 256, "depth": 4, "minibatch": 10, "epochs": 10}, "a larger minibatch"),
        ({"width": 256, "depth": 4, "epochs": 30}, "a narrower or shallower network"),
        ({"envs": 16, "horizon": 1024, "epochs": 21, "minibatch": 512}, "fewer environments"),
    ],
)
def test_an_update_that_would_hold_a_worker_for_long_is_refused_with_its_cause(settings, advice):
    with pytest.raises(ValueError, match=f"would take about .* allows 1 s. Use {advice}"):
        admit(Host(), Plan(settings=TrainSettings(**settings)))


@pytest.mark.parametrize("env", TASKS)
@pytest.mark.parametrize(
    "usual",
    [
        {},
        {"epochs": 60},
        {"envs": 1, "horizon": 1024, "minibatch": 32, "epochs": 10, "width": 64, "depth": 2},
        {"envs": 4, "horizon": 1024, "minibatch": 64, "epochs": 10, "width": 64, "depth": 2},
    ],
)
def test_the_defaults_and_the_usual_libraries_settings_are_accepted(env, usual):
    settings = TrainSettings(env=env, **usual)
    admit(Host(), Plan(settings=settings))
    assert 0 < update_seconds(settings) < run_seconds(settings)


def test_a_run_stands_still_while_everyone_has_left_and_needs_no_resuming():
    live = LiveRun("ann", Run(PLAN))
    assert live.due() == 0
    live.touched -= DESERTED_AFTER + 1
    assert live.due() == math.inf and live.status == "running"


@pytest.mark.slow
def test_an_abandoned_run_stops_and_is_then_freed():
    with closing(Lab(Host(workers=1, pause_after=1, forget_after=5))) as lab:
        run_id = lab.start("ann", PLAN, interval=0.05)
        eventually(lambda: lab.find(run_id).run.updates > 2, 60)
        live = lab.find(run_id)
        eventually(lambda: live.status == "paused" and len(live.checkpoints) == 1)
        time.sleep(6)
        assert lab.find(run_id) is None


@pytest.mark.slow
def test_the_number_of_runs_is_bounded_for_each_and_for_all():
    with closing(Lab(Host(workers=1, max_runs=3, max_runs_each=2))) as lab:
        first, second, third = (lab.start("ann", PLAN, until=0) for _ in range(3))
        assert lab.find(first) is None
        assert [lab.find(each).status for each in (second, third)] == ["paused", "paused"]
        lab.start("bo", PLAN, until=0)
        with pytest.raises(ValueError, match="limit of 3 runs"):
            lab.start("cy", PLAN)


@pytest.mark.slow
def test_nothing_frees_a_run_while_it_or_its_owner_is_on_an_open_screen():
    with closing(Lab(Host(workers=1, max_runs_each=2, pause_after=0.5, forget_after=1))) as lab:
        open_screens = {"lecturer", "friend"}

        def attend(name, visitor, *shows):
            lab.attend(name, Screen(visitor, shows, lambda: name in open_screens))

        attend("lecturer", "ann")
        shared, spare = (lab.start("ann", PLAN, until=0) for _ in range(2))
        attend("friend", "bo", shared)
        newest = lab.start("ann", PLAN, until=0)
        time.sleep(2.5)
        assert list(lab.runs()) == [shared, newest] and lab.find(spare) is None

        attend("lecturer", "ann", newest)
        with pytest.raises(ValueError, match="all are open"):
            lab.start("ann", PLAN)
        open_screens.remove("lecturer")
        eventually(lambda: list(lab.runs()) == [shared])
        open_screens.remove("friend")
        eventually(lambda: not lab.runs())


def test_a_bad_host_setting_is_named(monkeypatch):
    monkeypatch.setenv("ROLLOUT_LENS_MAX_STEPS", "lots")
    with pytest.raises(ValueError, match="ROLLOUT_LENS_MAX_STEPS"):
        read_host()
