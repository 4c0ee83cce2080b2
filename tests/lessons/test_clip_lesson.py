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
        assert slopes == expected.get(frame.caption.split()[0], slopes)


@pytest.mark.parametrize("epsilon", [0.2, 0.3, 0.7, 0.85])
def test_every_corner_is_treated_alike(epsilon):
    low, high = round(1 - epsilon, 2), round(1 + epsilon, 2)
    figure = clip.objective(clip.ClipSettings(epsilon=epsilon, points=f"-{low}_{high}_2.5"))
    frames = {float(frame.values["ratio"]): frame for frame in figure.frames}
    assert label(figure, frames[low], 1, "value").endswith("corner: slope 0, then −1")
    assert label(figure, frames[high], 0, "value").endswith("corner: slope 1, then 0")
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


def test_surfaces_are_valid_plotly_figures():
    figure = json.loads(surfaces.surfaces(surfaces.SurfaceSettings()).json)["data"]["figure"]
    assert [trace.name for trace in go.Figure(figure).data] == ["A > 0", "A < 0"]
