"""The host's private link. The browser that has opened it goes ahead of the queue.

The link only sets a cookie and leads on to the home page, so no address ever holds its key.
"""

import secrets
from collections.abc import Mapping

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

PATH = "lens-host"
_KEY = secrets.token_urlsafe(16)
_COOKIE_DAYS = 30
WRONG_KEY = (
    "This is not the host's link of this server. It prints a new one each time that it starts."
)


def _cookie() -> str:
    """Browsers share cookies between ports, and one machine may run several servers."""
    return f"lens-host-{st.get_option('server.port')}"


def private_link(home: str) -> str:
    return f"{home.rstrip('/')}/{PATH}/{_KEY}"


def is_host(cookies: Mapping[str, str]) -> bool:
    return _is_key(str(cookies.get(_cookie())))


def welcome(request: Request) -> Response:
    if not _is_key(request.path_params["key"]):
        return PlainTextResponse(WRONG_KEY, 404)
    response = RedirectResponse("../", 303, {"Cache-Control": "no-store"})
    response.set_cookie(_cookie(), _KEY, max_age=_COOKIE_DAYS * 86_400, httponly=True)
    return response


def _is_key(given: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), _KEY.encode())
