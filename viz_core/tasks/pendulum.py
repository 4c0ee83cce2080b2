"""Swing a pendulum up and hold it there, with a continuous torque."""

import numpy as np

from viz_core.envs.pendulums import STRONGEST, Pendulums
from viz_core.tasks.state_map import NO_ACTION, Coordinate, Habit, Leaning, StateMap, nearest, plane
from viz_core.tasks.task import Task


def state_map() -> StateMap:
    angle, speed = plane(180, 450)
    radians = np.radians(angle)
    near_the_top = (np.abs(angle) < 40) & (np.abs(speed) < 100)
    falls_left = near_the_top & (angle > 0) & (speed >= 0)
    falls_right = near_the_top & (angle < 0) & (speed <= 0)
    return StateMap(
        shape="plane",
        x=Coordinate("angle from upright (° anticlockwise)", angle),
        y=Coordinate("angular speed (°/s)", speed),
        observations=np.column_stack([np.cos(radians), np.sin(radians), np.radians(speed)]),
        about="A positive torque turns anticlockwise. The ring is the pendulum now.",
        locate=lambda poses: (np.degrees(np.arctan2(poses[1], poses[0])), np.degrees(poses[2])),
        leaning=Leaning("the torque that it aims for", -STRONGEST, STRONGEST, ("−", "+")),
        habit=Habit(
            "Where it starts to fall from the top, the policy pushes it back {} of the time.",
            np.select([falls_left, falls_right], [0, 1], NO_ACTION),
        ),
        landmarks={
            "when upright and still": nearest(angle, speed, (0, 0)),
            "when hanging still": nearest(angle, speed, (180, 0)),
        },
    )


TASK = Task(
    env="Pendulum-v1",
    place=3,
    title="Pendulum",
    brief="Swing it up with a weak motor, and hold it there. A step costs more, the further it is "
    "from upright.",
    threshold=-250,
    defaults={
        "envs": 10,
        "horizon": 200,
        "epochs": 10,
        "minibatch": 700,
        "learning_rate": 0.002,
        "gamma": 0.93,
        "lambda": 0.96,
        "epsilon": 0.17,
        "c2": 0.08,  # it must keep overshooting the top, or it forgets how to stop spinning
        "width": 32,
        "depth": 3,
        "scale_inputs": False,
        "steps": 100_000,
    },
    batched=Pendulums,
    world="pendulum",
    seconds=0.05,
    state_map=state_map,
)
