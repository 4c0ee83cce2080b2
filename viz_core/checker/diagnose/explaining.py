"""The simplest account of a column of advantages or returns: rounding, handling and formula."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from viz_core.algorithms.gae_formula import (
    NEXT_VALUE,
    REWARD,
    TRACE,
    VALUE,
    Formula,
    Kinds,
    columns_of,
    expected,
)
from viz_core.algorithms.gae_mistakes import ENDINGS
from viz_core.algorithms.inputs import Flags
from viz_core.checker.diagnose import fitting, precision
from viz_core.checker.diagnose.evidence import Evidence, Steps
from viz_core.checker.diagnose.handling import Handling, handlings
from viz_core.checker.diagnose.ordinary import (
    ENOUGH_STEPS,
    Code,
    Given,
    known_codes,
    nearest_code,
    unknown_codes,
)
from viz_core.checker.diagnose.recovery import Recovery
from viz_core.checker.recording import Recording

CREDIBLE = 0.01
FEWEST_STEPS = 6


@dataclass(frozen=True)
class Explanation:
    evidence: Evidence
    """With the handling undone."""
    handling: Handling
    code: Code
    formula: Formula
    """Empty if there is none. Then the rest is what comes nearest."""
    rivals: list[Code]
    """Other ordinary steps that fit."""


def explain(recording: Recording, role: str, checked: Flags, given: Given) -> Explanation:
    as_meant = Handling(adds_values=role == "return")
    attempts = []
    for raw in _roundings(recording, role, checked):
        undecided = recording.ambiguous | (raw.kinds.plain["last"] & recording.may_end)
        for handling in handlings(raw, undecided, given, as_meant.adds_values):
            evidence = handling.undone(raw)
            codes = known_codes(evidence, given)
            found = _completed(recording, evidence, handling, codes, thorough=False)
            if found and _is_credible(found, raw, as_meant):
                return found
            if not handling.integers:
                attempts.append((evidence, handling, codes))
    # Free weights can mimic any handling, so those with a known ordinary step go first.
    attempts.sort(key=lambda attempt: not attempt[2])
    nearest = None
    for evidence, handling, known in attempts if checked.sum() >= FEWEST_STEPS else ():
        for codes in _known_then_unknown(evidence, handling, known, given, as_meant):
            found = _completed(recording, evidence, handling, codes, thorough=True)
            if found and _is_credible(found, raw, as_meant):
                return found
            if not (nearest or codes[0].is_far_fetched):
                nearest = Explanation(evidence, handling, codes[0], {}, [])
    evidence = as_meant.undone(raw)
    return nearest or Explanation(evidence, as_meant, nearest_code(evidence, given), {}, [])


def _is_credible(found: Explanation, raw: Evidence, as_meant: Handling) -> bool:
    """Right code always is. Any other account must be one that chance would seldom allow."""
    evidence, handling, code = found.evidence, found.handling, found.code
    is_right = (
        code.weights == code.right and not code.faults and not departures(found.formula, code)
    )
    if is_right and replace(handling, scale=1.0, shift=0.0) == as_meant:
        return True
    carries = any(TRACE in weights for weights in found.formula.values())
    if code.is_far_fetched or (carries and code.lambda_ == 0 and code.given.lambda_ != 0):
        return False
    if TRACE in code.weights and _needs_no_trace(evidence.unmarked("ordinary")):
        return False
    spread = handling.scale * raw.columns["A"][raw.kinds.checked].std() or 1
    each = (evidence.steps(kind, found.formula).compare(it) for kind, it in found.formula.items())
    tolerances = np.concatenate([it.tolerances[np.isfinite(it.residuals)] for it in each])
    chances = np.sort(np.fmin(2 * tolerances / spread, 1))
    fitted = 2 * handling.normalises + code.given.count(None) + code.other_settings
    return bool(chances[fitted:].prod() < CREDIBLE)


def _needs_no_trace(steps: Steps) -> bool:
    """Then A[t+1] is only r - V[t+1] in disguise, and a formula that has it is an accident."""
    plain = fitting.least_squares(steps, [REWARD, NEXT_VALUE, VALUE, "1"])
    return len(steps) >= ENOUGH_STEPS and bool(steps.term(TRACE).any()) and steps.fits(plain)


def _known_then_unknown(
    evidence: Evidence, handling: Handling, known: list[Code], given: Given, as_meant: Handling
) -> Iterator[list[Code]]:
    if known:
        yield known
    is_open = not known or known[0].is_far_fetched or known[0].lambda_ == 0
    if is_open and handling.adds_values == as_meant.adds_values:
        for code in unknown_codes(evidence, given):
            # A wrong scale or shift would show in every weight, or as a constant.
            is_to_scale = "1" not in code.weights and 1 in map(abs, code.weights.values())
            if is_to_scale or not handling.normalises:
                yield [code]


def _roundings(recording: Recording, role: str, checked: Flags) -> Iterator[Evidence]:
    rewards, values, next_values, terminated, truncated = recording.rollout
    theirs = np.where(checked, recording.numbers[role], 0.0)
    numbers = {"reward": rewards, "value": values, "next_value": next_values, "result": theirs}
    columns = columns_of(rewards, values, next_values) | {"A": theirs, "result": theirs}
    kinds = Kinds(terminated, truncated, checked)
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
    # A fault at the endings is plainer in terms of the file's own flags.
    is_in_doubt = settled is not evidence and (
        not formula or any(kind.startswith(ENDINGS) for kind in departures(formula, code))
    )
    if is_in_doubt and (as_flagged := Recovery(evidence, code, thorough).formula()):
        return Explanation(evidence, handling, code, as_flagged, rivals)
    return Explanation(settled, handling, code, formula, rivals) if formula else None


def departures(formula: Formula, code: Code) -> list[str]:
    """The kinds of step that have a fault of their own, beyond the ordinary step's."""
    return [kind for kind, weights in formula.items() if weights != expected(kind, code.weights)]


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
    kinds = Kinds((terminated & ~limits) | ends, truncated | limits, evidence.kinds.checked)
    return replace(evidence, kinds=kinds)
