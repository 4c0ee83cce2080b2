"""Gymnasium's reset step: the row after an ending, in which the action is ignored."""

from dataclasses import replace

import numpy as np

from viz_core.algorithms.gae_formula import previous_row
from viz_core.algorithms.gae_mistakes import Mistake
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.recording import Recording
from viz_core.checker.report import Finding, Report, first_of

RESET_STEP = "reset-step-kept"
RESET_MISTAKE = Mistake(
    "The reset step kept as a transition",
    "keeps the step after each ending, in which Gymnasium ignores the action and only resets",
    "Drop that row, or give it advantage 0 and leave it out of the losses and the normalisation; "
    "or make the vector environment with autoreset_mode=AutoresetMode.SAME_STEP.",
)
SUSPICION = (
    "Every step after an ending pays 0, and no other does. If those are Gymnasium's reset steps, "
    "keep them out of the losses; the file does not prove that they are."
)


class ResetSteps:
    """Such a row follows every ending, pays 0, and starts from that ending's final observation."""

    def __init__(self, recording: Recording, advantages: Floats) -> None:
        self.recording = recording
        self.advantages = advantages
        rewards, values, next_values, terminated, truncated = recording.rollout
        ends = terminated | truncated
        self.rows = rows = previous_row(ends)
        finals = next_values[:-1][rows[1:]]
        continues = np.isclose(finals, values[rows], rtol=1e-5)
        may_continue = (continues | np.isnan(finals)).all()
        self.possible = bool(may_continue and not (rewards[rows].any() or ends[rows].any()))
        self.others_pay = self.proven = False
        if self.possible and rows.any():
            others = rewards[recording.present & ~rows]
            by_chance = (((others == 0).sum() + 0.25) / (len(others) + 1)) ** rows.sum()
            self.others_pay = bool(rewards[1:][(recording.present & ~rows)[1:]].all())
            self.proven = bool(continues.all() and by_chance < 0.01)
        self.masked: Flags = rows & ~(np.abs(advantages) > 0) & self.proven

    def judged(self, report: Report) -> Report:
        if self.proven and (kept := self.rows & ~self.masked).any():
            at = first_of(kept)
            found = Finding.at(
                RESET_STEP, RESET_MISTAKE, self.recording, *at, self.advantages[at], 0
            )
            return replace(report, verdict="fault", findings=[*report.findings, found])
        if self.possible and not self.proven:
            notes = [*report.notes, SUSPICION] if self.others_pay else report.notes
            return replace(report, untested=[*report.untested, RESET_STEP], notes=notes)
        return report
