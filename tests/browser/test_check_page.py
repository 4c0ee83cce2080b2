import re

import numpy as np
from playwright.sync_api import expect

from tests.browser.test_every_view import AXE
from tests.checker.buggy import with_advantages
from tests.harness import choose, nudge, press, settled
from tests.samples import random_rollout
from viz_core import check
from viz_core.checker.probe import as_csv
from viz_core.lessons.check.review import example


def verdict(page):
    return page.locator(".stAlert")


def give(page, name, data):
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": data})


def test_an_upload_is_judged_opens_at_its_step_and_stays_with_its_visitor(visit, tmp_path):
    columns = with_advantages(random_rollout(4, (500,), 0.04), bugs=["bootstrap-from-reset"])
    (tmp_path / "mine.csv").write_text(as_csv(columns))
    finding = check(columns).findings[0]
    page = visit("/check")
    page.locator("input[type=file]").set_input_files(tmp_path / "mine.csv")
    expect(verdict(page)).to_contain_text("Bootstrapping from the reset state")
    expect(verdict(visit(page.url))).to_contain_text("mine.csv")
    expect(verdict(visit(page.url, stranger=True, shows=".stAlert"))).to_contain_text("is not here")
    press(page, "Share this view")
    expect(page.get_by_role("dialog")).to_contain_text("Your rollout stays with you")
    expect(page.get_by_role("dialog")).not_to_contain_text("file=")
    press(page, "Close")
    page.get_by_role("link", name="Open it in the GAE player").click()
    expect(page.locator(".lens-formula")).to_contain_text(f"A{finding.step}=")
    expect(page.locator(".lens-caption")).to_contain_text(
        f"Right is {finding.right:.3g}".replace("-", "−")
    )


def test_their_numbers_leave_with_their_settings_come_back_and_can_be_shared(visit):
    page = visit("/check?example=limit")
    page.get_by_role("link", name="Open step 8, where the error arises").click()
    caption, picture = page.locator(".lens-caption"), page.locator(".lens-stage")
    expect(caption).to_contain_text("You have −1.4 here. Right is 7.33.")
    nudge(page, "Discount γ")
    expect(picture).not_to_contain_text("yours")
    press(page, "Back to yours")
    expect(picture).to_contain_text("yours")
    choose(page, "Trajectory", "A time limit")
    expect(picture).not_to_contain_text("yours")
    page.go_back()
    expect(picture).to_contain_text("yours")
    page.get_by_text("Export").click()
    with page.expect_download() as saved:
        press(page, "Numbers, CSV")
    assert '"yours"' in saved.value.path().read_text(encoding="utf-8")
    press(page, "Share this view")
    shared = visit(page.get_by_role("dialog").locator("pre").first.inner_text(), stranger=True)
    expect(shared.locator(".lens-stage")).to_contain_text("yours")


def test_pasted_text_is_kept_beside_its_error_and_examples_take_one_click(visit):
    page = visit("/check")
    page.get_by_label("Or paste it").fill("reward,value,done\n1,<b>x,0")
    page.keyboard.press("Control+Enter")
    expect(verdict(page)).to_contain_text("row 2")
    page.reload()
    expect(page.get_by_label("Or paste it")).to_have_value("reward,value,done\n1,<b>x,0")
    page.get_by_text("n-step tuples", exact=True).click()
    expect(verdict(page)).to_contain_text("after a short window")
    page.get_by_role("link", name="Open it in the n-step player").click()
    expect(page.locator(".lens-caption")).to_contain_text("You have R = ")


def test_the_verdict_names_the_last_file_given_however_fast_they_come(visit):
    page = visit("/check")
    expect(verdict(page)).to_contain_text(re.compile("Example: .*Match", re.S))
    for turn in range(4):
        give(page, "wrong.csv", example("limit"))
        if turn % 2:
            expect(verdict(page)).to_contain_text(re.compile("wrong.csv.*Fault", re.S))
        give(page, f"right-{turn}.csv", example("normalised"))
        expect(verdict(page)).to_contain_text(re.compile(f"right-{turn}.csv.*Match", re.S))
    for name, data, cause in [("none.csv", b"", "empty"), ("big.csv", b"1" * 21_000_000, "20 MB")]:
        give(page, name, data)
        expect(verdict(page)).to_contain_text(re.compile(f"{name}.*{cause}", re.S))
    page.go_back()
    page.go_back()
    page.reload()
    expect(verdict(page)).to_contain_text(re.compile("right-3.csv.*Match", re.S))


def test_a_phone_is_taken_to_a_formula_that_fits_and_satisfies_axe(visit):
    page = visit("/check", size=(390, 700))
    give(page, "mine.csv", example("limit"))
    expect(verdict(page)).to_contain_text("mine.csv")
    expect(page.locator(".formulas")).to_be_in_viewport(ratio=1)
    settled(page)
    page.wait_for_function("getComputedStyle(document.querySelector('.formulas')).opacity == 1")
    page.evaluate(AXE.read_text(encoding="utf-8"))
    assert page.evaluate("axe.run('.formulas')")["violations"] == []


def test_the_environment_is_called_what_the_file_calls_it(visit):
    columns = with_advantages(random_rollout(1, (6, 12)), bugs=[])
    flat = {name: np.ravel(column) for name, column in columns.items()}
    page = visit("/check")
    give(page, "many.csv", as_csv(flat | {"env": np.tile(np.arange(5, 17), 6)}).encode())
    choose(page, "Environment", "10")
    expect(page.locator(".lens-stage")).to_contain_text("step of env 10")


def test_leaving_a_pasted_text_does_not_replace_a_file_given_since(visit):
    page = visit("/check")
    page.get_by_label("Or paste it").fill(example("limit").decode())
    page.keyboard.press("Control+Enter")
    expect(verdict(page)).to_contain_text(re.compile("Your pasted text.*Fault", re.S))
    give(page, "mended.csv", example("normalised"))
    page.get_by_role("heading").click()
    settled(page)
    expect(verdict(page)).to_contain_text(re.compile("mended.csv.*Match", re.S))


def test_a_slow_upload_is_named_and_gives_way_to_whatever_is_asked_next(visit):
    page = visit("/check")
    page.route("**/lens-act/*", lambda route: None)  # it never arrives
    give(page, "slow.csv", example("limit"))
    expect(page.get_by_role("status").last).to_have_text("Sending slow.csv…")
    press(page, "Two faults")
    expect(verdict(page)).to_contain_text("Example: Two faults")

    give(page, "slower.csv", example("limit"))
    expect(page.get_by_role("status").last).to_have_text("Sending slower.csv…")
    page.go_back()
    settled(page)
    expect(verdict(page)).to_contain_text("Example: Right")
    expect(page.locator(".lens-notice")).to_contain_text("slower.csv was not sent")
