import io

import numpy as np
import pytest
from PIL import Image

SCENES = """plot => {
  const corner = plot.getBoundingClientRect();
  return [...plot.querySelectorAll('.gl-container > div')].map((scene) => {
    const box = scene.getBoundingClientRect();
    return [box.left - corner.left, box.top - corner.top, box.width, box.height];
  });
}"""


@pytest.mark.slow
@pytest.mark.parametrize("size", [(1280, 720), (390, 844)])
@pytest.mark.parametrize("mode", ["", "&over=probability&height=gradient"])
def test_no_axis_title_is_cut_by_the_edge_of_its_scene(visit, size, mode):
    plot = visit(f"/clip?view=surface{mode}", size=size).locator(".lens-plotly")
    plot.locator(".annotation").first.wait_for()
    dark = np.array(Image.open(io.BytesIO(plot.screenshot())).convert("L")) < 160
    scenes = np.round(plot.evaluate(SCENES)).astype(int)
    assert len(scenes) == 2
    for left, top, width, height in scenes:
        scene = dark[top : top + height, left : left + width]
        assert scene.mean() > 0.01
        assert not (scene[:, :2].any() or scene[:, -2:].any() or scene[-2:].any())
