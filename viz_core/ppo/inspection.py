"""Watch an update closely, for the lessons that show one epoch by epoch."""

import copy
import math

import numpy as np
from torch import Tensor

from viz_core.algorithms.gae import Estimate, Rollout, normalise
from viz_core.algorithms.inputs import Floats
from viz_core.ppo import ppo, reinforce
from viz_core.ppo.callback import Callback
from viz_core.ppo.collector import Batch
from viz_core.ppo.diagnostics import Diagnostics, recorded_update
from viz_core.ppo.hyperparameters import LARGEST_BATCH, Hyperparameters
from viz_core.ppo.learner import Learner
from viz_core.ppo.record import Inspection, LossParts, Record
from viz_core.ppo.samples import Samples


class Inspector(Diagnostics):
    """Measures the whole batch before the first epoch, and after each."""

    def on_batch(self, batch: Batch, rollout: Rollout, gae: Estimate, samples: Samples) -> None:
        super().on_batch(batch, rollout, gae, samples)
        advantages = samples.advantages
        if self.settings.normalises("minibatch") and len(advantages) > 1:
            advantages = normalise(advantages)
        self._begin(batch, rollout, advantages)

    def on_episodes(self, batch: Batch, to_go: Floats, baselines: Floats, samples: Samples) -> None:
        """With nothing to bootstrap from, GAE at λ = 1 gives REINFORCE's weights."""
        super().on_episodes(batch, to_go, baselines, samples)
        following = np.roll(baselines, -1, axis=0)
        following[batch.terminated | batch.truncated] = 0
        rollout = Rollout(batch.rewards, baselines, following, batch.terminated, batch.truncated)
        self._begin(batch, rollout, samples.advantages)

    def _begin(self, batch: Batch, rollout: Rollout, advantages: Tensor) -> None:
        poses = batch.observations.reshape(*batch.observations.shape[:2], -1)
        if batch.poses[0] is not None:
            poses = np.concatenate([batch.poses, poses], axis=-1)
        actions = np.array([self.learner.collector.spaces.decode(row) for row in batch.actions])
        self.inspection = Inspection(
            rollout, batch.valid, poses[:-1], actions, advantages.numpy(), [], []
        )
        self._measure()

    def on_epoch(self) -> None:
        self._measure()

    def _measure(self) -> None:
        measures = self.learner.agent.measure(self.samples)
        losses = _whole_batch_losses(self.learner, self.samples, self.settings)
        self.inspection.ratios.append(measures.log_ratio.exp().numpy())
        self.inspection.parts.append(LossParts(*losses, measures.entropy))


class _LastLosses(Callback):
    def on_step(self, objective: Tensor, value_loss: Tensor | None) -> None:
        self.losses = objective.item(), math.nan if value_loss is None else value_loss.item()


def _whole_batch_losses(
    learner: Learner, samples: Samples, settings: Hyperparameters
) -> tuple[float, float]:
    """The objective and the value loss, as the real loop finds them on a copy of the agent."""
    stand_in = copy.copy(learner)
    stand_in.start_from(learner.policy)
    one_step = settings.model_copy(update={"epochs": 1, "minibatch": LARGEST_BATCH})
    last = _LastLosses()
    algorithm = reinforce if settings.is_reinforce else ppo
    algorithm.optimize(stand_in, samples, one_step, last)
    return last.losses


def inspected_update(learner: Learner, settings: Hyperparameters) -> tuple[Record, Inspection]:
    """`recorded_update`, together with what happened inside it."""
    inspector = Inspector(learner, settings)
    record = recorded_update(learner, settings, inspector)
    return record, inspector.inspection
