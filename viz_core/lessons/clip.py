"""PPO's clipped objective for a positive and a negative advantage, with a probe."""

import numpy as np

from viz_core.algorithms.inputs import Floats, numbers
from viz_core.algorithms.objectives import clip_slope, clip_terms
from viz_core.errors import Refusal
from viz_core.lessons.chart import DASHED, DOTTED, Axis, Chart, Mark, Panel, dot, note, region
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.numerals import num
from viz_core.lessons.working import Listing, formula
from viz_core.settings import Settings, slider, text


class ClipSettings(Settings):
    epsilon: float = slider(0.2, "Clip ε", 0, 1, 0.01)
    advantage: float = slider(1.0, "Size of the advantage |A|", 0.1, 3, 0.1)
    points: str = text("", 4000, "A real batch's ratios, each with the sign of its advantage.")


TERMS = {
    "ratio": "ratio",
    "advantage": "advantage advantages",
    "unclipped": "unclipped",
    "clipped": "clipped",
    "objective": "objective",
}
LISTING = Listing(clip_terms, terms=TERMS)
RULE = (
    r"«objective|L» = \min(«unclipped|\rho A», ~~ «clipped|\text{clip}(\rho, 1-\epsilon, "
    r"1+\epsilon)\,A»)"
)
_CASE = (
    r"«ratio|\rho = @ratio»,\; «advantage|A = @aN»: ~~ \;\min(«unclipped|@uN», «clipped|@cN») "
    r"= «objective|@oN»"
)
FORMULAS = {"probe": formula(RULE, _CASE.replace("N", "0"), _CASE.replace("N", "1"))}
DERIVATION = r"""
The ratio $\rho = \pi(a|s) / \pi_\text{old}(a|s)$ says how much likelier an action has become since
the batch was collected. Maximising $\rho A$ makes good actions likelier and bad ones rarer, without
limit. PPO takes the **minimum** of that and a copy with $\rho$ clipped, whatever the sign of $A$.

| slope | $\rho < 1-\epsilon$ | inside the band | $\rho > 1+\epsilon$ |
|---|---|---|---|
| $A > 0$ | $A$ | $A$ | **0** |
| $A < 0$ | **0** | $A$ | $A$ |

The slope is zero in two cases of six: those where the policy has already moved far enough in the
direction that the advantage asks for. A move the wrong way is always corrected. Clipping takes
away the incentive to go further; it does not hold the ratio inside the band.
"""
PROBES = np.linspace(0, 2, 41).round(2)
RATIO_AXIS = Axis("ratio ρ = π / π_{old}", 0, 2)


def curves(advantage: float, epsilon: float, top: float = 2.0) -> list[Mark]:
    """The classic figure: green unclipped, blue clipped, red minimum, and the flat region."""
    ratios = np.array([0, 1 - epsilon, 1 + epsilon, top])
    terms = clip_terms(ratios, advantage, epsilon)
    start, end = (1 + epsilon, top) if advantage > 0 else (0, 1 - epsilon)
    return [
        region(start, end, "zero gradient", "objective"),
        Mark("line", ratios, terms.objective, "objective", "minimum", 7, opacity=0.75),
        Mark("line", ratios, terms.unclipped, "unclipped", "unclipped", 2.4, DASHED),
        Mark("line", ratios, terms.clipped, "clipped", "clipped", 2.6, DOTTED),
    ]


def samples(ratios: Floats, heights: Floats, advantages: Floats, size: float = 4.5) -> list[Mark]:
    """Good actions as filled points, bad ones as rings."""
    good = advantages > 0
    return [
        Mark("points", ratios[good], heights[good], "advantage", width=size, opacity=0.85),
        Mark("points", ratios[~good], heights[~good], "ratio", width=size - 0.5, hollow=True),
    ]


def encode_points(ratios: Floats, advantages: Floats) -> str:
    return "_".join(f"{signed:.4g}" for signed in np.copysign(ratios, advantages))


def _batch(settings: ClipSettings, advantage: float) -> list[Mark]:
    """The samples whose advantage has this sign, set on the curve for its size."""
    if not settings.points:
        return []
    try:
        signed = numbers("points", [float(part) for part in settings.points.split("_")])
    except ValueError:
        raise Refusal(
            "The batch in the link is damaged: points must be numbers joined by _."
        ) from None
    ratios = np.abs(signed[np.signbit(signed) == (advantage < 0)])
    heights = clip_terms(ratios, advantage, settings.epsilon).objective
    flat = int((clip_slope(ratios, advantage, settings.epsilon) == 0).sum())
    name = f"{len(ratios)} real samples, {flat} with no gradient"
    return [Mark("points", ratios, heights, "ink", name, 5, opacity=0.6, hollow=True)]


def objective(settings: ClipSettings) -> Figure:
    epsilon, advantages = settings.epsilon, np.array([settings.advantage, -settings.advantage])
    low, high = round(1 - epsilon, 10), round(1 + epsilon, 10)
    terms = clip_terms(PROBES[:, None], advantages, epsilon)
    slopes = clip_slope(PROBES[:, None], advantages, epsilon)
    frames = []
    for i, ratio in enumerate(PROBES.tolist()):
        values, marks = {"ratio": num(ratio)}, []
        for side, advantage in enumerate(advantages):
            height, slope = terms.objective[i, side], slopes[i, side]
            values |= {
                f"a{side}": num(advantage),
                f"u{side}": num(terms.unclipped[i, side]),
                f"c{side}": num(terms.clipped[i, side]),
                f"o{side}": num(height),
            }
            run = np.array([-0.14, 0.14])
            marks.append(
                [
                    Mark("line", ratio + run, height + slope * run, "ink", width=2.5),
                    dot(ratio, height, "ratio"),
                    note(ratio, height, f"value {num(height)}, slope {num(slope)}", "ratio"),
                ]
            )
        line = LISTING.line("unclipped =" if low <= ratio <= high else "objective =")
        frames.append(Frame(_caption(ratio, low, high), "probe", values, line, {"marks": marks}))

    edges = [(low, "1−ε"), (high, "1+ε")] if 0.08 <= epsilon <= 0.9 else []
    axis = Axis(RATIO_AXIS.label, 0, 2, ticks=[(0, "0"), (1, "1"), (2, "2"), *edges])
    reach = 2.1 * settings.advantage
    panels = [
        Panel(
            "Good action, A > 0",
            curves(advantages[0], epsilon) + _batch(settings, advantages[0]),
            axis,
            Axis("", 0, reach),
            seeks=True,
        ),
        Panel(
            "Bad action, A < 0",
            curves(advantages[1], epsilon) + _batch(settings, advantages[1]),
            axis,
            Axis("", -reach, 0),
            seeks=True,
        ),
    ]
    inside, above = int((low > PROBES).sum()), int((high >= PROBES).sum())
    return Figure(
        "clip",
        "The clipped objective against the ratio, for a positive and a negative advantage",
        "chart",
        Chart(panels, stops=PROBES),
        frames,
        FORMULAS,
        LISTING.html,
        chapters=[(0, "below the band"), (inside, "inside"), (above, "above the band")],
        start=30,
        seconds=0.35,
    )


def _caption(ratio: float, low: float, high: float) -> str:
    if ratio < low:
        return (
            "Below the band, a bad action has become rare enough, so its slope is 0; a good action "
            "has moved the wrong way, and its full slope still pulls it back up."
        )
    if ratio > high:
        return (
            "Above the band, a good action has become likely enough, so its slope is 0; a bad "
            "action has moved the wrong way, and its full slope still pushes it back down."
        )
    if ratio in (low, high):
        return (
            "On the band's edge both terms are equal: one side of the corner slopes, the other is "
            "flat."
        )
    return "Inside the band clipping changes nothing: both terms are equal, and the slope is A."
