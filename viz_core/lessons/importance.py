"""Weighted samples arrive, and two estimates of one mean converge, or fail to."""

import math
from typing import Any

import numpy as np

from viz_core.algorithms.importance import (
    FUNCTIONS,
    TAIL,
    Gaussian,
    Weighted,
    discrete_variance,
    exact_variance,
    reweigh,
)
from viz_core.algorithms.inputs import Floats
from viz_core.lessons.chart import DASHED, DOTTED, Axis, Chart, Mark, Panel, level
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.numerals import counted, num
from viz_core.lessons.working import Listing, formula
from viz_core.settings import Settings, choice, seed, slider


class ImportanceSettings(Settings):
    f: str = choice("square", "f(x)", {"line": "x", "square": "x²", "tail": f"1 if x > {TAIL:g}"})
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
SAMPLES, DOTS = 10_000, 250
COUNTS = np.unique(np.geomspace(1, SAMPLES, 45).round().astype(int))
LISTING = Listing(
    reweigh, terms={"ratio": "weights", "value": "p", "reward": "q", "return": "estimates"}
)
FORMULAS = {
    "mean": formula(
        r"\text{E}_{«value|p»}[f] = \text{E}_{«reward|q»}[f \cdot «ratio|w»] = @truth, ~~ \quad "
        r"«ratio|w» = «value|p» / «reward|q»",
        r"\text{plain:}\; «value|@plain» ~~ \quad \text{weighted:}\; «return|@estimate» ~~ \quad "
        r"\text{ESS:}\; «ratio|@ess» \;\text{of}\; @n",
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


def sampling(settings: ImportanceSettings) -> Figure:
    p = Gaussian(settings.p_mean, settings.p_spread)
    q = Gaussian(settings.q_mean, settings.q_spread)
    f, (own, other) = (
        FUNCTIONS[settings.f],
        np.random.default_rng(settings.seed).normal(size=(2, SAMPLES)),
    )
    x = q.mean + q.spread * other
    with np.errstate(invalid="ignore"):  # weights can all underflow to 0
        plain, weighted = reweigh(p.mean + p.spread * own, p, p, f), reweigh(x, p, q, f)
    truth, variances = f.mean(p), (exact_variance(p, p, f), exact_variance(p, q, f))
    sampled = [_running_variance(each) for each in (plain, weighted)]

    frames = []
    for n in COUNTS.tolist():
        values = {
            "truth": num(truth),
            "plain": num(plain.estimates[n - 1]),
            "estimate": num(weighted.estimates[n - 1]),
            "ess": num(np.nan_to_num(weighted.effective[n - 1])),
            "n": f"{n:,}",
        }
        caption = _caption(n, x[n - 1], weighted.weights[n - 1], variances, sampled[1][n - 1])
        line = LISTING.line("weights = np" if n < 5 else "estimates =")
        frames.append(Frame(caption, "mean", values, line, {"upto": n}))

    at = np.unique(np.append(np.geomspace(1, SAMPLES, 200).astype(int), COUNTS))
    axis = Axis("samples", 1, SAMPLES, log=True)
    reach = 2.5 * math.sqrt(variances[0]) / (4 if settings.f == "tail" else 2)
    far = np.abs(weighted.estimates[100:] - truth)
    reach = min(max(reach, 1.3 * float(np.median(far))), 40 * reach)
    means, spreads = [level(truth, f"true mean {num(truth)}", "ink")], []
    for name, term, dash, run, variance, seen in zip(
        ("plain", "weighted"),
        ("value", "return"),
        (DASHED, ""),
        (plain, weighted),
        variances,
        sampled,
        strict=True,
    ):
        if variance < 1e30:
            error = 2 * np.sqrt(max(variance, 0) / at)
            means.insert(0, Mark("band", at, truth - error, term, top=truth + error, opacity=0.7))
            spreads += [level(variance, f"exact {num(variance)}", term)] if variance > 0 else []
        means.append(Mark("line", at, run.estimates[at - 1], term, name, dash=dash, grows=True))
        spreads.append(Mark("line", at, seen[at - 1], term, name, dash=dash, grows=True))
    floor = max(min(variances) / 100, 1e-12)
    panels = [
        _densities(p, q, x[:DOTS], weighted.weights[:DOTS]),
        Panel("Estimate ± 2 s.e.", means, axis, Axis("", truth - reach, truth + reach), seeks=True),
        Panel("Variance", spreads, axis, Axis(low=floor, log=True), seeks=True),
    ]
    return Figure(
        "importance",
        "Samples of q with their weights, and the running estimates and variances",
        "chart",
        Chart(panels, 3, stops=COUNTS),
        frames,
        FORMULAS,
        LISTING.html,
        start=len(frames) - 1,
        seconds=0.6,
    )


def _running_variance(run: Weighted) -> Floats:
    count = np.arange(1, SAMPLES + 1)
    squares = (run.terms**2).cumsum() - count * run.estimates**2
    return np.append(np.nan, squares[1:] / count[:-1])


def _densities(p: Gaussian, q: Gaussian, x: Floats, weights: Floats) -> Panel:
    ends = [g.mean + side * 3.8 * g.spread for g in (p, q) for side in (-1, 1)]
    grid = np.linspace(min(ends), max(ends), 120)
    heights = np.exp(q.log_density(x)) * (np.arange(len(x)) * 0.618 % 0.9 + 0.05)
    sizes = (3 * np.sqrt(weights)).clip(1, 18)
    arrivals = np.arange(1, len(x) + 1)
    marks = [
        Mark("line", grid, np.exp(p.log_density(grid)), "value", "p", dash=DOTTED, width=2.6),
        Mark("line", grid, np.exp(q.log_density(grid)), "reward", "q"),
        Mark(
            "points",
            x,
            heights,
            "ratio",
            "area: weight",
            opacity=0.5,
            sizes=sizes,
            when=arrivals,
            grows=True,
        ),
    ]
    return Panel("Samples of q", marks, Axis(f"x (the first {DOTS} samples)"), Axis(low=0))


def _caption(n: int, x: float, weight: float, variances: tuple[float, float], seen: float) -> str:
    if n < 5:
        return (
            f"Sample {n} from q lands at {num(x)}, where p's density is {num(weight)} times q's, "
            f"so it counts {num(weight)} times."
        )
    plain, weighted = variances
    opening = f"After {counted(n, 'sample')}"
    if math.isinf(weighted):
        return (
            f"{opening} the variance looks like {num(seen)}, but it is infinite: q's tails are so "
            "thin that ever larger weights keep arriving."
        )
    if seen < weighted / 100:
        return (
            f"{opening} the variance looks like {num(seen)}, but it is {num(weighted)}: the rare "
            "samples with huge weights have not come yet, so the estimate cannot be trusted."
        )
    if math.isclose(plain, weighted):
        return f"{opening} both estimates are equally good: their variances are the same."
    if weighted < plain:
        return (
            f"{opening} both aim at the same mean, and q helps: it samples where f matters, "
            f"so its variance is {num(plain / max(weighted, 1e-300))} times smaller."
        )
    return (
        f"{opening} both aim at the same mean, but uneven weights make the variance "
        f"{num(weighted / plain)} times larger."
    )
