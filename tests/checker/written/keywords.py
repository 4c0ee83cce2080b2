"""Torch, `(T, B, 1)`, by keyword. It hands back returns, and then normalised advantages."""

import torch


def returns_and_advantages(
    *, rewards, terminated, truncated, values, last_values, discount_factor, lambda_coefficient
):
    following = torch.cat([values[1:], last_values.unsqueeze(0)])
    discounts = discount_factor * ~(terminated | truncated)
    raw = torch.zeros_like(values)
    carried = 0.0
    for i in reversed(range(len(rewards))):
        future = following[i] + lambda_coefficient * carried
        carried = rewards[i] - values[i] + discounts[i] * future
        raw[i] = carried
    return raw + values, (raw - raw.mean()) / (raw.std() + 1e-8)
