"""What is really on screen: each operand in the picture, and each drawn number in the CSV."""

import csv
import re

import pytest

from tests.lessons.printed import NUMBER, assert_rounds_to

pytestmark = pytest.mark.slow
PHONE = (390, 844)

# For some frames: the formula's slots, and the picture's texts that are whole, large enough to
# read, and under no card.
ON_SCREEN = """(lens, most) => {
  const { player } = lens;
  const svg = player.stage.svg;
  const frames = [];
  const stride = Math.ceil(player.length / most);
  for (let index = player.length - 1; index >= 0; index -= stride) {
    player.seek(index);
    const edge = svg.getBoundingClientRect();
    const nodes = [...svg.querySelectorAll("text, rect[fill='var(--paper)']")];
    const boxes = nodes.map((node) => node.getBoundingClientRect());
    const readable = nodes.filter((node, i) => {
      const { left, right, top, bottom } = boxes[i];
      const middle = (top + bottom) / 2;
      const covers = (box, j) => j > i && nodes[j].tagName === "rect" &&
        box.left < right - 1 && box.right > left + 1 && box.top < middle && box.bottom > middle;
      return node.tagName === "text" && node.getAttribute("font-size") >= 8.5 &&
        left >= edge.left - 1 && right <= edge.right + 1 && !boxes.some(covers);
    });
    const slots = [...lens.querySelectorAll("[data-slot]")];
    frames.push({
      formula: player.frameAt(index).formula,
      slots: Object.fromEntries(slots.map((slot) => [slot.dataset.slot, slot.textContent])),
      texts: readable.map((node) => [...node.childNodes].map((part) => part.textContent).join(" ")),
    });
  }
  return frames;
}"""
STEP_COUNTS = {"t", "held", "leaf"}


def numbers_on(texts):
    return {number for text in texts for number in re.findall(NUMBER, text)}


@pytest.mark.parametrize(
    "link",
    [
        "/gae?gamma=0.97&lambda=0.93&mistake=trace-not-cut",
        "/gae?example=random&length=256&gamma=0.99",
        "/gae?data=1_123.456_7.5___1~1_123.4~0.5_123.3_123.2&first=1000",
        "/nstep?example=pendulum&n=10&gamma=0.97",
        "/nstep?view=tree",
        "/metrics?task=cartpole&episodes=20",
    ],
)
def test_every_operand_of_the_formula_is_readable_in_the_picture(visit, link):
    page = visit(link)
    frames = page.locator(".lens").evaluate(ON_SCREEN, 40)
    page.set_viewport_size({"width": PHONE[0], "height": PHONE[1]})
    page.wait_for_function("document.querySelector('.lens').player.stage.width < 390")
    for frame in frames + page.locator(".lens").evaluate(ON_SCREEN, 40):
        if frame["formula"] == "record":
            continue  # its numbers are the heights of the chart's lines
        slots = frame["slots"].items()
        operands = {text.strip("()") for slot, text in slots if slot not in {*STEP_COUNTS, "naive"}}
        assert operands <= numbers_on(frame["texts"]), frame


def test_a_phone_shows_the_next_value_that_the_tour_asks_about_and_the_bugs_numbers(visit):
    page = visit("/gae?step=5&mistake=truncation-as-termination", size=PHONE)
    assert {"V′ = 0", "V′ = 7", "V′ = 6"} <= set(page.locator(".lens text").all_text_contents())
    page.keyboard.press("End")
    wrong = page.locator(".lens text[data-term=wrong]").all_text_contents()
    assert wrong == ["bug", "2.81", "0.154", "1.88", "−1"]


def test_a_long_trajectory_has_its_returns_and_a_pointed_step_its_numbers(visit):
    page = visit("/gae?example=random&length=100&step=200")
    bars = page.locator("[data-layer=known] rect[data-term=return][fill-opacity='0.85']")
    assert bars.count() == 100
    bars.nth(50).hover(force=True)
    texts = page.locator(".lens").evaluate("(lens) => lens.player.figure.data.texts.return")
    in_loupe = page.locator("[data-layer=numbers] text[data-term=return]")
    assert in_loupe.all_text_contents() == texts[50:52]


def exported(page, tmp_path):
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Numbers, CSV").click()
    download.value.save_as(tmp_path / "numbers.csv")
    return list(csv.DictReader((tmp_path / "numbers.csv").read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    ("link", "columns", "series"),
    [
        (
            "/gae?step=20&mistake=trace-not-cut",
            {"TD error", "V′", "advantage", "with the bug", "return"},
            {"share"},
        ),
        ("/nstep?step=51&mistake=bootstrap-gamma-n", {"R", "bug: bootstrap ×"}, set()),
        ("/nstep?view=tree&step=89", {"priority", "R"}, {"drawn", "expected"}),
        ("/metrics?step=57", {"weight w", "w × r", "G"}, {"max", "mean", "uncompounded"}),
    ],
)
def test_the_csv_holds_every_number_drawn_under_its_name(visit, tmp_path, link, columns, series):
    page = visit(link)
    drawn = page.locator(
        ".lens-stage text:not([data-term=muted]):not([data-term=ink])"
    ).evaluate_all(
        "(nodes) => nodes.map((node) => [...node.childNodes].map((p) => p.textContent).join(' '))"
    )
    rows = exported(page, tmp_path)
    names = {row.get("series") for row in rows}
    assert columns <= set(rows[0]) and series <= names and not names & {"ink", "faint", "muted"}
    cells = {cell for row in rows for cell in row.values()}
    values = [float(cell) for cell in cells if re.fullmatch(r"-?[\d.]+(e-?\d+)?", cell)]
    assert len(numbers_on(drawn)) > 10
    for text in numbers_on(drawn) - numbers_on(cell for cell in cells if "=" in cell):
        number = float(text.replace("−", "-"))
        nearest = min(values, key=lambda value: abs(value - number))
        assert_rounds_to(nearest, text, dust=1e-6 * abs(number))


def test_the_read_out_gives_a_point_unrounded(visit):
    page = visit("/gae?lambda=0.5&step=14")
    page.locator(".lens-stage path[data-term=advantage][fill*=advantage]").last.hover(force=True)
    assert page.locator(".lens-stage text").last.text_content().split() == ["0.5,", "4.985"]


def test_a_term_in_a_borrowed_colour_lights_only_itself(visit):
    page = visit("/metrics")
    page.locator(".lens-stage").get_by_text("max", exact=True).hover()
    assert set(page.locator(".lens-code [data-lit]").all_text_contents()) == {"best"}
    assert page.locator(".lens-stage text[data-lit]").all_text_contents() == ["max"]
    assert page.locator(".lens-stage text[data-lit]").get_attribute("fill") == "var(--return)"


def test_the_side_panels_hold_the_picked_steps_own_numbers(visit, tmp_path):
    """At γ = 1 and λ = 0.5 with no values, each reward is a TD error and its share halves."""
    page = visit("/gae?gamma=1&lambda=0.5&first=7&data=1_0~2_0~4_0~16_0__1~5_0__1&step=8")
    rows = exported(page, tmp_path)

    def points(series):
        return [(row["x"], row["y"]) for row in rows if row["series"] == series]

    assert points("TD error") == [("8", "2"), ("9", "4"), ("10", "16")]
    assert points("share") == [("8", "2"), ("9", "2"), ("10", "4")]
    curve = [(row["x"], row["y"]) for row in rows if row["drawn as"] == "line"]
    assert (curve[0], curve[10], curve[20]) == (("0", "2"), ("0.5", "8"), ("1", "22"))
