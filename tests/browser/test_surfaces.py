import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from viz_core.lessons.clip import objective
from viz_core.lessons.clip.surfaces import SurfaceSettings, surfaces

SCENES = """plot => {
  const corner = plot.getBoundingClientRect();
  return [...plot.querySelectorAll('.gl-container > div')].map((scene) => {
    const box = scene.getBoundingClientRect();
    return [box.left - corner.left, box.top - corner.top, box.width, box.height];
  });
}"""
EYE = "plot => plot._fullLayout.scene._scene.getCamera().eye"
BURST = """async ({ player }, figures) => {
  const plot = player.root.querySelector('.lens-plotly');
  let drawings = 0;
  plot.on('plotly_react', () => drawings++);
  for (const figure of figures) {
    player.adopt(JSON.parse(figure), player.stage.scene);
    player.draw();
  }
  await player.draw();
  return { drawings, top: Math.max(...plot.data[0].z) };
}"""
LEAVE = """async ({ player }, [surface, other]) => {
  const chart = await player.loadScene('chart');
  player.adopt(JSON.parse(surface), player.stage.scene);
  const pending = player.draw();
  player.adopt(JSON.parse(other), chart);
  await pending;
}"""


def figure(**settings):
    return surfaces(SurfaceSettings(**settings)).json.decode()


def load(page, text):
    page.locator(".lens").evaluate("({ player }, text) => player.load(text)", text)


def pixels(plot):
    return np.array(Image.open(io.BytesIO(plot.screenshot())).convert("RGB"), int)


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


@pytest.mark.slow
def test_only_the_newest_figure_is_drawn_and_it_leaves_no_trace_of_the_last(visit):
    page = visit("/clip?view=surface&height=gradient")
    lens, plot = page.locator(".lens"), page.locator(".lens-plotly")
    fresh = pixels(plot)
    burst = [figure(epsilon=epsilon) for epsilon in (0.1, 0.3, 0.5)]
    assert lens.evaluate(BURST, burst) == {"drawings": 1, "top": 3}
    assert (np.abs(pixels(plot) - fresh) > 40).mean() > 0.01
    lens.evaluate(BURST, [figure(height="gradient")])
    assert (np.abs(pixels(plot) - fresh) > 40).mean() < 0.0001

    lens.evaluate(LEAVE, [figure(), objective.objective(objective.ClipSettings()).json.decode()])
    expect(plot).to_have_count(0)


@pytest.mark.slow
def test_the_pointer_reads_out_a_true_height_until_the_surface_changes(visit):
    page = visit("/clip?view=surface")
    box = page.locator(".gl-container > div").first.bounding_box()
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 0.4 * box["height"], steps=2)
    readout = page.locator(".hovertext tspan.line")
    expect(readout).to_have_count(3)
    ratio, advantage, height = (float(line.split()[-1]) for line in readout.all_text_contents())
    assert height > 0
    assert height == pytest.approx(min(ratio, 1.2) * advantage, abs=1e-3)
    load(page, figure(epsilon=0.5))
    expect(readout).to_have_count(0)


@pytest.mark.slow
def test_on_a_phone_a_swipe_scrolls_and_turns_the_surface_only_after_a_tap(site, context):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
    with context.browser.new_context(**phone) as own:
        page = own.new_page()
        page.goto(f"{site.url}/clip?view=surface")
        plot = page.locator(".lens-plotly")
        plot.locator(".annotation").first.wait_for()
        screen = own.new_cdp_session(page)

        def swipe():
            """Whether it scrolled the page, and whether it turned the first surface."""
            top, eye = plot.bounding_box()["y"], plot.evaluate(EYE)
            for kind, y in (("touchStart", 200), ("touchMove", 160), ("touchMove", 120)):
                points = [{"x": 195, "y": top + y}]
                screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            page.wait_for_timeout(200)  # a finger at rest does not fling the page
            screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
            return plot.bounding_box()["y"] < top, plot.evaluate(EYE) != pytest.approx(eye)

        assert swipe() == (True, False)
        plot.tap(position={"x": 180, "y": 200})
        expect(plot).to_be_focused()
        assert swipe() == (False, True)
