"""Score a policy on episodes that played no part in its training.

A run's own return is that of a few recent episodes, played by earlier policies that drew their
actions at random. It can flatter the policy that the run ends with.
"""

from contextlib import ExitStack, closing
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv

from viz_core.algorithms.inputs import Flags, Floats, numbers
from viz_core.errors import Refusal
from viz_core.ppo.collector import autoreset_mode
from viz_core.ppo.policy import Policy
from viz_core.runs.environments import make_envs, spaces_of, spec_of
from viz_core.runs.settings import TrainSettings
from viz_core.runs.supplied import FROM_PYTHON, Supplied, prepare
from viz_core.tasks import TASKS

EPISODES = 100
SEED = 2**32
"""Training seeds its environments from 2³¹ numbers, all far below this."""
LONGEST_EPISODE = 1000
"""Where an episode is cut off if its environment states no time limit, since it may never end."""


class FreshScore(NamedTuple):
    mean_return: float
    episodes: int
    cut_off: int = 0
    """How many of them had not ended by then. These count with their rewards so far."""


def fresh_score(policy: Policy, settings: TrainSettings, env: Supplied | None = None) -> FreshScore:
    """The mean return of greedy play, on `env` or else on the environment that the settings name.

    Every policy meets the same episodes, so a score repeats, and two can be compared.
    """
    with ExitStack() as cleanup:
        if env is not None:
            _, envs = prepare(env, {}, cleanup)
        elif settings.env.endswith(FROM_PYTHON):
            raise Refusal(f"env must be given, since {settings.env} cannot be made from its name.")
        else:  # an unknown environment may be large, so it gets no more copies than in training
            count = EPISODES if settings.env in TASKS else min(settings.envs, EPISODES)
            envs = cleanup.enter_context(closing(make_envs(settings, count)))
        if spaces_of(envs) != policy.spaces:
            raise Refusal("env has other observations or actions than this policy was trained on.")
        return _score(policy, envs)


def _score(policy: Policy, envs: VectorEnv) -> FreshScore:
    """Each copy plays one episode a round. Taking the first to end would favour short ones."""
    spec = spec_of(envs)
    longest = (spec and spec.max_episode_steps) or LONGEST_EPISODE
    play = _play_each if type(envs) is SyncVectorEnv else _play_together
    seeds = range(SEED, SEED + EPISODES, envs.num_envs)
    rounds = [play(policy, envs, seed, longest) for seed in seeds]
    returns, unfinished = (np.concatenate(parts)[:EPISODES] for parts in zip(*rounds, strict=True))
    return FreshScore(float(numbers("reward", returns).mean()), EPISODES, int(unfinished.sum()))


def _play_together(
    policy: Policy, envs: VectorEnv, seed: int, longest: int
) -> tuple[Floats, Flags]:
    """The return of each copy's first episode, and whether it was still going at the end."""
    observations, _ = envs.reset(seed=seed)
    returns = np.zeros(envs.num_envs)
    playing = np.ones(envs.num_envs, bool)
    resets_itself = autoreset_mode(envs) is not AutoresetMode.DISABLED
    for _ in range(longest):
        observations, rewards, terminated, truncated, _ = envs.step(policy.act(observations))
        returns += np.where(playing, rewards, 0)
        ended = np.logical_or(terminated, truncated)
        playing &= ~ended
        if not playing.any():
            break
        if ended.any() and not resets_itself:
            observations, _ = envs.reset(options={"reset_mask": ended})
    return returns, playing


def _play_each(policy: Policy, envs: Any, seed: int, longest: int) -> tuple[Floats, Flags]:
    """The same for copies that are stepped one by one, where it pays to leave out the finished."""
    playing = {index: env.reset(seed=seed + index)[0] for index, env in enumerate(envs.envs)}
    returns = np.zeros(envs.num_envs)
    for _ in range(longest):
        actions = policy.act(list(playing.values()))
        for index, action in zip(list(playing), actions, strict=True):
            playing[index], reward, terminated, truncated, _ = envs.envs[index].step(action)
            returns[index] += reward
            if terminated or truncated:
                del playing[index]
        if not playing:
            break
    return returns, np.isin(range(envs.num_envs), list(playing))
