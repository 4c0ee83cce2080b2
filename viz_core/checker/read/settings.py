"""The gamma, lambda and n that a file carries, as single numbers or as constant columns."""

import numpy as np

from viz_core.algorithms import inputs
from viz_core.algorithms.inputs import Floats
from viz_core.checker.read.columns import SETTINGS, Columns
from viz_core.checker.recording import LONGEST_WINDOW
from viz_core.errors import Refusal
from viz_core.numerals import exact


def take_settings(columns: Columns) -> None:
    """Move them from the arrays to the settings."""
    for role in SETTINGS:
        if role in columns.arrays:
            with columns.reading(role):
                columns.settings[role] = _setting(role, columns.arrays.pop(role))
                del columns.names[role]
    if columns.settings:
        listed = ", ".join(f"{name} {exact(value)}" for name, value in columns.settings.items())
        columns.notes.append(f"The file gives {listed}.")


def _setting(role: str, column: Floats) -> float:
    filled = column[~np.isnan(column)]
    if not len(filled) or (filled != filled[0]).any():
        raise Refusal("It does not hold one number throughout.")
    value = float(filled[0])
    if role == "n":
        return inputs.whole(role, int(value) if value.is_integer() else value, 1, LONGEST_WINDOW)
    single = np.float32(inputs.number(role, value, 0, 1))
    # In float32, 0.99 is 0.9900000095.
    return float(str(single)) if float(single) == value else value
