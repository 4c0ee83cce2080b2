"""What was found in a user's PPO loss, in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from viz_core.algorithms.clip_mistakes import CLIP_MISTAKES
from viz_core.algorithms.gae_mistakes import Mistake
from viz_core.checker.functions.binding import TORCH
from viz_core.checker.functions.loss import names
from viz_core.checker.functions.loss.calls import Call
from viz_core.checker.functions.loss.probe import Conventions
from viz_core.numerals import num, told_apart

_USE_EPSILON = "Clip to 1 - epsilon and 1 + epsilon, with the epsilon that is passed in."
FAULTS: dict[str, Mistake] = {
    **CLIP_MISTAKES,
    "epsilon-ignored": Mistake("ε is ignored", "never uses the ε that it is given", _USE_EPSILON),
    "different-epsilon": Mistake("Another ε", "clips at another ε than it is given", _USE_EPSILON),
}
REDUCTIONS = {
    "mean": "It takes the mean over the batch.",
    "sum": "It takes the sum over the batch, so its gradient grows with the batch's size.",
    "none": "It returns the values without taking their mean or sum.",
}
NOT_COVERED = (
    "Not covered: the value loss, the entropy bonus, ratios above 2.9, and what your training loop "
    "passes in. Check next that the ratio is 1 before the first step of each update, and that the "
    "advantages are right, with assert_gae."
)
LIKE = "assert_ppo_loss(f, like={name: argument, ...})"

Compared = tuple[float, float, bool]
"""The user's number, the right one, and whether they differ."""


class Case(NamedTuple):
    advantage: float
    ratio: float
    place: str
    value: Compared
    gradient: Compared


@dataclass(frozen=True, repr=False)
class LossReport:
    call: Call
    conventions: Conventions
    kind: str
    """ "loss" or "objective"."""
    claimed_by: str | None
    """The name that says which, if one does."""
    epsilon: float
    passed: bool = False
    faults: tuple[str, ...] = ()
    """Keys of `FAULTS`. A wrong function has none if its mistake has no name."""
    clues: tuple[str, ...] = ()
    cases: tuple[Case, ...] = ()
    detaches_old: bool | None = None
    follows_the_loop: bool = False
    """Whether the shapes and graphs were those of the user's own arguments."""

    @property
    def takes_epsilon(self) -> bool:
        return any(role in self.call.binding.names for role in names.EPSILONS)

    def __repr__(self) -> str:
        if self.passed:
            headline = f"Match: this is PPO's clipped {self.kind}, by value and gradient."
            parts = [[headline], self._understood(), self._limits()]
        else:
            parts = [self._findings(), self._table(), self._understood()]
        return "\n\n".join("\n".join(part) for part in parts)

    def _findings(self) -> Iterator[str]:
        if not self.faults:
            yield f"Mismatch: this is not PPO's clipped {self.kind}, and no known mistake fits it."
        for fault in self.faults:
            mistake = FAULTS[fault]
            yield f"Fault: {mistake.title} ({fault}). Your code {mistake.does}."
            yield f"  Fix: {mistake.fix}"
            if fault == "sign-flipped-twice":
                yield f"  If the sign is as you meant it, the name {self.claimed_by!r} misleads."
            if fault == "broadcast":
                yield f"  It was given {self._shapes()}. If your loop differs, use {LIKE}."
        yield from self.clues

    def _table(self) -> Iterator[str]:
        rows = [["A", "ratio", "", "your value", "right", "", "your gradient", "right", ""]]
        for case in self.cases:
            where = [num(case.advantage), num(case.ratio), case.place]
            rows.append([*where, *_compared(*case.value), *_compared(*case.gradient)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            yield "  ".join(["", *map(str.rjust, row, widths)]).rstrip()
        yield (
            f"Each row is one sample's {self.kind} at ε = {num(self.epsilon)}, and its gradient with "
            "respect to the ratio. * marks a difference."
        )
        if self.conventions.normalises and self.conventions.reduction != "none":
            yield "A is as normalised. Your values are measured from ratio 1, taken to be right."

    def _understood(self) -> Iterator[str]:
        call = self.call
        how = "autograd" if call.kind == TORCH else "differences"
        roles = ", ".join(f"{name} as the {role}" for role, name in call.binding.names.items())
        yield f"It was called with {roles}."
        yield f"It ran on {call.kind}, with gradients by {how}."
        if call.columns:
            yield f"It was given {self._shapes()}."
        if call.probs_are_logs:
            yield "Its probabilities were read as log-probabilities."
        if call.zeroed:
            yield f"It was given 0 for {' and '.join(call.zeroed)}, to leave out other terms."
        if call.place:
            yield f"The {self.kind} is result{''.join(f'[{key!r}]' for key in call.place)}."
        role = "a loss, to minimise" if self.kind == "loss" else "an objective, to maximise"
        if self.claimed_by:
            yield f"The name {self.claimed_by!r} says that it is {role}."
        else:
            yield f"Its name does not say so, but by its sign it is taken for {role}."
        if self.passed and not self.takes_epsilon:
            yield f"It takes no ε, and clips at ε = {num(self.epsilon)}."
        yield REDUCTIONS[self.conventions.reduction]
        yield from self._normalising()

    def _normalising(self) -> Iterator[str]:
        steps = ["subtracts their mean"] if self.conventions.centres else []
        if (ddof := self.conventions.ddof) is not None:
            steps.append(f"divides by their standard deviation (ddof {ddof})")
        if steps:
            yield f"It normalises the advantages: it {' and '.join(steps)}."

    def _shapes(self) -> str:
        return ", ".join(
            f"{name} of shape {'(N, 1)' if role in self.call.columns else '(N,)'}"
            for role, name in self.call.binding.names.items()
            if role not in names.EPSILONS
        )

    def _limits(self) -> Iterator[str]:
        if self.detaches_old is False:
            yield (
                "It does not detach the old log-probabilities. That is right only if you store them "
                "without a graph: otherwise the gradients cancel (old-not-detached)."
            )
        yield NOT_COVERED
        if not self.follows_the_loop:
            yield (
                "A loop that passes (N, 1) beside (N,) can still broadcast. To test with the shapes "
                f"and graphs of your own arguments, use {LIKE}."
            )


def _compared(yours: float, right: float, differs: bool) -> list[str]:
    """Equal numbers read alike, whatever single precision and differences have left on them."""
    if not differs:
        return [num(right), num(right), ""]
    return [*told_apart(round(yours, 4), round(right, 4)), "*"]
