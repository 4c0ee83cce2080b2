"""Swing a pendulum up and hold it there, with a continuous torque."""

from viz_core.envs.pendulums import Pendulums
from viz_core.tasks.task import Task

TASK = Task(
    env="Pendulum-v1",
    place=3,
    title="Pendulum",
    threshold=-250,
    defaults={
        "envs": 10,
        "horizon": 200,
        "epochs": 22,
        "minibatch": 2048,
        "learning_rate": 0.0035,
        "gamma": 0.97,
        "lambda": 0.92,
        "epsilon": 0.3,
        "network": "shared",
        "width": 32,
        "scale_inputs": False,
        "steps": 100_000,
    },
    batched=Pendulums,
    world="pendulum",
    seconds=0.05,
)
