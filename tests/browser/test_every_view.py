import re

import pytest
from playwright.sync_api import expect

from tests import terms
from tests.browser.collisions import collisions
from tests.harness import ROOT
from tests.views import VIEWS

FRAMES = 6
"""So many are checked for collisions. `python -m tests.browser.collisions` checks far more."""
AXE = ROOT / "node_modules/axe-core/axe.min.js"
OVERFLOW = """() => [...document.querySelectorAll('html, .stMain, .lens, .lens-formula, .lens-code')]
  .filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.className)"""
EVERY_FRAME = """({ player }) => [...Array(Math.min(player.length, 150)).keys()].filter((i) => {
  player.seek(i);
  return /NaN|undefined|data-slot="\\w+"><\\//.test(player.root.innerHTML);
})"""
# test_pages.py sees the words that Python sends. These include those that a scene writes itself.
WORDS = """() => [...document.querySelectorAll('.lens-stage text, .loop text, .loop p')]
  .map((label) => [...label.childNodes].map((part) => part.textContent).join(' '))"""
# The property walk sees the panels that Python makes for a view. These are all that were drawn.
UNLABELLED = """() => [...document.querySelectorAll('.lens')]
  .flatMap(({ player }) => player.stage.memory.plots ?? [])
  .filter(({ panel }) => !panel.bare && !(panel.x.label && panel.y.label)).map(({ panel }) => panel.title)"""


@pytest.mark.parametrize("link", [*VIEWS, "/gae?tour=2&mistake=trace-not-cut"])
def test_every_view_fits_a_projector_plays_satisfies_axe_and_fits_a_phone(visit, link):
    page = visit(link)
    for player in page.locator(".lens:not(.lens-thumbnail)").all():
        box = player.bounding_box()
        assert box["y"] + box["height"] <= 720
    for player in page.locator(".lens.timed").all():
        player.get_by_role("button", name="Restart").click()
        player.get_by_label("Speed").select_option("8")
        player.get_by_role("button", name="Play").click()
        expect(player).not_to_have_attribute("data-frame", re.compile("^[01]$"))
        assert player.evaluate(EVERY_FRAME) == []
    assert page.evaluate(UNLABELLED) == []
    assert terms.undefined(page.evaluate(WORDS), link) == set()
    assert collisions(page, FRAMES) == []

    page.evaluate(AXE.read_text(encoding="utf-8"))
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator(".lens").first).to_have_css("color-scheme", scheme)
        found = page.evaluate("axe.run('.lens, .lens-row, .hero')")["violations"]
        serious = [
            (v["id"], v["nodes"][0]["html"])
            for v in found
            if v["impact"] in ("serious", "critical")
        ]
        assert serious == []
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_timeout(400)
    assert page.evaluate(OVERFLOW) == []
    assert collisions(page, FRAMES) == []


def test_reduced_motion_neither_autoplays_nor_tweens(visit):
    expect(
        visit("/train", reduced_motion="reduce").get_by_role("button", name="Play", exact=True)
    ).to_be_visible()
    step = "e => { e.player.seek(1, { animate: true }); return e.player.t }"
    assert visit("/gae", reduced_motion="reduce").locator(".lens").evaluate(step) == 1
    assert visit("/gae").locator(".lens").evaluate(step) < 1


def test_the_keyboard_reaches_the_player_whose_captions_are_announced(visit):
    page, reached = visit("/gae"), set()
    for _ in range(40):
        page.keyboard.press("Tab")
        reached.add(
            page.evaluate(
                "(e => e.getAttribute('aria-label') ?? e.textContent)(document.activeElement)"
            )
        )
    assert {
        "Source code",
        "Restart",
        "Play",
        "Playhead",
        "Speed",
        "Export",
        "Share this view",
    } <= reached
    expect(page.locator(".lens-caption")).to_have_attribute("aria-live", "polite")
