"""The learner, top to bottom: collect a batch, estimate advantages, improve for a few epochs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from viz_core.algorithms.gae import Estimate, Rollout, estimate, normalise
from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.metrics import MaxDiscountedReturn, MeanReturn, Metric
from viz_core.algorithms.objectives import (
    adapt_beta,
    clip_terms,
    penalty_objective,
    sampled_kl,
    total_loss,
)
from viz_core.errors import Refusal
from viz_core.ppo.collector import Batch, Collector
from viz_core.ppo.network import entropy, log_probability
from viz_core.ppo.optimizer import Optimiser
from viz_core.ppo.policy import Policy
from viz_core.ppo.record import Diverged, Inspection, Record
from viz_core.runs.environments import goal, make_envs, spaces_of
from viz_core.runs.run import Run
from viz_core.runs.settings import TrainSettings

LARGEST_LOG_RATIO = 20.0
"""Beyond this, exp() in float32 gives NaN gradients even where the clipped loss is finite."""


class Samples(NamedTuple):
    """A batch's real steps, ready for the loss. The last axis runs over the samples."""

    inputs: Tensor
    actions: Tensor
    old_log_probability: Tensor
    advantages: Tensor
    targets: Tensor


class Losses(NamedTuple):
    total: Tensor
    objective: Tensor
    value: Tensor


def as_columns(rows: Floats) -> Tensor:
    return torch.from_numpy(rows.T.astype(np.float32, order="C"))


class Learner:
    def __init__(
        self,
        settings: TrainSettings,
        metrics: Sequence[Metric] = (),
        envs: VectorEnv | None = None,
        window: int | None = None,
    ) -> None:
        """`envs` and the mean return's `window` are those of `settings.env`, unless given."""
        self.rng = np.random.default_rng(settings.seed)
        if envs is None:
            envs = make_envs(settings, settings.envs)
        self.policy = Policy.initial(spaces_of(envs), settings, self.rng)
        self.choices = self.policy.network.choices
        self.optimiser = Optimiser(self.policy.network, self.policy.weights)
        self.mean_return = MeanReturn(window=window or goal(settings.env).window)
        self.max_return = MaxDiscountedReturn(settings.gamma)
        observers: list[Metric] = [self.mean_return, self.max_return, *metrics]
        self.collector = Collector(envs, int(self.rng.integers(2**31)), observers)
        self.updates, self.steps, self.beta = 0, 0, 1.0

    def resume(self, run: Run) -> None:
        """Go on from a run's final policy and last record, with a new optimiser and new episodes."""
        policy = run.trained_policy()
        if (policy.spaces, policy.network) != (self.policy.spaces, self.policy.network):
            raise Refusal(f"This run's policy does not fit {run.settings.env}, so it cannot go on.")
        self.policy = replace(policy, weights=policy.weights.astype(np.float32))
        self.optimiser = Optimiser(policy.network, self.policy.weights)
        self.rng = np.random.default_rng([run.settings.seed, run.updates])
        self.collector.restart(int(self.rng.integers(2**31)))
        self.updates = run.updates
        self.steps = run.steps
        if not run.updates:
            return

        last = Record(*run.history[-1].tolist())
        self.collector.episodes = int(last.episodes)
        if math.isfinite(last.mean_return):
            # Only their mean was kept, so it stands in for each of the recent episodes.
            for _ in range(min(self.collector.episodes, run.goal.window)):
                self.mean_return.record(last.mean_return)
        if math.isfinite(last.max_discounted_return):
            self.max_return.record(last.max_discounted_return)
        if penalised := np.flatnonzero(np.isfinite(run.curves["beta"])).tolist():
            index = penalised[-1]
            record = Record(*run.history[index].tolist())
            self.beta = adapt_beta(record.beta, record.approx_kl, run.plan.at(index).kl_target)

    def update(self, settings: TrainSettings, inspection: Inspection | None = None) -> Record:
        self.use_discount(settings.gamma)
        batch = self.collector.collect(self.policy, settings.horizon, self.rng)
        rollout, gae, samples = self.estimate(batch, settings)
        if inspection:
            inspection.rollout, inspection.valid = rollout, batch.valid
            inspection.advantages = samples.advantages.numpy()
            self.note(inspection, samples, settings)

        losses = []
        for _ in range(1 if settings.objective == "a2c" else settings.epochs):
            for minibatch in self.shuffled(samples, settings.minibatch):
                loss = self.loss(minibatch, settings)
                self.optimiser.step(loss.total, settings.learning_rate, settings.max_grad_norm)
                losses.append((-loss.objective.item(), loss.value.item()))
            if inspection:
                self.note(inspection, samples, settings)

        record = self.diagnose(batch, gae, samples, losses, settings)
        if settings.objective == "penalty":
            self.beta = adapt_beta(self.beta, record.approx_kl, settings.kl_target)
        # Inputs are rescaled only now, so the batch was learned from just as it was collected.
        scale = self.policy.input_scale
        if settings.scale_inputs and not self.policy.spaces.observation.binary:
            scale = scale.including(batch.observations[:-1][batch.valid])
        self.policy = replace(self.policy, weights=self.optimiser.weights.copy(), input_scale=scale)
        self.updates, self.steps = record.update, record.steps
        return record

    def use_discount(self, gamma: float) -> None:
        """Returns under two discounts cannot be compared, so a new γ starts a new maximum."""
        if gamma != self.max_return.gamma:
            self.max_return.gamma = gamma
            self.max_return.reset()

    @torch.no_grad()
    def estimate(self, batch: Batch, settings: TrainSettings) -> tuple[Rollout, Estimate, Samples]:
        """Values and old log-probabilities in one pass, then GAE."""
        policy, parameters = self.policy, self.optimiser.parameters
        observations = batch.observations.reshape(-1, *batch.observations.shape[2:])
        inputs = torch.from_numpy(policy.inputs(observations))
        output, head = policy.network.forward(parameters, inputs)
        values = policy.value(head.numpy().reshape(-1, settings.envs).astype(float))
        # After a time limit the next row holds the final observation, unless it was kept apart.
        next_values = values[1:].copy()
        for place, observation in batch.final_observations.items():
            _, head = policy.network.forward(policy.parameters(), policy.inputs(observation[None]))
            next_values[place] = policy.value(head.item())
        terminated = batch.terminated
        if settings.time_limit == "terminal":
            terminated = terminated | batch.truncated
        rollout = Rollout(batch.rewards, values[:-1], next_values, terminated, batch.truncated)
        gae = estimate(rollout, settings.gamma, settings.lambda_)

        advantages, returns = gae.advantages[batch.valid], gae.returns[batch.valid]
        if settings.normalise:
            advantages = normalise(advantages)
        scale = policy.value_scale.including(returns)
        self.policy = replace(policy, value_scale=scale)
        targets = (returns - scale.mean) / scale.spread

        actions = batch.actions[batch.valid]
        if not policy.network.continuous:
            actions = policy.spaces.one_hot(actions)
        taken, real = as_columns(actions), torch.from_numpy(np.flatnonzero(batch.valid))
        old = log_probability(parameters, output[:, real], taken, self.choices)
        samples = Samples(inputs[:, real], taken, old, as_columns(advantages), as_columns(targets))
        return rollout, gae, samples

    def shuffled(self, samples: Samples, size: int) -> Iterator[Samples]:
        """Minibatches of nearly equal size, so that the last is never a stray sample or two."""
        count = len(samples.targets)
        if count <= size:
            yield samples
            return
        order, parts = torch.from_numpy(self.rng.permutation(count)), -(-count // size)
        columns = (column.index_select(-1, order).tensor_split(parts, -1) for column in samples)
        yield from map(Samples._make, zip(*columns, strict=True))

    def loss(self, samples: Samples, settings: TrainSettings) -> Losses:
        parameters, advantages = self.optimiser.parameters, samples.advantages
        output, values = self.policy.network.forward(parameters, samples.inputs)
        log_p = log_probability(parameters, output, samples.actions, self.choices)
        log_ratio = (log_p - samples.old_log_probability).clamp(max=LARGEST_LOG_RATIO)
        ratio = log_ratio.exp()
        match settings.objective:
            case "clip":
                objective = clip_terms(ratio, advantages, settings.epsilon).objective
            case "penalty":
                objective = penalty_objective(ratio, advantages, sampled_kl(log_ratio), self.beta)
            case "unclipped":
                objective = ratio * advantages
            case "a2c":
                objective = log_p * advantages
        objective = objective.mean()
        value_loss = torch.nn.functional.mse_loss(values, samples.targets)
        bonus = entropy(parameters, output, self.choices) if settings.c2 else 0.0
        total = total_loss(objective, value_loss, bonus, settings.c1, settings.c2)
        return Losses(total, objective, value_loss)

    @torch.no_grad()
    def drift(self, samples: Samples) -> tuple[Tensor, Tensor]:
        """Each sample's log-ratio under the present weights, and the actor's output."""
        parameters = self.optimiser.parameters
        output = self.policy.network.actor(parameters, samples.inputs)
        log_ratio = log_probability(parameters, output, samples.actions, self.choices)
        return (log_ratio - samples.old_log_probability).clamp(max=LARGEST_LOG_RATIO), output

    @torch.no_grad()
    def note(self, inspection: Inspection, samples: Samples, settings: TrainSettings) -> None:
        (log_ratio, output), loss = self.drift(samples), self.loss(samples, settings)
        bonus = entropy(self.optimiser.parameters, output, self.choices)
        inspection.ratios.append(log_ratio.exp().numpy())
        inspection.parts.append((loss.objective.item(), loss.value.item(), bonus.item()))

    @torch.no_grad()
    def diagnose(
        self,
        batch: Batch,
        gae: Estimate,
        samples: Samples,
        losses: list[tuple[float, float]],
        settings: TrainSettings,
    ) -> Record:
        """Losses are means over the gradient steps; the rest describes the finished update."""
        log_ratio, output = self.drift(samples)
        kl, (policy_loss, value_loss) = sampled_kl(log_ratio).mean().item(), np.mean(losses, axis=0)
        if not np.isfinite([kl, policy_loss, value_loss, self.optimiser.weights.sum()]).all():
            raise Diverged(
                f"Training diverged in update {self.updates + 1}: the loss or the weights are no "
                "longer finite. Try a lower learning rate, or clipping. Earlier updates are kept."
            )
        mean, best = self.mean_return.result(), self.max_return.result()
        variance, unexplained = gae.returns[batch.valid].var(), gae.advantages[batch.valid].var()
        return Record(
            update=self.updates + 1,
            steps=self.steps + len(log_ratio),
            episodes=self.collector.episodes,
            mean_return=math.nan if mean is None else mean,
            max_discounted_return=math.nan if best is None else best,
            policy_loss=float(policy_loss),
            value_loss=float(value_loss),
            entropy=entropy(self.optimiser.parameters, output, self.choices).item(),
            approx_kl=kl,
            clip_fraction=float((log_ratio.expm1().abs() > settings.epsilon).numpy().mean()),
            explained_variance=float(1 - unexplained / variance) if variance > 1e-12 else math.nan,
            beta=self.beta if settings.objective == "penalty" else math.nan,
        )
