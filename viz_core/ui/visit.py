"""One run of a page's script: who asks, for which link, and the rows of controls that answer."""

import secrets
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from viz_core.runs.lab import Screen
from viz_core.ui import host_link
from viz_core.ui.component import mount
from viz_core.ui.lab import lab
from viz_core.ui.link import is_presenting
from viz_core.ui.markup import Node

FIRST_ROW = "first-row"
LESSON = "lesson"
LONGEST_NAME = 64


class Visit:
    def __init__(self, path: str) -> None:
        self.path = path
        self.params: Mapping[str, str] = st.query_params.to_dict()
        self.visitor = _visitor()
        """A secret that the browser keeps, so that it finds its runs and uploads after a reload."""
        context: Any = get_script_run_ctx()
        self.screen: str = context.session_id
        self.is_host = host_link.is_host(st.context.cookies)
        if self.is_host:
            lab().put_first(self.visitor)
        self._rows = 0

    def attend(self, *run_ids: str) -> None:
        """Tell the lab that this visitor is here, and which runs they have on screen."""
        is_open = partial(runtime.get_instance().is_active_session, self.screen)
        lab().attend(self.screen, Screen(self.visitor, run_ids, is_open))

    def row(self, key: str, *nodes: Node | None, last: Mapping[str, Any] | None = None) -> None:
        """Draw some controls. The `last` row tells the browser that its link has been answered."""
        header = {
            "nodes": [node for node in nodes if node],
            "params": self.params,
            "presenting": bool(self.path) and is_presenting(self.params),
            "visitor": None if self._rows else self.visitor,
            "last": last,
            # The browser hears of a row only if it differs, and it has to hear of every answer.
            "time": time.time(),
        }
        mount(key if self._rows else FIRST_ROW, "row", self.path, header)
        self._rows += 1

    def lesson(self) -> None:
        """Hand the page over to web/lesson.js, which asks ui/figure_server.py for the rest."""
        mount(LESSON, "lesson", self.path, {"visitor": self.visitor})


def _visitor() -> str:
    """The name that the browser sent through a component, or else a new one for it to keep."""
    for key in (FIRST_ROW, LESSON):
        sent = st.session_state.get(key, {}).get("visitor")
        if sent and isinstance(sent, str):
            st.session_state["visitor"] = sent[:LONGEST_NAME]
    return str(st.session_state.setdefault("visitor", secrets.token_urlsafe(16)))
