"""GAE as a lesson shows it: with no rounding dust, and no number that the data leaves open."""

import math
from dataclasses import replace

import numpy as np

from viz_core.algorithms.gae import Estimate, Rollout, estimate, sum_backwards
from viz_core.lessons.gae import unknowns
from viz_core.numerals import without_dust


def shown_estimate(rollout: Rollout, gamma: float, lambda_: float, after: float = 0.0) -> Estimate:
    """GAE, with 0 wherever its terms cancel and leave only a rounding error.

    `after` is the advantage of the step that follows the last.
    """
    result = estimate(rollout, gamma, lambda_)
    deltas = without_dust(result.deltas, np.abs(rollout.rewards) + np.abs(rollout.values))
    sizes = sum_backwards(np.abs(deltas), result.carries, abs(after))
    advantages = without_dust(sum_backwards(deltas, result.carries, after), sizes)
    returns = without_dust(advantages + rollout.values, rollout.values)
    return replace(result, deltas=deltas, advantages=advantages, returns=returns)


def known_estimate(rollout: Rollout, gamma: float, lambda_: float, after: float = 0.0) -> Estimate:
    """The same where a next value, or `after`, may be NaN. What needs one is NaN too."""
    lacking = unknowns.lacking(rollout)
    lacks_after = math.isnan(after)
    if not (lacking.any() or lacks_after):
        return shown_estimate(rollout, gamma, lambda_, after)
    result = shown_estimate(unknowns.filled(rollout), gamma, lambda_, 0.0 if lacks_after else after)
    needed = lacking & (gamma > 0)
    inherited = unknowns.weight_of(needed, result.carries, lacks_after) > 0
    return replace(
        result,
        bootstraps=np.where(lacking, np.nan, result.bootstraps),
        deltas=np.where(needed, np.nan, result.deltas),
        advantages=np.where(inherited, np.nan, result.advantages),
        returns=np.where(inherited, np.nan, result.returns),
    )
