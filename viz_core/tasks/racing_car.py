"""Drive round a track that is seen through five radars."""

from typing import Any

import numpy as np

from viz_core.envs import CAR, car, tracks
from viz_core.settings import Settings, choice, toggle
from viz_core.tasks.state_map import NO_ACTION, Coordinate, Habit, Leaning, StateMap
from viz_core.tasks.task import Task

MAP_SPEED = 16
BEND = 3
"""The degrees by which a step along the middle of the road turns, where that counts as a bend."""


class CarOptions(Settings):
    track: str = choice(
        "bean", "Track", {name: name.capitalize() for name in tracks.CORNERS}, "For the car."
    )
    see_speed: bool = toggle(True, "The car sees its speed")


def scenery(track: str, see_speed: bool) -> dict[str, Any]:
    return {
        "centre": tracks.track(track).centre[::4].round(),
        "size": [tracks.WIDTH, tracks.HEIGHT],
        "road": 2 * tracks.HALF_ROAD,
        "radars": car.RADARS,
        "range": car.RANGE,
    }


def state_map(track: str, see_speed: bool) -> StateMap:
    centre = tracks.track(track).centre
    ahead = (np.roll(centre, -1, axis=0) - np.roll(centre, 1, axis=0)) @ [1, 1j]
    heading = ahead[::4]  # every fourth point, which is one step at `MAP_SPEED`
    x, y = centre[::4].T
    turn = np.angle(np.roll(ahead, -4)[::4] / heading, deg=True)
    cars = car.RacingCars(len(x), track, see_speed)
    speed = f" at speed {MAP_SPEED}" if see_speed else ""
    return StateMap(
        shape="track",
        x=Coordinate("east", x),
        y=Coordinate("north", y),
        observations=cars.place(x, y, np.angle(heading), MAP_SPEED),
        about=f"The maps show a car driving mid-road{speed}. The ring is the car now.",
        locate=lambda poses: (poses[0], poses[1]),
        leaning=Leaning(
            "mean turn (° to the right)", -10, 10, ("L", "R"), np.degrees(car.TURNS).tolist()
        ),
        habit=Habit(
            "In the bends, the policy steers into the bend {} of the time.",
            np.select([turn < -BEND, turn > BEND], [0, 1], NO_ACTION),
        ),
    )


TASK = Task(
    env=CAR,
    place=5,
    title="Racing car",
    brief="Drive fast and stay on the road: a lap pays 100. The green rays are how the "
    "car sees its distance from the edge.",
    threshold=250,
    defaults={
        "envs": 32,
        "horizon": 32,
        "epochs": 4,
        "learning_rate": 0.008,
        "gamma": 0.97,
        "lambda": 0.9,
        "c2": 0.01,
        "depth": 1,
        "steps": 300_000,
    },
    actions=("left", "right", "slow down", "speed up"),
    world="racing_car",
    seconds=0.04,
    options=CarOptions,
    scenery=scenery,
    state_map=state_map,
)
