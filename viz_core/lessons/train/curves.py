"""A run's curves beside the maps of its policy, and a few words on where it stands."""

from dataclasses import dataclass, replace

import numpy as np
import orjson

from viz_core.algorithms.inputs import Floats
from viz_core.figures.chart import Axis, Chart, Mark, Panel, level, moment
from viz_core.figures.figure import Figure, Frame
from viz_core.lessons.train import guide
from viz_core.lessons.train.diagnosis import Diagnosis
from viz_core.numerals import counted, exact, num, told_apart
from viz_core.runs.fresh import LONGEST_EPISODE, FreshScore
from viz_core.runs.run import Run

MOST_POINTS = 200


@dataclass(frozen=True)
class Dashboard:
    """What scenes/dashboard.js draws: the return, and whichever other curve is pointed at."""

    panels: list[Panel]
    """The return comes first. `names` and `explanations` are in the same order."""
    names: list[str]
    explanations: list[str]
    cited: list[int]
    """The panels that the caption quotes. The first is shown until another is pointed at."""
    maps: orjson.Fragment
    begun: bool
    """Until the first update, the diagnostics are empty and are not drawn."""


def curves(
    run: Run,
    status: Frame,
    at: int | None = None,
    maps: bytes = b"null",
    diagnosis: Diagnosis | None = None,
) -> Figure:
    """The whole history, thinned to a fixed size. `at` marks one update."""
    columns = list(guide.CURVES)
    cited = diagnosis.cited if diagnosis else ()
    caption = f"{status.caption}\nDiagnosis: {diagnosis.text}" if diagnosis else status.caption
    data = Dashboard(
        _panels(run, at),
        [curve.name for curve in guide.CURVES.values()],
        [guide.explanation(column, run.settings) for column in columns],
        [columns.index(column) for column in cited],
        orjson.Fragment(maps),
        run.updates > 0,
    )
    title = "Maps of the policy and its values, and training curves against steps played"
    return Figure(
        "curves", title, "dashboard", data, [replace(status, caption=caption, name="run")]
    )


def headline(dashboard: Figure) -> Figure:
    """Only its status and its return, which a phone shows above the agent."""
    chart = Chart(dashboard.data.panels[:1], 1)
    title = "The return against steps played"
    return Figure("headline", title, "chart", chart, dashboard.frames, size="thumbnail")


def _panels(run: Run, at: int | None) -> list[Panel]:
    kept = np.unique(np.linspace(0, run.updates - 1, min(run.updates, MOST_POINTS)).astype(int))
    if run.updates > MOST_POINTS:  # a diagnosis may quote the largest KL
        kept = np.union1d(kept, [run.curves["approx_kl"].argmax()])
    columns = {name: column[kept] for name, column in run.curves.items()}
    moments = []
    if at and at <= run.updates:
        moments.append(_moment(run, at, f"update {at}", "accent"))
    if 0 < run.plan.fork <= run.updates:
        moments.append(_moment(run, run.plan.fork, "branched", "muted"))
    across = Axis("steps played", low=0, high=max(run.steps, 10_000))

    panels = []
    for name, curve in guide.CURVES.items():
        is_return = name == "mean_return"
        values = columns[name]
        title = _return_title(_episodes_averaged(run)) if is_return else curve.name
        width = 2.8 if is_return else 2.0
        marks = [Mark("line", columns["steps"], values, curve.term, title, width, labelled=False)]
        if is_return and run.goal.threshold is not None:
            marks.append(level(run.goal.threshold, f"solved: {exact(run.goal.threshold)}"))
        marks += [replace(mark, labelled=is_return) for mark in moments]
        if np.isfinite(values[-1:]).any():
            title = f"{title}: {num(values[-1])}"
        elif name in guide.OF_THE_CRITIC and not run.settings.has_critic:
            title = f"{title}: no critic"
        up = Axis(curve.unit, *_limits(run, name, values))
        panels.append(Panel(title, marks, across, up, curve.term))
    return panels


def _limits(run: Run, name: str, values: Floats) -> tuple[float | None, float | None]:
    """The ends of a curve's y axis, where its own values should not decide them."""
    threshold = run.goal.threshold
    if name == "mean_return" and threshold is not None and np.isnan(values).all():
        return min(0, 4 * threshold), None  # until there is a return, leave room for one
    if name == "entropy" and (values >= 0).all():
        return 0, None  # or a gentle drift would look like a plunge
    if name == "explained_variance" and (values < -1).any():
        return float(np.fmin(-1, 1.2 * values[-1])), 1  # an early plunge is cut off, not the latest
    return None, None


def _episodes_averaged(run: Run) -> int:
    return int(min(run.goal.window, run.curves["episodes"][-1])) if run.updates else 0


def _return_title(episodes: int) -> str:
    if episodes == 0:
        return "Return, once an episode ends"
    if episodes == 1:
        return "Return of the last episode"
    return f"Return, mean of the last {episodes} episodes"


def _moment(run: Run, update: int, name: str, term: str) -> Mark:
    return moment(run.curves["steps"][update - 1], name, term)


def ready(earlier_runs: int) -> Frame:
    said = "Press Start to train this agent, or One update to go a batch at a time."
    return Frame(f"{said} Your earlier runs are listed below." if earlier_runs else said)


def standing(run: Run, state: str) -> str:
    """A few words on where a run stands. `state` is a `LiveRun`'s status."""
    so_far = f"{counted(run.updates, 'update')}, {counted(run.steps, 'step')}"
    if state == "running":
        return f"Training: {so_far}"
    if state == "finished" and run.updates:
        last = {name: column[-1] for name, column in run.curves.items()}
        if run.goal.reached(last["episodes"], last["mean_return"]):
            return f"Solved after {so_far}"
    return f"{state.capitalize()} after {so_far}"


def status(run: Run, state: str, place: int = 0, fresh: FreshScore | None = None) -> Frame:
    """One line on where a run stands. `place` is its place in the queue for a worker.

    `fresh` is the score of its last policy, which is told once the run has finished.
    """
    if state == "running":
        progress = f"{standing(run, state)}." if run.updates else "Starting…"
        queue = f" This run is number {place} in the queue." if place else ""
        return Frame(progress + queue, show={"quiet": True})
    if run.problem:
        return Frame(run.problem)
    if state != "finished":
        solved = f" It was first solved at update {run.solved_at}." if run.solved else ""
        return Frame(f"{standing(run, state)}.{solved}")
    sentences = [f"{standing(run, state)} and {num(run.seconds, 2)} s of training."]
    mean = run.curves["mean_return"][-1]
    if not np.isnan(mean):
        episodes = _episodes_averaged(run)
        score = "episode scored" if episodes == 1 else f"{episodes} episodes average"
        sentences.append(f"The last {score} {_score(mean, run.goal.threshold)}.")
    if fresh is not None:
        sentences.append(_on_fresh_episodes(fresh, run.goal.threshold))
    return Frame(" ".join(sentences))


def _score(mean: float, threshold: float | None) -> str:
    """A mean just short of the threshold must not read as the threshold."""
    return told_apart(mean, mean if threshold is None else threshold)[0]


def _on_fresh_episodes(fresh: FreshScore, threshold: float | None) -> str:
    score = _score(fresh.mean_return, threshold)
    said = f"On {fresh.episodes} fresh episodes, the greedy policy averages {score}"
    if fresh.cut_off:  # whole episodes might score more or less, so there is no verdict
        return f"{said}, with {fresh.cut_off} cut off after {counted(LONGEST_EPISODE, 'step')}."
    if threshold is not None and fresh.mean_return < threshold:
        return f"{said}, which falls short of the goal of {exact(threshold)}."
    return f"{said}."
