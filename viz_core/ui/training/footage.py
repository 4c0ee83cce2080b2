"""The agent's animation. A worker films it, since stepping a task here would hold up everyone."""

import time
from dataclasses import dataclass
from functools import partial

import streamlit as st

from viz_core.jobs.requests import Calls
from viz_core.lessons.train import agent
from viz_core.ppo.policy import Policy
from viz_core.runs.settings import STRUCTURE, TrainSettings
from viz_core.ui.figure_cache import remembered
from viz_core.ui.lab import lab
from viz_core.ui.page import Page


@dataclass
class Film:
    """What one screen is showing."""

    structure: TrainSettings
    figure: bytes
    whole_of: Policy | None = None
    """The policy, if these are whole episodes of it and not a glimpse."""
    since: float = 0.0
    next_glimpse: Calls | None = None


def footage(
    page: Page, settings: TrainSettings, policy: Policy | None, update: int, running: bool
) -> bytes:
    """While the run moves on, each glimpse plays to its end before a newer policy takes over."""
    structure = TrainSettings.checked({name: settings.value(name) for name in STRUCTURE})
    film: Film | None = st.session_state.get("film")
    if film is None or film.structure != structure or not update:
        film = Film(structure, remembered(agent.untrained, structure))
    if policy and policy is not film.whole_of:
        job = Calls(page.visitor, [partial(agent.filmed, policy, settings, update, running)])
        if not running:
            filming = partial(lab().private, page.visit.screen, job)
            ((figure,),) = page.awaited("Filming the agent…", lambda: [filming()])
            film = Film(structure, figure, whole_of=policy)
        elif time.monotonic() - film.since > agent.GLIMPSE_SECONDS - 0.5:
            job = film.next_glimpse = lab().private(page.visit.screen, film.next_glimpse or job)
            if job.done:
                (figure,) = job.result or [film.figure]
                film = Film(structure, figure, since=time.monotonic())
    st.session_state["film"] = film
    return film.figure
