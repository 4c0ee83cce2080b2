"""Seeded rollouts to call a function on, with every kind of step in them."""

from functools import lru_cache

import numpy as np

from viz_core.algorithms.gae import Rollout

ONGOING, TERMINATED, TRUNCATED, BOTH = range(4)
LAST_STEPS = [ONGOING, TERMINATED, TRUNCATED, ONGOING, BOTH, ONGOING]
"""How the environments end, in turn."""


@lru_cache(maxsize=16)
def random_rollout(steps: int, envs: int, endings: float, whole_rewards: bool) -> Rollout:
    """Every number is exact in float32. `endings` is the share of steps that end an episode.

    Only the next values at endings and in the last row are meant to be used. Whole rewards show
    that no bootstrap is hidden in them, and can be passed as integers.
    """
    rng = np.random.default_rng(steps)
    shape = steps, envs
    # Far from a mean of 0, so that no result looks centred by chance.
    rewards, values, next_values = rng.uniform(-12, 28, (3, *shape)).astype(np.float32)
    if whole_rewards:
        rewards = np.sign(rewards) * np.ceil(np.abs(rewards))
    kinds = rng.choice(4, shape, p=[1 - endings, 0.4 * endings, 0.4 * endings, 0.2 * endings])
    kinds[-1] = np.resize(LAST_STEPS, envs)
    return Rollout(
        rewards.astype(float),
        values.astype(float),
        next_values.astype(float),
        np.isin(kinds, [TERMINATED, BOTH]),
        np.isin(kinds, [TRUNCATED, BOTH]),
    )
