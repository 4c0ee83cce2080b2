from playwright.sync_api import expect

from tests.harness import press, settled


def test_pointing_at_a_term_defines_it_and_next_leads_through_the_course(visit):
    page = visit("/clip?view=penalty")
    tip = page.get_by_role("tooltip")
    page.locator(".lens-formula mi", has_text="β").first.hover()
    expect(tip).to_contain_text("KL penalty (β)")
    page.locator(".question dfn", has_text="clip").hover()
    expect(tip).to_contain_text("within bounds")
    page.locator(".lens-stage text", has_text="ratio ρ").first.hover()
    expect(tip).to_contain_text("Ratio (ρ)")
    page.keyboard.press("Escape")
    expect(tip).to_have_count(0)

    page.get_by_role("button", name="Terms").press("Enter")
    listed = page.get_by_role("dialog", name="Terms on screen")
    expect(listed).to_contain_text("Kullback–Leibler divergence")
    expect(listed).not_to_contain_text("Sum tree")
    press(page, "Close")

    press(page, "Next: In 3D")
    press(page, "Finish the lesson")
    page.get_by_role("link", name="Next lesson: Train").click()
    settled(page, ".lens[data-figure=agent]")
    expect(page.locator(".question")).to_contain_text("What does an agent learn")


def test_on_a_phone_a_tap_defines_a_symbol_and_the_story_stays_in_sight(site, context):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
    with context.browser.new_context(**phone) as own:
        page = own.new_page()
        page.goto(f"{site.url}/nstep?view=tree")
        settled(page)
        page.locator(".question dfn").first.wait_for()
        page.locator("label[data-key=beta] > span").tap()
        tip = page.get_by_role("tooltip")
        expect(tip).to_contain_text("Correction (w, β)")
        box = tip.bounding_box()
        assert 0 <= box["x"] <= 390 - box["width"] and box["y"] >= 0
        page.locator("h1").tap()
        expect(tip).to_have_count(0)

        page.get_by_role("button", name="Step forward").tap()
        assert page.locator(".lens").bounding_box()["y"] < 60
        onward = page.get_by_role("button", name="Next: ")
        onward.scroll_into_view_if_needed()
        expect(page.locator(".lens-caption")).to_be_in_viewport(ratio=1)
        page.get_by_text("Export").tap()
        onward.tap()
        expect(page.locator(".question")).to_be_in_viewport()
        expect(page.get_by_text("Picture, SVG")).to_be_hidden()
