from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.browser.collisions import PHONE, PROJECTOR, in_pictures
from tests.harness import press, settled
from viz_core.lessons.course import opening
from viz_core.lessons.registry import lessons

# The loop's run comes only once the test lets it.
HELD = """const real = fetch;
const let_go = new Promise((done) => { window.letGo = done; });
window.fetch = (url, ...rest) =>
  String(url).endsWith("lens-loop") ? let_go.then(() => real(url, ...rest)) : real(url, ...rest);"""
PLACES = """() => [...document.querySelectorAll('.hero :is(h1, a, section, .play), [class*=st-key-card-]')]
  .map((each) => each.getBoundingClientRect().toJSON())"""
MOMENT = "({ loop }) => [loop.round, loop.part, loop.seconds]"
LEADS_TO = {
    "Start the course": "gradient",
    "Act": "gradient",
    "Estimate advantages": "gae",
    "Improve": "clip",
}


def test_the_loop_stands_then_plays_and_leads_into_the_lessons(visit):
    page = visit("/", script=HELD, shows=".hero svg rect")
    hero = page.locator(".hero")
    expect(page.locator(".lens-thumbnail[data-loads]")).to_have_count(len(lessons()))
    expect(hero).to_contain_text("The agent has learned nothing yet.")
    page.evaluate("document.fonts.ready")
    before = page.evaluate(PLACES)
    page.evaluate("letGo()")
    expect(hero).to_contain_text("The pole fell after", timeout=90_000)
    assert page.evaluate(PLACES) == before
    cards = [page.locator(f".st-key-card-{path}").bounding_box() for path in lessons()]
    assert len({card["y"] for card in cards[:5]}) == 1
    box = hero.bounding_box()
    assert box["y"] + box["height"] < cards[0]["y"] < 680

    press(page, "Pause")
    paused = hero.evaluate(MOMENT)
    page.wait_for_timeout(100)
    assert hero.evaluate(MOMENT) == paused
    for size in (PHONE, PROJECTOR):
        page.set_viewport_size(size)
        for button in page.get_by_role("button", name="Round").all():
            button.dispatch_event("click")
            assert in_pictures(hero) == []
    expect(hero).to_contain_text("It balances for all 500 steps")

    hero.get_by_role("link").first.focus()
    for name, path in LEADS_TO.items():
        focused = page.locator(":focus")
        expect(focused).to_contain_text(name)
        link = f"/{path}?{urlencode(opening(lessons()[path]).params)}"
        expect(focused).to_have_attribute("href", link)
        page.keyboard.press("Enter" if name == "Improve" else "Tab")
    settled(page, ".lens[data-figure=clip]")

    # Had the page been loaded afresh, the run would be held again.
    page.emulate_media(reduced_motion="reduce")
    page.go_back()
    expect(hero).to_contain_text("The pole fell after")
    expect(hero.get_by_role("button", name="Play")).to_be_enabled()
    page.locator(".st-key-card-gae").click()
    settled(page, ".lens[data-figure=gae]")
    assert page.url.endswith(urlencode(opening(lessons()["gae"]).params))
