"""A run's curves."""

from dataclasses import replace

import numpy as np

from viz_core.figures.chart import Axis, Chart, Mark, Panel, level, moment
from viz_core.figures.figure import Figure, Frame
from viz_core.numerals import counted, exact, num, told_apart
from viz_core.runs.fresh import LONGEST_EPISODE, FreshScore
from viz_core.runs.run import Run

MOST_POINTS = 200
DIAGNOSTICS = {
    "policy_loss": ("Policy loss", "objective"),
    "value_loss": ("Value loss", "value-loss:value"),
    "entropy": ("Entropy", "entropy"),
    "approx_kl": ("Approx. KL", "kl:policy"),
    "clip_fraction": ("Clip fraction", "outside:ratio"),
    "explained_variance": ("Explained variance", "explained:value"),
}
GUIDE = """
| Curve | What it measures | What to look for |
|---|---|---|
| Return | The mean over the latest training episodes | Up. It lags, since an episode counts only once it ends |
| Max discounted return | The best single episode so far, discounted by γ | It rewards luck; trust the mean |
| Policy loss | Minus the objective, averaged over an update's gradient steps | Near 0. It is measured against each new batch, so it is no measure of progress |
| Value loss | The critic's squared error, in units of the returns' running spread if value targets are scaled | Spikes when the policy finds something new |
| Entropy | How undecided the policy is | A slow fall |
| Approx. KL | How far one update moved the policy | Large jumps often come before a collapse |
| Clip fraction | The share of ratios outside 1 ± ε after an update | 0 means that clipping did nothing |
| Explained variance | 1 − Var(return − V) / Var(return) | Towards 1; at 0 or below the critic is no help |
"""  # noqa: E501


def curves(run: Run, status: Frame, at: int | None = None) -> Figure:
    """The whole history, thinned to a fixed size. `at` marks one update."""
    kept = np.unique(np.linspace(0, run.updates - 1, min(run.updates, MOST_POINTS)).astype(int))
    columns = {name: column[kept] for name, column in run.curves.items()}
    moments = []
    if at and at <= run.updates:
        moments.append(_moment(run, at, f"update {at}", "accent"))
    if 0 < run.plan.fork <= run.updates:
        moments.append(_moment(run, run.plan.fork, "branched", "muted"))
    across = Axis(low=0, high=max(run.steps, 10_000))

    def panel(name: str, title: str, term: str, up: Axis, *extra: Mark, span: int = 1) -> Panel:
        curve = columns[name]
        width = 1.2 + 0.8 * span
        line = Mark("line", columns["steps"], curve, term, title, width, labelled=False)
        heading = f"{title}: {num(curve[-1])}" if np.isfinite(curve[-1:]).any() else title
        marks = [replace(mark, labelled=span > 1) for mark in moments]
        return Panel(heading, [line, *extra, *marks], across, up, term, span)

    threshold = run.goal.threshold
    target = []
    returns = Axis()
    if threshold is not None:
        target.append(level(threshold, f"solved: {exact(threshold)}"))
        if np.isnan(columns["mean_return"]).all():  # until there is a return, leave room for one
            returns = Axis(low=min(0, 4 * threshold))
    axes = dict.fromkeys(DIAGNOSTICS, Axis())
    explained = columns["explained_variance"]
    if (explained < -1).any():  # an early plunge is cut off, but the latest value is in sight
        axes["explained_variance"] = Axis("", float(np.fmin(-1, 1.2 * explained[-1])), 1)
    title = _return_title(_episodes_averaged(run))
    panels = [
        panel("mean_return", title, "reward", returns, *target, span=2),
        panel("max_discounted_return", "Max discounted return", "return", Axis()),
        *(panel(name, *look, axes[name]) for name, look in DIAGNOSTICS.items()),
    ]
    title = "Training curves against environment steps"
    return Figure("curves", title, "chart", Chart(panels, 3), [status])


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
