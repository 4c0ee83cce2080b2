"""The real server, with things going wrong."""

import re
import signal
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from tests import harness
from tests.visitor import Visitor, play
from viz_core import train

pytestmark = pytest.mark.slow
LONG = "/train?pace=full&steps=150000&until_solved=false"


@pytest.fixture(scope="module")
def site():
    limits = {"MAX_STEPS": "200000", "MAX_SWEEP": "4", "MAX_UPLOAD_ROWS": "10", "WORKERS": "1"}
    with harness.server(env={f"ROLLOUT_LENS_{k}": v for k, v in limits.items()}) as started:
        yield started


def scene(script):
    """Run an async test."""

    def test(site):
        play(script(site))

    test.__name__ = script.__name__
    return test


async def started(site, link):
    async with Visitor(site.url, link) as visitor:
        await visitor.press("Start")
        while "update" not in visitor.status:
            await visitor.refresh()
        assert visitor.timer
        return f"/train?{visitor.query}"


@scene
async def test_a_run_outlives_its_connection_and_its_worker_with_the_same_result(site):
    link = await started(site, LONG)
    (worker,) = site.workers()
    worker.kill()
    async with Visitor(site.url, link) as again:
        assert again.timer, "the run was over before the worker was killed"
        while again.timer:
            await again.refresh()
        line = again.figure("curves")["data"]["panels"][2]["marks"][0]
    assert line["y"] == pytest.approx(
        train(steps=150_000, until_solved=False).curves["approx_kl"], rel=1e-6
    )
    assert site.workers() != [worker] and not again.errors


@scene
async def test_a_run_is_reached_only_through_its_link(site):
    link = await started(site, "/train?pace=narrate")
    async with Visitor(site.url, "/train?pace=narrate") as stranger:
        await stranger.press("Start")
        await stranger.press("Stop")
    async with Visitor(site.url, "/train?view=compare&compare=runs") as stranger:
        assert "figure" not in stranger.blobs
    async with Visitor(site.url, link) as friend:
        assert friend.status.startswith("Training") and len(re.search("run=([^&]+)", link)[1]) >= 16


@scene
async def test_limits_hold_whatever_the_link_says(site):
    for link, press, message in [
        ("/train?steps=200001", True, "steps may be at most 200,000"),
        ("/train?minibatch=1", True, "Use a larger minibatch"),
        ("/train?env=os:Thing-v0", False, "env must be one of"),
        ("/train?view=compare&seeds=3", False, "at most 4 runs"),
        ("/train?view=compare&compare=sweep&seeds=1&steps=999999", False, "steps may be at most"),
        ("/check", False, "more than 10 rows"),
    ]:
        async with Visitor(site.url, link) as visitor:
            if press:
                await visitor.press("Start")
            assert message in "".join(visitor.errors) and "run=" not in visitor.query


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_stopping_leaves_no_process_and_the_link_then_offers_the_same_run(site, how):
    async def come_back(link):
        async with Visitor(site.url, link) as visitor:
            assert "the server has restarted" in visitor.errors[0]
            await visitor.press("Start")
            assert "seed=9" in visitor.query and visitor.timer

    with harness.server() as doomed:
        link = play(started(doomed, "/train?seed=9&pace=narrate"))
        family = [doomed.process, *doomed.process.children(recursive=True)]
        doomed.process.send_signal(getattr(signal, how, signal.SIGTERM))
        alive = psutil.wait_procs(family, timeout=10)[1]
        assert len(family) > 1 and all(
            process.status() == psutil.STATUS_ZOMBIE for process in alive
        )
    play(come_back(link))


def test_an_upload_that_is_cut_off_leaves_no_traceback(site):
    connection = HTTPConnection(urlsplit(site.url).netloc)
    headers = {"X-Lens-Visitor": "ann", "Content-Length": "1000"}
    connection.request("POST", "/lens-act/check", b"reward,", headers)
    time.sleep(0.3)
    connection.close()
    time.sleep(0.5)
    assert "ClientDisconnect" not in site.log.read_text()


def test_the_limit_on_open_files_is_raised_as_far_as_the_system_allows():
    limited = f"ulimit -Sn 256 && ulimit -Hn 1000 && exec {harness.BIN}/streamlit run app.py"
    with harness.server(["sh", "-c", limited]) as site:
        assert site.process.rlimit(psutil.RLIMIT_NOFILE) == (1000, 1000)
        assert "allows 1,000 open files" in site.log.read_text()
