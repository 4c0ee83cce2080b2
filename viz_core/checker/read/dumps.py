"""Columns from named arrays: an NPZ file, or a mapping in Python."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from viz_core.algorithms import inputs
from viz_core.checker.read.columns import Columns, Limits, assign, plain_name, refuse_rows
from viz_core.checker.read.settings import take_settings
from viz_core.errors import Refusal

_PER_AGENT = ("value", "next_value", "advantage", "return")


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
    if plain_name(names.get("value")) == "statevalue":
        _from_torchrl(columns)
    for role, array in arrays.items():
        arrays[role] = array[..., 0] if array.ndim == 3 and array.shape[-1] == 1 else array
    _share_among_agents(columns)

    reward = arrays["reward"]
    shape = (len(reward), reward.size // len(reward))
    for role, array in arrays.items():
        if array.shape == reward.shape or (shape[1] == 1 and array.size == shape[0]):
            arrays[role] = array.reshape(shape)
        elif array.shape == (reward.size, 1):
            arrays[role] = array.reshape(shape[::-1]).T
            columns.notes.append(
                f"{names[role]!r} was flattened env by env, as after SB3's learn()."
            )
        elif role in ("next_value", "next_done") and array.size == shape[1]:
            arrays[role] = array.reshape(1, -1)
        elif role == "value" and array.shape == (shape[0] + 1, *reward.shape[1:]):
            arrays[role] = array.reshape(-1, shape[1])
        else:
            raise Refusal(
                f"{names[role]!r} has shape {array.shape}, but {names['reward']!r} has "
                f"{reward.shape}."
            )
    if len(values := arrays.get("value", reward)) > shape[0]:
        arrays["value"] = values[:-1]
        arrays.setdefault("next_value", values[-1:])
        names.setdefault("next_value", names["value"])
    _put_time_first(columns)
    return columns


def _numbers(name: str, given: Any, limits: Limits) -> inputs.Floats:
    refuse_rows(getattr(given, "nbytes", 0) // 8, limits)
    array = inputs.numbers(name, given, finite=False)
    refuse_rows(array.size, limits)
    if not array.size:
        raise Refusal(f"{name!r} is empty: at least one step is needed.")
    return array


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
    columns.notes.append("Read as TorchRL's layout, in which time is the last axis.")


def _share_among_agents(columns: Columns) -> None:
    arrays = columns.arrays
    values = arrays.get("value", arrays["reward"])
    if values.ndim == 3:
        for role, array in arrays.items():
            if role not in _PER_AGENT and array.shape == values.shape[:2]:
                arrays[role] = np.broadcast_to(array[..., None], values.shape)
        columns.notes.append("Each agent of each environment is read as an environment of its own.")


def _put_time_first(columns: Columns) -> None:
    """Values that continue along the second axis, and not the first, show a batch-first dump."""
    arrays = columns.arrays
    values = arrays.get("value")
    following = arrays.get("next_value")
    if (
        values is None
        or following is None
        or following.shape != values.shape
        or values.shape[1] < 2
    ):
        return
    across = np.isclose(following[:, :-1], values[:, 1:]).mean()
    if across > 0.5 and np.isclose(following[:-1], values[1:]).sum() < 0.1 * values.size:
        arrays.update({role: array.T for role, array in arrays.items()})
        columns.notes.append("The values run along the second axis, so that is read as time.")
