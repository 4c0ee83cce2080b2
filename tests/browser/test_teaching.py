"""Tours, presenting, sharing, exports and driving."""

import csv
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.harness import choose, press, settled
from viz_core.lessons.gae import trajectories


def exported(page, label, folder):
    page.get_by_text("Export", exact=True).first.click()
    with page.expect_download() as download:
        press(page, label)
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_a_tour_moves_the_playhead_lights_a_term_and_reveals_the_answer(visit):
    page = visit("/gae")
    press(page, "Tour")
    press(page, "Next")
    expect(page.locator(".lens")).to_have_attribute("data-frame", "1")
    assert page.locator(".lens-formula [data-term=value][data-lit]").count()
    page.get_by_label("Your prediction").fill("-3")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Right: it is −3.")).to_be_visible()
    expect(page.locator(".lens")).to_have_attribute("data-frame", "2")
    press(page, "Next")
    page.get_by_label("Your prediction").fill("5,3")
    press(page, "Next")
    expect(page.get_by_text("Right: it is 5.3.")).to_be_visible()
    page.go_back()
    page.go_back()
    expect(page.get_by_text("Right: it is −3.")).to_be_visible()


def test_presenting_keeps_the_chosen_controls_and_obeys_a_clicker(visit):
    page = visit("/gae")
    press(page, "Present")
    page.get_by_role("checkbox", name="Trace λ").check()
    press(page, "Start presenting")
    expect(page.get_by_role("slider", name="Discount")).to_have_count(0)
    expect(page.get_by_role("tab").first).to_be_hidden()
    page.get_by_role("slider", name="Trace").press("PageDown")
    expect(page.locator(".lens")).to_have_attribute("data-frame", "1")
    box = page.locator(".lens").bounding_box()
    assert "lambda=" not in page.url and box["y"] + box["height"] <= 720
    assert (
        page.locator(".lens-caption").evaluate("e => parseFloat(getComputedStyle(e).fontSize)") > 20
    )
    press(page, "Exit")
    expect(page.get_by_role("slider", name="Discount")).to_be_visible()


def test_a_clicker_still_drives_the_player_after_a_kept_control_was_used(visit):
    page = visit("/gae?example=random&present=1&show=seed.mistake")
    page.get_by_role("spinbutton", name="Seed").fill("3")
    page.keyboard.press("Enter")
    choose(page, "Add a common mistake", "A stale last value")
    for control in (
        page.locator("body"),
        page.get_by_label("Seed"),
        page.get_by_label("Add a common"),
    ):
        settled(page).evaluate("e => e.player.seek(0)")
        control.focus()
        for key in ("PageDown", "ArrowRight", ".", "b"):
            page.keyboard.press(key)
        expect(page.locator(".lens")).to_have_attribute("data-frame", "3")
    expect(page.get_by_label("Seed")).to_have_value("3")
    assert "seed=3" in page.url and "mistake=stale-last-value" in page.url


def test_a_shared_link_restores_a_full_table_and_the_playhead_and_embeds(visit, tmp_path):
    rows = trajectories.rows_of(trajectories.random_batch(0, 128).at(slice(None), 0, 0))
    page = visit(f"/gae?gamma=0.7&data={trajectories.TABLE.encode(rows)}")
    page.get_by_role("slider", name="Playhead").fill("150")
    working = page.locator(".lens-formula").text_content()
    press(page, "Share this view")
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    expect(page.get_by_role("dialog").locator("pre")).to_have_count(2)
    link, frame = page.get_by_role("dialog").locator("pre").all_inner_texts()
    expect(visit(link.strip()).locator(".lens-formula")).to_have_text(working)
    (tmp_path / "course.html").write_text(frame)
    page.goto((tmp_path / "course.html").as_uri())
    expect(page.frame_locator("iframe").locator(".lens-formula")).to_have_text(working)


@pytest.mark.parametrize(
    "link",
    [
        "/gae",
        "/clip",
        "/nstep",
        "/nstep?view=tree",
        "/metrics",
        "/train",
        "/train?view=race",
        "/clip?view=surface",
    ],
)
def test_every_kind_of_figure_exports(visit, link, tmp_path):
    page = visit(link, size=(820, 500))
    svg = exported(page, "Picture, SVG", tmp_path).read_text(encoding="utf-8")
    assert ElementTree.fromstring(svg).tag.endswith("svg") and "var(--" not in svg
    pixels = np.asarray(Image.open(exported(page, "Picture, PNG", tmp_path)).convert("RGB"))
    assert (np.ptp(pixels, axis=-1) > 60).mean() > 0.002, "the picture has no colour in it"
    header, *rows = csv.reader(
        exported(page, "Numbers, CSV", tmp_path).read_text("utf-8-sig").splitlines()
    )
    assert rows and {len(row) for row in rows} == {len(header)}
    if link == "/gae":
        assert float(rows[8][header.index("advantage")]) == pytest.approx(2.6 + 0.72 * 2.4)

    offline = exported(page, "Offline page, HTML", tmp_path)
    page.context.set_offline(True)
    page.goto(offline.as_uri())
    expect(page.locator(".lens[data-loads]")).to_be_visible()
    if "surface" not in link:
        page.keyboard.press("Home")
        page.keyboard.press("Space")
        expect(page.locator(".lens")).not_to_have_attribute("data-frame", re.compile("^[01]$"))


def test_a_person_drives_against_the_agent(visit):
    page = visit("/train?view=drive")
    expect(page.locator("[data-layer=cars]")).to_contain_text("the agent")
    expect(page.locator("[data-layer=road]")).to_contain_text("green rays")
    expect(page.locator(".lens-pad [role=status]")).to_contain_text("to start the race")
    page.keyboard.down("ArrowLeft")
    expect(page.locator(".lens-pad [role=status]")).to_contain_text("You left the road")
    poses = page.locator(".lens").evaluate("e => e.player.stage.memory.view.cars[0].poses")
    assert np.diff(poses, axis=0)[-1, 2] == pytest.approx(np.radians(-10), abs=0.002)
    press(page, "Race again")
    expect(page.locator(".lens-pad [role=status]")).to_contain_text("to start the race")
