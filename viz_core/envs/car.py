"""A racing car that sees the track through five radars."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from viz_core.algorithms.inputs import Array, Floats
from viz_core.envs import CAR_TIME_LIMIT, tracks
from viz_core.errors import Refusal

RADARS = np.radians([-90, -45, 0, 45, 90])
RANGE = 160
RESOLUTION = 5
SLOWEST = 6
FASTEST = 20
TURNS = np.radians([-10, 10, 0, 0])
THROTTLE = np.array([0, 0, -2, 2])
_PROBES = np.arange(RESOLUTION, RANGE + 1, RESOLUTION, dtype=np.float32)


class RacingCars(VectorEnv[Any, Any, Any]):
    """Many cars, each alone on its own copy of a closed track.

    Actions: 0 turns left by 10 degrees, 1 right, 2 slows by 2 (not below 6), 3 speeds up by 2
    (not above 20). The car then moves forward by its speed.

    Observations, from 0 to 1: the distance to the road's edge at -90, -45, 0, 45 and 90 degrees,
    as a share of the radars' range of 160; then, if `see_speed`, speed as a share of the top speed.

    Reward: progress along the track, in percent of a lap. Driving backwards costs as much.

    Start: on the start line at the lowest speed, a little off centre and askew.

    End: terminated on leaving the road, which pays nothing; truncated after 400 steps.

    `info["pose"]` has x, y and the heading in radians, clockwise from east with y pointing down.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        track: str = "bean",
        see_speed: bool = True,
        max_episode_steps: float = CAR_TIME_LIMIT,
    ) -> None:
        tracks.track(track)
        self.num_envs = num_envs
        self.track = track
        self.see_speed = see_speed
        self.max_episode_steps = max_episode_steps
        self.single_action_space = gym.spaces.Discrete(4)
        size = len(RADARS) + 1 if see_speed else len(RADARS)
        self.single_observation_space = gym.spaces.Box(0, 1, (size,))
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.x, self.y, self.heading, self.speed, self.progress, self.age = np.zeros((6, num_envs))
        self.ended = np.zeros(num_envs, bool)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, Any]:
        super().reset(seed=seed)
        self._line_up(np.ones(self.num_envs, bool))
        self.ended[:] = False
        return self._observe()

    def step(self, actions: Array) -> tuple[Floats, Floats, Array, Array, Any]:
        self.heading += TURNS[actions]
        self.speed = (self.speed + THROTTLE[actions]).clip(SLOWEST, FASTEST)
        self.x += self.speed * np.cos(self.heading)
        self.y += self.speed * np.sin(self.heading)
        self.age += 1
        progress = tracks.track(self.track).at(self.x, self.y)
        playing = ~self.ended
        off_road = np.isnan(progress)
        gained = (progress - self.progress + 0.5) % 1 - 0.5  # the start line wraps round
        rewards = np.where(playing & ~off_road, 100 * gained, 0.0)
        terminated = playing & off_road
        truncated = playing & (self.age >= self.max_episode_steps)
        self.progress = progress.astype(float)
        if self.ended.any():
            self._line_up(self.ended)
        self.ended = terminated | truncated
        observations, info = self._observe()
        return observations, rewards, terminated, truncated, info

    def place(self, x: Floats, y: Floats, heading: Floats, speed: float) -> Floats:
        """Put the cars somewhere on the road, and give what they observe there."""
        self.x[:] = x
        self.y[:] = y
        self.heading[:] = heading
        self.speed[:] = speed
        self.progress[:] = tracks.track(self.track).at(self.x, self.y)
        return self._observe()[0]

    def _line_up(self, cars: Array) -> None:
        track = tracks.track(self.track)
        x, y = track.centre[0]
        dx, dy = track.centre[1] - track.centre[0]
        aside, askew = self.np_random.uniform(-1, 1, (2, cars.sum()))
        self.x[cars] = x - 3 * aside * dy
        self.y[cars] = y + 3 * aside * dx
        self.heading[cars] = np.arctan2(dy, dx) + 0.15 * askew
        self.speed[cars] = SLOWEST
        self.age[cars] = 0
        self.progress[cars] = track.at(self.x[cars], self.y[cars])

    def _observe(self) -> tuple[Floats, Any]:
        angles = (self.heading[:, None] + RADARS)[..., None]
        x = self.x[:, None, None] + np.cos(angles) * _PROBES
        y = self.y[:, None, None] + np.sin(angles) * _PROBES
        blocked = np.isnan(tracks.track(self.track).at(x, y))
        radars = np.where(blocked.any(-1), blocked.argmax(-1) / len(_PROBES), 1.0)
        observations = np.column_stack([radars, self.speed / FASTEST]) if self.see_speed else radars
        return observations.astype(np.float32), {
            "pose": np.column_stack([self.x, self.y, self.heading])
        }


class RacingCar(gym.Env[Any, Any]):
    """One of the `RacingCars`. `gym.make` adds the time limit."""

    def __init__(self, track: str = "bean", see_speed: bool = True) -> None:
        self.cars = RacingCars(1, track, see_speed, max_episode_steps=np.inf)
        self.action_space = self.cars.single_action_space
        self.observation_space = self.cars.single_observation_space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, Any]:
        super().reset(seed=seed)
        self.cars.np_random = self.np_random
        observations, info = self.cars.reset()
        return observations[0], {"pose": info["pose"][0]}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, Any]:
        if not self.action_space.contains(action):
            raise Refusal(f"action must be 0, 1, 2 or 3, not {action!r}")
        observations, rewards, terminated, _, info = self.cars.step(np.array([action]))
        pose = {"pose": info["pose"][0]}
        return observations[0], float(rewards[0]), bool(terminated[0]), False, pose
