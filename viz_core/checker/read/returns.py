"""A column named return is the critic's target in some files, and a log of episodes in others."""

from collections.abc import Mapping

import numpy as np

from viz_core.algorithms.inputs import Flags, Floats


def why_not_targets(grids: Mapping[str, Floats], present: Flags, ended: Flags) -> str | None:
    """Why the returns are left aside; None if they are to be checked."""
    returns = grids["return"]
    blank = np.isnan(returns) & present
    if blank.sum() > present.sum() / 2:
        return "It is blank in most rows."
    # Where the returns are all that there is to check, any that could be targets are checked.
    if "advantage" not in grids or np.isnan(grids["advantage"][present]).all():
        return None
    if blank.any() and not np.isnan(grids["advantage"][blank]).all():
        return "It is blank in some rows that have an advantage."
    inside = present[:-1] & ~ended[:-1] & ~ended[1:]
    if not inside.any() or np.allclose(returns, grids["advantage"] + grids["value"]):
        return None
    changes = np.diff(returns, axis=0)[inside]
    if not changes.any():
        return "It changes only where an episode ends, as a logged episode return does."
    for rewards in (grids["reward"][1:][inside], grids["reward"][:-1][inside]):
        if np.abs(changes - rewards).sum() <= 0.01 * np.abs(rewards).sum():
            return "It is the sum of the episode's rewards so far."
    return None
