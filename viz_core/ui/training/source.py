"""Which run a view is about, and its past."""

from typing import Any

import numpy as np
import streamlit as st

from viz_core.errors import Refusal
from viz_core.training.live_run import LiveRun
from viz_core.training.policy import Policy
from viz_core.training.record import Inspection
from viz_core.training.run import Run
from viz_core.training.settings import Plan, TrainSettings
from viz_core.ui.lab import lab, visitor
from viz_core.ui.page import Page


def linked_run(page: Page) -> LiveRun | None:
    return lab().find(page.link.params.get("run", ""))


def adopt(page: Page, run_id: str, settings: TrainSettings) -> None:
    """Make this the page's run. The link keeps its settings too, in case the run is ever gone."""
    st.session_state.setdefault("runs", []).append(run_id)
    pace = {"pace": page.link.params.get("pace")}
    page.link.replace({"env": settings.env, **settings.changes(), **pace, "run": run_id})


def trained(page: Page, plans: list[Plan], label: str) -> list[Run]:
    """Finished runs, trained once for everyone who asks for the same."""
    host = lab().host
    if len(plans) > host.max_sweep:
        raise Refusal(
            f"On this server a sweep may have at most {host.max_sweep} runs, not {len(plans)}."
        )
    for plan in plans:
        host.admit(plan)
    return page.awaited(label, lambda: lab().sweep(visitor(), plans))


def example_run(page: Page, env: str) -> LiveRun:
    (run,) = trained(page, [Plan(settings=TrainSettings(env=env))], "Training an example…")
    return LiveRun(visitor(), run)


def revisit(page: Page, live: LiveRun, update: int) -> tuple[Policy, Inspection]:
    """The policy that an update produced, and that update's workings."""
    label = f"Going back to update {update}…"
    ((again, inspection),) = page.awaited(label, lambda: [lab().revisit(visitor(), live, update)])
    if not np.allclose(again.history[-1], live.run.history[update - 1], 1e-4, 1e-7, equal_nan=True):
        raise Refusal(
            "Past updates are rebuilt by repeating the run, and here it takes another course: it "
            "was "
            "trained on another machine or release. Its curves and final policy are as they were "
            "saved."
        )
    return again.policy, inspection


def policy_at(page: Page, live: LiveRun, update: int) -> Policy:
    run = live.run
    return run.trained_policy() if update == run.updates else revisit(page, live, update)[0]


def chosen_update(page: Page, last: int, default: int, label: str, **options: Any) -> int:
    """A slider over a run's updates, kept in the link as `update`."""
    update = st.session_state["update"] = page.whole("update", 1, last) or default
    if last > 1 and page.offers("update", "Update"):
        st.slider(
            label,
            1,
            last,
            key="update",
            on_change=lambda: page.link.update({"update": st.session_state["update"]}),
            **options,
        )
    return update
