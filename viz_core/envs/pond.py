"""A frog crosses a pond in four hops, each up or down, and is paid by the pad that it lands on.

The state is the pad. Every episode has the same length, and there are only sixteen of them, so
anything about the task can be worked out exactly. The pads are numbered so:

                    14
               9
          5         13
     2         8
0         4         12
     1         7
          3         11
               6
                    10
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from viz_core.algorithms.inputs import Ints
from viz_core.algorithms.policy_gradient import Step, chance_of_up

HOPS = 4
START = 0
DOWN = 0
UP = 1
NEXT = (
    (1, 2),
    (3, 4), (4, 5),
    (6, 7), (7, 8), (8, 9),
    (10, 11), (11, 12), (12, 13), (13, 14),
)  # fmt: skip
"""Where each action leads from each pad. The pads that it leaves out are at the far bank."""
FLIES = (0, 3, -4, 0, 2, -2, 0, 0, 4, 0, 0, 1, 0, 5, 0)
"""What each pad pays. Where that is negative, it has a wasp."""
PLACES = tuple((hop, ups - hop / 2) for hop in range(HOPS + 1) for ups in range(hop + 1))
"""Each pad's column, and its height above the middle of the pond."""
EVERY_EPISODE = np.array(list(product((DOWN, UP), repeat=HOPS))).T
"""The actions of all sixteen, `(HOPS, 16)`."""


def with_bonus(bonus: float) -> list[float]:
    """What each pad pays, once the same bonus is added to every reward."""
    return [flies + bonus for flies in FLIES]


def play(theta: Sequence[float], pays: Sequence[float], rng: np.random.Generator) -> list[Step]:
    """One episode of the policy that has the logits `theta`."""
    episode = []
    state = START
    for _ in range(HOPS):
        chance = chance_of_up(theta[state])
        action = UP if rng.random() < chance else DOWN
        next_state = NEXT[state][action]
        reward = pays[next_state]
        episode.append(Step(state, action, reward))
        state = next_state
    return episode


def values(chances: Sequence[float], pays: Sequence[float]) -> list[float]:
    """The exact mean of the rewards that follow each pad, given each pad's chance of up."""
    value = [0.0] * len(pays)
    for state in reversed(range(len(chances))):
        down, up = NEXT[state]
        if_down = pays[down] + value[down]
        if_up = pays[up] + value[up]
        value[state] = if_down + chances[state] * (if_up - if_down)
    return value


def routes(actions: Ints) -> Ints:
    """The pads `(HOPS + 1, B)` that actions `(HOPS, B)` lead over."""
    landings = np.array(NEXT)
    pads = np.full((HOPS + 1, actions.shape[1]), START)
    for t in range(HOPS):
        pads[t + 1] = landings[pads[t], actions[t]]
    return pads
