import asyncio
import gzip
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests.visitor import play
from viz_core.jobs.desk import Desk
from viz_core.jobs.scheduler import Scheduler
from viz_core.ui import living_loop


class OneThread(ThreadPoolExecutor):
    def slots(self):
        return 1


@pytest.fixture
def desk(monkeypatch):
    scheduler = Scheduler(OneThread, lambda: made.tidy())
    made = Desk(scheduler, 60)
    monkeypatch.setattr(living_loop, "lab", lambda: SimpleNamespace(desk=made))
    scheduler.start()
    yield made
    scheduler.close()


def fetched(visitors=1):
    async def together():
        return await asyncio.gather(*(living_loop.serve(None) for _ in range(visitors)))

    return play(together())


def test_a_hall_shares_one_run(desk, monkeypatch):
    runs = []
    monkeypatch.setattr(living_loop, "living_loop", lambda: runs.append(1) or b"{}")
    assert {gzip.decompress(each.body) for each in fetched(300) + fetched()} == {b"{}"}
    assert len(runs) == 1


def test_a_late_run_is_no_error_and_is_there_for_the_next_try(desk, monkeypatch):
    finish = threading.Event()
    monkeypatch.setattr(living_loop, "living_loop", lambda: finish.wait(30) and b"{}")
    with monkeypatch.context() as hurried:
        hurried.setattr(living_loop, "PATIENCE", 0.01)
        assert fetched()[0].status_code == 204
    finish.set()
    assert fetched()[0].status_code == 200


def test_a_failed_run_is_no_error_and_is_tried_again(desk, monkeypatch):
    monkeypatch.setattr(living_loop, "living_loop", lambda: int("seven"))
    assert fetched()[0].status_code == 204
    monkeypatch.setattr(living_loop, "living_loop", lambda: b"{}")
    assert fetched()[0].status_code == 200
