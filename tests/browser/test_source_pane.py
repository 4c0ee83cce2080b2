"""The source pane shows whole statements only, judged from the real layout.

Where statements begin and end is worked out here from the pane's text, and not from its markup.
"""

import json

import pytest
from playwright.sync_api import expect

from tests.harness import press, settled
from tests.views import VIEWS
from viz_core.figures.listing import Listing

SIZES = [(390, 800), (1920, 1080), (1280, 720)]
# These have no source pane, or train for long and show the listing of another view.
LEFT_OUT = {
    "/",
    "/check",
    "/clip?view=surface",
    "/gae?example=random",
    "/gae?example=real",
    "/metrics?task=cartpole",
    "/nstep?example=cartpole",
    "/nstep?view=replay",
    "/nstep?view=walk",
}
LINKS = [
    link
    for link in VIEWS
    if link not in LEFT_OUT and (not link.startswith("/train") or "view=inside" in link)
]
# For each line: whether any of it can be seen, whether all of it can, whether it is lit, and its rows.
LINES = """(lens) => {
  const pane = lens.querySelector(".lens-code");
  const top = pane.getBoundingClientRect().top + pane.clientTop;
  const bottom = top + pane.clientHeight;
  const row = parseFloat(getComputedStyle(pane).lineHeight);
  const lines = [...pane.querySelectorAll("div")].map((line) => {
    const box = line.getBoundingClientRect();
    const painted = line.checkVisibility({ opacityProperty: true });
    return {
      text: line.textContent,
      seen: painted && box.bottom > top + 2 && box.top < bottom - 2,
      whole: painted && box.top > top - 2 && box.bottom < bottom + 2,
      lit: Boolean(line.closest("[aria-current]")),
      rows: Math.round(box.height / row),
    };
  });
  return JSON.stringify(lines);
}"""
PAINT = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
EACH_LIT_LINE = f"""async (lens) => {{
  await document.fonts.ready;
  await ({PAINT})();
  const {{ player }} = lens;
  const frames = new Map([...Array(player.length).keys()].map((i) => [player.frameAt(i).line, i]));
  return [...frames].map(([line, index]) => {{
    player.seek(index);
    return [line, ({LINES})(lens)];
  }});
}}"""


def statements_in(lines):
    """The line numbers of each statement. One goes on for as long as a bracket is open."""
    found, current, depth = [], [], 0
    for number, line in enumerate(lines):
        code = line["text"].split("#")[0]
        depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
        current.append(number)
        if depth == 0:
            found.append(current)
            current = []
    return found


def assert_nothing_is_cut(lines):
    seen = [line for line in lines if line["seen"]]
    assert seen
    for statement in statements_in(lines):
        own = [lines[number] for number in statement]
        if any(line["seen"] for line in own):
            assert all(line["whole"] for line in own), own
    last = seen[-1]
    assert last["lit"] or not last["text"].endswith(":"), last


def assert_each_lit_statement_is_whole(page):
    walked = page.locator(".lens").evaluate(EACH_LIT_LINE)
    assert any(lit is not None for lit, _ in walked)
    for lit, text in walked:
        lines = json.loads(text)
        assert_nothing_is_cut(lines)
        expected = next((each for each in statements_in(lines) if lit in each), [])
        assert [number for number, line in enumerate(lines) if line["lit"]] == expected
        assert all(lines[number]["whole"] for number in expected), lines[lit]


def resize(page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))


@pytest.mark.parametrize("link", LINKS)
def test_every_lit_statement_is_whole_on_every_screen(visit, link):
    page = visit(link)
    for size in SIZES:
        resize(page, size)
        assert_each_lit_statement_is_whole(page)
    on_a_projector = json.loads(page.locator(".lens").evaluate(LINES))
    assert [line["text"] for line in on_a_projector if line["rows"] > 1] == []

    press(page, "Present")
    press(page, "Start presenting")
    expect(page.get_by_test_id("stHeader")).to_be_hidden()
    settled(page)
    assert_each_lit_statement_is_whole(page)


def several_lines(values):
    total = sum(
        [
            min(values),
            max(values),
        ]
    )
    for value in values:
        # This comment has a line of its own.
        total += max(
            value,  # and this one has not
            0,
        )
    return divmod(
        total,
        len(values),
    )


SEVERAL_LINES = Listing(f"{__name__}:several_lines", terms={})
COPY = "(pane) => { getSelection().selectAllChildren(pane); return getSelection().toString() }"
SHOW = """({ player }, [listing, lines]) => {
  const frames = lines.map((line) => ({ ...player.figure.frames[0], line }));
  return player.load(JSON.stringify({ ...player.figure, listing, frames, start: 0 }));
}"""


def test_a_statement_of_several_lines_lights_scrolls_and_copies_whole(visit):
    page = visit("/gae?view=normalising")
    lens = page.locator(".lens")
    pane = page.locator(".lens-code")
    count = SEVERAL_LINES.html.count("<div")
    lens.evaluate(SHOW, [SEVERAL_LINES.html, list(range(count))])
    for size in SIZES:
        resize(page, size)
        assert_each_lit_statement_is_whole(page)

    names = {}
    exec(pane.evaluate(COPY), names)
    assert names["several_lines"]([1, -2, 4]) == several_lines([1, -2, 4])

    pane.click()
    pane.evaluate("(pane) => { pane.onscrollend = () => { pane.dataset.resting = true } }")
    for scroll in (lambda: page.mouse.wheel(0, 60), lambda: page.keyboard.press("ArrowDown")):
        lens.evaluate("({ player }) => { player.seek(1); player.seek(0) }")
        assert lines_reached(page, scroll, count) == set(range(count))
        expect(lens).to_have_attribute("data-frame", "0")


def lines_reached(page, scroll, most):
    """Scroll to the end, a step at a time. Wherever the pane comes to rest, nothing is cut."""
    pane = page.locator(".lens-code")
    reached = set()
    for _ in range(most):
        page.evaluate(PAINT)
        lines = json.loads(page.locator(".lens").evaluate(LINES))
        assert_nothing_is_cut(lines)
        reached |= {number for number, line in enumerate(lines) if line["whole"]}
        if lines[-1]["whole"]:
            break
        pane.evaluate("(pane) => delete pane.dataset.resting")
        scroll()
        expect(pane).to_have_attribute("data-resting", "true")
    return reached


def test_a_new_figure_with_the_same_lit_statement_measures_nothing(visit):
    measures = """({ player: { panes, figure } }) => {
      let count = 0;
      panes.show(figure.frames[0]);
      for (const name of ["scrollTop", "clientHeight"]) {
        Object.defineProperty(panes.code, name, { get: () => ++count, set: () => ++count });
      }
      panes.load(structuredClone(figure));
      panes.show(figure.frames[1]);
      const unchanged = count;
      panes.show(figure.frames.at(-1));
      return [unchanged, count];
    }"""
    unchanged, changed = visit("/gae").locator(".lens").evaluate(measures)
    assert unchanged == 0 < changed
