"""Swing the tip of two links above a line, with a motor only at the elbow."""

from viz_core.envs.acrobots import Acrobots
from viz_core.tasks.task import Task

TASK = Task(
    env="Acrobot-v1",
    place=2,
    title="Acrobot",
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
)
