"""PPO's clipped objective for a positive and a negative advantage, with a probe."""

from dataclasses import replace

import numpy as np

from viz_core.algorithms.clip_mistakes import CLIP_MISTAKES
from viz_core.algorithms.inputs import Floats, numbers
from viz_core.algorithms.objectives import clip_slope, clip_terms
from viz_core.errors import Refusal
from viz_core.figures.chart import (
    DASHED,
    DOTTED,
    Axis,
    Chart,
    Mark,
    Panel,
    dot,
    moment,
    note,
    reading,
    region,
)
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.mistakes import mistake_choice
from viz_core.numerals import counted, exact, num, percent
from viz_core.settings import Settings, slider, text


class ClipSettings(Settings):
    epsilon: float = slider(0.2, "Clip ε", 0, 1, 0.01)
    advantage: float = slider(1.0, "Size of the advantage |A|", 0.1, 3, 0.1)
    mistake: str = mistake_choice(CLIP_MISTAKES)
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
RATIO_AXIS = Axis("ratio ρ = new probability / old probability", 0, 2)
OLD_PROBABILITY = 0.4
"""Only an example, to say what a ratio means. The objective does not depend on it."""
TOLERANCE = 1e-9
"""A ratio this near to an edge of the band is on it. In floats, 1 − 0.7 is not quite 0.3."""
OPENING = (
    f"The old policy gave two actions a {percent(OLD_PROBABILITY)} chance each; one turned out good "
    "and one bad. Training climbs the thick line, the objective L, from ρ = 1. The clip makes it "
    "flat once the ratio ρ has moved by ε in the helpful direction, out of the grey band. Step both "
    "ways to try every ratio."
)
CLOSING = "So no action gains by leaving the band."
OTHER_SIDE = "Go back below it to see the bad action go flat."
CAPTIONS = {
    "below": "Below the band, a bad action has become rare enough, so its slope is 0; a good "
    "action has moved the wrong way, and its full slope would pull it back up.",
    "lower edge": "On the band's lower edge both terms are equal. The bad action is at its corner: "
    "flat to the left, and sloping to the right.",
    "inside": "Inside the band clipping changes nothing. Each slope shows which way training would "
    "push from here: the good action's probability up, and the bad one's down.",
    "upper edge": "On the band's upper edge both terms are equal. The good action is at its "
    "corner: sloping to the left, and flat to the right.",
    "both edges": "With ε = 0 both are at a corner.",
    "above": "Above the band, a good action has become likely enough, so its slope is 0; a bad "
    "action has moved the wrong way, and its full slope would push it back down.",
}


def slope(ratio: Floats, advantage: Floats | float, epsilon: float) -> Floats:
    """The slope that training uses, in which every corner counts as inside the band."""
    return np.asarray(clip_slope(ratio, advantage, epsilon + TOLERANCE))


def curves(advantage: float, epsilon: float, top: float = 2.0) -> list[Mark]:
    """The classic figure: green unclipped, blue clipped, red minimum, and the flat region."""
    ratios = np.array([0, 1 - epsilon, 1 + epsilon, top])
    terms = clip_terms(ratios, advantage, epsilon)
    start, end = (1 + epsilon, top) if advantage > 0 else (0, 1 - epsilon)
    return [
        region(start, end, "zero gradient", "flat:objective"),
        Mark("line", ratios, terms.objective, "objective", "minimum", 7, opacity=0.75),
        Mark("line", ratios, terms.unclipped, "unclipped", "unclipped", 2.4, DASHED),
        Mark("line", ratios, terms.clipped, "clipped", "clipped", 2.6, DOTTED),
    ]


def samples(ratios: Floats, heights: Floats, advantages: Floats, size: float = 4.5) -> list[Mark]:
    """Good actions as filled points, bad ones as rings."""
    good = advantages > 0
    return [
        Mark(
            "points",
            ratios[good],
            heights[good],
            "ratio:advantage",
            "good action",
            size,
            opacity=0.85,
        ),
        Mark(
            "points", ratios[~good], heights[~good], "ratio", "bad action", size - 0.5, hollow=True
        ),
    ]


def encode_points(ratios: Floats, advantages: Floats) -> str:
    return "_".join(f"{signed:.4g}" for signed in np.copysign(ratios, advantages))


def real_samples(settings: ClipSettings, advantage: float) -> list[Mark]:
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
    flat = int((slope(ratios, advantage, settings.epsilon) == 0).sum())
    name = f"{counted(len(ratios), 'real sample')}, {num(flat)} with no gradient"
    if hidden := int((ratios > PROBES[-1]).sum()):
        name += f", {num(hidden)} off the chart"
    return [Mark("points", ratios, heights, "ink", name, 5, opacity=0.6, hollow=True)]


def _place(ratio: float, epsilon: float) -> str:
    """Where a ratio stands against the band. No ratio is below 0, so that is never an edge."""
    past_the_edge = abs(ratio - 1) - epsilon
    if past_the_edge > TOLERANCE:
        return "below" if ratio < 1 else "above"
    if past_the_edge < -TOLERANCE or ratio == 0:
        return "inside"
    if ratio == 1:
        return "both edges"
    return "lower edge" if ratio < 1 else "upper edge"


def _caption(ratio: float, epsilon: float) -> str:
    place = _place(ratio, epsilon)
    if ratio == 1:
        return OPENING if place == "inside" else f"{OPENING} {CAPTIONS[place]}"
    before, after = _probabilities(ratio)
    caption = f"Suppose that ρ = {num(ratio)}, so {before} has become {after}. {CAPTIONS[place]}"
    if ratio < PROBES[-1]:
        return caption
    return f"{caption} {CLOSING} {OTHER_SIDE}" if place == "above" else f"{caption} {CLOSING}"


def _probabilities(ratio: float) -> tuple[str, str]:
    return percent(OLD_PROBABILITY), percent(OLD_PROBABILITY * ratio)


def ratio_axis(epsilon: float) -> Axis:
    edges = [(1 - epsilon, "1−ε"), (1 + epsilon, "1+ε")] if 0.08 <= epsilon <= 0.9 else []
    return replace(RATIO_AXIS, ticks=[(0, "0"), (1, "1"), (2, "2"), *edges])


def chapters(ratios: Floats, epsilon: float) -> list[tuple[int, str]]:
    places = [_place(ratio, epsilon) for ratio in ratios]
    found = [(0, "below the band")] if "below" in places else []
    found.append((places.count("below"), "inside"))
    if "above" in places:
        found.append((places.index("above"), "above the band"))
    return found


def _probes(advantage: float, epsilon: float) -> list[tuple[list[str], list[Mark]]]:
    terms = np.transpose(clip_terms(PROBES, advantage, epsilon)).tolist()
    either_side = np.add.outer(PROBES, [-3 * TOLERANCE, 3 * TOLERANCE]).clip(0)
    slopes = slope(either_side, advantage, epsilon).tolist()
    each = zip(PROBES.tolist(), terms, slopes, strict=True)
    return [_probe(ratio, advantage, heights, *sides) for ratio, heights, sides in each]


def _probe(
    ratio: float, advantage: float, terms: list[float], left: float, right: float
) -> tuple[list[str], list[Mark]]:
    """The texts of the unclipped term, the clipped one and their minimum; and the probe's marks."""
    texts = [num(term) for term in terms]
    height = terms[-1]
    slopes = (
        f"slope {num(left)}" if left == right else f"corner: slope {num(left)}, then {num(right)}"
    )
    half_width = 0.14
    tangent_x = np.array([ratio - half_width, ratio, ratio + half_width])
    tangent_y = np.array([height - half_width * left, height, height + half_width * right])
    before, after = _probabilities(ratio)
    marks = [
        moment(ratio, f"ρ = {num(ratio)}: {before} → {after}", "ratio"),
        Mark("line", tangent_x, tangent_y, "ink", "slope", 2.5),
        dot(ratio, height, "objective", "minimum at the probe"),
        note(ratio, height, slopes, "objective"),
        reading(f"unclipped {texts[0]}", "unclipped"),
        reading(f"clipped {texts[1]}", "clipped"),
        reading(f"objective {texts[2]}", "objective"),
    ]
    return texts, marks


def objective(settings: ClipSettings) -> Figure:
    epsilon = settings.epsilon
    size = settings.advantage
    places = [_place(ratio, epsilon) for ratio in PROBES]
    probes = {advantage: _probes(advantage, epsilon) for advantage in (size, -size)}
    frames = []
    for i, (ratio, place) in enumerate(zip(PROBES.tolist(), places, strict=True)):
        values = {"ratio": num(ratio)}
        marks = []
        for side, advantage in enumerate(probes):
            texts, probe = probes[advantage][i]
            values |= zip((f"u{side}", f"c{side}", f"o{side}"), texts, strict=True)
            values[f"a{side}"] = exact(advantage)
            marks.append(probe)
        line = LISTING.line("objective =" if place in ("below", "above") else "unclipped =")
        name = f"ratio {values['ratio']}"
        frames.append(
            Frame(_caption(ratio, epsilon), "probe", values, line, {"marks": marks}, name)
        )

    axis = ratio_axis(epsilon)

    def panel(kind: str, advantage: float) -> Panel:
        flat, *lines = curves(advantage, epsilon)
        marks = [region(1 - epsilon, 1 + epsilon, "band"), flat]
        marks += [replace(line, labelled=False) for line in lines]  # the readings name them
        marks += real_samples(settings, advantage)
        heights = Axis("objective L", min(0, 2.1 * advantage), max(0, 2.1 * advantage))
        return Panel(f"{kind} action, A = {exact(advantage)}", marks, axis, heights, seeks=True)

    return Figure(
        "clip",
        "The clipped objective against the ratio, for a positive and a negative advantage",
        "chart",
        Chart([panel("Good", size), panel("Bad", -size)], stops=PROBES),
        frames,
        FORMULAS,
        LISTING.html,
        chapters=chapters(PROBES, epsilon),
        start=PROBES.tolist().index(1),
        seconds=0.35,
    )
