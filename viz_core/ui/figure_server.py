"""Serve a lesson's answers over a websocket of their own, so that a picture can follow a drag.

A rerun costs more than most figures do, and so does a browser's HTTP request.
"""

import asyncio
import contextlib
import gzip
import secrets
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect
from streamlit.web.server.starlette.starlette_websocket import _is_origin_allowed

from viz_core.errors import Refusal
from viz_core.jobs.requests import Calls
from viz_core.lessons.declaration import Lesson, Params
from viz_core.lessons.registry import lessons
from viz_core.lessons.slow import Unfinished, run_by
from viz_core.ui.answer import Answer
from viz_core.ui.lab import lab
from viz_core.ui.visit import LONGEST_NAME

LONGEST_WAIT = 0.15
"""Seconds for which an answer waits for the workers. The browser then asks for its newest link."""
GLANCE = 0.01
LONGEST_QUESTION = 2**21
"""As much as a browser's address bar holds."""


class Question(BaseModel):
    lesson: str
    params: dict[str, str]
    edit: str
    visitor: str = Field(max_length=LONGEST_NAME)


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


async def serve(socket: WebSocket) -> None:
    """One screen's questions, one at a time. It admits the same origins as the page's own socket."""
    if not _is_origin_allowed(socket.headers.get("origin"), socket.headers.get("host")):
        await socket.close()
        return
    await socket.accept()
    screen = secrets.token_hex(8)
    # A KeyError is a message that is not text.
    with contextlib.suppress(WebSocketDisconnect, ValidationError, KeyError):
        while len(text := await socket.receive_text()) <= LONGEST_QUESTION:
            await socket.send_bytes(await _reply(Question.model_validate_json(text), screen))


async def _reply(question: Question, screen: str) -> bytes:
    """The answer, compressed. It is empty if the question is not about a lesson's plain view."""
    lesson = lessons().get(question.lesson)
    if not lesson:
        return b""
    workers = Workers(question.visitor, screen)
    attempt = partial(answer, lesson, question.params, question.edit, workers)
    try:
        reply = await run_in_threadpool(attempt)
    except Refusal:
        return b""
    if reply.unfinished and workers.job and await _finishes_soon(workers.job):
        reply = await run_in_threadpool(attempt)
    return gzip.compress(reply.to_bytes(), compresslevel=1)


async def _finishes_soon(job: Calls) -> bool:
    """Waits without a thread, so that a class which waits holds up nobody who does not."""
    deadline = time.monotonic() + LONGEST_WAIT
    while not job.done and time.monotonic() < deadline:
        await asyncio.sleep(GLANCE)
    return job.done
