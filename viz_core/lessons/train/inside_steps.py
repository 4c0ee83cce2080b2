"""The steps that Look inside follows: those of one environment, in one update."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viz_core.algorithms.gae import Estimate, Rollout
from viz_core.algorithms.inputs import Array, Floats
from viz_core.figures.listing import Listing
from viz_core.lessons.film import Film, film_of
from viz_core.lessons.gae.shown_estimate import shown_estimate
from viz_core.ppo.record import Inspection
from viz_core.runs.settings import TrainSettings
from viz_core.tasks import TASKS

STAGE_FRAMES = 4
"""The frames that collecting takes, and those that scoring takes."""
LINK_DIGITS = 7
"""What the critic computes in single precision is good to this many. More would lengthen the link."""
TO_GO = "to_go:entropy"
_TERMS = {
    "advantage": "advantages weights",
    "value": "values next_values baselines",
    "reward": "rewards",
    TO_GO: "to_go",
    "ratio": "ratio log_ratio",
    "objective": "objective",
    "policy": "policy",
}
PPO_SOURCE = Listing("viz_core.ppo.ppo:update", "viz_core.ppo.ppo:optimize", terms=_TERMS)
REINFORCE_SOURCE = Listing(
    "viz_core.ppo.reinforce:update", "viz_core.ppo.reinforce:optimize", terms=_TERMS
)


@dataclass(frozen=True)
class Steps:
    """Look inside and the GAE lesson show and number them alike.

    The call after an ending only resets the environment, so it is not a step.
    """

    inspection: Inspection
    settings: TrainSettings
    env: int

    def __len__(self) -> int:
        return len(self.rollout.rewards)

    @cached_property
    def rollout(self) -> Rollout:
        valid = self.inspection.valid[:, self.env]
        rewards, values, next_values, *flags = self.inspection.rollout.at(valid, self.env)
        return Rollout(_rounded(rewards), _rounded(values), _rounded(next_values), *flags)

    @property
    def lambda_(self) -> float:
        """REINFORCE's weights are what GAE gives at 1, with nothing to bootstrap from."""
        return 1.0 if self.settings.is_reinforce else self.settings.lambda_

    @cached_property
    def estimate(self) -> Estimate:
        return shown_estimate(self.rollout, self.settings.gamma, self.lambda_)

    @property
    def score(self) -> str:
        """What the number that weighs an action is called."""
        return "advantage" if self.settings.has_critic else "reward to go"

    @property
    def score_term(self) -> str:
        return "advantage" if self.settings.has_critic else TO_GO

    @property
    def source(self) -> Listing:
        return REINFORCE_SOURCE if self.settings.is_reinforce else PPO_SOURCE

    def ends_at(self, t: int) -> bool:
        return bool(self.rollout.terminated[t] or self.rollout.truncated[t])

    @cached_property
    def samples(self) -> Array:
        """Where each step stands among the samples of the whole batch."""
        _, envs = np.nonzero(self.inspection.valid)
        return np.flatnonzero(envs == self.env)

    def film(self) -> Film:
        task = TASKS[self.settings.env]
        own = self.inspection.valid[:, self.env], self.env
        scenery = task.scenery(**task.options_in(self.settings))
        return film_of(task, self.inspection.poses[own], self.inspection.actions[own], scenery)


def _rounded(array: Floats) -> Floats:
    return np.array([float(f"{value:.{LINK_DIGITS}g}") for value in array])
