"""Put a figure in the player."""

import threading
from typing import NamedTuple

from cachetools import LRUCache, cached

from viz_core.figures.figure import rendered
from viz_core.ui.component import mount

remembered = cached(LRUCache(16_000_000, getsizeof=len), lock=threading.Lock())(rendered)


class Cue(NamedTuple):
    """Move the playhead, once for each new `id`, and light a term. -1 is the last frame."""

    id: str
    frame: int
    term: str | None = None


def play(figure: bytes, key: str, page: str, cue: Cue | None = None) -> None:
    """Given no figure, the player keeps its last one, dimmed."""
    mount(key, "figure", page, {"cue": cue and cue._asdict()}, figure)
