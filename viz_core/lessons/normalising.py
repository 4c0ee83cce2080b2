"""Normalising advantages flips some signs, and why that does no harm."""

import numpy as np

from viz_core.algorithms.gae import normalise
from viz_core.envs import hill
from viz_core.experiments.surrogate import mean_under
from viz_core.lessons.chart import DASHED, Axis, Chart, Mark, Panel, dot
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.numerals import num, operand
from viz_core.lessons.working import Listing, formula
from viz_core.settings import Settings, seed, slider


class NormaliseSettings(Settings):
    offset: float = slider(0.5, "The critic is too low by", -2, 2, 0.1)
    seed: int = seed()


LISTING = Listing(normalise, terms={"advantage": "advantages"})
FORMULAS = {
    "scaled": formula(
        r"«advantage|A'» = («advantage|A» - \text{mean}) \,/\, \text{spread}",
        r"«advantage|@after» = («advantage|@before» - @mean) \,/\, @spread",
    )
}


def normalising(settings: NormaliseSettings) -> Figure:
    exact = hill.solve(0.5)
    ledges, actions = hill.sample(0.5, 3, np.random.default_rng(settings.seed))
    raw = exact.advantages[np.arange(hill.STEPS)[:, None], ledges[:-1], actions].T.ravel()
    raw = raw + settings.offset
    mean, final = raw.mean(), normalise(raw)
    flipped = np.sign(raw) != np.sign(final)
    score, baselines = np.array([0, 1]) - exact.policy[1], np.linspace(-2.5, 2.5, 26)
    terms = [(exact.advantages + settings.offset - b) * score for b in baselines]
    gradient = np.array([mean_under(exact, each) for each in terms])
    spread = np.sqrt(
        [mean_under(exact, each**2) / hill.STEPS for each in terms] - (gradient / hill.STEPS) ** 2
    )
    stages = [
        (
            raw,
            0,
            1,
            f"A batch of advantages, all shifted by the critic's error: their mean is {num(mean)}.",
        ),
        (
            raw - mean,
            mean,
            1,
            f"Subtracting the mean flips {flipped.sum()} signs (outlined). That is harmless: any "
            "fixed shift leaves the expected gradient as it was, because probabilities sum to 1.",
        ),
        (
            final,
            mean,
            raw.std(),
            "Dividing by the spread only rescales the step. The order of the actions never "
            "changed. "
            "(A batch's own mean adds a small bias, which fades as batches grow.)",
        ),
    ]
    steps, frames = np.arange(len(raw)), []
    for heights, shift, scale, caption in stages:
        bars = [
            Mark("bars", steps, heights, "advantage", opacity=0.7),
            Mark("bars", steps, np.where(flipped, heights, np.nan), "ink", hollow=True),
        ]
        values = {
            "before": num(raw[0]),
            "after": num(heights[0]),
            "mean": operand(shift),
            "spread": num(scale),
        }
        marks = [bars, [dot(shift, gradient[0] / hill.STEPS, "objective")]]
        frames.append(Frame(caption, "scaled", values, LISTING.line("return"), {"marks": marks}))
    reach = 1.1 * max(np.abs(raw).max(), np.abs(final).max())
    lines = [
        Mark("line", baselines, gradient / hill.STEPS, "objective", "exact mean", 3),
        Mark("line", baselines, spread, "reward", "spread", dash=DASHED),
    ]
    panels = [
        Panel("Advantages", [], Axis("sample", -1, len(raw)), Axis("", -reach, reach)),
        Panel("One sample's gradient", lines, Axis("amount subtracted"), Axis(low=0)),
    ]
    title = "A batch of advantages being normalised, and the gradient against the amount subtracted"
    return Figure(
        "normalising",
        title,
        "chart",
        Chart(panels),
        frames,
        FORMULAS,
        LISTING.html,
        start=1,
        seconds=4,
    )
