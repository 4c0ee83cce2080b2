"""The frog practises with REINFORCE, one episode at a time."""

from typing import NamedTuple

import numpy as np

from viz_core.algorithms.policy_gradient import Step, chance_of_up, reinforce
from viz_core.envs import pond

EPISODES = 100


class Policy(NamedTuple):
    theta: list[float]
    chances: list[float]
    """Of up, on each pad."""
    expected_return: float

    def chance_of(self, step: Step) -> float:
        up = self.chances[step.state]
        return up if step.action == pond.UP else 1 - up


class Trial(NamedTuple):
    """One episode, and what it did to the policy."""

    steps: list[Step]
    baseline: float
    old: Policy
    new: Policy

    @property
    def episode_return(self) -> float:
        return sum(step.reward for step in self.steps)


def practise(bonus: float, step_size: float, subtract: bool, seed: int) -> list[Trial]:
    """With `subtract`, the baseline is the expected return of the policy that played."""
    rng = np.random.default_rng(seed)
    pays = pond.with_bonus(bonus)
    theta = [0.0] * len(pond.NEXT)
    old = _policy(theta, pays)
    trials = []
    for _ in range(EPISODES):
        steps = pond.play(theta, pays, rng)
        baseline = old.expected_return if subtract else 0.0
        reinforce(theta, steps, step_size, baseline)
        new = _policy(theta, pays)
        trials.append(Trial(steps, baseline, old, new))
        old = new
    return trials


def _policy(theta: list[float], pays: list[float]) -> Policy:
    chances = [chance_of_up(logit) for logit in theta]
    return Policy(theta.copy(), chances, pond.values(chances, pays)[pond.START])


def route(steps: list[Step]) -> list[int]:
    """The pads of an episode, from the first to the last."""
    return [pond.START, *(pond.NEXT[step.state][step.action] for step in steps)]


def favourite(policy: Policy, pays: list[float]) -> list[Step]:
    """The episode that takes the likelier action on each pad."""
    steps = []
    state = pond.START
    for _ in range(pond.HOPS):
        action = pond.UP if policy.chances[state] > 0.5 else pond.DOWN
        steps.append(Step(state, action, pays[pond.NEXT[state][action]]))
        state = pond.NEXT[state][action]
    return steps
