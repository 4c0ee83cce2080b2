"""Play episodes and show every step to some observers."""

from collections.abc import Callable, Sequence
from typing import Any

from viz_core.algorithms import inputs
from viz_core.algorithms.metrics import Metric


def drive(
    env: Any,
    policy: Callable[[Any], Any],
    observers: Sequence[Metric],
    *,
    episodes: int,
    seed: int | None = None,
) -> list[float | None]:
    """Play `policy(observation)` in a Gymnasium environment, and give each observer's result.

    A step's discount is its `info["discount"]`, or 1. The observers are not reset first.
    """
    for episode in range(inputs.whole("episodes", episodes, 1)):
        observation, _ = env.reset(seed=seed if episode == 0 else None)
        terminated = truncated = False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, info = env.step(policy(observation))
            discount = float(info.get("discount", 1))
            for observer in observers:
                observer.observe(float(reward), bool(terminated), bool(truncated), discount)
    return [observer.result() for observer in observers]
