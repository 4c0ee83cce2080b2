"""A NumPy loop over one environment, with both flags and a next value for each step."""

import numpy as np


def advantages_of(rewards, values, next_values, terminated, truncated, gamma, lam):
    advantages = np.zeros(len(rewards))
    carried = 0.0
    for t in range(len(rewards) - 1, -1, -1):
        bootstrap = 0.0 if terminated[t] else next_values[t]
        delta = rewards[t] + gamma * bootstrap - values[t]
        if terminated[t] or truncated[t]:
            carried = 0.0
        carried = delta + gamma * lam * carried
        advantages[t] = carried
    return advantages
