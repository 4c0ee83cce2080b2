"""Views of a run's past: one update in slow motion, and races against what it learned."""

import streamlit as st

from viz_core.envs import CAR
from viz_core.lessons import duel, inside, race
from viz_core.settings import Settings, number, seed
from viz_core.training.live_run import LiveRun
from viz_core.ui.page import Page
from viz_core.ui.training import driving, source


class InsideSettings(Settings):
    copy_: int = number(
        0, "Environment", 0, 255, help="Which of the batch's environments to follow."
    )


class RaceSettings(Settings):
    seed: int = seed()


def look_inside(page: Page) -> None:
    own = source.linked_run(page)
    live = own if own and own.run.updates else source.example_run(page, "CartPole-v1")
    with page.strip:
        label = "Update of your run" if live is own else "Update of an example CartPole run"
        update = source.chosen_update(page, live.run.updates, min(3, live.run.updates), label)
    settings, chosen = live.run.plan.at(update - 1), page.read(InsideSettings)
    if chosen.copy_ >= settings.envs:
        page.warn(f"This run's environments are numbered 0 to {settings.envs - 1}.")
        chosen = InsideSettings()
    page.controls(chosen, "copy", max_value=settings.envs - 1)
    _, inspection = source.revisit(page, live, update)
    with page.strip.container(key="onward", horizontal=True, width="content"):
        arrow = ":material/arrow_forward:"
        to_gae = inside.gae_link(inspection, settings, chosen.copy_)
        st.page_link(
            "pages/gae.py", label="These steps in the GAE lesson", icon=arrow, query_params=to_gae
        )
        to_clip = inside.clip_link(inspection, settings)
        st.page_link(
            "pages/clip.py", label="This batch on the clip curves", icon=arrow, query_params=to_clip
        )
    page.show(inside.slow_motion(inspection, settings, chosen.copy_))


def _car_run(page: Page) -> LiveRun:
    own = source.linked_run(page)
    if own and own.run.updates and own.run.settings.env == CAR:
        return own
    if not page.presenting:
        page.strip.caption(
            "This is an example run. Train the racing car on the first tab to use your own."
        )
    return source.example_run(page, CAR)


def ghosts(page: Page) -> None:
    chosen = page.read(RaceSettings)
    page.controls(chosen, "seed")
    live = _car_run(page)
    policies = tuple(
        (at, source.policy_at(page, live, at)) for at in race.entrants(live.run.updates)
    )
    page.show(race.race(policies, live.run.settings, chosen.seed))


def drive(page: Page) -> None:
    run = _car_run(page).run
    page.show(duel.duel(run.settings, driving.ticket(run.trained_policy(), run.settings)))
