"""Step the environments with the current policy, and show finished episodes to the metrics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from viz_core.algorithms.inputs import Array, Flags, Floats
from viz_core.algorithms.metrics import Metric
from viz_core.training.policy import Policy


class Batch(NamedTuple):
    """`horizon` steps of every environment, time first, and one more row of observations."""

    observations: Array
    actions: Array
    rewards: Floats
    terminated: Flags
    truncated: Flags
    real: Flags
    """False on the step after an ending, where Gymnasium only resets and ignores the action."""


class Collector:
    def __init__(self, envs: VectorEnv, seed: int, metrics: Sequence[Metric] = ()) -> None:
        self.envs, self.metrics = envs, metrics
        self.episodes = 0
        self.restart(seed)

    def restart(self, seed: int) -> None:
        """Begin a new episode in every environment."""
        self.observation: Array = self.envs.reset(seed=seed)[0].copy()
        self.resetting = np.zeros(self.envs.num_envs, bool)
        self.unfinished: list[list[float]] = [[] for _ in range(self.envs.num_envs)]

    def collect(self, policy: Policy, horizon: int, rng: np.random.Generator) -> Batch:
        count, parameters = self.envs.num_envs, policy.parameters()
        observations = np.empty((horizon + 1, *self.observation.shape), self.observation.dtype)
        rewards = np.empty((horizon, count))
        terminated, truncated = np.empty((2, horizon, count), bool)
        observations[0], actions = self.observation, []
        for t, noise in enumerate(policy.noise(rng, horizon, count)):
            output = policy.network.actor(parameters, policy.columns(observations[t]))
            actions.append(policy.choose(output + noise))
            step = self.envs.step(policy.spaces.decode(actions[t]))
            observations[t + 1], rewards[t], terminated[t], truncated[t], _ = step

        ended = terminated | truncated
        real = ~np.concatenate([self.resetting[None], ended[:-1]])
        self.observation, self.resetting = observations[-1].copy(), ended[-1]
        batch = Batch(observations, np.array(actions), rewards, terminated, truncated, real)
        self._report(batch, ended)
        return batch

    def _report(self, batch: Batch, ended: Flags) -> None:
        """Hand over each episode that ended, whole and in the order of ending."""
        rewards, starts = batch.rewards.T.tolist(), (~batch.real[0]).astype(int).tolist()
        for t, env in np.argwhere(ended).tolist():
            *before, last = self.unfinished[env] + rewards[env][starts[env] : t + 1]
            for metric in self.metrics:
                for reward in before:
                    metric.observe(reward, False, False)
                metric.observe(last, bool(batch.terminated[t, env]), bool(batch.truncated[t, env]))
            self.unfinished[env], starts[env] = [], t + 2
            self.episodes += 1
        for env, start in enumerate(starts):
            self.unfinished[env] += rewards[env][start:]
