"""The server of figures: its limits are the page's, and it does no work that nobody waits for."""

import gzip
import json
import time
from functools import partial
from urllib.parse import parse_qsl

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests import rows
from tests.harness import eventually, server
from viz_core.jobs.requests import Calls

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def socket():
    with server() as site:
        yield partial(connect, f"{site.url.replace('http', 'ws')}/lens-figures", proxy=None)
        assert "Traceback" not in site.log.read_text()


def question(link):
    path, _, query = link.lstrip("/").partition("?")
    params = dict(parse_qsl(query))
    return json.dumps({"lesson": path, "params": params, "edit": "", "visitor": "someone"})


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


def test_a_slow_view_answers_with_its_progress_and_then_its_figure(get):
    header, _, figure = get("/nstep?view=replay&seeds=8")
    assert header["waiting"]["waiting"] == "Learning…" and figure is None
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


def test_a_screen_that_moves_on_leaves_its_work_unless_another_waits_for_it(lab):
    def ask(seconds, screen):
        return lab.request(
            seconds, partial(Calls, "me", [partial(time.sleep, seconds)] * 99), screen
        )

    left, shared, _ = ask(0.011, "a"), ask(0.012, "a"), ask(0.012, "b")
    newest = ask(0.013, "a")
    assert [job.due() == 0 for job in (left, shared, newest)] == [False, True, True]
