"""Start, steer and watch one run."""

from functools import partial

import streamlit as st

from viz_core.figures.figure import Frame
from viz_core.jobs.requests import Call
from viz_core.lessons.train import curves
from viz_core.lessons.train.diagnosis import diagnose
from viz_core.lessons.train.settings import Pace
from viz_core.ppo.policy import Policy
from viz_core.runs.fresh import FreshScore, fresh_score
from viz_core.runs.limits import require_listed
from viz_core.runs.live_run import LiveRun, Status
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan, TaskOptions, TrainSettings
from viz_core.tasks import TASKS
from viz_core.ui import link
from viz_core.ui.component import play
from viz_core.ui.lab import lab
from viz_core.ui.page import SECONDS_A_SCREEN, Page
from viz_core.ui.training import shelf, source, steering
from viz_core.ui.training.footage import footage, maps_of

REFRESH_SECONDS = 0.5
OTHERS_A_WATCHER = 3
"""So many screens of any kind count as one that watches a run."""
PAUSED_SECONDS = 1.5
"""How often a page asks whether another tab has resumed its run, or another run has ended."""
MAIN = ("objective", "learning_rate", "gamma", "lambda", "epochs", "seed")
GONE = (
    "That run is no longer here: the server has restarted, or the run was left alone long enough "
    "to be freed. Its settings are still in the link, so press Start to run it again."
)


def task_controls(
    page: Page,
    settings: TrainSettings,
    *main: str,
    drops: tuple[str, ...] = (),
    prefix: str = "",
    without: tuple[str, ...] = (),
) -> None:
    """The task, some settings, and the rest under More.

    Another task keeps the objective, brings its own defaults, and `drops` those parameters.
    """
    tuned = (name for name in settings.fields() if name != "objective")
    cleared = dict.fromkeys(prefix + name for name in (*tuned, *drops))
    tasks = {
        env: (task.title, link.update(cleared | {f"{prefix}env": env}))
        for env, task in TASKS.items()
    }
    page.picker("env", "Task", tasks, settings.env, other="Another task")
    own = TASKS[settings.env].options.fields() if settings.env in TASKS else {}
    main = tuple(name for name in main if name not in settings.unused)
    elsewhere = ("env", *main, *without, *settings.unused, *TaskOptions.fields())
    more = [*own, *(name for name in settings.fields() if name not in elsewhere)]
    page.controls(settings, *main, more=more, prefix=prefix)


def view(page: Page) -> None:
    settings, pace = page.read(TrainSettings), page.read(Pace)
    live, own_runs = source.linked_run(page.params), lab().runs(page.visitor)
    task_controls(page, settings, *MAIN, drops=("run", "update", "copy"))
    page.draw_controls()  # from inside the fragment below, they would vanish at its first refresh
    followed = [*own_runs.values(), *([live] if live else [])]
    shown = _standings(followed)
    run, status = lab().snapshot(live) if live else (Run(Plan(settings=settings)), None)
    if live and live.owner == page.visitor:
        lab().set_pace(live, pace.interval)
    if not live and "run" in page.params:
        page.warn(GONE)

    update = None
    if run.updates and status != "running" and run.settings.env in TASKS:
        update = page.whole("update", 1, run.updates) or run.updates
    page.row("steering", *steering.row(page, settings, pace, live, status, update))

    figures = st.container()
    if own_runs and not page.presenting:
        page.row("shelf", shelf.listing(own_runs, page.params.get("run")))
    if not live:
        require_listed(settings.env)
    past = None
    if live and update:
        with page.guard():  # if the past cannot be rebuilt, the latest policy is shown
            past = source.policy_at(page, live, update), update

    fresh = _fresh_score(page, run) if status == "finished" else None
    refresh = _refresh_seconds(page)

    @st.fragment(run_every=refresh if status == "running" else None)
    def draw() -> None:
        if live and status == "running":
            _rerun_if_changed(followed, shown)
            if not refresh / 1.4 < _refresh_seconds(page) < refresh * 1.4:
                st.rerun()
            latest = live.run
            said = curves.status(latest, status, lab().place(live))
            _figures(page, latest, status, said, None)
        else:
            said = (
                curves.status(run, status, fresh=fresh) if status else curves.ready(len(own_runs))
            )
            _figures(page, run, status, said, past)

    with figures:
        draw()
        others_move = any(each.status == "running" for each in followed)
        if status == "paused" or (status != "running" and others_move):
            st.fragment(_rerun_if_changed, run_every=PAUSED_SECONDS)(followed, shown)


def _refresh_seconds(page: Page) -> float:
    """In a crowd the curves move less often, so that everyone's own clicks stay quick."""
    crowd = max(lab().screens_with_training, lab().open_screens / OTHERS_A_WATCHER)
    return REFRESH_SECONDS if page.visit.is_host else max(REFRESH_SECONDS, crowd * SECONDS_A_SCREEN)


def _fresh_score(page: Page, run: Run) -> FreshScore | None:
    """None until a worker has played the episodes."""
    if not run.policy or run.settings.env not in TASKS:
        return None
    scoring = partial(Call, partial(fresh_score, run.policy, run.settings))
    key = "fresh", source.fingerprint(run.policy), run.settings
    (job,) = page.follow("Playing fresh episodes…", [(key, scoring)]).jobs
    score: FreshScore | None = job.result
    return score


def _standings(runs: list[LiveRun]) -> list[object]:
    """All that the page says of these runs, but for the growing curves of one that trains."""
    snapshots = map(lab().snapshot, runs)
    return [
        (status, bool(run.policy) if status == "running" else run.updates)
        for run, status in snapshots
    ]


def _rerun_if_changed(runs: list[LiveRun], shown: list[object]) -> None:
    if _standings(runs) != shown:
        st.rerun()


def _figures(
    page: Page, run: Run, status: Status | None, said: Frame, past: tuple[Policy, int] | None
) -> None:
    """The agent beside its maps and curves. It acts by the latest policy, or by that of a `past` update."""
    policy, update = past or (run.policy, run.updates)
    settings = run.plan.at(update - 1) if update else run.settings
    marked = None if update == run.updates else update
    both = st.container(key="run")
    left, right = both.columns([10, 28], gap="xsmall")
    maps = b"null"
    with page.guard():
        maps = maps_of(page, settings, policy, update)
    with right:
        diagnosis = diagnose(run, status) if status else None
        dashboard = curves.curves(run, said, marked, maps, diagnosis)
        page.show(dashboard, "curves")
    with left, page.guard():
        if run.settings.env in TASKS:
            film = footage(page, settings, policy, update, running=status == "running")
            # A tour's stops are about the maps and curves, and their cue would pause the agent.
            play(film, "agent", page.lesson.path, None if "tour" in page.params else page.cue)
        else:
            st.info("This page has no animation of that task. Its curves are beside this.")
    with both:
        play(curves.headline(dashboard).json, "headline", page.lesson.path, None)
