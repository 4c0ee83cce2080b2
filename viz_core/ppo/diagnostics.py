"""Watch an update, and sum it up as one point on each training curve."""

import math

import numpy as np
from torch import Tensor

from viz_core.algorithms.gae import Estimate, Rollout
from viz_core.algorithms.inputs import Floats
from viz_core.ppo import ppo, reinforce
from viz_core.ppo.callback import Callback
from viz_core.ppo.collector import Batch
from viz_core.ppo.divergence import check_finite
from viz_core.ppo.hyperparameters import Hyperparameters
from viz_core.ppo.learner import Learner
from viz_core.ppo.record import Record
from viz_core.ppo.samples import Samples


class Diagnostics(Callback):
    """It serves for one update."""

    def __init__(self, learner: Learner, settings: Hyperparameters) -> None:
        self.learner = learner
        self.settings = settings
        self.beta = learner.beta if settings.objective == "penalty" else math.nan
        self.losses: list[tuple[float, float]] = []

    def on_batch(self, batch: Batch, rollout: Rollout, gae: Estimate, samples: Samples) -> None:
        self._observe(batch, gae.returns, gae.advantages, samples)

    def on_episodes(self, batch: Batch, to_go: Floats, baselines: Floats, samples: Samples) -> None:
        self._observe(batch, to_go, to_go - baselines, samples)

    def _observe(self, batch: Batch, returns: Floats, errors: Floats, samples: Samples) -> None:
        self.learner.metrics.set_discount(self.settings.gamma)
        self.learner.metrics.observe(batch)
        self.samples = samples
        self.explained_variance = math.nan
        if self.settings.has_critic:
            self.explained_variance = explained_variance(returns[batch.valid], errors[batch.valid])

    def on_step(self, objective: Tensor, value_loss: Tensor | None) -> None:
        critics = math.nan if value_loss is None else value_loss.item()
        self.losses.append((-objective.item(), critics))

    def record(self) -> Record:
        """The losses are means over the gradient steps. The rest describes the finished update."""
        metrics = self.learner.metrics
        measures = self.learner.agent.measure(self.samples)
        clipped = measures.log_ratio.expm1().abs() > self.settings.epsilon
        policy_loss, value_loss = np.mean(self.losses, axis=0).tolist()
        return Record(
            update=self.learner.updates,
            steps=self.learner.steps,
            episodes=metrics.episodes,
            mean_return=_or_nan(metrics.mean_return.result()),
            max_discounted_return=_or_nan(metrics.max_return.result()),
            policy_loss=policy_loss,
            value_loss=value_loss,
            entropy=measures.entropy,
            approx_kl=measures.approx_kl,
            clip_fraction=float(clipped.numpy().mean()),
            explained_variance=self.explained_variance,
            beta=self.beta,
        )


def explained_variance(returns: Floats, errors: Floats) -> float:
    """1 − Var(return − V) / Var(return). Returns that are all equal leave nothing to explain."""
    variance = returns.var()
    return float(1 - errors.var() / variance) if variance > 1e-12 else math.nan


def _or_nan(result: float | None) -> float:
    return math.nan if result is None else result


def recorded_update(
    learner: Learner, settings: Hyperparameters, diagnostics: Diagnostics | None = None
) -> Record:
    """Make one update and return its record, or raise `Diverged`."""
    diagnostics = diagnostics or Diagnostics(learner, settings)
    algorithm = reinforce if settings.is_reinforce else ppo
    algorithm.update(learner, settings, diagnostics)
    record = diagnostics.record()
    check_finite(record, learner.agent.weights, settings.has_critic)
    return record
