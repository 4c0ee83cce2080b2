"""The picture follows a held slider, a dragged number and a clicked ending."""

import re
import time
from urllib.parse import unquote

from playwright.sync_api import expect

from tests.harness import eventually, settled

HANDLE = """({ player: { stage } }, [name, step]) => {
  const [x, y, width, height] = stage.handles.all.find((h) => h.name === name && h.step === step).box;
  const { left, top } = stage.host.getBoundingClientRect();
  return [left + (x + width / 2) * stage.zoom, top + (y + height / 2) * stage.zoom];
}"""


# Keeps the page's questions back until `pass()` is called, and can cut its connection.
HOLD_BACK = """() => {
  const send = WebSocket.prototype.send;
  window.asked = [];
  WebSocket.prototype.send = function (message) {
    if (!this.url.endsWith("lens-figures")) return send.call(this, message);
    if (!message) return; // it only hurries the last question
    asked.push(JSON.parse(message).params);
    window.pass = () => send.call(this, message);
    window.cut = () => { WebSocket.prototype.send = send; this.close(); };
  };
}"""


def handle(page, name, step):
    return page.locator(".lens").evaluate(HANDLE, [name, step])


def table(page):
    return page.locator(".lens").evaluate("e => e.player.figure.data.table")


def hold(page, label, *shares):
    """Press on a slider, move through these shares of its track, and give the value reached."""
    slider = page.get_by_role("slider", name=label)
    box = slider.bounding_box()
    for i, share in enumerate(shares):
        page.mouse.move(box["x"] + box["width"] * share, box["y"] + box["height"] / 2)
        if i == 0:
            page.mouse.down()
    return slider.input_value()


def test_a_held_slider_moves_the_picture_and_its_release_the_link_with_no_rerun(visit):
    page, sent = visit("/gae"), []
    page.on(
        "websocket",
        lambda socket: (
            "_stcore" in socket.url and socket.on("framesent", lambda frame: sent.append(frame))
        ),
    )
    page.reload()
    settled(page)
    assert sent
    sent.clear()
    gamma = hold(page, "Discount", 0.8, 0.6, 0.3)
    expect(page.locator(".lens-formula")).to_contain_text(f"=1+{gamma}")
    assert "gamma" not in page.url
    page.mouse.up()
    expect(page).to_have_url(re.compile(f"gamma={gamma}$"))
    settled(page)
    assert sent == []
    page.go_back()
    expect(page.locator(".lens-formula")).to_contain_text("=1+0.9")


def test_a_drag_that_ends_where_it_began_leaves_link_and_picture_agreeing(visit):
    page = visit("/gae?gamma=0.502")
    assert hold(page, "Discount", 0.5, 0.9, 0.5) == "0.5"
    page.mouse.up()
    expect(page).to_have_url(re.compile("gamma=0.5$"))


def test_one_request_is_in_flight_and_the_newest_value_wins(visit):
    page = visit("/clip")
    page.evaluate(HOLD_BACK)
    epsilon = hold(page, "Clip", 0.9, 0.8, 0.7, 0.6, 0.5)
    for count in (1, 2):
        page.wait_for_function(f"asked.length === {count}")
        page.evaluate("pass()")
    page.wait_for_timeout(200)
    assert page.evaluate("asked")[1:] == [{"epsilon": epsilon}]


def test_a_slow_view_keeps_its_last_picture_dimmed(site, visit):
    page = visit("/nstep?view=replay&seeds=3&seed=41")
    before = page.locator(".lens").evaluate("e => e.player.text")
    with site.workers_held():
        hold(page, "Seeds", 0.99)
        expect(page.get_by_text("Learning…")).to_be_visible()
        expect(page.locator(".lens-stage")).to_have_css("opacity", "0.35")
        assert page.locator(".lens").evaluate("e => e.player.text") == before
    page.mouse.move(0, 0)
    page.mouse.up()
    expect(settled(page).locator(".lens-stage")).to_have_css("opacity", "1")
    expect(page.get_by_text("Learning…")).to_be_hidden()


def test_a_dragged_number_moves_the_picture_and_lands_in_the_link_and_the_table(visit):
    for link, name, column in [("/gae", "value", "value"), ("/nstep", "reward", "r")]:
        page = visit(link)
        before, frame = table(page)[column][3], page.locator(".lens").get_attribute("data-frame")
        x, y = handle(page, name, 3)
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x, y - 40, steps=4)
        eventually(lambda: table(page)[column][3] > before)  # noqa: B023
        assert "data=" not in page.url
        page.mouse.up()
        expect(page).to_have_url(re.compile("data="))
        expect(settled(page)).to_have_attribute("data-frame", frame)
        page.locator(".editor summary").click()
        cell = page.get_by_label(f"{name} at step 3", exact=True)
        expect(cell).to_have_value(f"{table(page)[column][3]:g}")
        expect(page.locator("[data-tables] option:checked")).to_contain_text("Your own table 1")
        page.go_back()
        expect(cell).to_have_value(f"{before:g}")


# How far right each pole's tip is of its foot, and each action's arrowhead of its tail.
LEANS = """(lens) => ["accent", "action"].map((term) =>
  [...lens.querySelectorAll(`[data-layer=backdrop] path[data-term=${term}][stroke]`)].map((path) => {
    const numbers = path.getAttribute("d").split("M")[1].match(/-?[\\d.]+/g);
    return numbers.at(-2) - numbers[0];
  }))"""


def test_each_pole_leans_and_each_arrow_points_as_in_the_episode_until_a_number_is_dragged(visit):
    page = visit("/gae?example=short")
    film = page.locator(".lens").evaluate("e => e.player.figure.data.film")
    poles, arrows = page.locator(".lens").evaluate(LEANS)
    assert [lean > 0 for lean in poles] == [pose[2] > 0 for pose in film["poses"]]
    assert abs(poles[-1]) > 10
    assert ["right" if arrow > 0 else "left" for arrow in arrows] == film["actions"]
    x, y = handle(page, "value", 3)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y - 40, steps=2)
    eventually(lambda: page.locator(".lens").evaluate(LEANS) == [[], []])


def test_quick_clicks_on_an_ending_all_count_and_a_click_on_a_number_only_picks_its_step(visit):
    page = visit("/gae")
    page.mouse.click(*handle(page, "reward", 4))
    expect(page.locator(".lens-stage")).to_contain_text("A4: shares of 3 TD errors")
    assert "data=" not in page.url
    page.mouse.dblclick(*handle(page, "ending", 4))
    expect(page.locator(".lens-caption")).to_contain_text("hit its time limit at step 4")
    assert "~0_3_2__1~" in unquote(page.url)


def test_a_card_stays_under_the_pointer_while_its_ending_goes_round(visit):
    page = visit("/nstep")
    ring = handle(page, "ending", 1)
    for row in ("2_1", "2__1", "2"):
        page.mouse.click(*ring)
        expect(page).to_have_url(re.compile(f"data=1%7E{row}%7E4%7E3%7E"))
        settled(page)


def test_holding_a_card_pauses_playback_and_escape_lets_it_go_unchanged(visit):
    page = visit("/nstep")
    x, y = handle(page, "reward", 6)
    page.keyboard.press("Space")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y - 40, steps=2)
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    eventually(lambda: table(page)["r"][6] > 1)
    page.keyboard.press("Escape")
    page.mouse.up()
    eventually(lambda: table(page)["r"][6] == 1)
    assert "data=" not in page.url


def test_crowded_endings_keep_their_next_values(visit):
    stage = visit("/gae", size=(900, 720)).locator(".lens-stage")
    for label in ("terminated", "V′ = 7", "V′ = 6"):
        expect(stage).to_contain_text(label)


def test_a_finger_that_rests_first_drags_a_number_and_a_swipe_scrolls(visit):
    page = visit("/gae", size=(390, 800))
    touch = page.context.new_cdp_session(page)
    touch.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def stroke(rest):
        (x, y), now = handle(page, "reward", 1), time.time()
        for kind, up in [("Start", 0), ("Move", 20), ("Move", 40), ("Move", 60), ("End", None)]:
            points = [] if up is None else [{"x": x, "y": y - up}]
            event = {"type": f"touch{kind}", "touchPoints": points}
            touch.send("Input.dispatchTouchEvent", event | {"timestamp": now + rest * (up != 0)})
        return page.locator(".stMain").evaluate("e => e.scrollTop")

    assert stroke(rest=0.3) == 0
    expect(page).to_have_url(re.compile("data="))
    settled(page)
    assert table(page)["reward"][1] > 0
    link = page.url
    stroke(rest=0.03)
    page.wait_for_function("document.querySelector('.stMain').scrollTop > 0")
    assert page.url == link


def test_the_playhead_stays_on_its_step_when_the_frames_before_it_change(visit):
    page = visit("/nstep?step=43")
    hold(page, "Window n", 0.5)
    page.mouse.up()
    expect(page.locator(".lens-caption")).to_contain_text(
        re.compile("closed after 2 of [56] steps")
    )


def test_a_lost_connection_is_said_and_the_page_catches_up(visit):
    page = visit("/gae")
    page.evaluate(HOLD_BACK)
    page.get_by_role("combobox", name="Trajectory").select_option("limit")
    page.wait_for_function("asked.length")
    page.evaluate("cut()")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    expect(page.locator(".lens-formula")).to_contain_text("10")
    expect(page.get_by_role("alert")).to_have_count(0)
