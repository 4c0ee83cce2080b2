"""A comparison while its runs come in: a line for each seed, and no verdict yet."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np

from viz_core.figures.chart import Axis, Chart, Mark, Panel, level, method
from viz_core.figures.figure import Figure, Frame
from viz_core.lessons.train.compare import KL_AXIS, LONGEST_LEGEND, RETURN, STEPS
from viz_core.numerals import counted
from viz_core.runs.run import Run

MOST_POINTS = 60


def so_far(groups: Mapping[str, Sequence[Run]], finished: int) -> Figure:
    runs = [run for group in groups.values() for run in group]
    returns: list[Mark] = []
    moves: list[Mark] = []
    if (threshold := runs[0].goal.threshold) is not None:
        returns.append(level(threshold, "solved"))
    for index, (name, seeds) in enumerate(groups.items()):
        returns.append(
            method(index, [], [], textwrap.shorten(name, LONGEST_LEGEND, placeholder="…"), width=3)
        )
        for run in seeds:
            if run.updates:
                returns.append(_line(index, name, run, "mean_return"))
                moves.append(_line(index, name, run, "approx_kl"))

    steps = Axis(STEPS, 0, max(max(run.steps, run.settings.steps) for run in runs))
    panels = [
        Panel("Return of each seed so far", returns, steps, Axis(RETURN), span=2),
        Panel("KL per update", moves, steps, KL_AXIS),
    ]
    caption = (
        f"Training {counted(len(runs), 'run')}: {finished} finished. "
        "The means, their intervals and the verdict follow when all are in."
    )
    frame = Frame(caption, show={"quiet": True})
    title = "The return and the KL of each run so far, against steps"
    return Figure(
        "runs-so-far",
        title,
        "chart",
        Chart(panels, 3),
        [frame],
        size="fixed" if len(groups) <= 3 else "screen",
    )


def _line(index: int, name: str, run: Run, curve: str) -> Mark:
    kept = np.linspace(0, run.updates - 1, min(run.updates, MOST_POINTS)).round().astype(int)
    steps = run.curves["steps"][kept]
    heights = run.curves[curve][kept]
    named = f"{name}, seed {run.settings.seed}"
    return method(index, steps, heights, named, width=1.6, opacity=0.75, labelled=False)
