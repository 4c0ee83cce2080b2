import itertools
import json

import numpy as np
import plotly.graph_objects as go
import pytest
import torch
from numpy.testing import assert_allclose

from tests.lessons.charts import label
from viz_core import clip_objective
from viz_core.lessons.clip import objective as clip
from viz_core.lessons.clip import surfaces


@pytest.mark.parametrize("epsilon", [0, 0.13, 0.2, 0.7, 1])
def test_the_probe_reads_what_autograd_gives(epsilon):
    figure = clip.objective(clip.ClipSettings(epsilon=epsilon, advantage=2))
    for ratio, frame in zip(clip.PROBES, figure.frames, strict=True):
        slopes = []
        for advantage, (_, tangent, probe, *_) in zip((2, -2), frame.show["marks"], strict=True):
            leaf = torch.tensor(ratio, requires_grad=True)
            value = clip_objective(leaf, advantage, epsilon=epsilon)
            slopes.append(torch.autograd.grad(value, leaf)[0].item())
            assert probe.y[0] == pytest.approx(value.item())
            if "corner" not in frame.caption:
                assert np.diff(tangent.y) / np.diff(tangent.x) == pytest.approx(slopes[-1])
        expected = {"Below": [2, 0], "Inside": [2, -2], "Above": [0, -2]}
        assert all(slopes == each for word, each in expected.items() if word in frame.caption)


@pytest.mark.parametrize("epsilon", [0.2, 0.3, 0.7, 0.85])
def test_every_corner_is_treated_alike(epsilon):
    low, high = round(1 - epsilon, 2), round(1 + epsilon, 2)
    figure = clip.objective(clip.ClipSettings(epsilon=epsilon, points=f"-{low}_{high}_2.5"))
    frames = {float(frame.values["ratio"]): frame for frame in figure.frames}
    assert label(figure, frames[low], 1, "corner") == "corner: slope 0, then −1"
    assert label(figure, frames[high], 0, "corner") == "corner: slope 1, then 0"
    assert [panel.marks[-1].name for panel in figure.data.panels] == [
        "2 real samples, 1 with no gradient, 1 off the chart",
        "1 real sample, 0 with no gradient",
    ]


@pytest.mark.parametrize(
    ("over", "sign"), list(itertools.product(["ratio", "probability"], [1, -1]))
)
def test_the_gradient_surface_is_the_objective_surface_differentiated(over, sign):
    settings = surfaces.SurfaceSettings(over=over, epsilon=0.213)
    x, y, height = surfaces.grid(settings, sign)
    leaf = torch.tensor(np.tile(x, (len(y), 1)), requires_grad=True)
    other = torch.tensor(y[:, None].copy())
    inputs = (leaf, other) if over == "ratio" else (leaf / other, sign)
    objective = clip_objective(*inputs, epsilon=0.213)
    objective.sum().backward()
    assert_allclose(height, objective.detach())
    assert_allclose(
        surfaces.grid(settings.model_copy(update={"height": "gradient"}), sign)[2], leaf.grad
    )


def sent(**settings):
    """The surfaces' data as the browser gets it, in single precision."""
    return json.loads(surfaces.surfaces(surfaces.SurfaceSettings(**settings)).json)["data"]


def points_of(trace):
    return np.array([trace[axis] for axis in "xyz"], float).T


def test_surfaces_are_valid_plotly_figures():
    data = sent()
    assert [trace.name for trace in go.Figure(data["figure"]).data] == [
        "Good action, A > 0",
        "Bad action, A < 0",
    ]
    assert [trace.colorbar.title.text for trace in go.Figure(data["figure"]).data] == [
        "A > 0",
        "A < 0",
    ]
    assert [trace.type for trace in go.Figure(data["meshes"]).data] == ["mesh3d", "scatter3d"] * 2


@pytest.mark.parametrize("epsilon", [0, 0.01, 0.2, 0.213, 0.7, 0.89, 0.9, 1])
@pytest.mark.parametrize(("over", "height"), surfaces.CAPTIONS)
def test_the_triangles_cover_the_chart_and_none_cuts_across_the_fold(over, height, epsilon):
    settings = surfaces.SurfaceSettings(over=over, height=height, epsilon=epsilon)
    meshes = surfaces.surfaces(settings).data["meshes"]
    for sign, mesh, lines in zip((1, -1), meshes[::2], meshes[1::2], strict=True):

        def truth(points, sign=sign):
            """How far each point is past the fold, and the height that belongs there."""
            x, y = points[..., 0], points[..., 1]
            ratio, advantage, per_x = (x, y, 1) if over == "ratio" else (x / y, sign, 1 / y)
            past = sign * (ratio - 1) - epsilon
            if height == "gradient":
                return past, np.where(past > 1e-9, 0, advantage * per_x)
            return past, np.where(past > 0, 1 + sign * epsilon, ratio) * advantage

        triangles = points_of(mesh)[np.transpose([mesh[corner] for corner in "ijk"])]
        past, heights = truth(triangles)
        assert_allclose(triangles[..., 2], heights, atol=1e-9)
        # The last four entries are the box's two corners, each with a gap after it.
        drawn = points_of(lines)[:-4]
        drawn = drawn[~np.isnan(drawn[:, 0])]
        assert_allclose(drawn[:, 2], truth(drawn)[1], atol=1e-9)

        before, beyond = (past < 1e-9).all(axis=1), (past > 1e-9).all(axis=1)
        on_the_cliff = (np.abs(past) < 2e-4).all(axis=1)
        assert (before | beyond | on_the_cliff).all()
        middles = triangles[before | beyond].mean(axis=1)
        assert_allclose(middles[:, 2], truth(middles)[1], rtol=0.01, atol=0.01)

        areas = np.linalg.det(triangles[:, 1:, :2] - triangles[:, :1, :2]) / 2
        assert np.abs(areas).sum() == pytest.approx(2 * 2 if over == "ratio" else 0.9 * 0.9)


@pytest.mark.parametrize(("over", "height"), surfaces.CAPTIONS)
def test_the_axes_and_the_extent_of_the_data_stand_still_as_epsilon_moves(over, height):
    first, *others = (sent(over=over, height=height, epsilon=e) for e in (0, 0.07, 0.5, 0.93, 1))

    def extent(data, scene):
        points = np.concatenate([points_of(t) for t in data["meshes"] if t["scene"] == scene])
        return [np.nanmin(points, axis=0).tolist(), np.nanmax(points, axis=0).tolist()]

    for data, scene in itertools.product(others, ["scene", "scene2"]):
        assert data["figure"]["layout"] == first["figure"]["layout"]
        assert extent(data, scene) == extent(first, scene)
        for axis, low, high in zip("xyz", *extent(data, scene), strict=True):
            shown = data["figure"]["layout"][scene][f"{axis}axis"]["range"]
            assert min(shown) < low < high < max(shown)
