"""Which axis of a dump is time. It is the first, unless shapes or numbers show otherwise."""

import math
from collections.abc import Mapping

import numpy as np

from viz_core.algorithms.inputs import Flags, Floats, Ints
from viz_core.checker.read.columns import AFTER_LAST, FLAGS, LARGEST_NUMBER, Columns
from viz_core.checker.read.recursion import Fit, fit, results_of, spread_over
from viz_core.checker.recording import Guess

LEAST_PAIRS = 4
WRONG_AXIS = Guess(
    "time is the first axis, along which your values change less, and your loop runs along the "
    "wrong one",
    "Give next values, or the values with one more row.",
    ("match",),
)
Arrays = Mapping[str, Floats]


def put_time_first(columns: Columns) -> None:
    shape = columns.arrays["reward"].shape
    if len(shape) != 2 or shape[1] < 2:
        return
    whole = {role: array for role, array in columns.arrays.items() if array.shape == shape}
    if (axis := _by_shapes(columns.arrays)) is not None:
        evidence = "The shapes fit only so"
    elif (axis := _by_next_values(whole)) is not None:
        evidence = "Each next value is the value one further along that axis"
    else:
        if "value" in columns.arrays and "value" not in whole:
            return
        axis = _by_results(whole)
        evidence = "Your results follow from their neighbours along that axis only"
        if axis == 1 and _smoother_along_first(whole["value"]):
            columns.guesses.append(WRONG_AXIS)
    if axis == 1:
        columns.arrays.update({role: array.T for role, array in columns.arrays.items()})
        columns.transposed = not columns.transposed
        which = "second" if columns.transposed else "first"
        columns.notes.append(f"The {which} axis is read as time. {evidence}.")


def _by_shapes(arrays: Arrays) -> int | None:
    """One more entry lies along time, and a last value lies across it."""
    rows, width = arrays["reward"].shape
    axes = set()
    for role, array in arrays.items():
        if array.shape == (rows, width):
            continue
        if role in ("value", *FLAGS) and array.shape == (rows + 1, width):
            axes.add(0)
        elif role in ("value", *FLAGS) and array.shape == (rows, width + 1):
            axes.add(1)
        elif array.shape == (rows * width, 1):  # as after Stable-Baselines3's learn()
            axes.add(0)
        elif role in AFTER_LAST and rows != width and array.size in (rows, width):
            axes.add(0 if array.size == width else 1)
    return min(axes, default=None)


def _by_next_values(arrays: Arrays) -> int | None:
    if not {"value", "next_value"} <= arrays.keys():
        return None
    gaps = [_gap(each) for each in (arrays, _turned(arrays))]
    if len(arrays["value"]) == 1:
        gaps[0] = _typical(arrays["next_value"][0], arrays["value"][0])
    for axis in (0, 1):
        if gaps[axis] < 0.02 * gaps[1 - axis]:
            return axis
    return None


def _gap(arrays: Arrays) -> float:
    """How far a next value typically is from the value in the row below."""
    t, env = _ordinary_steps(arrays, 0)
    return _typical(arrays["next_value"][t, env], arrays["value"][t + 1, env])


def _typical(these: Floats, those: Floats) -> float:
    known = (np.abs(these) <= LARGEST_NUMBER) & (np.abs(those) <= LARGEST_NUMBER)
    return (
        float(np.median(np.abs(these[known] - those[known])))
        if known.sum() >= LEAST_PAIRS
        else math.nan
    )


def _by_results(arrays: Arrays) -> int:
    """The second axis must explain the results far better than anything else does."""
    results = results_of(arrays)
    if results is None or "value" not in arrays:
        return 0
    # Copies of one environment need no explaining.
    unlike = np.abs(np.diff(np.nan_to_num(results).clip(-LARGEST_NUMBER, LARGEST_NUMBER))).mean()
    arrays = {**arrays, "result": results}
    # Looking back a step too takes more data, but allows for faults such as a forward loop.
    for back in (0, 1):
        first, alone = _fits(arrays, back)
        second, alone_too = _fits(_turned(arrays), back)
        rivals = [each.error for each in (first, alone, alone_too) if each]
        if second and unlike > second.error and _far_better(second, min(rivals)):
            return 1
        if first and second and _far_better(first, second.error):
            break
    return 0


def _fits(arrays: Arrays, back: int) -> tuple[Fit | None, Fit | None]:
    """With a step's neighbours along the first axis, and with its own numbers alone."""
    t, env = _ordinary_steps(arrays, back)
    rewards, values, results = arrays["reward"], arrays["value"], arrays["result"]
    own = [rewards[t, env], values[t, env]]
    if "next_value" in arrays and np.isfinite(arrays["next_value"][t, env]).sum() > len(t) / 2:
        own.append(arrays["next_value"][t, env])
    others = [results[t + 1, env], values[t + 1, env]]
    if back:
        others += [each[t - 1, env] for each in (results, rewards, values)]
        others.append(rewards[t + 1, env])
    return fit(results[t, env], own + others), fit(results[t, env], own)


def _far_better(this: Fit, error: float) -> bool:
    """The fewer steps there are to spare, the more a good fit may be luck."""
    luck = 6 / this.spare + 2 / math.sqrt(this.spare)
    return math.log(error / this.error) > 0.2 + luck


def _ordinary_steps(arrays: Arrays, back: int) -> tuple[Ints, Ints]:
    """A sample of the steps that have no flag in their row or the next, nor `back` rows beyond."""
    length, width = arrays["reward"].shape
    t, env = np.divmod(spread_over(max(length - 1 - back, 0) * width), width)
    t += back
    flagged: Flags = np.zeros(len(t), bool)
    for role in arrays.keys() & FLAGS:
        for shift in range(-back, 2 + back):
            flagged |= arrays[role][(t + shift).clip(max=length - 1), env] == (role != "not_done")
    return t[~flagged], env[~flagged]


def _turned(arrays: Arrays) -> Arrays:
    return {role: array.T for role, array in arrays.items()}


def _smoother_along_first(values: Floats) -> bool:
    if len(values) < 2:
        return False
    first, second = (np.abs(np.diff(values, axis=axis)).mean() for axis in (0, 1))
    return bool(first < 0.5 * second)
