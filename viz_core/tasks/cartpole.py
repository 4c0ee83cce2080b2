"""Keep a pole upright by pushing its cart."""

from viz_core.tasks.task import Task

TASK = Task(
    env="CartPole-v1",
    place=1,
    title="CartPole",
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
)
