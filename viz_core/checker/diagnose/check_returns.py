"""Check returns that stand beside advantages: each should be the advantage plus the value."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from viz_core.algorithms.gae_formula import (
    NEXT_ROW,
    NEXT_VALUE,
    REWARD,
    VALUE,
    Weights,
    difference,
    total,
)
from viz_core.algorithms.gae_mistakes import Mistake
from viz_core.checker.contrast import Contrast
from viz_core.checker.diagnose import fitting, precision
from viz_core.checker.diagnose.describing import described
from viz_core.checker.diagnose.evidence import Evidence, Steps
from viz_core.checker.diagnose.explanation import Explanation
from viz_core.checker.diagnose.findings import ADVANTAGES_AS_RETURNS
from viz_core.checker.diagnose.ordinary import Given
from viz_core.checker.recording import Recording
from viz_core.checker.report import Doubt, Finding, Report
from viz_core.numerals import num

RIGHT = {"A[t]": 1.0, VALUE: 1.0}
TERMS = ["A[t]", VALUE, NEXT_VALUE, REWARD, NEXT_ROW, "1"]
ARE_VALUES = Mistake(
    "The returns are the values",
    "gives the critic its own values as targets, so it cannot learn",
    "Compute returns = advantages + values after the loop has filled in the advantages.",
)
FROM_NORMALISED = Mistake(
    "Returns from normalised advantages",
    "adds the values to advantages that are already normalised",
    "Compute returns = advantages + values first, and normalise the advantages afterwards.",
)
FIX = "Compute returns = advantages + values."
SCALED_TOO = Doubt(
    "that factor is in your advantages too, where normalising hides it",
    "Raw advantages would settle it.",
)
ColumnCheck = Callable[[str, Given], tuple[Report, Explanation]]


def beside_advantages(
    recording: Recording, report: Report, found: Explanation, check: ColumnCheck
) -> Report:
    """The report on the advantages, with what the returns add to it."""
    gamma, lambda_ = report.settings["gamma"], report.settings["lambda"]
    if not found.formula:
        own = check("return", Given(None, None))[0]
        return report.with_note(f"Taken alone, the returns are a {own.verdict}.")
    both = replace(report, subject="advantages and returns")
    steps = _returns(recording, found)
    if steps.fits(RIGHT):
        return both
    if found.handling.adds_values and steps.fits({"A[t]": 1.0, VALUE: 2.0}):
        return both  # they only inherit the advantages' fault
    for name, mistake, weights in _named(found):
        if steps.fits(weights):
            return _with_fault(recording, both, steps, name, mistake, weights)

    # At lambda 1 they are the discounted rewards to go, which is Spinning Up's target.
    own, own_found = check("return", Given(gamma, None))
    if own_found.formula and own_found.code.lambda_ in (lambda_, 1):
        if own_found.code.lambda_ != lambda_:
            both = both.with_note("The returns are discounted rewards to go: GAE's at lambda 1.")
        if own_found.handling.normalises:
            both = both.with_note("The returns are normalised.")
        if set(own.faults) <= set(report.faults):
            return both
    # A reward that never varies would pass for a constant.
    terms = [term for term in TERMS if term != REWARD or np.ptp(steps.term(REWARD))]
    if (fitted := fitting.by_fewest_terms(steps, RIGHT, found.code.sizes, terms)) is not None:
        mistake = described("A wrong formula for the returns", "in the returns", fitted, RIGHT)
        if found.handling.normalises and list(difference(fitted, RIGHT)) == ["A[t]"]:
            both = replace(both, doubts=[*both.doubts, SCALED_TOO])
        return _with_fault(
            recording, both, steps, "other-returns", replace(mistake, fix=FIX), fitted
        )
    if own_found.formula and own_found.code.lambda_ not in (lambda_, 1):
        own = _at_another_lambda(check("return", Given(gamma, lambda_))[0], lambda_)
    if report.verdict == "match":
        right = "The advantages are right. If the returns are not the critic's target, rename them."
        return replace(own, notes=[right, *own.notes], formula=own.formula or report.formula)
    findings = [each for each in own.findings if each.id not in report.faults]
    both = replace(both, findings=[*both.findings, *findings])
    return both.with_note("The returns are not the advantages plus the values, either.")


def _named(found: Explanation) -> Iterator[tuple[str, Mistake, Weights]]:
    yield "returns-are-values", ARE_VALUES, {VALUE: 1.0}
    yield "advantages-not-returns", ADVANTAGES_AS_RETURNS, {"A[t]": 1.0}
    advantages = found.evidence.columns["A"][found.evidence.kinds.checked]
    spreads = (advantages.std(ddof=ddof) for ddof in (0, 1) if np.ptp(advantages))
    ways = [(spread, advantages.mean()) for spread in spreads]
    if found.handling.normalises:
        ways.insert(0, (found.handling.scale, found.handling.shift))
    for scale, shift in ways:
        weights = total({"A[t]": 1 / scale, VALUE: 1.0, "1": -shift / scale})
        yield "returns-from-normalised", FROM_NORMALISED, weights


def _at_another_lambda(report: Report, lambda_: float) -> Report:
    """The lambda that the returns were held to is the advantages', and perhaps was not given."""
    used = num(report.settings["lambda"], 6)
    does = f"computes the returns with lambda {used}, but the advantages with {num(lambda_, 6)}"
    findings = [
        replace(each, does=does, fix=FIX) if each.id == "different-lambda" else each
        for each in report.findings
    ]
    return replace(report, findings=findings)


def _returns(recording: Recording, found: Explanation) -> Steps:
    evidence = found.evidence
    returns = recording.numbers["return"]
    numbers = {"return": returns, "value": recording.rollout.values}
    digits = precision.formats(numbers)[-1]["return"]
    allowed = evidence.rounding["result"] + digits.rounding(returns)
    columns = {**evidence.columns, "result": returns}
    beside = Evidence(columns, {**evidence.rounding, "result": allowed}, evidence.kinds)
    return Steps(beside, np.flatnonzero(evidence.kinds.checked))


def _with_fault(
    recording: Recording, report: Report, steps: Steps, name: str, mistake: Mistake, yours: Weights
) -> Report:
    at = recording.place_of(steps.outcome(RIGHT).wrong[0])
    right = steps.columns["A"][at] + steps.columns["V"][at]
    finding = Finding.at(
        name, mistake, recording, *at, steps.columns["result"][at], right, "return"
    )
    contrast = Contrast.of("every step", "return[t]", yours, RIGHT)
    report = replace(
        report,
        findings=[*report.findings, finding],
        contrasts=[*(each for each in report.contrasts if each.differs), contrast],
        formula=report.formula and {**report.formula, "returns": yours},
    )
    if report.verdict == "fault":
        return report
    residuals = np.full(recording.present.shape, np.nan)
    residuals.put(steps.cells, steps.residuals(RIGHT))
    returned = steps.columns["result"] - steps.columns["V"]
    wrong = np.zeros_like(recording.present)
    wrong.put(steps.outcome(RIGHT).wrong, True)
    report = replace(report.with_note("The advantages are right."), wrong=wrong)
    return replace(
        report, verdict="fault", subject="returns", advantages=returned, residuals=residuals
    )
