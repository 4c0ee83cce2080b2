"""What lambda trades: bias from a wrong critic against variance from the rewards."""

import numpy as np

from viz_core.experiments.bias_variance import EPISODES, LAMBDAS, measure
from viz_core.lessons import gae
from viz_core.lessons.chart import DASHED, DOTTED, Axis, Chart, Mark, Panel, dot, moment
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.numerals import num
from viz_core.lessons.working import formula
from viz_core.settings import Settings, seed, slider


class TradeSettings(Settings):
    critic_error: float = slider(
        1.5, "Critic error", 0, 3, 0.1, "The spread of its fixed mistakes."
    )
    noise: float = slider(0.4, "Reward noise", 0, 2, 0.1, "The spread of each reward.")
    gamma: float = slider(0.99, "Discount γ", 0, 1, 0.01)
    seed: int = seed()


FORMULAS = {
    "split": formula(
        r"«objective|\text{error}» = «value|\text{bias}^2» + «reward|\text{variance}»",
        r"«discount|\lambda = @lambda»: ~~ \quad «objective|@error» = «value|@bias» + "
        r"«reward|@variance»",
    )
}
NOTES = f"""
The task is a hill of five ledges, ten steps long, whose true advantages are solved exactly. The
critic is the true value plus a fixed random mistake for each state. GAE runs on {EPISODES:,} sampled
episodes, and each estimate is compared with the truth for its state and action.

The critic's mistake about the state that an action *starts* from is left out of the bias: it is
the same for every action there, so it does not bias the policy gradient.

A smaller γ cuts variance too, but it changes the question: the truth here is the advantage at
that γ, which ignores rewards that come late. λ changes only how the answer is estimated.
"""


def trade(settings: TradeSettings) -> Figure:
    result = measure(settings.gamma, settings.critic_error, settings.noise, settings.seed)
    best = int(result.error.argmin())
    reach = max(float(np.quantile(np.abs(result.first - result.truth), 0.998)), 0.5)
    edges = result.truth + np.linspace(-reach, reach, 42)
    shares = [np.histogram(each, edges)[0] / len(each) for each in result.first.T]
    frames = []
    for i, lambda_ in enumerate(LAMBDAS):
        bias, variance, error = result.bias_squared[i], result.variance[i], result.error[i]
        if settings.critic_error == 0:
            why = "a perfect critic leaves no bias, so a longer trace only adds variance"
        elif i == best:
            why = "the error is at its least, for this critic and this much noise"
        elif i < best:
            why = "the estimate leans too hard on the critic, whose mistakes never average out"
        else:
            why = "the estimate sums more noisy steps than the critic's mistakes are worth avoiding"
        values = {"lambda": num(lambda_), "error": num(error), "variance": num(variance)}
        histogram = Mark("bars", (edges[1:] + edges[:-1]) / 2, shares[i], "advantage", opacity=0.6)
        mean = Mark("moment", [result.first[:, i].mean()], None, "advantage", width=2.5)
        marks = [[dot(lambda_, error, "objective")], [histogram, mean]]
        values["bias"] = num(round(bias, 3))
        line = gae.LISTING.line("carries =")
        frames.append(
            Frame(f"At λ = {num(lambda_)}, {why}.", "split", values, line, {"marks": marks})
        )
    curves = [
        moment(LAMBDAS[best], f"best λ = {num(LAMBDAS[best])}", "ink"),
        Mark("line", LAMBDAS, result.bias_squared, "value", "bias²", dash=DASHED),
        Mark("line", LAMBDAS, result.variance, "reward", "variance", 2.6, DOTTED),
        Mark("line", LAMBDAS, result.error, "objective", "error", 3.2),
    ]
    spread = [
        moment(result.truth, "true advantage", "ink"),
        Mark("line", [], [], "advantage", "mean"),
    ]
    panels = [
        Panel("Mean squared error", curves, Axis("λ"), Axis(low=0), seeks=True),
        Panel(
            "Estimates of one advantage",
            spread,
            Axis("advantage of climbing at the start", edges[0], edges[-1]),
            Axis(low=0, high=float(np.max(shares))),
        ),
    ]
    title = "Bias, variance and error of GAE against lambda, and a histogram of its estimates"
    chart = Chart(panels, stops=LAMBDAS)
    return Figure(
        "trade", title, "chart", chart, frames, FORMULAS, gae.LISTING.html, start=best, seconds=0.7
    )
