"""Step the environments with the current policy, and show finished episodes to the metrics."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from viz_core.algorithms.inputs import Array, Flags, Floats
from viz_core.algorithms.metrics import Metric
from viz_core.errors import Refusal
from viz_core.ppo.policy import Policy
from viz_core.runs.environments import spaces_of


class Batch(NamedTuple):
    """`horizon` steps of every environment, time first, and one more row of observations."""

    observations: Array
    actions: Array
    rewards: Floats
    terminated: Flags
    truncated: Flags
    valid: Flags
    """False on the step after an ending, if Gymnasium only resets then and ignores the action."""
    final_observations: dict[tuple[int, int], Array]
    """By step and environment: where a time limit struck, if the next row is a new episode's."""


def autoreset_mode(envs: VectorEnv) -> AutoresetMode | None:
    """When a vector environment begins a new episode, if it says."""
    try:
        return AutoresetMode(envs.metadata.get("autoreset_mode"))
    except ValueError:
        return None


class Collector:
    def __init__(self, envs: VectorEnv, seed: int, metrics: Sequence[Metric] = ()) -> None:
        self.envs, self.metrics = envs, metrics
        self.spaces = spaces_of(envs)
        self.mode = autoreset_mode(envs)
        self.episodes = 0
        self.restart(seed)

    def restart(self, seed: int) -> None:
        """Begin a new episode in every environment."""
        self.observation = self.spaces.rows(self.envs.reset(seed=seed)[0]).copy()
        self.resetting = np.zeros(self.envs.num_envs, bool)
        self.unfinished: list[list[float]] = [[] for _ in range(self.envs.num_envs)]

    def collect(self, policy: Policy, horizon: int, rng: np.random.Generator) -> Batch:
        count, parameters = self.envs.num_envs, policy.parameters()
        observations = np.empty((horizon + 1, *self.observation.shape), self.observation.dtype)
        rewards = np.empty((horizon, count))
        terminated, truncated = np.empty((2, horizon, count), bool)
        observations[0], actions = self.observation, []
        finals: dict[tuple[int, int], Array] = {}
        resets_next_step = self.mode is AutoresetMode.NEXT_STEP
        for t, noise in enumerate(policy.noise(rng, horizon, count)):
            output = policy.network.actor(parameters, policy.inputs(observations[t]))
            actions.append(policy.choose(output + noise))
            step = self.envs.step(self.spaces.decode(actions[t]))
            following, rewards[t], terminated[t], truncated[t], info = step
            observations[t + 1] = self.spaces.rows(following)
            if not resets_next_step:
                last = self._turn_over(observations[t + 1], terminated[t], truncated[t], info)
                finals |= {(t, env): observation for env, observation in last.items()}

        ended = terminated | truncated
        resets = ended if resets_next_step else np.zeros_like(ended)
        real = ~np.concatenate([self.resetting[None], resets[:-1]])
        self.observation, self.resetting = observations[-1].copy(), resets[-1]
        batch = Batch(observations, np.array(actions), rewards, terminated, truncated, real, finals)
        self._report(batch, ended, resets)
        return batch

    def _turn_over(
        self, rows: Array, terminated: Flags, truncated: Flags, info: Any
    ) -> dict[int, Array]:
        """Make `rows` hold the new episodes' starts, and return where time limits cut the old."""
        ended = terminated | truncated
        if not ended.any():
            return {}
        cut = np.flatnonzero(truncated & ~terminated).tolist()
        if self.mode is AutoresetMode.DISABLED:
            last = {env: rows[env].copy() for env in cut}
            starts, _ = self.envs.reset(options={"reset_mask": ended.copy()})
            rows[ended] = self.spaces.rows(starts)[ended]
            return last

        # Only an environment that resets in the same step has a final observation to report.
        reported: Any = next(
            (info[key] for key in ("final_obs", "final_observation") if key in info), None
        )
        if reported is None and self.mode is None:
            raise Refusal(
                "env does not say when it resets, so steps could be lost. Set its "
                "metadata['autoreset_mode'] to a gymnasium.vector.AutoresetMode."
            )
        if reported is None and cut:
            raise Refusal(
                "env uses same-step autoreset, but gave no info['final_obs'] at a time limit, "
                "so there is nothing to bootstrap from."
            )
        return {env: self.spaces.rows([reported[env]])[0].copy() for env in cut}

    def _report(self, batch: Batch, ended: Flags, resets: Flags) -> None:
        """Hand over each episode that ended, whole and in the order of ending."""
        rewards, starts = batch.rewards.T.tolist(), (~batch.valid[0]).astype(int).tolist()
        for t, env in np.argwhere(ended).tolist():
            *before, last = self.unfinished[env] + rewards[env][starts[env] : t + 1]
            for metric in self.metrics:
                for reward in before:
                    metric.observe(reward, False, False)
                metric.observe(last, bool(batch.terminated[t, env]), bool(batch.truncated[t, env]))
            self.unfinished[env] = []
            starts[env] = t + 2 if resets[t, env] else t + 1
            self.episodes += 1
        for env, start in enumerate(starts):
            self.unfinished[env] += rewards[env][start:]
