"""Find the arrays in whatever a function hands back."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from array_api_compat import is_torch_array

from viz_core.algorithms import inputs
from viz_core.algorithms.inputs import Floats
from viz_core.checker.functions.gae.claims import quantities_in, quantity_in
from viz_core.errors import Refusal

Results = dict[str | int, Floats]
"""Each `(T, B)` array, by the quantity that its label names, or else by its place."""


def arrays_in(result: Any, time_first: Callable[[Floats], Floats | None]) -> Results:
    """`time_first` gives an array as `(T, B)`, or None if it has not one number for each step."""

    def steps_in(part: Any) -> Floats | None:
        try:
            return time_first(_numbers(part))
        except (Refusal, ValueError):
            return None

    if isinstance(result, Iterator):
        result = list(result)
    if (whole := steps_in(result)) is not None:
        return {0: whole}
    parts = _parts(result)
    labelled: Results = {}
    # The shortest label wins, so that `advantages` does against `normalised_advantages`.
    for label in sorted(parts, key=len):
        if (quantity := quantity_in(label)) and quantity not in labelled:
            if (array := steps_in(parts[label])) is None:
                return {}
            labelled[quantity] = array
    if labelled:
        return labelled
    found: list[Floats] = []
    for part in parts.values():
        if (array := steps_in(part)) is not None:
            found.append(array)
        elif _is_array(part):
            return {}
    return dict(enumerate(found))


def _parts(result: Any) -> dict[str, Any]:
    if isinstance(result, Mapping):
        return {str(key): part for key, part in result.items()}
    if hasattr(result, "_asdict"):
        return result._asdict()
    if is_dataclass(result):
        return {field.name: getattr(result, field.name) for field in fields(result)}
    if isinstance(result, SimpleNamespace) or quantities_in(*getattr(result, "__dict__", ())):
        return vars(result)
    is_few = _is_array(result) and len(result) <= 4
    if isinstance(result, tuple) or is_few:
        return {str(place): part for place, part in enumerate(result)}
    return {}


def _is_array(part: Any) -> bool:
    return isinstance(part, list | deque) or getattr(part, "ndim", 0) > 0


def _numbers(part: Any) -> Floats:
    """A copy, since the function may fill the same array again."""
    is_sequence = isinstance(part, list | tuple | deque)
    if is_sequence and any(is_torch_array(item) or _is_array(item) for item in part):
        return np.array([_numbers(item).squeeze() for item in part])
    return inputs.numbers("the result", part, finite=False).copy()
