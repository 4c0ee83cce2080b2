"""From the on-policy gradient to PPO's surrogate, with each step's cost measured exactly."""

from functools import cache

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.figures.chart import DASHED, Axis, Chart, Mark, Panel, dot, moment, reading
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.importance.surrogate import gains, gradients, solved
from viz_core.numerals import num
from viz_core.settings import Settings, slider


class DerivationSettings(Settings):
    move: float = slider(-1.0, "Move from the old policy", -3, 3, 0.1)


THETAS = np.linspace(-3, 3, 61)
SURROGATE_TERM = "surrogate:objective"
MOVE_AXIS = Axis("move from the old policy (to the right, it climbs more often)")
LISTING = Listing(
    gradients, terms={"ratio": "ratio", "states:delta": "state_ratio", "advantage": "advantages"}
)
_RESULT = r"= «objective|@value» ~~ \qquad \text{true gradient:}\; «truth:value|@truth»"
_SCORE = r"\,\nabla\,\text{log}\,\pi\,]"
STEPS = (
    (
        r"\text{gradient} = \text{E}_{\text{new}}[\,«advantage|A^{\text{new}}»" + _SCORE,
        "on_policy =",
        "An agent on a hill climbed half of the time under its old policy, and the slider moves it "
        "to a new one. The true gradient is a mean over the new policy's own actions, so every "
        "gradient step would need fresh episodes.",
    ),
    (
        r"\text{gradient} = \text{E}_{\text{old}}[\,"
        r"«paths:ratio|\frac{\text{new chance of episode}}{\text{old chance of episode}}»"
        r"\,«advantage|A^{\text{new}}»" + _SCORE,
        "ratio = new",
        "Old episodes can serve, if each is weighted by how much likelier the new policy makes it. "
        "That is exact, but the weight is a product of one ratio for each action, and can be very "
        "noisy.",
    ),
    (
        r"\text{gradient} = \text{E}_{\text{old}}[\,"
        r"«states:delta|\frac{\text{new visits}}{\text{old visits}}»"
        r"\,«ratio|\frac{\pi(a|s)}{\pi_{\text{old}}(a|s)}»"
        r"\,«advantage|A^{\text{new}}»" + _SCORE,
        "reweighted =",
        "For a single step the weight is two ratios, new over old: of how often the agent visits "
        "the state, and of how likely it is to take the action. That is still exact, but outside a "
        "toy task nobody knows the first.",
    ),
    (
        r"\text{gradient} \approx \text{E}_{\text{old}}[\,«ratio|\rho»"
        r"\,«advantage|A^{\text{new}}»" + _SCORE,
        "same_states =",
        "Approximation 1: keep only the action's ratio, ρ, as if the new policy visited the same "
        "states as the old.",
    ),
    (
        r"\text{gradient} \approx \text{E}_{\text{old}}[\,«ratio|\rho»\,«advantage|A^{\text{old}}»"
        + _SCORE,
        "surrogate =",
        "Approximation 2: use the old policy's advantages, the only ones that the old "
        "episodes can estimate.",
    ),
    (
        r"\text{gradient} \approx \nabla\,"
        r"«surrogate:objective|\text{E}_{\text{old}}[\,\rho\,A^{\text{old}}\,]»",
        "return",
        "What is left is the gradient of the mean of ρA, a stand-in for the gain in return that is "
        "called the surrogate. It is right at the old policy and drifts away from there, so the new "
        "policy must stay close. What can keep it close?",
    ),
)
TRUE_GRADIENT, REWEIGHTED, SAME_STATES, SURROGATE, TRUE_GAIN, PROMISE = range(6)
ROWS = (TRUE_GRADIENT, REWEIGHTED, REWEIGHTED, SAME_STATES, SURROGATE, SURROGATE)
"""Which of the exact quantities each step's formula works out to."""
FORMULAS = {str(i): formula(latex, _RESULT) for i, (latex, _, _) in enumerate(STEPS)}
NOTES = """
The numbers are exact, for a small task: ten steps on a hill of five ledges. Each step pays the
ledge's height, climbing costs 0.3, and one move in five slips the other way. The policy has one
parameter θ, and climbs with probability sigmoid(θ); the old policy has θ = 0, and the
slider sets that of the new one.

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
    frames: list[Frame] = []
    for i, (row, (_, line, caption)) in enumerate(zip(ROWS, STEPS, strict=True)):
        values = {"value": num(here[row]), "truth": num(here[TRUE_GRADIENT])}
        if caption.startswith("Approximation"):
            caption += " " + _cost(move, frames[-1].values["value"], values["value"])
        gradient = [
            Mark("line", THETAS, curves[row], "objective", "this step's formula", 3, DASHED),
            dot(move, here[row], "objective", "this step's formula, here"),
            reading(f"true {values['truth']}", "truth:value"),
            reading(f"formula below {values['value']}", "objective"),
        ]
        gain = [reading(f"true {num(here[TRUE_GAIN])}", "gain:value")]
        if i == len(STEPS) - 1:
            gain += [
                Mark("line", THETAS, curves[PROMISE], SURROGATE_TERM, "surrogate", 3, DASHED),
                dot(move, here[PROMISE], SURROGATE_TERM, "surrogate, here"),
                reading(f"the surrogate promises {num(here[PROMISE])}", SURROGATE_TERM),
            ]
        show = {"marks": [gradient, gain]}
        name = {0: "true gradient", len(STEPS) - 1: "surrogate"}.get(i, "")
        frames.append(Frame(caption, str(i), values, LISTING.line(f" {line}"), show, name))

    def panel(title: str, height: str, true: int, last: int, term: str, guess: str) -> Panel:
        """Its axis holds every curve from the `true` one to the `last`, whichever is shown."""
        marks = [
            moment(0, "old policy"),
            moment(move, "new policy", "policy"),
            Mark("line", THETAS, curves[true], term, "true", 5, opacity=0.6, labelled=False),
            Mark("line", [], [], guess, "approximation", 3, DASHED, labelled=False),
            dot(move, here[true], term, "true, here", labelled=False),
        ]
        drawn = curves[true : last + 1]
        margin = 0.1 * np.ptp(drawn)
        heights = Axis(height, drawn.min() - margin, drawn.max() + margin)
        return Panel(title, marks, MOVE_AXIS, heights)

    panels = [
        panel(
            "Which way is better?",
            "policy gradient",
            TRUE_GRADIENT,
            SURROGATE,
            "truth:value",
            "objective",
        ),
        panel(
            "What the move gains",
            "gain in return",
            TRUE_GAIN,
            PROMISE,
            "gain:value",
            SURROGATE_TERM,
        ),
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
