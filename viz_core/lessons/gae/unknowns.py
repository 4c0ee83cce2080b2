"""A next value may be unknown. Then so is every number that needs it, and no other."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from viz_core.algorithms.gae import Rollout, sum_backwards
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.numerals import DIGITS, num, true_sum

UNKNOWN = "?"
"""How an unknown number is typed in a table, and shown. In arrays it is NaN."""


def lacking(rollout: Rollout) -> Flags:
    """The steps that bootstrap from an unknown next value."""
    return np.isnan(rollout.next_values) & ~rollout.terminated


def filled(rollout: Rollout, value: float = 0.0) -> Rollout:
    return rollout._replace(next_values=np.where(lacking(rollout), value, rollout.next_values))


def weight_of(marked: Flags, carries: Floats, after: bool = False) -> Floats:
    """How much the marked steps, and the one `after` the last, count in each step's advantage."""
    return sum_backwards(marked.astype(float), carries, float(after))


@lru_cache(4096)  # a figure repeats most of its numbers
def shown(value: float, digits: int = DIGITS) -> str:
    return UNKNOWN if math.isnan(value) else num(value, digits)


def shown_sum(
    rule: Callable[..., float], result: float, *operands: float | str, digits: int = DIGITS
) -> list[str]:
    """`true_sum`, where some of the numbers may be unknown."""
    if math.isnan(result):
        texts = [each if isinstance(each, str) else shown(each) for each in operands]
        return [*texts, UNKNOWN]
    if "0" not in operands:
        return true_sum(rule, result, *operands, digits=digits)
    # A known result can have an unknown operand only if a setting of 0 multiplies that.
    unknown = [i for i, each in enumerate(operands) if isinstance(each, float) and math.isnan(each)]
    known = [0.0 if i in unknown else each for i, each in enumerate(operands)]
    texts = true_sum(rule, result, *known, digits=digits)
    return [UNKNOWN if i in unknown else text for i, text in enumerate(texts)]
