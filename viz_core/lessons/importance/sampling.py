"""Weighted samples arrive, and two estimates of one mean converge, or fail to."""

import math
import operator
import sys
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
from viz_core.algorithms.inputs import Floats
from viz_core.figures.chart import DASHED, DOTTED, Axis, Chart, Mark, Panel, level, note
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.numerals import counted, num, true_sum
from viz_core.settings import Settings, choice, seed, slider


class ImportanceSettings(Settings):
    f: str = choice(
        "square", "f(x)", {"line": "x", "square": "x²", "tail": f"1 if x > {num(TAIL)}"}
    )
    q_mean: float = slider(1.0, "Mean of q", -5, 5, 0.1)
    q_spread: float = slider(1.1, "Spread of q", 0.3, 3, 0.05)
    p_mean: float = slider(0.0, "Mean of p", -2, 2, 0.1)
    p_spread: float = slider(1.0, "Spread of p", 0.5, 2, 0.05)
    seed: int = seed()


PRESETS: dict[str, dict[str, Any]] = {
    "Same mean, more spread": {},
    "q helps: a rare event": {"f": "tail", "q_mean": 3.2, "q_spread": 1.0},
    "q misleads": {"f": "line", "q_mean": 4.5, "q_spread": 1.0},
    "Infinite variance": {"q_mean": 0.0, "q_spread": 0.5},
}
SAMPLES = 10_000
DOTS = 250
COUNTS = np.unique(np.geomspace(1, SAMPLES, 45).round().astype(int))
DRAWN = np.union1d(np.geomspace(1, SAMPLES, 200).astype(int), COUNTS)
SAMPLE_AXIS = Axis("samples", 1, SAMPLES, log=True)
ONE_BY_ONE = 4
"""The first few samples get a caption each."""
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
FORMULAS = {
    "mean": formula(
        r"\text{E}_{«p:value|p»}[f] = \text{E}_{«q:reward|q»}[f \cdot «ratio|w»] = @truth, "
        r"~~ \quad «ratio|w» = «p:value|p» / «q:reward|q»",
        r"\text{plain:}\; «plain:value|@plain» ~~ \quad \text{weighted:}\; «return|@estimate» "
        r"~~ \quad \text{ESS:}\; «ess:ratio|@ess» \;\text{of}\; @n",
    )
}
_COIN = [
    num(discrete_variance(np.array([0.5, 0.5]), np.array([1 - heads, heads]), np.array([0, 1])))
    for heads in (0.5, 0.1, 0.9)
]
DERIVATION = rf"""
Samples of $q$ can stand in for samples of $p$ if each is weighted by $w = p/q$, provided that
$q > 0$ wherever $p f \ne 0$. The means agree. The variances do not:

$$\text{{Var}}_p[f] = E_p[f^2] - E_p[f]^2 \qquad \text{{Var}}_q[fw] = E_p[f^2 w] - E_p[f]^2$$

Count heads on a fair coin: the variance is {_COIN[0]}. Toss a coin that shows heads one time in ten
and reweigh: {_COIN[1]}. One that shows heads nine times in ten: {_COIN[2]}. So it can fall, too.

For unit Gaussians $d$ apart, $E_q[w^2] = e^{{d^2}}$, and it is infinite once $q$'s variance is at
most half of $p$'s. The effective sample size (ESS), $(\sum w)^2 / \sum w^2$, says how many equally
weighted samples the batch is worth. It ignores $f$, and cannot see weights that were never drawn.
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
    corner = densities.marks[0].x[-1], densities.y.high or 0
    floor = variances.y.low or 0
    # The readings go on the side that the weighted estimate leaves free.
    edge = truth + reach if weighted.run.estimates[-1] < truth else truth - reach

    frames = []
    for n in COUNTS.tolist():
        values = {
            "truth": num(truth),
            "plain": num(plain.run.estimates[n - 1]),
            "estimate": num(weighted.run.estimates[n - 1]),
            "ess": num(weighted.run.ess[n - 1]),
            "n": num(n),
        }
        marks = [
            [note(*corner, f"ESS {values['ess']} of {values['n']}", "ess:ratio")],
            [
                note(SAMPLES, edge, f"weighted {values['estimate']}", "return"),
                note(1, edge, f"plain {values['plain']}", plain.estimate_term),
            ],
            [],
        ]
        if n <= ONE_BY_ONE:
            caption = _arrival(n, x[n - 1], weighted.run.weights[n - 1])
            line = LISTING.line("weights = np")
        else:
            caption = _verdict(p, q, plain, weighted, f.at(x[:n]))
            line = LISTING.line("estimates =")
            looks = f"weighted looks like {num(weighted.sampled[n - 1])}"
            marks[2].append(note(SAMPLES, floor, looks, weighted.variance_term))
        show = {"upto": n, "marks": marks}
        frames.append(Frame(caption, "mean", values, line, show, f"sample {n}"))

    return Figure(
        "importance",
        "Samples of q with their weights, and the running estimates and variances",
        "chart",
        Chart([densities, _estimates(truth, reach, plain, weighted), variances], 3, stops=COUNTS),
        frames,
        FORMULAS,
        LISTING.html,
        start=len(frames) - 1,
        seconds=0.6,
    )


@lru_cache(4)
def _noise(seed: int) -> Floats:
    """A row for the samples of p, and one for those of q."""
    return np.random.default_rng(seed).normal(size=(2, SAMPLES))


@lru_cache(4)  # it stays the same while q is dragged
def _plain(p: Gaussian, f: Function, seed: int) -> Estimator:
    x = p.mean + p.std * _noise(seed)[0]
    return Estimator("plain", "plain", "value", DASHED, *_measured(x, p, p, f))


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
        Mark("line", grid, of_p, "p:value", "p", dash=DOTTED, width=2.6),
        Mark("line", grid, of_q, "q:reward", "q"),
        Mark("points", x, heights, "ratio", "area: weight", **dots),
    ]
    top = 1.35 * max(of_p.max(), of_q.max())
    return Panel("Samples of q", marks, Axis(f"x (the first {DOTS} samples)"), Axis("", 0, top))


def _reach(truth: float, plain: Estimator, weighted: Estimator, is_rare: bool) -> float:
    """How far the estimates' panel reaches to either side of the true mean."""
    usual = 2.5 * math.sqrt(plain.variance) / (4 if is_rare else 2)
    miss = float(np.median(np.abs(weighted.run.estimates[100:] - truth)))
    return min(max(usual, 1.3 * miss), 40 * usual)


def _estimates(truth: float, reach: float, *estimators: Estimator) -> Panel:
    bands: list[Mark] = []
    lines = []
    for each in estimators:
        term = each.estimate_term
        if each.variance < 1e30:
            error = 2 * np.sqrt(each.variance / DRAWN)
            name = f"{each.name} ± 2 s.e."
            style: dict[str, Any] = {"top": truth + error, "opacity": 0.7, "labelled": False}
            bands.insert(0, Mark("band", DRAWN, truth - error, term, name, **style))
        heights = each.run.estimates[DRAWN - 1]
        lines.append(Mark("line", DRAWN, heights, term, each.name, dash=each.dash, grows=True))
    marks = [*bands, level(truth, f"true mean {num(truth)}", "ink"), *lines]
    heights_axis = Axis("", truth - reach, truth + reach)
    return Panel("Estimate ± 2 s.e.", marks, SAMPLE_AXIS, heights_axis, seeks=True)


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
    *texts, _ = _compared(plain.variance, weighted.variance)
    for each, text in zip((plain, weighted), texts, strict=True):
        term = each.variance_term
        if math.isfinite(each.variance):
            marks.append(level(each.variance, f"{each.name}, exact", term, labelled=False))
        # A list keeps double precision, which these need at the sliders' ends.
        heights = each.sampled[DRAWN - 1].tolist()
        style: dict[str, Any] = {"dash": each.dash, "grows": True, "labelled": False}
        marks.append(Mark("line", DRAWN, heights, term, f"{each.name}, sampled", **style))
        key = Mark("line", [], [], term, f"{each.name} (exact {text})", dash=each.dash)
        marks.append(key)
    lowest = min(plain.variance, weighted.variance, weighted.sampled[-1] or math.inf)
    highest = max(each.variance for each in (plain, weighted) if math.isfinite(each.variance))
    # The lowest quarter of the log scale is left free for the reading.
    floor = max(lowest * min(0.01, (lowest / highest) ** (1 / 3)), sys.float_info.min)
    return Panel("Variance", marks, SAMPLE_AXIS, Axis(low=floor, log=True), seeks=True)


def _arrival(n: int, x: float, weight: float) -> str:
    opening = f"Sample {n} from q lands at {num(x)}"
    if num(weight) == "1":
        return f"{opening}, where p and q have the same density, so it counts once."
    return (
        f"{opening}, where p's density is {num(weight)} times q's, "
        f"so it counts {num(weight)} times."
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
            f"{opening} none from q lies above {num(TAIL)}, so the weighted estimate is 0. Its "
            f"variance looks like 0 too, but it is {exact}."
        )
    if p == q:
        return f"{opening} both estimates are equally good: q is p, so every weight is 1."
    looks = f"{opening} the variance looks like {num(sampled)}, but it is {exact}"
    if tails_too_thin(p, q):
        return f"{looks}: q's tails are so thin that the weights out there have no limit."
    # Once large terms have come, a later dip in the variance is only chance.
    if weighted.sampled[ONE_BY_ONE : len(f_values)].max() < weighted.variance / 100:
        return (
            f"{looks}: the rare samples with the largest f · w have not come yet, so the estimate "
            "cannot be trusted."
        )
    if times == "1":
        return f"{opening} both estimates are equally good: their variances are about the same."
    if weighted.variance < plain.variance:
        return (
            f"{opening} both aim at the same mean, and q helps: it samples where f matters, "
            f"so its variance is {times} times smaller."
        )
    return (
        f"{opening} both aim at the same mean, but uneven weights make the variance "
        f"{times} times larger."
    )
