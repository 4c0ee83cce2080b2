"""Change some steps of a rollout, to see which of a function's results depend on them."""

import numpy as np

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.functions.gae.reading import Run, Unusable


def respects_time(run: Run) -> bool:
    """Whether early steps have no effect on late results. If they have, the function runs on a
    batch only by accident, as when `np.append` flattens it."""
    half = len(run.rollout.rewards) // 2
    return _is_unmoved(run, np.s_[:half], np.s_[half:])


def looks_ahead(run: Run) -> bool:
    """Whether late steps have an effect on early results."""
    half = len(run.rollout.rewards) // 2
    return not _is_unmoved(run, np.s_[half + 2 :], np.s_[:half])


def skips_masked_steps(run: Run) -> bool:
    """Whether its mask is for padding: where that is 0, neither reward nor value has any effect."""
    rollout = run.rollout
    mask = run.reading.convention.flags.get("mask")
    if mask is None or not (run.is_finite and mask.endings(rollout).any()):
        return False
    altered = _altered(run, mask.endings(rollout))
    altered = rollout._replace(rewards=altered.rewards, values=altered.values)
    pairs = _pairs(run, altered, np.s_[:])
    return any(np.ptp(one) > 0 and np.array_equal(one, other) for one, other in pairs)


def _altered(run: Run, steps: slice | Flags) -> Rollout:
    altered = Rollout._make(array.copy() for array in run.rollout)
    for numbers in altered.rewards, altered.values, altered.next_values:
        numbers[steps] *= -1
    for flags in altered.terminated, altered.truncated:
        flags[steps] ^= True
    return altered


def _pairs(run: Run, altered: Rollout, steps: slice) -> list[tuple[Floats, Floats]]:
    """Each result at those steps, before and after the change. Empty if the function then fails."""
    try:
        again = run.reading.run_on(altered, run.settings, run.width)
    except Unusable:
        return []
    return [(array[steps], again.results[key][steps]) for key, array in run.results.items()]


def _is_unmoved(run: Run, changed: slice, watched: slice) -> bool:
    """Up to normalising."""
    pairs = _pairs(run, _altered(run, changed), watched)
    with np.errstate(all="ignore"):
        return bool(pairs) and all(
            (one == other).all() or np.corrcoef(one.ravel(), other.ravel())[0, 1] > 1 - 1e-8
            for one, other in pairs
        )
