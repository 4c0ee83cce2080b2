"""A Streamlit page's progress bar, for as long as its script waits for the workers."""

from collections.abc import Callable
from concurrent import futures
from typing import Any

import streamlit as st

from viz_core.jobs.desk import Wait
from viz_core.ui.waiting import UNNOTICED, said

GLANCE = 0.25


def hold(bar: Any, label: str, wait: Wait, has_news: Callable[[], bool] | None = None) -> None:
    """Return once the wait is over. Until then, its progress shows in `bar`, an `st.empty`.

    A page that draws its own progress gives `has_news`. That ends this too, and the bar then shows
    only while others come first.
    """
    shown = None
    seconds = UNNOTICED
    while not futures.wait([wait.over], seconds).done:
        if has_news and has_news():
            break
        seconds = GLANCE
        st.session_state.get("visitor")  # here Streamlit ends a script whose page has moved on
        news = (
            None if has_news and not wait.place() else (round(wait.progress, 2), said(label, wait))
        )
        if news and news != shown:
            bar.progress(*news)
        elif shown and not news:
            bar.empty()
        shown = news
    if shown:
        bar.empty()
