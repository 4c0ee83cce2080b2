"""pytorch-a2c-ppo-acktr's bad_masks, which are 0 at those endings that are time limits."""

from collections.abc import Mapping

import numpy as np

from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.read.columns import FLAGS, Columns
from viz_core.checker.read.endings import endings
from viz_core.checker.read.recursion import results_of

DROPPED = (
    "Your code drops each step that meets a time limit, by making its own value its target, as "
    "pytorch-a2c-ppo-acktr does. So such a step is read as terminated, with its value as its reward."
)


def take_bad_masks(columns: Columns) -> None:
    arrays = columns.arrays
    if "not_truncated" not in arrays:
        return
    limits = arrays["not_truncated"] == 0
    done = endings(arrays, []).ambiguous
    is_mask = (limits | (arrays["not_truncated"] == 1)).all()
    if len(arrays.keys() & FLAGS) != 1 or not is_mask or not done[limits].all():
        columns.leave_aside("not_truncated", "It does not pick time limits out of a lone mask.")
        return
    del arrays["not_truncated"]
    if limits.any() and _are_dropped(arrays, limits):
        arrays["reward"] = np.where(limits, arrays["value"], arrays["reward"])
        limits = np.zeros_like(limits)
        columns.notes.append(DROPPED)
    arrays["truncated"] = limits.astype(float)


def _are_dropped(arrays: Mapping[str, Floats], limits: Flags) -> bool:
    """Whether these steps have advantage 0. Once centred, they can only show that they are equal."""
    results = results_of(arrays)
    if results is None or "value" not in arrays:
        return False
    if "return" in arrays and (arrays["return"] == arrays["value"])[limits].all():
        return True
    there = results[limits]
    if not there.any():
        return True
    return bool(np.ptp(there) == 0 and abs(results.mean()) < 0.02 * results.std())
