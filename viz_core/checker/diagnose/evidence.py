"""A user's numbers, laid out so that any weights can be tested on any steps.

Each step is tested against the user's own neighbours. So errors do not pile up, and a step with an
unknown bootstrap spoils no other.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.gae_formula import PRODUCTS, Formula, Kinds, Weights, look_up, split
from viz_core.algorithms.inputs import Flags, Floats, Ints

SAMPLE = 100
COUNTEREXAMPLES = 12


class Comparison(NamedTuple):
    residuals: Floats
    """NaN at a step that needs a number which the file does not give."""
    tolerances: Floats

    @property
    def misses(self) -> Floats:
        """Each residual's size, as a multiple of what rounding allows."""
        return np.abs(self.residuals) / self.tolerances


class Outcome(NamedTuple):
    wrong: Ints
    unknown: Ints


class Steps:
    """Some of the steps. Weights are tried on a sample first, which learns from its oversights."""

    def __init__(self, evidence: "Evidence", cells: Ints, most: int = SAMPLE) -> None:
        self.columns = evidence.columns
        self.rounding = evidence.rounding
        self.cells = cells
        self.sample = cells[:: 1 + len(cells) // most]
        self._sampled: dict[str, tuple[Floats, Floats]] = {}
        self._outcomes: dict[object, Outcome] = {}
        self._residuals: tuple[object, Floats] = None, np.zeros(0)

    def __len__(self) -> int:
        return len(self.cells)

    def term(self, name: str) -> Floats:
        return self._numbers(name, self.sample)[0]

    def results(self) -> Floats:
        return self.columns["result"].take(self.sample)

    def _numbers(self, term: str, cells: Ints) -> tuple[Floats, Floats]:
        """A term's numbers, and how far each may be off."""
        if cells is self.sample and term in self._sampled:
            return self._sampled[term]
        numbers = look_up(self.columns, term, cells)
        errors: Floats
        if term in PRODUCTS:  # the factors' relative errors add up
            factors = (self._numbers(name, cells) for name, _ in PRODUCTS[term])
            errors = np.abs(numbers) * sum(off / np.fmax(np.abs(it), 1e-30) for it, off in factors)
        else:
            errors = 0 * numbers if term == "1" else look_up(self.rounding, term, cells)
        if cells is self.sample:
            self._sampled[term] = numbers, errors
        return numbers, errors

    def tolerance(self, weights: Weights, cells: Ints | None = None) -> Floats:
        return self.compare(weights, cells).tolerances

    def compare(self, weights: Weights, cells: Ints | None = None) -> Comparison:
        """On the sample by default. Weights of shape `(N, 1)` are N formulas at once."""
        cells = self.sample if cells is None else cells
        residuals = self.columns["result"].take(cells)
        tolerances = self.rounding["result"].take(cells)
        for term, weight in weights.items():
            numbers, errors = self._numbers(term, cells)
            residuals = residuals - weight * numbers
            tolerances = tolerances + abs(weight) * errors
        return Comparison(residuals, tolerances)

    def outcome(self, weights: Weights) -> Outcome:
        key = frozenset(weights.items())
        if key not in self._outcomes:
            comparison = self.compare(weights, self.cells)
            misses = comparison.misses
            self._residuals = key, comparison.residuals
            self._outcomes[key] = Outcome(self.cells[misses > 1], self.cells[np.isnan(misses)])
        return self._outcomes[key]

    def residuals(self, weights: Weights) -> Floats:
        """Of all the steps. Most often these are the weights that were tested last."""
        key, residuals = self._residuals
        is_kept = key == frozenset(weights.items())
        return residuals if is_kept else self.compare(weights, self.cells).residuals

    def fits(self, weights: Weights) -> bool:
        """Whether no step contradicts them."""
        if (self.compare(weights).misses > 1).any():
            return False
        wrong = self.outcome(weights).wrong
        if len(wrong):
            self.sample = np.union1d(self.sample, wrong[:: 1 + len(wrong) // COUNTEREXAMPLES])
            self._sampled.clear()
        return not len(wrong)

    def confirm(self, weights: Weights) -> bool:
        """Whether they fit, and not merely for want of numbers."""
        return self.fits(weights) and len(self.outcome(weights).unknown) < len(self)


@dataclass(frozen=True)
class Evidence:
    columns: Mapping[str, Floats]
    """What the terms are looked up in, and the "result" that they should add up to."""
    rounding: Mapping[str, Floats]
    """How far each of those numbers may be off."""
    kinds: Kinds
    _steps: dict[object, Steps] = field(default_factory=dict, init=False)

    def steps(self, kind: str, among: Iterable[str] = ()) -> Steps:
        """The steps that this kind has in a formula with those kinds."""
        plain = split(kind)[0]
        rivals = tuple(other for other in among if split(other)[0] == plain != other)
        if (kind, rivals) not in self._steps:
            self._steps[kind, rivals] = Steps(self, self.kinds.cells(kind, rivals))
        return self._steps[kind, rivals]

    def unmarked(self, kind: str) -> Steps:
        """The steps of a plain kind that stand next to nothing special."""
        return self.steps(kind, self.kinds.refinements(kind))

    def fits(self, formula: Formula) -> bool:
        kinds = sorted(formula, key=lambda kind: kind == "ordinary")  # the costliest goes last
        return all(self.steps(kind, formula).fits(formula[kind]) for kind in kinds)

    def outcome(self, formula: Formula) -> Outcome:
        each = (self.steps(kind, formula).outcome(weights) for kind, weights in formula.items())
        return Outcome(*(np.sort(np.concatenate(cells)) for cells in zip(*each, strict=True)))

    def flags(self, *groups: Ints) -> Flags:
        """True at these cells."""
        flags = np.zeros(self.columns["result"].shape, bool)
        for cells in groups:
            flags.put(cells, True)
        return flags

    def residuals(self, formula: Formula) -> Floats:
        residuals = np.full(self.columns["result"].shape, np.nan)
        for kind, weights in formula.items():
            steps = self.steps(kind, formula)
            residuals.put(steps.cells, steps.residuals(weights))
        return residuals
