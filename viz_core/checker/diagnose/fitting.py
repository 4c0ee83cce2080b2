"""Find weights that reproduce some steps, and claim them only if chance is unlikely to have."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from viz_core.algorithms.gae_formula import (
    NEXT_ROW,
    PRODUCTS,
    TERMS,
    Weights,
    difference,
    ordinary_step,
    total,
)
from viz_core.checker.diagnose.evidence import Steps

USUAL_TERMS = list(ordinary_step(1, 1))
ALL_TERMS = [term for term in TERMS if term != "A[t]"]
COINCIDENCE = 1e-3
"""How often, at most, numbers that follow no formula may be given one."""
SLACK = 2
"""Least squares may miss a step by so many times the rounding, where the true weights would not."""
ROUNDS = 3
FEWEST_FOR_PRODUCTS = 40


def by_one_change(
    steps: Steps, starts: Sequence[Weights], sizes: Iterable[float]
) -> Weights | None:
    """For a few steps: one of the `starts`, with one of these sizes added to or taken from a term."""
    changes = [sign * size for size in dict.fromkeys(sizes) if size for sign in (1, -1)]
    tried = 0
    for start in starts:
        for term in ALL_TERMS:
            tried += len(changes)
            options = start | {term: start.get(term, 0.0) + np.array(changes)[:, None]}
            for at in np.flatnonzero((steps.compare(options).misses <= 1).all(axis=1)):
                weights = total(start, {term: changes[at]})
                if steps.fits(weights) and tried * chance(steps, weights, starts[0]) < COINCIDENCE:
                    return weights
    return None


def by_fewest_terms(
    steps: Steps, right: Weights, sizes: Iterable[float], terms: Sequence[str] = ALL_TERMS
) -> Weights | None:
    """For many steps: the fewest terms that reproduce them, with weights as plain as they allow."""
    sizes = [sign * size for size in sizes for sign in (1, -1)]
    for _ in range(ROUNDS):  # a failure adds the steps that refute it to the sample
        rough = fewest_terms(steps, terms)
        if rough is None:
            return None
        # A right term stays where nothing speaks against it, as when all rewards are 0.
        start = dict.fromkeys(right, 0.0) | rough if rough else {}
        weights = _plainest(steps, start, right, sizes)
        if steps.fits(weights):
            free = len(difference(weights, right).keys() & weights.keys())
            by_chance = len(terms) ** max(free, 1) * chance(steps, weights, right, free)
            return weights if by_chance < COINCIDENCE else None
    return None


def fewest_terms(steps: Steps, terms: Sequence[str] = ALL_TERMS) -> Weights | None:
    """Add the fewest unusual terms that make a fit, then drop all that it can do without."""
    found = _fewest(steps, terms)
    if found is None and len(steps.sample) >= FEWEST_FOR_PRODUCTS:
        plain = [term for term in terms if term in (*USUAL_TERMS, NEXT_ROW, "1", "A[t]")]
        products = [term for term, factors in PRODUCTS.items() if dict(factors).keys() <= {*terms}]
        found = _fewest(steps, [*plain, *products])
    return found


def _fewest(steps: Steps, terms: Sequence[str]) -> Weights | None:
    known = [term for term in terms if np.isfinite(steps.term(term)).all()]
    if not len(steps) or _misfit(steps, least_squares(steps, known)) > SLACK:
        return None
    kept = next(
        each for each in _selections(known) if _misfit(steps, least_squares(steps, each)) <= SLACK
    )
    for term in reversed(kept):
        fewer = [other for other in kept if other != term]
        if _misfit(steps, least_squares(steps, fewer)) <= SLACK:
            kept = fewer
    return least_squares(steps, kept)


def _selections(terms: list[str]) -> Iterator[list[str]]:
    usual = [term for term in terms if term in USUAL_TERMS]
    unusual = [term for term in terms if term not in usual]
    for count in range(3):
        yield from ([*usual, *extra] for extra in combinations(unusual, count))
    yield terms


def least_squares(steps: Steps, free: Sequence[str], fixed: Weights | None = None) -> Weights:
    """The best weights for the free terms, on the sample."""
    fixed = fixed or {}
    if not free:
        return fixed
    trust = 1 / steps.tolerance(dict.fromkeys([*free, *fixed], 1.0))
    matrix = np.stack([steps.term(term) * trust for term in free], axis=1)
    found = np.linalg.lstsq(matrix, steps.compare(fixed).residuals * trust, rcond=1e-9)[0]
    return fixed | dict(zip(free, found.tolist(), strict=True))


def _misfit(steps: Steps, weights: Weights) -> float:
    return float(np.fmax.reduce(steps.compare(weights).misses, initial=0))


def _plainest(steps: Steps, rough: Weights, right: Weights, sizes: list[float]) -> Weights:
    """Each weight in turn becomes the right one, one of the sizes or a short decimal, if it can."""
    settled: Weights = {}
    for term in list(rough):
        misfit = _misfit(steps, rough)
        free = [other for other in rough if rough[other] and other not in (term, *settled)]
        weight = rough.get(term, 0.0)
        near = [right.get(term, 0.0), *(size for size in sizes if abs(size - weight) < 0.1)]
        for plain in [*near, *(round(weight, places) for places in range(13))]:
            # A decimal that only just fits is probably cut too short.
            allowed = max(misfit, 1 if plain in near else min(3 * misfit + 0.01, 1))
            attempt = least_squares(steps, free, settled | {term: plain})
            if _misfit(steps, attempt) <= allowed:
                rough = attempt
                break
        settled[term] = rough.get(term, 0.0)
    return total(settled)


def chance(steps: Steps, weights: Weights, right: Weights, free: int = 0) -> float:
    """How often numbers this far from the right ones would come as close to these weights.

    A step on which both agree is no evidence. Nor is a repeated one, nor one for each free weight.
    """
    results = steps.results()
    spread = np.fmin(np.abs(steps.compare(right).residuals), steps.columns["result"].std() or 1)
    closeness = max(_misfit(steps, weights), 0.03) * steps.tolerance(weights)
    each = 2 * closeness / np.maximum(spread, 2 * closeness)
    rows = np.stack([results, steps.term("r[t]"), steps.term("V[t]")], axis=1)
    distinct = np.unique(rows, axis=0, return_index=True)[1]
    return float(np.sort(each[distinct])[free:].prod())
