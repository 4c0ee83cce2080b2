"""Which run a view is about, and its past."""

import hashlib
import pickle
from collections.abc import Sequence

from viz_core.errors import Refusal
from viz_core.jobs.desk import Wanted
from viz_core.lessons.declaration import Params
from viz_core.ppo.policy import Policy
from viz_core.ppo.record import Inspection
from viz_core.runs.limits import MOST_UPDATES, admit
from viz_core.runs.live_run import OTHER_COURSE, LiveRun, same_course
from viz_core.runs.replay import past_update, whole_runs
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.settings import Control
from viz_core.ui import controls, link
from viz_core.ui.lab import lab
from viz_core.ui.link import Change
from viz_core.ui.markup import Node
from viz_core.ui.page import Page
from viz_core.ui.waiting import Waiter

FURTHEST_BACK = 2 * MOST_UPDATES


def linked_run(params: Params) -> LiveRun | None:
    return lab().find(params.get("run", ""))


def can_resume(live: LiveRun, settings: TrainSettings, visitor: str) -> bool:
    return live.owner == visitor and not live.ended and live.run.settings == settings


def link_to(run_id: str, settings: TrainSettings) -> Change:
    """Make this the page's run. The link keeps its settings too, in case the run is ever gone."""
    cleared = dict.fromkeys([*settings.fields(), "update", "runs", "copy"])
    return link.update(cleared | {"env": settings.env, **settings.changes(), "run": run_id})


def fingerprint(policy: Policy) -> bytes:
    """It stands for the policy in the key of a result, and is far smaller."""
    return hashlib.sha256(pickle.dumps(policy)).digest()


def admitted(plans: Sequence[Plan]) -> Wanted:
    """Whole runs, trained once for everyone who asks for the same."""
    host = lab().host
    if len(plans) > host.max_sweep:
        raise Refusal(
            f"On this server a sweep may have at most {host.max_sweep} runs, not {len(plans)}."
        )
    for plan in plans:
        admit(host, plan)
    return whole_runs(plans)


def example_run(waiter: Waiter, env: str) -> LiveRun:
    wanted = admitted([Plan(settings=TrainSettings(env=env))])
    (run,) = waiter.awaited("Training an example…", wanted)
    return LiveRun("", run)


def revisit(waiter: Waiter, live: LiveRun, update: int) -> tuple[Policy, Inspection]:
    """The policy that an update produced, and that update's workings."""
    admit(lab().host, live.run.plan)
    if update > FURTHEST_BACK:
        raise Refusal(f"This server goes back no further than update {FURTHEST_BACK:,}.")
    label = f"Going back to update {update}…"
    ((again, inspection),) = waiter.awaited(label, past_update(live, update))
    if not same_course(again.history, live.run.history[:update]):
        live.repeats_alike = False
        raise Refusal(OTHER_COURSE)
    return again.policy, inspection


def policy_at(waiter: Waiter, live: LiveRun, update: int) -> Policy:
    run = live.run
    if update == run.updates and run.policy:
        return run.policy
    return revisit(waiter, live, update)[0]


def update_slider(page: Page, label: str, update: int, last: int) -> Node | None:
    """A slider over a run's updates. Every tab shows the one that it chose."""
    if last > 1 and page.offers("update", "Update"):
        return controls.control("update", Control("slider", label, low=1, high=last), update)
    return None
