"""Swing the tip of two links above a line, with a motor only at the elbow."""

import numpy as np

from viz_core.envs.acrobots import Acrobots
from viz_core.tasks.state_map import NO_ACTION, Coordinate, Habit, Leaning, StateMap, nearest, plane
from viz_core.tasks.task import Task


def state_map() -> StateMap:
    angle, speed = plane(120, 250)
    shoulder = np.radians(angle)
    zero = np.zeros_like(angle)
    angles = [np.cos(shoulder), np.sin(shoulder), np.cos(zero), np.sin(zero)]
    return StateMap(
        shape="plane",
        x=Coordinate("upper link's angle (° from hanging)", angle),
        y=Coordinate("angular speed (°/s)", speed),
        observations=np.column_stack([*angles, np.radians(speed), zero]),
        about="The maps show states with a still, straight elbow. The ring is the agent now.",
        locate=lambda poses: (np.degrees(np.arctan2(poses[1], poses[0])), np.degrees(poses[4])),
        leaning=Leaning("mean torque at the elbow", -1, 1, ("−", "+"), worth=(-1, 0, 1)),
        habit=Habit(
            "Twisting the elbow against the swing pumps it up. The policy does so {} of the time.",
            np.select([speed > 0, speed < 0], [0, 2], NO_ACTION),
        ),
        landmarks={
            "when hanging still": nearest(angle, speed, (0, 0)),
            "when swinging fast": nearest(angle, speed, (0, 250)),
        },
    )


TASK = Task(
    env="Acrobot-v1",
    place=2,
    title="Acrobot",
    brief="Twist the elbow to swing the tip above the line. Each step until then costs 1.",
    threshold=-100,
    window=100,
    defaults={
        "envs": 64,
        "horizon": 16,
        "epochs": 4,
        "learning_rate": 0.009,
        "lambda": 0.82,
        "network": "shared",
        "width": 32,
        "depth": 1,
        "activation": "tanh",
        "scale_inputs": False,
        "steps": 100_000,
    },
    batched=Acrobots,
    actions=("torque −1", "torque 0", "torque +1"),
    world="acrobot",
    seconds=0.1,
    state_map=state_map,
)
