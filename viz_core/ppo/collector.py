"""Step the environments, and keep what happens as a batch."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from viz_core.algorithms.inputs import Array, Flags, Floats
from viz_core.errors import Refusal
from viz_core.ppo.spaces import Spaces


class Batch(NamedTuple):
    """Some steps of every environment, time first, and one more row of observations."""

    observations: Array
    actions: Array
    rewards: Floats
    terminated: Flags
    truncated: Flags
    valid: Flags
    """False on the step after an ending, if Gymnasium only resets then and ignores the action."""
    final_observations: dict[tuple[int, int], Array]
    """By step and environment: where a time limit struck, if the next row is a new episode's."""
    poses: list[Any]
    """For each row of observations, the `info["pose"]` by which a task is drawn, or None."""
    whole_episodes: bool = False
    """Whether each environment played on to an ending, after which its steps are not valid."""


def autoreset_mode(envs: VectorEnv) -> AutoresetMode | None:
    """When a vector environment begins a new episode, if it says."""
    try:
        return AutoresetMode(envs.metadata.get("autoreset_mode"))
    except ValueError:
        return None


def _pose(info: Any) -> Any:
    return info.get("pose") if isinstance(info, dict) else None


class Collector:
    def __init__(self, envs: VectorEnv, spaces: Spaces, seed: int) -> None:
        self.envs = envs
        self.spaces = spaces
        self._mode = autoreset_mode(envs)
        self.reset(seed)

    def reset(self, seed: int) -> None:
        """Begin a new episode in every environment."""
        observations, info = self.envs.reset(seed=seed)
        self._poses = [_pose(info)]
        self.observations = self.spaces.rows(observations).copy()
        """The latest of each environment, as `Spaces.rows` gives them."""
        self._resetting = np.zeros(self.envs.num_envs, bool)
        self._steps: list[tuple[Array, Array, Floats, Flags, Flags]] = []
        self._final_observations: dict[tuple[int, int], Array] = {}

    def step(self, actions: Array) -> None:
        """Take one step in every environment, and store it."""
        result = self.envs.step(self.spaces.decode(actions))
        observations, rewards, terminated, truncated, info = result
        # These are copied, since an environment may write its next step into the same arrays.
        observations = self.spaces.rows(observations).astype(self.observations.dtype)
        rewards = np.array(rewards, float)
        terminated = np.array(terminated, bool)
        truncated = np.array(truncated, bool)
        if self._mode is not AutoresetMode.NEXT_STEP:
            finals = self._begin_episodes(observations, terminated, truncated, info)
            for env, final in finals.items():
                self._final_observations[len(self._steps), env] = final
        self._steps.append((self.observations, actions, rewards, terminated, truncated))
        self._poses.append(_pose(info))
        self.observations = observations

    def just_ended(self) -> Flags:
        """The environments whose latest step ended an episode."""
        *_, terminated, truncated = self._steps[-1]
        return terminated | truncated

    def take_batch(self) -> Batch:
        """Remove the stored steps, and return them."""
        columns = map(np.array, zip(*self._steps, strict=True))
        observations, actions, rewards, terminated, truncated = columns
        ended = terminated | truncated
        resets_next = ended if self._mode is AutoresetMode.NEXT_STEP else np.zeros_like(ended)
        batch = Batch(
            observations=np.concatenate([observations, self.observations[None]]),
            actions=actions,
            rewards=rewards,
            terminated=terminated,
            truncated=truncated,
            valid=~np.concatenate([self._resetting[None], resets_next[:-1]]),
            final_observations=self._final_observations,
            poses=self._poses,
        )
        self._resetting = resets_next[-1]
        self._steps = []
        self._poses = self._poses[-1:]
        self._final_observations = {}
        return batch

    def _begin_episodes(
        self, rows: Array, terminated: Flags, truncated: Flags, info: Any
    ) -> dict[int, Array]:
        """Make `rows` hold the new episodes' starts, and return where time limits cut the old."""
        ended = terminated | truncated
        if not ended.any():
            return {}
        timed_out = np.flatnonzero(truncated & ~terminated).tolist()
        if self._mode is AutoresetMode.DISABLED:
            finals = {env: rows[env].copy() for env in timed_out}
            starts, _ = self.envs.reset(options={"reset_mask": ended.copy()})
            rows[ended] = self.spaces.rows(starts)[ended]
            return finals

        # Only an environment that resets in the same step has a final observation to report.
        reported: Any = next(
            (info[key] for key in ("final_obs", "final_observation") if key in info), None
        )
        if reported is None and self._mode is None:
            raise Refusal(
                "env does not say when it resets, so steps could be lost. Set its "
                "metadata['autoreset_mode'] to a gymnasium.vector.AutoresetMode."
            )
        if reported is None and timed_out:
            raise Refusal(
                "env uses same-step autoreset, but gave no info['final_obs'] at a time limit, "
                "so there is nothing to bootstrap from."
            )
        return {env: self.spaces.rows([reported[env]])[0].copy() for env in timed_out}
