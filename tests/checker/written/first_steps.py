"""Torch, `(T, B)`, with flags that mark first steps. It hands back advantages and returns."""

import torch


def compute_gae(rewards, values, dones, next_value, next_done, gamma, gae_lambda):
    steps = rewards.size(0)
    advantages = torch.zeros_like(rewards)
    running = 0.0
    for t in reversed(range(steps)):
        if t < steps - 1:
            goes_on = 1.0 - dones[t + 1]
            ahead = values[t + 1]
        else:
            goes_on = 1.0 - next_done
            ahead = next_value
        delta = rewards[t] + gamma * goes_on * ahead - values[t]
        running = delta + gamma * gae_lambda * goes_on * running
        advantages[t] = running
    return advantages, advantages + values
