"""Compare presets, a sweep of one setting, or the visitor's own runs."""

from collections.abc import Mapping, Sequence

import streamlit as st

from viz_core.lessons.declaration import Params
from viz_core.lessons.train import compare, incoming
from viz_core.lessons.train.settings import MOST_SEEDS, CompareSettings
from viz_core.numerals import counted
from viz_core.runs.comparison import MOST_VARIANTS, Comparison, sweep
from viz_core.runs.replay import runs_so_far
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.settings import control_of
from viz_core.ui import text
from viz_core.ui.lab import lab
from viz_core.ui.markup import tag
from viz_core.ui.page import Page
from viz_core.ui.training import shelf, source
from viz_core.ui.training.live import task_controls
from viz_core.ui.waiting import Waiter

SWEEP_STEPS = 30_000
SWEEP = "sweep."


def view(page: Page) -> None:
    chosen = page.read(CompareSettings)
    page.controls(chosen, "compare")
    if chosen.compare != "runs":
        _train(page, chosen)
    elif groups := _own_runs(page):
        _show(page, groups)
    else:
        st.info("Runs that you train or open on the first tab are overlaid here.")


def prepare(waiter: Waiter) -> None:
    _prepare(waiter, CompareSettings(compare="ladder"))
    _prepare(waiter, CompareSettings())


def prepare_more(waiter: Waiter) -> None:
    for preset in compare.PRESETS:
        _prepare(waiter, CompareSettings(compare=preset))
    _prepare(waiter, CompareSettings(seeds=MOST_SEEDS))


def _prepare(waiter: Waiter, chosen: CompareSettings) -> None:
    plans = compare.PRESETS[chosen.compare][1].plans(range(chosen.seeds))
    waiter.awaited("", source.admitted(plans))


def _train(page: Page, chosen: CompareSettings) -> None:
    comparison, first = _comparison(page, chosen)
    plans = comparison.plans(range(first, first + chosen.seeds))
    # Seed by seed, so that every variant is soon on screen.
    by_seed = sorted(plans, key=lambda plan: plan.settings.seed)
    wait = page.follow(f"Training {counted(len(plans), 'run')}…", source.admitted(by_seed))
    finished = sum(job.done and not job.problem for job in wait.jobs)
    runs = {run.plan: run for run in runs_so_far(wait)}
    groups = comparison.grouped([runs[plan] for plan in plans])
    if finished == len(plans):
        _show(page, groups, _hint(chosen, plans))
    else:
        page.show(incoming.so_far(groups, finished))


def _show(page: Page, groups: Mapping[str, Sequence[Run]], hint: str = "") -> None:
    page.show(compare.overlay(groups, hint))
    st.markdown(compare.AVERAGES)
    text.table(compare.table(groups))


def _hint(chosen: CompareSettings, plans: Sequence[Plan]) -> str:
    if chosen.compare != "sweep":
        return ""
    control = control_of(TrainSettings.fields()[chosen.vary])
    if chosen.vary in plans[0].settings.unused:
        return f"REINFORCE makes no use of “{control.label}”, so pick another setting to vary."
    if chosen.values.strip():
        return ""
    return (
        f"To vary “{control.label}”, type a few Values with commas between them, "
        f"each {control.rule()}."
    )


def _comparison(page: Page, chosen: CompareSettings) -> tuple[Comparison, int]:
    """What to train, and its first seed."""
    page.controls(chosen, "seeds")
    if chosen.compare != "sweep":
        return compare.PRESETS[chosen.compare][1], 0
    page.controls(chosen, "vary", also={"values": None})  # they suit only their own setting
    page.controls(chosen, "values")
    base = page.read(TrainSettings, _sweep_params(page.params), steps=SWEEP_STEPS)
    task_controls(page, base, prefix=SWEEP, without=("until_solved",))
    return compare.in_symbols(sweep(base.model_dump(), chosen.vary, chosen.values)), base.seed


def _sweep_params(params: Params) -> Params:
    """A sweep begins with the first tab's settings, and keeps its own changes apart from them."""
    own = {k.removeprefix(SWEEP): value for k, value in params.items() if k.startswith(SWEEP)}
    return own if "env" in own else {**params, **own}


def _own_runs(page: Page) -> Mapping[str, Sequence[Run]]:
    """The latest runs of the open run's task. Share puts their ids in the link."""
    linked = page.params.get("runs", "").split(".")[:MOST_VARIANTS]
    open_id = page.params.get("run", "")
    ids = dict.fromkeys([*linked, *lab().runs(page.visitor), open_id])
    everyones = lab().runs()
    runs = {key: live for key in ids if (live := everyones.get(key)) and live.run.updates}
    if not runs:
        return {}
    env = runs.get(open_id, [*runs.values()][-1]).run.settings.env
    same = [key for key, live in runs.items() if live.run.settings.env == env][-MOST_VARIANTS:]
    if len(same) < len(runs) and not page.presenting:
        note = f"These are the latest {len(same)} of {len(runs)} runs: at most {MOST_VARIANTS}"
        page.add(tag("small", f"{note}, of the task that is open on the first tab."))
    page.visit.attend(open_id, *same)
    page.shared["runs"] = ".".join(same)
    groups: dict[str, Sequence[Run]] = {}
    for key, name in zip(same, shelf.names({key: runs[key] for key in same}), strict=True):
        while name in groups:  # two people's runs may have one number and the same settings
            name += "′"
        groups[name] = [runs[key].run]
    return groups
