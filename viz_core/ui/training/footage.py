"""The agent's animation and maps. A worker films it, since stepping a task would hold up everyone."""

import time
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import streamlit as st

from viz_core.figures.figure import rendered
from viz_core.jobs.desk import Wait
from viz_core.jobs.requests import Call
from viz_core.lessons.train import agent, maps
from viz_core.ppo.policy import Policy
from viz_core.runs.settings import STRUCTURE, TrainSettings
from viz_core.tasks import TASKS
from viz_core.ui.lab import lab
from viz_core.ui.page import Page
from viz_core.ui.training.source import fingerprint
from viz_core.ui.waiting import Waiter

FILMING = "Filming the agent…"
FILM_SECONDS = 0.03
_maps: WeakKeyDictionary[Policy, dict[tuple[TrainSettings, int], bytes]] = WeakKeyDictionary()


@dataclass
class Film:
    """What one screen is showing."""

    structure: TrainSettings
    figure: bytes
    update: int = 0
    whole_of: Policy | None = None
    """The policy, if these are whole episodes of it and not a glimpse."""
    since: float = 0.0
    next_glimpse: Wait | None = None


def footage(
    page: Page, settings: TrainSettings, policy: Policy | None, update: int, running: bool
) -> bytes:
    """While the run moves on, each glimpse plays to its end before a newer policy takes over."""
    structure = structure_of(settings)
    film: Film | None = st.session_state.get("film")
    if film and (film.structure != structure or (film.update and not update)):
        film = None
    if not policy:
        film = film or Film(structure, untrained(page, structure))
    elif film and running:
        film = _moved_on(page, film, settings, policy, update)
    elif not film or film.whole_of is not policy:
        filming = partial(agent.filmed, policy, settings, update, False)
        key = "film", fingerprint(policy), settings, update
        figure = page.computed(FILMING, key, filming, FILM_SECONDS)
        film = Film(structure, figure, update, policy, since=time.monotonic())
    st.session_state["film"] = film
    return film.figure


def untrained(waiter: Waiter, structure: TrainSettings) -> bytes:
    filming = partial(rendered, agent.untrained, structure)
    return waiter.computed(FILMING, ("untrained", structure), filming, FILM_SECONDS)


def maps_of(page: Page, settings: TrainSettings, policy: Policy | None, update: int) -> bytes:
    """They take about a millisecond, so they are made here, once for all who watch a policy."""
    if not maps.state_map(settings):
        return b"null"
    if not policy:
        return untrained_maps(page, structure_of(settings))
    drawn = _maps.setdefault(policy, {})
    if (settings, update) not in drawn:
        drawn[settings, update] = maps.drawn(policy, settings, update)
    return drawn[settings, update]


def untrained_maps(waiter: Waiter, structure: TrainSettings) -> bytes:
    """A wide network's first weights take long to draw, so this is for a worker."""
    drawing = partial(maps.untrained, structure)
    return waiter.computed(FILMING, ("untrained maps", structure), drawing, FILM_SECONDS)


def prepare(waiter: Waiter) -> None:
    for env in TASKS:
        structure = structure_of(TrainSettings(env=env))
        untrained(waiter, structure)
        untrained_maps(waiter, structure)


def structure_of(settings: TrainSettings) -> TrainSettings:
    """Only the settings that change what is shown of an untrained agent."""
    names = STRUCTURE if settings.has_critic else (*STRUCTURE, "objective")
    return TrainSettings.checked({name: settings.value(name) for name in names})


def _moved_on(page: Page, film: Film, settings: TrainSettings, policy: Policy, update: int) -> Film:
    """The same film until it has played and a glimpse is ready. This never waits."""
    if policy is film.whole_of or time.monotonic() - film.since < agent.GLIMPSE_SECONDS - 0.5:
        return film
    if not film.next_glimpse:
        filming = partial(Call, partial(agent.filmed, policy, settings, update, True), FILM_SECONDS)
        film.next_glimpse = lab().desk.ask(page.visitor, [(None, filming)])
    (glimpse,) = film.next_glimpse.jobs
    if not glimpse.done:
        return film
    return Film(film.structure, glimpse.result or film.figure, update, since=time.monotonic())
