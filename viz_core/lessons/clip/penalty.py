"""PPO's other form: a KL penalty whose weight adapts, over real iterations."""

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.objectives import (
    KL_TOLERANCE,
    adapt_beta,
    clip_terms,
    penalty_objective,
    sampled_kl,
)
from viz_core.figures.chart import DASHED, Axis, Chart, Mark, Panel, dot, level, reading
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.clip.one_batch import penalised
from viz_core.numerals import num, told_apart
from viz_core.settings import Settings, seed, slider


class PenaltySettings(Settings):
    kl_target: float = slider(0.01, "KL target", 0.002, 0.1, 0.002)
    epsilon: float = slider(0.2, "Clip ε, for comparison", 0, 1, 0.01)
    seed: int = seed()


ITERATIONS = 30
RATIOS = np.linspace(0.02, 2.5, 63)
KL = "kl:policy"
BETA = "beta:delta"
PENALISED = "penalised:delta"
OPENING = (
    "This CartPole agent does not clip. It pays a penalty of β times the KL, which measures how far "
    "its policy has moved, and after each update it steers β to keep the KL near a target."
)
OBJECTIVES = (
    "The last two charts show one action's objective. The clip only flattens it, while the penalty "
    "lowers it for any move, and more so as β grows."
)
LISTING = Listing(
    adapt_beta,
    penalty_objective,
    terms={KL: "kl", BETA: "beta", "ratio": "ratio", "advantage": "advantage"},
)
FORMULAS = {
    "beta": formula(
        r"«penalised:delta|L» = «ratio|\rho» «advantage|A» - «beta:delta|\beta» \cdot "
        r"«kl:policy|\text{KL}»(\pi_{\text{old}} \,\|\, \pi)",
        r"«kl:policy|\text{KL} = @kl», ~~ \;\text{so}\; «beta:delta|\beta:\; @beta \to @next»",
    )
}
NOTES = r"""
Each iteration is a real update of the learner on CartPole. The objective's curves use
$\rho - 1 - \log\rho$ as one sample's share of the KL; over the old policy's actions its mean is
exactly $\text{KL}(\pi_\text{old} \| \pi)$.

The penalty pulls back from both sides, and ever harder. The clip only stops pushing. The penalty's
weight has to be steered, one batch late; the clip has nothing to steer, which is why most code uses
it. They can be combined, but either is enough to keep the policy near.
"""


def penalised_curve(ratios: Floats, advantage: Floats | float, beta: float) -> Floats:
    return np.asarray(penalty_objective(ratios, advantage, sampled_kl(np.log(ratios)), beta))


def _penalised_lines(beta: float) -> list[Mark]:
    """For a good action and a bad one."""
    curves = (penalised_curve(RATIOS, advantage, beta) for advantage in (1, -1))
    return [Mark("line", RATIOS, curve, PENALISED, "penalty", 3.2) for curve in curves]


def _power_of_two(beta: float) -> str:
    """β only ever halves or doubles, so a fraction gives it exactly."""
    return num(beta) if beta >= 1 else f"1/{num(1 / beta)}"


def _judged(kl: float, low: float, high: float, change: float) -> tuple[str, str, str]:
    """The KL's text, what follows from it, and the line of source that decides so."""
    text, of_low, of_high = told_apart(kl, low, high)
    if kl > high:
        effect = "so β rises" if change else "but β is already at its ceiling"
        return text, f"above the upper limit of {of_high}, {effect}", "beta * 2"
    if kl < low:
        effect = "so β falls" if change else "but β is already at its floor"
        return text, f"below the lower limit of {of_low}, {effect}", "beta / 2"
    return text, f"between the limits of {of_low} and {of_high}, so β stays", "return beta  #"


def iterations(settings: PenaltySettings) -> Figure:
    curves = penalised(settings.kl_target, settings.seed, ITERATIONS).curves
    updates = curves["update"]
    kls = curves["approx_kl"]
    betas = curves["beta"]
    low = settings.kl_target / KL_TOLERANCE
    high = settings.kl_target * KL_TOLERANCE
    lines = {beta: _penalised_lines(beta) for beta in np.unique(betas)}
    frames = []
    for update, kl, beta in zip(updates, kls, betas, strict=True):
        next_beta = adapt_beta(beta, kl, settings.kl_target)
        text, verdict, line = _judged(kl, low, high, next_beta - beta)
        caption = f"Update {num(update)} moved the policy by a KL of {text}, {verdict}."
        if update == 1:
            caption = f"{OPENING} {caption}"
        if update == 2:
            caption = f"{OBJECTIVES} {caption}"
        if update == ITERATIONS:
            caption += " The clip needs no such steering, which is why most code uses it."
        values = {"kl": text, "beta": _power_of_two(beta), "next": _power_of_two(next_beta)}
        step = f"{values['beta']} → {values['next']}"
        marks = [
            [dot(update, kl, KL, "KL at this update"), reading(f"KL {text}", KL)],
            [dot(update, beta, BETA, "β at this update"), reading(f"β {step}", BETA)],
            *([curve] for curve in lines[beta]),
        ]
        frames.append(
            Frame(caption, "beta", values, LISTING.line(line), {"upto": update, "marks": marks})
        )

    def objective(kind: str, advantage: int) -> Panel:
        clipped = clip_terms(RATIOS, advantage, settings.epsilon).objective
        marks = [
            Mark("line", RATIOS, clipped, "objective", "clip", dash=DASHED),
            Mark("line", [], [], PENALISED, "penalty", 3.2),
        ]
        heights = Axis("objective L", advantage * 0.8 - 1.7, advantage * 0.8 + 1.2)
        return Panel(
            f"{kind} action, A = {num(advantage)}",
            marks,
            Axis("ratio ρ, new / old", 0, 2.5),
            heights,
        )

    axis = Axis("update", 1, ITERATIONS, whole=True)
    limits = Mark("band", [1, ITERATIONS], [low] * 2, "limits:policy", "limits", top=[high] * 2)
    moves = [limits, Mark("line", updates, kls, KL, grows=True)]
    weights = [
        level(1, "β at the start", labelled=False),
        Mark("line", updates, betas, BETA, grows=True),
    ]
    powers = [(beta, _power_of_two(beta)) for beta in lines]
    panels = [
        Panel(
            "How far the policy moved",
            moves,
            axis,
            Axis("KL of the update", log=True),
            KL,
            seeks=True,
        ),
        Panel(
            "How hard the penalty pulls back",
            weights,
            axis,
            Axis("penalty weight β", log=True, ticks=powers),
            BETA,
            seeks=True,
        ),
        objective("Good", 1),
        objective("Bad", -1),
    ]
    title = "The penalised objective beside the clipped one, with KL and beta over real updates"
    chart = Chart(panels, 4, stops=updates)
    return Figure(
        "penalty",
        title,
        "chart",
        chart,
        frames,
        FORMULAS,
        LISTING.html,
        seconds=1.2,
    )
