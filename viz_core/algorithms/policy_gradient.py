"""The policy gradient for two actions, with one logit for each state, at gamma = 1.

    gradient = E[ sum over t of  weight_t * d log pi(a_t | s_t) / d logits ]

REINFORCE (Williams, 1992) takes the episode's return for the weight. The other weights are from
section 2 of arXiv:1506.02438.
"""

import math
from typing import NamedTuple

import numpy as np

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


def four_weights(rewards: Floats, values: Floats, t: int) -> list[Array]:
    """Step t's weights. `values` has one more entry than `rewards`: the 0 after the last step.

    Both are time-first, so a further axis may hold many episodes.
    """
    episode_return = sum(rewards)
    reward_to_go = sum(rewards[t:])
    advantage = reward_to_go - values[t]
    td_error = rewards[t] + values[t + 1] - values[t]
    return [episode_return, reward_to_go, advantage, td_error]


def episode_gradient(weights: Floats, slopes: Floats) -> Array:
    """From each step's weight and its slope of log pi. Both are time-first."""
    nudges = [weights[t] * slopes[t] for t in range(len(weights))]
    return sum(nudges)


def moments(gradients: Floats, probabilities: Floats) -> tuple[Floats, Floats]:
    """The exact mean and covariance, given a row for every episode that can happen."""
    mean = probabilities @ gradients
    misses = gradients - mean
    covariance = (probabilities * misses.T) @ misses
    return mean, covariance
