"""The editable tables of /gae and /nstep."""

import re

from playwright.sync_api import expect

from tests.harness import choose, press, settled


def editor(visit, link="/gae"):
    page = visit(link, size=(1280, 1400))
    page.locator(".editor summary").click()
    return page


def type_in(page, cell, text):
    page.get_by_label(cell, exact=True).fill(text)
    page.keyboard.press("Enter")


def test_a_bad_edit_is_explained_and_kept_and_the_table_stays_put(visit):
    page = editor(visit)
    before = page.locator(".editor").bounding_box()["y"]
    type_in(page, "reward at step 0", "lots")
    expect(page.get_by_role("alert")).to_contain_text("reward at step 0 is 'lots'")
    assert page.locator(".editor").bounding_box()["y"] == before
    page.reload()
    expect(page.get_by_label("reward at step 0")).to_have_value("lots")
    type_in(page, "reward at step 0", "7,5")
    expect(page.locator(".lens-formula")).to_contain_text("=7.5+0.9")


def test_an_error_names_the_row_by_the_number_beside_it(visit):
    page = editor(visit, "/gae?data=1_1~2_2~3_3~4_4__1&first=40")
    press(page, "Delete at step 40")
    settled(page)
    page.get_by_label("truncated at step 41").check()
    expect(page.get_by_role("alert")).to_contain_text("Step 41 hits a time limit")
    expect(page.get_by_label("reward at step 41")).to_have_value("3")


def test_a_row_that_no_longer_ends_leads_to_the_next_rows_value(visit):
    page = editor(visit, "/gae?step=6")
    page.get_by_label("truncated at step 6").uncheck()
    expect(page.locator(".lens-formula")).to_contain_text("=3.5")


def test_cells_are_pasted_from_a_spreadsheet(visit):
    page = editor(visit, "/nstep?data=1")
    page.get_by_label("reward at step 0").evaluate(
        """(cell) => {
          const clipboardData = new DataTransfer();
          clipboardData.setData("text", "reward\\tterminated\\r\\n4\\tFALSE\\r\\n5\\tTRUE\\r\\n");
          cell.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
        }"""
    )
    expect(page).to_have_url(re.compile("data=4%7E5_1%7E"))


def test_every_edited_table_outlasts_examples_tabs_questions_and_reloads(visit):
    page = editor(visit)
    type_in(page, "reward at step 0", "7")
    type_in(page, "reward at step 1", "8")
    choose(page, "Trajectory", "A time limit")
    expect(page.get_by_label("value at step 0", exact=True)).to_have_value("10")
    type_in(page, "reward at step 0", "9")
    page.get_by_role("tab", name="Normalising").click()
    page.reload()
    page.get_by_role("link", name="Home").click()
    page.get_by_role("link", name="Why is the return advantage plus value?").click()
    settled(page, "[data-figure=gae]")
    for table, data in [
        ("Your own table 1: r = 7, 8, -1 …", "7_3%7E8_4"),
        ("Your own table 2: r = 9, 1, 1 …", "9_10"),
    ]:
        choose(page, "Trajectory", table)
        expect(page).to_have_url(re.compile(f"data={data}"))
        settled(page)
        expect(page.locator("[data-tables] option:checked")).to_have_text(table)
