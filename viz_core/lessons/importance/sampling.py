"""Weighted samples arrive, and two estimates of one mean converge, or fail to."""

import math
import operator
import sys
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms.importance import (
    FUNCTIONS,
    TAIL,
    Function,
    Gaussian,
    Weighted,
    discrete_variance,
    effective_sample_size,
    exact_variance,
    reweight,
    tails_too_thin,
)
from viz_core.algorithms.inputs import Floats, Ints
from viz_core.figures.chart import (
    DASHED,
    DOTTED,
    Axis,
    Chart,
    Mark,
    Panel,
    level,
    moment,
    note,
    reading,
)
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.numerals import counted, num, operand, true_sum
from viz_core.settings import Settings, choice, seed, slider


class ImportanceSettings(Settings):
    f: str = choice(
        "square",
        "How good action x is, f(x)",
        {"line": "x", "square": "x²", "tail": f"1 if x > {num(TAIL)}"},
    )
    q_mean: float = slider(1.0, "Mean of old q", -5, 5, 0.1)
    q_spread: float = slider(1.1, "Spread of old q", 0.3, 3, 0.05)
    p_mean: float = slider(0.0, "Mean of new p", -2, 2, 0.1)
    p_spread: float = slider(1.0, "Spread of new p", 0.5, 2, 0.05)
    seed: int = seed()


PRESETS: dict[str, dict[str, Any]] = {
    "Same answer, more noise": {},
    "The old policy helps": {"f": "tail", "q_mean": 3.2, "q_spread": 1.0},
    "The old policy misleads": {"f": "line", "q_mean": 4.5, "q_spread": 1.0},
    "Infinite variance": {"q_mean": 0.0, "q_spread": 0.5},
}
SAMPLES = 10_000
DOTS = 250
COUNTS = np.unique(np.geomspace(1, SAMPLES, 45).round().astype(int))
DRAWN = np.union1d(np.geomspace(1, SAMPLES, 200).astype(int), COUNTS)
SAMPLE_AXIS = Axis("samples so far", 1, SAMPLES, log=True)
HEIGHTS, WEIGHT, PRODUCT, ONE_BY_ONE = 1, 2, 3, 4
"""The first few samples get a caption each, and each brings in one idea."""
MANY = 100
"""From this many samples on, their effective number is shown."""
OPENING = (
    "Playing is slow, so we would like to reuse a batch. But after one gradient step, it comes from "
    "an old policy. Here an action is a number x, such as a steering angle, and a curve's height is "
    "how likely a policy is to take it."
)
IDEAS = {
    WEIGHT: "This weight, w, is what the next views call the ratio.",
    PRODUCT: "We multiply that by f(x), which says how good the action is. The second chart averages "
    "these products.",
    ONE_BY_ONE: "To compare, the dashed line averages fresh actions of the new policy. Both aim at "
    "the true mean, E[f].",
}
EFFECTIVE = "The old samples are worth about {ess} of equal weight, called effective samples."
CLOSING = "Can the policy gradient reuse old samples in the same way?"
LISTING = Listing(
    reweight,
    effective_sample_size,
    terms={
        "ratio": "weights log_weights",
        "p:value": "p",
        "q:reward": "q",
        "return": "estimates",
        "ess:ratio": "ess",
    },
)
_WEIGHT = r"«ratio|w» = «p:value|p_{\text{new}}(x)» \,/\, «q:reward|q_{\text{old}}(x)»"
_MEANS = (
    r"\text{E}_{«p:value|p»}[f] = \text{E}_{«q:reward|q»}[«ratio|w» \cdot f] = @truth, "
    r"~~ \quad «ratio|w» = «p:value|p_{\text{new}}» / «q:reward|q_{\text{old}}»",
    r"\text{fresh:}\; «plain:value|@plain» ~~ \quad \text{weighted:}\; «return|@estimate»",
)
FORMULAS = {
    "heights": formula(
        "x = @x", r"«p:value|p_{\text{new}}(x) = @p», ~~ \quad «q:reward|q_{\text{old}}(x) = @q»"
    ),
    "weight": formula(_WEIGHT, r"«ratio|@w» = «p:value|@p» \,/\, «q:reward|@q»"),
    "product": formula(_WEIGHT, r"«ratio|w» \cdot f(x) = «ratio|@w» \cdot @f = @product"),
    "mean": formula(*_MEANS),
    "effective": formula(*_MEANS, r"\text{effective samples:}\; «ess:ratio|@ess» \;\text{of}\; @n"),
}
_COIN = [
    num(discrete_variance(np.array([0.5, 0.5]), np.array([1 - heads, heads]), np.array([0, 1])))
    for heads in (0.5, 0.1, 0.9)
]
DERIVATION = rf"""
Each sample is one action $x$. The old policy $q$ took it, and we ask about the new policy $p$. Old
samples can stand in for fresh ones if each is weighted by the ratio $w = p/q$, which PPO calls
$\rho$, provided that $q > 0$ wherever $p f \ne 0$. The means agree. The variances do not:

$$\text{{Var}}_p[f] = E_p[f^2] - E_p[f]^2 \qquad \text{{Var}}_q[fw] = E_p[f^2 w] - E_p[f]^2$$

Count heads on a fair coin: the variance is {_COIN[0]}. Toss a coin that shows heads one time in ten
and reweigh: {_COIN[1]}. One that shows heads nine times in ten: {_COIN[2]}. So it can fall, too.

For unit Gaussians $d$ apart, $E_q[w^2] = e^{{d^2}}$, and it is infinite once $q$'s variance is at
most half of $p$'s. The effective sample size (ESS), $(\sum w)^2 / \sum w^2$, says how many equally
weighted samples the batch is worth. It ignores $f$, and cannot see weights that were never drawn.

The shading, "usual error", reaches two standard errors to either side of the true mean. With enough
samples, an estimate lies within it 19 times in 20.
"""


class Estimator(NamedTuple):
    """One way to estimate the mean under p, and how it is drawn."""

    name: str
    term: str
    colour: str
    dash: str
    run: Weighted
    variance: float
    """The exact variance of one sample's term."""
    sampled: Floats
    """The same, as it looks after each sample."""

    @property
    def estimate_term(self) -> str:
        return f"{self.term}:{self.colour}"

    @property
    def variance_term(self) -> str:
        return f"{self.name}_variance:{self.colour}"

    @property
    def exact_term(self) -> str:
        return f"{self.name}_exact:{self.colour}"


def sampling(settings: ImportanceSettings) -> Figure:
    p = Gaussian(settings.p_mean, settings.p_spread)
    q = Gaussian(settings.q_mean, settings.q_spread)
    f = FUNCTIONS[settings.f]
    plain = _plain(p, f, settings.seed)
    x = q.mean + q.std * _noise(settings.seed)[1]
    weighted = Estimator("weighted", "return", "return", "", *_measured(x, p, q, f))
    truth = f.mean(p)
    reach = _reach(truth, plain, weighted, settings.f == "tail")
    variances = _variances(plain, weighted)
    densities = _densities(p, q, x[:DOTS], weighted.run.weights[:DOTS])

    frames = []
    for n in COUNTS.tolist():
        values = {
            "truth": num(truth),
            "plain": num(plain.run.estimates[n - 1]),
            "estimate": num(weighted.run.estimates[n - 1]),
            "ess": num(weighted.run.ess[n - 1]),
            "n": num(n),
        }
        marks = _readings(n, values, plain, weighted)
        if n <= ONE_BY_ONE:
            values |= _one_sample(n, x[n - 1], p, q, f, weighted.run)
            caption = _arrival(n, values)
            marks[0] += _weighing(n, x[n - 1], p, q, values["w"])
        else:
            caption = _verdict(p, q, plain, weighted, f.at(x[:n]))
        if n == SAMPLES:
            caption = f"{caption} {CLOSING}"
        elif n >= MANY:
            caption = f"{caption} {EFFECTIVE.format_map(values)}"
        shown, line = _formula_and_line(n)
        show = {"upto": n, "marks": marks}
        frames.append(Frame(caption, shown, values, LISTING.line(line), show, f"sample {n}"))

    return Figure(
        "importance",
        "Actions of the old policy with their weights, and the running estimates and variances",
        "chart",
        Chart([densities, _estimates(truth, reach, plain, weighted), variances], 3, stops=COUNTS),
        frames,
        FORMULAS,
        LISTING.html,
        seconds=0.6,
    )


def _formula_and_line(n: int) -> tuple[str, str]:
    first = {
        HEIGHTS: ("heights", "log_weights = p"),
        WEIGHT: ("weight", "weights = np"),
        PRODUCT: ("product", "terms ="),
    }
    return first.get(n, ("mean" if n < MANY else "effective", "estimates ="))


def _readings(
    n: int, values: dict[str, str], plain: Estimator, weighted: Estimator
) -> list[list[Mark]]:
    """Those of each panel. None is shown before a caption has said what it means."""
    actions, estimates, noise = [], [], []
    if n >= PRODUCT:
        estimates.append(reading(f"weighted from q: {values['estimate']}", weighted.estimate_term))
    if n >= ONE_BY_ONE:
        estimates.append(reading(f"fresh from p: {values['plain']}", plain.estimate_term))
    if n > ONE_BY_ONE:
        of_plain, of_weighted, _ = _compared(plain.variance, weighted.variance)
        for each, exact in ((weighted, of_weighted), (plain, of_plain)):
            noise.append(
                reading(f"{each.name} so far {num(each.sampled[n - 1])}", each.variance_term)
            )
            noise.append(reading(f"{each.name}, long run {exact}", each.exact_term))
    if n >= MANY:
        actions.append(reading(f"effective samples: {values['ess']} of {values['n']}", "ess:ratio"))
    return [actions, estimates, noise]


def _heights(x: float, *policies: Gaussian) -> list[float]:
    return [math.exp(policy.log_density(np.array(x))) for policy in policies]


def _one_sample(
    n: int, x: float, p: Gaussian, q: Gaussian, f: Function, run: Weighted
) -> dict[str, str]:
    """The texts of sample n, with the digits that its sum needs."""
    of_p, of_q = _heights(x, p, q)
    weight = run.weights[n - 1]
    texts = {"x": num(x), "p": num(of_p), "q": num(of_q), "w": num(weight)}
    if n == WEIGHT:
        texts["p"], texts["q"], texts["w"] = true_sum(operator.truediv, weight, of_p, of_q)
    if n == PRODUCT:
        worth = float(f.at(np.array(x)))
        texts["w"], of_f, texts["product"] = true_sum(operator.mul, run.terms[n - 1], weight, worth)
        texts["f"] = operand(of_f)
    return texts


@lru_cache(4)
def _noise(seed: int) -> Floats:
    """A row for the samples of p, and one for those of q."""
    return np.random.default_rng(seed).normal(size=(2, SAMPLES))


@lru_cache(4)  # it stays the same while q is dragged
def _plain(p: Gaussian, f: Function, seed: int) -> Estimator:
    x = p.mean + p.std * _noise(seed)[0]
    return Estimator("fresh", "plain", "value", DASHED, *_measured(x, p, p, f))


def _measured(x: Floats, p: Gaussian, q: Gaussian, f: Function) -> tuple[Weighted, float, Floats]:
    run = reweight(x, p, q, f)
    return run, exact_variance(p, q, f), _running_variance(run)


def _running_variance(run: Weighted) -> Floats:
    count = np.arange(1, SAMPLES + 1)
    squares = (run.terms**2).cumsum() - count * run.estimates**2
    return np.append(np.nan, squares[1:].clip(0) / count[:-1])


def _densities(p: Gaussian, q: Gaussian, x: Floats, weights: Floats) -> Panel:
    ends = [g.mean + side * 3.8 * g.std for g in (p, q) for side in (-1, 1)]
    grid = np.linspace(min(ends), max(ends), 120)
    of_p, of_q = (np.exp(g.log_density(grid)) for g in (p, q))
    # The golden ratio scatters the dots evenly under q's curve.
    heights = np.exp(q.log_density(x)) * (np.arange(len(x)) * 0.618 % 0.9 + 0.05)
    sizes = (3 * np.sqrt(weights)).clip(1, 18)
    arrivals = np.arange(1, len(x) + 1)
    dots: dict[str, Any] = {"opacity": 0.5, "sizes": sizes, "when": arrivals, "grows": True}
    marks = [
        Mark("line", grid, of_p, "p:value", "new policy p", dash=DOTTED, width=2.6),
        Mark("line", grid, of_q, "q:reward", "old policy q"),
        Mark("points", x, heights, "ratio", "samples", labelled=False, **dots),
    ]
    top = 1.25 * max(of_p.max(), of_q.max())  # with room for a sample's note
    across = Axis(f"action x (dots: q's first {DOTS}, sized by weight)")
    return Panel("Actions", marks, across, Axis("probability density", 0, top))


def _weighing(n: int, x: float, p: Gaussian, q: Gaussian, weight: str) -> list[Mark]:
    """One sample, and the two heights whose ratio is its weight."""
    of_p, of_q = _heights(x, p, q)
    return [
        moment(x, "this sample", "ratio", labelled=False),
        Mark("points", [x], [of_p], "p:value", "p at this sample", 4.5),
        Mark("points", [x], [of_q], "q:reward", "q at this sample", 4.5),
        note(x, max(of_p, of_q), f"p / q = {weight}" if n >= WEIGHT else "sample 1", "ratio"),
    ]


def _from(n: int, counts: Ints = DRAWN) -> dict[str, Any]:
    """The style of a mark that first shows at sample n, and grows from there."""
    return {"grows": True, "when": counts.clip(n), "labelled": False}


def _reach(truth: float, plain: Estimator, weighted: Estimator, is_rare: bool) -> float:
    """How far the estimates' panel reaches to either side of the true mean."""
    usual = 2.5 * math.sqrt(plain.variance) / (4 if is_rare else 2)
    miss = float(np.median(np.abs(weighted.run.estimates[100:] - truth)))
    return min(max(usual, 1.3 * miss), 40 * usual)


def _estimates(truth: float, reach: float, plain: Estimator, weighted: Estimator) -> Panel:
    bands: list[Mark] = []
    lines = []
    for each, first in ((plain, ONE_BY_ONE), (weighted, PRODUCT)):
        term = each.estimate_term
        if each.variance < 1e30:
            error = 2 * np.sqrt(each.variance / DRAWN)
            name = f"{each.name}, usual error"
            style = {"top": truth + error, "opacity": 0.7, **_from(ONE_BY_ONE + 1)}
            bands.insert(0, Mark("band", DRAWN, truth - error, term, name, **style))
        heights = each.run.estimates[DRAWN - 1]
        lines.append(Mark("line", DRAWN, heights, term, each.name, dash=each.dash, **_from(first)))
    marks = [*bands, level(truth, f"true mean {num(truth)}", "ink"), *lines]
    heights_axis = Axis("estimated mean of f(x)", truth - reach, truth + reach)
    across = replace(SAMPLE_AXIS, label=f"{SAMPLE_AXIS.label} (shaded: usual error)")
    return Panel("How good is the new policy?", marks, across, heights_axis, seeks=True)


@lru_cache(8)  # every frame asks
def _compared(plain: float, weighted: float) -> tuple[str, str, str]:
    """The texts of both exact variances, and of how many times the smaller fits in the larger."""
    small, large = sorted((plain, weighted))
    if math.isinf(large / small):
        return num(plain), num(weighted), "∞"
    of_large, of_small, times = true_sum(operator.truediv, large / small, large, small)
    return (of_small, of_large, times) if plain <= weighted else (of_large, of_small, times)


def _variances(plain: Estimator, weighted: Estimator) -> Panel:
    marks = []
    for each in (plain, weighted):
        ends = np.array([1, SAMPLES] if math.isfinite(each.variance) else [], int)
        # Lists keep double precision, which these need at the sliders' ends.
        exact = [each.variance] * len(ends)
        heights = each.sampled[DRAWN - 1].tolist()
        style = {"width": 1.6, "dash": DOTTED, **_from(ONE_BY_ONE + 1, np.ones_like(ends))}
        marks.append(Mark("line", ends, exact, each.exact_term, f"{each.name}, exact", **style))
        style = {"dash": each.dash, **_from(ONE_BY_ONE + 1)}
        name = f"{each.name}, sampled"
        marks.append(Mark("line", DRAWN, heights, each.variance_term, name, **style))
    lowest = min(plain.variance, weighted.variance, weighted.sampled[-1] or math.inf)
    highest = max(each.variance for each in (plain, weighted) if math.isfinite(each.variance))
    # Early on, the sampled variance may be far below the exact one.
    floor = max(lowest * min(0.01, (lowest / highest) ** (1 / 3)), sys.float_info.min)
    heights_axis = Axis("variance of one sample", low=floor, log=True)
    return Panel("Noise", marks, SAMPLE_AXIS, heights_axis, seeks=True)


def _arrival(n: int, texts: dict[str, str]) -> str:
    sample = f"Sample {n} is the action {texts['x']}"
    if n == HEIGHTS:
        return f"{OPENING} {sample}, which the old policy took."
    weight = texts["w"]
    if weight == "1":
        return (
            f"{sample}. The new policy is just as likely to take it, so it counts once. {IDEAS[n]}"
        )
    return (
        f"{sample}. The new policy is {weight} times as likely to take it as the old one, so it "
        f"counts {weight} times. {IDEAS[n]}"
    )


def _verdict(
    p: Gaussian, q: Gaussian, plain: Estimator, weighted: Estimator, f_values: Floats
) -> str:
    """What the samples so far show. `f_values` has f at each of them."""
    opening = f"After {counted(len(f_values), 'sample')}"
    sampled = weighted.sampled[len(f_values) - 1]
    _, exact, times = _compared(plain.variance, weighted.variance)
    if tails_too_thin(p, q):
        exact = "infinite"
    elif math.isinf(weighted.variance):
        exact = "finite but too large to compute"
    if not f_values.any():
        return (
            f"{opening} the old policy has taken no action above {num(TAIL)}, so the weighted "
            f"estimate is 0. Its variance looks like 0 too, but it is {exact}."
        )
    if p == q:
        return (
            f"{opening} both estimates are equally good: the two policies are the same, so every "
            "weight is 1."
        )
    looks = f"{opening} the weighted variance looks like {num(sampled)}, but it is {exact}"
    if tails_too_thin(p, q):
        return (
            f"{looks}: the old policy takes far-out actions so rarely that their weights have no "
            "limit."
        )
    # Once large terms have come, a later dip in the variance is only chance.
    if weighted.sampled[ONE_BY_ONE : len(f_values)].max() < weighted.variance / 100:
        return (
            f"{looks}: the rare actions that count most have not come yet, so the estimate "
            "cannot be trusted."
        )
    if times == "1":
        return f"{opening} both estimates are equally good: their variances are about the same."
    helps = weighted.variance < plain.variance
    if helps:
        verdict = (
            f"{opening} the old policy helps: it acts where f matters, "
            f"so in the long run the weighted variance is {times} times smaller."
        )
    else:
        verdict = (
            f"{opening} both estimates aim at the same mean, but in the long run uneven weights "
            f"make the weighted variance {times} times larger."
        )
    fresh = plain.sampled[len(f_values) - 1]
    agrees = sampled <= fresh if helps else sampled >= fresh
    if agrees:
        return verdict
    so_far = "larger" if helps else "smaller"
    return f"{verdict} So far it looks {so_far}, since a variance takes many samples to measure."
