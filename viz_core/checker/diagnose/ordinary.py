"""What the user's code computes at an ordinary step, and with which gamma and lambda."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.gae_formula import (
    KINDS,
    NEXT_VALUE,
    PAUSES,
    REWARD,
    STOPS,
    TRACE,
    VALUE,
    Weights,
    ordinary_step,
    total,
)
from viz_core.algorithms.gae_mistakes import CATALOGUE, mistaken_step
from viz_core.algorithms.inputs import Floats
from viz_core.checker.diagnose import fitting
from viz_core.checker.diagnose.evidence import Evidence, Steps

USUAL_GAMMAS = (0.99, 0.9, 0.95, 0.98, 1.0, 0.97, 0.995, 0.997, 0.999, 0.5)
USUAL_LAMBDAS = (0.95, 0.97, 0.9, 0.8, 1.0, 0.98, 0.5, 0.0)
LEAST_GAMMA = 0.2
"""A lower one that was not given is more likely a missing or shrunken bootstrap."""
ENOUGH_STEPS = 12
PLACES = (2, 3, 4, 6, 9)
# The right ordinary step, and the wrong ones that have a name.
SHAPES = {None: ()} | {name: it.forms for name, it in CATALOGUE.items() if it.forms[0].ordinary}


class Given(NamedTuple):
    gamma: float | None
    lambda_: float | None


class Code(NamedTuple):
    """An ordinary step, and the settings under which it is best understood."""

    gamma: float
    lambda_: float
    mistake: str | None
    given: Given
    weights: Weights
    misfit: float = 0.0

    @property
    def right(self) -> Weights:
        return total(ordinary_step(self.gamma, self.lambda_))

    @property
    def meant(self) -> tuple[float, float]:
        """The gamma and lambda that the code should have."""
        gamma, lambda_ = self.given
        return self.gamma if gamma is None else gamma, self.lambda_ if lambda_ is None else lambda_

    @property
    def other_settings(self) -> int:
        return (self.gamma != self.meant[0]) + (self.lambda_ != self.meant[1])

    @property
    def faults(self) -> int:
        return self.other_settings + (self.mistake is not None)

    @property
    def is_usual(self) -> bool:
        return self.gamma in USUAL_GAMMAS and self.lambda_ in USUAL_LAMBDAS

    @property
    def is_far_fetched(self) -> bool:
        """Its settings are not those given, and hardly anyone's."""
        is_low = self.gamma < LEAST_GAMMA and self.gamma != self.given.gamma
        return is_low or bool(self.mistake and self.other_settings and not self.is_usual)

    @property
    def sizes(self) -> tuple[float, ...]:
        """The weights that slips tend to have."""
        gamma, lambda_ = self.meant
        return 1.0, gamma, gamma * lambda_, lambda_

    def unlikeliness(self) -> tuple[float, int, bool, float]:
        """A slip at round settings is likelier than right code at lambda 0.959596."""
        is_odd = any(used not in (*self.given, round(used, 3)) for used in self[:2])
        misfit = self.misfit if self.mistake else 0.0  # of two slips, the closer is the likelier
        return self.faults + 1.5 * is_odd, self.other_settings, not self.is_usual, misfit


def known_codes(evidence: Evidence, given: Given) -> list[Code]:
    """The right and the named ordinary steps that fit, the likeliest first."""
    for steps in _ordinary_steps(evidence):
        if given.gamma is not None and given.lambda_ is not None:
            as_told = Code(given.gamma, given.lambda_, None, given, total(ordinary_step(*given)))
            if steps.fits(as_told.weights):
                return [as_told]
        codes = _fitting_sample(steps, given, likely_settings(evidence, given))
        if first := next((code for code in codes if steps.fits(code.weights)), None):
            # Rounding may leave several settings open, which only the other steps decide.
            equals = (code for code in codes if code.faults == first.faults)
            whole = (code for code in equals if _explains_all(evidence, code))
            best = next((code for code in whole if steps.fits(code.weights)), first)
            return [best, *(code for code in codes if code is not best)]
    return []


def unknown_codes(evidence: Evidence, given: Given) -> list[Code]:
    """An ordinary step that has no name, if the numbers leave no doubt of it."""
    for steps in _ordinary_steps(evidence):
        if (rough := fitting.fewest_terms(steps)) is not None:
            code = Code(*_settings_in(rough, given, 4), None, given, rough)
            if (weights := fitting.by_fewest_terms(steps, code.right, code.sizes)) is not None:
                return [Code(*_settings_in(weights, given, 14), None, given, weights)]
    return []


def nearest_code(evidence: Evidence, given: Given) -> Code:
    """Right code, at the settings that most of the ordinary steps agree with."""
    settings = likely_settings(evidence, given)
    settings = [each for each in settings if each[0] >= LEAST_GAMMA or each[0] == given.gamma]
    misses = evidence.steps("ordinary").compare(ordinary_step(*_as_columns(settings))).misses
    nearest = settings[int((misses > 1).sum(axis=1).argmin())]
    return Code(*nearest, None, given, total(ordinary_step(*nearest)))


def _ordinary_steps(evidence: Evidence) -> list[Steps]:
    unmarked = evidence.unmarked("ordinary")
    return [evidence.steps("ordinary"), *([unmarked] if len(unmarked) else [])]


def _explains_all(evidence: Evidence, code: Code) -> bool:
    """Whether each other step either stops or pauses, since the file may not say which it should."""
    for steps in map(evidence.steps, KINDS[1:]):
        stopping, pausing = (steps.compare(treat(code.weights)).misses for treat in (STOPS, PAUSES))
        if ((stopping > 1) & (pausing > 1)).any():
            return False
    return not (evidence.steps("ordinary").compare(code.weights).misses > 1).any()


def _as_columns(settings: list[tuple[float, float]]) -> Floats:
    return np.array(settings).T[..., None]


def _fitting_sample(steps: Steps, given: Given, settings: list[tuple[float, float]]) -> list[Code]:
    codes = []
    for name, forms in SHAPES.items():
        misses = steps.compare(mistaken_step(forms, *_as_columns(settings))).misses
        for at in np.flatnonzero(~(misses > 1).any(axis=1)):
            weights = total(mistaken_step(forms, *settings[at]))
            codes.append(Code(*settings[at], name, given, weights, float(misses[at].sum())))
    codes = [code for code in codes if not (code.faults and code.is_far_fetched)]
    return sorted(codes, key=Code.unlikeliness)


def likely_settings(evidence: Evidence, given: Given) -> list[tuple[float, float]]:
    """Those given, the usual ones, and those that the numbers suggest, shortest first."""
    gammas = [*USUAL_GAMMAS] if given.gamma is None else [given.gamma, *USUAL_GAMMAS]
    lambdas = [*USUAL_LAMBDAS] if given.lambda_ is None else [given.lambda_, *USUAL_LAMBDAS]
    settings = list(product(gammas, lambdas))
    for places, (discount, decay) in product(PLACES, _estimates(evidence)):
        for gamma in (gammas[0], *(round(discount, fewer) for fewer in PLACES if fewer <= places)):
            fitted = (round(decay / (gamma or 1), places), round(decay, places))
            settings += [(gamma, lambda_) for lambda_ in (lambdas[0], *fitted)]
    return [
        (abs(gamma), abs(lambda_))  # not -0.0
        for gamma, lambda_ in dict.fromkeys(settings)
        if 0 <= gamma <= 1 and 0 <= lambda_ <= 1
    ]


def _estimates(evidence: Evidence) -> Iterator[tuple[float, float]]:
    """Of gamma and of gamma * lambda."""
    own = {REWARD: 1.0, VALUE: -1.0}
    steps = evidence.unmarked("ordinary")
    steps = steps if len(steps) >= ENOUGH_STEPS else evidence.steps("ordinary")
    plain = fitting.least_squares(steps, [NEXT_VALUE, TRACE], own)
    yield plain[NEXT_VALUE], plain[TRACE]
    # In case other weights are wrong, or all are scaled by normalising.
    free = fitting.least_squares(steps, [*fitting.USUAL_TERMS, "1"])
    yield free[NEXT_VALUE], free[TRACE]
    yield free[NEXT_VALUE] / (-free[VALUE] or 1), free[TRACE]
    # In case there are hardly any ordinary steps. Where nothing is carried, gamma stands alone.
    for cut in map(evidence.steps, KINDS[1:]):
        bootstraps, next_values = cut.compare(own).residuals, cut.term(NEXT_VALUE)
        shown = (cut.compare(own).misses > 1) & (np.abs(next_values) > 0)
        if shown.any():
            gamma = float(np.median(bootstraps[shown] / next_values[shown]))
            yield gamma, fitting.least_squares(steps, [TRACE], own | {NEXT_VALUE: gamma})[TRACE]


def _settings_in(weights: Weights, given: Given, places: int) -> tuple[float, float]:
    """Whatever was not given is read off the weights, if they could be a gamma and a lambda."""
    gamma, lambda_ = given
    if gamma is None:
        bootstrap, value = (abs(weights.get(term, 0.0)) for term in (NEXT_VALUE, VALUE))
        # The whole TD error may be scaled.
        discounts = (round(each, places) for each in (bootstrap / (value or 1), bootstrap))
        gamma = next((each for each in discounts if LEAST_GAMMA <= each <= 1), USUAL_GAMMAS[0])
    if lambda_ is None:
        decay = max((abs(size) for term, size in weights.items() if term[0] == "A"), default=0.0)
        lambda_ = round(decay / (gamma or 1), places)
        lambda_ = lambda_ if 0 < lambda_ <= 1 else USUAL_LAMBDAS[0]
    return gamma, lambda_
