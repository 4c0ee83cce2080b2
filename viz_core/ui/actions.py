"""What a button may ask the server to do. An action answers with a change to the link.

Actions go over plain HTTP, one after another, so that no rerun can drop one or do it twice.
"""

import logging
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from viz_core.errors import OUR_FAULT, Refusal
from viz_core.lessons.declaration import Params
from viz_core.ui.lab import lab
from viz_core.ui.visit import LONGEST_NAME

logger = logging.getLogger(__name__)
IN_MEMORY = 200_000


@dataclass(frozen=True)
class Asked:
    visitor: str
    params: Params
    """Those of the link at the moment of the click."""
    body: bytes = b""
    """A file or a text, cut off one byte past the host's limit."""
    name: str = ""
    """The file's name."""


Reply = dict[str, Any]
"""It may have a `link` change to make, a `dialog` to show, or a `problem` to report."""
Action = Callable[[Asked], Reply]


async def perform(actions: Mapping[str, Action], request: Request) -> Response:
    # A browser lets no page of another site send a header like this one.
    visitor = request.headers.get("x-lens-visitor", "")[:LONGEST_NAME]
    action = actions.get(request.path_params["action"])
    if not visitor or not action:
        return Response(status_code=404)
    name = unquote(request.headers.get("x-lens-file", ""))[:100]
    try:
        asked = Asked(visitor, dict(request.query_params), await _body(request), name)
        return JSONResponse(await run_in_threadpool(action, asked))
    except ClientDisconnect:
        return Response(status_code=400)
    except Refusal as refusal:
        return JSONResponse({"problem": str(refusal)})
    except Exception:
        logger.exception("The action %s failed.", request.path_params["action"])
        return JSONResponse({"problem": f"That did not work. {OUR_FAULT}"})


async def _body(request: Request) -> bytes:
    """A large one waits on disk while it arrives, since a whole class may be sending at once."""
    most = lab().host.max_upload_mb * 10**6
    with tempfile.SpooledTemporaryFile(IN_MEMORY) as body:
        async for chunk in request.stream():
            body.write(chunk)
            if body.tell() > most:
                break
        body.seek(0)
        return body.read(most + 1)
