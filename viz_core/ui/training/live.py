"""Start, steer and watch one run."""

import streamlit as st

from viz_core.envs import CAR
from viz_core.lessons import curves
from viz_core.settings import Settings, choice
from viz_core.training.host import require_listed
from viz_core.training.run import Run
from viz_core.training.settings import Plan, TrainSettings
from viz_core.training.tasks import TASKS
from viz_core.ui.controls import control
from viz_core.ui.lab import lab
from viz_core.ui.page import Page
from viz_core.ui.training import source, steering
from viz_core.ui.training.footage import footage

REFRESH_SECONDS = 0.5
INTERVALS = {"narrate": 2.5, "watch": 0.35, "full": 0.0}
MAIN = ("objective", "learning_rate", "gamma", "lambda", "epochs", "seed")
CAR_ONLY = ("track", "see_speed")
GONE = (
    "That run is no longer here: the server has restarted, or the run was left alone long enough "
    "to be freed. Its settings are still in the link, so press Start to run it again."
)


class Pace(Settings):
    pace: str = choice(
        "watch",
        "Pace",
        {"narrate": "Slow, to narrate", "watch": "Easy to watch", "full": "Full speed"},
    )


def task_controls(page: Page, settings: TrainSettings, *main: str) -> None:
    """The task, some settings, and the rest under More. Another task brings its own defaults."""

    def picked(env: str) -> None:
        page.link.update(dict.fromkeys([*settings.fields(), "run", "update"]) | {"env": env})

    titles = {env: task.title for env, task in TASKS.items()}
    page.picker(
        "env",
        "Task",
        titles,
        settings.env if settings.env in TASKS else None,
        picked,
        placeholder="Another task",
    )
    hidden = ("env", *main, *(() if settings.env == CAR else CAR_ONLY))
    more = sorted(
        (name for name in settings.fields() if name not in hidden),
        key=lambda name: name not in CAR_ONLY,
    )
    page.controls(settings, *main, more=more)


def view(page: Page) -> None:
    settings, pace, live = page.read(TrainSettings), page.read(Pace), source.linked_run(page)
    task_controls(page, settings, *MAIN)
    if "run" in page.link.params and not live:
        page.warn(GONE)
    if live and live.interval != INTERVALS[pace.pace]:
        lab().set_pace(live, INTERVALS[pace.pace])
    running, update, past = bool(live and live.status == "running"), None, None
    with st.container(key="steering", horizontal=True, vertical_alignment="center", gap="xsmall"):
        steering.steering(page, settings, INTERVALS[pace.pace], live, running)
        if page.offers("pace", "Pace"):
            control(pace, "pace", label_visibility="collapsed", width=150)
        if not page.presenting:
            steering.keeping(page, live)
        if live and (last := live.run.updates) and not running and live.run.settings.env in TASKS:
            update = source.chosen_update(
                page, last, last, "Watch update", label_visibility="collapsed", format="update %d"
            )
            steering.branching(page, settings, live, update)
            with page.guard():
                past = source.policy_at(page, live, update), update
    if not live:
        require_listed(settings.env)

    @st.fragment(run_every=REFRESH_SECONDS if running else None)
    def progress() -> None:
        if running and not (live and source.linked_run(page) and live.status == "running"):
            st.rerun()  # the buttons change, and the timer stops
        run, state = (live.run, live.status) if live else (Run(Plan(settings=settings)), "ready")
        left, right = st.container(key="run").columns([1, 2], gap="xsmall")
        with right:
            status = curves.status(run, state, lab().place(live) if live and not run.updates else 0)
            page.show(
                curves.curves(run, status, update if update != run.updates else None), "curves"
            )
        with left, page.guard():
            if run.settings.env in TASKS:
                policy, made_by = past or (run.policy, run.updates)
                page.show(footage(page, run.settings, policy, made_by, running), "agent")
            else:
                st.info("This page has no animation of that task. Its curves are beside this.")

    progress()
    page.explain("Reading the curves", curves.GUIDE)
