import re

import pytest
from playwright.sync_api import expect

from tests.harness import choose, nudge, press, settled

CAMERA = "document.querySelector('.lens-plotly')._fullLayout.scene._scene.getCamera().eye"


def frame(page):
    return int(page.locator(".lens").get_attribute("data-frame"))


def test_keys_buttons_and_scrubber_move_one_playhead(visit):
    page = visit("/gae")
    for key, expected in [
        ("ArrowRight", 1),
        ("PageDown", 2),
        ("ArrowLeft", 1),
        ("End", 20),
        ("Home", 0),
    ]:
        page.keyboard.press(key)
        assert frame(page) == expected
    page.get_by_role("slider", name="Playhead").fill("13")
    expect(page.locator(".lens-caption")).to_contain_text("time limit at step 6")
    expect(page.locator(".lens-code [aria-current]")).to_contain_text("carries = np.where")
    press(page, "Step forward")
    expect(page.locator(".lens-formula")).to_contain_text("0.72")
    page.keyboard.press("+")
    expect(page.get_by_label("Speed")).to_have_value("2")


def test_playback_waits_for_words_that_are_new_and_for_no_others(visit):
    stays = """({ player }) => [0, 1, 3, 4].map((frame) => {
      player.seek(frame);
      return player.stay / player.beat;
    })"""
    opening, _, *repeats = visit("/gae").locator(".lens").evaluate(stays)
    assert opening > 4 and repeats == [1, 1]


def test_the_playhead_survives_a_change_which_goes_into_the_link(visit):
    page = visit("/gae?lambda=0.5&step=12")
    page.keyboard.press("ArrowLeft")
    nudge(page, "Discount")
    assert frame(page) == 11
    expect(page.locator(".lens-caption")).to_contain_text("γλ = 0.445")
    assert "gamma=0.89" in page.url and "lambda=0.5" in page.url
    page.get_by_role("link", name="n-step").click()
    settled(page, ".lens[data-figure=nstep]")
    page.get_by_role("link", name="GAE").click()
    expect(page).to_have_url(re.compile("gamma=0.89"))


def test_pointing_picks_a_step_and_lights_a_term_everywhere(visit):
    page = visit("/gae")
    page.locator(".lens-stage").get_by_text("t = 4", exact=True).click()
    expect(page.locator(".lens-stage")).to_contain_text("A4: shares of 3 TD errors")
    page.locator(".lens-formula [data-term=delta]").first.hover()
    for part in ("stage", "formula", "code"):
        assert page.locator(f".lens-{part} [data-term=delta][data-lit]").count()


def test_what_a_link_says_stays_text(visit):
    page = visit("/gae?gamma=![a](http://x.test/a) <b>www.x.test")
    expect(page.get_by_role("alert")).to_contain_text("![a](http")
    assert page.get_by_role("alert").locator("a, img, b").count() == 0


def test_the_camera_stays_put_when_epsilon_moves(visit):
    page = visit("/clip?view=surface")
    first = page.evaluate(CAMERA)
    page.mouse.move(300, 400)
    page.mouse.down()
    page.mouse.move(420, 430, steps=4)
    page.mouse.up()
    page.wait_for_timeout(500)
    turned = page.evaluate(CAMERA)
    page.locator(".lens-plotly").press("ArrowUp")
    assert page.evaluate(CAMERA)["z"] == pytest.approx(turned["z"] + 0.15, abs=0.01)
    turned = page.evaluate(CAMERA)
    nudge(page, "Clip")
    assert turned != pytest.approx(first, abs=0.05)
    assert page.evaluate(CAMERA) == pytest.approx(turned, abs=1e-3)


def test_without_webgl_the_same_data_shows_as_maps(visit):
    script = """const real = HTMLCanvasElement.prototype.getContext;
    HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
      return kind.includes('webgl') ? null : real.call(this, kind, ...rest); };"""
    expect(visit("/clip?view=surface", script=script).locator(".hm image")).to_have_count(2)


def test_a_playhead_at_the_end_stays_at_the_end(visit):
    page = visit("/metrics")
    page.keyboard.press("End")
    for option in ("CartPole", "The 3 × 3 board"):
        choose(page, "Task", option)
        settled(page)
        expect(page.locator(".lens-caption")).to_contain_text("After 1,000 episodes")


def test_back_at_once_undoes_a_change_and_a_held_key_is_one_change(visit):
    page = visit("/gae")
    slider = page.get_by_role("slider", name="Discount")
    slider.press("ArrowLeft")
    page.go_back()
    settled(page)
    expect(slider).to_have_value("0.9")
    assert "gamma" not in page.url
    for _ in range(6):
        page.keyboard.down("ArrowLeft")
    page.keyboard.up("ArrowLeft")
    expect(page.locator(".lens-formula")).to_contain_text("0.84")
    page.go_back()
    expect(page.locator(".lens-formula")).to_contain_text("0.89")
