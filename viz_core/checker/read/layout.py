"""Give columns their meaning: which row follows which, where episodes end, and what is unknown."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.gae_formula import next_row
from viz_core.algorithms.inputs import Flags, Floats, Ints
from viz_core.checker.read.bad_masks import take_bad_masks
from viz_core.checker.read.columns import FLAGS, LARGEST_NUMBER, LOG_PROBS, Columns, Limits
from viz_core.checker.read.endings import SEVERAL_EPISODES, endings
from viz_core.checker.read.labels import environments
from viz_core.checker.read.returns import why_not_targets
from viz_core.checker.read.seams import separate_environments
from viz_core.checker.recording import Recording
from viz_core.errors import Refusal

LARGEST_STEP = 10**9
_NUMBERS = ("value", "advantage", "return", "nstep_return", "discount", *LOG_PROBS)
_NEVER_BLANK = ("reward", "value", "t")


def arrange(columns: Columns, limits: Limits) -> Recording:
    if "reward" not in columns.arrays:
        raise Refusal(f"There is no reward column. {' '.join(columns.notes)}")
    for role in list(columns.arrays):
        with columns.reading(role):
            _check_entries(columns, role)
    take_bad_masks(columns)
    separate_environments(columns)
    arrays = columns.arrays
    notes = columns.notes
    in_rows = columns.lines is not None or (
        arrays["reward"].shape[1] == 1 and bool({"env", "t"} & set(arrays))
    )
    if in_rows:
        shape, cells, labels = _order_rows(columns, limits)
    else:
        shape = arrays["reward"].shape
        cells = np.arange(shape[0] * shape[1])
        labels = [str(env) for env in range(shape[1])]

    def grid(column: NDArray[Any]) -> Any:
        if column.size != len(cells):
            return column
        if not in_rows:
            return np.array(column.reshape(shape), order="C")
        placed = np.zeros(shape, column.dtype)
        placed.ravel()[cells] = column.ravel()
        return placed

    grids = {role: grid(array) for role, array in arrays.items() if role not in ("env", "t")}
    present = grid(np.ones(len(cells), bool))
    ending = endings(grids, notes)
    terminated, truncated, ambiguous = (each & present for each in ending[:3])
    if not grids.keys() & FLAGS:
        columns.guesses.append(SEVERAL_EPISODES)
    if "return" in grids and (reason := why_not_targets(grids, present, terminated | truncated)):
        columns.leave_aside("return", reason)
        del grids["return"]
    values = grids.get("value", np.zeros(shape))
    given = np.full(shape, np.nan)
    own = False
    if "next_value" in grids:
        given[-len(grids["next_value"]) :] = grids["next_value"]
        # Code that ignores a next value may leave anything there, as np.empty does.
        given[np.abs(given) > LARGEST_NUMBER] = np.nan
        own = bool(np.isfinite(given[:-1][present[:-1]]).any())
    implied = np.where(terminated | truncated, np.nan, next_row(values, np.nan))
    next_values = np.where(np.isfinite(given), given, implied)
    if "value" in grids and not own:
        notes.append("Each step's next value is taken from the row after it.")

    offsets = _offsets(grid(arrays["t"]) if "t" in arrays else None, present, notes)
    empty = {role for role in grids if np.isnan(arrays[role]).all()}
    notes += [f"Column {columns.names[role][:30]!r} is empty." for role in grids if role in empty]
    renamed = [f"{name[:30]!r} as {role}" for role, name in columns.names.items() if name != role]
    if renamed:
        notes.append(f"Took {', '.join(renamed)}.")
    envs = "1 environment" if shape[1] == 1 else f"{shape[1]:,} environments"
    notes.append(
        f"{len(cells):,} steps in {envs}: "
        f"{terminated.sum():,} {'done' if ambiguous.any() else 'terminated'}, "
        f"{(truncated & ~terminated).sum():,} at a time limit."
    )
    numbers = {role: grids[role] for role in _NUMBERS if role in grids.keys() - empty}
    rollout = Rollout(grids["reward"], values, next_values, terminated, truncated)
    lines = None if columns.lines is None else grid(columns.lines)
    return Recording(
        rollout,
        numbers,
        present,
        ambiguous,
        cells,
        labels,
        offsets,
        lines,
        own,
        empty,
        notes,
        ending.may_end,
        columns.settings,
        columns.guesses,
    )


def _offsets(times: Floats | None, present: Flags, notes: list[str]) -> Ints:
    """Steps go by the file's t if that rises by 1 a row, and otherwise count from 0."""
    if times is not None:
        offsets = times[-1].round() - (len(times) - 1)
        counts = times == np.arange(len(times))[:, None] + offsets
        if (counts & (times >= 0) & (times <= LARGEST_STEP))[present].all():
            return offsets.astype(int)
        notes.append("Its t does not number the steps one by one, so they are counted from 0.")
    return -present.argmax(axis=0)


def _check_entries(columns: Columns, role: str) -> None:
    if role in ("env", "next_value"):
        return
    array = columns.arrays[role]
    blank = np.isnan(array)
    if role in FLAGS:
        wrong = ~blank & (array != 0) & (array != 1)
        rule = "0, 1, true or false"
        # A blank among ones is a way of writing false; among zeros it is a gap.
        if (array == 0).any():
            wrong |= blank
    else:
        wrong = ~(np.abs(array) <= LARGEST_NUMBER)
        rule = "a finite number"
        if role not in _NEVER_BLANK:
            wrong &= ~blank
    if wrong.any():
        index = tuple(int(i) for i in np.argwhere(wrong)[0])
        found = "empty or NaN" if blank[index] else f"{array[index]:.15g}"
        raise Refusal(f"{columns.place(role, index)} is {found}; it must be {rule}.")


def _order_rows(columns: Columns, limits: Limits) -> tuple[tuple[int, int], Ints, list[str]]:
    """The grid's shape, each row's cell in it, and the environments' names."""
    arrays = {role: array.ravel() for role, array in columns.arrays.items()}
    count = len(arrays["reward"])
    labels, envs = environments(columns)
    order = np.argsort(envs, kind="stable")
    if "t" in arrays and (at := _break_in_time(arrays, envs, order)) is not None:
        order = np.lexsort((arrays["t"], envs))
        if _break_in_time(arrays, envs, order, restarts=False) is not None:
            advice = "Is a row missing or repeated?"
            if len(labels) == 1:
                advice += " If there are several environments, add an env column that names them."
            raise Refusal(
                f"{columns.place('t', (at,))}: {arrays['t'][at]:.15g} does not follow the step "
                f"before it. {advice}"
            )
        columns.notes.append(f"The rows are put in the order of {columns.names['t']!r}.")
    lengths = np.bincount(envs)
    shape = int(lengths.max()), len(labels)
    if shape[0] * shape[1] > 4 * limits.rows:
        raise Refusal(
            f"{shape[1]:,} environments of up to {shape[0]:,} steps are past the limit here."
        )
    times = np.empty(count, int)
    times[order] = np.arange(count) - lengths.cumsum()[envs[order]] + shape[0]
    return shape, times * shape[1] + envs, labels


def _break_in_time(
    arrays: dict[str, Any], envs: Ints, order: Ints, restarts: bool = True
) -> int | None:
    """The first row whose t is not one stride on from the last. It may restart with an episode."""
    strides = np.diff(arrays["t"][order])
    same = np.diff(envs[order]) == 0
    onward = strides[same & (strides > 0)]
    fits = ~same | np.isclose(strides, onward.min() if len(onward) else np.nan)
    for role in FLAGS if restarts else ():
        if role in arrays:
            marked = arrays[role][order] == (role != "not_done")
            fits |= (strides <= 0) & (marked[1:] if role == "episode_start" else marked[:-1])
    return None if fits.all() else int(order[fits.argmin() + 1])
