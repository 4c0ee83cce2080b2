"""The run behind the home page's loop. A worker makes it once, and each browser fetches it.

The page's script never waits for it, and sends none of it.
"""

import asyncio
import gzip
from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from viz_core.jobs.desk import Wanted
from viz_core.jobs.requests import Call
from viz_core.lessons.home.loop import living_loop
from viz_core.ui.lab import lab
from viz_core.ui.waiting import Waiter

TRAINING_SECONDS = 1.0
PATIENCE = 10.0
EVERYONE = "home"
"""The visitor in whose name it is asked for."""


def _compressed() -> bytes:
    return gzip.compress(living_loop())


WANTED: Wanted = [("living loop", partial(Call, _compressed, TRAINING_SECONDS))]


def prepare(waiter: Waiter) -> None:
    waiter.awaited("Training…", WANTED)


async def serve(_: Request) -> Response:
    """The figure; or no content, if it is late or has failed, and the browser asks again."""
    with lab().desk.ask(EVERYONE, WANTED) as wait:
        if not wait.over.done():
            await asyncio.wait([asyncio.wrap_future(wait.over)], timeout=PATIENCE)
    headers = {"Cache-Control": "no-store"}
    if not wait.over.done() or wait.problem:
        return Response(None, 204, headers)
    (figure,) = wait.results()
    return Response(figure, 200, headers | {"Content-Encoding": "gzip"}, "application/json")
