"""The clipped objective, or its gradient, as Plotly surfaces: one for each sign of the advantage.

`figure` holds the heights on a plain grid, which is saved as CSV and drawn as maps without WebGL.
`meshes` holds the surfaces, whose points follow the fold.
"""

from typing import Any

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.objectives import clip_terms
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.mesh import lines, mesh
from viz_core.lessons.clip.objective import slope
from viz_core.settings import Settings, choice, slider


class SurfaceSettings(Settings):
    epsilon: float = slider(0.2, "Clip ε", 0, 1, 0.01)
    over: str = choice(
        "ratio", "Over", {"ratio": "Ratio × advantage", "probability": "Old × new probability"}
    )
    height: str = choice("objective", "Height", {"objective": "Objective", "gradient": "Gradient"})


RAREST = 0.1
CLIFF = 1e-4
"""The gradient jumps at the fold, so the surface has points on the fold and this far past it."""
RATIOS = np.arange(21) / 10
NEW_PROBABILITIES = np.arange(10, 101, 5) / 100
OLD_PROBABILITIES = np.r_[10:20, 20:30:2, 30:101:5] / 100
"""Closer together for rare actions, where the surfaces bend most."""
SLICES = {"ratio": [0.5, 1, 1.5, 2], "probability": [0.2, 0.4, 0.6, 0.8, 1]}
COLOURS = [[0, "#1f4fb8"], [0.3, "#6aa5e8"], [0.5, "#ece7dc"], [0.7, "#f29a5c"], [1, "#c42020"]]
INK = "#40445a"
LIGHTING = {"ambient": 0.85, "diffuse": 0.45, "specular": 0.05}
CAPTIONS = {
    ("ratio", "objective"): "The height is the objective for one of the agent's actions, and each "
    "dark line across it is a curve of the first tab. A larger advantage makes it steeper, but the "
    "fold stays at 1 + ε or 1 − ε. Drag to turn it; on a touch screen, tap it first.",
    ("ratio", "gradient"): "The height is how hard training pushes an action's ratio. That is the "
    "advantage itself, and it drops to exactly 0 past the fold.",
    ("probability", "objective"): "The band is a wedge: the rarer an action was, the less its "
    "probability can change before the fold. For a bad action made likelier, no fold limits the "
    "loss.",
    ("probability", "gradient"): "The gradient with respect to the new probability is A divided by "
    "the old one, so rare actions pull hardest, and it is exactly 0 past the fold.",
}


def _caption(settings: SurfaceSettings) -> str:
    match settings.over, settings.height, settings.epsilon:
        case "ratio", "objective", 1:
            return (
                "With ε = 1 the band covers every ratio from 0 to 2, so nothing here is clipped: "
                "the height is the ratio times the advantage."
            )
        case "ratio", "gradient", 1:
            return (
                "With ε = 1 the band covers every ratio from 0 to 2, so the gradient with respect "
                "to the ratio is the advantage itself, everywhere."
            )
        case "probability", "objective", 0:
            return (
                "With ε = 0 the fold is the diagonal, so no move in the right direction gains "
                "anything. For a bad action made likelier, no fold limits the loss."
            )
    caption = CAPTIONS[settings.over, settings.height]
    if settings.over == "probability" and 1 - settings.epsilon <= RAREST:
        caption += " With so wide a band, the bad action's fold is off the chart."
    return caption


def _height(settings: SurfaceSettings, sign: int, x: Floats, y: Floats) -> Floats:
    if settings.over == "ratio":
        ratio, advantage, ratio_per_x = x, y, np.ones(1)
    else:
        ratio, advantage, ratio_per_x = x / y, np.array(float(sign)), 1 / y
    if settings.height == "gradient":
        return slope(ratio, advantage, settings.epsilon) * ratio_per_x
    return clip_terms(ratio, advantage, settings.epsilon).objective


def _fold(settings: SurfaceSettings, sign: int) -> Floats:
    """The ratios on the fold and just past it, the smaller first."""
    return np.sort(1 + sign * (settings.epsilon + np.array([0, CLIFF]))).round(12)


def grid(settings: SurfaceSettings, sign: int) -> tuple[Floats, Floats, Floats]:
    """x, y and the height at each (y, x), for the flat maps and the CSV."""
    if settings.over == "ratio":
        x = np.union1d(RATIOS, _fold(settings, sign).clip(0, 2))
        y = sign * np.linspace(0, 2, 11)[::sign]
    else:
        x = y = np.linspace(RAREST, 1, 46)
    return x, y, _height(settings, sign, x[None], y[:, None])


def _sheets(settings: SurfaceSettings, sign: int) -> list[Floats]:
    """The surface left of the fold, across it and right of it, each shaped (rows, columns, xyz)."""
    ratios = _fold(settings, sign)
    if settings.over == "ratio":
        columns = RATIOS
        rows = sign * np.linspace(0, 2, 9)[::sign]
        fold = np.tile(ratios, (len(rows), 1))
    else:
        columns = NEW_PROBABILITIES
        # The fold runs aslant, so it needs rows of its own where it leaves the chart.
        exits = columns[-1 if sign > 0 else 0] / ratios[ratios > 0]
        rows = np.union1d(OLD_PROBABILITIES, exits.clip(RAREST, 1))
        fold = np.outer(rows, ratios)
    fold = fold.clip(columns[0], columns[-1])
    left = np.minimum(columns, fold[:, :1])
    right = np.maximum(columns, fold[:, 1:])
    y = rows[:, None]
    return [
        np.stack(np.broadcast_arrays(x, y, _height(settings, sign, x, y)), axis=-1)
        for x in (left, fold, right)
    ]


def _box(settings: SurfaceSettings, sign: int) -> Floats:
    """The least and greatest x, y and z at any ε, so that axes and colours stay as ε moves."""
    extremes = [grid(settings.model_copy(update={"epsilon": epsilon}), sign) for epsilon in (0, 1)]
    axes = [np.concatenate(values, axis=None) for values in zip(*extremes, strict=True)]
    return np.array([[axis.min() for axis in axes], [axis.max() for axis in axes]])


def _map(settings: SurfaceSettings, sign: int, name: str, box: Floats) -> dict[str, Any]:
    """The two maps have different scales, so each has a colour bar, one above the other."""
    x, y, z = grid(settings, sign)
    reach = np.abs(box[:, 2]).max()
    bar = {"title": {"text": name}, "len": 0.5, "y": 0.5 + sign / 4, "thickness": 14}
    colours = {"colorscale": COLOURS, "zmin": -reach, "zmax": reach, "colorbar": bar}
    return {"type": "heatmap", "x": x, "y": y, "z": z, **colours}


def _traces(settings: SurfaceSettings, sign: int, box: Floats) -> list[dict[str, Any]]:
    """The surface, and lines along its fold and along some slices."""
    left, fold, right = _sheets(settings, sign)
    rows = np.concatenate([left, fold, right], axis=1)
    slices = rows[np.isin(np.abs(rows[:, 0, 1]), SLICES[settings.over])]
    on_the_chart = fold[fold[:, 0, 0] < fold[:, 1, 0]]
    # Plotly rebuilds its axes whenever the data's extent changes, which is slow.
    # A line of one point is invisible, so one in each corner of the box holds the extent fixed.
    corners = box[:, None]
    paths = [*slices, on_the_chart[:, 0], on_the_chart[:, 1], *corners]
    reach = np.abs(box[:, 2]).max()
    colours = {"colorscale": COLOURS, "cmin": -reach, "cmax": reach, "showscale": False}
    return [
        {**mesh([left, fold, right]), **colours, "lighting": LIGHTING},
        {**lines(paths), "line": {"color": INK, "width": 3}, "showlegend": False},
    ]


def _scene(titles: tuple[str, ...], box: Floats) -> dict[str, Any]:
    scene: dict[str, Any] = {
        "aspectmode": "manual",
        "aspectratio": {"x": 1.15, "y": 1, "z": 0.75},
        "camera": {"eye": {"x": 0.66, "y": -1.9, "z": 0.9}, "center": {"x": 0, "y": 0, "z": -0.28}},
    }
    for axis, title, (low, high) in zip("xyz", titles, box.T, strict=True):
        margin = (high - low) / 32
        scene[f"{axis}axis"] = {
            "title": {"text": title},
            "range": [low - margin, high + margin],
            "nticks": 5,
            "tickfont": {"size": 15},
            "showbackground": False,
            "spikesides": False,
            "spikethickness": 1,
        }
    scene["xaxis"]["labelalias"] = {"0": " "}  # it would overlap the lowest height's label
    return scene


def surfaces(settings: SurfaceSettings) -> Figure:
    if settings.over == "ratio":
        across, along, names = "ratio ρ", "advantage A", ("A > 0", "A < 0")
    else:
        across, along, names = "new probability", "old probability", ("A = +1", "A = −1")
    readout = (
        f"{across} %{{x:.2f}}<br>{along} %{{y:.2f}}<br>{settings.height} %{{z:.3f}}<extra></extra>"
    )
    maps, meshes, layout = [], [], {}
    for sign, scene, name in zip((1, -1), ("scene", "scene2"), names, strict=True):
        title = f"{'Good' if sign > 0 else 'Bad'} action, {name}"
        labels = {"name": title, "hovertemplate": readout, "hoverlabel": {"bgcolor": INK}}
        box = _box(settings, sign)
        maps.append({**_map(settings, sign, name, box), **labels})
        meshes += [{**trace, **labels, "scene": scene} for trace in _traces(settings, sign, box)]
        layout[scene] = _scene((across, along, settings.height), box)
    if (settings.over, settings.height) == ("probability", "objective"):
        # Seen from the other side, the good action's plateau would hide its slope.
        layout["scene"]["yaxis"]["range"].reverse()
    return Figure(
        "surfaces",
        f"Surfaces of the clipped {settings.height} over {across} and {along}",
        "surface",
        {"figure": {"data": maps, "layout": layout}, "meshes": meshes},
        [Frame(_caption(settings))],
    )
