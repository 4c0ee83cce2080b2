"""The classic ways to get GAE wrong. The lesson shows them, and the checker looks for them.

Each is a small change to the right computation, so that any two can be combined.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.gae import Estimate, Rollout, estimate
from viz_core.algorithms.inputs import Array, Flags, Floats


class Variant(NamedTuple):
    """What some code bootstraps from, where it drops the bootstrap, and where it cuts the trace."""

    next_values: Floats
    drops: Flags
    cuts: Flags
    undiscounted: bool = False
    adds_values: bool = False
    integers: bool = False


Change = Callable[[Rollout, Variant], Variant]


@dataclass(frozen=True)
class Mistake:
    title: str
    does: str
    """Completes "The code ..."."""
    fix: str
    forms: tuple[Change, ...] = ()
    """The ways in which real code has it, the most common first."""


def next_row(array: Array, last: Array) -> Array:
    """Each step's successor in the buffer, whether or not it is of the same episode."""
    return np.concatenate([array[1:], np.broadcast_to(last, array[-1:].shape)])


def _from_rows(rollout: Rollout, variant: Variant) -> Variant:
    return variant._replace(next_values=next_row(rollout.values, variant.next_values[-1]))


def _time_limit_bootstrap(rollout: Rollout, variant: Variant, values: Floats) -> Variant:
    return variant._replace(
        next_values=np.where(rollout.truncated & ~rollout.terminated, values, variant.next_values)
    )


def _from_reset_state(rollout: Rollout, variant: Variant) -> Variant:
    return _time_limit_bootstrap(rollout, variant, _from_rows(rollout, variant).next_values)


def _no_endings(rollout: Rollout, variant: Variant) -> Variant:
    return variant._replace(drops=np.zeros_like(variant.drops), cuts=np.zeros_like(variant.cuts))


def _shifted(
    rollout: Rollout, variant: Variant, *, early: bool, one_flag: bool, rows: bool
) -> Variant:
    def shift(flags: Flags) -> Flags:
        return next_row(flags, False) if early else next_row(flags[::-1], False)[::-1]

    variant = _from_rows(rollout, variant) if rows else variant
    return variant._replace(
        drops=shift(variant.cuts if one_flag else variant.drops), cuts=shift(variant.cuts)
    )


def _stale(rollout: Rollout, variant: Variant) -> Variant:
    return variant._replace(
        next_values=np.concatenate([variant.next_values[:-1], rollout.values[-1:]])
    )


GAE_MISTAKES = {
    "truncation-as-termination": Mistake(
        "A time limit treated as terminal",
        "drops the bootstrap at a time limit",
        "Zero the bootstrap only where terminated. At a time limit, cut the trace but keep "
        "gamma * V(final observation).",
        (lambda rollout, variant: variant._replace(drops=variant.drops | rollout.truncated),),
    ),
    "bootstrap-from-reset": Mistake(
        "Bootstrapping from the reset state",
        "at a time limit, bootstraps from the next episode's first state",
        "Keep the true final observation before the environment resets, and bootstrap from its "
        "value.",
        (_from_reset_state,),
    ),
    "bootstrap-from-current": Mistake(
        "Bootstrapping from the state before",
        "at a time limit, bootstraps from the state before the action",
        "Bootstrap from the value of the observation that the step returned, not of the one it "
        "left.",
        (lambda rollout, variant: _time_limit_bootstrap(rollout, variant, rollout.values),),
    ),
    "bootstrap-after-termination": Mistake(
        "Bootstrapping from a terminal state",
        "bootstraps from a terminal state",
        "Use 0 in place of the next value wherever the step terminated.",
        (lambda rollout, variant: variant._replace(drops=variant.drops & ~rollout.terminated),),
    ),
    "trace-not-cut": Mistake(
        "The trace runs across endings",
        "masks the bootstrap, but lets the recursion run across endings",
        "Carry gamma * lambda * A[t+1] back only where step t is neither terminated nor truncated.",
        (
            lambda rollout, variant: variant._replace(cuts=np.zeros_like(variant.cuts)),
            lambda rollout, variant: variant._replace(cuts=rollout.terminated),
            lambda rollout, variant: variant._replace(cuts=rollout.truncated),
        ),
    ),
    "no-episode-cut": Mistake(
        "Endings ignored",
        "ignores endings altogether",
        "Zero the bootstrap where terminated, and cut the trace where terminated or truncated.",
        (lambda rollout, variant: _no_endings(rollout, _from_rows(rollout, variant)), _no_endings),
    ),
    "done-off-by-one": Mistake(
        "Done flags off by one",
        'confuses "this step ended an episode" with "this step starts one"',
        "If done[t] comes from env.step at step t, mask step t with done[t]. If it marks a first "
        "step, mask step t with done[t+1].",
        tuple(
            partial(_shifted, early=early, one_flag=one_flag, rows=rows)
            for one_flag, rows in ((True, True), (False, False), (True, False), (False, True))
            for early in (True, False)
        ),
    ),
    "stale-last-value": Mistake(
        "A stale last value",
        "bootstraps the last step from its own value",
        "After the last step, run the critic once more, on the observation that the step returned.",
        (_stale,),
    ),
    "delta-without-gamma": Mistake(
        "No γ in the TD error",
        "leaves gamma out of the TD error",
        "Write delta = reward + gamma * next_value - value.",
        (lambda rollout, variant: variant._replace(undiscounted=True),),
    ),
    "returns-not-advantages": Mistake(
        "Returns in place of advantages",
        "hands back advantage plus value",
        "Give the policy loss the advantages; advantage plus value is the critic's target.",
        (lambda rollout, variant: variant._replace(adds_values=True),),
    ),
    "integer-dtype": Mistake(
        "An integer array",
        "stores advantages in an integer array",
        "Allocate the advantages as floats: zeros_like(rewards) copies an integer dtype.",
        (lambda rollout, variant: variant._replace(integers=True),),
    ),
}


def variant_of(rollout: Rollout, changes: Iterable[Change] = ()) -> Variant:
    """Correct GAE, then the changes. An unrecorded terminal value is taken from the next row."""
    next_values = rollout.next_values
    if (unrecorded := rollout.terminated & ~np.isfinite(next_values)).any():
        next_values = np.where(unrecorded, next_row(rollout.values, np.nan), next_values)
    variant = Variant(next_values, rollout.terminated, rollout.terminated | rollout.truncated)
    for change in changes:
        variant = change(rollout, variant)
    return variant


def run_variant(rollout: Rollout, variant: Variant, gamma: float, lambda_: float) -> Estimate:
    """The one real GAE, on inputs arranged so that it computes what the variant would."""
    bootstraps = np.where(variant.drops, 0.0, variant.next_values)
    rewards = rollout.rewards
    if variant.undiscounted:
        rewards = rewards + (1 - gamma) * bootstraps
    never = np.zeros_like(variant.cuts)
    arranged = Rollout(rewards, rollout.values, bootstraps, never, variant.cuts)
    return estimate(arranged, gamma, lambda_)


def variant_terms(
    rollout: Rollout, variant: Variant, gamma: float, lambda_: float
) -> tuple[Floats, Floats]:
    """Each step's TD error and carry. With all steps laid side by side, no recursion runs."""
    flat = variant._replace(**{name: getattr(variant, name)[None] for name in Variant._fields[:3]})
    result = run_variant(rollout.at(None), flat, gamma, lambda_)
    return result.deltas[0], result.carries[0]


def mistaken_gae(
    rollout: Rollout, changes: Iterable[Change], gamma: float, lambda_: float
) -> Floats:
    """The advantages that code with these mistakes hands back."""
    variant = variant_of(rollout, changes)
    variant = variant._replace(next_values=np.nan_to_num(variant.next_values))
    result = run_variant(rollout, variant, gamma, lambda_)
    advantages = result.returns if variant.adds_values else result.advantages
    return np.trunc(advantages) if variant.integers else advantages
