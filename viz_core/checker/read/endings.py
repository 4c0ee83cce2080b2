"""Where episodes end, from whichever flags a file has."""

import numpy as np

from viz_core.algorithms.gae_mistakes import next_row
from viz_core.algorithms.inputs import Flags
from viz_core.errors import Refusal


def endings(flags: dict[str, Flags], notes: list[str]) -> tuple[Flags, Flags, Flags]:
    """Terminated, truncated, and which endings could be either."""
    if not flags.keys() - {"next_done"}:
        raise Refusal("No column marks where episodes end. Add terminated and truncated, or done.")
    if "not_done" in flags:
        flags.setdefault("done", ~flags["not_done"])
    done, terminated, truncated = (flags.get(role) for role in ("done", "terminated", "truncated"))
    either = flags.get("either")
    after = flags.get("next_done")
    # Beside a next_done, as in CleanRL, done marks first steps.
    starts = flags.get("episode_start", None if after is None else done)
    if terminated is None and starts is not None:
        notes.append(
            "The flags mark each episode's first step, as in Stable-Baselines3 and CleanRL, and do "
            "not tell time limits from terminations."
        )
        done = next_row(starts, False if after is None else after[-1])
        if truncated is None:
            return done, np.zeros_like(done), np.zeros_like(done)
    none = np.zeros_like(next(flag for role, flag in flags.items() if role != "next_done"))
    if terminated is None and done is not None and truncated is None and either is None:
        notes.append("A lone done column does not tell time limits from terminations.")
        return done, none, done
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
    return terminated, truncated, none
