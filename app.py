"""Rollout Lens. Start it with `streamlit run app.py`."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from copy import copy
from functools import cache

import scipy.special  # noqa: F401 - imported at a view's first use, it would hold up everyone
import streamlit as st
from starlette.middleware import Middleware

from viz_core.errors import PAGE_FAILED
from viz_core.lessons.registry import lessons
from viz_core.ui import assets, departures, network, text
from viz_core.ui.ahead import Ahead
from viz_core.ui.lab import close_lab, lab
from viz_core.ui.routes import routes


@cache
def pages() -> list[st.Page]:
    home = st.Page("pages/home.py", title="Home", default=True)
    return [
        home,
        *(st.Page(f"pages/{path}.py", title=each.label) for path, each in lessons().items()),
    ]


def main() -> None:
    # Running a page marks it as used, so each run gets copies.
    page = st.navigation([copy(each) for each in pages()], position="top")
    logo = assets.source("logo.svg")
    st.set_page_config(f"{page.title} · Rollout Lens", logo, layout="wide")
    st.logo(logo, size="large")
    st.html(assets.theme(st.context.url or "", page.url_path), unsafe_allow_javascript=True)
    page.run()


def apologise(_: Exception) -> bool:
    """Streamlit has logged the traceback for the host; the visitor gets a sentence."""
    text.error(PAGE_FAILED)
    return True


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    network.allow_a_class()
    lab()  # the workers warm up while the first visitor reads
    lessons()
    if lab().host.ahead:
        Ahead(lab()).start()
    network.announce()
    gc.freeze()  # later collections need not walk the imported modules
    gc.set_threshold(20_000)  # at the usual 700, a full hall stops for a collection every 2 s
    sweeping = asyncio.create_task(departures.sweep())
    try:
        yield
    finally:
        sweeping.cancel()
        close_lab()


network.stay_offline()
app = st.App(
    main,
    lifespan=lifespan,
    routes=routes(),
    middleware=[Middleware(assets.compress_streamlits)],
    on_script_error=apologise,
)
