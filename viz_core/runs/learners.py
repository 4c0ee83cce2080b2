"""Make a learner for a run: a new one, or one that goes on from a saved policy.

This imports torch, so only a process that trains may import it.
"""

import math
from collections.abc import Sequence

import numpy as np
from gymnasium.vector import VectorEnv

from viz_core.algorithms.metrics import Metric
from viz_core.algorithms.objectives import adapt_beta
from viz_core.errors import Refusal
from viz_core.ppo.learner import Learner
from viz_core.ppo.metrics import EpisodeMetrics
from viz_core.ppo.record import Record
from viz_core.runs.environments import make_envs, spaces_of
from viz_core.runs.run import Run, goal_in
from viz_core.runs.settings import Plan


def new_learner(
    plan: Plan, metrics: Sequence[Metric] = (), envs: VectorEnv | None = None
) -> Learner:
    """`envs` are those that the plan names, unless given."""
    settings = plan.at(0)
    if envs is None:
        envs = make_envs(settings, settings.envs)
    episode_metrics = EpisodeMetrics(goal_in(plan).window, metrics)
    return Learner(settings, envs, spaces_of(envs), episode_metrics)


def resumed_learner(run: Run) -> Learner:
    """It has the run's final policy and last record, with a new optimizer and new episodes."""
    learner = new_learner(run.plan)
    policy = run.trained_policy()
    if policy.spaces != learner.collector.spaces or policy.network != learner.agent.network:
        raise Refusal(f"This run's policy does not fit {run.settings.env}, so it cannot go on.")
    learner.start_from(policy)
    learner.rng = np.random.default_rng([run.settings.seed, run.updates])
    learner.collector.reset(learner.draw_seed())
    learner.updates = run.updates
    learner.steps = run.steps
    if run.updates:
        _restore_metrics(learner.metrics, run)
    penalised = np.flatnonzero(np.isfinite(run.curves["beta"])).tolist()
    if penalised:
        record = Record(*run.history[penalised[-1]].tolist())
        target = run.plan.at(penalised[-1]).kl_target
        learner.beta = adapt_beta(record.beta, record.approx_kl, target)
    return learner


def _restore_metrics(metrics: EpisodeMetrics, run: Run) -> None:
    last = Record(*run.history[-1].tolist())
    metrics.episodes = int(last.episodes)
    if math.isfinite(last.mean_return):
        # Only their mean was kept, so it stands in for each of the recent episodes.
        for _ in range(min(metrics.episodes, run.goal.window)):
            metrics.mean_return.record(last.mean_return)
    metrics.set_discount(run.plan.at(run.updates - 1).gamma)
    if math.isfinite(last.max_discounted_return):
        metrics.max_return.record(last.max_discounted_return)
