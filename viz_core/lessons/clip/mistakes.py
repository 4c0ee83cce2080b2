"""A common mistake's objective and slope, drawn over the right ones."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.clip_mistakes import CLIP_MISTAKES, Batch, right_objective, right_slope
from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.objectives import clip_terms
from viz_core.figures.chart import DASHED, Axis, Chart, Mark, Panel, dot, moment, reading, region
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.clip import objective
from viz_core.lessons.clip.objective import TOLERANCE, ClipSettings
from viz_core.numerals import exact, num, told_apart, without_dust

RIGHT = "objective:advantage"
"""The objective's own red would read as the mistake's."""
WRONG = "wrong"
TERMS = {RIGHT if term == "objective" else term: words for term, words in objective.TERMS.items()}
OLD_PROBABILITY = 0.5
"""Only dividing the log-probabilities depends on it. A ratio of 2 is then just possible."""
PROBES = objective.PROBES[1:]
"""A ratio of 0 has no logarithm and no inverse."""
STEP = 0.005
RATIOS = np.arange(STEP / 2, 2, STEP)
REACH = 2.1
"""No axis goes further than so many times the advantage."""


class Story(NamedTuple):
    latex: str
    """What the mistaken code maximises."""
    source: str
    """A piece of the line that has the mistake."""
    harm: str


def _with_ratio(ratio: str) -> str:
    return rf"\min(r A, \text{{clip}}(r)\,A), ~~ \; r = {ratio}"


STORIES = {
    "min-before-advantage": Story(
        r"\min(\rho, \text{clip}(\rho))\,A",
        "smaller =",
        "With the minimum taken first, good actions are right, but bad ones are clipped on the "
        "wrong side.",
    ),
    "only-clipped": Story(
        r"\text{clip}(\rho)\,A",
        "return terms.clipped",
        "The clipped term alone is flat on both sides of the band, so a move too far the wrong way "
        "is not corrected.",
    ),
    "no-clip": Story(
        r"\rho A",
        "return terms.unclipped",
        "Without the clip the slope is A at every ratio, however far the policy has moved.",
    ),
    "max-for-min": Story(
        r"\max(\rho A, \text{clip}(\rho)\,A)",
        "np.maximum",
        "The maximum clips the wrong side: it gives up on a move the wrong way, and never stops one "
        "the right way.",
    ),
    "sign-flipped-twice": Story(
        r"-\min(\rho A, \text{clip}(\rho)\,A)",
        "return -terms",
        "With the sign flipped twice, the optimiser minimises the objective, and every push is "
        "reversed.",
    ),
    "ratio-inverted": Story(
        _with_ratio(r"1 / \rho"),
        "1 / batch.ratio",
        "Old over new falls as the action becomes likelier, so every push goes against the "
        "advantage.",
    ),
    "not-exponentiated": Story(
        _with_ratio(r"\text{log}\,\rho"),
        "np.log(",
        "Without exp, the code's ratio starts at 0, not at 1, so it is clipped in the wrong places.",
    ),
    "log-probs-divided": Story(
        _with_ratio(r"\text{log}\,\pi / \text{log}\,\pi_\text{old}"),
        "log_prob / batch",
        "The quotient of the logarithms falls as the action becomes likelier, so every push goes "
        f"against the advantage. The old probability is {exact(OLD_PROBABILITY)}.",
    ),
    "old-not-detached": Story(
        _with_ratio(r"\pi / \pi"),
        "old_log_prob = log_prob",
        "If the old log-probability comes from the same network, with its graph, it moves with the "
        "new one, and their gradients cancel.",
    ),
    "gradient-lost": Story(
        _with_ratio(r"\text{detach}(\rho)"),
        "np.array(",
        "A detached ratio gives the right value, so the logged loss looks healthy, but no gradient "
        "reaches the policy.",
    ),
    "broadcast": Story(
        r"\text{mean}_j \min(\rho A_j, ~~ \text{clip}(\rho)\,A_j)",
        "column =",
        "Each ratio meets every advantage, so in a batch of these two actions, the good and the bad "
        "one get the same slope.",
    ),
}
RULE = rf"«{RIGHT}|\text{{right}}» = \min(\rho A, \text{{clip}}(\rho)\,A)"


class Curves(NamedTuple):
    """Each has a row for each ratio, and a column each for the good and the bad action."""

    value: Floats
    slope: Floats
    """NaN at a corner, which has none."""


class Pair(NamedTuple):
    right: float
    wrong: float


def with_any_mistake(settings: ClipSettings) -> Figure:
    if settings.mistake in CLIP_MISTAKES:
        return _mistaken(settings)
    return objective.objective(settings)


def _mistaken(settings: ClipSettings) -> Figure:
    story = STORIES[settings.mistake]
    listing, formulas = _source_and_formulas(settings.mistake)
    panels = _panels(settings)
    right, wrong = _right_and_wrong(PROBES, settings)
    frames = []
    for i, ratio in enumerate(PROBES.tolist()):
        heights = [Pair(*each) for each in zip(right.value[i], wrong.value[i], strict=True)]
        slopes = [Pair(*each) for each in zip(right.slope[i], wrong.slope[i], strict=True)]
        marks = [_probe(ratio, pair) for pair in heights + slopes]
        caption = f"{story.harm} At ρ = {num(ratio)}, {_at_the_probe(*slopes)}."
        line = listing.line(story.source)
        name = f"ratio {num(ratio)}"
        frames.append(Frame(caption, "probe", {}, line, {"marks": marks}, name))
    title = CLIP_MISTAKES[settings.mistake].title
    return Figure(
        "clip",
        f"The objective and its slope against the ratio, right and with a mistake: {title}",
        "chart",
        Chart(panels, 4, stops=PROBES),
        frames,
        formulas,
        listing.html,
        chapters=objective.chapters(PROBES, settings.epsilon),
        start=PROBES.tolist().index(1.5),
        seconds=0.35,
    )


@cache
def _source_and_formulas(mistake: str) -> tuple[Listing, dict[str, str]]:
    listing = Listing(CLIP_MISTAKES[mistake].objective, clip_terms, terms=TERMS)
    wrong = rf"«{WRONG}|\text{{mistaken}}» = {STORIES[mistake].latex}"
    return listing, {"probe": formula(RULE, wrong)}


def _right_and_wrong(ratios: Floats, settings: ClipSettings) -> tuple[Curves, Curves]:
    mistake = CLIP_MISTAKES[settings.mistake]
    advantages = np.array([settings.advantage, -settings.advantage])
    both = np.column_stack([ratios, ratios])
    batch = Batch(both, advantages, settings.epsilon, np.log([OLD_PROBABILITY]))

    def curves(value: Callable[[Batch], Floats], slope: Callable[[Batch], Floats]) -> Curves:
        before = slope(batch._replace(ratio=both - TOLERANCE))
        after = slope(batch._replace(ratio=both + TOLERANCE))
        slopes = np.where(np.isclose(before, after), (before + after) / 2, np.nan)
        return Curves(without_dust(value(batch), settings.advantage), slopes)

    return curves(right_objective, right_slope), curves(mistake.objective, mistake.slope)


def _panels(settings: ClipSettings) -> list[Panel]:
    """The objectives of the good and the bad action, and then their slopes."""
    right, wrong = _right_and_wrong(RATIOS, settings)
    axis = objective.ratio_axis(settings.epsilon)
    size = settings.advantage
    objectives = []
    slopes = []
    for side, (kind, advantage) in enumerate((("Good", size), ("Bad", -size))):
        marks, heights = _lines(right.value[:, side], wrong.value[:, side], size, "objective")
        batch = objective.real_samples(settings, advantage)
        marks += [replace(mark, name="real samples") for mark in batch]
        title = f"{kind} action, A = {exact(advantage)}"
        objectives.append(Panel(title, marks, axis, heights, seeks=True))

        marks, heights = _lines(right.slope[:, side], wrong.slope[:, side], size, "slope")
        shaded = _shaded(right.slope[:, side], wrong.slope[:, side])
        title = f"{kind} action's slope, {'shaded where wrong' if shaded else 'right throughout'}"
        slopes.append(Panel(title, shaded + marks, axis, heights, seeks=True))
    return objectives + slopes


def _lines(right: Floats, wrong: Floats, size: float, label: str) -> tuple[list[Mark], Axis]:
    """Both curves, and an axis that holds 0 and all of them that is within reach."""
    drawn = np.concatenate([right, wrong, [0]]).clip(-REACH * size, REACH * size)
    margin = 0.15 * size
    marks = [
        Mark("line", RATIOS, right, RIGHT, "right", 7, opacity=0.6, labelled=False),
        Mark("line", RATIOS, wrong, WRONG, "mistaken", 2.6, DASHED, labelled=False),
    ]
    return marks, Axis(label, np.nanmin(drawn) - margin, np.nanmax(drawn) + margin)


def _shaded(right: Floats, wrong: Floats) -> list[Mark]:
    differs = ~np.isclose(right, wrong, equal_nan=True)
    edges = np.flatnonzero(np.diff(differs, prepend=False, append=False)) * STEP
    stretches = edges.reshape(-1, 2).tolist()
    return [region(start, end, "wrong slope", WRONG, labelled=False) for start, end in stretches]


def _texts(pair: Pair) -> list[str]:
    texts = [num(pair.right)] * 2 if math.isclose(*pair) else told_apart(*pair)
    return ["corner" if math.isnan(x) else text for x, text in zip(pair, texts, strict=True)]


def _probe(ratio: float, pair: Pair) -> list[Mark]:
    right, wrong = _texts(pair)
    marks = [moment(ratio, f"ρ = {num(ratio)}", "ratio", labelled=False)]
    if not math.isnan(pair.right):
        marks.append(dot(ratio, pair.right, RIGHT, "right at the probe"))
    if not math.isnan(pair.wrong):
        marks.append(Mark("points", [ratio], [pair.wrong], WRONG, "mistaken at the probe", 4))
    return [*marks, reading(f"right {right}", RIGHT), reading(f"mistaken {wrong}", WRONG)]


def _at_the_probe(good: Pair, bad: Pair) -> str:
    """What training does to each action at this ratio, if that is not what it should do."""
    effects = {kind: _effect(slopes) for kind, slopes in (("good", good), ("bad", bad))}
    wrong = [f"the {kind} action {effect}" for kind, effect in effects.items() if effect]
    if wrong:
        return "; ".join(wrong)
    if np.isnan([good, bad]).any():
        return "a curve has a corner"
    return "both slopes are right"


def _effect(slopes: Pair) -> str:
    if np.isnan(slopes).any() or math.isclose(*slopes):
        return ""
    if np.sign(slopes.wrong) == np.sign(slopes.right):
        harder = abs(slopes.wrong) > abs(slopes.right)
        return f"is {_push(slopes.wrong)} too {'hard' if harder else 'gently'}"
    return f"is {_push(slopes.wrong)} instead of {_push(slopes.right)}"


def _push(slope: float) -> str:
    if slope == 0:
        return "left alone"
    return "pushed up" if slope > 0 else "pushed down"
