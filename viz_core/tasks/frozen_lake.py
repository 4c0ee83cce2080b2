"""Cross slippery ice without falling into a hole."""

from gymnasium.envs.toy_text.frozen_lake import MAPS

from viz_core.tasks.task import Task

TASK = Task(
    env="FrozenLake-v1",
    place=4,
    title="FrozenLake",
    threshold=0.7,
    window=100,
    defaults={
        "envs": 16,
        "horizon": 128,
        "epochs": 4,
        "minibatch": 2048,
        "learning_rate": 0.01,
        "lambda": 0.8,
        "c2": 0.01,
        "width": 32,
        "depth": 1,
        "steps": 300_000,
    },
    actions=("left", "down", "right", "up"),
    world="frozen_lake",
    seconds=0.25,
    scenery=lambda: MAPS["4x4"],
)
