"""About how long training takes one core, known before it begins.

The prices were fitted to random settings of the listed tasks, and are mostly right within a factor
of two. They are fixed, so that every server accepts the same settings.
"""

import math
from typing import NamedTuple

import gymnasium as gym

from viz_core.runs.settings import TrainSettings

TO_ACT = 1e-4
"""Seconds to choose the actions of all environments, once."""
TO_STEP = 3e-5
"""Seconds to step one environment."""
OVERTIME_PRICE = 0.3
"""As a share of that. The tasks with long episodes step all their copies at once."""
A_GRADIENT_STEP = 6e-4
A_WEIGHT_UPDATED = 5e-9
A_WEIGHT_ON_A_SAMPLE = 1.2e-10
A_UNIT_ON_A_SAMPLE = 1e-9
INPUTS_AND_OUTPUTS = 8


class Cost(NamedTuple):
    """Seconds for one update."""

    collecting: float
    stepping: float
    """What each gradient step takes, however few its samples."""
    multiplying: float
    """What grows with the samples and the network."""


def overtime(settings: TrainSettings) -> int:
    """The most turns that REINFORCE plays past the horizon, to see its episodes to their ends."""
    spec = gym.registry.get(settings.env)
    return (spec.max_episode_steps or 0) if spec and settings.is_reinforce else 0


def update_cost(settings: TrainSettings) -> Cost:
    extra_turns = overtime(settings)
    turns = settings.horizon + extra_turns
    batch = settings.envs * turns
    epochs = 1 if settings.objective == "a2c" or settings.is_reinforce else settings.epochs
    gradient_steps = 1 if settings.is_reinforce else epochs * math.ceil(batch / settings.minibatch)
    steps = settings.envs * (settings.horizon + OVERTIME_PRICE * extra_turns)
    networks = 2 if settings.network == "separate" else 1
    hidden_weights = (settings.depth - 1) * settings.width**2
    weights = networks * (hidden_weights + INPUTS_AND_OUTPUTS * settings.width)
    units = settings.depth * settings.width
    a_sample = weights * A_WEIGHT_ON_A_SAMPLE + units * A_UNIT_ON_A_SAMPLE
    return Cost(
        collecting=turns * TO_ACT + steps * TO_STEP,
        stepping=gradient_steps * (A_GRADIENT_STEP + weights * A_WEIGHT_UPDATED),
        multiplying=batch * (epochs + 1) * a_sample,
    )


def update_seconds(settings: TrainSettings) -> float:
    return sum(update_cost(settings))


def run_seconds(settings: TrainSettings) -> float:
    """If it spends its whole budget."""
    batch = settings.envs * (settings.horizon + overtime(settings))
    return math.ceil(settings.steps / batch) * update_seconds(settings)
