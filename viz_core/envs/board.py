"""A 3x3 board to be filled, one cell a move."""

from typing import Any

import gymnasium as gym
import numpy as np

MOVE = 0.1
WIN = 1.0
LOSS = -1.0
DISCOUNT = 0.95


class Board(gym.Env[Any, Any]):
    """Actions are the nine cells, and the observation is which of them are taken.

    It starts empty. A free cell pays 0.1; the last one pays 1 and ends the episode; a taken one
    pays -1 and ends it too. Each step's `info["discount"]` is 0.95, or 0 at the end.
    """

    def __init__(self) -> None:
        self.action_space = gym.spaces.Discrete(9)
        self.observation_space = gym.spaces.MultiBinary(9)
        self.cells = np.zeros(9, np.int8)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.cells = np.zeros(9, np.int8)
        return self.cells.copy(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        taken = bool(self.cells[action])
        self.cells[action] = 1
        if taken:
            reward = LOSS
        elif self.cells.all():
            reward = WIN
        else:
            reward = MOVE
        ended = reward != MOVE
        return self.cells.copy(), reward, ended, False, {"discount": 0.0 if ended else DISCOUNT}
