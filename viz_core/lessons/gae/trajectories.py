"""The trajectories that the GAE lesson can show: written, random, or the visitor's own."""

from functools import lru_cache

import numpy as np

from viz_core.algorithms.gae import Rollout, checked_rollout
from viz_core.errors import Refusal
from viz_core.figures.table import MOST_STEPS, Row, Table, number_in
from viz_core.lessons.gae.unknowns import UNKNOWN

TABLE = Table(
    ("reward", "value", "next_value"),
    f"One row a step, up to {MOST_STEPS}. A step leads to the next row's value. Its own next_value "
    "counts only at a time limit, in the last row, or where use_next_value is ticked. Type "
    f"{UNKNOWN} for one that is not known.",
    ("terminated", "truncated", "use_next_value"),
)
WRITTEN = {
    "endings": "1_3~0_4~-1_2__1~2_2~0_3~1_2~3_4_7__1~0_5~2_3~1_4_6",
    "sparse": "0_0.1~" * 9 + "1_0.1__1",
    "limit": "1_10~" * 7 + "1_10_10__1",
    "surprise": "0_1~" * 6 + "-4_1~" + "0_1~" * 2 + "0_1_1",
}
ENVS = 4
AGENTS = 3


@lru_cache(32)
def random_batch(seed: int, length: int) -> Rollout:
    """`(T, B, A)` values, with `(T, B)` rewards and flags that the agents share."""
    rng = np.random.default_rng(seed)
    changes = rng.normal(0, 0.6, (length + 1, ENVS, AGENTS))
    values = (3 + changes.cumsum(0)).round(1)
    ending = rng.random((length, ENVS)) < min(0.15, 4 / length)
    terminated = ending & (rng.random(ending.shape) < 0.5)
    finals = (values[:-1] + rng.normal(0, 0.6, values[1:].shape)).round(1)
    next_values = np.where(ending[..., None], finals, values[1:])
    rewards = rng.normal(0.4, 1, ending.shape).round(1)
    return checked_rollout(rewards, values[:-1], next_values, terminated, ending & ~terminated)


def rows_of(rollout: Rollout) -> list[Row]:
    """Leaves out each next value that is just the next row's value, or is unknown and not needed."""
    rewards, values, next_values, terminated, truncated = (array.tolist() for array in rollout)
    rows = []
    for t, reward in enumerate(rewards):
        follows = values[t + 1 : t + 2] == [next_values[t]]
        unknown = np.isnan(next_values[t])
        implied = terminated[t] if unknown else follows and not truncated[t]
        own = UNKNOWN if unknown else next_values[t]
        ordinary = not (terminated[t] or truncated[t] or t + 1 == len(rewards))
        rows.append(
            {
                "reward": reward,
                "value": values[t],
                "next_value": None if implied else own,
                "terminated": terminated[t],
                "truncated": truncated[t],
                "use_next_value": ordinary and not implied,
            }
        )
    return rows


def rollout_of(rows: list[Row], first: int = 0) -> Rollout:
    """`first` is the number that the first step has on screen."""
    rewards = TABLE.column(rows, "reward", first)
    values = TABLE.column(rows, "value", first)
    following = [*values[1:], None]
    next_values = [_next_value(row, following[t], first + t) for t, row in enumerate(rows)]
    terminated = np.array([row["terminated"] for row in rows], bool)
    truncated = np.array([row["truncated"] for row in rows], bool)
    return Rollout(rewards, values, np.array(next_values), terminated, truncated)


def written(name: str) -> Rollout:
    return rollout_of(TABLE.decode(WRITTEN[name]))


def with_next_value(rows: list[Row], t: int) -> Row:
    """Row t, with a next value only if it needs one: the next row's value, or else its own."""
    row = rows[t]
    is_last = t == len(rows) - 1
    if row["terminated"] or row["use_next_value"]:
        return row
    if not (row["truncated"] or is_last):
        return row | {"next_value": None}  # it would be out of date by the next time limit
    if row["next_value"] is None:
        return row | {"next_value": rows[t if is_last else t + 1]["value"]}
    return row


def _next_value(row: Row, following: float | None, step: int) -> float:
    """The value of the state that a step reached. `following` is the next row's, if there is one."""
    is_blank = row["next_value"] is None
    is_unknown = row["next_value"] == UNKNOWN
    if row["terminated"]:
        # Only buggy code looks at this one.
        return np.nan if is_blank or is_unknown else number_in(row, "next_value", step)
    if following is not None and not (row["truncated"] or row.get("use_next_value")):
        return following
    if is_blank and (row["truncated"] or following is None):
        reason = "hits a time limit" if row["truncated"] else "is the last"
        raise Refusal(
            f"Step {step} {reason}, so it needs a next_value: the value of the state that it "
            "reached. Fill that in, or mark the step terminated."
        )
    return np.nan if is_unknown else number_in(row, "next_value", step)
