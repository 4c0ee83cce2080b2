"""What was found in a user's PPO loss, in words."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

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
MIXES = (
    "Its result is not a mean or sum of one term for each sample. Take the minimum sample by sample, "
    "and the mean last; and check anything else that is computed over the whole batch."
)
RENAMINGS = {
    "ratio-inverted": "If you pass negative log-probabilities, name them neg_log_probs and "
    "old_neg_log_probs.",
    "log-probs-divided": "If you pass probabilities, name them probs and old_probs.",
}
DIFFERENCES = {
    (True, True): "Value and gradient are wrong",
    (True, False): "Only the value is wrong",
    (False, True): "Only the gradient is wrong",
    (False, False): "Value and gradient are right",
}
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
    faults: list[str] = field(default_factory=list)
    """Keys of `FAULTS`. A wrong function has none if its mistake has no name."""
    clues: tuple[str, ...] = ()
    cases: tuple[Case, ...] = ()
    mixes_samples: bool = False
    detaches_old: bool | None = None
    follows_the_loop: bool = False
    """Whether the shapes and graphs were those of the user's own arguments."""

    @property
    def takes_epsilon(self) -> bool:
        return any(role in self.call.binding.names for role in names.EPSILONS)

    @property
    def verdict(self) -> Literal["match", "fault", "mismatch"]:
        return "match" if self.passed else "fault" if self.faults else "mismatch"

    @property
    def headline(self) -> str:
        conclusion = {
            "match": f"this is PPO's clipped {self.kind}, by value and gradient",
            "fault": "; ".join(FAULTS[fault].title for fault in self.faults),
            "mismatch": f"this is not PPO's clipped {self.kind}, and no known mistake fits it",
        }[self.verdict]
        if not self.call.probs_are_logs:
            return f"{self.verdict.title()}: {conclusion}."
        bound = self.call.binding.names
        probs = " and ".join(bound[role] for role in names.AS_LOGS if role in bound)
        logs = " and ".join(
            names.SPELLINGS[log].split()[0] for role, log in names.AS_LOGS.items() if role in bound
        )
        return (
            f"{self.verdict.title()}, on one reading: {conclusion}, if you pass log-probabilities "
            f"as {probs}. Then rename them {logs}. Or you pass probabilities, as the names say, and "
            "your ratio is wrong: it must be the new probability divided by the old, with no exp."
        )

    def __repr__(self) -> str:
        if self.passed:
            parts = [[self.headline], [*self._understood()], [*self._limits()]]
        else:
            parts = [[self.headline, *self._findings()], [*self._table()], [*self._understood()]]
        return "\n\n".join("\n".join(part) for part in parts if part)

    def _findings(self) -> Iterator[str]:
        for fault in self.faults:
            mistake = FAULTS[fault]
            yield f"[{fault}] Your code {mistake.does}."
            yield f"  Fix: {mistake.fix}"
            if fault in RENAMINGS and names.LOG_PROB in self.call.binding.names:
                yield f"  {RENAMINGS[fault]}"
            if fault == "sign-flipped-twice":
                yield f"  If the sign is as you meant it, the name {self.claimed_by!r} misleads."
            if fault == "broadcast":
                yield f"  It was given {self._shapes()}. If your loop differs, use {LIKE}."
        if self.mixes_samples and not self.faults:
            yield MIXES
        yield from self.clues
        yield from self._cases_in_words()

    def _cases_in_words(self) -> Iterator[str]:
        for differences, words in DIFFERENCES.items():
            cases = [c for c in self.cases if (c.value[2], c.gradient[2]) == differences]
            if cases and self.mixes_samples:
                yield f"With one sample at a time, {words.lower()} {_where(cases)}."
            elif cases:
                yield f"{words} {_where(cases)}."
        only_gradients = not any(c.value[2] for c in self.cases)
        if only_gradients and any(c.gradient[2] for c in self.cases) and not self.faults:
            yield "Right values with wrong gradients suggest that something is detached."

    def _table(self) -> Iterator[str]:
        if not self.cases:
            return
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
        if self.mixes_samples:
            yield "Each sample was passed alone. Among others, it counts differently."
        if self.conventions.normalises and self.conventions.reduction != "none":
            yield "A is as normalised. Your values are measured from ratio 1, taken to be right."

    def _understood(self) -> Iterator[str]:
        call = self.call
        how = "autograd" if call.kind == TORCH else "differences"
        read_as = names.AS_LOGS if call.probs_are_logs else {}
        roles = (
            f"{name} as the {read_as.get(role, role)}"
            for role, name in call.binding.names.items()
            if role not in names.ZEROS
        )
        yield f"It was called with {', '.join(roles)}."
        yield f"It ran on {call.kind}, with gradients by {how}."
        if call.columns:
            yield f"It was given {self._shapes()}."
        if mask := call.binding.names.get(names.MASK):
            yield f"It was given all ones for {mask}, to keep every sample, so masking is untested."
            if not self.passed:
                yield "If 1 marks padding in your code, test a wrapper that inverts the mask."
        zeros = [name for role, name in call.binding.names.items() if role in names.ZEROS]
        if zeros := [*zeros, *call.zeroed]:
            yield f"It was given 0 for {', '.join(zeros)}, to leave out other terms."
        if left := [n for n in names.left_at_defaults(call.binding) if n not in call.zeroed]:
            yield f"Left as they were, and so untested: {', '.join(left)}."
        if call.binding.names.keys() >= {names.LOWER_EPSILON, names.UPPER_EPSILON}:
            yield "Both clip ranges were given the same value, so a mix-up of the two is untested."
        if call.place:
            yield f"The {self.kind} is result{''.join(f'[{key!r}]' for key in call.place)}."
        role = "a loss, to minimise" if self.kind == "loss" else "an objective, to maximise"
        if self.claimed_by:
            yield f"The name {self.claimed_by!r} says that it is {role}."
        else:
            yield f"Its name does not say so, but by its sign it is taken for {role}."
        if self.passed and not self.takes_epsilon:
            yield f"It was given no ε, and clips at ε = {num(self.epsilon)}."
        if not self.mixes_samples:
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
            if role not in names.SCALARS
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


def _where(cases: list[Case]) -> str:
    if len(cases) == 6:
        return "in all six cases"
    phrases = []
    for actions, is_good in (("good actions (A > 0)", True), ("bad actions (A < 0)", False)):
        places = [case.place for case in cases if (case.advantage > 0) == is_good]
        if len(places) == 3:
            phrases.append(f"for all {actions}")
        elif places:
            phrases.append(f"for {actions} {' and '.join(places)} the band")
    return ", and ".join(phrases)


def _compared(yours: float, right: float, differs: bool) -> list[str]:
    """Equal numbers read alike, whatever single precision and differences have left on them."""
    if not differs:
        return [num(right), num(right), ""]
    return [*told_apart(round(yours, 4), round(right, 4)), "*"]
