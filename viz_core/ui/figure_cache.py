"""Figures by their settings, so that a class that opens one view computes it once."""

import threading

from cachetools import LRUCache, cached

from viz_core.figures.figure import rendered

remembered = cached(LRUCache(16_000_000, getsizeof=len), lock=threading.Lock())(rendered)
