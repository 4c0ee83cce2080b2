"""The frog's pond in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_numbers import exported

pytestmark = pytest.mark.slow
BEAT = "({ player }, name) => (player.seek(player.find(name)), player.beat)"


def test_practice_speeds_up_follows_a_held_slider_and_exports_its_policy(visit, tmp_path):
    page = visit("/gradient")
    beats = [page.locator(".lens").evaluate(BEAT, f"nudge {number}") for number in (1, 5, 100)]
    assert beats[0] > 2 * beats[1] > 4 * beats[2]
    expect(page.locator(".lens-caption")).to_contain_text("has learned")
    start = exported(page, tmp_path)[0]
    assert start["pad"] == "0" and float(start["chance of up"]) < 0.1

    track = page.get_by_role("slider", name="Add to every reward").bounding_box()
    middle = track["y"] + track["height"] / 2
    page.mouse.move(track["x"] + 5, middle)
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"], middle, steps=3)
    expect(page.locator(".lens-stage")).to_contain_text("+105")
    expect(page.locator(".lens-caption")).to_contain_text("stuck")
    assert "bonus" not in page.url
