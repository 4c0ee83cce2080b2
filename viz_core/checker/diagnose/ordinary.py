"""What the user's code computes at an ordinary step, and with which gamma and lambda."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.gae_formula import (
    KINDS,
    NEXT_VALUE,
    REWARD,
    TRACE,
    VALUE,
    Weights,
    expected,
    ordinary_step,
    total,
)
from viz_core.algorithms.gae_mistakes import CATALOGUE, mistaken_step
from viz_core.checker.diagnose import fitting
from viz_core.checker.diagnose.evidence import Evidence, Steps

USUAL_GAMMAS = (0.99, 0.9, 0.95, 0.98, 1.0, 0.97, 0.995, 0.997, 0.999, 0.5)
USUAL_LAMBDAS = (0.95, 0.97, 0.9, 0.8, 1.0, 0.98, 0.5, 0.0)
PLACES = (2, 3, 4, 6, 9)
# The right ordinary step, and the wrong ones that have a name.
SHAPES = {None: ()} | {name: it.forms for name, it in CATALOGUE.items() if it.forms[0].ordinary}


class Given(NamedTuple):
    gamma: float | None
    lambda_: float | None


@dataclass(frozen=True)
class Code:
    """An ordinary step, and the settings under which it is best understood."""

    gamma: float
    lambda_: float
    weights: Weights
    mistake: str | None = None

    @property
    def right(self) -> Weights:
        return total(ordinary_step(self.gamma, self.lambda_))

    @property
    def sizes(self) -> tuple[float, ...]:
        """The weights that slips tend to have."""
        return 1.0, self.gamma, self.gamma * self.lambda_, self.lambda_

    @property
    def is_usual(self) -> bool:
        return self.gamma in USUAL_GAMMAS and self.lambda_ in USUAL_LAMBDAS


def faults(given: Given, gamma: float, lambda_: float, mistake: str | None) -> int:
    others = (told not in (None, used) for told, used in zip(given, (gamma, lambda_), strict=True))
    return sum(others) + (mistake is not None)


def known_codes(evidence: Evidence, given: Given) -> list[Code]:
    """The right and the named ordinary steps that fit, the likeliest first."""
    for steps in _ordinary_steps(evidence):
        if given.gamma is not None and given.lambda_ is not None:
            as_told = Code(given.gamma, given.lambda_, total(ordinary_step(*given)))
            if steps.fits(as_told.weights):
                return [as_told]
        codes = _fitting_sample(steps, given, likely_settings(evidence, given))
        if first := next((code for code in codes if steps.fits(code.weights)), None):
            # Rounding may leave several settings open, which only the other steps decide.
            equals = (code for code in codes if _faults(given, code) == _faults(given, first))
            whole = (code for code in equals if _explains_all(evidence, code))
            best = next((code for code in whole if steps.fits(code.weights)), first)
            return [best, *(code for code in codes if code is not best)]
    return []


def unknown_codes(evidence: Evidence, given: Given) -> list[Code]:
    """An ordinary step that has no name, if the numbers leave no doubt of it."""
    for steps in _ordinary_steps(evidence):
        if (rough := fitting.fewest_terms(steps)) is not None:
            gamma, lambda_ = _settings_in(rough, given)
            code = Code(gamma, lambda_, {})
            if (weights := fitting.by_fewest_terms(steps, code.right, code.sizes)) is not None:
                return [Code(gamma, lambda_, weights)]
    return []


def _ordinary_steps(evidence: Evidence) -> list[Steps]:
    """All of them; then only those that stand next to nothing special."""
    plain = evidence.steps("ordinary", list(evidence.kinds.marks)[1:])
    return [evidence.steps("ordinary"), *([plain] if len(plain) else [])]


def _faults(given: Given, code: Code) -> int:
    return faults(given, code.gamma, code.lambda_, code.mistake)


def _explains_all(evidence: Evidence, code: Code) -> bool:
    return not any(
        (evidence.steps(kind).compare(expected(kind, code.weights)).misses > 1).any()
        for kind in KINDS
    )


def _fitting_sample(steps: Steps, given: Given, settings: list[tuple[float, float]]) -> list[Code]:
    gammas, lambdas = np.array(settings).T[..., None]
    ranked: list[tuple[float, bool, int, float, float, str | None]] = []
    for name, forms in SHAPES.items():
        misses = steps.compare(mistaken_step(forms, gammas, lambdas)).misses
        for at in np.flatnonzero(~(misses > 1).any(axis=1)):
            gamma, lambda_ = settings[at]
            # A slip at round settings is likelier than right code at lambda 0.959596.
            is_odd = any(each not in (*given, round(each, 3)) for each in settings[at])
            cost = faults(given, gamma, lambda_, name) + 1.5 * is_odd
            ranked.append((cost, name is None, len(ranked), gamma, lambda_, name))
    return [
        Code(gamma, lambda_, total(mistaken_step(SHAPES[name], gamma, lambda_)), name)
        for *_, gamma, lambda_, name in sorted(ranked)[:200]
    ]


def likely_settings(evidence: Evidence, given: Given) -> list[tuple[float, float]]:
    """Those given, the usual ones, and those that least squares suggests, shortest first."""
    gammas = [*USUAL_GAMMAS] if given.gamma is None else [given.gamma, *USUAL_GAMMAS]
    lambdas = [*USUAL_LAMBDAS] if given.lambda_ is None else [given.lambda_, *USUAL_LAMBDAS]
    settings = list(product(gammas, lambdas))
    estimates = _estimates(evidence)
    for places, (discount, decay) in product(PLACES, estimates):
        told = [] if given.gamma is None else [given.gamma]
        for gamma in (*told, *(round(discount, fewer) for fewer in PLACES if fewer <= places)):
            fitted = (round(decay / (gamma or 1), places), round(decay, places))
            settings += [(gamma, lambda_) for lambda_ in (lambdas[0], *fitted)]
    return [
        (gamma + 0.0, lambda_ + 0.0)
        for gamma, lambda_ in dict.fromkeys(settings)
        if 0 <= gamma <= 1 and 0 <= lambda_ <= 1
    ]


def _estimates(evidence: Evidence) -> list[tuple[float, float]]:
    """Of gamma and of gamma * lambda: as the numbers stand, and in case they are normalised."""
    own = {REWARD: 1.0, VALUE: -1.0}
    steps = max(_ordinary_steps(evidence), key=lambda each: min(len(each), 20) - len(each) / 1e9)
    if not len(steps):
        cut = max(evidence.steps("truncated"), evidence.steps("last"), key=len)
        is_known = len(cut) and np.isfinite(cut.term(NEXT_VALUE)).all()
        return [(fitting.least_squares(cut, [NEXT_VALUE], own)[NEXT_VALUE], 0)] if is_known else []
    plain = fitting.least_squares(steps, [NEXT_VALUE, TRACE], own)
    free = fitting.least_squares(steps, [*fitting.USUAL_TERMS, "1"])
    return [
        (plain[NEXT_VALUE], plain[TRACE]),
        (free[NEXT_VALUE], free[TRACE]),
        (free[NEXT_VALUE] / (-free[VALUE] or 1), free[TRACE]),
    ]


def _settings_in(weights: Weights, given: Given) -> tuple[float, float]:
    """Whatever was not given is read off the weights, if they could be a gamma and a lambda."""
    gamma, lambda_ = given
    if gamma is None:
        discount = round(abs(weights.get(NEXT_VALUE, 0.0)), 4)
        gamma = discount if 0 < discount <= 1 else USUAL_GAMMAS[0]
    if lambda_ is None:
        decay = max((abs(size) for term, size in weights.items() if term[0] == "A"), default=0.0)
        lambda_ = min(round(decay / (gamma or 1), 4), 1.0)
    return gamma, lambda_
