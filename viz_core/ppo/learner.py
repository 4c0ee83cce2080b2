"""Everything that lasts from one update to the next."""

from typing import NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from viz_core.algorithms.inputs import Floats
from viz_core.ppo.agent import Agent
from viz_core.ppo.collector import Batch, Collector
from viz_core.ppo.hyperparameters import Hyperparameters
from viz_core.ppo.metrics import EpisodeMetrics
from viz_core.ppo.optimizer import Adam
from viz_core.ppo.policy import Policy
from viz_core.ppo.samples import Samples, as_columns
from viz_core.ppo.spaces import Spaces


class Evaluation(NamedTuple):
    """What the network makes of a batch before it learns from it."""

    values: Floats
    """Time first and in the units of the rewards, like `next_values`."""
    next_values: Floats
    inputs: torch.Tensor
    """A column for each of the batch's observations, like the two below."""
    outputs: torch.Tensor
    scaled_values: torch.Tensor


class Learner:
    def __init__(
        self, settings: Hyperparameters, envs: VectorEnv, spaces: Spaces, metrics: EpisodeMetrics
    ) -> None:
        self.rng = np.random.default_rng(settings.seed)
        self.start_from(Policy.initial(spaces, settings, self.rng))
        self.collector = Collector(envs, spaces, self.draw_seed())
        self.metrics = metrics
        self.updates = 0
        self.steps = 0
        self.beta = 1.0
        """The weight of the KL penalty."""

    def start_from(self, policy: Policy) -> None:
        """Take over a policy's weights and scales, with a new optimizer."""
        self.agent = Agent(policy.network, policy.weights)
        self.optimizer = Adam(self.agent)
        self.input_scale = policy.input_scale
        self.value_scale = policy.value_scale

    def draw_seed(self) -> int:
        return int(self.rng.integers(2**31))

    @property
    def policy(self) -> Policy:
        """A copy of the agent as it is now, which acts without torch."""
        return Policy(
            self.collector.spaces,
            self.agent.network,
            self.agent.weights.copy(),
            self.input_scale,
            self.value_scale,
        )

    @torch.no_grad()
    def evaluate(self, batch: Batch) -> Evaluation:
        """One pass over the whole batch, which is quicker than a pass for each step."""
        policy = self.policy
        observations = batch.observations.reshape(-1, *batch.observations.shape[2:])
        inputs = torch.from_numpy(policy.inputs(observations))
        outputs, scaled_values = self.agent.forward(inputs)

        values = self.value_scale.restore(scaled_values.numpy().astype(float))
        values = values.reshape(batch.observations.shape[:2])
        # After a time limit the next row holds the final observation, unless it was kept apart.
        next_values = values[1:].copy()
        for (t, env), observation in batch.final_observations.items():
            next_values[t, env] = policy.values(observation[None]).item()
        return Evaluation(values[:-1], next_values, inputs, outputs, scaled_values)

    @torch.no_grad()
    def flatten(
        self, batch: Batch, old: Evaluation, advantages: Floats, targets: Floats
    ) -> Samples:
        """The valid steps of all environments. `advantages` and `targets` are flat already."""
        valid = torch.from_numpy(np.flatnonzero(batch.valid))
        taken = batch.actions[batch.valid]
        if not self.agent.network.continuous:
            taken = self.collector.spaces.one_hot(taken)
        actions = as_columns(taken)
        return Samples(
            inputs=old.inputs.index_select(-1, valid),
            actions=actions,
            old_log_prob=self.agent.log_prob(old.outputs.index_select(-1, valid), actions),
            old_values=old.scaled_values.index_select(-1, valid),
            advantages=as_columns(advantages),
            targets=as_columns(targets),
        )

    def update_input_scale(self, batch: Batch) -> None:
        """Add a batch's observations to the running statistics. Zeros and ones need no scaling."""
        if not self.collector.spaces.observation.binary:
            self.input_scale = self.input_scale.including(batch.observations[:-1][batch.valid])
