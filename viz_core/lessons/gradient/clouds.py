"""Sampled gradients under each of the four weights, and their exact means and variances.

The policy is the untrained one, and the gradient is taken for the logits of two pads.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Floats, Ints
from viz_core.algorithms.policy_gradient import (
    episode_gradient,
    four_weights,
    grad_log_pi,
    moments,
)
from viz_core.envs import pond

CHANCE = 0.5
WATCHED = (1, 4)
"""The pads X and Y."""
BATCH = 10
"""How many episodes a dot averages."""
DOTS = 100


class Cloud(NamedTuple):
    """Of one weight. All but the dots is exact."""

    dots: Floats
    centre: Floats
    covariance: Floats

    @property
    def variance(self) -> float:
        """A dot's mean squared distance from the centre."""
        return float(self.covariance.trace())


def critic(bonus: float, error: float) -> Floats:
    """The true values, too high by `error` for each pad's height below the middle of the pond."""
    guesses = np.array(pond.values([CHANCE] * len(pond.NEXT), pond.with_bonus(bonus)))
    for pad in range(len(pond.NEXT)):  # at the far bank, it knows that nothing follows
        _, height = pond.PLACES[pad]
        guesses[pad] -= error * height
    return guesses


def weights(actions: Ints, bonus: float, error: float) -> Floats:
    """`(HOPS, 4, B)`, for the episodes that take these actions."""
    pads = pond.routes(actions)
    rewards = np.array(pond.with_bonus(bonus))[pads[1:]]
    values = critic(bonus, error)[pads]
    return np.array([four_weights(rewards, values, t) for t in range(pond.HOPS)])


def gradients(actions: Ints, bonus: float, error: float) -> Floats:
    """`(4, B, 2)`: under each weight, each episode's gradient at the watched pads."""
    is_watched = pond.routes(actions)[:-1, :, None] == WATCHED
    slopes = is_watched * grad_log_pi(actions, CHANCE)[..., None]
    return np.asarray(episode_gradient(weights(actions, bonus, error)[..., None], slopes))


@lru_cache(8)
def sample(seed: int, dots: int = DOTS) -> Ints:
    """The actions `(HOPS, dots * BATCH)` of as many episodes as the dots need."""
    return (np.random.default_rng(seed).random((pond.HOPS, dots * BATCH)) < CHANCE).astype(int)


def clouds(actions: Ints, bonus: float, error: float) -> list[Cloud]:
    """One for each weight, all from the same episodes."""
    possible = gradients(pond.EVERY_EPISODE, bonus, error)
    probabilities = np.where(pond.EVERY_EPISODE == pond.UP, CHANCE, 1 - CHANCE).prod(axis=0)
    found = []
    for sampled, every in zip(gradients(actions, bonus, error), possible, strict=True):
        centre, covariance = moments(every, probabilities)
        dots = sampled.reshape(-1, BATCH, len(WATCHED)).mean(axis=1)
        found.append(Cloud(dots, centre, covariance / BATCH))
    return found
