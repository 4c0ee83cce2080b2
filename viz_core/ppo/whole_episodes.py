"""Collect a batch that cuts no episode off, as Monte-Carlo returns need."""

import numpy as np

from viz_core.algorithms.inputs import Array, Flags
from viz_core.errors import Refusal
from viz_core.ppo.collector import Batch, Collector

LONGEST_OVERTIME = 10_000
"""An episode that outlasts the horizon by so many steps is taken to have no end."""


class WholeEpisodes:
    """Each environment plays for `horizon` turns, and then on to the end of its episode.

    A sum that stopped at the horizon would lack the later rewards, and to drop the unfinished
    episodes would favour the short ones. The environments move together, so those that have
    finished idle on until the last has. These turns are not valid.
    """

    def __init__(self, collector: Collector, horizon: int) -> None:
        self._collector = collector
        self._horizon = horizon
        self._playing = np.ones(collector.envs.num_envs, bool)
        self._played: list[Flags] = []

    def all_ended(self) -> bool:
        return not self._playing.any()

    def step(self, actions: Array) -> None:
        if len(self._played) == self._horizon + LONGEST_OVERTIME:
            raise Refusal(
                "REINFORCE needs whole episodes, but one had not ended after "
                f"{LONGEST_OVERTIME:,} steps. Give the environment a time limit, or choose "
                "another objective."
            )
        self._collector.step(actions)
        self._played.append(self._playing)
        if len(self._played) >= self._horizon:
            self._playing = self._playing & ~self._collector.just_ended()

    def take_batch(self) -> Batch:
        batch = self._collector.take_batch()
        played = np.array(self._played)
        return batch._replace(
            rewards=np.where(played, batch.rewards, 0.0),
            terminated=batch.terminated & played,
            truncated=batch.truncated & played,
            valid=batch.valid & played,
            whole_episodes=True,
        )
