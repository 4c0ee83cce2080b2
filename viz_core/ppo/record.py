"""What one update leaves behind."""

from dataclasses import dataclass
from typing import NamedTuple

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.inputs import Array, Flags, Floats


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


class LossParts(NamedTuple):
    """Each is a mean over the whole batch."""

    objective: float
    value_loss: float
    entropy: float


@dataclass(frozen=True)
class Inspection:
    """What happened inside one update."""

    rollout: Rollout
    valid: Flags
    """False on the steps that only reset an environment."""
    poses: Array
    """What to draw at each step: the observation, after the `info["pose"]` of a task that has one."""
    actions: Array
    """As the environments were given them."""
    advantages: Floats
    """Those of the valid steps. If normalising is on, they are normalised over the whole batch."""
    ratios: list[Floats]
    """Before the first epoch, then after each."""
    parts: list[LossParts]
    """At the same moments."""
