"""One batch, optimised three ways: each sample moves along its own curve, epoch by epoch."""

from collections.abc import Callable

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.objectives import clip_terms, sampled_kl
from viz_core.experiments.one_batch import EPOCHS, optimise
from viz_core.lessons.chart import Axis, Chart, Mark, Panel, note, region
from viz_core.lessons.clip import TERMS, samples
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.numerals import num
from viz_core.lessons.penalty import penalised_curve
from viz_core.lessons.working import Listing, formula
from viz_core.settings import Settings, seed, slider


class EpochSettings(Settings):
    epsilon: float = slider(0.2, "Clip ε", 0.05, 0.6, 0.01)
    beta: float = slider(1.0, "Penalty weight β", 0.1, 5, 0.1)
    learning_rate: float = slider(0.02, "Learning rate", 0.002, 0.1, 0.002)
    seed: int = seed()


FORMULAS = {
    "kl": formula(
        r"«ratio|\rho» = \pi(a|s) \,/\, \pi_{\text{old}}(a|s)",
        r"\text{KL:} \;\; @unclipped \;\text{free}, ~~ \;\; @penalty \;\text{penalty}, ~~ \;\; "
        r"@clip \;\text{clip}",
    )
}
TITLES = {"unclipped": "No constraint", "penalty": "KL penalty", "clip": "Clip"}
GRID = np.linspace(0.02, 2.2, 110)
LISTING = Listing("viz_core.training.learner:loss", terms={**TERMS, "ratio": "ratio log_ratio"})


def three_ways(settings: EpochSettings) -> Figure:
    """Trains, so it runs in a worker."""
    shared = settings.model_dump(exclude={"beta"})
    runs = {name: optimise({**shared, "objective": name}, settings.beta) for name in TITLES}
    advantages = runs["clip"].advantages
    heights: dict[str, Callable[..., Floats]] = {
        "unclipped": np.multiply,
        "penalty": lambda ratio, advantage: penalised_curve(ratio, advantage, settings.beta),
        "clip": lambda ratio, advantage: clip_terms(ratio, advantage, settings.epsilon).objective,
    }
    reach, frames = 1.7 * float(np.abs(advantages).max()), []
    for epoch in range(EPOCHS + 1):
        marks, values = [], {}
        for name, run in runs.items():
            ratios = run.ratios[epoch].clip(1e-9)
            values[name] = num(sampled_kl(np.log(ratios)).mean(), 2)
            span = note(1, -reach, f"ρ from {ratios.min():.2f} to {ratios.max():.2f}")
            marks.append([*samples(ratios, heights[name](ratios, advantages), advantages), span])
        outside = int((np.abs(runs["clip"].ratios[epoch] - 1) > settings.epsilon).sum())
        if epoch == 0:
            caption = (
                "Before the first gradient step the policy is the old policy, so every ratio is "
                "exactly 1."
            )
        elif outside:
            caption = (
                f"After epoch {epoch}, {outside} of {len(advantages)} ratios are outside the band "
                f"even with "
                "clipping: a step can overshoot, and samples share the weights that it moves."
            )
        else:
            caption = (
                f"After epoch {epoch} the ratios have spread; under the clip, all are still "
                f"inside the band."
            )
        frames.append(
            Frame(caption, "kl", values, LISTING.line("ratio = log_ratio.exp"), {"marks": marks})
        )

    panels = []
    for name, title in TITLES.items():
        # One line, broken by NaN, draws every sample's curve.
        x = (
            np.append(GRID[::3], np.nan)
            if name == "penalty"
            else np.array([0, 1 - settings.epsilon, 1 + settings.epsilon, GRID[-1], np.nan])
        )
        tracks = Mark(
            "line",
            np.tile(x, len(advantages)),
            heights[name](x, advantages[:, None]).ravel(),
            "faint",
            width=0.7,
            opacity=0.6,
        )
        band = region(1 - settings.epsilon, 1 + settings.epsilon, term="accent")
        keys = [
            Mark("points", [], [], "advantage", "A > 0"),
            Mark("points", [], [], "ratio", "A < 0", hollow=True),
        ]
        panels.append(
            Panel(
                title, [band, tracks, *keys], Axis("ratio ρ", 0, GRID[-1]), Axis("", -reach, reach)
            )
        )
    title = "Each sample's objective against its ratio, under no constraint, a penalty and the clip"
    return Figure(
        "epochs",
        title,
        "chart",
        Chart(panels, 3),
        frames,
        FORMULAS,
        LISTING.html,
        start=EPOCHS,
        seconds=0.45,
    )
