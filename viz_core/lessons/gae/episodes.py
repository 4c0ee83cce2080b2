"""Real CartPole episodes: what the agent saw and did, and a critic's value of each state."""

from functools import lru_cache
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.inputs import Array, Floats
from viz_core.algorithms.metrics import score
from viz_core.figures.table import MOST_STEPS
from viz_core.lessons.film import Film, film_of
from viz_core.tasks import TASKS

CARTPOLE = TASKS["CartPole-v1"]
CRITIC_UPDATES = 2
SHORT_STEPS = 13
"""So many columns have room for all their numbers."""
SHORT_GAMMA = 0.9
TRIES = 200


class Episode(NamedTuple):
    rollout: Rollout
    film: Film


def real_episode(seed: int) -> Episode:
    """With the policy and the critic of a run that has trained a little. Runs in a worker."""
    from viz_core.runs.episodes import watch
    from viz_core.runs.settings import Plan, TrainSettings
    from viz_core.runs.slices import advance_state

    settings = TrainSettings(seed=seed)
    _, trained = advance_state(Plan(settings=settings), None, until=CRITIC_UPDATES)
    footage = watch(trained.policy, settings, seed, steps=2, most=MOST_STEPS)
    played = footage.rollout
    # Two decimals keep the sums on screen short.
    values = np.append(played.values, played.next_values[-1]).astype(float).round(2)
    rollout = played._replace(values=values[:-1], next_values=values[1:])
    return Episode(rollout, film_of(CARTPOLE, footage.poses, footage.actions))


@lru_cache(32)
def short_episode(seed: int) -> Episode:
    """The first episode of random pushes in which the pole falls after `SHORT_STEPS`."""
    env = gym.make(CARTPOLE.env).unwrapped
    env.np_random = rng = np.random.default_rng(seed)
    actions: list[int] = []
    while len(actions) != SHORT_STEPS:
        states, actions = _random_episode(env, rng)
    values = _mean_returns(states, rng).round(1)
    last = np.arange(SHORT_STEPS) == SHORT_STEPS - 1
    never = np.zeros(SHORT_STEPS, bool)
    rollout = Rollout(np.ones(SHORT_STEPS), values, np.append(values[1:], np.nan), last, never)
    return Episode(rollout, film_of(CARTPOLE, states, np.array(actions)))


def _random_episode(env: gym.Env[Any, Any], rng: np.random.Generator) -> tuple[Array, list[int]]:
    """Each state, and the action taken in it."""
    state, _ = env.reset()
    states = []
    actions = []
    terminated = False
    while not terminated:
        states.append(state)
        actions.append(int(rng.integers(2)))
        state, _, terminated, _, _ = env.step(actions[-1])
    return np.array(states), actions


def _mean_returns(states: Array, rng: np.random.Generator) -> Floats:
    """A critic that needs no training: it plays on from each state many times, and averages."""
    envs: Any = gym.make_vec(CARTPOLE.env, len(states) * TRIES, "vector_entry_point")
    envs.reset(seed=0)
    envs.state = states.repeat(TRIES, axis=0).T.astype(float)
    playing = np.ones(envs.num_envs, bool)
    mean_rewards = []
    while playing.any():
        _, rewards, terminated, truncated, _ = envs.step(rng.integers(2, size=envs.num_envs))
        mean_rewards.append((rewards * playing).reshape(-1, TRIES).mean(axis=1))
        playing &= ~(terminated | truncated)
    discounts = [SHORT_GAMMA] * len(mean_rewards)
    return np.array([score(each, discounts).total for each in np.transpose(mean_rewards).tolist()])
