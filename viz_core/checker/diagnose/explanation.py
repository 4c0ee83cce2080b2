"""The simplest account of a column of advantages or returns: rounding, handling and formula."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from viz_core.algorithms.gae_formula import (
    KINDS,
    Formula,
    Kinds,
    columns_of,
    expected,
)
from viz_core.algorithms.inputs import Flags
from viz_core.checker.diagnose import precision
from viz_core.checker.diagnose.evidence import Evidence
from viz_core.checker.diagnose.handling import Handling, handlings
from viz_core.checker.diagnose.ordinary import Code, Given, known_codes, unknown_codes
from viz_core.checker.diagnose.recovery import Recovery
from viz_core.checker.recording import Recording


@dataclass(frozen=True)
class Explanation:
    evidence: Evidence
    """With the handling undone."""
    handling: Handling
    code: Code
    formula: Formula
    rivals: list[Code]
    """Other ordinary steps that fit."""


def explain(
    recording: Recording, role: str, checked: Flags, given: Given
) -> tuple[Explanation | None, Evidence]:
    """Also the numbers as they stand, under the rounding that was allowed for last."""
    accounts = []
    for raw in _roundings(recording, role, checked):
        for handling in handlings(raw, checked, recording.ambiguous, given, role == "return"):
            evidence = handling.undone(raw, checked)
            codes = known_codes(evidence, given)
            if found := _completed(recording, evidence, handling, codes, thorough=False):
                return found, raw
            accounts.append((evidence, handling, codes))
    # Any handling can be written into free weights, so first those with a known ordinary step.
    accounts.sort(key=lambda account: (not account[2], not account[1].normalises))
    for evidence, handling, codes in accounts:
        is_as_meant = handling.adds_values == (role == "return")
        if handling.integers or not (codes or is_as_meant):
            continue
        codes = codes or unknown_codes(evidence, given)
        if handling.normalises:
            codes = list(filter(_is_to_scale, codes))
        if found := _completed(recording, evidence, handling, codes, thorough=True):
            return found, raw
    return None, raw


def _is_to_scale(code: Code) -> bool:
    """A wrong scale or shift would show in every weight, or as a constant."""
    return "1" not in code.weights and any(abs(size) == 1 for size in code.weights.values())


def _roundings(recording: Recording, role: str, checked: Flags) -> Iterator[Evidence]:
    rewards, values, next_values, terminated, truncated = recording.rollout
    theirs = np.where(checked, recording.numbers[role], 0.0)
    numbers = {"reward": rewards, "value": values, "next_value": next_values, "result": theirs}
    columns = columns_of(rewards, values, next_values) | {"A": theirs, "result": theirs}
    kinds = Kinds(terminated, truncated, recording.present)
    kinds.plain = {kind: steps & checked for kind, steps in kinds.plain.items()}
    for digits in precision.formats(numbers):
        *inputs, own = (digits[name].rounding(column) for name, column in numbers.items())
        yield Evidence(columns, columns_of(*inputs) | {"A": own, "result": own}, kinds)


def _completed(
    recording: Recording, evidence: Evidence, handling: Handling, codes: list[Code], thorough: bool
) -> Explanation | None:
    if not codes:
        return None
    code, *rivals = codes
    settled = _with_endings_settled(recording, evidence, code)
    formula = Recovery(settled, code, thorough).formula()
    is_right = formula and all(formula[kind] == expected(kind, code.weights) for kind in formula)
    if settled is not evidence and not is_right:  # then the file's own flags may say it better
        as_flagged = Recovery(evidence, code, thorough).formula()
        if as_flagged and not (formula and _ends_rightly(formula, code)):
            settled, formula = evidence, as_flagged
    return Explanation(settled, handling, code, formula, rivals) if formula else None


def _ends_rightly(formula: Formula, code: Code) -> bool:
    endings = (kind for kind in formula if kind.startswith(("terminated", "truncated")))
    return all(formula[kind] == expected(kind, code.weights) for kind in endings)


def _with_endings_settled(recording: Recording, evidence: Evidence, code: Code) -> Evidence:
    """Where the file leaves it open how a step ends, go by whether the code bootstraps there."""
    if not (recording.ambiguous.any() or recording.may_end):
        return evidence
    bootstraps = np.zeros_like(recording.ambiguous)
    for kind in ("terminated", "last"):
        bootstraps.flat[
            evidence.steps(kind).outcome(expected("terminated", code.weights)).wrong
        ] = 1
    limits = recording.ambiguous & bootstraps
    ends = evidence.kinds.plain["last"] & ~bootstraps & recording.may_end
    if not (limits.any() or ends.any()):
        return evidence
    *_, terminated, truncated = recording.rollout
    kinds = Kinds((terminated & ~limits) | ends, truncated | limits, recording.present)
    checked = np.any([evidence.kinds.plain[kind] for kind in KINDS], axis=0)
    kinds.plain = {kind: steps & checked for kind, steps in kinds.plain.items()}
    return replace(evidence, kinds=kinds)
