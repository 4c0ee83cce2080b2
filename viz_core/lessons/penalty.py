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
from viz_core.experiments.one_batch import penalised
from viz_core.lessons.chart import DASHED, Axis, Chart, Mark, Panel, dot, level
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.numerals import num
from viz_core.lessons.working import Listing, formula
from viz_core.settings import Settings, seed, slider


class PenaltySettings(Settings):
    kl_target: float = slider(0.01, "KL target", 0.002, 0.1, 0.002)
    epsilon: float = slider(0.2, "Clip ε, for comparison", 0, 1, 0.01)
    seed: int = seed()


ITERATIONS = 30
RATIOS = np.linspace(0.02, 2.5, 63)
LISTING = Listing(
    adapt_beta, penalty_objective, terms={"policy": "kl", "delta": "beta", "ratio": "ratio"}
)
FORMULAS = {
    "beta": formula(
        r"«delta|L» = «ratio|\rho» «advantage|A» - «delta|\beta» \cdot "
        r"«policy|\text{KL}»(\pi_{\text{old}} \,\|\, \pi)",
        r"«policy|\text{KL} = @kl», ~~ \;\text{so}\; «delta|\beta: @beta \to @next»",
    )
}
NOTES = r"""
Each iteration is a real update of the learner on CartPole. The curves on the left use
$\rho - 1 - \log\rho$ as one sample's share of the KL; over the old policy's actions its mean is
exactly $\text{KL}(\pi_\text{old} \| \pi)$.

The penalty pulls back from both sides, and ever harder. The clip only stops pushing. The penalty's
weight has to be steered, one batch late; the clip has nothing to steer, which is why most code uses
it. They can be combined, but either is enough to keep the policy near.
"""


def penalised_curve(ratios: Floats, advantage: float, beta: float) -> Floats:
    return np.asarray(penalty_objective(ratios, advantage, sampled_kl(np.log(ratios)), beta))


def iterations(settings: PenaltySettings) -> Figure:
    """Trains, so it runs in a worker."""
    curves = penalised(settings.kl_target, settings.seed, ITERATIONS).curves
    updates, kls, betas = curves["update"], curves["approx_kl"], curves["beta"]
    low, high = settings.kl_target / KL_TOLERANCE, settings.kl_target * KL_TOLERANCE
    frames = []
    for update, kl, beta in zip(updates, kls, betas, strict=True):
        following = adapt_beta(beta, kl, settings.kl_target)
        if kl > high:
            verdict, line = f"above the upper limit of {num(high)}", "beta * 2"
        elif kl < low:
            verdict, line = f"below the lower limit of {num(low)}", "beta / 2"
        else:
            verdict, line = "between its limits", "return beta  #"
        change = "rises" if following > beta else "falls" if following < beta else "stays"
        caption = (
            f"Update {update:.0f} moved the policy by a KL of {num(kl)}, {verdict}, so β {change}."
        )
        marks = [
            [Mark("line", RATIOS, penalised_curve(RATIOS, a, beta), "delta", width=3.2)]
            for a in (1, -1)
        ]
        marks += [[dot(update, kl, "policy")], [dot(update, beta, "delta")]]
        values = {"kl": num(kl), "beta": num(beta), "next": num(following)}
        frames.append(
            Frame(caption, "beta", values, LISTING.line(line), {"upto": update, "marks": marks})
        )

    def objective(title: str, sign: int) -> Panel:
        clipped = clip_terms(RATIOS, sign, settings.epsilon).objective
        marks = [
            Mark("line", RATIOS, clipped, "objective", "clip", dash=DASHED),
            Mark("line", [], [], "delta", "penalty", 3.2),
        ]
        return Panel(
            title, marks, Axis("ratio ρ", 0, 2.5), Axis("", sign * 0.8 - 1.7, sign * 0.8 + 1.2)
        )

    axis = Axis("update", 1, ITERATIONS, whole=True)
    limits = Mark("band", [1, ITERATIONS], [low] * 2, "policy", "limits", top=[high] * 2)
    powers = [(beta, num(beta)) for beta in np.unique(betas)]
    panels = [
        objective("A > 0", 1),
        objective("A < 0", -1),
        Panel(
            "KL",
            [limits, Mark("line", updates, kls, "policy", grows=True)],
            axis,
            Axis(log=True),
            "policy",
            seeks=True,
        ),
        Panel(
            "β",
            [level(1), Mark("line", updates, betas, "delta", grows=True)],
            axis,
            Axis(log=True, ticks=powers),
            "delta",
            seeks=True,
        ),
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
        start=len(frames) - 1,
        seconds=1.2,
    )
