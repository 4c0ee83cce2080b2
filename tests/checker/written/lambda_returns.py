"""NumPy, by the recursion for lambda-returns, with masks that are 0 at an ending."""

import numpy as np


def get_advantages(rewards, terminal_masks, values, discount, gae_param):
    targets = np.zeros(len(rewards))
    target = values[-1]
    for t in reversed(range(len(rewards))):
        blend = (1 - gae_param) * values[t + 1] + gae_param * target
        target = rewards[t] + discount * terminal_masks[t] * blend
        targets[t] = target
    return targets - values[:-1]
