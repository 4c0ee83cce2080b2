"""A task small enough to solve exactly: ten steps on a hill of five ledges.

Action 1 climbs and action 0 descends; one time in five the foot slips and the other happens.
Each step pays the ledge's height, from 0 to 1, and climbing costs 0.3. It starts at the bottom.
A state is a (time, ledge) pair, so arrays are indexed `[time, ledge, action]`.
"""

from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Array, Floats, Ints

STEPS = 10
LEDGES = 5
SLIP = 0.2
CLIMBING_COST = 0.3
ACTIONS = ("descend", "climb")
_ledges = np.arange(LEDGES)
_lands = np.eye(LEDGES)[np.clip(_ledges[:, None] + [-1, 1], 0, LEDGES - 1)]
TRANSITIONS = (1 - SLIP) * _lands + SLIP * _lands[:, ::-1]
REWARDS = _ledges[:, None] / (LEDGES - 1) - [0, CLIMBING_COST]


class Solution(NamedTuple):
    policy: Floats
    """The chance of each action, the same in every state."""
    visits: Floats
    values: Floats
    """Has one more row, of zeros, for after the end."""
    advantages: Floats

    def expect(self, quantity: Array) -> float:
        """The exact mean, summed over an episode, of a quantity indexed [time, ledge, action]."""
        return float((self.visits[..., None] * self.policy * quantity).sum())


def solve(climb: float, gamma: float = 1.0, rewards: Array = REWARDS) -> Solution:
    policy = np.array([1 - climb, climb])
    values = np.zeros((STEPS + 1, LEDGES))
    advantages = np.zeros((STEPS, LEDGES, 2))
    for t in reversed(range(STEPS)):
        q = rewards + gamma * TRANSITIONS @ values[t + 1]
        values[t] = q @ policy
        advantages[t] = q - values[t, :, None]
    moves = np.einsum("a,sat->st", policy, TRANSITIONS)
    visits = np.array([np.linalg.matrix_power(moves, t)[0] for t in range(STEPS)])
    return Solution(policy, visits, values, advantages)


def sample(climb: float, episodes: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Ledges `(STEPS + 1, episodes)` and actions `(STEPS, episodes)`."""
    actions = (rng.random((STEPS, episodes)) < climb).astype(int)
    ledges = np.zeros((STEPS + 1, episodes), int)
    for t, uniform in enumerate(rng.random((STEPS, episodes, 1))):
        ledges[t + 1] = (uniform < TRANSITIONS[ledges[t], actions[t]].cumsum(1)).argmax(1)
    return ledges, actions
