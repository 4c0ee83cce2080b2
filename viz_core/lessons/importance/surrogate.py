"""The policy gradient on the hill, exactly, and what PPO's two approximations make of it.

The policy has one parameter, theta: it climbs with probability sigmoid(theta).
"""

import math
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Array
from viz_core.envs import hill
from viz_core.envs.hill import Solution


class Gradients(NamedTuple):
    on_policy: float
    reweighted: float
    same_states: float
    surrogate: float


def solved(theta: float) -> Solution:
    return hill.solve(1 / (1 + math.exp(-theta)))


def mean_under(solution: Solution, quantity: Array) -> float:
    """The exact mean, summed over an episode, of a quantity indexed [time, ledge, action]."""
    return float((solution.visits[..., None] * solution.policy * quantity).sum())


def state_ratios(old: Solution, new: Solution) -> Array:
    reached = old.visits > 0
    return np.divide(new.visits, old.visits, out=np.zeros_like(old.visits), where=reached)[
        ..., None
    ]


def gradients(old: Solution, new: Solution) -> Gradients:
    score = np.array([0, 1]) - new.policy[1]  # d log π / d θ
    on_policy = mean_under(new, new.advantages * score)
    ratio, state_ratio = new.policy / old.policy, state_ratios(old, new)
    reweighted = mean_under(old, state_ratio * ratio * new.advantages * score)
    same_states = mean_under(old, ratio * new.advantages * score)
    surrogate = mean_under(old, ratio * old.advantages * score)
    return Gradients(on_policy, reweighted, same_states, surrogate)


def gains(old: Solution, new: Solution) -> tuple[float, float]:
    """The true rise in return, and the surrogate's promise of it."""
    promised = mean_under(old, new.policy / old.policy * old.advantages)
    return new.values[0, 0] - old.values[0, 0], promised
