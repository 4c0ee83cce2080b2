"""The row of buttons that steers a run."""

from viz_core.training.live_run import LiveRun, Status
from viz_core.training.settings import TrainSettings
from viz_core.ui.markup import Node, button
from viz_core.ui.training.actions import FINISHED, is_spent
from viz_core.ui.training.source import can_resume


def buttons(
    settings: TrainSettings, live: LiveRun | None, status: Status | None, linked: bool
) -> list[Node]:
    resumes = bool(live and can_resume(live, settings))
    spent = bool(live and is_spent(live, settings))
    running = status == "running"
    label = "Resume" if resumes and not running else "Start"
    begins = "Begin a new run. This one stays among your runs." if live and not resumes else None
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
        button("Reset", "reset", "replay", disabled=not linked),
    ]


def branching(update: int) -> Node:
    does = f"Go on from update {update} with the settings above, as a new run."
    return button("Branch", "branch", "call_split", title=does, data_once=True, data_reveal=True)
