"""The tasks that the page offers: when each counts as solved, and settings that learn it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import Field, FiniteFloat

from viz_core.envs import CAR


class Goal(NamedTuple):
    """Solved once the last `window` training episodes average `threshold`; never if that is None."""

    threshold: FiniteFloat | None
    window: Annotated[int, Field(ge=1, le=10_000)]

    def reached(self, episodes: Any, mean_return: Any) -> Any:
        threshold = math.inf if self.threshold is None else self.threshold
        return (episodes >= self.window) & (mean_return >= threshold)


@dataclass(frozen=True)
class Task:
    title: str
    threshold: float
    defaults: Mapping[str, Any]
    window: int = 20


TASKS = {
    "CartPole-v1": Task(
        "CartPole",
        475,
        {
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
    ),
    "Acrobot-v1": Task(
        "Acrobot",
        -100,
        {
            "envs": 16,
            "horizon": 14,
            "epochs": 3,
            "learning_rate": 0.009,
            "lambda": 0.82,
            "network": "shared",
            "width": 32,
            "depth": 1,
            "activation": "tanh",
            "scale_inputs": False,
            "steps": 60_000,
        },
    ),
    "Pendulum-v1": Task(
        "Pendulum",
        -250,
        {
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
    ),
    "FrozenLake-v1": Task(
        "FrozenLake",
        0.7,
        {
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
        window=100,
    ),
    CAR: Task(
        "Racing car",
        250,
        {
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
    ),
}
