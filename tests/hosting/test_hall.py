"""The real server, with others in the queue."""

import asyncio
import urllib.error
import urllib.request
from contextlib import AsyncExitStack

import loky
import pytest

from tests import harness, rows
from tests.views import VIEWS
from tests.visitor import Visitor, play
from viz_core.lessons.registry import lessons
from viz_core.lessons.slow import run_by
from viz_core.ui.ahead import Ahead
from viz_core.ui.answer import Answer
from viz_core.ui.slow_calls import wanted_for

pytestmark = pytest.mark.slow
SWEEP = "/train?view=compare&compare=sweep&seeds=20&steps=900000&seed={}"


@pytest.fixture(scope="module")
def site():
    with harness.server([harness.BIN / "rollout-lens", "serve"]) as started:
        yield started
        assert "Traceback" not in started.log.read_text()


async def waiting(stack, site, link, **options):
    """A visitor whose view is still being made. They leave when the stack is closed."""
    visitor = Visitor(site.url, link, **options)
    stack.push_async_exit(visitor)
    stack.callback(asyncio.create_task(visitor.__aenter__()).cancel)
    return visitor


async def hears(visitor, words):
    async with asyncio.timeout(60):
        while not any(words in str(news) for _, news in visitor.news):
            await asyncio.sleep(0.05)


def test_students_see_their_places_the_host_passes_them_and_their_work_ends_as_they_leave(site):
    async def scene():
        async with AsyncExitStack() as stack:
            first = await waiting(stack, site, SWEEP.format(100))
            await hears(first, "seed 100")
            second = await waiting(stack, site, SWEEP.format(200))
            await hears(second, "You are number 2 in the queue.")
            host = await waiting(stack, site, SWEEP.format(300), cookie=site.host_cookie())
            await hears(host, "seed 300")
            await hears(second, "You are number 3 in the queue.")
            assert "seed 200" not in str(second.news)

    play(scene())
    harness.eventually(site.workers_rest, 5)


def test_a_wrong_key_makes_no_host(site):
    with pytest.raises(urllib.error.HTTPError, match="404") as refused:
        urllib.request.urlopen(f"{site.url}/lens-host/guess")
    assert b"prints a new one" in refused.value.read() and "set-cookie" not in refused.value.headers


@pytest.mark.skipif(loky.cpu_count() > 5, reason="so many cores leave no need of a spare")
def test_an_idle_server_makes_the_slow_views_ahead_and_has_a_worker_for_every_core():
    async def waits(site, link):
        async with Visitor(site.url, link) as visitor:
            return [news for _, news in visitor.news if isinstance(news, str)] + visitor.errors

    # The comparison, which would take longest, is over this limit, and so is left out.
    usual = {"ROLLOUT_LENS_WORKERS": "", "ROLLOUT_LENS_MAX_SWEEP": "1"}
    with harness.server(env=usual, ahead=True) as site:
        site.wait_until_ready("ready to open")
        assert len(site.workers()) == loky.cpu_count()
        with site.workers_held():
            for link in VIEWS:
                assert "compare" in link or play(waits(site, link)) == [], link
        assert "Traceback" not in site.log.read_text()


def test_every_notch_that_a_slider_offers_has_been_made_ahead(lab):
    lesson = lessons()["nstep"]
    view = lesson.views["walk"]
    Ahead(lab).move_sliders(view, view.settings())

    def remembered(_, calls):
        wait = lab.desk.ask("ann", wanted_for(calls))
        assert wait.over.done()
        return wait.results()

    with run_by(remembered):
        header, _ = rows.parts(Answer(lesson, {"view": "walk"}).to_bytes())
        (slider,) = rows.sliders(rows.nodes_of(header)).values()
        for share in range(21):
            assert Answer(
                lesson, {"view": "walk", slider["name"]: rows.notch(slider, share / 20)}
            ).figure
