"""From the on-policy gradient to PPO's surrogate, with each step's cost measured exactly."""

from functools import cache

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.figures.chart import DASHED, DOTTED, Axis, Chart, Mark, Panel, dot, moment, reading
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.importance.surrogate import ICE_COST, gains, gradients, solved
from viz_core.numerals import num
from viz_core.settings import Settings, choice, slider


class DerivationSettings(Settings):
    move: float = slider(-1.0, "Move from the old policy", -3, 3, 0.1)
    top: str = choice("dry", "The hill's top", {"dry": "Dry: pays most", "icy": "Icy: pays little"})


THETAS = np.linspace(-3, 3, 61)
SURROGATE_TERM = "surrogate:objective"
MOVE_AXIS = Axis(
    "move from the old policy (to the right, it climbs more often)",
    ticks=[(0, "old policy"), *((move, num(move)) for move in (-3, -2, -1, 1, 2, 3))],
)
LISTING = Listing(
    gradients, terms={"ratio": "ratio", "states:delta": "state_ratio", "advantage": "advantages"}
)
_RESULT = r"= «objective|@value» ~~ \qquad \text{true gradient:}\; «truth:value|@truth»"
_SCORE = r"\,\nabla\,\text{log}\,\pi\,]"
_SURROGATE = (
    r"\text{gradient} \approx \nabla\,"
    r"«surrogate:objective|\text{E}_{\text{old}}[\,\rho\,A^{\text{old}}\,]»"
)
STEPS = (
    (
        r"\text{gradient} = \text{E}_{\text{new}}[\,«advantage|A^{\text{new}}»" + _SCORE,
        "on_policy =",
        "An agent on a hill climbed half of the time under its old policy, and the slider moves it "
        "to a new one. The dashed line is the formula, so far the true gradient. It is a mean over "
        "the new policy's own actions, so every gradient step would need fresh episodes.",
    ),
    (
        r"\text{gradient} = \text{E}_{\text{old}}[\,"
        r"«paths:ratio|\frac{\text{new chance of episode}}{\text{old chance of episode}}»"
        r"\,«advantage|A^{\text{new}}»" + _SCORE,
        "ratio = new",
        "Old episodes can serve, if each is weighted by how much likelier the new policy makes it. "
        "That is exact, so the dashed line stays on the true one. But the weight is a product of one "
        "ratio for each action, and can be very noisy.",
    ),
    (
        r"\text{gradient} = \text{E}_{\text{old}}[\,"
        r"«states:delta|\frac{\text{new visits}}{\text{old visits}}»"
        r"\,«ratio|\frac{\pi(a|s)}{\pi_{\text{old}}(a|s)}»"
        r"\,«advantage|A^{\text{new}}»" + _SCORE,
        "reweighted =",
        "For a single step the weight is two ratios, new over old: of how often the agent visits "
        "the state, and of how likely it is to take the action. The lines still agree, but outside "
        "a toy task nobody knows the first ratio.",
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
        _SURROGATE,
        "return",
        "By the chain rule, ρ ∇log π is ∇ρ. So what is left is the gradient of the mean of ρA. That "
        "mean is called the surrogate, because it stands in for the gain in return.",
    ),
    (
        _SURROGATE,
        "return",
        "The surrogate can be trusted only near the old policy. {far} So the new policy must stay "
        "close. What can keep it close?",
    ),
)
TRUE_GRADIENT, REWEIGHTED, SAME_STATES, SURROGATE, TRUE_GAIN, PROMISE = range(6)
ROWS = (TRUE_GRADIENT, REWEIGHTED, REWEIGHTED, SAME_STATES, SURROGATE, SURROGATE, SURROGATE)
"""Which of the exact quantities each step's formula works out to."""
FORMULAS = {str(i): formula(latex, _RESULT) for i, (latex, _, _) in enumerate(STEPS)}
NOTES = f"""
The numbers are exact, for a small task: ten steps on a hill of five ledges. Each step pays the
ledge's height, climbing costs 0.3, and one move in five slips the other way. If the top ledge is icy,
each step there costs {num(ICE_COST)} more. The policy has one parameter θ, and climbs with probability
sigmoid(θ); the old policy has θ = 0, and the slider sets that of the new one.

PPO reuses one fresh batch for a few epochs and then throws it away. The ratio only corrects for
the small drift within those epochs, so PPO is still classed as on-policy.
"""


def _quantities(theta: float, top: str) -> Floats:
    old = solved(0, top)
    new = solved(theta, top)
    return np.array([*gradients(old, new), *gains(old, new)])


@cache
def _curves(top: str) -> Floats:
    return np.transpose([_quantities(theta, top) for theta in THETAS])


def _cost(move: float, before: str, after: str) -> str:
    """What an approximation does to the gradient at this move."""
    if move == 0:
        return "The policy has not moved, so this changes nothing."
    if before == after:
        return "Here the change is too small to show."
    return f"Here that turns {before} into {after}."


def _far_away(gain: float, promise: float) -> str:
    """What becomes of the surrogate's promise at the longest move."""
    if gain < 0 < promise:
        return (
            f"At a move of {num(THETAS[-1])} it promises a gain of {num(promise)}, but the return "
            f"really falls by {num(-gain)}."
        )
    return (
        "This hill forgives a long move, but make its top icy and a promised gain becomes a fall."
    )


def to_ppo(settings: DerivationSettings) -> Figure:
    move = settings.move
    curves = _curves(settings.top)
    here = _quantities(move, settings.top)
    frames: list[Frame] = []
    for i, (row, (_, line, caption)) in enumerate(zip(ROWS, STEPS, strict=True)):
        values = {"value": num(here[row]), "truth": num(here[TRUE_GRADIENT])}
        if caption.startswith("Approximation"):
            caption += " " + _cost(move, frames[-1].values["value"], values["value"])
        if i == len(STEPS) - 1:
            caption = caption.format(far=_far_away(curves[TRUE_GAIN, -1], curves[PROMISE, -1]))
        gradient = [
            Mark("line", THETAS, curves[row], "objective", "this step's formula", 3, DASHED),
            dot(move, here[row], "objective", "this step's formula, here"),
            reading(f"true {values['truth']}", "truth:value"),
            reading(f"formula gives {values['value']}", "objective"),
        ]
        gain = [reading(f"true {num(here[TRUE_GAIN])}", "gain:value")]
        if STEPS[i][0] == _SURROGATE:
            gain += [
                Mark("line", THETAS, curves[PROMISE], SURROGATE_TERM, "surrogate", 3, DASHED),
                dot(move, here[PROMISE], SURROGATE_TERM, "surrogate, here"),
                reading(f"the surrogate promises {num(here[PROMISE])}", SURROGATE_TERM),
            ]
        show = {"marks": [gradient, gain]}
        name = {0: "true gradient", 5: "surrogate", 6: "stay close"}.get(i, "")
        frames.append(Frame(caption, str(i), values, LISTING.line(f" {line}"), show, name))

    def panel(title: str, height: str, true: int, last: int, term: str, guess: str) -> Panel:
        """Its axis holds every curve from the `true` one to the `last`, whichever is shown."""
        marks = [
            moment(0, "old policy", labelled=False),
            moment(move, "new policy", "policy", labelled=False),
            Mark("line", [], [], "policy", "new policy", 1.3, DOTTED),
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
            "Above 0, climbing more helps",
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
