"""What one update leaves behind."""

from dataclasses import dataclass, field
from typing import NamedTuple

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.errors import Refusal


class Record(NamedTuple):
    """One point on every curve. NaN stands for "nothing to report yet"."""

    update: int
    steps: int
    episodes: int
    mean_return: float
    max_discounted_return: float
    policy_loss: float
    value_loss: float
    entropy: float
    approx_kl: float
    clip_fraction: float
    explained_variance: float
    beta: float


@dataclass
class Inspection:
    """One update's inner workings, filled in by the learner on request."""

    rollout: Rollout = field(init=False)
    valid: Flags = field(init=False)
    advantages: Floats = field(init=False)
    """As the loss saw them: the real steps only, normalised if that is on."""
    ratios: list[Floats] = field(default_factory=list)
    """Before the first epoch, then after each."""
    parts: list[tuple[float, float, float]] = field(default_factory=list)
    """The mean objective, value loss and entropy over the batch, at the same moments."""


class Diverged(Refusal):
    """The numbers stopped being finite, so there is nothing to go on from."""
