"""One batch, optimised three ways: each sample moves along its own curve, epoch by epoch."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.objectives import clip_terms, penalty_objective, sampled_kl
from viz_core.figures.chart import Axis, Chart, Mark, Panel, reading, region
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.clip.objective import TERMS, samples
from viz_core.lessons.clip.one_batch import EPOCHS, Optimised, optimise
from viz_core.lessons.clip.penalty import BETA, KL, penalised_curve
from viz_core.lessons.slow import results_of
from viz_core.numerals import num, without_dust
from viz_core.settings import Settings, seed, slider


class EpochSettings(Settings):
    epsilon: float = slider(0.2, "Clip ε", 0.05, 0.6, 0.01)
    beta: float = slider(1.0, "Penalty weight β", 0.1, 5, 0.1)
    learning_rate: float = slider(0.02, "Learning rate", 0.002, 0.1, 0.002)
    seed: int = seed()


FORMULAS = {
    "kl": formula(
        r"«ratio|\rho» = \pi(a|s) \,/\, \pi_{\text{old}}(a|s), ~~ \quad «kl:policy|\text{KL}» = "
        r"\text{mean}(«ratio|\rho» - 1 - \text{log}\,«ratio|\rho»)",
        r"«kl:policy|@clip» \;\text{clip}, ~~ \;\; «kl:policy|@unclipped» \;\text{free}, "
        r"~~ \;\; «kl:policy|@penalty» \;\text{penalty}",
    )
}
TITLES = {"clip": "Clip", "unclipped": "No constraint", "penalty": "KL penalty"}
OPENING = (
    "Each dot is one action in a batch from CartPole, and its grey line is the objective that it "
    "climbs. An epoch is one pass of training over the batch; before the first, every ratio is "
    "exactly 1. KL measures how far the policy has moved, and the penalty is a fine on it."
)
WHY_OUTSIDE = (
    "A step can overshoot. Also, this policy is a neural network whose parameters all the actions "
    "share, so pushing one moves the others."
)
CLOSING = (
    "The policy has moved by a KL of {clip} with the clip, {unclipped} with no constraint and "
    "{penalty} with the penalty."
)
GRID = np.linspace(0.02, 2.2, 37)
SMALLEST = float(np.finfo(np.float32).tiny)
"""The learner's smallest ratio. One that fell further is drawn as this."""
LISTING = Listing(
    sampled_kl,
    penalty_objective,
    clip_terms,
    terms={**TERMS, "ratio": "ratio log_ratio", KL: "kl sampled_kl", BETA: "beta"},
)


def _heights(objective: str, ratios: Floats, advantages: Floats, settings: EpochSettings) -> Floats:
    if objective == "penalty":
        return penalised_curve(ratios, advantages, settings.beta)
    terms = clip_terms(ratios, advantages, settings.epsilon)
    return np.asarray(terms.objective if objective == "clip" else terms.unclipped)


def _caption(epoch: int, ratios: Floats, epsilon: float, kls: dict[str, str]) -> str:
    if epoch == 0:
        return OPENING
    outside = int((np.abs(ratios - 1) > epsilon).sum())
    if outside:
        count = f"{outside} of {len(ratios)} ratios {'is' if outside == 1 else 'are'}"
        found = f"After epoch {epoch}, {count} outside the band even with clipping."
    else:
        found = f"After epoch {epoch} the ratios have moved apart, but with the clip all are in the band."
    if epoch == EPOCHS:
        return f"{found} {CLOSING.format_map(kls)}"
    return f"{found} {WHY_OUTSIDE}" if outside else found


def _panel(objective: str, advantages: Floats, reach: float, settings: EpochSettings) -> Panel:
    low = 1 - settings.epsilon
    high = 1 + settings.epsilon
    ratios = GRID if objective == "penalty" else np.array([0, low, high, GRID[-1]])
    # One line, broken by NaN, draws every sample's curve.
    ratios = np.append(ratios, np.nan)
    x = np.tile(ratios, len(advantages))
    y = _heights(objective, ratios, advantages[:, None], settings).ravel()
    nothing = np.empty(0)
    marks = [
        region(low, high, "band", labelled=False),
        Mark("line", x, y, "faint", "each sample's curve", 0.7, opacity=0.6, labelled=False),
        *samples(nothing, nothing, nothing),  # for the legend
    ]
    across = Axis("ratio ρ, new / old (shaded: the band 1 ± ε)", 0, GRID[-1])
    return Panel(TITLES[objective], marks, across, Axis("objective", -reach, reach))


def _optimised(settings: EpochSettings) -> dict[str, Optimised]:
    """Each run is given only the settings that it uses, so that ε or β redoes one of the three."""
    shared = partial(optimise, learning_rate=settings.learning_rate, seed=settings.seed)
    calls = [
        partial(shared, objective="clip", epsilon=settings.epsilon),
        partial(shared, objective="unclipped"),
        partial(shared, objective="penalty", beta=settings.beta),
    ]
    return dict(zip(TITLES, results_of("Optimising one batch three ways…", calls), strict=True))


def _by_epoch(
    objective: str, run: Optimised, settings: EpochSettings
) -> Iterator[tuple[str, list[Mark]]]:
    """The text of the KL, and the marks of one panel."""
    ratios = run.ratios.astype(float).clip(SMALLEST)
    heights = _heights(objective, ratios, run.advantages, settings)
    kls = without_dust(sampled_kl(np.log(ratios)).mean(axis=1), 1)
    least = run.ratios.min(axis=1).tolist()
    most = ratios.max(axis=1).tolist()
    for epoch, kl in enumerate(map(num, kls)):
        text = kl if least[epoch] > SMALLEST else f"over {kl}"
        span = f"ρ from {num(least[epoch])} to {num(most[epoch])}"
        labels = [reading(f"KL {text}", KL), reading(span, "ratios:ratio")]
        yield text, samples(ratios[epoch], heights[epoch], run.advantages) + labels


def three_ways(settings: EpochSettings) -> Figure:
    runs = _optimised(settings)
    advantages = runs["clip"].advantages
    reach = 1.7 * float(np.abs(advantages).max())
    panels = [_by_epoch(name, run, settings) for name, run in runs.items()]
    frames = []
    for epoch, drawn in enumerate(zip(*panels, strict=True)):
        kls, marks = zip(*drawn, strict=True)
        values = dict(zip(TITLES, kls, strict=True))
        ratios = runs["clip"].ratios[epoch].astype(float)
        caption = _caption(epoch, ratios, settings.epsilon, values)
        line = LISTING.line("expm1")
        frames.append(Frame(caption, "kl", values, line, {"marks": marks}, f"epoch {epoch}"))

    title = "Each sample's objective against its ratio, under the clip, no constraint and a penalty"
    return Figure(
        "epochs",
        title,
        "chart",
        Chart([_panel(name, advantages, reach, settings) for name in TITLES], 3),
        frames,
        FORMULAS,
        LISTING.html,
        seconds=0.45,
    )
