"""Running statistics, which keep the network's inputs and value targets near a size of 1."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from viz_core.algorithms.inputs import Array, Floats

VARIANCE_FLOOR = 1e-4
"""Added to every variance, so that a quantity that never varies is not divided by 0."""


@dataclass(frozen=True)
class RunningMeanStd:
    """The mean and variance of all samples so far. Before the first, they are 0 and 1."""

    mean: Any = 0.0
    variance: Any = 1.0
    count: int = 0

    def including(self, samples: Floats) -> Self:
        count = self.count + len(samples)
        share = len(samples) / count
        shift = samples.mean(0, dtype=np.float64) - self.mean
        variance = (1 - share) * (self.variance + share * shift**2) + share * samples.var(0)
        return type(self)(self.mean + share * shift, variance, count)

    @cached_property
    def std(self) -> Any:
        return np.sqrt(self.variance + VARIANCE_FLOOR)

    def standardise(self, raw: Array) -> Floats:
        return (raw - self.mean) / self.std

    def restore(self, standardised: Array) -> Floats:
        return standardised * self.std + self.mean
