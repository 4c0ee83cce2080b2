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
)
