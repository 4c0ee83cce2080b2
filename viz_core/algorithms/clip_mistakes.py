"""The classic ways to get PPO's objective wrong. The lesson draws them, and the checker names them.

Each gives what the mistaken code maximises for every sample, and the slope that training then follows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.gae_mistakes import Mistake
from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.objectives import clip_slope, clip_terms


class Batch(NamedTuple):
    ratio: Floats
    advantage: Floats
    epsilon: float
    old_log_prob: Floats


@dataclass(frozen=True, kw_only=True)
class ClipMistake(Mistake):
    objective: Callable[[Batch], Floats]
    slope: Callable[[Batch], Floats]
    """d objective / d ratio, as `backward()` finds it."""


def right_objective(batch: Batch) -> Floats:
    return clip_terms(batch.ratio, batch.advantage, batch.epsilon).objective


def right_slope(batch: Batch) -> Floats:
    return clip_slope(batch.ratio, batch.advantage, batch.epsilon)


def min_before_advantage(batch: Batch) -> Floats:
    smaller = clip_terms(batch.ratio, 1.0, batch.epsilon).objective
    return smaller * batch.advantage


def only_clipped(batch: Batch) -> Floats:
    terms = clip_terms(batch.ratio, batch.advantage, batch.epsilon)
    return terms.clipped


def no_clip(batch: Batch) -> Floats:
    terms = clip_terms(batch.ratio, batch.advantage, batch.epsilon)
    return terms.unclipped


def max_for_min(batch: Batch) -> Floats:
    terms = clip_terms(batch.ratio, batch.advantage, batch.epsilon)
    return np.maximum(terms.unclipped, terms.clipped)


def sign_flipped_twice(batch: Batch) -> Floats:
    terms = clip_terms(batch.ratio, batch.advantage, batch.epsilon)
    return -terms.objective  # and the loss negates it again


def ratio_inverted(batch: Batch) -> Floats:
    ratio = 1 / batch.ratio  # exp(old_log_prob - log_prob)
    return clip_terms(ratio, batch.advantage, batch.epsilon).objective


def not_exponentiated(batch: Batch) -> Floats:
    ratio = np.log(batch.ratio)  # log_prob - old_log_prob
    return clip_terms(ratio, batch.advantage, batch.epsilon).objective


def log_probs_divided(batch: Batch) -> Floats:
    log_prob = batch.old_log_prob + np.log(batch.ratio)
    ratio = log_prob / batch.old_log_prob
    return clip_terms(ratio, batch.advantage, batch.epsilon).objective


def old_not_detached(batch: Batch) -> Floats:
    log_prob = batch.old_log_prob + np.log(batch.ratio)
    old_log_prob = log_prob  # from the same network, graph and all
    ratio = np.exp(log_prob - old_log_prob)
    return clip_terms(ratio, batch.advantage, batch.epsilon).objective


def gradient_lost(batch: Batch) -> Floats:
    ratio = np.array(batch.ratio)  # a copy that no graph leads to
    return clip_terms(ratio, batch.advantage, batch.epsilon).objective


def broadcast(batch: Batch) -> Floats:
    column = batch.ratio[..., None]  # (N, 1) against (N,) is (N, N)
    pairs = clip_terms(column, batch.advantage, batch.epsilon)
    return pairs.objective.mean(axis=-1)


def _only_clipped_slope(batch: Batch) -> Floats:
    return np.where(np.abs(batch.ratio - 1) <= batch.epsilon, batch.advantage, 0.0)


def _inverted_slope(batch: Batch) -> Floats:
    return -right_slope(batch._replace(ratio=1 / batch.ratio)) / batch.ratio**2


def _not_exponentiated_slope(batch: Batch) -> Floats:
    return right_slope(batch._replace(ratio=np.log(batch.ratio))) / batch.ratio


def _divided_slope(batch: Batch) -> Floats:
    quotient = 1 + np.log(batch.ratio) / batch.old_log_prob
    return right_slope(batch._replace(ratio=quotient)) / (batch.ratio * batch.old_log_prob)


def _broadcast_slope(batch: Batch) -> Floats:
    return right_slope(batch._replace(ratio=batch.ratio[..., None])).mean(axis=-1)


def _no_slope(batch: Batch) -> Floats:
    return np.zeros_like(batch.ratio)


CLIP_MISTAKES = {
    "min-before-advantage": ClipMistake(
        "Minimum before the advantage",
        "takes the minimum before multiplying by the advantage",
        "Multiply first: min(ratio * A, clipped_ratio * A). A negative advantage changes which of "
        "the two is smaller.",
        objective=min_before_advantage,
        slope=lambda batch: clip_slope(batch.ratio, 1.0, batch.epsilon) * batch.advantage,
    ),
    "only-clipped": ClipMistake(
        "Only the clipped term",
        "keeps only the clipped term",
        "Take min(ratio * A, clipped_ratio * A), so that a move the wrong way is still corrected. "
        "Check that the ratio is not clipped in place.",
        objective=only_clipped,
        slope=_only_clipped_slope,
    ),
    "no-clip": ClipMistake(
        "No clip at all",
        "never clips the ratio",
        "Take min(ratio * A, clip(ratio, 1 - epsilon, 1 + epsilon) * A). If you have a clip, check "
        "its bounds, and that its result is used.",
        objective=no_clip,
        slope=lambda batch: np.ones_like(batch.ratio) * batch.advantage,
    ),
    "max-for-min": ClipMistake(
        "Maximum for minimum",
        "takes the more hopeful of the two terms",
        "The objective is the min of ratio * A and clipped_ratio * A. Use max only if both terms "
        "are already negated.",
        objective=max_for_min,
        slope=lambda batch: -clip_slope(batch.ratio, -batch.advantage, batch.epsilon),
    ),
    "sign-flipped-twice": ClipMistake(
        "The sign flipped twice",
        "flips the sign once too often, or not at all",
        "Negate exactly once: the objective is min(...), and the loss is -min(...).",
        objective=sign_flipped_twice,
        slope=lambda batch: -right_slope(batch),
    ),
    "ratio-inverted": ClipMistake(
        "The ratio upside down",
        "divides the old probability by the new one",
        "The ratio is new over old: exp(log_prob - old_log_prob).",
        objective=ratio_inverted,
        slope=_inverted_slope,
    ),
    "not-exponentiated": ClipMistake(
        "The ratio without exp",
        "uses the logarithm of the ratio as the ratio",
        "Exponentiate the difference: ratio = exp(log_prob - old_log_prob).",
        objective=not_exponentiated,
        slope=_not_exponentiated_slope,
    ),
    "log-probs-divided": ClipMistake(
        "Log-probabilities divided",
        "divides the log-probabilities as if they were probabilities",
        "Subtract them and exponentiate: ratio = exp(log_prob - old_log_prob).",
        objective=log_probs_divided,
        slope=_divided_slope,
    ),
    "old-not-detached": ClipMistake(
        "Old policy not detached",
        "gets no gradient, as when the old log-probabilities move with the new ones and cancel it",
        "Store the old log-probabilities when you act, under torch.no_grad() or with .detach(), and "
        "use those in the ratio.",
        objective=old_not_detached,
        slope=_no_slope,
    ),
    "gradient-lost": ClipMistake(
        "The ratio detached",
        "gives the right value, but no gradient",
        "Keep the graph from the new log-probabilities to the result. Look for .detach(), .item(), "
        ".numpy(), torch.tensor(...) or no_grad() on the way.",
        objective=gradient_lost,
        slope=_no_slope,
    ),
    "broadcast": ClipMistake(
        "Shape (N, 1) against (N,)",
        "multiplies every ratio by every advantage, as (N, 1) against (N,) broadcasts to (N, N)",
        "Give the ratios and the advantages the same shape before multiplying, and assert it.",
        objective=broadcast,
        slope=_broadcast_slope,
    ),
}
