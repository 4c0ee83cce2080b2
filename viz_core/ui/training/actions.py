"""What the training page's buttons do. None of them replaces a run: each run stays on the shelf."""

import math

from viz_core.errors import Refusal
from viz_core.lessons.train.settings import Pace
from viz_core.runs import files
from viz_core.runs.live_run import LiveRun
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.ui import link
from viz_core.ui.actions import Action, Asked, Reply
from viz_core.ui.lab import lab
from viz_core.ui.training.source import can_resume, link_to, linked_run

LARGEST_RUN_FILE = 6_000_000
"""Unpacked. The longest and widest run that the page can train takes less."""
FINISHED = (
    "This run has finished. To go on from its end, change a setting first, such as the step "
    "budget. Start begins a new run."
)
WATCHING = "This run is someone else's, so only they can steer it. Branch makes a copy of your own."


def start(asked: Asked, updates: float = math.inf) -> Reply:
    """Resume the run if it is theirs and the settings are still its own, and otherwise begin another."""
    live, settings = linked_run(asked.params), _settings(asked)
    if live and can_resume(live, settings, asked.visitor):
        lab().allow(live, updates)
        return {"link": link.update({"update": None})}
    interval = Pace.from_link(asked.params)[0].interval
    return _show(asked, lab().start(asked.visitor, Plan(settings=settings), interval, updates))


def one_update(asked: Asked) -> Reply:
    """With other settings, or from someone else's run, it goes on as a branch if one can."""
    live, settings = linked_run(asked.params), _settings(asked)
    if not live or not live.run.updates or can_resume(live, settings, asked.visitor):
        return start(asked, 1)
    if is_spent(live, settings):
        raise Refusal(FINISHED)
    return start(asked, 1) if live.run.plan.built_in(settings) else branch(asked, 1)


def is_spent(live: LiveRun, settings: TrainSettings) -> bool:
    return live.ended in ("finished", "failed") and live.run.settings == settings


def branch(asked: Asked, updates: float = math.inf) -> Reply:
    live = linked_run(asked.params)
    if not live or not live.run.updates:
        raise Refusal("There is no run here to branch from. Press Start.")
    last = live.run.updates
    update = link.whole_number(asked.params.get("update", ""), 1, last) or last
    return _show(asked, lab().branch(asked.visitor, live, update, _settings(asked), updates))


def pause(asked: Asked) -> Reply:
    if live := _steered(asked):
        lab().pause(live)
    return {"link": link.update({})}


def stop(asked: Asked) -> Reply:
    if live := _steered(asked):
        lab().stop(live)
    return {"link": link.update({})}


def reset(asked: Asked) -> Reply:
    _put_aside(asked)
    return {"link": link.update({"run": None, "update": None})}


def open_file(asked: Asked) -> Reply:
    most = lab().host.max_upload_mb
    if len(asked.body) > most * 10**6:
        raise Refusal(f"{asked.name} is larger than {most} MB, which is the limit here.")
    try:
        run = files.from_bytes(asked.body, min(most * 10**6, LARGEST_RUN_FILE))
    except Refusal as refusal:
        raise Refusal(f"{asked.name}: {refusal}") from None
    return _show(asked, lab().open(asked.visitor, run))


def _steered(asked: Asked) -> LiveRun | None:
    live = linked_run(asked.params)
    if live and live.owner != asked.visitor:
        raise Refusal(WATCHING)
    return live


def _settings(asked: Asked) -> TrainSettings:
    return TrainSettings.from_link(asked.params)[0]


def _show(asked: Asked, run_id: str) -> Reply:
    _put_aside(asked)
    return {"link": link_to(run_id, lab().runs(asked.visitor)[run_id].run.settings)}


def _put_aside(asked: Asked) -> None:
    """Pause the run that the page is leaving, unless it is someone else's."""
    live = linked_run(asked.params)
    if live and live.owner == asked.visitor:
        lab().pause(live)


ACTIONS: dict[str, Action] = {
    "start": start,
    "one-update": one_update,
    "branch": branch,
    "pause": pause,
    "stop": stop,
    "reset": reset,
    "open": open_file,
}
