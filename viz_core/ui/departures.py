"""Close what departed visitors leave behind, without waiting for the next one to come."""

import asyncio
from typing import Any

import psutil
from starlette.concurrency import run_in_threadpool
from streamlit import runtime

from viz_core.ui import uploads

EVERY = 1.0
"""Seconds between two sweeps."""


async def sweep() -> None:
    """Streamlit keeps a disconnected session, with the three open files of its event loop, for
    `server.disconnectedSessionTTL`. It drops those past that time only when it stores another, and
    has no setting against that."""
    sessions: Any = runtime.get_instance()._session_mgr
    disconnected = sessions._session_storage._cache
    while True:
        await asyncio.sleep(EVERY)
        closed = bool(disconnected.expire())
        # Being used is also what makes the pool end its threads that have idled for ten seconds.
        dropped = await run_in_threadpool(uploads.drop_expired)
        if (closed or dropped) and not sessions.num_active_sessions():
            psutil.heap_trim()  # hands freed memory back to the system
