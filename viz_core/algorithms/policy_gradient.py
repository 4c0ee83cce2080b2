"""The policy gradient for two actions, with one logit for each state, at gamma = 1.

    gradient = E[ sum over t of  weight_t * d log pi(a_t | s_t) / d logits ]

REINFORCE (Williams, 1992) takes the episode's return for the weight. The other weights are from
section 2 of arXiv:1506.02438.
"""

import math
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.gae import Rollout, estimate
from viz_core.algorithms.inputs import Array, Floats


class Step(NamedTuple):
    state: int
    action: int
    reward: float


def chance_of_up(theta: float) -> float:
    """The probability of action 1, in a state whose logit is `theta`."""
    return 1 / (1 + math.exp(-theta))


def grad_log_pi(action: Array, chance: Array) -> Array:
    """d log pi(action) / d theta, where action 1 has this `chance`."""
    return action - chance  # up is 1, and down is 0


def reinforce(theta: list[float], episode: list[Step], step_size: float, baseline: float) -> None:
    """Nudge the logits along one episode's gradient. It must not visit a state twice."""
    episode_return = sum(step.reward for step in episode)
    weight = episode_return - baseline
    for state, action, _ in episode:
        slope = grad_log_pi(action, chance_of_up(theta[state]))
        theta[state] += step_size * weight * slope


def one_step_gradients(rewards: Floats, chance: float, baseline: float) -> Floats:
    """The sampled gradient after each action, where an episode is a single step."""
    actions = np.array([0, 1])
    weights = rewards - baseline
    return weights * grad_log_pi(actions, chance)


def four_weights(rollout: Rollout) -> Floats:
    """Each step's four weights, `(4, T, B)`, for B whole episodes of T steps."""
    zeros = np.zeros_like(rollout.values)
    no_critic = rollout._replace(values=zeros, next_values=zeros)
    to_go = estimate(no_critic, gamma=1, lambda_=1).advantages
    returns = np.broadcast_to(to_go[0], to_go.shape)
    advantages = to_go - rollout.values
    td_errors = estimate(rollout, gamma=1, lambda_=0).deltas
    return np.stack([returns, to_go, advantages, td_errors])


def episode_gradients(weights: Floats, slopes: Floats) -> Floats:
    """`(..., B, logits)`, from weights `(..., T, B)` and slopes of log pi `(T, B, logits)`."""
    nudges = weights[..., None] * slopes
    return nudges.sum(axis=-3)  # over the steps of each episode


def moments(gradients: Floats, probabilities: Floats) -> tuple[Floats, Floats]:
    """The exact mean and covariance, given a row for every episode that can happen."""
    mean = probabilities @ gradients
    misses = gradients - mean
    covariance = (probabilities * misses.T) @ misses
    return mean, covariance
