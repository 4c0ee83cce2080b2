"""Several seeds of several settings, and what they say about the differences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.errors import Refusal
from viz_core.experiments.spread import interval
from viz_core.training.run import Run
from viz_core.training.settings import Plan, TrainSettings

POINTS, MOST_VARIANTS = 60, 8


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
    checked = (TrainSettings.checked({**base, setting: text}).model_dump() for text in texts)
    chosen = (settings[setting.rstrip("_")] for settings in checked)
    variants = {f"{setting} = {value}": {setting: value} for value in chosen}
    return Comparison(base, variants or {"these settings": {}})


class Outcome(NamedTuple):
    """One variant over its seeds. Each triple is a mean and its 95% interval."""

    name: str
    seeds: int
    solved: int
    diverged: int
    steps_to_solve: float
    """The median; infinite if half of the seeds never did."""
    curve: tuple[Floats, Floats, Floats]
    score: tuple[float, float, float]
    """The return, averaged over training."""
    difference: tuple[float, float, float]
    """The score minus the first variant's, paired by seed."""


def _returns(run: Run, steps: Floats) -> Floats:
    """A run that stopped early holds its last return."""
    known = ~np.isnan(run.curves["mean_return"])
    if not known.any():
        return np.full(len(steps), np.nan)
    return np.interp(
        steps, run.curves["steps"][known], run.curves["mean_return"][known], left=np.nan
    )


def outcomes(groups: Mapping[str, Sequence[Run]]) -> tuple[Floats, list[Outcome]]:
    """The steps at which the curves are read, and each variant's outcome."""
    steps = np.linspace(0, max(run.steps for runs in groups.values() for run in runs), POINTS + 1)[
        1:
    ]
    curves = np.array([[_returns(run, steps) for run in runs] for runs in groups.values()])
    common = ~np.isnan(curves).any(axis=(0, 1))
    scores = curves[..., common].mean(-1) if common.any() else curves[..., -1]
    results = []
    for (name, runs), curve, score in zip(groups.items(), curves, scores, strict=True):
        costs = [run.curves["steps"][at - 1] if (at := run.solved_at) else np.inf for run in runs]
        counts = len(runs), sum(run.solved for run in runs), sum(bool(run.problem) for run in runs)
        spreads = interval(curve), interval(score), interval(score - scores[0])
        results.append(Outcome(name, *counts, float(np.median(costs)), *spreads))
    return steps, results
