"""Cross slippery ice without falling into a hole."""

from gymnasium.envs.toy_text.frozen_lake import MAPS

from viz_core.tasks.task import Task

TASK = Task(
    env="FrozenLake-v1",
    place=4,
    title="FrozenLake",
    threshold=0.7,
    window=400,  # over 100 episodes, a policy that wins 6 in 10 often averages 0.7 by luck
    defaults={
        "envs": 16,
        "horizon": 128,
        "epochs": 4,
        "minibatch": 2048,
        "learning_rate": 0.01,
        "gamma": 1.0,
        "lambda": 0.7,
        "c2": 0.02,
        "width": 32,
        "depth": 1,
        "steps": 300_000,
    },
    actions=("left", "down", "right", "up"),
    world="frozen_lake",
    seconds=0.25,
    scenery=lambda: MAPS["4x4"],
)
