"""The rollouts that visitors hand to the checker. Each opens only for the one who gave it."""

import secrets
import threading
from functools import cache

import psutil
from cachetools import TTLCache
from starlette.requests import Request
from starlette.responses import Response

from viz_core.checker import probe
from viz_core.lessons.check.stages import Upload
from viz_core.ui import link
from viz_core.ui.actions import Asked, Reply
from viz_core.ui.lab import lab

PASTED = "Your pasted text"
LARGEST_FILES_HELD = 5
"""The store holds as many bytes as this many files of the largest size."""
LEAST_SIZE = 10_000
"""What the smallest upload counts for, which bounds their number."""
LARGE = 10**6
_guard = threading.Lock()


class Store(TTLCache[tuple[str, str], Upload]):
    """Uploads by visitor and id. The largest gives way first, so it cannot push out many small."""

    @staticmethod
    def getsizeof(value: Upload) -> int:
        return max(len(value.data or b""), LEAST_SIZE)

    def popitem(self) -> tuple[tuple[str, str], Upload]:
        key = max(self, key=lambda key: self.getsizeof(self[key]))
        upload = self.pop(key)
        upload.data = None  # a page that still waits for a worker must not keep the bytes alive
        return key, upload


@cache
def _store() -> Store:
    host = lab().host
    return Store(LARGEST_FILES_HELD * host.max_upload_mb * 10**6, host.forget_after)


def keep(asked: Asked) -> Reply:
    """Whatever it holds, it is now what the page is about, so no older verdict stays on screen."""
    file_id = secrets.token_urlsafe(6)
    with _guard:
        _store()[asked.visitor, file_id] = Upload(asked.name or PASTED, asked.body)
    if len(asked.body) > LARGE:
        psutil.heap_trim()  # hands back the memory of its pieces, and of the files that gave way
    return {"link": link.update({"file": file_id, "example": None, "env": None, "at": None})}


def find(visitor: str, file_id: str) -> Upload | None:
    with _guard:
        if upload := _store().get((visitor, file_id)):
            _store()[visitor, file_id] = upload  # its time starts afresh
        return upload


def drop_expired() -> bool:
    """Whether any upload had been left alone for long enough to be dropped."""
    with _guard:
        return bool(_store().expire())


def probe_file(_: Request) -> Response:
    """The probe rollout, with an empty column for the visitor's advantages."""
    return Response(probe.blank_csv(), media_type="text/csv")
