"""The check for collisions sees each kind of them, and labels that place themselves keep still."""

import numpy as np

from tests.browser.collisions import collisions

# Over the cleared picture, each kind of collision once, and some things that only look like one.
SCRIBBLE = """({ player: { stage } }) => {
  const { pen } = stage;
  for (const name of pen.layers.keys()) pen.layer(name, null, () => {});
  stage.scene = { ...stage.scene, draw: () => pen.layer("scribble", null, () => {
    pen.text(100, 20, "crossed");
    pen.segment(90, 0, 110, 40, { term: "value" });
    pen.arrow([160, 20], [240, 20], 4, { term: "delta" });
    pen.chip(200, 20, "hiding");
    pen.path("M296 20a4 4 0 1 0 8 0a4 4 0 1 0 -8 0", { term: "ratio", fill: 1 });
    pen.text(300, 20, "dotted");
    pen.text(400, 50, "upright and long", { turned: true });
    pen.text(400, 20, "level");
    pen.text(5, 60, "outside");
    pen.text(200, 70, "under");
    pen.circle(200, 70, 25, { term: "accent", fill: 1 });
    pen.segment(0, 120, 500, 120, { term: "grid" });
    pen.segment(0, 120, 300, 120, { term: "value", clip: "M0 100H40V140H0Z" });
    pen.text(160, 120, "on the grid, past a clipped line");
    pen.segment(400, 120, 400, 160, { term: "value" });
    pen.card(370, 105, 60, 30);
    pen.text(400, 120, "a node");
  }) };
}"""
# Where the label of each note is after each step of the probe, in pixels from its point.
FOLLOW = """({ player }) => [...Array(player.length).keys()].map((index) => {
  player.seek(index);
  const all = (selector) => [...player.stage.svg.querySelectorAll(`[data-layer=marks] ${selector}`)];
  const dots = all("path[data-term=objective][fill^=var]");
  const chips = all("rect[fill='var(--paper)']");
  const centre = (node) => (({ x, y, width, height }) => [x + width / 2, y + height / 2])(node.getBBox());
  return chips.map((chip, i) => centre(chip).map((value, k) => value - centre(dots[i])[k]));
})"""
PLACES = """(lens) => [...lens.querySelectorAll("text")]
  .filter((text) => text.textContent === "zero gradient")
  .map((text) => [text.getAttribute("x"), text.getAttribute("y")])"""


def test_labels_keep_still_and_the_check_sees_each_kind_of_collision(visit):
    page = visit("/clip")
    lens = page.locator(".lens")
    places = lens.evaluate(PLACES)
    offsets = np.array(lens.evaluate(FOLLOW))
    assert offsets.shape == (41, 2, 2)
    assert np.linalg.norm(offsets, axis=-1).max() < 110
    jumps = np.linalg.norm(np.diff(offsets, axis=0), axis=-1) > 30
    assert jumps.mean() < 0.15
    lens.evaluate("({ player }) => player.seek(32)")  # the probe is on the region's name
    assert lens.evaluate(PLACES) == places

    lens.evaluate(SCRIBBLE)
    assert {each.partition(": ")[2] for each in collisions(page, frames=1)} == {
        '"crossed" meets a line of value',
        '"hiding" meets a line of delta',
        '"dotted" meets a point of ratio',
        '"level" overlaps "upright and long"',
        '"under" is hidden by a shape of accent',
        '"outside" is cut off by the edge',
    }
