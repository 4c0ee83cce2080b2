"""REINFORCE (Williams, 1992), with or without a baseline, from top to bottom.

PPO descends from it. It plays whole episodes, so nothing is bootstrapped, and it takes one gradient
step on them. The app shows this file in a narrow pane, so its lines are short.
"""

import numpy as np
from torch.nn.functional import mse_loss

from viz_core.algorithms.gae import sum_backwards
from viz_core.ppo.callback import Callback
from viz_core.ppo.hyperparameters import Hyperparameters
from viz_core.ppo.learner import Learner
from viz_core.ppo.samples import Samples
from viz_core.ppo.whole_episodes import WholeEpisodes


def update(
    learner: Learner,
    settings: Hyperparameters,
    callback: Callback,
) -> None:
    """One iteration: play whole episodes, weigh each action, and take a step."""
    policy = learner.policy
    collector = learner.collector
    optimizer = learner.optimizer

    # Set up Adam for this update.
    optimizer.momentum = settings.momentum
    optimizer.lr = settings.learning_rate
    if settings.anneal_lr:
        optimizer.lr *= max(0, 1 - learner.steps / settings.steps)

    # Play each episode to its end, with the policy held still.
    episodes = WholeEpisodes(collector, settings.horizon)
    while not episodes.all_ended():
        actions = policy.sample(collector.observations, learner.rng)
        episodes.step(actions)
    batch = episodes.take_batch()

    # An action's weight is its reward to go, less any baseline.
    ended = batch.terminated | batch.truncated
    discounts = np.where(ended, 0.0, settings.gamma)
    to_go = sum_backwards(batch.rewards, discounts)
    old = learner.evaluate(batch)
    baselines = old.values if settings.has_critic else 0 * to_go
    weights = to_go - baselines

    # Flatten the batch. The critic learns the rewards to go.
    returns = to_go[batch.valid]
    if settings.has_critic and settings.scale_values:
        learner.value_scale = learner.value_scale.including(returns)
    targets = learner.value_scale.standardise(returns)
    samples = learner.flatten(batch, old, weights[batch.valid], targets)
    callback.on_episodes(batch, to_go, baselines, samples)

    optimize(learner, samples, settings, callback)

    # Prepare for the next batch, which begins new episodes.
    collector.reset(learner.draw_seed())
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
    """One gradient step on the whole batch."""
    agent = learner.agent
    optimizer = learner.optimizer
    optimizer.zero_grad()

    # The gradient of this objective is the policy gradient.
    outputs = agent.actor(samples.inputs)
    log_prob = agent.log_prob(outputs, samples.actions)
    weights = samples.advantages
    objective = (log_prob * weights).mean()
    entropy = agent.entropy(outputs) if settings.c2 else 0.0
    loss = -objective - settings.c2 * entropy
    loss.backward()
    optimizer.clip_grad_norm(settings.max_grad_norm)

    # The critic learns apart, so its error cannot move the actor.
    value_loss = None
    if settings.has_critic:
        values = agent.critic(samples.inputs)
        value_loss = mse_loss(values, samples.targets)
        (settings.c1 * value_loss).backward()

    optimizer.step()
    callback.on_step(objective, value_loss)
    callback.on_epoch()
