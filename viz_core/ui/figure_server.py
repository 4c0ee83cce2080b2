"""Serve a lesson's answers over a websocket of their own, so that a picture can follow a drag.

A rerun costs more than most figures do, and so does a browser's HTTP request.
"""

import asyncio
import contextlib
import gzip
import time
from functools import partial
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect
from streamlit.web.server.starlette.starlette_websocket import _is_origin_allowed

from viz_core.errors import Refusal
from viz_core.jobs.shares import Rank
from viz_core.lessons.registry import lessons
from viz_core.ui import host_link
from viz_core.ui.drawing_queue import DrawingQueue
from viz_core.ui.slow_calls import SlowCalls
from viz_core.ui.visit import LONGEST_NAME
from viz_core.ui.waiting import UNNOTICED

NEWS_EVERY = 0.35
"""Further seconds before a screen that already knows that it waits is answered again."""
PATIENCE = 1.0
LONGEST_QUESTION = 2**21
"""As much as a browser's address bar holds."""
NO_ANSWER = b""
_queue = DrawingQueue()


class Question(BaseModel):
    lesson: str
    params: dict[str, str]
    edit: str
    visitor: str = Field(max_length=LONGEST_NAME)
    held: bool = False
    """Whether it is about a control that is still held."""


async def serve(socket: WebSocket) -> None:
    """One screen's questions, one at a time. It admits the same origins as the page's own socket."""
    if not _is_origin_allowed(socket.headers.get("origin"), socket.headers.get("host")):
        await socket.close()
        return
    await socket.accept()
    screen = Screen(host_link.is_host(socket.cookies))
    message = asyncio.ensure_future(_receive(socket))
    try:
        with contextlib.suppress(WebSocketDisconnect, ValidationError):
            while (text := await message) is not None:
                message = asyncio.ensure_future(_receive(socket))
                if text:  # an empty one only hurries the answer to the question before it
                    reply = await screen.reply(Question.model_validate_json(text), message)
                    if message.done() and message.result() is None:
                        break
                    await socket.send_bytes(reply)
                    await screen.leave_unless(message)
    finally:
        message.cancel()
        screen.calls.leave()


async def _receive(socket: WebSocket) -> str | None:
    """None once the screen has gone, or has sent what is no question."""
    text: str | None = (await socket.receive()).get("text")
    return text if text is not None and len(text) <= LONGEST_QUESTION else None


class Screen:
    def __init__(self, is_host: bool) -> None:
        self.calls = SlowCalls()
        self._is_host = is_host
        self._last: Question | None = None

    async def reply(self, question: Question, hurry: asyncio.Future[Any]) -> bytes:
        """Once `hurry` is done, a preview is given up, and the workers are no longer waited for."""
        if question == self._last and self.calls.wait:
            await self._workers_finish(NEWS_EVERY, hurry)
        self._last = question
        reply = await self._in_turn(question, hurry)
        noticed = time.monotonic() + UNNOTICED
        while reply and await self._workers_finish(noticed - time.monotonic(), hurry):
            reply = await self._in_turn(question, hurry)
        return reply

    async def leave_unless(self, asks_again: asyncio.Future[Any]) -> None:
        """A screen that stops asking has gone to another page, and waits no longer."""
        if self.calls.wait:
            await asyncio.wait([asks_again], timeout=PATIENCE)
            if not asks_again.done():
                self.calls.leave()

    async def _workers_finish(self, seconds: float, hurry: asyncio.Future[Any]) -> bool:
        if not self.calls.wait or seconds <= 0:
            return False
        over = asyncio.wrap_future(self.calls.wait.over)
        await asyncio.wait([over, hurry], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        return over.done()

    async def _in_turn(self, question: Question, hurry: asyncio.Future[Any]) -> bytes:
        rank = Rank.HOST if self._is_host else Rank.PREVIEW if question.held else Rank.VISITOR
        drawn = _queue.add(rank, partial(self._draw, question, rank))
        if question.held:
            await asyncio.wait([drawn, hurry], return_when=asyncio.FIRST_COMPLETED)
            if drawn.cancel():
                return NO_ANSWER
        return await drawn

    def _draw(self, question: Question, rank: Rank) -> bytes:
        """The answer, compressed. There is none unless it is about a lesson's plain view."""
        lesson = lessons().get(question.lesson)
        if not lesson:
            return NO_ANSWER
        try:
            reply = self.calls.answer(
                lesson, question.params, question.edit, question.visitor, rank
            )
        except Refusal:
            return NO_ANSWER
        return gzip.compress(reply.to_bytes(), compresslevel=1)
