"""Keep a pole upright by pushing its cart."""

import numpy as np

from viz_core.tasks.state_map import NO_ACTION, Coordinate, Habit, Leaning, StateMap, nearest, plane
from viz_core.tasks.task import Task


def state_map() -> StateMap:
    angle, speed = plane(12, 100)
    still = np.zeros_like(angle)
    falls_left = (angle < 0) & (speed < 0)
    falls_right = (angle > 0) & (speed > 0)
    return StateMap(
        shape="plane",
        x=Coordinate("pole's angle (° to the right)", angle),
        y=Coordinate("angular speed (°/s)", speed),
        observations=np.column_stack([still, still, np.radians(angle), np.radians(speed)]),
        about="The maps show states with a still, central cart. The ring is the pole now.",
        locate=lambda poses: (np.degrees(poses[2]), np.degrees(poses[3])),
        leaning=Leaning("probability of pushing right", 0, 1, ("←", "→"), worth=(0, 1)),
        habit=Habit(
            "Where the pole is falling, the policy pushes the cart under it {} of the time.",
            np.select([falls_left, falls_right], [0, 1], NO_ACTION),
        ),
        landmarks={
            "when upright and still": nearest(angle, speed, (0, 0)),
            "in the top right corner": nearest(angle, speed, (12, 100)),
        },
    )


TASK = Task(
    env="CartPole-v1",
    place=1,
    title="CartPole",
    brief="Push the cart to keep the pole up. Each step pays 1, and a lean of 12° ends the episode.",
    threshold=475,
    defaults={
        "envs": 24,
        "horizon": 60,
        "epochs": 3,
        "minibatch": 2048,
        "learning_rate": 0.01,
        "gamma": 0.98,
        "lambda": 0.95,
        "depth": 1,
        "steps": 150_000,
    },
    actions=("left", "right"),
    world="cartpole",
    seconds=0.02,
    state_map=state_map,
)
