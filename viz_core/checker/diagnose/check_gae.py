"""Check a user's advantages, and put what was found into words."""

from dataclasses import replace

import numpy as np

from viz_core.algorithms.gae import sum_backwards
from viz_core.algorithms.gae_mistakes import GAE_MISTAKES, Mistake, next_row, variant_terms
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.diagnose import precision
from viz_core.checker.diagnose.evidence import Evidence, Hypothesis
from viz_core.checker.diagnose.search import Search
from viz_core.checker.recording import Recording
from viz_core.checker.report import Finding, Report, first_of, other_setting
from viz_core.errors import Refusal
from viz_core.numerals import exact, num

RESET_STEP = "reset-step-kept"
RESET_MISTAKE = Mistake(
    "The reset step kept as a transition",
    "keeps the step after each ending, in which Gymnasium ignores the action and only resets",
    "Drop that row, or give it advantage 0 and leave it out of the losses and the normalisation; "
    "or make the vector environment with autoreset_mode=AutoresetMode.SAME_STEP.",
)


def check_gae(recording: Recording, gamma: float | None, lambda_: float | None) -> Report:
    recording.need("value")
    rollout = recording.rollout
    theirs = recording.need("advantage")
    resets, proven = _reset_rows(recording)
    masked = resets & ~(np.abs(theirs) > 0) if proven else np.zeros_like(resets)
    checked = recording.present & ~masked
    if (blank := np.isnan(theirs) & checked).any():
        raise Refusal(f"The advantage at {recording.where(*first_of(blank))} is empty or NaN.")
    columns = {
        "reward": rollout.rewards,
        "value": rollout.values,
        "next_value": rollout.next_values,
        "advantage": theirs,
    }
    for digits in precision.formats(columns):
        evidence = Evidence.of(rollout, np.nan_to_num(theirs), checked, recording.ambiguous, digits)
        search = Search(evidence, gamma, lambda_)
        if hypotheses := search.simplest():
            break
    else:
        return _mismatch(recording, search)

    hypothesis = hypotheses[0]
    if (
        hypothesis.ids == ["done-off-by-one"]
        and recording.ambiguous.any()
        and not recording.own_next_values
    ):
        _refuse_if_starts(recording, evidence, hypothesis)
    comparison = evidence.test(hypothesis)
    notes = []
    missing = np.isnan(rollout.next_values) & comparison.unverified & ~rollout.terminated
    next_values = rollout.next_values
    if hypothesis.gamma > 0:
        next_values = np.where(missing, _implied_next_values(evidence, hypothesis), next_values)
    findings = _findings(recording, evidence, hypothesis, next_values, gamma, lambda_)
    untested = search.untested(hypothesis)
    if proven and (kept := resets & ~masked).any():
        t, env = first_of(kept)
        findings.append(
            Finding.at(RESET_STEP, RESET_MISTAKE, recording, t, env, theirs[t, env], 0.0)
        )
    elif not proven and (resets.any() or not _rows_after_endings(recording).any()):
        untested.append(RESET_STEP)
        if resets.any() and rollout.rewards[1:][(checked & ~resets)[1:]].all():
            notes.append(
                "Every step after an ending pays 0, and no other does. If those are Gymnasium's "
                "reset steps, keep them out of the losses; the file does not prove that they are."
            )
    if (hypothesis.scale, hypothesis.shift) != (1, 0):
        notes.append(
            f"They are normalised: {num(hypothesis.shift, 4)} was subtracted, and the rest "
            f"divided by {num(hypothesis.scale, 4)}."
        )
    if left_out := [
        name for name, value in (("gamma", gamma), ("lambda", lambda_)) if value is None
    ]:
        roughly = ", only roughly" if "integer-dtype" in hypothesis.ids else ""
        notes.append(f"Recovered from the numbers{roughly}: {' and '.join(left_out)}.")
    if gamma is None and hypothesis.gamma == 1 and hypothesis.lambda_ < 1:
        notes.append(
            "This data cannot tell gamma 1 from a TD error that leaves gamma out "
            "(delta-without-gamma). If your gamma is not 1, give it and check again."
        )
    if comparison.unverified.any():
        notes.append(
            f"At {comparison.unverified.sum():,} of {checked.sum():,} steps, the first being "
            f"{recording.where(*first_of(comparison.unverified))}, "
            "the file does not say what the bootstrap should be, so yours is taken on trust."
        )
        if (comparison.unverified & recording.ambiguous).any():
            notes[-1] += " A done step that bootstraps is right only at a time limit."
    return Report(
        "fault" if findings else "match",
        "advantages",
        {"gamma": hypothesis.gamma, "lambda": hypothesis.lambda_},
        findings,
        untested,
        [other.ids for other in hypotheses[1:]],
        notes,
        recording.notes,
        _residuals(evidence, replace(hypothesis, faults=())),
        next_values,
    )


def _residuals(evidence: Evidence, hypothesis: Hypothesis) -> Floats:
    comparison = evidence.test(hypothesis)
    return np.where(evidence.checked & ~comparison.unverified, comparison.residuals, np.nan)


def _implied_next_values(evidence: Evidence, hypothesis: Hypothesis) -> Floats:
    """A step's residual with a next value of 0 is gamma times the one that the user's code had."""
    zeroed = evidence.rollout._replace(next_values=np.nan_to_num(evidence.rollout.next_values))
    with np.errstate(all="ignore"):
        return replace(evidence, rollout=zeroed).test(hypothesis).residuals / hypothesis.gamma


def _findings(
    recording: Recording,
    evidence: Evidence,
    hypothesis: Hypothesis,
    next_values: Floats,
    gamma: float | None,
    lambda_: float | None,
) -> list[Finding]:
    wanted = replace(
        hypothesis,
        faults=(),
        gamma=hypothesis.gamma if gamma is None else gamma,
        lambda_=hypothesis.lambda_ if lambda_ is None else lambda_,
    )
    right = evidence.right(wanted.gamma, wanted.lambda_, next_values)
    theirs = hypothesis.scale * evidence.theirs + hypothesis.shift
    causes = {}
    for name in hypothesis.ids:
        others = tuple(fault for fault in hypothesis.faults if fault[0] != name)
        causes[name] = GAE_MISTAKES[name], replace(hypothesis, faults=others)
    if wanted.gamma != hypothesis.gamma:
        causes["different-gamma"] = (
            other_setting("gamma", hypothesis.gamma, wanted.gamma),
            replace(hypothesis, gamma=wanted.gamma),
        )
    if wanted.lambda_ != hypothesis.lambda_:
        causes["different-lambda"] = (
            other_setting("lambda", hypothesis.lambda_, wanted.lambda_),
            replace(hypothesis, lambda_=wanted.lambda_),
        )
    findings = []
    unverified = evidence.test(hypothesis).unverified
    for name, (mistake, corrected) in causes.items():
        # A fault arises where the hypothesis fails without it, and shows wherever that is inherited.
        comparison = evidence.test(corrected)
        arises = comparison.wrong | (comparison.unverified & ~unverified)
        carries = variant_terms(
            evidence.rollout, evidence.variant(corrected), corrected.gamma, corrected.lambda_
        )[1]
        shows = (sum_backwards(arises.astype(float), carries) > 0) & evidence.checked
        shows = arises | (shows & (np.abs(theirs - right) > 10 * comparison.tolerance))
        t, env = first_of(shows)
        finding = Finding.at(name, mistake, recording, t, env, theirs[t, env], right[t, env])
        source = t + int(arises[t:, env].argmax())
        if source != t:
            inherited = f", which inherits it from step {recording.step_of(source, env)}"
            finding = replace(finding, where=finding.where + inherited)
        findings.append(finding)
    return findings


def _mismatch(recording: Recording, search: Search) -> Report:
    evidence = search.evidence
    nearest = search.guess
    if None in search.given:
        if evidence.checked.sum() < 6:
            raise Refusal("The rollout is too short to recover gamma and lambda from. Give both.")
        sample = search.sample
        usual = (Hypothesis((), *pair) for pair in sample.usual(search.given))
        nearest = min(usual, key=lambda each: int(sample.test(each).wrong.sum()))
    comparison = evidence.test(nearest)
    if not comparison.wrong.any():
        raise Refusal(
            "No step can be checked: each needs a next_value that the file does not give."
        )
    notes = [
        f"With gamma {exact(nearest.gamma)} and lambda {exact(nearest.lambda_)}, "
        f"{comparison.wrong.sum():,} of "
        f"{evidence.checked.sum():,} steps do not follow from their own successor. The first is "
        f"{recording.where(*first_of(comparison.wrong))}, off by "
        f"{num(comparison.residuals[first_of(comparison.wrong)], 4)}."
    ]
    settings = {"gamma": nearest.gamma, "lambda": nearest.lambda_}
    residuals = _residuals(evidence, nearest)
    next_values = recording.rollout.next_values
    return Report(
        "mismatch",
        "advantages",
        settings,
        notes=notes,
        understood=recording.notes,
        residuals=residuals,
        next_values=next_values,
    )


def _rows_after_endings(recording: Recording) -> Flags:
    ended = recording.rollout.terminated | recording.rollout.truncated
    return np.concatenate([np.zeros_like(ended[:1]), ended[:-1]])


def _reset_rows(recording: Recording) -> tuple[Flags, bool]:
    """The rows that look like Gymnasium's reset step, and whether the file proves that they are.

    Such a row follows every ending, pays 0, and starts from that ending's final observation.
    """
    rollout = recording.rollout
    rows = _rows_after_endings(recording)
    finals = np.roll(rollout.next_values, 1, axis=0)[rows]
    continues = np.isclose(finals, rollout.values[rows], rtol=1e-5)
    ends = (rollout.terminated | rollout.truncated)[rows]
    if rollout.rewards[rows].any() or ends.any() or not (continues | np.isnan(finals)).all():
        return np.zeros_like(rows), False
    others = rollout.rewards[recording.present & ~rows]
    by_chance = (((others == 0).sum() + 0.25) / (len(others) + 1)) ** rows.sum()
    return rows, bool(continues.all() and by_chance < 0.01)


def _refuse_if_starts(recording: Recording, evidence: Evidence, hypothesis: Hypothesis) -> None:
    ends = next_row(recording.ambiguous, False)
    if (evidence.variant(hypothesis).cuts == ends).all():
        raise Refusal(
            "The done column is ambiguous. If it marks an episode's first step, as at "
            f"{recording.where(*first_of(recording.ambiguous))}, rename it episode_start and check "
            "again. If it marks the last step, your code applies it one step early "
            "(done-off-by-one)."
        )
