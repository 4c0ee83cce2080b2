"""Views of a run's past: one update in slow motion, and races against what it learned."""

from functools import partial

from viz_core.envs import CAR
from viz_core.errors import Refusal
from viz_core.figures.figure import rendered
from viz_core.lessons.train import duel, inside, race
from viz_core.lessons.train.settings import RaceSettings
from viz_core.runs.live_run import LiveRun
from viz_core.settings import Control
from viz_core.tasks import TASKS
from viz_core.ui import controls
from viz_core.ui.markup import lesson_link, tag
from viz_core.ui.page import Page
from viz_core.ui.training import driving, source
from viz_core.ui.waiting import Waiter

EXAMPLE_TASK = "CartPole-v1"
EXAMPLE_UPDATE = 3
UNLISTED = (
    "This run was trained on an environment that the server does not have, so its updates cannot "
    "be played again. Its curves are on the first tab."
)


def look_inside(page: Page) -> None:
    own = source.linked_run(page.params)
    if own and "tour" in page.params and own.run.settings.is_reinforce:
        own = None  # the tour speaks of GAE and epochs
    live = own if own and own.run.updates else source.example_run(page, EXAMPLE_TASK)
    if live.run.settings.env not in TASKS:
        raise Refusal(UNLISTED)
    last = live.run.updates
    label = "Update of your run" if live is own else "Update of an example CartPole run"
    # A solved run's last updates have little left to show. Someone who halts a run wants its latest.
    halted = live is own and live.status not in ("running", "finished")
    early = min(last, live.run.plan.fork + EXAMPLE_UPDATE)
    update = page.whole("update", 1, last) or (last if halted else early)
    if slider := source.update_slider(page, label, update, last):
        page.add(slider)
    settings = live.run.plan.at(update - 1)
    env = page.whole("copy", 0, settings.envs - 1) or 0
    if page.offers("copy", "Copy of the task"):
        follows = "The agent plays several copies of the task at once. This one is shown."
        spec = Control("number", "Copy of the task", follows, high=settings.envs - 1)
        page.add(controls.control("copy", spec, env))
    _, inspection = source.revisit(page, live, update)
    if not page.presenting and not settings.is_reinforce:  # which has neither GAE nor a ratio
        to_gae = inside.gae_link(inspection, settings, env)
        page.add(lesson_link("These steps in the GAE lesson", "gae", to_gae))
        to_clip = inside.clip_link(inspection, settings)
        page.add(lesson_link("This batch on the clip curves", "clip", to_clip))
    page.show(inside.slow_motion(inspection, settings, env))


def _car_run(page: Page) -> LiveRun:
    own = source.linked_run(page.params)
    if own and own.run.policy and own.run.settings.env == CAR:
        return own
    if not page.presenting:
        note = "This is an example run. Train the racing car on the first tab to use your own."
        page.add(tag("small", note))
    return source.example_run(page, CAR)


def ghosts(page: Page) -> None:
    # `seed` belongs to the run, so the race only begins with it.
    chosen = page.read(RaceSettings, start=page.params.get("seed", 0))
    page.controls(chosen, "start")
    page.show(_raced(page, _car_run(page), chosen.start))


def _raced(waiter: Waiter, live: LiveRun, start: int) -> bytes:
    run = live.run
    policies = [(at, source.policy_at(waiter, live, at)) for at in race.entrants(run.updates)]
    entries = tuple((at, source.fingerprint(policy)) for at, policy in policies)
    racing = partial(rendered, partial(race.race, policies, run.settings), start)
    return waiter.computed("Racing…", ("race", entries, run.settings, start), racing)


def prepare(waiter: Waiter) -> None:
    source.revisit(waiter, source.example_run(waiter, EXAMPLE_TASK), EXAMPLE_UPDATE)
    _raced(waiter, source.example_run(waiter, CAR), RaceSettings().start)


def prepare_more(waiter: Waiter) -> None:
    live = source.example_run(waiter, EXAMPLE_TASK)
    for update in range(1, live.run.updates + 1):
        source.revisit(waiter, live, update)


def drive(page: Page) -> None:
    run = _car_run(page).run
    page.show(duel.duel(run.settings, driving.ticket(run.trained_policy(), run.settings)))
