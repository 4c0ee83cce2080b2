"""Turn a rollout into a function's arguments: their shapes, containers and dtypes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.inputs import Array
from viz_core.checker.functions.binding import LISTS, NUMPY, TORCH, converted
from viz_core.checker.functions.gae.conventions import Convention

TENSOR_LISTS = "lists of torch tensors"
MIXED = "NumPy arrays, with the values as torch tensors"
WITHOUT_TORCH = (NUMPY, LISTS)
WITH_TORCH = (TORCH, TENSOR_LISTS, MIXED)


class Layout(NamedTuple):
    axes: tuple[str, ...]

    @property
    def is_batch(self) -> bool:
        return "B" in self.axes

    def shape(self, steps: int, envs: int) -> tuple[int, ...]:
        return tuple({"T": steps, "B": envs, "1": 1}[axis] for axis in self.axes)

    def laid_out(self, array: Array) -> Array:
        """From `(T, B)`."""
        return (array.T if self.axes[0] == "B" else array).reshape(self.shape(*array.shape))

    def __str__(self) -> str:
        return f"({', '.join(self.axes)}{',' if len(self.axes) == 1 else ''})"


LAYOUTS = [Layout(tuple(axes)) for axes in ("T", "TB", "BT", "TB1", "BT1", "T1")]


@dataclass(frozen=True)
class Packing:
    kind: str
    layout: Layout
    reward_type: type
    flag_type: type
    with_time_axis: tuple[str, ...] = ()
    """The roles, of those that follow the last step, that keep a time axis of length 1."""
    may_flatten: bool = True

    def arguments(self, rollout: Rollout, convention: Convention) -> dict[str, Any]:
        """Fresh arrays for each role."""
        rewards = rollout.rewards
        is_whole = self.reward_type is int and (rewards == rewards.round()).all()
        columns = {"reward": rewards.astype(int) if is_whole else rewards, "value": rollout.values}
        rows: dict[str, Array] = {}
        for role, flag in convention.flags.items():
            columns[role] = flag.column(rollout).astype(self.flag_type)
            if role != "truncated":
                rows["next_done"] = flag.endings(rollout)[-1:].astype(self.flag_type)
        rows["next_value"] = rows["last_value"] = rollout.next_values[-1:]
        if convention.extra_row:
            columns["value"] = np.concatenate([rollout.values, rollout.next_values[-1:]])
        if convention.each_step:
            columns[convention.each_step] = rollout.next_values
        return {
            role: self._column(role, columns[role]) if role in columns else self._row(role, row)
            for role, row in (columns | rows).items()
            if role in convention.names
        }

    def time_first(self, array: Array, steps: int, envs: int) -> Array | None:
        """A result as `(T, B)`, from this layout with or without axes of 1, or flattened."""
        shapes = [tuple(size for size in self.layout.shape(steps, envs) if size > 1)]
        if self.may_flatten:
            shapes.append((steps * envs,))
        if array.squeeze().shape not in shapes:
            return None
        if self.layout.axes[0] == "B":
            return array.reshape(envs, steps).T
        return array.reshape(steps, envs)

    def _column(self, role: str, column: Array) -> Any:
        array = self._converted(role, self.layout.laid_out(column))
        return list(array) if self.kind in (LISTS, TENSOR_LISTS) else array

    def _row(self, role: str, row: Array) -> Any:
        if role in self.with_time_axis:
            return self._column(role, row)
        array = self.layout.laid_out(row).squeeze(self.layout.axes.index("T"))
        packed = self._converted(role, array)
        return packed[()] if isinstance(packed, np.ndarray) else packed

    def _converted(self, role: str, array: Array) -> Any:
        if self.kind in (TORCH, TENSOR_LISTS) or (self.kind == MIXED and role.endswith("value")):
            return converted(array, TORCH)
        # A list of a batch's steps holds an array for each.
        is_plain = self.kind == LISTS and len(self.layout.axes) == 1
        return converted(array, LISTS if is_plain else NUMPY)

    def __str__(self) -> str:
        return f"{self.kind} of shape {self.layout}"


def packings(kind: str, layout: Layout, convention: Convention) -> Iterator[Packing]:
    """The dtypes and shapes to try in turn, until the function runs.

    Integer rewards come first, to reveal `zeros_like(rewards)`. Tensors of rewards are never
    integers, since code on tensors allocates them as floats.
    """
    reward_types = [int, float] if kind in WITHOUT_TORCH else [float]
    is_mask = any(flag.inverted for flag in convention.flags.values())
    flag_types = [float, bool, int] if is_mask else [bool, float, int]
    time_axes: list[tuple[str, ...]] = [()]
    if convention.names.keys() & {"next_value", "last_value"} - {convention.each_step}:
        time_axes.append(("next_value", "last_value"))
    if "next_done" in convention.names:
        time_axes.append(("next_value", "last_value", "next_done"))
    for with_time_axis, flag_type, reward_type in product(time_axes, flag_types, reward_types):
        yield Packing(kind, layout, reward_type, flag_type, with_time_axis)
