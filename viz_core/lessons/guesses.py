"""Mark a tour's prediction, as it was typed, against the number on screen."""

import math
from contextlib import suppress

from viz_core.checker.read.cells import number


def read_guess(typed: str) -> list[float] | None:
    """What it may mean: "5,3" is 5.3, but "10,000" is ten or ten thousand. None if no number."""
    readings = []
    for mark in ".,":
        with suppress(ValueError):
            readings.append(number(typed, mark))
    return [reading for reading in readings if math.isfinite(reading)] or None


def is_right(typed: str, shown: str) -> bool:
    """Close enough for mental arithmetic on rounded numbers."""
    answer = number(shown.strip("()"), ".")
    guesses = read_guess(typed) or []
    return any(math.isclose(guess, answer, rel_tol=0.02, abs_tol=0.011) for guess in guesses)
