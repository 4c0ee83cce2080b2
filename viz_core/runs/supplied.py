"""Turn what `train` is given (an id, an instance, a class or a factory) into a plan and environments."""

import copy
import inspect
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import SyncVectorEnv, VectorEnv

from viz_core.errors import Refusal
from viz_core.ppo.hyperparameters import LONGEST_HORIZON
from viz_core.runs.environments import full_id, goal, goal_of, spec_of
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.tasks import TASKS

Instance = gym.Env[Any, Any] | VectorEnv
Supplied = EnvSpec | Instance | Callable[..., Instance]
FROM_PYTHON = " (from Python)"


def plan_for_id(env: str, given: Mapping[str, Any]) -> Plan:
    settings = TrainSettings.checked({**given, "env": full_id(env)})
    return Plan(settings=settings, goal=None if settings.env in TASKS else goal(settings.env))


def prepare(env: Any, given: Mapping[str, Any], cleanup: ExitStack) -> tuple[Plan, VectorEnv]:
    """`cleanup` is given what must be closed, which is never something that the caller holds."""
    if isinstance(env, gym.Env | VectorEnv):
        return _from_instance(env, given)
    if isinstance(env, EnvSpec):
        return _from_factory(partial(gym.make, env), given, cleanup)
    if isinstance(env, type) and issubclass(env, VectorEnv):
        return _from_vector_class(env, given, cleanup)
    if callable(env):
        return _from_factory(env, given, cleanup)
    raise Refusal(
        "env must be a Gymnasium id, environment, class or factory, "
        f"not an object of type {type(env).__name__}"
    )


def _from_instance(env: Instance, given: Mapping[str, Any]) -> tuple[Plan, VectorEnv]:
    """Copies are not closed either, since a copy may share a file or a port with its original."""
    if isinstance(env, VectorEnv):
        why = f"this vector environment holds {env.num_envs}"
        return _plan_with(env.num_envs, why, env, given), env
    plan = _plan(env, given)
    try:
        return plan, _vectorised([copy.deepcopy(env) for _ in range(plan.settings.envs)])
    except Exception as error:  # copying fails, or gives something that is no longer whole
        why = (
            f"this environment cannot be copied ({error}). For more, pass a function that makes one"
        )
        return _plan_with(1, why, env, given), _vectorised([env])


def _from_vector_class(
    kind: Callable[..., VectorEnv], given: Mapping[str, Any], cleanup: ExitStack
) -> tuple[Plan, VectorEnv]:
    count = TrainSettings.checked({**given, "env": ""}).envs
    envs = kind(num_envs=count) if "num_envs" in inspect.signature(kind).parameters else kind()
    cleanup.callback(envs.close)
    return _from_instance(envs, given)


def _from_factory(
    make: Callable[[], Any], given: Mapping[str, Any], cleanup: ExitStack
) -> tuple[Plan, VectorEnv]:
    """A function may hand out an environment that its caller still holds, as `lambda: env` does.

    So what it returns is closed only once a second call has returned another.
    """
    first = make()
    if not isinstance(first, gym.Env | VectorEnv):
        raise Refusal(f"env must make a Gymnasium environment, but it made {first!r:.80}")
    if isinstance(first, VectorEnv):
        return _from_instance(first, given)
    plan = _plan(first, given)
    made: list[Any] = [first]
    while len(made) < plan.settings.envs:
        another = make()
        if any(another.unwrapped is earlier.unwrapped for earlier in made):
            return _from_instance(first, given)
        cleanup.callback(another.close)
        made.append(another)
    if len(made) > 1 or isinstance(make, type):
        cleanup.callback(first.close)
    return plan, _vectorised(made)


def _vectorised(envs: list[Any]) -> VectorEnv:
    return SyncVectorEnv([iter(envs).__next__] * len(envs), copy=False)


def _plan(env: Instance, given: Mapping[str, Any]) -> Plan:
    """It may differ from the id that it was made from, so its name must not pass for that id."""
    spec = spec_of(env)
    name = spec.id if spec else type(env.unwrapped).__name__
    defaults = TASKS[name].defaults if name in TASKS else {}
    settings = TrainSettings.checked({**defaults, **given, "env": name[:80] + FROM_PYTHON})
    return Plan(settings=settings, goal=goal_of(spec))


def _plan_with(count: int, why: str, env: Instance, given: Mapping[str, Any]) -> Plan:
    """A plan for so many environments. If they are few, a longer horizon keeps the batch's size."""
    asked = _plan(env, given).settings
    if "envs" in given and asked.envs != count:
        raise Refusal(f"envs must be {count}, not {asked.envs}: {why}.")
    usual = _plan(env, {}).settings
    horizon = max(usual.horizon, usual.envs * usual.horizon // count)
    return _plan(env, {"horizon": min(horizon, LONGEST_HORIZON), **given, "envs": count})
