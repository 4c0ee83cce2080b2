"""Proximal policy optimisation (Schulman et al., arXiv:1707.06347), from top to bottom.

The steps come in the order of CleanRL's ppo.py. Where the two differ, a setting says so, and
docs/training.md lists those. The app shows this file in a narrow pane, so its lines are short.
"""

import torch
from torch.nn.functional import mse_loss

from viz_core.algorithms.gae import Rollout, estimate, normalise
from viz_core.algorithms.objectives import (
    adapt_beta,
    clip_terms,
    penalty_objective,
    sampled_kl,
    total_loss,
)
from viz_core.ppo.agent import LARGEST_LOG_RATIO
from viz_core.ppo.callback import Callback
from viz_core.ppo.hyperparameters import Hyperparameters
from viz_core.ppo.learner import Learner
from viz_core.ppo.samples import Samples, shuffle_and_split


def update(
    learner: Learner,
    settings: Hyperparameters,
    callback: Callback,
) -> None:
    """One iteration: collect a batch, estimate its advantages, and learn from it."""
    policy = learner.policy
    collector = learner.collector
    optimizer = learner.optimizer

    # Set up Adam for this update.
    optimizer.momentum = settings.momentum
    optimizer.lr = settings.learning_rate
    if settings.anneal_lr:
        optimizer.lr *= max(0, 1 - learner.steps / settings.steps)

    # Collect a rollout, with the policy held still.
    for _ in range(settings.horizon):
        actions = policy.sample(collector.observations, learner.rng)
        collector.step(actions)
    batch = collector.take_batch()

    # Bootstrap from the critic's values, and run GAE.
    old = learner.evaluate(batch)
    terminated = batch.terminated
    if settings.time_limit == "terminal":
        terminated = terminated | batch.truncated
    rollout = Rollout(
        batch.rewards,
        old.values,
        old.next_values,
        terminated,
        batch.truncated,
    )
    gae = estimate(rollout, settings.gamma, settings.lambda_)

    # Flatten the batch. A step that only resets is not valid.
    advantages = gae.advantages[batch.valid]
    returns = gae.returns[batch.valid]
    if settings.normalises("batch"):
        advantages = normalise(advantages)
    if settings.scale_values:
        learner.value_scale = learner.value_scale.including(returns)
    targets = learner.value_scale.standardise(returns)
    samples = learner.flatten(batch, old, advantages, targets)
    callback.on_batch(batch, rollout, gae, samples)

    # Learn from it for a few epochs.
    optimize(learner, samples, settings, callback)

    # Prepare for the next batch.
    if settings.objective == "penalty":
        kl = learner.agent.measure(samples).approx_kl
        learner.beta = adapt_beta(learner.beta, kl, settings.kl_target)
    if settings.scale_inputs:
        learner.update_input_scale(batch)
    learner.steps += len(returns)
    learner.updates += 1


def optimize(
    learner: Learner,
    samples: Samples,
    settings: Hyperparameters,
    callback: Callback,
) -> None:
    """Several epochs of gradient steps on one batch."""
    agent = learner.agent
    optimizer = learner.optimizer
    epsilon = settings.epsilon
    epochs = 1 if settings.objective == "a2c" else settings.epochs

    for _ in range(epochs):
        minibatches = shuffle_and_split(
            samples,
            settings.minibatch,
            learner.rng,
        )
        for minibatch in minibatches:
            # How much likelier is each action now?
            outputs, values = agent.forward(minibatch.inputs)
            log_prob = agent.log_prob(outputs, minibatch.actions)
            log_ratio = log_prob - minibatch.old_log_prob
            log_ratio = log_ratio.clamp(max=LARGEST_LOG_RATIO)
            ratio = log_ratio.exp()

            advantages = minibatch.advantages
            if settings.normalises("minibatch") and len(ratio) > 1:
                advantages = normalise(advantages)

            # The policy loss is minus this objective.
            match settings.objective:
                case "clip":
                    terms = clip_terms(ratio, advantages, epsilon)
                    objective = terms.objective.mean()
                case "penalty":
                    objective = penalty_objective(
                        ratio,
                        advantages,
                        sampled_kl(log_ratio),
                        learner.beta,
                    ).mean()
                case "unclipped":
                    objective = (ratio * advantages).mean()
                case "a2c":
                    objective = (log_prob * advantages).mean()

            # The value loss is the critic's squared error.
            targets = minibatch.targets
            if settings.clip_value_loss:
                change = values - minibatch.old_values
                change = change.clamp(-epsilon, epsilon)
                clipped = minibatch.old_values + change
                value_loss = torch.maximum(
                    (values - targets) ** 2,
                    (clipped - targets) ** 2,
                ).mean()
            else:
                value_loss = mse_loss(values, targets)

            # The entropy bonus keeps the policy exploring.
            entropy = agent.entropy(outputs) if settings.c2 else 0.0
            loss = total_loss(
                objective,
                value_loss,
                entropy,
                settings.c1,
                settings.c2,
            )

            optimizer.zero_grad()
            loss.backward()
            optimizer.clip_grad_norm(settings.max_grad_norm)
            optimizer.step()
            callback.on_step(objective, value_loss)
        callback.on_epoch()
