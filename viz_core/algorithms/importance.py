"""Importance sampling: a mean under p, estimated from samples of q."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Array, Floats

TAIL = 3.0


class Gaussian(NamedTuple):
    mean: float
    std: float

    def log_density(self, x: Array) -> Array:
        distance = (x - self.mean) / self.std
        return -0.5 * distance**2 - math.log(self.std * math.sqrt(2 * math.pi))

    def log_above(self, x: float) -> float:
        """The log of the chance of landing above x, which may be too small for a float."""
        from scipy.special import log_ndtr

        return float(log_ndtr((self.mean - x) / self.std))


class Function(NamedTuple):
    """f, with the exact mean of f, and the log of that of f squared, under any Gaussian."""

    at: Callable[[Floats], Floats]
    mean: Callable[[Gaussian], float]
    log_mean_square: Callable[[Gaussian], float]


def _second_moment(g: Gaussian) -> float:
    return g.mean**2 + g.std**2


def _fourth_moment(g: Gaussian) -> float:
    return 3 * _second_moment(g) ** 2 - 2 * g.mean**4


FUNCTIONS = {
    "line": Function(lambda x: x, lambda g: g.mean, lambda g: math.log(_second_moment(g))),
    "square": Function(np.square, _second_moment, lambda g: math.log(_fourth_moment(g))),
    "tail": Function(
        lambda x: np.where(x > TAIL, 1.0, 0.0),
        lambda g: math.exp(g.log_above(TAIL)),
        lambda g: g.log_above(TAIL),
    ),
}


class Weighted(NamedTuple):
    weights: Floats
    terms: Floats
    estimates: Floats
    ess: Floats
    """The effective sample size."""


def reweight(x: Floats, p: Gaussian, q: Gaussian, f: Function) -> Weighted:
    """Running estimates of E_p[f] from samples x of q, and how many of those samples count."""
    log_weights = p.log_density(x) - q.log_density(x)
    weights = np.exp(log_weights)
    terms = weights * f.at(x)
    counts = np.arange(1, len(x) + 1)
    estimates = terms.cumsum() / counts
    ess = effective_sample_size(log_weights)
    return Weighted(weights, terms, estimates, ess)


def effective_sample_size(log_weights: Floats) -> Floats:
    """How many equally weighted samples the first 1, 2, 3, ... are worth."""
    # (Σw)² / Σw², in logs: tiny weights would give 0 / 0
    log_sum = np.logaddexp.accumulate(log_weights)
    log_sum_squares = np.logaddexp.accumulate(2 * log_weights)
    return np.exp(2 * log_sum - log_sum_squares)


def tails_too_thin(p: Gaussian, q: Gaussian) -> bool:
    """Whether q's variance is at most half of p's, which makes that of the weights infinite."""
    return 2 / p.std**2 - 1 / q.std**2 <= 1e-12


def exact_variance(p: Gaussian, q: Gaussian, f: Function) -> float:
    """Var_q[f p/q] = E_p[f^2 p/q] - E_p[f]^2. Infinite also where it overflows a float.

    p^2/q is a multiple of a third Gaussian, so the first term is that multiple of a known mean.
    """
    if tails_too_thin(p, q):
        return math.inf
    precision = 2 / p.std**2 - 1 / q.std**2
    centre = (2 * p.mean / p.std**2 - q.mean / q.std**2) / precision
    tilted = Gaussian(centre, precision**-0.5)
    log_multiple = 2 * p.log_density(centre) - q.log_density(centre) - tilted.log_density(centre)
    with np.errstate(over="ignore"):
        return float(np.exp(log_multiple + f.log_mean_square(tilted)) - f.mean(p) ** 2)


def discrete_variance(p: Floats, q: Floats, f: Floats) -> float:
    """The same variance over a few outcomes."""
    return float(p @ (f**2 * p / q) - (p @ f) ** 2)
