"""Before the first gradient step the policy is the one that acted, so its ratio must be 1."""

from dataclasses import replace

import numpy as np

from viz_core.algorithms.gae_mistakes import Mistake
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.diagnose import precision
from viz_core.checker.recording import Recording
from viz_core.checker.report import Finding, Report, first_of
from viz_core.numerals import counted

RATIO_NOT_ONE = "ratio-not-one"
NETWORK_ERROR = 1e-4
"""In float32, a network's log-probabilities differ by so much from one batch size to another."""
LARGEST_LOG_RATIO = 700
MISTAKE = Mistake(
    "The ratio is not 1 before the first step",
    "gives the stored actions other log-probabilities than it did when it took them",
    "Recompute them before any gradient step, from the very observation and action that were "
    "stored. The usual causes are observations stored a step late, actions stored after clipping "
    "or squashing, an observation normaliser that has moved on, dropout or batch norm, and an "
    "action mask that is applied only when acting.",
)
SHIFTED = {
    1: replace(
        MISTAKE,
        does="recomputes a step's log-probability as the next step's old one, as it would if "
        "observations were stored a step late",
        fix="Store the observation that the action was chosen from, before env.step replaces it. "
        "Copy it, if the environment reuses its array.",
    ),
    -1: replace(
        MISTAKE,
        does="recomputes a step's log-probability as the previous step's old one, so the stored "
        "rows are a step apart",
        fix="Store an observation, its action and that action's log-probability in the same row.",
    ),
}


def with_ratio_checked(report: Report, recording: Recording) -> Report:
    """The report with a finding if the ratio is not 1, or with a note if it is."""
    if "recomputed_log_prob" not in recording.numbers:
        return report
    recomputed = recording.numbers["recomputed_log_prob"]
    old = recording.numbers.get("old_log_prob", np.full_like(recomputed, np.nan))
    known = recording.present & ~np.isnan(old - recomputed)
    if not known.any():
        return report.with_note("The ratio was not checked: that needs old_log_prob too.")
    digits = precision.formats({"old": old, "recomputed": recomputed})[-1]
    tolerance = digits["old"].rounding(old) + digits["recomputed"].rounding(recomputed)
    tolerance += NETWORK_ERROR * (1 + np.abs(old))
    wrong = known & (np.abs(recomputed - old) > tolerance)
    steps = counted(int(known.sum()), "step")
    if not wrong.any():
        return report.with_note(f"The ratio before the first gradient step is 1, at {steps}.")

    at = first_of(wrong)
    ratio = np.exp(min(recomputed[at] - old[at], LARGEST_LOG_RATIO))
    mistake = _cause(old, recomputed, wrong, tolerance)
    finding = Finding.at(RATIO_NOT_ONE, mistake, recording, *at, ratio, 1.0, "ratio")
    report = report.with_note(f"The ratio is not 1 at {wrong.sum():,} of {steps}.")
    if report.verdict == "match":
        report = replace(report, verdict="fault").with_note(f"Your {report.subject} are right.")
    return replace(report, findings=[*report.findings, finding])


def _cause(old: Floats, recomputed: Floats, wrong: Flags, tolerance: Floats) -> Mistake:
    """With late observations, a step has the next one's number wherever its action repeats."""

    def hits(shift: int) -> int:
        same = np.abs(recomputed - np.roll(old, -shift, axis=0)) <= tolerance
        return int((same & wrong).sum())

    for shift, mistake in SHIFTED.items():
        by_chance = max(hits(-shift), hits(3 * shift))
        if hits(shift) >= max(4 + 2 * by_chance, 0.05 * wrong.sum()):
            return mistake
    return MISTAKE
