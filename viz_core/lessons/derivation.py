"""From the on-policy gradient to PPO's surrogate, with each step's cost measured exactly."""

from functools import cache

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.experiments.surrogate import gains, gradients, solved
from viz_core.lessons.chart import DASHED, DOTTED, Axis, Chart, Mark, Panel, dot, moment
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.numerals import num
from viz_core.lessons.working import Listing, formula
from viz_core.settings import Settings, slider


class DerivationSettings(Settings):
    move: float = slider(-1.0, "How far the policy has moved", -3, 3, 0.1)


THETAS = np.linspace(-3, 3, 61)
LISTING = Listing(
    gradients, terms={"ratio": "ratio", "delta": "state_ratio", "advantage": "advantages"}
)
_RESULT = r"= @value ~~ \qquad \text{true gradient:}\; @truth"
_SCORE = r"\,\nabla\log\pi\,]"
STEPS = (
    (
        r"\nabla J = \text{E}_{\pi}[\,«advantage|A^{\pi}»" + _SCORE,
        "on_policy =",
        "The policy gradient is a mean over the current policy's own samples, so every gradient "
        "step would need a fresh batch.",
    ),
    (
        r"\nabla J = \text{E}_{\text{old}}[\,«ratio|\frac{p_{\pi}(\tau)}{p_{\text{old}}(\tau)}»"
        r"\,«advantage|A^{\pi}»" + _SCORE,
        "ratio, state_ratio =",
        "Weighting each old trajectory τ by how likely it is now lets old samples serve. That is "
        "exact, but a product of many ratios has a large variance.",
    ),
    (
        r"\nabla J = \text{E}_{\text{old}}[\,«delta|\frac{d_{\pi}(s)}{d_{\text{old}}(s)}»"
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
        r"\nabla J \approx \nabla\,«objective|\text{E}_{\text{old}}[\,\rho\,A^{\text{old}}\,]»",
        "return",
        "That is the gradient of the surrogate E[ρA]. It is right at the old policy and drifts "
        "away from there, which is why PPO keeps the policy close and then collects afresh.",
    ),
)
FORMULAS = {str(i): formula(latex, _RESULT) for i, (latex, _, _) in enumerate(STEPS)}
NOTES = """
The numbers are exact, for a small task: ten steps on a hill of five ledges. Each step pays the
ledge's height, climbing costs 0.3, and one move in five slips the other way. The policy has one
parameter θ, and climbs with probability sigmoid(θ); the old policy has θ = 0.

PPO reuses one fresh batch for a few epochs and then throws it away. The ratio only corrects for
the small drift within those epochs, so PPO is still classed as on-policy.
"""


def _at(theta: float) -> Floats:
    old, new = solved(0), solved(theta)
    return np.array([*gradients(old, new), *gains(old, new)])


@cache
def _curves() -> Floats:
    return np.transpose([_at(theta) for theta in THETAS])


def to_ppo(settings: DerivationSettings) -> Figure:
    curves, here, frames = _curves(), _at(settings.move), []
    for i, (row, (_, line, caption)) in enumerate(zip((0, 1, 1, 2, 3, 3), STEPS, strict=True)):
        marks = [
            [
                Mark("line", THETAS, curves[row], "objective", dash=DASHED, width=3),
                dot(settings.move, here[row], "objective"),
            ],
            [
                Mark("line", THETAS, curves[5], "objective", dash=DASHED, width=3),
                dot(settings.move, here[5], "objective"),
            ]
            * (i == 5),
        ]
        values = {"value": num(here[row]), "truth": num(here[0])}
        frames.append(Frame(caption, str(i), values, LISTING.line(f" {line}"), {"marks": marks}))

    def panel(title: str, true: int, other: int, name: str) -> Panel:
        marks = [
            moment(0, "old policy"),
            Mark("line", THETAS, curves[true], "value", "true", 5, opacity=0.6),
            Mark("line", [], [], "objective", name, 3, DASHED),
            Mark("line", THETAS, curves[other], "faint", width=1, dash=DOTTED),
            dot(settings.move, here[true], "value"),
        ]
        return Panel(title, marks, Axis("θ − θ_{old}"))

    panels = [
        panel("Gradient", 0, 3, "this step's formula"),
        panel("Gain in return", 4, 5, "surrogate"),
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
