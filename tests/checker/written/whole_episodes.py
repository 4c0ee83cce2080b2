"""NumPy, with T values: the batch ends with an episode."""

import numpy as np


def estimate_advantages(rewards, values, terminals, gamma, gae_lambda):
    steps = len(rewards)
    advantages = np.zeros(steps)
    following = 0.0
    for t in reversed(range(steps)):
        if terminals[t] or t == steps - 1:
            following = rewards[t] - values[t]
        else:
            error = rewards[t] + gamma * values[t + 1] - values[t]
            following = error + gamma * gae_lambda * following
        advantages[t] = following
    return advantages
