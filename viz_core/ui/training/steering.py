"""The buttons that steer, branch, save and open a run."""

import math
from collections.abc import Callable
from typing import Any

import streamlit as st

from viz_core.training import files
from viz_core.training.live_run import LiveRun
from viz_core.training.settings import Plan, TrainSettings
from viz_core.ui.lab import lab, visitor
from viz_core.ui.page import Page, action
from viz_core.ui.training.source import adopt

LARGEST_RUN_FILE = 6_000_000
"""Unpacked. The longest and widest run that the page can train takes less."""


def _button(
    label: str, icon: str, press: Callable[[], None], enabled: bool, **options: Any
) -> None:
    st.button(
        label,
        key=icon,
        icon=f":material/{icon}:",
        on_click=action(press),
        disabled=not enabled,
        **options,
    )


def steering(
    page: Page, settings: TrainSettings, interval: float, live: LiveRun | None, running: bool
) -> None:
    current = live if live and not live.ended and live.run.settings == settings else None

    def go(updates: float) -> None:
        if current:
            lab().allow(current, updates)
            page.link.update({"update": None})
        else:
            adopt(
                page, lab().start(visitor(), Plan(settings=settings), interval, updates), settings
            )

    def pause() -> None:
        if live:
            lab().pause(live)

    def stop() -> None:
        if live:
            lab().stop(live)

    def reset() -> None:
        stop()
        page.link.update({"run": None, "update": None})

    label = "Resume" if current and not running else "Start"
    _button(label, "play_arrow", lambda: go(math.inf), not (current and running), type="primary")
    _button("Pause", "pause", pause, running)
    _button("One update", "skip_next", lambda: go(1), True)
    _button("Stop", "stop", stop, bool(live and not live.ended))
    _button("Reset", "replay", reset, "run" in page.link.params)


def branching(page: Page, settings: TrainSettings, live: LiveRun, update: int) -> None:
    def branch() -> None:
        adopt(page, lab().branch(visitor(), live, update, settings), settings)

    help = f"Go on from update {update} with the settings above, as a new run."
    _button("Branch", "call_split", branch, True, help=help)


def keeping(page: Page, live: LiveRun | None) -> None:
    menu = st.popover("File", icon=":material/folder_open:", key="file-menu", on_change="rerun")
    if not menu.open:
        return
    if live and live.run.policy:
        name = f"run-seed{live.run.settings.seed}"
        menu.download_button(
            "Download this run", lambda: files.to_bytes(live.run), f"{name}.lens", on_click="ignore"
        )
        menu.download_button(
            "Download its curves as CSV",
            lambda: files.curves_csv(live.run),
            f"{name}.csv",
            "text/csv",
            on_click="ignore",
        )

    most = lab().host.max_upload_mb

    def opened() -> None:
        if file := st.session_state["run-file"]:
            run = files.from_bytes(file.getvalue(), min(most * 10**6, LARGEST_RUN_FILE))
            adopt(page, lab().open(visitor(), run), run.settings)

    menu.file_uploader(
        "Open a saved run", key="run-file", on_change=action(opened), max_upload_size=most
    )
