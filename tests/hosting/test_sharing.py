"""Fair turns, limits, and tidying up."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from tests.harness import eventually
from viz_core.jobs.host import Host, read_host
from viz_core.jobs.requests import Calls
from viz_core.jobs.scheduler import Scheduler
from viz_core.runs.lab import Lab, Screen
from viz_core.runs.settings import Plan, TrainSettings

PLAN = Plan(settings=TrainSettings(steps=900_000, until_solved=False))


def served(jobs):
    with (
        closing(Scheduler(lambda: (ThreadPoolExecutor(1), 1), lambda: None)) as scheduler,
        scheduler.changed,
    ):
        for job in jobs:
            job.ask()
        scheduler.jobs.update(enumerate(jobs))
        scheduler.changed.notify_all()
        assert scheduler.changed.wait_for(lambda: all(job.done for job in jobs), 10)


def test_a_sweep_gets_one_turn_like_anyone_else():
    order = []
    owners = ["sweeper"] * 10 + ["ann", "bo"]
    served([Calls(owner, [partial(order.append, owner)] * 3) for owner in owners])
    assert order[:9] == ["sweeper", "ann", "bo"] * 3


def test_our_own_bug_is_logged_and_owned_up_to_without_harming_others(caplog):
    bad, good = Calls("ann", [lambda: int("seven")]), Calls("bo", [lambda: 7])
    served([bad, good])
    assert "failed 3 times" in bad.problem and good.result == [7]
    assert "not in what you gave" in bad.problem and "seven" not in bad.problem
    assert "Traceback" in caplog.text and "seven" in caplog.text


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
