"""Serve a lesson's answers over HTTP. That takes no rerun, so a picture can follow a drag."""

import asyncio
import gzip
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from viz_core.errors import Refusal
from viz_core.jobs.requests import Calls
from viz_core.lessons.declaration import Lesson, Params
from viz_core.lessons.registry import lessons
from viz_core.lessons.slow import Unfinished, run_by
from viz_core.ui.actions import visitor_of
from viz_core.ui.answer import Answer
from viz_core.ui.lab import lab

LONGEST_WAIT = 0.15
"""Seconds for which a request waits for the workers. The browser then asks for its newest link."""
GLANCE = 0.01


class Workers:
    """Hands one screen's slow calls to the lab, and never waits for them."""

    def __init__(self, visitor: str, screen: str) -> None:
        self._visitor = visitor
        self._screen = screen
        self.job: Calls | None = None

    def __call__(self, waiting: str, calls: Sequence[partial[Any]]) -> list[Any]:
        key = tuple((call.func, call.args, *call.keywords.items()) for call in calls)
        job = self.job = lab().request(key, partial(Calls, self._visitor, calls), self._screen)
        if job.problem:
            raise Refusal(job.problem)
        if not job.done:
            raise Unfinished(waiting, job.progress)
        return list(job.result)


def answer(lesson: Lesson, params: Params, edit: str, workers: Workers) -> Answer:
    with run_by(workers):
        return Answer(lesson, params, edit)


async def serve(request: Request) -> Response:
    visitor = visitor_of(request)
    lesson = lessons().get(request.path_params["lesson"])
    if not visitor or not lesson:
        return Response(status_code=404)
    workers = Workers(visitor, visitor + request.headers.get("x-lens-screen", "")[:40])
    edit = request.headers.get("x-lens-edit", "")
    attempt = partial(answer, lesson, dict(request.query_params), edit, workers)
    try:
        reply = await run_in_threadpool(attempt)
    except Refusal as refusal:
        return PlainTextResponse(str(refusal), 404)
    if reply.unfinished and workers.job and await _finishes_soon(workers.job):
        reply = await run_in_threadpool(attempt)
    return _response(reply.to_bytes(), request)


async def _finishes_soon(job: Calls) -> bool:
    """Waits without a thread, so that a class which waits holds up nobody who does not."""
    deadline = time.monotonic() + LONGEST_WAIT
    while not job.done and time.monotonic() < deadline:
        await asyncio.sleep(GLANCE)
    return job.done


def _response(body: bytes, request: Request) -> Response:
    """The fastest compression, in place of Streamlit's, which takes as long as a figure does."""
    headers = {"Cache-Control": "no-store"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        body = gzip.compress(body, compresslevel=1)
        headers["Content-Encoding"] = "gzip"
    return Response(body, 200, headers, "application/x-ndjson")
