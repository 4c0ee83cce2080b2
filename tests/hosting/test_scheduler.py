"""Who gets a worker, and what is shared. The calls here are made by hand, and take no real time."""

import queue
import threading
from concurrent.futures import Future
from functools import partial
from types import SimpleNamespace

import pytest

from tests.harness import eventually
from viz_core.errors import Refusal
from viz_core.jobs import desk, scheduler, shares
from viz_core.jobs.job import Job
from viz_core.jobs.requests import Call
from viz_core.jobs.shares import Rank


class Hall:
    """A scheduler whose crew is the test, and whose clock moves only as calls take time."""

    def __init__(self, workers):
        self.now = 0.0
        self.workers = workers
        self.given = queue.Queue()
        self.scheduler = scheduler.Scheduler(lambda: self, lambda: self.desk.tidy())
        self.desk = desk.Desk(self.scheduler, 1000)
        self.start = self.scheduler.start

    def slots(self):
        return self.workers

    def submit(self, call):
        self.given.put((call, future := Future()))
        future.set_running_or_notify_cancel()
        return future

    def shutdown(self, wait=True):
        pass

    def ask(self, visitor, calls, seconds=0.1, rank=Rank.VISITOR, key=None):
        make = partial(Call, lambda: (visitor, seconds), seconds)
        return self.desk.ask(visitor, [(key and (key, i), make) for i in range(calls)], rank)

    def take(self):
        """Whose call a worker has been given, and a function that completes it."""
        call, future = self.given.get(timeout=5)
        visitor, seconds = call()

        def complete(problem=None):
            eventually(lambda: future._done_callbacks)
            self.now += seconds
            future.set_exception(problem) if problem else future.set_result(visitor)

        return visitor, complete

    def serve(self, calls):
        served = []
        for _ in range(calls):
            visitor, complete = self.take()
            complete()
            served.append(visitor)
        return served

    def is_idle(self):
        threading.Event().wait(0.1)
        return self.given.empty()


class Endless(Job):
    def __init__(self, owner, seconds, asks=0.5):
        super().__init__(owner)
        self.each = seconds
        self.asks = asks

    def due(self):
        return 0

    def seconds(self):
        return self.asks

    def call_seconds(self):
        return self.each

    def call(self):
        return lambda: (self.owner, self.each)

    def accept(self, result):
        pass


@pytest.fixture
def hall(monkeypatch):
    opened = Hall(workers=1)
    for module in (desk, scheduler, shares):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: opened.now))
    monkeypatch.setattr(scheduler, "PLACES_LAST", -1)
    yield opened
    opened.scheduler.close()


def test_equals_finish_one_after_another_and_each_knows_their_place(hall):
    waits = [hall.ask(name, 3) for name in "abc"]
    hall.start()
    _, complete = hall.take()
    assert [wait.place() for wait in waits] == [0, 2, 3]
    complete()
    assert hall.serve(8) == list("aabbbccc")
    assert waits[2].results() == list("ccc")


def test_work_that_follows_on_from_other_work_keeps_its_place(hall):
    first = hall.ask("ann", 1)
    hall.ask("bo", 2, seconds=0.05)
    hall.start()
    assert hall.serve(1) == ["ann"]
    _, complete = hall.take()
    hall.desk.ask("ann", [(None, partial(Call, lambda: ("ann", 0.1)))], after=first)
    complete()
    assert hall.serve(2) == ["ann", "bo"]


def test_short_work_passes_long_work_however_that_is_cut_up(hall):
    hall.ask("sweeper", 40)
    hall.start()
    _, complete = hall.take()
    hall.ask("ann", 2)
    complete()
    assert hall.serve(3) == ["ann", "ann", "sweeper"]


def test_time_that_was_used_counts_against_a_visitor_and_is_slowly_forgiven(hall):
    hall.start()
    hall.ask("ann", 20)
    hall.serve(20)
    with hall.scheduler.changed:
        hall.ask("ann", 1)
        hall.ask("bo", 2)
    assert hall.serve(3) == ["bo", "bo", "ann"]
    hall.now += 10 * shares.HALF_LIFE
    with hall.scheduler.changed:
        hall.ask("bo", 2)
        hall.ask("ann", 1)
    assert hall.serve(3) == ["ann", "bo", "bo"]


def test_endless_work_gets_equal_time_whatever_its_calls_or_the_number_of_its_jobs(hall):
    each = {"heavy": 1.0, "light": 0.25, "many": 0.25}
    hall.scheduler.jobs.update(Endless(name, each[name]) for name in [*each, "many", "many"])
    hall.start()
    served = hall.serve(500)
    times = [served.count(name) * seconds for name, seconds in each.items()]
    assert max(times) < 1.3 * min(times)


def test_long_work_gets_a_share_though_short_work_never_runs_out(hall):
    hall.scheduler.jobs.update(Endless(f"trainer {i}", 0.1, asks=0.1) for i in range(5))
    hall.ask("ann", 40)
    hall.ask("bo", 40)
    hall.start()
    served = hall.serve(150)
    assert "ann" not in served[:45] and "bo" not in served
    assert 20 < served.count("ann") < 40


def test_the_host_comes_first_and_previews_and_work_ahead_come_last(hall):
    hall.scheduler.shares.hosts.add("host")
    hall.ask("ahead", 1, rank=Rank.AHEAD)
    hall.ask("dragger", 1, rank=Rank.PREVIEW)
    hall.ask("ann", 2)
    hall.ask("host", 3, seconds=5)
    hall.start()
    assert hall.serve(6) == ["host"] * 3 + ["ann"] * 2 + ["dragger"]
    hall.now += scheduler.HOST_LINGERS + 1
    assert hall.serve(1) == ["ahead"]


def test_shared_work_is_done_once_and_at_the_best_place_of_those_who_wait(hall):
    ahead = hall.ask("ahead", 1, rank=Rank.AHEAD, key="view")
    hall.ask("ann", 2)
    shared = hall.ask("bo", 1, key="view")
    hall.start()
    assert hall.serve(3) == ["ahead", "ann", "ann"]
    assert shared.results() == ahead.results() == hall.ask("cy", 1, key="view").results()
    assert hall.is_idle()


def test_work_stops_when_the_last_one_leaves_and_goes_on_from_there_if_one_returns(hall):
    first, second = (hall.ask(name, 4, key="view") for name in ("ann", "bo"))
    hall.start()
    first.close()
    hall.serve(1)
    _, complete = hall.take()
    second.close()
    complete()
    assert hall.is_idle()
    again = hall.ask("ann", 4, key="view")
    assert again.progress == 0.5
    hall.serve(2)
    assert again.over.done()


@pytest.mark.parametrize("work", [{"seconds": 1}, {"rank": Rank.AHEAD}])
def test_long_calls_and_work_ahead_leave_a_worker_for_short_ones(hall, work):
    hall.workers = 2
    for name in ("heavy", "heavier"):
        hall.ask(name, 1, **work)
    hall.start()
    assert hall.take()[0] == "heavy" and hall.is_idle()
    hall.ask("ann", 1)
    assert hall.take()[0] == "ann"


def test_a_long_call_does_not_take_the_only_worker_between_two_of_the_hosts(hall):
    hall.scheduler.shares.hosts.add("host")
    hall.ask("host", 1)
    hall.ask("heavy", 1, seconds=1)
    hall.start()
    assert hall.serve(1) == ["host"] and hall.is_idle()
    hall.now += scheduler.HOST_LINGERS + 1
    assert hall.serve(1) == ["heavy"]


def test_results_are_remembered_up_to_a_size_and_the_oldest_give_way(hall, monkeypatch):
    monkeypatch.setattr(desk, "BOOKKEEPING_BYTES", desk.REMEMBERED_BYTES // 3)
    hall.start()
    for key in "abc":
        hall.ask("ann", 1, key=key)
        hall.serve(1)
        eventually(lambda: not hall.scheduler.jobs)
    assert [hall.ask("bo", 1, key=key).over.done() for key in "abc"] == [False, True, True]


def test_a_refusal_is_told_to_those_who_waited_and_the_next_tries_again(hall):
    wait = hall.ask("ann", 1, key="view")
    hall.start()
    hall.take()[1](Refusal("Not now."))
    with pytest.raises(Refusal, match="Not now"):
        wait.results()
    again = hall.ask("ann", 1, key="view")
    hall.serve(1)
    assert again.results() == ["ann"]


def test_our_own_bug_is_logged_and_owned_up_to_without_harming_others(hall, caplog):
    bad, good = hall.ask("ann", 1), hall.ask("bo", 1)
    hall.start()
    for _ in range(3):
        hall.take()[1](ValueError("seven"))
    hall.serve(1)
    assert "failed 3 times" in bad.problem and good.results() == ["bo"]
    assert "not in what you gave" in bad.problem and "seven" not in bad.problem
    assert "ValueError: seven" in caplog.text
