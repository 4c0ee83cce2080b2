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
from viz_core.ppo.policy import Policy
from viz_core.ppo.record import Diverged, Inspection, Record
from viz_core.runs.run import Run, goal_in, is_last
from viz_core.runs.settings import Plan
from viz_core.tasks import TASKS

if TYPE_CHECKING:
    from viz_core.ppo.ppo import Learner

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


def wake(
    plan: Plan, state: bytes | None, metrics: Sequence[Metric] = (), envs: VectorEnv | None = None
) -> tuple["Learner", float]:
    """A new learner, or the one that our own worker put to sleep; and the seconds that took."""
    from viz_core.ppo.ppo import Learner

    started = time.perf_counter()
    if state is None:
        learner = Learner(plan.at(0), metrics, envs, goal_in(plan).window)
    else:
        learner = pickle.loads(state)
    return learner, time.perf_counter() - started


def advance(learner: "Learner", plan: Plan, until: float, seconds: float) -> Slice:
    """Train until `until` updates are done, the plan ends, or `seconds` have passed."""
    records: list[Record] = []
    finished, problem, started = False, "", time.perf_counter()
    policy = learner.policy
    with one_thread():
        while learner.updates < until and not finished:
            try:
                records.append(learner.update(plan.at(learner.updates)))
            except Diverged as error:
                finished, problem = True, str(error)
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
    learner, waking = wake(plan, state)
    if plan.settings.env in TASKS:
        done = advance(learner, plan, until, seconds)
        state = cloudpickle.dumps(learner)
    else:  # Box2D and MuJoCo silently lose their state when pickled, so these run in one go.
        with closing(learner.collector.envs):
            done = advance(learner, plan, until, math.inf)
        state = b""
    return state, replace(done, seconds=done.seconds + waking)


def state_from(run: Run) -> bytes:
    """A state that goes on from a run's final policy, for a run that cannot be repeated here."""
    from viz_core.ppo.ppo import Learner

    learner = Learner(run.plan.at(run.updates - 1), window=run.goal.window)
    learner.resume(run)
    return cloudpickle.dumps(learner)


def inspect_next(plan: Plan, state: bytes | None) -> tuple[Inspection, Slice]:
    """Make the next update with its inner workings on record."""
    learner, inspection = wake(plan, state)[0], Inspection()
    with one_thread():
        record = learner.update(plan.at(learner.updates), inspection)
    return inspection, Slice([record], learner.policy, 0.0, finished=True)
