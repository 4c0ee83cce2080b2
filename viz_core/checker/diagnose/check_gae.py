"""Check a user's advantages and returns, and put what was found into a report."""

import numpy as np

from viz_core.algorithms.gae_formula import NEXT_VALUE, Formula, ordinary_step, split, total
from viz_core.algorithms.gae_mistakes import mistaken_formula
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.diagnose import doubts, naming
from viz_core.checker.diagnose.check_returns import beside_advantages
from viz_core.checker.diagnose.evidence import Evidence
from viz_core.checker.diagnose.explanation import Explanation, explain
from viz_core.checker.diagnose.findings import Faults
from viz_core.checker.diagnose.handling import Handling
from viz_core.checker.diagnose.ordinary import USUAL_GAMMAS, USUAL_LAMBDAS, Given
from viz_core.checker.diagnose.reset_steps import ResetSteps
from viz_core.checker.recording import Recording
from viz_core.checker.report import Report, first_of
from viz_core.errors import Refusal
from viz_core.numerals import exact, num

FEWEST_STEPS = 6


def check_gae(recording: Recording, gamma: float | None, lambda_: float | None) -> Report:
    values = recording.need("value")
    roles = [role for role in ("advantage", "return") if role in recording.numbers] or ["advantage"]
    first = recording.need(roles[0])
    resets = ResetSteps(recording, first - values if roles[0] == "return" else first)
    checked = recording.present & ~resets.masked
    for role in roles:
        if (blank := np.isnan(recording.numbers[role]) & checked).any():
            raise Refusal(f"The {role} at {recording.where(*first_of(blank))} is empty or NaN.")

    def check_column(role: str, given: Given) -> tuple[Report, Explanation | None]:
        found, raw = explain(recording, role, checked, given)
        if found is None:
            return _mismatch(recording, role, raw, given), None
        return _report(recording, role, found, given), found

    report, found = check_column(roles[0], Given(gamma, lambda_))
    if roles[1:]:
        report = beside_advantages(recording, report, found, check_column)
    return resets.judged(report) if found else report


def _report(recording: Recording, role: str, found: Explanation, given: Given) -> Report:
    names = naming.named(found)
    _refuse_if_starts(recording, names)
    evidence, code, handling = found.evidence, found.code, found.handling
    unknown = evidence.outcome(names.formula).unknown
    if len(unknown) == sum(len(evidence.steps(kind, names.formula)) for kind in names.formula):
        raise Refusal(
            "No step can be checked: each needs a next_value that the file does not give."
        )
    next_values = _implied_next_values(evidence, names.formula)
    faults = Faults(recording, role, found, names, given, next_values)
    findings = faults.findings()
    is_coarse = not handling.integers and doubts.is_too_coarse(found)
    advantages = handling.unnormalised(recording.numbers[role])
    return Report(
        "fault" if findings else "match",
        "returns" if role == "return" else "advantages",
        {"gamma": code.gamma, "lambda": code.lambda_},
        findings,
        naming.untested(found, names),
        [[name] for name in names.alternatives],
        _notes(recording, role, found, given, unknown),
        recording.notes,
        evidence.residuals(faults.right),
        next_values,
        None if is_coarse else faults.formula(),
        [] if is_coarse else faults.contrasts(),
        [doubts.TOO_COARSE] if is_coarse else list(doubts.doubts(recording, found, names, given)),
        advantages - recording.rollout.values if role == "return" else advantages,
        wrong=faults.wrong(),
        time_limits=evidence.kinds.plain["truncated"],
        terminations=evidence.kinds.plain["terminated"],
    )


def _notes(
    recording: Recording, role: str, found: Explanation, given: Given, unknown: np.ndarray
) -> list[str]:
    notes = []
    handling = found.handling
    if role == "return":
        notes.append("In the formula, A is your return minus the value.")
    if handling.normalises:
        done = [f"{num(handling.shift, 4)} was subtracted"] if handling.shift else []
        done += [f"they were divided by {num(handling.scale, 4)}"] if handling.scale != 1 else []
        how = "normalised" if handling.scale != 1 else "centred"
        notes.append(f"The {role}s are {how}: {', then '.join(done)}.")
    if left_out := [name.rstrip("_") for name, told in given._asdict().items() if told is None]:
        roughly = ", only roughly" if handling.integers else ""
        notes.append(f"Recovered from the numbers{roughly}: {' and '.join(left_out)}.")
    if len(unknown):
        first = recording.where(*divmod(int(unknown[0]), len(recording.labels)))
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


def _mismatch(recording: Recording, role: str, raw: Evidence, given: Given) -> Report:
    """No formula fits, so say where the numbers leave the right one at the nearest settings."""
    count = int(recording.present.sum())
    if None in given and count < FEWEST_STEPS:
        raise Refusal("The rollout is too short to recover gamma and lambda from. Give both.")
    raw = _as_advantages(raw, role)
    gamma, lambda_ = _nearest_settings(raw, given)
    right = mistaken_formula([], total(ordinary_step(gamma, lambda_)))
    residuals = raw.residuals(right)
    wrong = raw.outcome(right).wrong
    notes = []
    if len(wrong):
        at = divmod(int(wrong[0]), len(recording.labels))
        notes.append(
            f"With gamma {exact(gamma)} and lambda {exact(lambda_)}, {len(wrong):,} of {count:,} "
            f"steps do not follow from their own successor. The first is {recording.where(*at)}, "
            f"off by {num(residuals[at], 4)}."
        )
    notes.append(
        "Look for a step that is not linear, such as clipping, or normalising by minibatch. If "
        "only a few steps are wrong, assert_gae has more of each kind to work with."
    )
    return Report(
        "mismatch",
        "returns" if role == "return" else "advantages",
        {"gamma": gamma, "lambda": lambda_},
        notes=notes,
        understood=recording.notes,
        residuals=residuals,
        next_values=recording.rollout.next_values,
        advantages=raw.columns["A"],
        wrong=raw.flags(wrong),
    )


def _as_advantages(raw: Evidence, role: str) -> Evidence:
    checked: Flags = np.any(list(raw.kinds.plain.values()), axis=0)
    return Handling(adds_values=role == "return").undone(raw, checked)


def _nearest_settings(evidence: Evidence, given: Given) -> tuple[float, float]:
    gammas = USUAL_GAMMAS if given.gamma is None else [given.gamma]
    lambdas = USUAL_LAMBDAS if given.lambda_ is None else [given.lambda_]
    pairs = [(gamma, lambda_) for gamma in gammas for lambda_ in lambdas]
    misses = evidence.steps("ordinary").compare(ordinary_step(*np.array(pairs).T[..., None])).misses
    return pairs[int((misses > 1).sum(axis=1).argmin())]


def _refuse_if_starts(recording: Recording, names: naming.Names) -> None:
    is_early = list(names.forms) == ["done-off-by-one"] and "before an ending" in names.formula
    if is_early and recording.ambiguous.any() and not recording.own_next_values:
        raise Refusal(
            "The done column is ambiguous. If it marks an episode's first step, as at "
            f"{recording.where(*first_of(recording.ambiguous))}, rename it episode_start and check "
            "again. If it marks the last step, your code applies it one step early "
            "(done-off-by-one)."
        )
