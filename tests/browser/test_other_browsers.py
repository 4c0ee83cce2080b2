import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import other_browsers
from tests.harness import eventually

pytestmark = pytest.mark.slow
BROWSERS = {"firefox": ["firefox-esr"], "webkit": ["WebKitWebDriver", "Xvfb"]}
WHITE, NIGHT = "rgb(255, 255, 255)", "rgb(26, 29, 41)"
# A bar across the whole picture, of which the clip should leave a square of 20 by 20.
CLIPPED = """(({ pen }) => pen.layer("test", null, () =>
  pen.rect(0, 0, 2000, 20, { term: "wrong", fill: 1, clip: "M40 0H60V20H40Z" })
))(document.querySelector(".lens").player.stage)"""


def pixels(browser):
    return np.asarray(browser.screenshot(".lens-stage"), int)


def changed(before, after):
    """WebKit smooths edges a little differently when it repaints, so faint changes do not count."""
    return (np.abs(before - after).max(axis=2) > 60).sum()


def painted(picture, colour):
    return (np.abs(picture - colour).max(axis=2) < 25).sum()


@pytest.mark.parametrize("name", BROWSERS)
def test_a_lesson_has_its_colours_lights_up_and_plays(site, name):
    if missing := [program for program in BROWSERS[name] if not shutil.which(program)]:
        pytest.skip(f"{missing[0]} is not installed; scripts/run.py installs it on Debian, as root")
    with getattr(other_browsers, name)() as browser:
        browser.open(f"{site.url}/gae?step=3")
        eventually(lambda: browser.evaluate("document.fonts.status") == "loaded")
        browser.point_at(".lens-caption")
        plain = pixels(browser)
        assert painted(plain, (0x8F, 0x35, 0xA6)) > 500  # the TD errors' purple

        browser.point_at(".lens-formula [data-term=value]")
        eventually(lambda: changed(plain, pixels(browser)) > 3000)
        browser.point_at(".lens-caption")
        eventually(lambda: changed(plain, pixels(browser)) < 100)
        plain = pixels(browser)

        browser.point_at("[data-do=play]", click=True)
        frame = "document.querySelector('.lens').dataset.frame"
        eventually(lambda: int(browser.evaluate(frame)) >= 5)
        assert changed(plain, pixels(browser)) > 500

        browser.evaluate(CLIPPED)
        assert 300 < eventually(lambda: painted(pixels(browser), (0xCC, 0x24, 0))) < 600

        browser.point_at("[name=gamma]", click=True)  # the middle of the slider
        formula = "document.querySelector('.lens-formula').textContent"
        browser.point_at("[data-do=restart]", click=True)
        eventually(lambda: "0.5" in browser.evaluate(formula))
        assert "gamma=0.5" in browser.evaluate("location.search")


def test_the_colours_follow_the_system_and_the_menu_and_go_into_the_offline_page(visit, tmp_path):
    page = visit("/gae", color_scheme="dark")
    expect(page.locator(".lens")).to_have_css("background-color", NIGHT)
    page.emulate_media(color_scheme="light")
    expect(page.locator(".lens")).to_have_css("background-color", WHITE)

    page.get_by_text("Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Offline page").click()
    download.value.save_as(tmp_path / "gae.html")

    page.get_by_test_id("stMainMenuButton").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    expect(page.locator(".lens")).to_have_css("background-color", NIGHT)
    page.get_by_role("menuitemradio", name="System").click()  # the browser remembers the choice
    expect(page.locator(".lens")).to_have_css("background-color", WHITE)

    page.goto((tmp_path / "gae.html").as_uri())
    expect(page.locator(".lens")).to_have_css("background-color", WHITE)
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".lens")).to_have_css("background-color", NIGHT)
