"""What lambda trades: bias from a wrong critic against variance from the rewards."""

import operator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from viz_core.algorithms.gae import estimate, sum_backwards
from viz_core.envs import hill
from viz_core.figures.chart import DASHED, DOTTED, Axis, Chart, Mark, Panel, dot, moment, reading
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.gae.estimate_errors import (
    CLIMB,
    EPISODES,
    LAMBDAS,
    Errors,
    critic_offsets,
    measure,
)
from viz_core.lessons.gae.recursion import GAMMA_HELP
from viz_core.numerals import DUST, exact, num, percent, true_sum, without_dust
from viz_core.settings import Settings, seed, slider


class TradeSettings(Settings):
    critic_error: float = slider(
        1.5, "Critic error", 0, 3, 0.1, "The spread of its fixed mistakes."
    )
    noise: float = slider(0.4, "Reward noise", 0, 2, 0.1, "The spread of each reward.")
    gamma: float = slider(0.99, "Discount γ", 0, 1, 0.01, GAMMA_HELP)
    seed: int = seed()


ERROR = "error:objective"
BIAS = "bias:value"
VARIANCE = "variance:reward"
NEAR = 0.01
"""An error within this share of the least is as good as the least."""
SHOWN_STEP = 1
"""A ledge's value depends on the steps that are left. These are the values after the first move."""
RULES = (
    f"An episode is {hill.STEPS} steps. Each pays its ledge's reward plus noise, and climbing costs "
    f"{exact(hill.CLIMBING_COST)}. The agent climbs {percent(CLIMB)} of the time, and "
    f"{percent(hill.SLIP)} of its moves slip the other way."
)
SCENE = (
    "Here is a new task: an agent climbs and descends a hill. It is so small that we know every true "
    f"advantage, and can measure GAE's error over {EPISODES:,} episodes. We begin with the TD error "
    "alone, at λ = 0, and then raise λ."
)
SKETCH = "Higher ledges pay more. Climbing costs, and moves can slip."
LISTING = Listing(
    estimate, sum_backwards, terms={"lambda:discount": "lambda_", "advantage": "advantages"}
)
FORMULAS = {
    "split": formula(
        r"«error:objective|\text{error}» = «bias:value|\text{bias}^2» + "
        r"«variance:reward|\text{variance}», ~~ \quad \text{averaged over all steps}",
        r"«lambda:discount|\lambda = @lambda»: ~~ \quad «error:objective|@error» = "
        r"«bias:value|@bias» + «variance:reward|@variance»",
    )
}
NOTES = f"""
The task is a hill of five ledges, whose true advantages are solved exactly. {RULES}

The critic is the true value plus a fixed random mistake for each state. GAE runs on {num(EPISODES)}
sampled episodes.

Every estimate here is GAE's plus the critic's mistake about the state that the action *starts*
from, which takes that mistake out. GAE's own estimate is off by that much more, at any λ. But it is
the same for every action in that state, so it does not bias the policy gradient.

Each state and action has a variance, that of its estimates. It also has a bias: how far their mean
lies from that of a perfect critic's estimates, which are right on average. The curves and the
formula average these over all steps. The histogram shows just one state and action, climbing at the
start, so its variance is not the formula's.

A smaller γ cuts variance too, but it changes the question: the truth here is the advantage at
that γ, which ignores rewards that come late. λ changes only how the answer is estimated.
"""


@dataclass(frozen=True, slots=True, kw_only=True)
class HillChart(Chart):
    hill: dict[str, Any]


def _drawn_hill(settings: TradeSettings) -> dict[str, Any]:
    true_values = without_dust(hill.solve(CLIMB, settings.gamma).values[SHOWN_STEP], 1)
    offsets = critic_offsets(settings.critic_error, settings.seed)[SHOWN_STEP]
    table = {
        "reward": hill.REWARDS[:, 0],
        "true value": true_values,
        "critic's value": true_values + offsets,
    }
    texts = {name: [num(each) for each in column] for name, column in table.items()}
    return {
        "table": {"ledge": np.arange(hill.LEDGES), **table},
        "texts": {**texts, "when": f"at step {SHOWN_STEP}"},
        "moves": hill.ACTIONS,
        "rules": SKETCH,
    }


def _measured(settings: TradeSettings) -> Errors:
    result = measure(settings.gamma, settings.critic_error, settings.noise, settings.seed)
    # These are means of squares, so their rounding errors are the square of the usual ones.
    bias = without_dust(result.bias_squared, DUST)
    variance = without_dust(result.variance, DUST)
    return result._replace(bias_squared=bias, variance=variance, error=bias + variance)


def _lambda_matters(result: Errors) -> bool:
    return bool(result.error.max() > (1 + NEAR) * result.error.min())


def _why(settings: TradeSettings, result: Errors, i: int) -> str:
    """What the error at the i-th λ is made of, against the least error."""
    if settings.gamma == 0:
        noise = " and by the reward's noise" if result.error[i] else ", and by nothing else"
        return (
            "as at any λ, no later step is summed, because γ = 0. So GAE gives r − V, which is "
            f"off by any error in V{noise}"
        )
    if not _lambda_matters(result):
        return (
            f"as at any λ, the error is within {percent(NEAR)} of its least: later steps count for "
            "too little beside the first reward's noise"
        )
    best = int(result.error.argmin())
    if i == best:
        return "the error is at its least, for this critic and this much noise"
    if result.error[i] <= (1 + NEAR) * result.error[best]:
        return f"the error is within {percent(NEAR)} of its least"
    if settings.critic_error == 0:
        return "a perfect critic leaves no bias, so a longer trace only adds variance"
    more_bias = result.bias_squared[i] - result.bias_squared[best]
    more_variance = result.variance[i] - result.variance[best]
    if more_bias > more_variance and i and result.variance[i] < result.variance[i - 1]:
        return (
            "GAE trusts the critic too much. The extra error is mostly bias, which no number of "
            "episodes averages out. The critic's mistakes also vary with where the agent lands, so "
            "raising λ has lowered the variance too"
        )
    if more_bias > more_variance:
        return (
            "GAE trusts the critic too much. The extra error is mostly bias: the critic's mistakes "
            "are the same in every episode, so they never average out"
        )
    if i < best:
        return (
            "GAE trusts the critic too much. The extra error is mostly variance: the critic's "
            "mistake depends on where the agent happens to land"
        )
    return (
        "GAE adds up the luck of too many steps. The extra error is mostly variance: the estimates "
        "scatter from one episode to the next"
    )


def _finding(result: Errors) -> str:
    best = LAMBDAS[result.error.argmin()]
    if not _lambda_matters(result) or best == 1:
        return "Change the critic's error or the noise, and see what λ can do."
    found = "The TD error alone" if best == 0 else f"A blend, λ = {num(best)},"
    return (
        f"{found} did best. Change the critic's error or the noise, and see where the best λ goes."
    )


def trade(settings: TradeSettings) -> Figure:
    result = _measured(settings)
    best = int(result.error.argmin())
    reach = max(1.01 * float(np.abs(result.first - result.truth).max()), 0.5)
    edges = result.truth + np.linspace(-reach, reach, 42)
    centres = (edges[1:] + edges[:-1]) / 2
    shares = [np.histogram(each, edges)[0] / len(each) for each in result.first.T]
    tallest = 1.3 * float(np.max(shares))  # the labels go above the bars
    means = result.first.mean(axis=0).tolist()
    own_variances = without_dust(result.first.var(axis=0, ddof=1), DUST)
    frames = []
    for i, lambda_ in enumerate(LAMBDAS.tolist()):
        parts = result.bias_squared[i], result.variance[i]
        bias, variance, error = true_sum(operator.add, result.error[i], *parts)
        values = {"lambda": num(lambda_), "error": error, "bias": bias, "variance": variance}
        label = f"λ = {num(lambda_)}: {error} = {bias} + {variance}"
        probe = [
            dot(lambda_, parts[0], BIAS, "bias² at this λ"),
            dot(lambda_, parts[1], VARIANCE, "variance at this λ"),
            dot(lambda_, result.error[i], ERROR, "error at this λ"),
            reading(label, ERROR),
        ]
        histogram = [
            Mark("bars", centres, shares[i], "advantage", "share of the estimates", opacity=0.6),
            Mark("line", [means[i]] * 2, [0, 0.85 * tallest], "advantage", "mean", labelled=False),
            reading(f"variance of this one alone: {num(own_variances[i])}", "advantage"),
        ]
        caption = f"At λ = {num(lambda_)}, {_why(settings, result, i)}."
        line = LISTING.line("carries =")
        name = "least error" if i == best else ""
        frames.append(Frame(caption, "split", values, line, {"marks": [probe, histogram]}, name))
    frames[0] = replace(frames[0], caption=SCENE)
    frames[-1] = replace(frames[-1], caption=f"{frames[-1].caption} {_finding(result)}")

    curves = [
        Mark("line", LAMBDAS, result.bias_squared, BIAS, "bias²", dash=DASHED),
        Mark("line", LAMBDAS, result.variance, VARIANCE, "variance", 2.6, DOTTED),
        Mark("line", LAMBDAS, result.error, ERROR, "error", 3.2),
    ]
    if _lambda_matters(result):
        curves.append(moment(LAMBDAS[best], f"best λ = {num(LAMBDAS[best])}", "ink"))
    histogram_marks = [
        moment(result.truth, "true advantage", "ink"),
        Mark("line", [], [], "advantage", "mean"),
    ]
    top = 1.3 * result.error.max() or 1
    lambda_axis = Axis("λ, from the TD error at 0 to the return at 1", -0.02, 1.02)
    error_axis = Axis("mean squared error", 0, top)
    panels = [
        Panel("Mean of all actions", curves, lambda_axis, error_axis, seeks=True),
        Panel(
            "One action: the first climb",
            histogram_marks,
            Axis("estimated advantage", edges[0], edges[-1]),
            Axis("share of estimates", 0, tallest),
        ),
    ]
    title = "The hill, GAE's bias, variance and error on it, and a histogram of its estimates"
    chart = HillChart(panels, stops=LAMBDAS, hill=_drawn_hill(settings))
    return Figure("trade", title, "hill", chart, frames, FORMULAS, LISTING.html, seconds=0.7)
