"""Check a user's advantages and returns, and put what was found into a report."""

from dataclasses import replace

import numpy as np

from viz_core.algorithms.gae_formula import NEXT_VALUE, Formula, ordinary_step, split, total
from viz_core.algorithms.gae_mistakes import mistaken_formula
from viz_core.algorithms.inputs import Floats, Ints
from viz_core.checker.contrast import Contrast
from viz_core.checker.diagnose import doubts, naming
from viz_core.checker.diagnose.check_returns import beside_advantages
from viz_core.checker.diagnose.evidence import Evidence
from viz_core.checker.diagnose.explaining import FEWEST_STEPS, Explainer
from viz_core.checker.diagnose.explanation import Explanation
from viz_core.checker.diagnose.findings import Faults
from viz_core.checker.diagnose.ordinary import Given
from viz_core.checker.diagnose.reset_steps import ResetSteps
from viz_core.checker.recording import Recording
from viz_core.checker.report import Report, first_of
from viz_core.errors import Refusal
from viz_core.numerals import counted, exact, num

ADVICE = (
    "Look for clipping, normalising by minibatch, or results stored in the wrong order, as in a list "
    "that is never reversed. Or give assert_gae your function: it has more to go by than a file."
)


def check_gae(recording: Recording, gamma: float | None, lambda_: float | None) -> Report:
    values = recording.need("value")
    roles = [role for role in ("advantage", "return") if role in recording.numbers] or ["advantage"]
    first = recording.need(roles[0])
    resets = ResetSteps(recording, first - values if roles[0] == "return" else first)
    checked = recording.present & ~resets.masked
    for role in roles:
        if (blank := np.isnan(recording.numbers[role]) & checked).any():
            raise Refusal(f"The {role} at {recording.where(*first_of(blank))} is empty or NaN.")

    def check_column(role: str, given: Given) -> tuple[Report, Explanation]:
        found = Explainer(recording, role, checked, given).explanation()
        return (_report if found.formula else _mismatch)(recording, role, found), found

    report, found = check_column(roles[0], Given(gamma, lambda_))
    if roles[1:]:
        report = beside_advantages(recording, report, found, check_column)
    return resets.judged(report) if found.formula else report


def _report(recording: Recording, role: str, found: Explanation) -> Report:
    names = naming.named(found)
    _refuse_if_starts(recording, names)
    evidence = found.evidence
    unknown = evidence.outcome(names.formula).unknown
    if len(unknown) == evidence.kinds.checked.sum():
        raise Refusal(
            "No step can be checked: each needs a next_value that the file does not give."
        )
    faults = Faults(recording, role, found, names, _implied_next_values(evidence, names.formula))
    findings = faults.findings()
    report = replace(
        _outline(recording, role, found),
        verdict="fault" if findings else "match",
        findings=findings,
        untested=naming.untested(found, names),
        alternatives=[[name] for name in names.alternatives],
        notes=_notes(recording, role, found, unknown),
        next_values=faults.next_values,
        wrong=faults.wrong,
    )
    if not found.handling.integers and doubts.is_too_coarse(found):
        return replace(report, doubts=[doubts.TOO_COARSE])
    others = list(doubts.doubts(recording, found, names, faults.next_values))
    return replace(report, formula=faults.formula(), contrasts=faults.contrasts(), doubts=others)


def _outline(recording: Recording, role: str, found: Explanation) -> Report:
    """What a report holds whatever the verdict."""
    evidence, code = found.evidence, found.code
    right = mistaken_formula([], ordinary_step(*code.meant))
    numbers = found.handling.unnormalised(recording.numbers[role])
    return Report(
        "mismatch",
        "returns" if role == "return" else "advantages",
        {"gamma": code.gamma, "lambda": code.lambda_},
        understood=recording.notes,
        residuals=evidence.residuals(right),
        next_values=recording.rollout.next_values,
        advantages=numbers - recording.rollout.values if role == "return" else numbers,
        wrong=evidence.flags(evidence.outcome(right).wrong),
        time_limits=evidence.kinds.plain["truncated"],
        terminations=evidence.kinds.plain["terminated"],
    )


def _notes(recording: Recording, role: str, found: Explanation, unknown: Ints) -> list[str]:
    notes = []
    handling, code = found.handling, found.code
    if role == "return":
        notes.append("In the formula, A is your return minus the value.")
    if handling.normalises:
        done = [f"{num(handling.shift, 4)} was subtracted"] if handling.shift else []
        done += [f"they were divided by {num(handling.scale, 4)}"] if handling.scale != 1 else []
        how = "normalised" if handling.scale != 1 else "centred"
        notes.append(f"The {role}s are {how}: {', then '.join(done)}.")
    if None in code.given:
        roughly = ", only roughly" if handling.integers else ""
        used = f"gamma {num(code.gamma, 6)} and lambda {num(code.lambda_, 6)}"
        if code.mistake or code.weights == code.right:
            notes.append(f"Recovered from the numbers{roughly}: {used}.")
        else:
            notes.append(f"The right formula assumes {used}. If yours differ, give them.")
    if len(unknown):
        first = _where(recording, unknown)
        notes.append(
            f"At {len(unknown):,} of {recording.present.sum():,} steps, the first being {first}, "
            "the file does not say what the bootstrap should be, so yours is taken on trust."
        )
    if (recording.ambiguous & found.evidence.kinds.plain["truncated"]).any():
        notes.append("A done step that bootstraps is right only at a time limit.")
    return notes


def _implied_next_values(evidence: Evidence, formula: Formula) -> Floats:
    """The file's, and where it has none, the ones that the user's code must have had."""
    next_values = evidence.columns["V'"].copy()
    for kind, weights in formula.items():
        steps = evidence.steps(kind, formula)
        if NEXT_VALUE in weights and split(kind)[0] != "terminated":
            cells = steps.outcome(weights).unknown
            rest = total(weights | {NEXT_VALUE: 0.0})
            cells = cells[np.isnan(next_values.take(cells))]
            next_values.put(cells, steps.compare(rest, cells).residuals / weights[NEXT_VALUE])
    return next_values


def _mismatch(recording: Recording, role: str, found: Explanation) -> Report:
    """No formula fits, so say which steps depart from what comes nearest."""
    evidence, code = found.evidence, found.code
    if None in code.given and evidence.kinds.checked.sum() < FEWEST_STEPS:
        raise Refusal("The rollout is too short to recover gamma and lambda from. Give both.")
    nearest = mistaken_formula([], code.weights)
    counts = [
        f"{len(wrong):,} of {counted(len(evidence.steps(kind)), f'{kind} step')}"
        for kind, weights in nearest.items()
        if len(wrong := evidence.steps(kind).outcome(weights).wrong)
    ]
    notes = [ADVICE]
    if counts:
        notes.insert(
            0,
            f"With gamma {exact(code.gamma)} and lambda {exact(code.lambda_)}, these are left "
            f"unexplained: {', '.join(counts)}. The first is "
            f"{_where(recording, evidence.outcome(nearest).wrong)}.",
        )
    if np.isnan(evidence.columns["V'"].take(evidence.outcome(nearest).wrong)).any():
        notes.insert(1, "Some of those have no next_value. With it, they may get a formula.")
    contrast = Contrast.of("most ordinary steps", "A[t]", code.weights, code.right)
    # Without the other steps to confirm it, a guessed scale and shift prove no weights.
    contrasts = [contrast] if contrast.differs and not found.handling.normalises else []
    return replace(_outline(recording, role, found), notes=notes, contrasts=contrasts)


def _where(recording: Recording, cells: Ints) -> str:
    return recording.where(*recording.place_of(cells[0]))


def _refuse_if_starts(recording: Recording, names: naming.Names) -> None:
    is_early = list(names.forms) == ["done-off-by-one"] and "before an ending" in names.formula
    if is_early and recording.ambiguous.any() and not recording.own_next_values:
        raise Refusal(
            "The done column is ambiguous. If it marks an episode's first step, as at "
            f"{recording.where(*first_of(recording.ambiguous))}, rename it episode_start and check "
            "again. If it marks the last step, your code applies it one step early "
            "(done-off-by-one)."
        )
