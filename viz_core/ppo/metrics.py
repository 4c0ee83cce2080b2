"""Piece episodes together from batches, and show each finished one to the metrics."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from viz_core.algorithms import inputs
from viz_core.algorithms.metrics import MaxDiscountedReturn, MeanReturn, Metric, score
from viz_core.ppo.collector import Batch


class EpisodeMetrics:
    def __init__(self, window: int, others: Sequence[Metric] = ()) -> None:
        """The mean return is over the last `window` episodes. `others` are the user's own."""
        self.episodes = 0
        self.mean_return = MeanReturn(window=window)
        self.max_return = MaxDiscountedReturn()
        self._others = others
        self._unfinished: dict[int, list[float]] = defaultdict(list)
        """The rewards so far of each environment's episode."""

    def set_discount(self, gamma: float) -> None:
        """Returns under two discounts cannot be compared, so a new γ starts a new maximum."""
        if gamma != self.max_return.gamma:
            self.max_return.gamma = gamma
            self.max_return.reset()

    def observe(self, batch: Batch) -> None:
        """The metrics get whole episodes, in the order of `_endings`."""
        rewards = batch.rewards.T.tolist()
        # Only an episode's first row can be a step that resets, so it is enough to skip that one.
        resets = (~batch.valid).T.tolist()
        starts = [0] * len(rewards)

        def keep_rewards(env: int, end: int) -> None:
            start = starts[env]
            if start < end and resets[env][start]:
                start += 1
            self._unfinished[env] += rewards[env][start:end]
            starts[env] = end

        for t, env in _endings(batch):
            keep_rewards(env, t + 1)
            episode = self._unfinished.pop(env)
            self._show(episode, bool(batch.terminated[t, env]), bool(batch.truncated[t, env]))
        for env in np.flatnonzero(batch.valid[-1]).tolist():
            keep_rewards(env, len(batch.rewards))

    def _show(self, rewards: list[float], terminated: bool, truncated: bool) -> None:
        inputs.numbers("reward", rewards)
        # Our own two are given the episode's return, which is much quicker than step by step.
        for own in (self.mean_return, self.max_return):
            own.record(score(rewards, [own.gamma] * len(rewards)).total)
        for metric in self._others:
            for reward in rewards[:-1]:
                metric.observe(reward, False, False)
            metric.observe(rewards[-1], terminated, truncated)
        self.episodes += 1


def _endings(batch: Batch) -> list[list[int]]:
    """The step and the environment of each ending, in the order of time.

    In a batch of whole episodes the longest end last, and a mean of the latest would be of those
    alone. So that goes environment by environment.
    """
    endings = np.argwhere(batch.terminated | batch.truncated).tolist()
    return sorted(endings, key=lambda ending: ending[1]) if batch.whole_episodes else endings
