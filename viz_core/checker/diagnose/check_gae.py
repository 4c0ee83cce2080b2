"""Check a user's advantages, and put what was found into words."""

from dataclasses import replace

import numpy as np

from viz_core.algorithms.gae import sum_backwards
from viz_core.algorithms.gae_mistakes import GAE_MISTAKES, Mistake, next_row, wired_terms
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.diagnose import precision
from viz_core.checker.diagnose.evidence import Account, Evidence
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
    rollout, theirs = recording.rollout, recording.need("advantage")
    resets, proven = _reset_rows(recording)
    masked = resets & ~(np.abs(theirs) > 0) if proven else np.zeros_like(resets)
    counts = recording.present & ~masked
    if (blank := np.isnan(theirs) & counts).any():
        raise Refusal(f"The advantage at {recording.where(*first_of(blank))} is empty or NaN.")
    columns = {
        "reward": rollout.rewards,
        "value": rollout.values,
        "next_value": rollout.next_values,
        "advantage": theirs,
    }
    for digits in precision.readings(columns):
        evidence = Evidence.of(rollout, np.nan_to_num(theirs), counts, recording.unsure, digits)
        search = Search(evidence, gamma, lambda_)
        if accounts := search.simplest():
            break
    else:
        return _mismatch(recording, search)

    account = accounts[0]
    if (
        account.ids == ["done-off-by-one"]
        and recording.unsure.any()
        and not recording.own_next_values
    ):
        _refuse_if_starts(recording, evidence, account)
    trial, notes = evidence.test(account), []
    next_values = np.where(
        np.isnan(rollout.next_values) & trial.loose & ~rollout.terminated & (account.gamma > 0),
        _implied_next_values(evidence, account),
        rollout.next_values,
    )
    findings = _findings(recording, evidence, account, next_values, gamma, lambda_)
    untested = search.untested(account)
    if proven and (kept := resets & ~masked).any():
        t, env = first_of(kept)
        findings.append(
            Finding.at(RESET_STEP, RESET_MISTAKE, recording, t, env, theirs[t, env], 0.0)
        )
    elif not proven and (resets.any() or not _followers(recording).any()):
        untested.append(RESET_STEP)
        if resets.any() and rollout.rewards[1:][(counts & ~resets)[1:]].all():
            notes.append(
                "Every step after an ending pays 0, and no other does. If those are Gymnasium's "
                "reset steps, keep them out of the losses; the file does not prove that they are."
            )
    if (account.scale, account.shift) != (1, 0):
        notes.append(
            f"They are normalised: {num(account.shift, 4)} was subtracted, and the rest divided by "
            f"{num(account.scale, 4)}."
        )
    if left_out := [
        name for name, value in (("gamma", gamma), ("lambda", lambda_)) if value is None
    ]:
        roughly = ", only roughly" if "integer-dtype" in account.ids else ""
        notes.append(f"Recovered from the numbers{roughly}: {' and '.join(left_out)}.")
    if gamma is None and account.gamma == 1 and account.lambda_ < 1:
        notes.append(
            "This data cannot tell gamma 1 from a TD error that leaves gamma out "
            "(delta-without-gamma). If your gamma is not 1, give it and check again."
        )
    if trial.loose.any():
        notes.append(
            f"At {trial.loose.sum():,} of {counts.sum():,} steps, the first being "
            f"{recording.where(*first_of(trial.loose))}, "
            "the file does not say what the bootstrap should be, so yours is taken on trust."
        )
        if (trial.loose & recording.unsure).any():
            notes[-1] += " A done step that bootstraps is right only at a time limit."
    return Report(
        "fault" if findings else "match",
        "advantages",
        {"gamma": account.gamma, "lambda": account.lambda_},
        findings,
        untested,
        [other.ids for other in accounts[1:]],
        notes,
        recording.notes,
        _residuals(evidence, replace(account, faults=())),
        next_values,
    )


def _residuals(evidence: Evidence, account: Account) -> Floats:
    trial = evidence.test(account)
    return np.where(evidence.counts & ~trial.loose, trial.residuals, np.nan)


def _implied_next_values(evidence: Evidence, account: Account) -> Floats:
    """A step's residual with a next value of 0 is gamma times the one that the user's code had."""
    zeroed = evidence.rollout._replace(next_values=np.nan_to_num(evidence.rollout.next_values))
    with np.errstate(all="ignore"):
        return replace(evidence, rollout=zeroed).test(account).residuals / account.gamma


def _findings(
    recording: Recording,
    evidence: Evidence,
    account: Account,
    next_values: Floats,
    gamma: float | None,
    lambda_: float | None,
) -> list[Finding]:
    wanted = replace(
        account,
        faults=(),
        gamma=account.gamma if gamma is None else gamma,
        lambda_=account.lambda_ if lambda_ is None else lambda_,
    )
    right, theirs = (
        evidence.right(wanted.gamma, wanted.lambda_, next_values),
        account.scale * evidence.theirs + account.shift,
    )
    causes = {
        name: (
            GAE_MISTAKES[name],
            replace(account, faults=tuple(f for f in account.faults if f[0] != name)),
        )
        for name in account.ids
    }
    if wanted.gamma != account.gamma:
        causes["different-gamma"] = (
            other_setting("gamma", account.gamma, wanted.gamma),
            replace(account, gamma=wanted.gamma),
        )
    if wanted.lambda_ != account.lambda_:
        causes["different-lambda"] = (
            other_setting("lambda", account.lambda_, wanted.lambda_),
            replace(account, lambda_=wanted.lambda_),
        )
    findings, loose = [], evidence.test(account).loose
    for name, (mistake, mended) in causes.items():
        # It arises where the account fails without it, and shows in every step that inherits that.
        trial = evidence.test(mended)
        arises = trial.wrong | (trial.loose & ~loose)
        carries = wired_terms(
            evidence.rollout, evidence.wiring(mended), mended.gamma, mended.lambda_
        )[1]
        shows = (sum_backwards(arises * 1.0, carries) > 0) & evidence.counts
        shows = arises | (shows & (np.abs(theirs - right) > 10 * trial.tolerance))
        t, env = first_of(shows)
        finding = Finding.at(name, mistake, recording, t, env, theirs[t, env], right[t, env])
        source = t + int(arises[t:, env].argmax())
        if source != t:
            inherited = f", which inherits it from step {recording.step_of(source, env)}"
            finding = replace(finding, where=finding.where + inherited)
        findings.append(finding)
    return findings


def _mismatch(recording: Recording, search: Search) -> Report:
    evidence, nearest = search.evidence, search.guess
    if None in search.given:
        if evidence.counts.sum() < 6:
            raise Refusal("The rollout is too short to recover gamma and lambda from. Give both.")
        sample = search.sample
        usual = (Account((), *pair) for pair in sample.usual(search.given))
        nearest = min(usual, key=lambda each: int(sample.test(each).wrong.sum()))
    trial = evidence.test(nearest)
    if not trial.wrong.any():
        raise Refusal(
            "No step can be checked: each needs a next_value that the file does not give."
        )
    notes = [
        f"With gamma {exact(nearest.gamma)} and lambda {exact(nearest.lambda_)}, "
        f"{trial.wrong.sum():,} of "
        f"{evidence.counts.sum():,} steps do not follow from their own successor. The first is "
        f"{recording.where(*first_of(trial.wrong))}, off by "
        f"{num(trial.residuals[first_of(trial.wrong)], 4)}."
    ]
    settings = {"gamma": nearest.gamma, "lambda": nearest.lambda_}
    residuals, next_values = _residuals(evidence, nearest), recording.rollout.next_values
    return Report(
        "mismatch",
        "advantages",
        settings,
        notes=notes,
        understood=recording.notes,
        residuals=residuals,
        next_values=next_values,
    )


def _followers(recording: Recording) -> Flags:
    ended = recording.rollout.terminated | recording.rollout.truncated
    return np.concatenate([np.zeros_like(ended[:1]), ended[:-1]])


def _reset_rows(recording: Recording) -> tuple[Flags, bool]:
    """The rows that look like Gymnasium's reset step, and whether the file proves that they are.

    Such a row follows every ending, pays 0, and starts from that ending's final observation.
    """
    rollout, rows = recording.rollout, _followers(recording)
    finals = np.roll(rollout.next_values, 1, axis=0)[rows]
    continues = np.isclose(finals, rollout.values[rows], rtol=1e-5)
    ends = (rollout.terminated | rollout.truncated)[rows]
    if rollout.rewards[rows].any() or ends.any() or not (continues | np.isnan(finals)).all():
        return np.zeros_like(rows), False
    others = rollout.rewards[recording.present & ~rows]
    by_chance = (((others == 0).sum() + 0.25) / (len(others) + 1)) ** rows.sum()
    return rows, bool(continues.all() and by_chance < 0.01)


def _refuse_if_starts(recording: Recording, evidence: Evidence, account: Account) -> None:
    ends = next_row(recording.unsure, False)
    if (evidence.wiring(account).cuts == ends).all():
        raise Refusal(
            "The done column is ambiguous. If it marks an episode's first step, as at "
            f"{recording.where(*first_of(recording.unsure))}, rename it episode_start and check "
            "again. If it marks the last step, your code applies it one step early "
            "(done-off-by-one)."
        )
