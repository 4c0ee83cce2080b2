"""The order in which the server draws figures, one at a time, when several are asked for at once.

They are drawn on the event loop. A thread would free nothing, since drawing holds Python's lock,
and the loop would wait for that lock after every message.
"""

import asyncio
import heapq
import itertools
import math
import time
from collections.abc import Callable
from typing import Any, TypeVar

from viz_core.jobs.shares import Rank

T = TypeVar("T")
BUSY = 0.5
"""While previews queue, each waits until the server has used no more than this share of its time."""
LONGEST_REST = 0.1


class DrawingQueue:
    """Sliders that are held would take all the time there is, so they get only what is left."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Rank, int, Callable[[], Any], asyncio.Future[Any]]] = []
        self._arrivals = itertools.count()
        self._next_turn: asyncio.Handle | None = None
        self._last_preview = (-math.inf, 0.0)
        """When it began, by the clock and by the processor's time, if others were waiting."""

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
            self._next_turn = asyncio.get_running_loop().call_later(self._rest(), self._turn)

    def _rest(self) -> float:
        """Seconds until the next in the queue may be drawn."""
        if self._waiting[0][0] != Rank.PREVIEW:
            return 0
        began, used_by_then = self._last_preview
        used = time.process_time() - used_by_then
        return began + min(used / BUSY, LONGEST_REST) - time.monotonic()

    def _turn(self) -> None:
        if self._rest() < 0.001:  # the loop's timers are no finer
            self._draw_next()
        self._plan_turn()

    def _draw_next(self) -> None:
        rank, _, draw, drawn = heapq.heappop(self._waiting)
        if drawn.cancelled():
            return
        if rank == Rank.PREVIEW:
            crowded = time.monotonic() if self._waiting else -math.inf
            self._last_preview = crowded, time.process_time()
        try:
            drawn.set_result(draw())
        except Exception as error:
            drawn.set_exception(error)
