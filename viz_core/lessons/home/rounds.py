"""A real run of PPO on CartPole, and what the home page keeps of each time round the loop."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Array, Floats
from viz_core.ppo.network import log_softmax
from viz_core.ppo.policy import Policy
from viz_core.runs.settings import TrainSettings

# A batch this long holds a whole episode of every environment, even one that reaches the time limit.
# With unscaled observations, nothing but the gradient steps changes the policy.
SETTINGS = TrainSettings(
    envs=4, horizon=1024, epochs=8, minibatch=4096, scale_inputs=False, steps=300_000
)
RIGHT = 1
TIPPING = np.outer(np.linspace(-1, 1, 6), [0, 0, 0.12, 0.25])
"""States with the cart at rest in the middle, from a pole that tips left to one that tips right."""
FAR_LONGER = 2.2
NEARLY = 0.8


class Round(NamedTuple):
    """One update, with the episode of middling length from its batch."""

    number: int
    observations: Floats
    """Before each step, and after the last."""
    actions: Array
    advantages: Floats
    """As the update used them: normalised over the batch."""
    terminated: bool
    probabilities: list[Floats]
    """Of pushing right in each state of `TIPPING`: before the first epoch, and after each."""

    @property
    def steps(self) -> int:
        return len(self.actions)


def pushing_right(policy: Policy) -> Floats:
    logits = policy.network.actor(policy.parameters(), policy.inputs(TIPPING))
    probabilities: Floats = np.exp(log_softmax(logits))[RIGHT]
    return probabilities


def trained(settings: TrainSettings = SETTINGS) -> list[Round]:
    """Every round, up to the first in which every episode reaches the time limit. This needs torch."""
    from viz_core.lessons.home.watcher import watched_updates

    return list(watched_updates(settings))


def milestones(rounds: Sequence[Round]) -> list[Round]:
    """The first round and the last, and those between that are plainly a stage on the way."""
    first, *between, last = rounds
    shown = [first]
    for each in between:
        if FAR_LONGER * shown[-1].steps <= each.steps <= NEARLY * last.steps:
            shown.append(each)
    return [*shown, last]
