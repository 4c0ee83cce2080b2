"""Columns from named arrays: an NPZ file, or a mapping in Python."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from viz_core.algorithms import inputs
from viz_core.checker.read.axes import put_time_first
from viz_core.checker.read.columns import (
    AFTER_LAST,
    FLAGS,
    LOG_PROBS,
    Columns,
    Limits,
    assign,
    plain_name,
    refuse_rows,
)
from viz_core.checker.read.settings import take_settings
from viz_core.checker.recording import Guess
from viz_core.errors import Refusal

_PER_AGENT = ("value", "next_value", "advantage", "return", *LOG_PROBS)
_ONE_MORE_FLAG = (*FLAGS, "not_truncated")
_MAY_HAVE_ONE_MORE = ("value", "advantage", "return", *_ONE_MORE_FLAG)
PADDED_FLAGS = Guess(
    "the last row of your flags is only padding", "If so, leave it out.", ("done-off-by-one",)
)


def from_arrays(source: Any, keys: Iterable[str], limits: Limits) -> Columns:
    """Every array comes out `(T, B)`; one that belongs after the last row, `(1, B)`."""
    columns = assign(keys)
    arrays = columns.arrays
    names = columns.names
    if "reward" not in names:
        raise Refusal("There is no array named reward or rewards.")
    for role, name in list(names.items()):
        with columns.reading(role):
            arrays[role] = _numbers(name, source[name], limits)
    inputs.steps(names["reward"], arrays["reward"])
    take_settings(columns)
    _sum_over_actions(columns)
    if plain_name(names.get("value")) == "statevalue":
        _from_torchrl(columns)
    for role, array in arrays.items():
        arrays[role] = array[..., 0] if array.ndim == 3 and array.shape[-1] == 1 else array
    _share_among_agents(columns)
    put_time_first(columns)
    shape = arrays["reward"].shape
    for role in list(arrays):
        with columns.reading(role):
            arrays[role] = _as_grid(columns, role, shape)
    _place_last_rows(columns)
    return columns


def _numbers(name: str, given: Any, limits: Limits) -> inputs.Floats:
    refuse_rows(getattr(given, "nbytes", 0) // 8, limits)
    array = inputs.numbers(name, given, finite=False)
    refuse_rows(array.size, limits)
    if not array.size:
        raise Refusal(f"{name!r} is empty: at least one step is needed.")
    return array


def _sum_over_actions(columns: Columns) -> None:
    """Log-probabilities may come with one entry for each dimension of the action."""
    arrays = columns.arrays
    steps = arrays.get("value", arrays["reward"]).shape
    for role in arrays.keys() & LOG_PROBS:
        if (
            arrays[role].shape[:-1] in (steps, arrays["reward"].shape)
            and arrays[role].shape != steps
        ):
            arrays[role] = arrays[role].sum(axis=-1)


def _from_torchrl(columns: Columns) -> None:
    """TorchRL keeps time last, before a feature axis of 1, and a step's outcome under `next`."""
    arrays = columns.arrays
    names = columns.names
    if "next_done" in arrays:
        arrays["done"] = arrays.pop("next_done")
        names["done"] = names.pop("next_done")
    for role, array in arrays.items():
        array = array[..., 0] if array.ndim > 1 and array.shape[-1] == 1 else array
        arrays[role] = array.reshape(-1, array.shape[-1]).T if array.ndim else array
    columns.transposed = True
    columns.notes.append("Read as TorchRL's layout, in which time is the last axis.")


def _share_among_agents(columns: Columns) -> None:
    arrays = columns.arrays
    values = arrays.get("value", arrays["reward"])
    if values.ndim == 3:
        for role, array in arrays.items():
            if role not in _PER_AGENT and array.shape == values.shape[:2]:
                arrays[role] = np.broadcast_to(array[..., None], values.shape)
        columns.notes.append("Each agent of each environment is read as an environment of its own.")


def _as_grid(columns: Columns, role: str, shape: tuple[int, ...]) -> inputs.Floats:
    """`shape` is the rewards'."""
    array = columns.arrays[role]
    name = columns.names[role]
    length = shape[0]
    width = math.prod(shape[1:])
    if array.shape == shape or (width == 1 and array.size == length):
        return array.reshape(length, width)
    if array.shape == (length * width, 1):
        columns.notes.append(f"{name!r} was flattened env by env, as after SB3's learn().")
        return array.reshape(width, length).T
    if role in AFTER_LAST and array.size == width:
        return array.reshape(1, width)
    one_more = array.shape == (length + 1, *shape[1:]) or (width == 1 and array.size == length + 1)
    if role in _MAY_HAVE_ONE_MORE and one_more:
        return array.reshape(-1, width)
    order = slice(None, None, -1 if columns.transposed else 1)
    raise Refusal(
        f"{name!r} has shape {array.shape[order]}, but {columns.names['reward']!r} has "
        f"{shape[order]}."
    )


def _place_last_rows(columns: Columns) -> None:
    """An array with one more row has an entry for each state, and so one after the last step."""
    arrays = columns.arrays
    names = columns.names
    longer = {role: array for role, array in arrays.items() if len(array) > len(arrays["reward"])}
    arrays.update({role: array[:-1] for role, array in longer.items()})
    if "value" in longer and "next_value" not in arrays:
        last = longer["value"][-1:]
        # Without GAE, pytorch-a2c-ppo-acktr leaves that row 0 and has the bootstrap in its returns.
        source = "return" if "return" in longer and not last.any() else "value"
        arrays["next_value"] = longer[source][-1:]
        names["next_value"] = names[source]
    mark_starts = ("episode_start", "done") if "next_done" in arrays else ("episode_start",)
    if "episode_start" in longer and "next_done" not in arrays:
        arrays["next_done"] = longer["episode_start"][-1:]
        names["next_done"] = names["episode_start"]
    if shifted := [role for role in longer if role in _ONE_MORE_FLAG and role not in mark_starts]:
        arrays.update({role: longer[role][1:] for role in shifted})
        listed = " and ".join(repr(names[role]) for role in shifted)
        columns.notes.append(f"With one more row, row t + 1 of {listed} is read as step t's end.")
        columns.guesses.append(PADDED_FLAGS)
