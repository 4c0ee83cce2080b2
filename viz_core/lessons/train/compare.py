"""Runs side by side. The captions report what the seeds showed, whether or not it was expected."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.envs import CAR
from viz_core.figures.chart import METHODS, Axis, Chart, Mark, Panel, level, method, moment, region
from viz_core.figures.figure import Figure, Frame
from viz_core.lessons.train import ladder
from viz_core.lessons.train.run_names import described
from viz_core.numerals import DIGITS, counted, exact, fixed, num, read
from viz_core.runs.comparison import Comparison, Outcome, outcomes
from viz_core.runs.run import Run
from viz_core.tasks import TASKS

PENDULUM = {
    "env": "Pendulum-v1",
    "minibatch": 2048,
    "gamma": 0.97,
    "lambda": 0.92,
    "epsilon": 0.3,
    "c2": 0.0,
    "network": "shared",
    "depth": 2,
}
"""A smaller learner than the task's own, so that ten runs of it end sooner."""
PRESETS = {
    "ladder": ("From REINFORCE to PPO", ladder.LADDER),
    "clipping": (
        "Clip against no clip, at 30 epochs",
        Comparison(
            PENDULUM | {"steps": 22_000, "epochs": 30, "learning_rate": 0.01},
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
            {"env": "CartPole-v1", "steps": 16_000, "epochs": 10},
            {"clip": {}, "KL penalty": {"objective": "penalty"}},
        ),
    ),
    "lambda": (
        "λ = 0, 0.95 and 1",
        Comparison(
            {"env": "CartPole-v1", "steps": 16_000},
            {f"λ = {exact(x)}": {"lambda": x} for x in (0.95, 0, 1)},
        ),
    ),
    "limit": (
        "A time limit treated as terminal",
        Comparison(
            # A far-sighted critic has the most to lose when its bootstrap is dropped.
            PENDULUM
            | {"steps": 46_000, "gamma": 0.99, "lambda": 0.85}
            | {"epochs": 10, "learning_rate": 0.007, "epsilon": 0.4},
            {"bootstrap": {}, "terminal": {"time_limit": "terminal"}},
        ),
    ),
}
LONGEST_LEGEND = 44
"""The characters that fit on one row of a phone."""
AVERAGES = (
    "Each average is over the whole run, less any shaded steps. It is not where the curve ends."
)
STEPS = "steps played"
RETURN = "total reward"
KL_AXIS = Axis("how far the policy moved", log=True)


def in_symbols(sweep: Comparison) -> Comparison:
    """A sweep whose variants are named as runs are: "γ = 0", where a command has "gamma = 0.0"."""
    variants = {}
    for name, changes in sweep.variants.items():
        parts = [described(setting, value) for setting, value in changes.items()]
        variants[", ".join(parts) or name] = changes
    return Comparison(sweep.base, variants)


def _figure(value: float, compared: Sequence[Outcome]) -> str:
    """All the figures of a comparison have the same decimals: those of its largest score."""
    largest = max(abs(result.score[0]) for result in compared) or 1
    decimals = max(0, DIGITS - 1 - math.floor(math.log10(largest)))
    return fixed(value, decimals)


def _average(result: Outcome, compared: Sequence[Outcome]) -> str:
    return _figure(result.score[0], compared)


def _gap(result: Outcome, compared: Sequence[Outcome]) -> float:
    """A score minus the first, as they are printed, so that a student's subtraction agrees."""
    return read(_average(result, compared)) - read(_average(compared[0], compared))


def _compared(results: Sequence[Outcome]) -> list[Outcome]:
    return [result for result in results if result.shared.any()]


def _span(steps: Floats) -> str:
    if len(steps) == 1:
        return f"step {num(steps[0])}"
    return f"steps {num(steps[0])} to {num(steps[-1])}"


def _against_the_first(result: Outcome, compared: Sequence[Outcome]) -> str:
    difference, low, high = result.difference
    baseline = f"“{compared[0].name}”"
    could_be_another = len(compared) > 2
    same = f"the same as {baseline}" if could_be_another else "the same"
    if difference == 0:
        return f"“{result.name}” averaged {same}."
    said = f"“{result.name}” averaged {_average(result, compared)}, which is"
    gap = _gap(result, compared)
    if gap == 0:
        return f"{said} about {same}."
    said += f" {_figure(abs(gap), compared)} {'more' if gap > 0 else 'less'}"
    if could_be_another:
        said += f" than {baseline}"
    if result.seeds == 1:
        return f"{said}."
    return f"{said} and {'within' if low <= 0 <= high else 'beyond'} seed noise."


def _trouble(result: Outcome) -> list[str]:
    """Why a variant ends early, or is missing."""
    sentences = []
    if result.diverged:
        who = "" if result.seeds == 1 else f"{counted(result.diverged, 'seed')} of "
        sentences.append(f"{who}“{result.name}” diverged.")
    if len(result.steps) == 0:
        why = "it finished no episode" if result.seeds == 1 else "a seed has no return in time"
        sentences.append(f"“{result.name}” is left out, because {why}.")
    return sentences


def verdict(env: str, results: Sequence[Outcome]) -> str:
    troubles = [sentence for result in results for sentence in _trouble(result)]
    compared = _compared(results)
    if not compared:
        return " ".join(["There is no step at which every run has a return to compare.", *troubles])
    first, *others = compared
    average = _average(first, compared)
    span = _span(first.steps[first.shared])
    if first.seeds > 1:
        where = f"over {counted(first.seeds, 'seed')} and the {span} that they share"
    else:
        where = f"over the {span} that the runs share" if others else f"over {span}"
    title = TASKS[env].title if env in TASKS else env
    sentences = [f"On {title}, {where}, “{first.name}” averaged a return of {average}."]
    sentences += [_against_the_first(other, compared) for other in others]
    if first.seeds == 1 and any(other.difference[0] for other in others):
        sentences.append("Single runs cannot tell a difference from luck.")
    return " ".join(sentences + troubles)


def _scores(result: Outcome, compared: Sequence[Outcome]) -> tuple[str, str]:
    """The table's cells for a variant's average return, and for its difference from the first."""
    if not result.shared.any():
        return "–", "–"
    average = _average(result, compared)
    difference = _figure(_gap(result, compared), compared)

    def between(low: float, high: float) -> str:
        return f" ({_figure(low, compared)} to {_figure(high, compared)})"

    if result.seeds > 1:
        average += between(*result.score[1:])
        difference += between(*result.difference[1:])
    return average, "–" if result is compared[0] else difference


def _setting(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return exact(value) if isinstance(value, int | float) else str(value)


def table(groups: Mapping[str, Sequence[Run]]) -> list[list[str]]:
    """A header and a row for each variant: how it did, then the settings that differ."""
    settings = [runs[0].settings.model_dump() for runs in groups.values()]
    differing = [name for name in settings[0] if len({each[name] for each in settings}) > 1]
    shared, results = outcomes(groups)
    several = results[0].seeds > 1
    span = f" over {_span(shared)}" if len(shared) else ""
    confidence = " (95%)" if several else ""
    compared = _compared(results)
    baseline = f" from “{compared[0].name}”" if len(compared) > 1 else ""
    header = ["run", f"average return{span}{confidence}"]
    header += [f"difference{baseline}{confidence}"]
    header += ["solved by its end", "median steps to solve" if several else "steps to solve"]

    rows = [header + differing]
    for each, result in zip(settings, results, strict=True):
        average, difference = _scores(result, compared)
        solved = f"{result.solved} of {result.seeds}"
        if result.diverged:
            solved += f", {result.diverged} diverged"
        cost = num(result.steps_to_solve) if np.isfinite(result.steps_to_solve) else "–"
        values = [_setting(each[name]) for name in differing]
        rows.append([result.name, average, difference, solved, cost, *values])
    return rows


def _lines(index: int, result: Outcome, heights: Floats, *, labelled: bool) -> list[Mark]:
    """A full line over the shared steps, and a thin one over the rest of this variant's."""
    name = textwrap.shorten(result.name, LONGEST_LEGEND, placeholder="…")
    steps = result.steps
    shared = result.shared
    marks = [method(index, steps[shared], heights[shared], name, width=3, labelled=labelled)]
    if not shared.all():
        whole = f"{name} (all of its steps)"
        marks.insert(0, method(index, steps, heights, whole, width=1.4, labelled=False))
    return marks


def _band(index: int, result: Outcome) -> Mark:
    _, low, high = (each[result.shared] for each in result.curve)
    name = f"{result.name} (95% interval)"
    steps = result.steps[result.shared]
    return Mark("band", steps, low, METHODS[index], name, top=high, labelled=False)


def _not_compared(shared: Floats, results: Sequence[Outcome]) -> list[Mark]:
    """Shade the stretches that only some of the runs have."""
    if len(shared) == 0:
        return []
    drawn = np.concatenate([result.steps for result in results])
    stretches = (drawn.min(), shared[0]), (shared[-1], drawn.max())
    return [
        region(start, end, "not compared", labelled=False)
        for start, end in stretches
        if start < end
    ]


def _fitted(groups: Mapping[str, Sequence[Run]], threshold: float | None) -> Axis:
    """An axis that holds every seed's returns. The interval of a few seeds may reach far beyond."""
    curves = [run.curves["mean_return"] for runs in groups.values() for run in runs]
    heights = np.concatenate([*curves, [] if threshold is None else [threshold]])
    heights = heights[np.isfinite(heights)]
    if len(np.unique(heights)) < 2:
        return Axis(RETURN)
    margin = 0.07 * np.ptp(heights)
    return Axis(RETURN, heights.min() - margin, heights.max() + margin)


def overlay(groups: Mapping[str, Sequence[Run]], hint: str = "") -> Figure:
    """`hint` goes after the verdict."""
    shared, results = outcomes(groups)
    first_run = next(iter(groups.values()))[0]
    several = results[0].seeds > 1
    returns = _not_compared(shared, results)
    moves = _not_compared(shared, results)
    if returns:  # a strip may be too narrow for its name, so the legend gives it
        returns.insert(0, Mark("band", [], [], "muted", "not compared", opacity=0.25, top=[]))
    if (threshold := first_run.goal.threshold) is not None:
        returns.append(level(threshold, "solved"))
    for i, (result, (run, *_)) in enumerate(zip(results, groups.values(), strict=True)):
        if several:
            returns.append(_band(i, result))
        returns += _lines(i, result, result.curve[0], labelled=True)
        moves += _lines(i, result, result.kl, labelled=False)
        if 0 < run.plan.fork <= run.updates:
            returns.append(moment(run.curves["steps"][run.plan.fork - 1], "fork", METHODS[i]))

    axis = Axis(STEPS, low=0)
    heading = "Return, mean and 95% interval" if several else "Return"
    panels = [
        Panel(heading, returns, axis, _fitted(groups, threshold), span=2),
        Panel("KL per update, median" if several else "KL per update", moves, axis, KL_AXIS),
    ]
    title = "The return and the KL of each variant against steps"
    caption = f"{verdict(first_run.settings.env, results)} {hint}".strip()
    if groups.keys() == ladder.LADDER.variants.keys() and not any(map(_trouble, results)):
        caption = ladder.caption(results)
    # A legend of many names takes several rows, which a small figure cannot spare.
    size: Literal["fixed", "screen"] = "fixed" if len(results) <= 3 else "screen"
    return Figure("compare", title, "chart", Chart(panels, 3), [Frame(caption)], size=size)
