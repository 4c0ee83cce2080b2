"""Normalising advantages flips some signs, and why that does no harm."""

import operator

import numpy as np

from viz_core.algorithms.gae import normalise
from viz_core.algorithms.inputs import Floats
from viz_core.envs import hill
from viz_core.figures.chart import DASHED, Axis, Chart, Mark, Panel, dot, level, reading
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.numerals import counted, num, operand, true_sum, without_dust
from viz_core.settings import Settings, seed, slider


class NormaliseSettings(Settings):
    offset: float = slider(0.5, "The critic is too low by", -2, 2, 0.1)
    seed: int = seed()


LISTING = Listing(
    normalise,
    terms={"advantage": "advantages centred", "mean:value": "mean", "spread:delta": "std"},
)
_RULE = r"«advantage|A'» = («advantage|A» - «mean:value|\text{mean}») \,/\, «spread:delta|\text{spread}»"
FORMULAS = {
    "raw": formula(_RULE, r"«advantage|A_0» = «advantage|@before»"),
    "shifted": formula(_RULE, r"«advantage|@after» = «advantage|@before» - «mean:value|@mean»"),
    "scaled": formula(
        _RULE,
        r"«advantage|@after» = («advantage|@before» - «mean:value|@mean») \,/\, "
        r"«spread:delta|@spread»",
    ),
}
LINES = {"raw": "mean =", "shifted": "centred =", "scaled": "return"}
"""The line of source that each stage lights."""
SHIFTS = np.linspace(-2.5, 2.5, 26)


def batch(settings: NormaliseSettings) -> Floats:
    """The advantages of three episodes on the hill, as this critic would have them."""
    ledges, actions = hill.sample(0.5, 3, np.random.default_rng(settings.seed))
    times = np.arange(hill.STEPS)[:, None]
    true = hill.solve(0.5).advantages[times, ledges[:-1], actions].T.ravel()
    return np.asarray(without_dust(true + settings.offset, true))


def _one_samples_gradient(offset: float) -> tuple[Floats, Floats]:
    """Its exact mean and standard deviation, for each amount that is subtracted from the advantages."""
    exact = hill.solve(0.5)
    score = np.array([0, 1]) - exact.policy[1]  # d log π / d θ
    terms = [(exact.advantages + offset - shift) * score for shift in SHIFTS]
    mean = np.array([exact.expect(each) for each in terms]) / hill.STEPS
    mean_square = np.array([exact.expect(each**2) for each in terms]) / hill.STEPS
    return mean, np.sqrt(mean_square - mean**2)


def _captions(offset: float, mean: str, flips: int) -> tuple[str, str, str]:
    origin = "all shifted by the critic's error" if offset else "from a critic with no error"
    if flips:
        effect = f"flips {counted(flips, 'sign')} (outlined). That is harmless"
    else:
        effect = "flips no sign in this batch. It would be harmless if it did"
    return (
        "Each bar is the advantage of one action in a batch: the steps that the agent collects "
        f"before it learns. The bars are {origin}, and their mean is {mean}. Normalising brings every "
        "batch to one scale, in two moves.",
        f"First we subtract the mean, which {effect}: like any baseline, a fixed shift changes the "
        "gradient's noise but not its mean, as the flat line shows.",
        "Then we divide by their spread, or standard deviation. Rewards of any size now give bars "
        "of one size, so one learning rate suits them all. (A batch's own mean adds a small bias, "
        "which fades as batches grow.) Can one batch serve for more than one gradient step?",
    )


def _sum_texts(stage: str, raw: Floats, result: float) -> dict[str, str]:
    """The texts of one stage's sum, for the first sample."""
    if stage == "raw":
        return {"before": num(raw[0]), "mean": num(raw.mean())}
    if stage == "shifted":
        texts = true_sum(operator.sub, result, raw[0], raw.mean())
        return dict(zip(("before", "mean", "after"), texts, strict=True))
    texts = true_sum(lambda a, mean, std: (a - mean) / std, result, raw[0], raw.mean(), raw.std())
    return dict(zip(("before", "mean", "spread", "after"), texts, strict=True))


def normalising(settings: NormaliseSettings) -> Figure:
    raw = batch(settings)
    mean = raw.mean()
    final = normalise(raw)
    flipped = raw * final < 0
    gradient, noise = _one_samples_gradient(settings.offset)
    reach = 1.1 * max(np.abs(raw).max(), np.abs(final).max())
    captions = _captions(settings.offset, num(mean), int(flipped.sum()))
    stages = {"raw": raw, "shifted": raw - mean, "scaled": final}

    steps = np.arange(len(raw))
    frames = []
    for (stage, heights), caption in zip(stages.items(), captions, strict=True):
        texts = _sum_texts(stage, raw, heights[0])
        first = " → ".join(texts[slot] for slot in ("before", "after") if slot in texts)
        outlined = np.full(len(raw), np.nan)
        if stage != "raw":
            outlined[flipped] = heights[flipped]
        bars = [
            Mark("bars", steps, heights, "advantage", "advantage", opacity=0.7),
            Mark("bars", steps, outlined, "ink", "sign flipped", hollow=True),
            reading(f"action 0: {first}", "advantage"),
            reading(f"mean {texts['mean']}", "mean:value"),
        ]
        if stage == "raw":
            bars.insert(2, level(mean, "mean", "mean:value", labelled=False))
        if stage == "scaled":
            bars.append(reading(f"spread {texts['spread']}", "spread:delta"))
        shift = 0 if stage == "raw" else mean
        here = dot(shift, gradient[0], "gradient:objective", "its mean, at this stage")
        values = texts | {"mean": operand(texts["mean"])}
        show = {"marks": [bars, [here]]}
        frames.append(Frame(caption, stage, values, LISTING.line(LINES[stage]), show, stage))

    lines = [
        Mark("line", SHIFTS, gradient, "gradient:objective", "its mean", 3),
        Mark("line", SHIFTS, noise, "noise:reward", "its noise", dash=DASHED),
    ]
    panels = [
        Panel(
            "Advantages",
            [],
            Axis("action in the batch", -1, len(raw)),
            Axis("advantage A", -reach, reach),
        ),
        Panel(
            "The gradient from one action",
            lines,
            Axis("amount subtracted from every advantage"),
            Axis("size of the gradient", low=0),
        ),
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
        seconds=4,
    )
