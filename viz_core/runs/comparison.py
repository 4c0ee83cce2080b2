"""Several seeds of several settings, and what they say about the differences."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms.confidence import interval
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.errors import Refusal
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan, TaskOptions, TrainSettings
from viz_core.tasks import TASKS

MOST_POINTS = 400
MOST_VARIANTS = 8


@dataclass(frozen=True)
class Comparison:
    base: Mapping[str, Any]
    variants: Mapping[str, Mapping[str, Any]]

    def plans(self, seeds: range) -> list[Plan]:
        """Variant by variant. Every run spends its whole budget, so that the curves line up."""
        return [
            Plan(
                settings=TrainSettings.checked(
                    {**self.base, **changes, "seed": seed, "until_solved": False}
                )
            )
            for changes in self.variants.values()
            for seed in seeds
        ]

    def grouped(self, runs: Sequence[Run]) -> dict[str, Sequence[Run]]:
        each = len(runs) // len(self.variants)
        return {name: runs[i * each : (i + 1) * each] for i, name in enumerate(self.variants)}


def sweep(base: Mapping[str, Any], setting: str, values: str) -> Comparison:
    """One setting at each of some comma-separated values; with none, just the base."""
    texts = [value.strip() for value in values.replace(";", ",").split(",") if value.strip()]
    if len(texts) > MOST_VARIANTS:
        raise Refusal(f"A sweep takes at most {MOST_VARIANTS} values, not {len(texts)}.")
    if setting in ("env", "seed", "steps", "until_solved"):
        raise Refusal(f"{setting} is the same throughout a sweep, so it cannot be varied.")
    env = TrainSettings.checked(base).env
    own_options = TASKS[env].options.fields() if env in TASKS else {}
    if setting in TaskOptions.fields() and setting not in own_options:
        raise Refusal(f"{setting} is a setting of another task, and would change nothing on {env}.")
    checked = (TrainSettings.checked({**base, setting: text}).model_dump() for text in texts)
    chosen = (settings[setting.rstrip("_")] for settings in checked)
    variants = {f"{setting} = {value}": {setting: value} for value in chosen}
    return Comparison(base, variants or {"these settings": {}})


class Outcome(NamedTuple):
    """One variant over its seeds. Each triple is a mean and the ends of its 95% interval."""

    name: str
    seeds: int
    solved: int
    """Over the whole of each run, like the next two."""
    diverged: int
    steps_to_solve: float
    """The median; infinite if half of the seeds never did."""
    steps: Floats
    """Where its curves are read. It is empty if its seeds never all have a return at once."""
    shared: Flags
    """Which of those steps the other variants have too. Only these are compared."""
    curve: tuple[Floats, Floats, Floats]
    kl: Floats
    """The median over its seeds."""
    score: tuple[float, float, float]
    """The curve's plain mean over the shared steps."""
    difference: tuple[float, float, float]
    """The score minus that of the first variant that has one, seed by seed."""


def _steps_with_a_return(run: Run) -> Floats:
    return run.curves["steps"][np.isfinite(run.curves["mean_return"])]


def shared_steps(runs: Sequence[Run]) -> Floats:
    """From where every run has a return to where the first stops, at the finest run's updates."""
    each = [_steps_with_a_return(run) for run in runs]
    if not each or min(map(len, each)) == 0:
        return np.empty(0)
    first = max(steps[0] for steps in each)
    last = min(steps[-1] for steps in each)
    if first > last:
        return np.empty(0)
    shortest_first = sorted(each, key=lambda steps: steps[-1])
    finest = max(shortest_first, key=lambda steps: ((first <= steps) & (steps <= last)).sum())
    steps = np.unique(finest.clip(first, last))
    kept = np.linspace(0, len(steps) - 1, min(len(steps), MOST_POINTS))
    return np.asarray(steps[kept.round().astype(int)])


def _read(runs: Sequence[Run], curve: str, steps: Floats) -> Floats:
    """`(run, step)`: a curve, on the straight line between the updates around each step."""
    if len(steps) == 0:
        return np.empty((len(runs), 0))
    return np.array([np.interp(steps, run.curves["steps"], run.curves[curve]) for run in runs])


def _steps_to_solve(run: Run) -> float:
    return run.curves["steps"][run.solved_at - 1] if run.solved_at else math.inf


def outcomes(groups: Mapping[str, Sequence[Run]]) -> tuple[Floats, list[Outcome]]:
    """The steps that the runs share, and each variant's outcome.

    A variant in which a seed has no return is left out whole, since its other seeds would
    flatter it. Variants with several runs must hold the same seeds in the same order.
    """
    own_steps = {name: shared_steps(runs) for name, runs in groups.items()}
    compared = [name for name, steps in own_steps.items() if len(steps)]
    shared = shared_steps([run for name in compared for run in groups[name]])
    scores = {name: np.full(len(runs), np.nan) for name, runs in groups.items()}
    if len(shared):
        scores |= {name: _read(groups[name], "mean_return", shared).mean(1) for name in compared}
    baseline = scores[compared[0]] if compared else np.nan

    results = []
    for name, runs in groups.items():
        steps = own_steps[name]
        if len(shared) and name in compared:
            steps = np.concatenate([steps[steps < shared[0]], shared, steps[steps > shared[-1]]])
        outcome = Outcome(
            name=name,
            seeds=len(runs),
            solved=sum(run.solved for run in runs),
            diverged=sum(bool(run.problem) for run in runs),
            steps_to_solve=float(np.median([_steps_to_solve(run) for run in runs])),
            steps=steps,
            shared=np.isin(steps, shared),
            curve=interval(_read(runs, "mean_return", steps)),
            kl=np.median(_read(runs, "approx_kl", steps), axis=0),
            score=interval(scores[name]),
            difference=interval(scores[name] - baseline),
        )
        results.append(outcome)
    return shared, results
