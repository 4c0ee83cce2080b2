"""The order in which the server draws figures, one at a time, when several are asked for at once.

They are drawn on the event loop. A thread would free nothing, since drawing holds Python's lock,
and the loop would wait for that lock after every message.
"""

import asyncio
import heapq
import itertools
import time
from collections.abc import Callable
from typing import Any, TypeVar

from viz_core.jobs.shares import Rank

T = TypeVar("T")
REST = 2.0
"""While previews queue, each is followed by a rest of so many times its own length."""


class DrawingQueue:
    """Sliders that are held would take all the time there is, so they get only what is left."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Rank, int, Callable[[], Any], asyncio.Future[Any]]] = []
        self._arrivals = itertools.count()
        self._next_turn: asyncio.Handle | None = None
        self._rest_ends = 0.0

    def add(self, rank: Rank, draw: Callable[[], T]) -> asyncio.Future[T]:
        """What `draw` will return. Cancel that, and it is left out."""
        drawn: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (rank, next(self._arrivals), draw, drawn))
        if self._waiting[0][-1] is drawn:
            self._plan_turn()
        return drawn

    def _plan_turn(self) -> None:
        if self._next_turn:
            self._next_turn.cancel()
        while self._waiting and self._waiting[0][-1].cancelled():
            heapq.heappop(self._waiting)
        if self._waiting:
            is_preview = self._waiting[0][0] == Rank.PREVIEW
            delay = self._rest_ends - time.monotonic() if is_preview else 0
            self._next_turn = asyncio.get_running_loop().call_later(delay, self._turn)

    def _turn(self) -> None:
        rank, _, draw, drawn = heapq.heappop(self._waiting)
        began = time.monotonic()
        if not drawn.cancelled():
            try:
                drawn.set_result(draw())
            except Exception as error:
                drawn.set_exception(error)
        if rank == Rank.PREVIEW and self._waiting:
            ended = time.monotonic()
            self._rest_ends = ended + REST * (ended - began)
        self._plan_turn()
