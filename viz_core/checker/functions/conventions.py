"""What a GAE function may mean by its flags and its values, as far as their names leave it open."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.gae_mistakes import next_row
from viz_core.algorithms.inputs import Flags
from viz_core.checker.functions.gae_parameters import FLAGS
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
    """From the next row, and for the last step from an argument."""
    EXTRA_ROW = auto()
    """From the next row, of T + 1."""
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
    keeps_reset_step: bool = False
    """The row after a time limit holds the final observation."""

    @property
    def knows_time_limits(self) -> bool:
        return len(self.flags) > 1

    @property
    def lacks_final_values(self) -> bool:
        """It is told of time limits, but not what to bootstrap from there."""
        is_given = self.bootstrap in (Bootstrap.EACH_STEP, Bootstrap.ZEROED)
        return self.knows_time_limits and not (is_given or self.keeps_reset_step)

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
        values = self.names["value"]
        following = self.names.get("last_value", self.names.get("next_value"))
        bootstrap = {
            Bootstrap.EACH_STEP: f"{following} has a row for each step",
            Bootstrap.LAST: f"{following} follows the last step",
            Bootstrap.EXTRA_ROW: f"{values} has T + 1 rows",
        }.get(self.bootstrap, f"{values} has T rows, and the batch ends with an episode")
        flags = (f"{self.names[role]} {flag}" for role, flag in self.flags.items())
        return "; ".join([*flags, bootstrap])


def conventions(names: Mapping[str, str]) -> list[Convention]:
    """Every convention that the names allow, the likeliest first."""
    if "next_value" in names and "last_value" not in names:
        bootstraps = [Bootstrap.EACH_STEP, Bootstrap.LAST]
        if names["next_value"].lower().endswith(("value", "val")):
            bootstraps.reverse()
    elif "next_value" in names:
        bootstraps = [Bootstrap.EACH_STEP]
    elif "last_value" in names:
        bootstraps = [Bootstrap.LAST, Bootstrap.EACH_STEP]
    else:
        bootstraps = [Bootstrap.ZERO, Bootstrap.EXTRA_ROW]
        if names.keys() & FLAGS:
            bootstraps.append(Bootstrap.FLAGGED)
    roles = [role for role in (*FLAGS, "truncated") if role in names]
    return [
        Convention(names, dict(zip(roles, flags, strict=True)), bootstrap)
        for flags in product(*(_meanings(role, names) for role in roles))
        for bootstrap in bootstraps
    ]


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
    elif convention.bootstrap is not Bootstrap.LAST and convention.flags:
        yield (
            replace(convention, bootstrap=Bootstrap.FLAGGED),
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
