"""A run as its owner sees it: plan, curves and latest policy."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from viz_core.algorithms.inputs import Array, Floats
from viz_core.errors import Refusal
from viz_core.training.environments import goal
from viz_core.training.policy import Policy
from viz_core.training.record import Record
from viz_core.training.settings import Plan, TrainSettings


def solves(env: str, episodes: Any, mean_return: Any) -> Any:
    threshold, window = goal(env)
    return (episodes >= window) & (mean_return >= (math.inf if threshold is None else threshold))


def is_last(settings: TrainSettings, record: Record) -> bool:
    solved = settings.until_solved and solves(settings.env, record.episodes, record.mean_return)
    return bool(solved or record.steps >= settings.steps)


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
    def threshold(self) -> float | None:
        """The mean return that counts as solved, if the task has one."""
        return goal(self.settings.env)[0]

    @property
    def window(self) -> int:
        """How many of the latest episodes that mean is taken over."""
        return goal(self.settings.env)[1]

    @property
    def solved_at(self) -> int | None:
        """The first update whose recent episodes averaged the task's threshold."""
        hits = solves(self.settings.env, self.curves["episodes"], self.curves["mean_return"])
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
