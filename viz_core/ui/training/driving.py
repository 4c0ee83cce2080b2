"""Drive against a trained agent. Each step is the environment's own, over a small websocket."""

import asyncio
import contextlib
import secrets
import threading
import time

import streamlit as st
from cachetools import TTLCache
from starlette.websockets import WebSocket, WebSocketDisconnect

from viz_core.lessons.train.duel import STEP_SECONDS, Duel
from viz_core.ppo.policy import Policy
from viz_core.runs.settings import TrainSettings

IDLE_SECONDS = 20
_rivals: TTLCache[str, tuple[Policy, TrainSettings]] = TTLCache(200, 3600)
_guard = threading.Lock()


def ticket(policy: Policy, settings: TrainSettings) -> str:
    """The visitor's secret, with which their browser may race this policy."""
    token = str(st.session_state.setdefault("ticket", secrets.token_urlsafe(12)))
    with _guard:
        _rivals[token] = policy, settings
    return token


async def race(socket: WebSocket) -> None:
    """One race: an action comes in and both cars' poses go out, no faster than the race's clock."""
    with _guard:
        rival = _rivals.get(socket.path_params["ticket"])
    if rival is None:
        await socket.close()
        return
    await socket.accept()
    duel, due = Duel(*rival), time.monotonic()
    with contextlib.suppress(WebSocketDisconnect, TimeoutError, KeyError):
        while not duel.result:
            action = await asyncio.wait_for(socket.receive_text(), IDLE_SECONDS)
            if action not in ("0", "1", "2", "3"):
                break
            await socket.send_json(duel.step(int(action)))
            due = max(due + STEP_SECONDS, time.monotonic())
            await asyncio.sleep(due - time.monotonic())
        await socket.close()
