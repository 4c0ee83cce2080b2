"""The rollouts that visitors hand to the checker. Each opens only for the one who gave it."""

import math
import secrets
import threading
from functools import cache
from typing import NamedTuple

from cachetools import TTLCache
from starlette.requests import Request
from starlette.responses import Response

from viz_core.checker import probe
from viz_core.ui import link
from viz_core.ui.actions import Asked, Reply
from viz_core.ui.lab import lab

PASTED = "Your pasted text"
LARGEST_FILES_HELD = 10
"""The store holds as many bytes as this many files of the largest size."""
_guard = threading.Lock()


class Upload(NamedTuple):
    name: str
    data: bytes


@cache
def _store() -> TTLCache[tuple[str, str], Upload]:
    host = lab().host
    room = LARGEST_FILES_HELD * host.max_upload_mb * 10**6
    return TTLCache(room, host.forget_after, getsizeof=lambda upload: len(upload.data) + 1000)


def keep(asked: Asked) -> Reply:
    """Whatever it holds, it is now what the page is about, so no older verdict stays on screen."""
    file_id = secrets.token_urlsafe(6)
    with _guard:
        _store()[asked.visitor, file_id] = Upload(asked.name or PASTED, asked.body)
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
    columns = probe.probe()
    blank = probe.as_csv(columns | {"advantage": [math.nan] * len(columns["reward"])})
    return Response(blank, media_type="text/csv")
