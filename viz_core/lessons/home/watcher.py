"""Look on while the learner goes round its loop. Only a worker imports this, since it needs torch."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from viz_core.algorithms.gae import Estimate, Rollout
from viz_core.lessons.home.rounds import Round, pushing_right
from viz_core.ppo import ppo
from viz_core.ppo.callback import Callback
from viz_core.ppo.collector import Batch
from viz_core.ppo.learner import Learner
from viz_core.ppo.samples import Samples
from viz_core.runs.learners import new_learner
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.runs.slices import one_thread


class Watcher(Callback):
    def __init__(self, learner: Learner) -> None:
        self.learner = learner

    def on_batch(self, batch: Batch, rollout: Rollout, gae: Estimate, samples: Samples) -> None:
        advantages = np.zeros(batch.valid.shape)
        advantages[batch.valid] = samples.advantages.numpy()
        episodes = whole_episodes(batch)
        env, start, end = episodes[len(episodes) // 2]
        self.has_failed = bool(batch.terminated.any())
        self.round = Round(
            number=self.learner.updates + 1,
            observations=batch.observations[start : end + 1, env],
            actions=batch.actions[start:end, env],
            advantages=advantages[start:end, env],
            terminated=bool(batch.terminated[end - 1, env]),
            probabilities=[pushing_right(self.learner.policy)],
        )

    def on_epoch(self) -> None:
        self.round.probabilities.append(pushing_right(self.learner.policy))


def whole_episodes(batch: Batch) -> list[tuple[int, int, int]]:
    """The environment, first row and end of each, the shortest first."""
    ended = batch.terminated | batch.truncated
    episodes = []
    for env in range(ended.shape[1]):
        # An episode lies between two rows that only reset. The last may be just past the batch.
        resets = {*np.flatnonzero(~batch.valid[:, env]), *(np.flatnonzero(ended[:, env]) + 1)}
        episodes += [(env, before + 1, after) for before, after in pairwise(sorted(resets))]
    return sorted(episodes, key=lambda episode: episode[2] - episode[1])


def watched_updates(settings: TrainSettings) -> Iterator[Round]:
    learner = new_learner(Plan(settings=settings))
    watcher = Watcher(learner)
    while learner.steps < settings.steps:
        with one_thread():
            ppo.update(learner, settings, watcher)
        yield watcher.round
        if not watcher.has_failed:
            return
