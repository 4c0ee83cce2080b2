"""Turn callers' lists, arrays and tensors into checked NumPy arrays, without changing them."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from array_api_compat import is_torch_array
from numpy.typing import NDArray

from viz_core.errors import Refusal

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Ints = NDArray[np.integer[Any]]
Array = Any
"""A NumPy array or a torch tensor, in functions that serve both."""


def _without_tensors(given: Any) -> Any:
    """NumPy takes neither bfloat16 nor a tensor that needs gradients, alone or in a list."""
    if is_torch_array(given):
        given = given.detach()
        return (given.double() if given.is_floating_point() else given).numpy(force=True)
    if (
        isinstance(given, list | tuple)
        and given
        and any(map(is_torch_array, (given[0], given[-1])))
    ):
        return [_without_tensors(each) for each in given]
    return given


def _array(name: str, given: Any) -> NDArray[Any]:
    try:
        array = np.asarray(_without_tensors(given))
    except (ValueError, TypeError, RuntimeError) as error:
        raise Refusal(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise Refusal(f"{name} must hold only real numbers, but it holds {array.dtype.name}")
    return array


def refuse(name: str, array: NDArray[Any], wrong: Array, rule: str) -> None:
    """Raise at the first wrong entry, if there is one."""
    if wrong.any():
        index = np.unravel_index(wrong.argmax(), wrong.shape)
        place = f"[{', '.join(map(str, index))}]" if index else ""
        raise Refusal(f"{name} must be {rule}, but {name}{place} is {array[index]}")


def numbers(name: str, given: Any, *, finite: bool = True) -> Floats:
    array = _array(name, given).astype(np.float64, copy=False)
    if finite:
        refuse(name, array, ~np.isfinite(array), "finite")
    return array


def flags(name: str, given: Any) -> Flags:
    array = _array(name, given)
    if array.dtype != np.bool_:
        refuse(name, array, (array != 0) & (array != 1), "true or false (1 or 0)")
    return array.astype(np.bool_, copy=False)


def steps(name: str, array: NDArray[Any]) -> None:
    if array.ndim == 0:
        raise Refusal(f"{name} must have a time axis, but it is a single number")
    if array.size == 0:
        raise Refusal(f"{name} is empty: at least one step is needed")


def same_shape(name: str, array: NDArray[Any], other: str, like: NDArray[Any]) -> None:
    if array.shape != like.shape:
        raise Refusal(f"{name} has shape {array.shape}, but {other} has shape {like.shape}")


def number(name: str, given: Any, low: float = -math.inf, high: float = math.inf) -> float:
    try:
        value = math.nan if isinstance(given, str | bytes) else float(given)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        value = math.nan
    if math.isfinite(value) and low <= value <= high:
        return value
    if math.isfinite(high):
        raise Refusal(f"{name} must be a number between {low:g} and {high:g}, not {given!r}")
    floor = f" of at least {low:g}" if math.isfinite(low) else ""
    raise Refusal(f"{name} must be a finite number{floor}, not {given!r}")


def whole(name: str, given: Any, low: int, high: float = math.inf) -> int:
    if (
        isinstance(given, int | Integral)
        and not isinstance(given, bool)
        and low <= int(given) <= high
    ):
        return int(given)
    span = f"from {low} to {high}" if math.isfinite(high) else f"of at least {low}"
    raise Refusal(f"{name} must be a whole number {span}, not {given!r}")
