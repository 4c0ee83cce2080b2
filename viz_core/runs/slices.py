"""A run advances in slices: (state, a few updates) -> (state, records).

That one shape gives pausing, stepping, branching, fair turns, retries and clusters. Only the
process that trains imports torch; everyone else holds the learner as bytes.
"""

import math
import pickle
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import cloudpickle
import numpy as np
from gymnasium.vector import VectorEnv

from viz_core.algorithms.metrics import Metric
from viz_core.ppo.divergence import Diverged
from viz_core.ppo.policy import Policy
from viz_core.ppo.record import Inspection, Record
from viz_core.runs.run import Run, is_last
from viz_core.runs.settings import Plan
from viz_core.tasks import TASKS

if TYPE_CHECKING:
    from viz_core.ppo.learner import Learner

SLICE_SECONDS = 0.1
"""Long enough that shipping the state is a small part; short enough that 30 people take turns."""


@dataclass(frozen=True)
class Slice:
    records: list[Record]
    policy: Policy
    seconds: float
    finished: bool
    problem: str = ""

    def added_to(self, run: Run) -> Run:
        return replace(
            run,
            history=np.vstack([run.history, *self.records]),
            policy=self.policy,
            seconds=run.seconds + self.seconds,
            problem=self.problem,
        )


@contextmanager
def one_thread() -> Iterator[None]:
    """Networks this small are fastest on one thread, and their sums then have one order."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with np.errstate(all="ignore"), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(before)


def load_learner(
    plan: Plan, state: bytes | None, metrics: Sequence[Metric] = (), envs: VectorEnv | None = None
) -> tuple["Learner", float]:
    """The learner in a state from our own worker, or else a new one; and the seconds that took."""
    from viz_core.runs.learners import new_learner

    started = time.perf_counter()
    learner = new_learner(plan, metrics, envs) if state is None else pickle.loads(state)
    return learner, time.perf_counter() - started


def advance(learner: "Learner", plan: Plan, until: float, seconds: float) -> Slice:
    """Train until `until` updates are done, the plan ends, or `seconds` have passed."""
    from viz_core.ppo.diagnostics import recorded_update

    started = time.perf_counter()
    records: list[Record] = []
    policy = learner.policy
    finished = False
    problem = ""
    with one_thread():
        while learner.updates < until and not finished:
            try:
                records.append(recorded_update(learner, plan.at(learner.updates)))
            except Diverged as error:
                finished = True
                problem = str(error)
                break
            policy = learner.policy
            past_fork = learner.updates > plan.fork
            finished = past_fork and is_last(plan, records[-1])
            if time.perf_counter() - started >= seconds:
                break
    return Slice(records, policy, time.perf_counter() - started, finished, problem)


def advance_state(
    plan: Plan, state: bytes | None, until: float = math.inf, seconds: float = math.inf
) -> tuple[bytes, Slice]:
    """`advance`, for a worker: the learner comes and goes as bytes."""
    learner, loading_seconds = load_learner(plan, state)
    if plan.settings.env in TASKS:
        result = advance(learner, plan, until, seconds)
        state = cloudpickle.dumps(learner)
    else:  # Box2D and MuJoCo silently lose their state when pickled, so these run in one go.
        with closing(learner.collector.envs):
            result = advance(learner, plan, until, math.inf)
        state = b""
    return state, replace(result, seconds=result.seconds + loading_seconds)


def state_from(run: Run) -> bytes:
    """A state that goes on from a run's final policy, for a run that cannot be repeated here."""
    from viz_core.runs.learners import resumed_learner

    return cloudpickle.dumps(resumed_learner(run))


def inspect_next(plan: Plan, state: bytes | None) -> tuple[Inspection, Slice]:
    """Make the next update, and keep what happened inside it."""
    from viz_core.ppo.inspection import inspected_update

    learner, _ = load_learner(plan, state)
    with one_thread():
        record, inspection = inspected_update(learner, plan.at(learner.updates))
    return inspection, Slice([record], learner.policy, 0.0, finished=True)
