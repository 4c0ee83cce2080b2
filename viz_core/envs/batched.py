"""Copies of a Gymnasium environment that move as arrays, where Gymnasium steps them one by one.

They give the very same numbers, bit for bit, so a run is the same on either and a saved run
repeats. That is why no sum in a subclass may be reordered.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from viz_core.algorithms.inputs import Array, Flags, Floats


class Batched(VectorEnv[Any, Any, Any]):
    """A subclass supplies `move`. Gymnasium's own environment still begins each episode."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    env_id: str
    state_size: int
    """The rows of `state`, which has a column for each copy."""

    def __init__(self, num_envs: int) -> None:
        self.spec = gym.spec(self.env_id)
        self.num_envs = num_envs
        self.original: Any = gym.make(self.spec).unwrapped
        self.generators = np.random.default_rng().spawn(num_envs)
        self.state = np.zeros((self.state_size, num_envs))
        self.age = np.zeros(num_envs, int)
        self.single_action_space = self.original.action_space
        self.single_observation_space = self.original.observation_space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.time_limit = self.spec.max_episode_steps

    def move(self, actions: Array) -> tuple[Floats, Floats, Flags]:
        """Advance `state`. Give the observations as columns, the rewards, and who terminated."""
        raise NotImplementedError

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, Any]:
        if seed is not None:
            self.generators = [np.random.default_rng(seed + i) for i in range(self.num_envs)]
        observations = [self._begin_episode(index) for index in range(self.num_envs)]
        self.ended = np.zeros(self.num_envs, bool)
        return np.array(observations), {}

    def step(self, actions: Array) -> tuple[Floats, Floats, Flags, Flags, Any]:
        columns, rewards, terminated = self.move(actions)
        observations = columns.T.astype(np.float32, order="C")
        self.age += 1
        for index in np.flatnonzero(self.ended).tolist():  # for these, the step only resets
            observations[index] = self._begin_episode(index)
            rewards[index] = 0
            terminated[index] = False
        truncated = self.age == self.time_limit
        self.ended = terminated | truncated
        return observations, rewards, terminated, truncated, {}

    def _begin_episode(self, index: int) -> Floats:
        self.original.np_random = self.generators[index]
        observation, _ = self.original.reset()
        self.state[:, index] = self.original.state
        self.age[index] = 0
        return observation


def square(values: Floats) -> Floats:
    """As `**` rounds for a single number. On an array it multiplies, and the last bit can differ."""
    return np.float_power(values, 2)
