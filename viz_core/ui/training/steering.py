"""The row of buttons that steers a run."""

from viz_core.lessons.train import run_names
from viz_core.lessons.train.settings import Pace
from viz_core.runs.live_run import LiveRun, Status
from viz_core.runs.settings import TrainSettings
from viz_core.ui import controls
from viz_core.ui.lab import lab
from viz_core.ui.markup import Node, button, tag
from viz_core.ui.page import Page
from viz_core.ui.training import shelf
from viz_core.ui.training.actions import FINISHED, WATCHING, is_spent
from viz_core.ui.training.source import can_resume, link_to, update_slider


def row(
    page: Page,
    settings: TrainSettings,
    pace: Pace,
    live: LiveRun | None,
    status: Status | None,
    update: int | None,
) -> list[Node | None]:
    """`update` is the one being watched, if the run is still."""
    run_id = page.params.get("run", "")
    watching = bool(live and live.owner != page.visitor)
    nodes: list[Node | None] = [*_buttons(page, settings, live, None if watching else status)]
    if page.offers("pace", "Pace"):
        nodes.append(controls.setting(pace, "pace"))
    if not page.presenting:
        nodes.append(shelf.file_menu(run_id, live))
    if live and update:
        nodes.append(update_slider(page, "Watch update", update, live.run.updates))
    # A watcher cannot pause the run, so they may branch from it while it moves.
    if live and (update or (watching and live.run.updates)):
        nodes.append(_branching(update, live.run.plan.built_in(settings)))
    return [*nodes, _notes(run_id, settings, live, watching, lab().next_to_go(page.visitor))]


def _buttons(
    page: Page, settings: TrainSettings, live: LiveRun | None, status: Status | None
) -> list[Node]:
    """`status` is None unless the run is the visitor's own."""
    resumes = bool(live and can_resume(live, settings, page.visitor))
    spent = bool(live and is_spent(live, settings))
    running = status == "running"
    label = "Resume" if resumes and not running else "Start"
    begins = "Begin a new run. This one stays among your runs." if status and not resumes else None
    return [
        button(
            label,
            "start",
            "play_arrow",
            class_="primary",
            disabled=resumes and running,
            title=begins,
            data_once=True,
            data_reveal=True,
        ),
        button("Pause", "pause", "pause", disabled=not running),
        button(
            "One update",
            "one-update",
            "skip_next",
            disabled=spent,
            title=FINISHED if spent else None,
            data_reveal=True,
        ),
        button("Stop", "stop", "stop", disabled=status not in ("running", "paused")),
        button("Reset", "reset", "replay", disabled="run" not in page.params),
    ]


def _branching(update: int | None, fixed: list[str]) -> Node:
    """`fixed` has the changed settings that rule out a branch."""
    start = f"update {update}" if update else "the latest update"
    does = f"Go on from {start} with the settings above, as a new run."
    if fixed:
        does = f"A branch cannot change {', '.join(fixed)}."
    attributes = {"title": does, "disabled": bool(fixed), "data_once": True, "data_reveal": True}
    return button("Branch", "branch", "call_split", **attributes)


def _notes(
    run_id: str,
    settings: TrainSettings,
    live: LiveRun | None,
    watching: bool,
    next_to_go: LiveRun | None,
) -> Node | None:
    """What the controls and curves alone would not tell."""
    said: list[Node | str] = [f"{WATCHING} "] if watching else []
    if live and live.run.settings != settings:
        used = ", ".join(run_names.differences(live.run.settings, settings))
        kind = "run" if live.run.plan.built_in(settings) else "run or branch"
        said.append(f"This run has {used}. The settings above are for the next {kind}.")
        said.append(button("Put them back", link_to(run_id, live.run.settings), class_="quiet"))
    if live and live.restarts:
        said.append(
            f" It went on from the saved policy of update {max(live.restarts)} with a fresh "
            "optimiser, since its past does not repeat on this machine."
        )
    if next_to_go:
        said.append(
            f" Your list is full: another run will drop run {next_to_go.number}, so download that "
            "first if you need it."
        )
    return tag("p", *said, class_="pending") if said else None
