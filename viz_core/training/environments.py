"""Make a task's Gymnasium environments, and say plainly when one cannot be trained."""

from typing import Any

import gymnasium as gym
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, VectorEnv

from viz_core.envs import CAR
from viz_core.errors import Refusal
from viz_core.training.policy import Spaces
from viz_core.training.settings import TrainSettings
from viz_core.training.tasks import TASKS, Task


def make_envs(settings: TrainSettings, count: int) -> VectorEnv:
    options: dict[str, Any] = {}
    if settings.env == CAR:
        options = {"track": settings.track, "see_speed": settings.see_speed}
    elif (spec := gym.registry.get(settings.env)) and not spec.vector_entry_point:
        options = {"disable_env_checker": True, "vector_kwargs": {"copy": False}}
    try:
        envs = gym.make_vec(settings.env, count, **options)
    except (gym.error.Error, ImportError) as error:
        raise Refusal(f"env {settings.env!r} cannot be made: {error}") from None
    if envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP) != AutoresetMode.NEXT_STEP:
        raise Refusal(f"env {settings.env!r} does not use Gymnasium's next-step autoreset")
    return envs


def spaces_of(envs: VectorEnv) -> Spaces:
    seen, done = envs.single_observation_space, envs.single_action_space
    if isinstance(seen, Discrete):
        inputs, first_state = int(seen.n), int(seen.start)
    elif isinstance(seen, Box) and len(seen.shape) == 1:
        inputs, first_state = seen.shape[0], None
    else:
        raise Refusal(f"env must have flat observations (Discrete or a 1-D Box), not {seen}")
    if isinstance(done, Discrete):
        return Spaces(inputs, int(done.n), first_state, int(done.start))
    if isinstance(done, Box) and len(done.shape) == 1:
        low, high = tuple(done.low.tolist()), tuple(done.high.tolist())
        return Spaces(inputs, done.shape[0], first_state, low=low, high=high)
    raise Refusal(f"env must have Discrete or 1-D Box actions, not {done}")


def goal(env: str) -> tuple[float | None, int]:
    """The mean return that counts as solved, and over how many episodes it is taken."""
    if task := TASKS.get(env):
        return task.threshold, task.window
    spec = gym.registry.get(env)
    return spec.reward_threshold if spec else None, Task.window
