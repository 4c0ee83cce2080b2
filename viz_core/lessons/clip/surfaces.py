"""The clipped objective, or its gradient, as Plotly surfaces: one for each sign of the advantage."""

from typing import Any

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.objectives import clip_terms
from viz_core.figures.figure import Figure, Frame
from viz_core.lessons.clip.objective import slope
from viz_core.settings import Settings, choice, slider


class SurfaceSettings(Settings):
    epsilon: float = slider(0.2, "Clip ε", 0, 1, 0.01)
    over: str = choice(
        "ratio", "Over", {"ratio": "Ratio × advantage", "probability": "Old × new probability"}
    )
    height: str = choice("objective", "Height", {"objective": "Objective", "gradient": "Gradient"})


RAREST = 0.1
COLOURS = [[0, "#1f4fb8"], [0.3, "#6aa5e8"], [0.5, "#ece7dc"], [0.7, "#f29a5c"], [1, "#c42020"]]
CAPTIONS = {
    ("ratio", "objective"): "Each slice at one advantage is the curve from the first tab: the "
    "advantage scales its height, but the fold stays at 1 + ε or 1 − ε.",
    ("ratio", "gradient"): "The gradient with respect to the ratio is the advantage itself, and "
    "drops to exactly 0 past the fold.",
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


def grid(settings: SurfaceSettings, sign: int) -> tuple[Floats, Floats, Floats]:
    """x, y and the height at each (y, x)."""
    epsilon, gradient = settings.epsilon, settings.height == "gradient"
    if settings.over == "ratio":
        edges = np.add.outer([1 - epsilon, 1 + epsilon], [-1e-4, 1e-4]).ravel().clip(0, 2)
        x, y = (
            np.sort(np.append(np.linspace(0, 2, 21), edges)),
            sign * np.linspace(0, 2, 11)[::sign],
        )
        ratio, advantage, per_x = x[None], y[:, None], np.ones(1)
    else:
        x = y = np.linspace(RAREST, 1, 46)
        ratio, advantage, per_x = x[None] / y[:, None], np.array(float(sign)), 1 / y[:, None]
    if gradient:
        return x, y, slope(ratio, advantage, epsilon) * per_x
    return x, y, clip_terms(ratio, advantage, epsilon).objective


def surfaces(settings: SurfaceSettings) -> Figure:
    by_ratio = settings.over == "ratio"
    titles = ("ratio ρ", "advantage A") if by_ratio else ("new probability", "old probability")
    traces, layout = [], {}
    for sign, scene in ((1, "scene"), (-1, "scene2")):
        x, y, z = grid(settings, sign)
        name = (
            f"A {'>' if sign > 0 else '<'} 0" if by_ratio else f"A = {'+1' if sign > 0 else '−1'}"
        )
        reach = float(np.abs(z).max())
        traces.append(
            {
                "type": "surface",
                "name": name,
                "scene": scene,
                "x": x,
                "y": y,
                "z": z,
                "colorscale": COLOURS,
                "cmin": -reach,
                "cmax": reach,
                "showscale": False,
                "contours": {"y": {"show": True, "color": "#555a70", "width": 1}},
                "lighting": {"ambient": 0.85, "diffuse": 0.45, "specular": 0.05},
                "hovertemplate": f"{titles[0]} %{{x:.2f}}<br>{titles[1]} %{{y:.2f}}<br>"
                f"{settings.height} %{{z:.3f}}<extra></extra>",
            }
        )
        axes: dict[str, Any] = {
            f"{axis}axis": {"title": {"text": title}, "nticks": 5, "showbackground": False}
            for axis, title in zip("xyz", (*titles, settings.height), strict=True)
        }
        camera = {"eye": {"x": 0.68, "y": -2, "z": 0.6}, "center": {"x": 0, "y": 0, "z": -0.28}}
        shape = {"aspectmode": "manual", "aspectratio": {"x": 1.15, "y": 1, "z": 0.75}}
        layout[scene] = {**axes, **shape, "camera": camera}
    return Figure(
        "surfaces",
        f"Surfaces of the clipped {settings.height} over {titles[0]} and {titles[1]}",
        "surface",
        {"figure": {"data": traces, "layout": layout}},
        [Frame(_caption(settings))],
    )
