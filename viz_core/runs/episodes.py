"""Watch a policy play, keeping each step's observation, action and value."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.inputs import Array, Floats
from viz_core.ppo.collector import Batch, Collector
from viz_core.ppo.policy import Policy
from viz_core.runs.environments import make_envs, spaces_of
from viz_core.runs.settings import TrainSettings


@dataclass(frozen=True)
class Footage:
    """Valid steps of one environment, across episodes. Actions are sampled, as in training."""

    poses: Array
    """What to draw: the observation, after the `info["pose"]` of a task that has one."""
    actions: Array
    outputs: Floats
    rollout: Rollout


class _Poses(VectorWrapper):
    def reset(self, **options: Any) -> Any:
        self.poses: list[Array] = []
        return self._keep_pose(super().reset(**options))

    def step(self, actions: Any) -> Any:
        return self._keep_pose(super().step(actions))

    def _keep_pose(self, result: tuple[Any, ...]) -> Any:
        observations = result[0].reshape(self.num_envs, -1)
        info = result[-1]
        self.poses.append(np.hstack([info.get("pose", observations[:, :0]), observations]))
        return result


def first_policy(settings: TrainSettings) -> Policy:
    """The very policy that a run with these settings starts from."""
    spaces = spaces_of(make_envs(settings, 1))
    return Policy.initial(spaces, settings, np.random.default_rng(settings.seed))


def watch(policy: Policy, settings: TrainSettings, seed: int, steps: int, most: int) -> Footage:
    """Play at least `steps` steps, and on to the end of that episode, but at most `most`."""
    envs = _Poses(make_envs(settings, 1))
    collector = Collector(envs, policy.spaces, seed)
    rng = np.random.default_rng(seed)
    horizon = max(steps, 25)
    batches: list[Batch] = []
    end = most
    while True:
        for _ in range(horizon):
            collector.step(policy.sample(collector.observations, rng))
        batches.append(collector.take_batch())
        valid = np.concatenate([batch.valid[:, 0] for batch in batches])
        ended = np.concatenate([(b.terminated | b.truncated)[:, 0] for b in batches])[valid]
        if late := np.flatnonzero(ended[steps - 1 :]).tolist():
            end = min(most, steps + late[0])
        if len(ended) >= end:
            break
    collector.envs.close()

    def column(parts: list[Array]) -> Array:
        return np.concatenate(parts)[valid, 0][:end]

    observations = column([batch.observations[:-1] for batch in batches])
    next_observations = column([batch.observations[1:] for batch in batches])
    outputs = policy.network.actor(policy.parameters(), policy.inputs(observations))
    rollout = Rollout(
        column([batch.rewards for batch in batches]),
        policy.values(observations),
        policy.values(next_observations),
        column([batch.terminated for batch in batches]),
        column([batch.truncated for batch in batches]),
    )
    actions = policy.spaces.decode(column([batch.actions for batch in batches]))
    return Footage(column([np.array(envs.poses[:-1])]), actions, outputs, rollout)
