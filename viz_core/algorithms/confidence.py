"""What several seeds say about a mean."""

import numpy as np

from viz_core.algorithms.inputs import Array


def interval(samples: Array) -> tuple[Array, Array, Array]:
    """The mean over the first axis, and the ends of its 95% confidence interval (Student's t)."""
    from scipy.special import stdtrit

    count = len(samples)
    mean = np.mean(samples, axis=0)
    if count < 2:
        return mean, mean * np.nan, mean * np.nan
    half = stdtrit(count - 1, 0.975) * np.std(samples, axis=0, ddof=1) / np.sqrt(count)
    return mean, mean - half, mean + half
