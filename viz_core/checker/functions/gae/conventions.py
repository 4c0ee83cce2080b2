"""What a GAE function may mean by its flags and its values, as far as their names leave it open."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.gae_formula import next_row
from viz_core.algorithms.inputs import Flags
from viz_core.checker.functions.gae.parameters import FLAGS, is_in_order
from viz_core.checker.report import Doubt


class Flag(NamedTuple):
    marks: Literal["terminated", "truncated", "ended"]
    inverted: bool = False
    """It is 0 at an ending."""
    starts: bool = False
    """It marks the step after the ending."""
    extra_row: bool = False

    def endings(self, rollout: Rollout) -> Flags:
        if self.marks == "ended":
            return rollout.terminated | rollout.truncated
        return getattr(rollout, self.marks)

    def column(self, rollout: Rollout) -> Flags:
        marked = self.endings(rollout)
        if self.starts:
            marked = np.concatenate([np.zeros_like(marked[:1]), marked])
            marked = marked if self.extra_row else marked[:-1]
        return marked != self.inverted

    def __str__(self) -> str:
        ending = {"terminated": "a termination", "truncated": "a time limit", "ended": "an ending"}
        place = "on the first step after" if self.starts else "at"
        rows = "has T + 1 rows, and " if self.extra_row else ""
        return f"{rows}is {0 if self.inverted else 1} {place} {ending[self.marks]}"


class Bootstrap(Enum):
    """Where the function gets the value of the state that a step reaches."""

    EACH_STEP = auto()
    """An argument has it for every step."""
    ZEROED = auto()
    """The same, and the caller has made it 0 after a termination."""
    LAST = auto()
    """From the next row, and for the last step from an argument or an extra row."""
    ZERO = auto()
    """From the next row. The batch ends with an episode, whether or not a flag says so."""
    FLAGGED = auto()
    """The same, and the last step's flag is always set."""


@dataclass(frozen=True)
class Convention:
    names: Mapping[str, str]
    """The parameter that plays each role."""
    flags: Mapping[str, Flag]
    bootstrap: Bootstrap
    each_step: str | None = None
    """The role that has a next value for each step."""
    extra_row: bool = False
    """The values have T + 1 rows."""
    keeps_reset_step: bool = False
    """The row after a time limit holds the final observation."""

    @property
    def knows_time_limits(self) -> bool:
        return len(self.flags) > 1

    @property
    def lacks_final_values(self) -> bool:
        """It is told of time limits, but not what to bootstrap from there."""
        return self.knows_time_limits and not (self.each_step or self.keeps_reset_step)

    @property
    def has_idle_flag(self) -> bool:
        """Right code would have no use for `truncated`, since the other flag marks every ending."""
        marks = {flag.marks for flag in self.flags.values()}
        return self.lacks_final_values and marks == {"ended", "truncated"}

    def suited(self, rollout: Rollout) -> Rollout:
        """The rollout, less whatever these arguments could not express."""
        terminated = rollout.terminated.copy()
        truncated = rollout.truncated.copy()
        if not self.knows_time_limits:
            terminated = (terminated | truncated) & bool(self.flags)
            truncated[:] = False
        elif all(flag.marks != "terminated" for flag in self.flags.values()):
            truncated &= ~terminated
        if self.bootstrap is Bootstrap.FLAGGED:
            terminated[-1] = True
        elif "next_done" not in self.names and any(
            flag.starts and not flag.extra_row for flag in self.flags.values()
        ):
            terminated[-1] = truncated[-1] = False

        next_values = rollout.next_values.copy()
        if self.bootstrap in (Bootstrap.ZERO, Bootstrap.FLAGGED):
            next_values[-1] = 0
        if self.bootstrap is Bootstrap.EACH_STEP:
            is_final = terminated | truncated
        else:
            is_final = truncated & ~terminated & (not self.keeps_reset_step)
        next_values = np.where(is_final, next_values, next_row(rollout.values, next_values[-1]))
        if self.bootstrap is Bootstrap.ZEROED:
            next_values[terminated] = 0
        return Rollout(rollout.rewards, rollout.values, next_values, terminated, truncated)

    def __str__(self) -> str:
        parts = [f"{self.names[role]} {flag}" for role, flag in self.flags.items()]
        if self.extra_row:
            parts.append(f"{self.names['value']} has T + 1 rows")
        elif self.bootstrap in (Bootstrap.ZERO, Bootstrap.FLAGGED):
            parts.append(f"{self.names['value']} has T rows, and the batch ends with an episode")
        for role in ("next_value", "last_value"):
            if role in self.names:
                holds = (
                    "has a row for each step" if role == self.each_step else "follows the last step"
                )
                parts.append(f"{self.names[role]} {holds}")
        return "; ".join(parts)


def conventions(names: Mapping[str, str]) -> list[Convention]:
    """Every convention that the names allow, the likeliest first."""
    roles = [role for role in (*FLAGS, "truncated") if role in names]
    return [
        replace(convention, flags=dict(zip(roles, flags, strict=True)))
        for flags in product(*(_meanings(role, names) for role in roles))
        for convention in _bootstraps(names)
    ]


def _bootstraps(names: Mapping[str, str]) -> list[Convention]:
    """The conventions for values, as yet without flags."""
    given = [role for role in ("next_value", "last_value") if role in names]
    if not given:
        flagged = [Bootstrap.FLAGGED] if names.keys() & FLAGS else []
        return [
            Convention(names, {}, Bootstrap.ZERO),
            Convention(names, {}, Bootstrap.LAST, extra_row=True),
            *(Convention(names, {}, bootstrap) for bootstrap in flagged),
        ]
    each_step = [Convention(names, {}, Bootstrap.EACH_STEP, role) for role in given]
    if len(given) > 1:
        return each_step
    last = Convention(names, {}, Bootstrap.LAST)
    if given == ["last_value"]:
        # Such as `final_values`, for time limits, beside T + 1 values.
        # With one flag there are no time limits, and that reading would leave it unused.
        has_two_flags = len(names.keys() & {*FLAGS, "truncated"}) > 1
        finals = [replace(each_step[0], extra_row=True)] if has_two_flags else []
        return [last, *each_step, *finals]
    is_singular = names["next_value"].lower().endswith(("value", "val"))
    return [last, *each_step] if is_singular and not is_in_order(names) else [*each_step, last]


def _meanings(role: str, names: Mapping[str, str]) -> list[Flag]:
    if role == "truncated":
        return [Flag("truncated")]
    rivals = [rival for rival in FLAGS if rival in names]
    if len(rivals) > 1:
        flags = [Flag("terminated" if role == rivals[0] else "ended")]
    elif "truncated" not in names:
        flags = [Flag("ended")]
    elif role == "terminated":
        flags = [Flag("terminated")]
    else:
        flags = [Flag("terminated"), Flag("ended")]
    # Beside a next_done, as in CleanRL, done marks first steps.
    starts = role == "start" or ("next_done" in names and role == rivals[-1])
    inversions = {"mask": [True], "done_mask": [True, False]}.get(role, [False])
    extra_rows = [False, True] if starts and "next_done" not in names else [False]
    return [
        Flag(flag.marks, inverted, starts, extra_row)
        for flag, inverted, extra_row in product(flags, inversions, extra_rows)
    ]


def excuses(convention: Convention) -> Iterator[tuple[Convention, Doubt]]:
    """Conventions that go against the names. Code that fits one gives a known fault's very numbers,
    so it does not pass, but its report says both."""
    for role, flag in convention.flags.items():
        name = convention.names[role]
        inverted = flag._replace(inverted=not flag.inverted)
        shifted = flag._replace(starts=not flag.starts, extra_row=False)
        for other, better in (
            (inverted, "masks" if inverted.inverted else "dones"),
            (shifted, "episode_starts" if shifted.starts else "dones, and take no next_done"),
        ):
            yield (
                replace(convention, flags={**convention.flags, role: other}),
                Doubt(f"{name} {other}, and your code is right", f"If so, call it {better}."),
            )
    if convention.bootstrap is Bootstrap.EACH_STEP:
        yield (
            replace(convention, bootstrap=Bootstrap.ZEROED),
            Doubt(
                "its caller makes the next value 0 after a termination, and your code is right",
                "If so, check a function that does both.",
            ),
        )
    elif convention.flags and not convention.names.keys() & {"next_value", "last_value"}:
        yield (
            replace(convention, bootstrap=Bootstrap.FLAGGED, extra_row=False),
            Doubt(
                "the last step of every batch is flagged as an ending, and your code is right",
                "If so, let its next value be 0, which gives the same numbers.",
            ),
        )
    if convention.lacks_final_values:
        yield (
            replace(convention, keeps_reset_step=True),
            Doubt(
                "the row after a time limit holds the final observation, as with Gymnasium's "
                "next-step autoreset, and your code is right",
                "If so, keep that row out of the losses, and give check() a real rollout.",
            ),
        )
