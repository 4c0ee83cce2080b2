"""Torch, `(B, T)` with T + 1 values, as a method with its settings on `self`."""

import torch


class Estimator:
    def __init__(self, gamma, lambda_):
        self.gamma = gamma
        self.lambda_ = lambda_

    def __call__(self, done, rewards, values):
        columns = []
        later = 0.0
        for t in reversed(range(rewards.size(1))):
            keep = ~done[:, t]
            delta = rewards[:, t] - values[:, t] + self.gamma * values[:, t + 1] * keep
            later = delta + self.gamma * self.lambda_ * later * keep
            columns.insert(0, later)
        return torch.stack(columns, dim=1)
