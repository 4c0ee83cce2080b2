"""Where episodes end, from whichever flags a file has."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.gae_formula import next_row
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.read.columns import FLAGS
from viz_core.checker.recording import Guess

SEVERAL_EPISODES = Guess(
    "the file holds several episodes, and no column marks where they end",
    "Add terminated and truncated, or done.",
    ("mismatch",),
)


class Endings(NamedTuple):
    terminated: Flags
    truncated: Flags
    ambiguous: Flags
    """Endings that could be either."""
    may_end: bool = False
    """The file does not say whether its last row ends an episode."""


def endings(arrays: Mapping[str, Floats], notes: list[str]) -> Endings:
    flags = {role: arrays[role] == 1 for role in FLAGS if role in arrays}
    none = np.zeros(arrays["reward"].shape, bool)
    if not flags:
        notes.append("No column marks where episodes end, so none is taken to end early.")
        return Endings(none, none, none, may_end=True)
    if flags.keys() == {"next_done"}:
        flags = {"done": none.copy()}
        flags["done"][-len(arrays["next_done"]) :] = arrays["next_done"] == 1
    if "not_done" in flags:
        flags.setdefault("done", ~flags["not_done"])
    done, terminated, truncated = (flags.get(role) for role in ("done", "terminated", "truncated"))
    either = flags.get("either")
    after = flags.get("next_done")
    # Beside a next_done, as in CleanRL, done marks first steps.
    starts = flags.get("episode_start", None if after is None else done)
    may_end = terminated is None and starts is not None and after is None
    if terminated is None and starts is not None:
        notes.append(
            "The flags mark each episode's first step, as in Stable-Baselines3 and CleanRL, and do "
            "not tell time limits from terminations."
        )
        done = next_row(starts, False if after is None else after[-1])
        if truncated is None:
            return Endings(done, none, none, may_end)
    if terminated is None and done is not None and truncated is None and either is None:
        notes.append("A lone done column does not tell time limits from terminations.")
        return Endings(done, none, done)
    if terminated is None:
        if done is None:
            terminated = none
        elif truncated is not None and not (truncated & ~done).any():
            # Beside truncated, done means "either" unless some time limit is not done.
            terminated = done & ~truncated
        else:
            terminated = done
    if truncated is None:
        ends = either if either is not None else done
        truncated = none if ends is None else ends & ~terminated
    return Endings(terminated, truncated, none, may_end)
