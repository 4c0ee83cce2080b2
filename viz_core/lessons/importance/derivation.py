"""From the on-policy gradient to PPO's surrogate, with each step's cost measured exactly."""

from functools import cache
from typing import Any

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.figures.chart import DASHED, DOTTED, Axis, Chart, Mark, Panel, dot, moment, note
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.importance.surrogate import Gradients, gains, gradients, solved
from viz_core.numerals import num
from viz_core.settings import Settings, slider


class DerivationSettings(Settings):
    move: float = slider(-1.0, "How far the policy has moved", -3, 3, 0.1)


THETAS = np.linspace(-3, 3, 61)
LISTING = Listing(
    gradients, terms={"ratio": "ratio", "states:delta": "state_ratio", "advantage": "advantages"}
)
_RESULT = r"= «objective|@value» ~~ \qquad \text{true gradient:}\; «truth:value|@truth»"
_SCORE = r"\,\nabla\log\pi\,]"
STEPS = (
    (
        r"\nabla J = \text{E}_{\pi}[\,«advantage|A^{\pi}»" + _SCORE,
        "on_policy =",
        "The policy gradient is a mean over the current policy's own samples, so every gradient "
        "step would need a fresh batch.",
    ),
    (
        r"\nabla J = \text{E}_{\text{old}}[\,«paths:ratio|\frac{p_{\pi}(\tau)}{p_{\text{old}}(\tau)}»"
        r"\,«advantage|A^{\pi}»" + _SCORE,
        "ratio = new",
        "Weighting each old trajectory τ by how likely it is now lets old samples serve. That is "
        "exact, but a product of many ratios can have a large variance.",
    ),
    (
        r"\nabla J = \text{E}_{\text{old}}[\,«states:delta|\frac{d_{\pi}(s)}{d_{\text{old}}(s)}»"
        r"\,«ratio|\frac{\pi(a|s)}{\pi_{\text{old}}(a|s)}»"
        r"\,«advantage|A^{\pi}»" + _SCORE,
        "reweighted =",
        "Per step, the weight splits into a state ratio and an action ratio. Still exact, but "
        "outside a toy task nobody knows the state ratio.",
    ),
    (
        r"\nabla J \approx \text{E}_{\text{old}}[\,«ratio|\rho»"
        r"\,«advantage|A^{\pi}»" + _SCORE,
        "same_states =",
        "Approximation 1: drop the state ratio, as if the new policy visited the same states as "
        "the old.",
    ),
    (
        r"\nabla J \approx \text{E}_{\text{old}}[\,«ratio|\rho»\,«advantage|A^{\text{old}}»"
        + _SCORE,
        "surrogate =",
        "Approximation 2: use the old policy's advantages, the only ones that the batch can "
        "estimate.",
    ),
    (
        r"\nabla J \approx \nabla\,«surrogate:objective|\text{E}_{\text{old}}[\,\rho\,A^{\text{old}}\,]»",
        "return",
        "That is the gradient of the surrogate E[ρA]. It is right at the old policy and drifts "
        "away from there, which is why PPO keeps the policy close and then collects afresh.",
    ),
)
TRUE_GRADIENT, REWEIGHTED, SAME_STATES, SURROGATE, TRUE_GAIN, PROMISE = range(6)
ROWS = (TRUE_GRADIENT, REWEIGHTED, REWEIGHTED, SAME_STATES, SURROGATE, SURROGATE)
"""Which of the exact quantities each step's formula works out to."""
FORMULAS = {str(i): formula(latex, _RESULT) for i, (latex, _, _) in enumerate(STEPS)}
NOTES = """
The numbers are exact, for a small task: ten steps on a hill of five ledges. Each step pays the
ledge's height, climbing costs 0.3, and one move in five slips the other way. The policy has one
parameter θ, and climbs with probability sigmoid(θ); the old policy has θ = 0.

PPO reuses one fresh batch for a few epochs and then throws it away. The ratio only corrects for
the small drift within those epochs, so PPO is still classed as on-policy.
"""


def _quantities(theta: float) -> Floats:
    old = solved(0)
    new = solved(theta)
    return np.array([*gradients(old, new), *gains(old, new)])


@cache
def _curves() -> Floats:
    return np.transpose([_quantities(theta) for theta in THETAS])


def _cost(move: float, before: str, after: str) -> str:
    """What an approximation does to the gradient at this move."""
    if move == 0:
        return "The policy has not moved, so this changes nothing."
    if before == after:
        return "Here the change is too small to show."
    return f"Here that turns {before} into {after}."


def to_ppo(settings: DerivationSettings) -> Figure:
    move = settings.move
    curves = _curves()
    here = _quantities(move)
    top = curves[: len(Gradients._fields)].max()
    frames: list[Frame] = []
    for i, (row, (_, line, caption)) in enumerate(zip(ROWS, STEPS, strict=True)):
        values = {"value": num(here[row]), "truth": num(here[TRUE_GRADIENT])}
        if caption.startswith("Approximation"):
            caption += " " + _cost(move, frames[-1].values["value"], values["value"])
        gradient = [
            Mark("line", THETAS, curves[row], "objective", "this step's formula", 3, DASHED),
            dot(move, here[row], "objective", "this step's formula, here"),
            note(THETAS[-1], 0.85 * top, f"true {values['truth']}", "truth:value"),
            note(THETAS[-1], 0.7 * top, f"formula {values['value']}", "objective"),
        ]
        gain = []
        if i == len(STEPS) - 1:
            gain = [
                Mark(
                    "line", THETAS, curves[PROMISE], "surrogate:objective", "surrogate", 3, DASHED
                ),
                dot(move, here[PROMISE], "surrogate:objective", "surrogate, here"),
            ]
        show = {"marks": [gradient, gain]}
        name = {0: "true gradient", len(STEPS) - 1: "surrogate"}.get(i, "")
        frames.append(Frame(caption, str(i), values, LISTING.line(f" {line}"), show, name))

    def panel(title: str, true: int, term: str, last: int, key: Mark) -> Panel:
        faint: dict[str, Any] = {"width": 1, "dash": DOTTED, "labelled": False}
        marks = [
            moment(0, "old policy"),
            Mark("line", THETAS, curves[true], term, "true", 5, opacity=0.6),
            key,
            Mark("line", THETAS, curves[last], "faint", "after both approximations", **faint),
            dot(move, here[true], term, "true, here", labelled=False),
        ]
        drawn = curves[true : last + 1]
        above_the_curves = drawn.max() + 0.2 * np.ptp(drawn)
        return Panel(title, marks, Axis("θ − θ_{old}"), Axis(high=above_the_curves))

    this_step = Mark("line", [], [], "objective", "this step's formula", 3, DASHED)
    surrogate = Mark("line", [], [], "surrogate:objective", "surrogate", 3, DASHED)
    panels = [
        panel("Gradient", TRUE_GRADIENT, "truth:value", SURROGATE, this_step),
        panel("Gain in return", TRUE_GAIN, "gain:value", PROMISE, surrogate),
    ]
    return Figure(
        "derivation",
        "The true policy gradient and each approximation to it, against the policy's move",
        "chart",
        Chart(panels),
        frames,
        FORMULAS,
        LISTING.html,
        chapters=[(0, "exact"), (3, "approximation 1"), (4, "approximation 2")],
        seconds=5,
    )
