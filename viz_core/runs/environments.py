"""Find and make the Gymnasium environment that an id names, and read its spaces and goal."""

import importlib
import math
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec, find_highest_version, get_env_id, parse_env_id
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv

from viz_core.errors import Refusal
from viz_core.ppo.layouts import layout_of
from viz_core.ppo.spaces import Spaces
from viz_core.runs.settings import TrainSettings
from viz_core.tasks import TASKS, Goal, Task


def find_spec(env: str) -> EnvSpec:
    """The spec that Gymnasium makes an id from. The id may name a module, and omit its version."""
    module, _, name = env.rpartition(":")
    if ":" in env:
        _import(module, env)
    try:
        namespace, name, version = parse_env_id(name)
        if version is None:
            version = find_highest_version(namespace, name)
        return gym.spec(get_env_id(namespace, name, version))
    except gym.error.Error as error:
        raise Refusal(f"env {env!r} cannot be made: {error}") from None


def _import(module: str, env: str) -> None:
    """A module that is not there is refused; an error inside one is its author's to see."""
    missing = Refusal(f"env {env!r} cannot be made: there is no module named {module!r}")
    if not all(part.isidentifier() for part in module.split(".")):
        raise missing
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        if f"{module}.".startswith(f"{error.name}."):
            raise missing from None
        raise


def full_id(env: str) -> str:
    """The id with its version. It keeps its module, which a worker must import too."""
    module, colon, _ = env.rpartition(":")
    found = find_spec(env).id
    return found if found in TASKS else module + colon + found


def make_envs(settings: TrainSettings, count: int) -> VectorEnv:
    task = TASKS.get(settings.env)
    if task and task.batched:
        return task.batched(count)
    spec = find_spec(settings.env)
    options: dict[str, Any] = task.options_in(settings) if task else {}
    if not spec.vector_entry_point:
        options |= {"disable_env_checker": True, "vector_kwargs": {"copy": False}}
    try:
        return gym.make_vec(spec, count, **options)
    except (gym.error.Error, ImportError) as error:
        source = str(getattr(spec.entry_point, "__module__", spec.entry_point))
        if source.startswith("gymnasium."):  # one of its own, which lacks an optional package
            raise Refusal(f"env {settings.env!r} cannot be made: {error}") from None
        raise


def spec_of(env: gym.Env[Any, Any] | VectorEnv) -> EnvSpec | None:
    """The environment's own spec, or else that of the copies which it holds."""
    if env.spec is None and isinstance(env.unwrapped, SyncVectorEnv | AsyncVectorEnv):
        return env.unwrapped.get_attr("spec")[0]
    return env.spec


def spaces_of(envs: VectorEnv) -> Spaces:
    observation = layout_of(envs.single_observation_space)
    action = envs.single_action_space
    if not isinstance(action, Box | Discrete | MultiDiscrete | MultiBinary):
        raise Refusal(
            f"env must have Box, Discrete, MultiDiscrete or MultiBinary actions, not {action}"
        )
    dtype = np.dtype(action.dtype).name
    if not isinstance(action, Box):
        return Spaces(observation, layout_of(action), dtype)
    low = tuple(action.low.astype(float).ravel().tolist())
    high = tuple(action.high.astype(float).ravel().tolist())
    return Spaces(observation, layout_of(action), dtype, low, high)


def goal_of(spec: EnvSpec | None) -> Goal:
    """The spec's own threshold. A listed task supplies its window, and a threshold if need be."""
    if spec is None:
        return Goal(None, Task.window)
    threshold = spec.reward_threshold
    if threshold is not None:
        threshold = float(threshold) if math.isfinite(threshold) else None
    if task := TASKS.get(spec.id):
        return Goal(task.threshold if threshold is None else threshold, task.window)
    return Goal(threshold, Task.window)


def goal(env: str) -> Goal:
    """The goal of an id that is registered already. Nothing is imported, so any id is safe."""
    if task := TASKS.get(env):
        return Goal(task.threshold, task.window)
    return goal_of(gym.registry.get(env.rpartition(":")[2]))
