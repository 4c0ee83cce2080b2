"""The policy gradient on the hill, exactly, and what PPO's two approximations make of it.

The policy has one parameter, theta: it climbs with probability sigmoid(theta).
"""

import math
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Array
from viz_core.envs import hill
from viz_core.envs.hill import Solution

ICE_COST = 0.7
"""What each step on an icy top ledge costs. It makes too much climbing a mistake."""


class Gradients(NamedTuple):
    on_policy: float
    reweighted: float
    same_states: float
    surrogate: float


def solved(theta: float, top: str = "dry") -> Solution:
    rewards = hill.REWARDS.copy()
    if top == "icy":
        rewards[-1] -= ICE_COST
    return hill.solve(1 / (1 + math.exp(-theta)), rewards=rewards)


def state_ratios(old: Solution, new: Solution) -> Array:
    reached = old.visits > 0
    ratios = np.divide(new.visits, old.visits, out=np.zeros_like(old.visits), where=reached)
    return ratios[..., None]


def gradients(old: Solution, new: Solution) -> Gradients:
    score = np.array([0, 1]) - new.policy[1]  # d log π / d θ
    on_policy = new.expect(new.advantages * score)
    ratio = new.policy / old.policy
    state_ratio = state_ratios(old, new)
    reweighted = old.expect(state_ratio * ratio * new.advantages * score)
    same_states = old.expect(ratio * new.advantages * score)
    surrogate = old.expect(ratio * old.advantages * score)
    return Gradients(on_policy, reweighted, same_states, surrogate)


def gains(old: Solution, new: Solution) -> tuple[float, float]:
    """The true rise in return, and the surrogate's promise of it."""
    promised = old.expect(new.policy / old.policy * old.advantages)
    return new.values[0, 0] - old.values[0, 0], promised
