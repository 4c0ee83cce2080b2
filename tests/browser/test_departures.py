"""What a real server keeps of those who have left, and what those who come back still find."""

import asyncio
import os
import re
from contextlib import AsyncExitStack
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from tests.harness import eventually, press, server
from tests.visitor import Visitor, play

pytestmark = pytest.mark.skipif(os.name != "posix", reason="counts file descriptors")
CROWD = 30
UNPLUGGABLE = """
window.sockets = [];
window.WebSocket = class extends WebSocket {
  constructor(...given) {
    super(...given);
    sockets.push(this);
    if (window.unplugged) this.close();
  }
};
"""


@pytest.fixture(scope="module")
def forgetful():
    with server(env={"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1"}) as started:
        yield started
        assert "Traceback" not in started.log.read_text()


def events(site, kind):
    """How many of these Streamlit has counted."""
    with urlopen(f"{site.url}/_stcore/metrics?families=session_events") as metrics:
        return int(re.search(rf'"{kind}"}} (\d+)', metrics.read().decode())[1])


def test_a_crowd_leaves_nothing_open_though_nobody_comes_after_it(forgetful):
    process = forgetful.process

    async def crowd():
        async with AsyncExitStack() as present:
            visitors = (Visitor(forgetful.url, "/gae") for _ in range(CROWD))
            await asyncio.gather(*map(present.enter_async_context, visitors))
            return process.num_fds()

    before = process.num_fds()
    assert play(crowd()) > before + 4 * CROWD
    eventually(lambda: process.num_fds() <= before + 5)  # the worker's pipes may have come since


def test_a_browser_that_outlasts_its_session_still_has_its_run(forgetful, visit):
    page = visit(f"{forgetful.url}/train?pace=full", script=UNPLUGGABLE)
    press(page, "Start")
    expect(page.get_by_text("Solved after").first).to_be_visible(timeout=90_000)
    link = page.url
    sessions = events(forgetful, "connect")

    page.evaluate("unplugged = true; sockets.forEach((each) => each.close())")
    page.wait_for_timeout(2000)
    page.evaluate("unplugged = false")
    eventually(lambda: events(forgetful, "connect") > sessions)

    expect(page.get_by_text("Solved after").first).to_be_visible()
    assert page.url == link
    press(page, "Reset")
    expect(page.get_by_text("Your earlier runs are listed below").first).to_be_visible()
