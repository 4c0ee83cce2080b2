"""PPO's objectives (Schulman et al., arXiv:1707.06347), for NumPy arrays and tensors alike."""

from typing import Any, NamedTuple

import numpy as np
from array_api_compat import array_namespace, is_torch_array

from viz_core.algorithms import inputs
from viz_core.algorithms.inputs import Array
from viz_core.errors import Refusal

KL_TOLERANCE = 1.5
BETA_FLOOR = 2.0**-10
BETA_CEILING = 2.0**10


class Clip(NamedTuple):
    unclipped: Array
    clipped: Array
    objective: Array


def clip_terms(ratio: Array, advantage: Array, epsilon: float) -> Clip:
    """min(ratio * A, clip(ratio, 1 - epsilon, 1 + epsilon) * A), with both candidates."""
    xp = array_namespace(ratio)  # NumPy for plots, torch for training
    unclipped = ratio * advantage
    clipped = ratio.clip(1 - epsilon, 1 + epsilon) * advantage
    objective = xp.minimum(unclipped, clipped)
    return Clip(unclipped, clipped, objective)


def clip_slope(ratio: Array, advantage: Array, epsilon: float) -> Array:
    """d objective / d ratio: A where the unclipped term is the minimum, else 0."""
    terms = clip_terms(ratio, advantage, epsilon)
    return np.where(terms.unclipped <= terms.clipped, advantage, 0.0)


def clip_objective(ratio: Any, advantage: Any, *, epsilon: float = 0.2) -> Array:
    """The clipped objective per sample, broadcast. Tensors give a tensor that autograd follows."""
    epsilon = inputs.number("epsilon", epsilon, 0, 1)
    ratios: Array = inputs.numbers("ratio", ratio)
    advantages: Array = inputs.numbers("advantage", advantage)
    inputs.refuse("ratio", ratios, ratios < 0, "at least 0")
    for name, array in (("ratio", ratios), ("advantage", advantages)):
        if array.size == 0:
            raise Refusal(f"{name} is empty: at least one sample is needed")
    try:
        np.broadcast_shapes(ratios.shape, advantages.shape)
    except ValueError:
        raise Refusal(
            f"ratio has shape {ratios.shape} and advantage has shape {advantages.shape}, "
            "which do not broadcast"
        ) from None
    if tensors := [given for given in (ratio, advantage) if is_torch_array(given)]:
        xp = array_namespace(*tensors)
        ratios = ratio if is_torch_array(ratio) else xp.asarray(ratios, copy=True)
        advantages = advantage if is_torch_array(advantage) else xp.asarray(advantages, copy=True)
    return clip_terms(ratios, advantages, epsilon).objective


def penalty_objective(ratio: Array, advantage: Array, kl: Array, beta: float) -> Array:
    """ratio * A - beta * KL(old policy || new policy), per sample."""
    return ratio * advantage - beta * kl


def sampled_kl(log_ratio: Array) -> Array:
    """ratio - 1 - log ratio: never negative, and KL(old || new) on average over old actions."""
    xp = array_namespace(log_ratio)
    return xp.expm1(log_ratio) - log_ratio  # ρ - 1 - log ρ


def adapt_beta(beta: float, kl: float, target: float) -> float:
    """The penalty's weight for the next batch, given how far this one moved the policy."""
    if kl > target * KL_TOLERANCE:
        return min(beta * 2, BETA_CEILING)
    if kl < target / KL_TOLERANCE:
        return max(beta / 2, BETA_FLOOR)
    return beta  # within the limits


def total_loss(objective: Array, value_loss: Array, entropy: Array, c1: float, c2: float) -> Array:
    """What the optimiser minimises: the objective and entropy rise as the critic's error falls."""
    return -objective + c1 * value_loss - c2 * entropy
