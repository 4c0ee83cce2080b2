"""What a check found."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from viz_core.algorithms.gae_mistakes import Mistake
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.contrast import DIGITS, Contrast
from viz_core.checker.recording import Recording
from viz_core.numerals import digits_apart, exact, num, told_apart

NOT_COVERED = (
    "A match covers this arithmetic only: not the loss, nor whether each value, action and "
    "log-probability was stored with the right observation. If your agent still learns badly, try "
    "assert_ppo_loss, and see that the ratio is 1 before the first gradient step."
)


def first_of(marked: Flags) -> tuple[int, int]:
    """The earliest marked (time, environment)."""
    t, env = np.unravel_index(marked.argmax(), marked.shape)
    return int(t), int(env)


def other_setting(name: str, used: float, given: float) -> Mistake:
    theirs, yours = told_apart(used, given, digits=DIGITS)
    return Mistake(
        f"Another {name}",
        f"uses {name} {theirs}, not the {yours} that you gave",
        "Check the value that reaches your function, and the order of its arguments.",
    )


@dataclass(frozen=True)
class Finding:
    id: str
    title: str
    does: str
    fix: str
    env: int
    """The environment's place, from 0, among the file's labels in natural order."""
    label: str
    """What the file calls that environment."""
    step: int
    """The first step where it shows, by the number that `where` gives it."""
    where: str
    yours: float | None
    right: float | None
    """None where the file lacks what the right number would need."""

    quantity: str
    unnormalised: float | None = None
    """What `yours` was before it was normalised, if it was. `right` goes with that."""

    @classmethod
    def at(
        cls,
        name: str,
        mistake: Mistake,
        recording: Recording,
        t: int,
        env: int,
        yours: float,
        right: float,
        quantity: str = "advantage",
    ) -> Self:
        place = env, recording.labels[env], recording.step_of(t, env), recording.where(t, env)
        mine, ours = (None if math.isnan(number) else float(number) for number in (yours, right))
        return cls(name, mistake.title, mistake.does, mistake.fix, *place, mine, ours, quantity)

    def __str__(self) -> str:
        numbers = self.yours, self.unnormalised, self.right
        digits = digits_apart(*(each for each in numbers if each is not None), least=DIGITS)
        yours = "no tuple" if self.yours is None else f"{self.quantity} {num(self.yours, digits)}"
        if self.unnormalised is not None:
            yours += f", which was {num(self.unnormalised, digits)} before normalising"
        right = "" if self.right is None else f", where {num(self.right, digits)} is right"
        return f"Your code {self.does}. It first shows at {self.where}: you have {yours}{right}."


class Doubt(NamedTuple):
    """Another reading that fits the very same numbers."""

    reading: str
    """Completes "Or ..."."""
    settled_by: str
    """A sentence that says what would tell the two apart."""


@dataclass(frozen=True)
class Report:
    verdict: Literal["match", "fault", "mismatch"]
    subject: Literal["advantages", "returns", "advantages and returns", "n-step tuples"]
    settings: dict[str, float]
    """Gamma, and lambda or n: as given, or as recovered from the numbers."""
    findings: list[Finding] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)
    """Faults that this data could not have revealed."""
    alternatives: list[list[str]] = field(default_factory=list)
    """Other sets of faults that give the very same numbers."""
    notes: list[str] = field(default_factory=list)
    understood: list[str] = field(default_factory=list)
    """How the file was read."""
    residuals: Floats | None = field(default=None, repr=False)
    """`(T, B)`: what each step adds to the error, beyond what it inherits."""
    next_values: Floats | None = field(default=None, repr=False)
    """The file's, with those that it lacks worked out from its advantages where possible."""
    formula: dict[str, dict[str, float]] | None = None
    """What the code computes: for each kind of step, the weight of each term of `A[t]`."""
    contrasts: list[Contrast] = field(default_factory=list)
    """That formula beside the right one: where they differ, or in a match for ordinary steps."""
    doubts: list[Doubt] = field(default_factory=list)
    advantages: Floats | None = field(default=None, repr=False)
    """`(T, B)`: the user's, as they were before any normalising; or their returns minus values."""
    wrong: Flags | None = field(default=None, repr=False)
    """`(T, B)`: the steps at which an error arises, beyond rounding, at the settings asked for."""
    time_limits: Flags | None = field(default=None, repr=False)
    terminations: Flags | None = field(default=None, repr=False)
    """`(T, B)`: the endings as they were taken, where the file leaves their kind open."""
    source: Literal["File", "Function"] = "File"

    @property
    def faults(self) -> list[str]:
        return [finding.id for finding in self.findings]

    @property
    def headline(self) -> str:
        others = (f"Or {doubt.reading}. {doubt.settled_by}" for doubt in self.doubts)
        return " ".join([self._conclusion(), *others])

    def _conclusion(self) -> str:
        hedge = ", on one reading" if self.doubts else ""
        if self.verdict == "fault":
            return f"Fault{hedge}: {'; '.join(finding.title for finding in self.findings)}."
        if self.verdict == "mismatch":
            return f"Mismatch: your {self.subject} differ from ours, and no formula explains them."
        used = ", ".join(f"{name} {exact(value)}" for name, value in self.settings.items())
        return f"Match{hedge}: your {self.subject} are right, with {used}."

    def with_note(self, note: str) -> Self:
        return replace(self, notes=[*self.notes, note])

    def remarks(self) -> list[str]:
        remarks = list(self.notes)
        if self.alternatives and not self.doubts:
            others = "; or ".join(" with ".join(ids) for ids in self.alternatives[:6])
            remarks.insert(0, f"This data cannot tell that apart from {others}.")
        if self.untested:
            remarks.append(
                f"Untested, since this data could not reveal them: {', '.join(self.untested)}."
            )
        if self.verdict == "match" and self.subject != "n-step tuples":
            remarks.append(NOT_COVERED)
        return remarks

    def __str__(self) -> str:
        found = [
            line for each in self.findings for line in (f"[{each.id}] {each}", f"  Fix: {each.fix}")
        ]
        return "\n".join(
            [
                self.headline,
                *map(str, self.contrasts),
                *found,
                *self.remarks(),
                f"{self.source}: {' '.join(self.understood)}",
            ]
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "faults": self.faults,
            "headline": self.headline,
            "formula": self.formula,
            "untested": self.untested,
            "alternatives": self.alternatives,
            **self.settings,
            "findings": [vars(finding) for finding in self.findings],
            "notes": self.notes,
            "understood": self.understood,
        }
