"""Episodes played at random. They do not depend on γ, so they are played once for every γ."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from viz_core.algorithms.driver import drive
from viz_core.algorithms.inputs import Array, Ints
from viz_core.envs.board import Board
from viz_core.lessons.slow import results_of

ROUND = 1000
"""So many episodes are played in one call on a worker."""


class Episode(NamedTuple):
    rewards: list[float]
    discounts: list[float]
    """The task's own, without γ."""
    observations: Array
    actions: list[int]


class Played(NamedTuple):
    """Episodes with the same rewards and discounts are of one kind, and score the same."""

    kinds: list[Episode]
    """The first episode of each kind in a round. No later one can set a record."""
    order: Ints
    """The kind of each episode."""


def played(task: str, seed: int, episodes: int) -> Played:
    """The same episodes as in one long run of the driver."""
    kinds: list[Episode] = []
    order = np.empty(0, int)
    while len(order) < episodes:
        lengths = np.array([len(kind.rewards) for kind in kinds], int)
        playing = partial(_round, task, seed, len(order), int(lengths[order].sum()))
        (more,) = results_of("Playing episodes…", [playing])
        order = np.append(order, len(kinds) + more.order)
        kinds += more.kinds
    return Played(kinds, order[:episodes])


class _Recorder(gym.Wrapper[Any, Any, Any, Any]):
    """Keeps each episode for the animation."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        self.episodes: list[Episode] = []

    def reset(self, **options: Any) -> Any:
        self.episodes.append(Episode([], [], [], []))
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        observation, reward, _, _, info = result = self.env.step(action)
        episode = self.episodes[-1]
        episode.rewards.append(float(reward))
        episode.discounts.append(info.get("discount", 1.0))
        episode.observations.append(observation)
        episode.actions.append(action)
        return result


def _random_actions(choices: int, seed: int) -> Iterator[int]:
    """What a seeded action space samples, but drawn many at a time, which is far faster."""
    rng = np.random.default_rng(seed)
    while True:
        yield from rng.integers(choices, size=4096).tolist()


def _round(task: str, seed: int, episodes_before: int, steps_before: int) -> Played:
    """It skips the starting states and the actions that the earlier rounds have used."""
    env: Any = Board() if task == "board" else gym.make("CartPole-v1").unwrapped
    env.np_random = np.random.default_rng(seed)
    for _ in range(episodes_before):
        env.reset()
    actions = islice(_random_actions(env.action_space.n, seed), steps_before, None)
    recorder = _Recorder(env)
    drive(recorder, lambda _: next(actions), [], episodes=ROUND)

    places: dict[tuple[float, ...], int] = {}
    kinds: list[Episode] = []
    order = []
    for episode in recorder.episodes:
        key = (*episode.rewards, *episode.discounts)
        if key not in places:
            places[key] = len(kinds)
            kinds.append(episode._replace(observations=np.array(episode.observations)))
        order.append(places[key])
    return Played(kinds, np.array(order))
