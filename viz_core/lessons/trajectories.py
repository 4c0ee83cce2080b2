"""The trajectories that the GAE lesson can show: written, random, real, or the visitor's own."""

from functools import lru_cache

import numpy as np

from viz_core.algorithms.gae import Rollout, checked_rollout
from viz_core.errors import Refusal
from viz_core.lessons.table import Row, Table

TABLE = Table(
    ("reward", "value", "next_value"),
    "One row a step, up to 128. Leave next_value blank to use the next row's value; "
    "it is needed at a time limit and in the last row.",
)
WRITTEN = {
    "endings": "1_3~0_4~-1_2__1~2_2~0_3~1_2~3_4_7__1~0_5~2_3~1_4_6",
    "sparse": "0_0.1~" * 9 + "1_0.1__1",
    "limit": "1_10~" * 7 + "1_10_10__1",
    "surprise": "0_1~" * 6 + "-4_1~" + "0_1~" * 2 + "0_1_1",
}
ENVS, AGENTS = 4, 3
CRITIC_UPDATES = 2


@lru_cache(32)
def random_batch(seed: int, length: int) -> Rollout:
    """`(T, B, A)` values, with `(T, B)` rewards and flags that the agents share."""
    rng = np.random.default_rng(seed)
    drift = rng.normal(0, 0.6, (length + 1, ENVS, AGENTS)).cumsum(0)
    values = (3 + drift).round(1)
    ending = rng.random((length, ENVS)) < min(0.15, 4 / length)
    terminated = ending & (rng.random(ending.shape) < 0.5)
    finals = (values[:-1] + rng.normal(0, 0.6, values[1:].shape)).round(1)
    next_values = np.where(ending[..., None], finals, values[1:])
    rewards = rng.normal(0.4, 1, ending.shape).round(1)
    return checked_rollout(rewards, values[:-1], next_values, terminated, ending & ~terminated)


def real_episode(seed: int) -> Rollout:
    """A CartPole episode, with the values of a critic that has trained a little. Runs in a worker."""
    from viz_core.training.episodes import watch
    from viz_core.training.settings import Plan, TrainSettings
    from viz_core.training.slices import advance_state

    settings = TrainSettings(seed=seed)
    _, trained = advance_state(Plan(settings=settings), None, until=CRITIC_UPDATES)
    return watch(trained.policy, settings, seed, steps=2, most=128).rollout


def rows_of(rollout: Rollout) -> list[Row]:
    """Leaves out each next value that is unknown, or is just the next row's value."""
    rewards, values, next_values, terminated, truncated = (array.tolist() for array in rollout)
    rows = []
    for t, reward in enumerate(rewards):
        follows = values[t + 1 : t + 2] == [next_values[t]]
        implied = np.isnan(next_values[t]) or (follows and not truncated[t])
        numbers = {
            "reward": reward,
            "value": values[t],
            "next_value": None if implied else next_values[t],
        }
        rows.append(numbers | {"terminated": terminated[t], "truncated": truncated[t]})
    return rows


def rollout_of(rows: list[Row]) -> Rollout:
    rewards, values = TABLE.column(rows, "reward"), TABLE.column(rows, "value")
    filled, unknown = [], []
    for t, row in enumerate(rows):
        following = row["next_value"]
        if row["terminated"]:
            unknown += [t] * (following is None)
            following = following or 0.0
        elif following is None and (row["truncated"] or t + 1 == len(rows)):
            reason = "hits a time limit" if row["truncated"] else "is the last"
            raise Refusal(
                f"Step {t} {reason}, so it needs a next_value: the value of the state that it "
                "reached. Fill that in, or mark the step terminated."
            )
        filled.append({"next_value": values[t + 1] if following is None else following})
    flags = ([row[name] for row in rows] for name in TABLE.flags)
    next_values = TABLE.column(filled, "next_value")
    next_values[unknown] = np.nan
    return checked_rollout(rewards, values, next_values, *flags)
