"""Grids of points in space, as the triangles and lines that Plotly draws.

Plotly's own `surface` trace resamples any grid to between 120 and 720 points a side, which is slow
to draw. A mesh is drawn as it is given.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from viz_core.algorithms.inputs import Floats


def _triangles(sheet: Floats) -> Floats:
    """Two for each cell of a grid, without those that cover no ground."""
    a, b, c, d = sheet[:-1, :-1], sheet[:-1, 1:], sheet[1:, 1:], sheet[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)
    sides = triangles[:, 1:, :2] - triangles[:, :1, :2]
    return triangles[sides[:, 0, 0] * sides[:, 1, 1] != sides[:, 0, 1] * sides[:, 1, 0]]


def mesh(sheets: Sequence[Floats]) -> dict[str, Any]:
    """A trace of sheets, each shaped (rows, columns, xyz), coloured by height.

    Light is smoothed over shared corners. Sheets share none, so they meet in a sharp crease.
    """
    points, corners = np.empty((0, 3)), []
    for sheet in sheets:
        repeated = _triangles(sheet).reshape(-1, 3)
        places = repeated[:, 0] + 1j * repeated[:, 1]  # numbers sort much faster than rows
        _, first, index = np.unique(places, return_index=True, return_inverse=True)
        corners.append(len(points) + index.reshape(-1, 3))
        points = np.concatenate([points, repeated[first]])
    x, y, z = points.T
    i, j, k = np.concatenate(corners).T
    return {"type": "mesh3d", "x": x, "y": y, "z": z, "i": i, "j": j, "k": k, "intensity": z}


def lines(paths: Sequence[Floats]) -> dict[str, Any]:
    """A trace of separate lines, each shaped (points, xyz)."""
    gap = np.full((1, 3), np.nan)
    x, y, z = np.concatenate([part for path in paths for part in (path, gap)]).T
    return {"type": "scatter3d", "mode": "lines", "x": x, "y": y, "z": z}
