"""The server of figures: its limits are the page's, and it does no work that nobody waits for."""

import gzip
import json
import time
from contextlib import ExitStack
from functools import partial
from urllib.parse import parse_qsl

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests import rows
from tests.harness import eventually, server
from viz_core.ui.figure_server import PATIENCE

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site():
    with server() as started:
        yield started
        assert "Traceback" not in started.log.read_text()


@pytest.fixture
def socket(site):
    return partial(connect, f"{site.url.replace('http', 'ws')}/lens-figures", proxy=None)


def question(link, **more):
    path, _, query = link.lstrip("/").partition("?")
    params = dict(parse_qsl(query))
    return json.dumps({"lesson": path, "params": params, "edit": "", "visitor": "someone"} | more)


@pytest.fixture
def get(socket):
    def answer(link):
        opened.send(question(link))
        if not (packed := opened.recv()):
            return None
        header, figure = rows.parts(gzip.decompress(packed))
        return header, " ".join(rows.alerts(rows.nodes_of(header))), figure

    with socket() as opened:
        yield answer


def test_a_value_past_its_range_is_named_and_not_used(get):
    _, said, figure = get("/gae?example=random&length=100000")
    assert "length must be a whole number from 1 to 256" in said
    assert len(figure["data"]["table"]["reward"]) == 12
    header, said, _ = get("/nstep?view=replay&seeds=100000")
    assert "seeds must be a whole number from 3 to 40" in said
    assert rows.sliders(rows.nodes_of(header))["Seeds"]["value"] == "20"


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ("/gae?data=" + "1_1__1~" * 257, "257 steps"),
        ("/nstep?data=" + "1~" * 8001, "at most 16000"),
    ],
    ids=["rows", "letters"],
)
def test_a_table_past_its_limit_is_refused(get, link, cause):
    assert cause in get(link)[1]


def test_a_slow_view_answers_with_its_progress_and_then_its_figure(site, get):
    with site.workers_held():
        header, _, figure = get("/nstep?view=replay&seeds=8")
    assert header["waiting"]["waiting"].startswith("Learning…") and figure is None
    assert eventually(lambda: get("/nstep?view=replay&seeds=8")[2], 90)["name"] == "replay"


def test_it_serves_only_declared_views_and_only_to_the_apps_own_pages(get, socket):
    assert get("/train?env=os:path") is None and get("/zoo") is None and get("/gae")[2]
    with pytest.raises(InvalidStatus, match="403"):
        socket(origin="http://elsewhere.test")


@pytest.mark.parametrize("nonsense", ["{", b"bytes", question("/gae?x=" + "1" * 2**21)], ids=len)
def test_what_is_no_question_ends_the_connection(socket, nonsense):
    with socket() as opened, pytest.raises(ConnectionClosed):
        opened.send(nonsense)
        opened.recv()


def test_the_last_value_does_not_wait_for_a_preview_that_is_still_in_the_queue(socket):
    with ExitStack() as stack:
        dragger, *others = (stack.enter_context(socket()) for _ in range(20))
        for seed, other in enumerate(others):
            other.send(question(f"/gae?example=random&length=256&seed={seed}"))
        for message in (question("/clip?epsilon=0.31", held=True), "", question("/gae")):
            dragger.send(message)
        assert dragger.recv() == b""
        assert rows.parts(gzip.decompress(dragger.recv()))[1]["scene"] == "gae"


def test_work_stops_for_a_screen_that_stops_asking(site, get):
    link = "/nstep?view=walk&seed=77"
    with site.workers_held():
        get("/clip?view=penalty&seed=76")  # this takes the worker
        assert "in the queue" in get(link)[0]["waiting"]["waiting"]
        time.sleep(PATIENCE + 0.5)
    eventually(site.workers_rest)
    with site.workers_held():
        assert get(link)[0]["waiting"]["progress"] == 0
