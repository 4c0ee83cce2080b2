"""Train in this process."""

import math
import time
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from gymnasium.vector import VectorEnv

from viz_core.algorithms.metrics import Metric
from viz_core.runs.environments import make_envs
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan
from viz_core.runs.slices import SLICE_SECONDS, advance, load_learner
from viz_core.runs.supplied import Supplied, plan_for_id, prepare


def training(
    plan: Plan, metrics: Sequence[Metric] = (), envs: VectorEnv | None = None
) -> Iterator[Run]:
    """The run so far, after each slice. The learner is never pickled, so any environment works."""
    with ExitStack() as cleanup:
        started = time.perf_counter()
        if envs is None:
            envs = make_envs(plan.at(0), plan.settings.envs)
            cleanup.callback(envs.close)
        making_seconds = time.perf_counter() - started
        learner, loading_seconds = load_learner(plan, None, metrics, envs)
        run = Run(plan, seconds=making_seconds + loading_seconds)
        finished = False
        while not finished:
            result = advance(learner, plan, math.inf, SLICE_SECONDS)
            run = result.added_to(run)
            finished = result.finished
            yield run


def train(
    env: str | Supplied = "CartPole-v1", *, metrics: Sequence[Metric] = (), **settings: Any
) -> Run:
    """Train an agent on a Gymnasium environment until it is solved or its step budget is spent.

    `env` is an id, an instance, a class or a function that makes one, and may be a vector
    environment. `settings` are the fields of `TrainSettings`, whose defaults give PPO. `metrics`
    are shown every finished episode.
    """
    with ExitStack() as cleanup:
        if isinstance(env, str):
            plan, envs = plan_for_id(env, settings), None
        else:
            plan, envs = prepare(env, settings, cleanup)
        if remark := plan.settings.in_vain(settings):
            warnings.warn(remark, stacklevel=2)
        return deque(training(plan, metrics, envs), maxlen=1).pop()
