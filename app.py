"""Rollout Lens. Start it with `streamlit run app.py`."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from viz_core.errors import OUR_FAULT
from viz_core.ui import assets, network, text
from viz_core.ui.lab import close_lab, lab
from viz_core.ui.routes import routes

PAGES = {
    "home": "Home",
    "gae": "GAE",
    "importance": "Importance sampling",
    "clip": "PPO clip",
    "train": "Train",
    "nstep": "n-step",
    "metrics": "Metrics",
    "check": "Check your code",
}
STYLES = ("colours.css", "page.css", "controls.css", "player.css")


def main() -> None:
    logo = assets.source("logo.svg")
    st.set_page_config(page_icon=logo, layout="wide")
    st.logo(logo, size="large")
    styles = "".join(map(assets.source, STYLES))
    st.html(f"<style>{styles}</style>")
    st.html(
        f"<script type=module>{assets.source('theme.js')}</script>", unsafe_allow_javascript=True
    )
    pages = [
        st.Page(f"pages/{path}.py", title=title, default=path == "home")
        for path, title in PAGES.items()
    ]
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · Rollout Lens")
    page.run()


def apologise(_: Exception) -> bool:
    """Streamlit has logged the traceback for the host; the visitor gets a sentence."""
    text.error(f"Something went wrong on this page. {OUR_FAULT}")
    return True


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    lab()  # the workers warm up while the first visitor reads
    network.announce()
    gc.freeze()  # later collections need not walk the imported modules
    try:
        yield
    finally:
        close_lab()


network.stay_offline()
app = st.App(main, lifespan=lifespan, routes=routes(), on_script_error=apologise)
