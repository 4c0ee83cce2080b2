"""Drive round a track that is seen through five radars."""

from typing import Any

from viz_core.envs import CAR, car, tracks
from viz_core.settings import Settings, choice, toggle
from viz_core.tasks.task import Task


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


TASK = Task(
    env=CAR,
    place=5,
    title="Racing car",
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
)
