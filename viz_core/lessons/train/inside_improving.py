"""Look inside's third stage: gradient steps move the policy, and the ratios show how far."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from viz_core.algorithms.inputs import Flags, Floats
from viz_core.figures.chart import Axis, Mark, Panel, dot, moment, reading, region
from viz_core.figures.figure import Frame
from viz_core.figures.formula import formula
from viz_core.lessons.train.inside_steps import TO_GO, Steps
from viz_core.numerals import num, percent
from viz_core.ppo.record import Inspection
from viz_core.runs.settings import TrainSettings

POINTS = 200
SINGLE_DUST = 1e-6
"""What single precision leaves of a mean that is really 0, as a share of its largest term."""
_GAIN = r"«ratio|\rho» «advantage|A»"
_LOG = r"\,\text{log}\, \pi(a|s)"
OBJECTIVES = {
    "clip": rf"\text{{min}}({_GAIN}, \text{{clip}}(«ratio|\rho») «advantage|A»)",
    "penalty": rf"({_GAIN} - \beta \,\text{{KL}})",
    "unclipped": _GAIN,
    "a2c": rf"«advantage|A» {_LOG}",
    "reinforce_baseline": rf"«advantage|A» {_LOG}",
    "reinforce": rf"«{TO_GO}|G» {_LOG}",
}
WITHOUT_A_BAND = {
    "penalty": "The KL penalty pulls them back towards 1.",
    "unclipped": "Nothing in this objective holds them near 1.",
    "a2c": "A2C never uses them: it makes this one pass, and then collects afresh.",
}
FORMULAS = {
    name: formula(
        r"«ratio|\rho» = \pi \,/\, \pi_{\text{old}}, ~~ \quad "
        rf"«objective|L» = \text{{mean of}}\; {term}",
        r"«ratio|@low \le \rho \le @high», ~~ \quad «objective|L = @objective»",
    )
    for name, term in OBJECTIVES.items()
}
OFF_SCALE = "hollow dots lie off the scale"
ONWARD = "The new policy now collects the next batch. Which of these parts really matter?"


def drawn(inspection: Inspection) -> Any:
    """The samples that this view and its link to the clip both show.

    The formula names each epoch's least and greatest ratio, so those are among them.
    """
    extremes = np.union1d(
        np.argmin(inspection.ratios, axis=1), np.argmax(inspection.ratios, axis=1)
    )
    others = np.setdiff1d(np.arange(len(inspection.advantages)), extremes)
    room = np.clip(POINTS - len(extremes), 0, len(others))
    return np.union1d(extremes, others[np.linspace(0, len(others) - 1, room).astype(int)])


def _is_outlier(inspection: Inspection) -> Flags:
    """The few samples whose scores are so large that an axis for them would squash the rest."""
    sizes = np.abs(inspection.advantages)
    usual = np.quantile(sizes, 0.9)
    return np.asarray((sizes > 3 * usual) & (usual > 0))


def _followed(steps: Steps) -> int:
    """The step that stays in view: the one whose ratio ends furthest from 1, outliers aside."""
    moves = np.abs(steps.inspection.ratios[-1] - 1)
    return int(np.where(_is_outlier(steps.inspection), -1, moves)[steps.samples].argmax())


def _score_range(steps: Steps) -> tuple[float, float]:
    inspection = steps.inspection
    shown = drawn(inspection)
    usual = shown[~_is_outlier(inspection)[shown]]
    scores = inspection.advantages[[*usual, steps.samples[_followed(steps)]]]
    tall = 1.1 * float(np.abs(scores).max()) or 1
    low = -tall if scores.min() < 0 else -0.05 * tall
    high = tall if scores.max() >= 0 else 0.05 * tall
    return low, high


def _is_normalised(settings: TrainSettings) -> bool:
    return settings.normalises("batch") or settings.normalises("minibatch")


def panel(steps: Steps) -> Panel:
    inspection, settings = steps.inspection, steps.settings
    shown = drawn(inspection)
    epsilon = settings.epsilon
    farthest = float(np.abs(np.array(inspection.ratios) - 1).max())
    reach = max(0.05 if settings.is_reinforce else 1.5 * epsilon, 1.1 * farthest)
    low, high = _score_range(steps)
    marks = [moment(1, "ρ = 1", labelled=False)]
    if settings.objective == "clip":
        marks.insert(0, region(1 - epsilon, 1 + epsilon, "1 ± ε", "accent"))
    return Panel(
        "3 · Improve the policy",
        marks,
        Axis(f"ratio ρ, for {len(shown)} samples", max(0, 1 - reach), 1 + reach),
        Axis(f"normalised {steps.score}" if _is_normalised(settings) else steps.score, low, high),
        "ratio",
    )


def _before(ratios: Floats, settings: TrainSettings) -> str:
    scaled = " and their advantages normalised" if _is_normalised(settings) else ""
    pooled = (
        f"All {len(ratios):,} steps are pooled{scaled}. A ratio is an action's probability now, "
        "over its old one. Nothing has moved yet, so every ratio is 1."
    )
    if settings.normalises("minibatch"):
        pooled += " In training, each minibatch of two or more is normalised by itself."
    if settings.objective == "a2c":
        pooled += " A2C weighs each A by log π, so a positive A can make L negative."
    return pooled


def _after(epoch: int, ratios: Floats, settings: TrainSettings) -> str:
    if settings.is_reinforce:
        return (
            "REINFORCE takes one gradient step, and throws the episodes away. It never uses the "
            "ratios, which only show how far that step went."
        )
    moved = f"Epoch {epoch} moves the policy, and with it the ratios"
    if settings.objective == "clip":
        outside = percent((np.abs(ratios - 1) > settings.epsilon).mean())
        return f"{moved}: {outside} of all {len(ratios):,} are now outside 1 ± ε."
    return f"{moved}. {WITHOUT_A_BAND[settings.objective]}"


def frames(steps: Steps, scored: list[list[Mark]]) -> Iterator[Frame]:
    """`scored` has the marks that scoring left in the first two panels."""
    inspection, settings = steps.inspection, steps.settings
    shown = drawn(inspection)
    advantages = inspection.advantages[shown]
    dust = SINGLE_DUST * np.abs(inspection.advantages).max()
    on_scale = advantages.clip(*_score_range(steps))
    beyond = on_scale != advantages
    t = _followed(steps)
    sample = steps.samples[t]
    waiting = "objective = (log_prob" if settings.is_reinforce else "ratio = log_ratio.exp()"
    for epoch, (ratios, parts) in enumerate(zip(inspection.ratios, inspection.parts, strict=True)):
        caption = _after(epoch, ratios, settings) if epoch else _before(ratios, settings)
        name = f"epoch {epoch}"
        if epoch == len(inspection.ratios) - 1:
            name = "last epoch"
            caption += f" {ONWARD}"
        values = {
            "low": num(ratios.min()),
            "high": num(ratios.max()),
            "objective": num(parts.objective if abs(parts.objective) > dust else 0),
        }
        points = Mark("points", ratios[shown], advantages, "ratio", "sample", 3.2, opacity=0.6)
        place = ratios[sample], inspection.advantages[sample]
        own = [
            dot(*place, "accent", "the step shown", labelled=False),
            reading(f"the large dot is step {t}", "accent"),
        ]
        if beyond.any():
            edge = ratios[shown][beyond], on_scale[beyond]
            own.insert(
                0, Mark("points", *edge, "ratio", OFF_SCALE, 3.2, hollow=True, labelled=False)
            )
            own.append(reading(OFF_SCALE, "ratio"))
        line = steps.source.line("optimizer.step()" if epoch else waiting)
        show = {"panel": 2, "step": t, "scored": 0, "marks": [*scored, [points, *own]]}
        yield Frame(caption, "epoch", values, line, show | {"ratio": num(ratios[sample])}, name)
