"""A run as its owner sees it: plan, curves and latest policy."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from viz_core.algorithms.inputs import Array, Floats
from viz_core.errors import Refusal
from viz_core.ppo.policy import Policy
from viz_core.ppo.record import Record
from viz_core.runs.environments import goal
from viz_core.runs.fresh import FreshScore, fresh_score
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.runs.supplied import Supplied
from viz_core.tasks import Goal


def goal_in(plan: Plan) -> Goal:
    return plan.goal or goal(plan.settings.env)


def is_last(plan: Plan, record: Record) -> bool:
    solved = goal_in(plan).reached(record.episodes, record.mean_return)
    return bool((plan.settings.until_solved and solved) or record.steps >= plan.settings.steps)


@dataclass(frozen=True)
class Run:
    plan: Plan
    history: Floats = field(default_factory=lambda: np.empty((0, len(Record._fields))))
    """A row for each update, with the columns of `Record`."""
    policy: Policy | None = None
    seconds: float = 0.0
    """Time spent making the environments and updating; waiting and pauses are left out."""
    problem: str = ""
    """Why training stopped early, if it did."""

    @property
    def settings(self) -> TrainSettings:
        return self.plan.settings

    @property
    def curves(self) -> dict[str, Floats]:
        return dict(zip(Record._fields, self.history.T, strict=True))

    @property
    def updates(self) -> int:
        return len(self.history)

    @property
    def steps(self) -> int:
        return int(self.curves["steps"][-1]) if self.updates else 0

    @property
    def goal(self) -> Goal:
        return goal_in(self.plan)

    @property
    def solved_at(self) -> int | None:
        """The first update whose recent episodes averaged the task's threshold."""
        hits = self.goal.reached(self.curves["episodes"], self.curves["mean_return"])
        return int(hits.argmax()) + 1 if hits.any() else None

    @property
    def solved(self) -> bool:
        return self.solved_at is not None

    def trained_policy(self) -> Policy:
        if self.policy is None:
            raise Refusal("This run has no policy: it stopped before its first update.")
        return self.policy

    def act(self, observations: Any) -> Array:
        """Greedy actions for a batch of raw observations, ready for `env.step`."""
        return self.trained_policy().act(observations)

    def fresh_score(self, env: Supplied | None = None) -> FreshScore:
        """How the policy does on 100 new episodes. A run not trained from an id needs its `env`."""
        return fresh_score(self.trained_policy(), self.settings, env)
