"""Runs side by side. The captions report what the seeds showed, whichever way it fell."""

from collections.abc import Mapping, Sequence

import numpy as np

from viz_core.envs import CAR
from viz_core.experiments.comparison import Comparison, Outcome, outcomes
from viz_core.lessons.chart import METHODS, Axis, Chart, Mark, Panel, level, method
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.numerals import counted, num
from viz_core.training.environments import goal
from viz_core.training.run import Run

PRESETS = {
    "clipping": (
        "Clip against no clip",
        Comparison(
            {"env": "Pendulum-v1", "steps": 24_000, "learning_rate": 0.007},
            {"clip": {}, "no clip": {"objective": "unclipped"}},
        ),
    ),
    "a2c": (
        "PPO against A2C",
        Comparison({"env": CAR, "steps": 25_000}, {"PPO": {}, "A2C": {"objective": "a2c"}}),
    ),
    "penalty": (
        "KL penalty against clip",
        Comparison(
            {"env": CAR, "steps": 22_000, "epochs": 10},
            {"clip": {}, "KL penalty": {"objective": "penalty"}},
        ),
    ),
    "lambda": (
        "λ = 0, 0.95 and 1",
        Comparison(
            {"env": "CartPole-v1", "steps": 30_000},
            {f"λ = {x:g}": {"lambda": x} for x in (0.95, 0, 1)},
        ),
    ),
    "limit": (
        "A time limit treated as terminal",
        Comparison(
            {
                "env": "Pendulum-v1",
                "steps": 24_000,
                "epochs": 10,
                "learning_rate": 0.007,
                "lambda": 0.85,
            },
            {"bootstrap": {}, "terminal": {"time_limit": "terminal"}},
        ),
    ),
}


def _with_interval(mean: float, low: float, high: float) -> str:
    return num(mean) if np.isnan(low) else f"{num(mean)} ({num(low)} to {num(high)})"


def verdict(task: str, results: Sequence[Outcome]) -> str:
    first, *others = results
    if np.isnan(first.score[0]):
        return "Some runs finished no episode, so there is no return to compare."
    said = (
        f"On {task}, over {counted(first.seeds, 'seed')}, {first.name} averaged "
        f"{num(first.score[0])} during "
        f"training"
    )
    for other in others:
        gap, low, high = other.difference
        way = f"{num(abs(gap))} {'more' if gap > 0 else 'less'}"
        if other.seeds == 1:
            said += f"; {other.name} {way}"
        else:
            said += f"; {other.name} {way}, {'within' if low <= 0 <= high else 'beyond'} seed noise"
    return said + (". One seed cannot tell a difference from luck." if first.seeds == 1 else ".")


def table(groups: Mapping[str, Sequence[Run]]) -> list[list[str]]:
    """A header and a row for each variant: the settings that differ, then how it did."""
    settings = [runs[0].settings.model_dump() for runs in groups.values()]
    differing = [
        name for name in settings[0] if any(each[name] != settings[0][name] for each in settings)
    ]
    rows = [
        [
            "run",
            *differing,
            "solved",
            "median steps to solve",
            "average return (95%)",
            "difference (95%)",
        ]
    ]
    for each, result in zip(settings, outcomes(groups)[1], strict=True):
        solved = f"{result.solved} of {result.seeds}" + f", {result.diverged} diverged" * bool(
            result.diverged
        )
        cost = num(result.steps_to_solve) if np.isfinite(result.steps_to_solve) else "–"
        gap = _with_interval(*result.difference) if len(rows) > 1 else "–"
        rows.append(
            [
                result.name,
                *(str(each[name]) for name in differing),
                solved,
                cost,
                _with_interval(*result.score),
                gap,
            ]
        )
    return rows


def overlay(groups: Mapping[str, Sequence[Run]]) -> Figure:
    steps, results = outcomes(groups)
    env = next(iter(groups.values()))[0].settings.env
    threshold = goal(env)[0]
    returns = [] if threshold is None else [level(threshold, "solved")]
    moves = []
    for i, (result, runs) in enumerate(zip(results, groups.values(), strict=True)):
        mean, low, high = result.curve
        shown = np.where(steps <= max(run.steps for run in runs), mean, np.nan)
        returns += [
            Mark("band", steps, low, METHODS[i], top=high),
            method(i, steps, shown, result.name, width=3),
        ]
        kl = [
            np.interp(steps, run.curves["steps"], run.curves["approx_kl"], right=np.nan)
            for run in runs
            if run.updates
        ]
        moves += [method(i, steps, np.median(kl, axis=0).clip(1e-6), "")] if kl else []
    axis, bands = Axis("steps", low=0), ", mean and 95% interval" * (results[0].seeds > 1)
    panels = [
        Panel(f"Return{bands}", returns, axis, span=2),
        Panel("KL per update, median", moves, axis, Axis(log=True)),
    ]
    title = "The return and the KL of each variant against steps"
    return Figure(
        "compare", title, "chart", Chart(panels, 3), [Frame(verdict(env, results))], size="fixed"
    )
