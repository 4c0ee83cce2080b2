"""A person and a policy on the same track."""

from functools import lru_cache
from typing import Any

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.envs import CAR, tracks
from viz_core.envs.car import SLOWEST, RacingCars
from viz_core.figures.figure import Figure, Frame
from viz_core.lessons.train.agent import scenery
from viz_core.lessons.train.race import distance, laps
from viz_core.ppo.policy import Policy
from viz_core.runs.settings import TrainSettings
from viz_core.tasks import TASKS

STEP_SECONDS = 0.08
DRIVERS = {"you": "second", "the agent": "first"}
"""Each one's name and colour."""
ASIDE = 12
"""How far each car starts from the middle of the road."""


def _lined_up(settings: TrainSettings) -> tuple[RacingCars, Floats]:
    """Two cars side by side and facing along the road, and their poses."""
    cars = RacingCars(2, **TASKS[CAR].options_in(settings))
    start, ahead = tracks.track(cars.track).centre[:2] @ [1, 1j]
    heading = np.angle(ahead - start)
    places = start + np.array([1j, -1j]) * ASIDE * np.exp(1j * heading)
    observations = cars.place(places.real, places.imag, np.full(2, heading), SLOWEST)
    return cars, np.column_stack([cars.x, cars.y, cars.heading, observations])


class Duel:
    """It lasts until the person leaves the road or the time is up. The agent acts greedily."""

    def __init__(self, policy: Policy, settings: TrainSettings) -> None:
        self.policy = policy
        self.envs, poses = _lined_up(settings)
        self.observations = poses[:, 3:]
        self.progress, self.crashed, self.result = np.zeros(2), np.zeros(2, bool), ""

    def step(self, action: int) -> dict[str, Any]:
        actions = np.array([action, *self.policy.act(self.observations[1:])])
        self.observations, rewards, terminated, truncated, info = self.envs.step(actions)
        poses = np.hstack([info["pose"], self.observations]).round(3).tolist()
        moved = [None if out else pose for out, pose in zip(self.crashed, poses, strict=True)]
        self.progress += rewards * ~self.crashed
        self.crashed |= terminated
        if terminated[0] or truncated[0]:
            yours, its = map(distance, self.progress)
            ending = "You left the road" if terminated[0] else "Time is up"
            verb = "crashed after" if self.crashed[1] else "had driven"
            self.result = f"{ending} after {yours}; the agent {verb} {its}."
        state = {
            "poses": moved,
            "laps": list(map(laps, self.progress.tolist())),
            "crashed": self.crashed.tolist(),
        }
        return state | {"result": self.result}


@lru_cache(32)  # every rerun of the page asks, and making the cars takes a few milliseconds
def _at_the_start(settings: TrainSettings) -> Floats:
    return _lined_up(settings)[1]


def duel(settings: TrainSettings, ticket: str) -> Figure:
    caption = (
        "Steer with ← and →, and hold ↑ to speed up; let go and you slow down. You have the "
        "agent's four actions, one at a time."
    )
    poses = _at_the_start(settings)
    cars = [
        {"name": name, "term": term, "poses": [pose], "laps": [laps(0)]}
        for (name, term), pose in zip(DRIVERS.items(), poses, strict=True)
    ]
    data = {
        "cars": cars,
        "scenery": scenery(settings),
        "brief": TASKS[CAR].brief,
        "ticket": ticket,
        "seconds": STEP_SECONDS,
    }
    return Figure("duel", "You and the agent on one track", "drive", data, [Frame(caption)])
