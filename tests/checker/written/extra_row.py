"""NumPy, with T + 1 values and the TD errors worked out all at once."""

import numpy as np


def gae(rewards, values, dones, gamma, lam):
    alive = 1.0 - dones
    deltas = rewards + gamma * alive * values[1:] - values[:-1]
    advantages = np.zeros_like(values)
    for t in reversed(range(len(rewards))):
        advantages[t] = deltas[t] + gamma * lam * alive[t] * advantages[t + 1]
    return advantages[:-1]
