import csv
import re

from numpy.testing import assert_allclose, assert_array_equal
from playwright.sync_api import expect

from tests.harness import choose, press, settled
from viz_core import load_run, train
from viz_core.lessons.train import maps


def status(page):
    return page.locator(".lens[data-figure=curves] .lens-caption")


def runs(page):
    return page.get_by_role("region", name="Your runs").get_by_role("listitem")


def export(page, kind):
    """The lines of the file in which the maps and curves are exported."""
    curves = page.locator("[data-figure=curves]")
    curves.get_by_text("Export").click()
    with page.expect_download() as download:
        curves.locator(f"[data-format={kind}]").click()
    return download.value.path().read_text(encoding="utf-8-sig").splitlines()


def test_start_solves_cartpole_while_the_curves_draw(visit):
    page = visit("/train")
    page.evaluate("window.curves = document.querySelector('[data-figure=curves] svg')")
    expect(page.locator("[data-figure=curves]")).not_to_contain_text("Entropy")
    press(page, "Start")
    expect(status(page)).to_contain_text(re.compile(r"Training: \d+ updates"))
    page.wait_for_timeout(1200)
    assert page.get_by_role("slider", name="Epochs").is_visible()
    expect(status(page)).to_contain_text("Solved", timeout=120_000)
    assert float(re.search(r"average (\d+)", status(page).inner_text())[1]) >= 475
    expect(status(page)).to_contain_text("On 100 fresh episodes, the greedy policy averages")
    assert page.evaluate("window.curves.isConnected"), "the curves were remounted"
    expect(page.get_by_role("button", name="Pause").first).to_be_disabled()


def test_a_run_steps_pauses_survives_a_reload_stops_and_resets(visit):
    page = visit("/train?pace=narrate")
    for expected in ("Paused after 1 update,", "Paused after 2 updates"):
        press(page, "One update")
        expect(status(page)).to_contain_text(expected)
    page.reload()
    expect(status(page)).to_contain_text("Paused after 2 updates")
    for button, expected in [
        ("Resume", "Training"),
        ("Pause", "Paused"),
        ("Stop", "Stopped"),
        ("Reset", "Press Start"),
    ]:
        press(page, button)
        expect(status(page)).to_contain_text(expected)


def test_a_run_is_scrubbed_branched_overlaid_saved_and_opened_again(visit, tmp_path):
    run_of_seven = train("RacingCar-v0", steps=6000)
    page = visit("/train?env=RacingCar-v0&pace=full&steps=6000")
    press(page, "Start")
    expect(status(page)).to_contain_text("Finished after 7 updates")
    page.get_by_role("slider", name="Watch update").press("ArrowLeft")
    expect(page.locator("[data-figure=agent]")).to_contain_text("The policy after update 6")
    curves = page.locator("[data-figure=curves]")
    expect(curves).to_contain_text("After update 6.")
    expect(curves.locator("[data-layer=trail] circle")).to_have_count(4)  # a haloed ring a map
    exported = [row for row in csv.DictReader(export(page, "csv")) if row["drawn as"] == "map"]
    sixth = train("RacingCar-v0", steps=int(run_of_seven.curves["steps"][5]))
    reading = maps.read(sixth.policy, maps.state_map(sixth.settings))
    cells = [float(row["cell"]) for row in exported]
    assert_allclose(cells, [*reading.leanings, *reading.values], atol=1e-4)
    assert "mean turn" in "".join(export(page, "svg"))
    curves.get_by_role("button", name="Explained variance").focus()
    expect(curves).to_contain_text("the critic foresaw")
    press(page, "File")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download this run").click()
    download.value.save_as(tmp_path / "run.lens")
    assert_array_equal(load_run(tmp_path / "run.lens").history, run_of_seven.history)
    page.keyboard.press("Escape")
    choose(page, "Objective", "A2C")
    expect(page).to_have_url(re.compile("objective=a2c"))
    parent = page.url
    press(page, "Branch")
    expect(page).not_to_have_url(parent)
    expect(status(page)).to_contain_text("Finished")
    page.get_by_role("slider", name="Watch update").fill("5")
    page.get_by_role("tab", name="Look inside").click()
    expect(page.get_by_role("slider", name="Update of your run")).to_have_value("5")
    page.get_by_role("tab", name="Compare").click()
    choose(page, "Compare", "Your runs so far")
    expect(page.get_by_role("table")).to_contain_text(
        "Run 2 (objective = a2c, from update 6 of run 1)"
    )

    other = visit("/train", stranger=True)
    other.locator("input[type=file]").set_input_files(
        {"name": "x.lens", "mimeType": "text/plain", "buffer": b"no"}
    )
    expect(other.get_by_role("alert")).to_contain_text("x.lens: The file is damaged")
    other.locator("input[type=file]").set_input_files(tmp_path / "run.lens")
    expect(status(other)).to_contain_text("Finished after 7 updates")
    expect(status(other)).to_contain_text("Diagnosis: ")
    expect(runs(other)).to_have_count(1)
    other.get_by_role("slider", name="Watch update").fill("3")
    expect(other.locator("[data-figure=curves]")).to_contain_text("After update 3.")
    other.get_by_role("tab", name="Look inside").click()
    agent = other.locator("[data-figure=inside] [data-layer=agent]")
    expect(agent).to_contain_text("reward")
    expect(agent).not_to_have_text(agent.text_content())  # it plays by itself
    other.keyboard.press("End")
    other.locator("[data-figure=inside] [data-layer=film] > *").first.hover(force=True)
    expect(agent).to_contain_text(re.compile(r"^Step \d\D.*advantage"))
    other.get_by_role("link", name="These steps in the GAE lesson").click()
    expect(other.locator("[data-figure=gae]")).to_be_visible()


def test_runs_are_listed_by_what_differs_and_outlast_other_tasks_tabs_and_reloads(visit):
    page = visit("/train?pace=full&steps=3000&seeds=1")
    for count, seed in enumerate(("0", "1"), 1):
        page.get_by_role("spinbutton", name="Seed").fill(seed)
        press(page, "Start")
        expect(runs(page)).to_have_count(count)
    page.get_by_role("tab", name="Compare").click()
    choose(page, "Compare", "A sweep of your own")
    expect(page.get_by_role("combobox", name="Vary")).to_be_visible()
    choose(page, "Task", "Acrobot")
    expect(page.locator("[data-figure=compare]")).to_contain_text("Acrobot")
    page.get_by_role("tab", name="Train").click()
    expect(page.get_by_role("spinbutton", name="Seed")).to_have_value("1")
    expect(page.get_by_role("combobox", name="Task")).to_have_value("CartPole-v1")
    choose(page, "Task", "Pendulum")
    expect(status(page)).to_contain_text("Your earlier runs are listed below")
    page.reload()
    press(page, "Run 1 (seed = 0)")
    expect(page.get_by_role("spinbutton", name="Seed")).to_have_value("0")
    expect(runs(page).last).to_have_attribute("aria-current", "true")
    with page.expect_download() as download:
        page.get_by_role("link", name="Run of run 2").click()
    assert download.value.suggested_filename == "CartPole-v1-run2-seed1-steps3000.lens"
    assert load_run(download.value.path()).settings.seed == 1


def test_a_second_tab_learns_that_a_paused_run_has_resumed(visit):
    page = visit("/train?pace=narrate")
    press(page, "One update")
    expect(status(page)).to_contain_text("Paused after 1 update")
    second = visit(page.url)
    press(page, "One update")
    expect(status(second)).to_contain_text("Paused after 2 updates")
    press(page, "Resume")
    expect(status(second)).to_contain_text("Training")


def test_one_update_straight_after_a_pause_shows_that_very_update(visit):
    page = visit("/train?pace=full&until_solved=false&steps=900000")
    for label in ("Start", "Resume", "Resume"):
        press(page, label)
        press(page, "Pause")
        press(page, "One update")
        settled(page)
        expect(status(page)).to_contain_text("Paused")
        updates = re.search(r"after (\d+)", status(page).inner_text())[1]
        expect(page.locator("[data-figure=agent]")).to_contain_text(f"after update {updates}")


def test_on_a_phone_start_brings_the_return_and_the_agent_into_view_and_the_drawer_closes(visit):
    page = visit("/train", size=(390, 700))
    press(page, "Start")
    headline = page.locator("[data-figure=headline]")
    expect(headline).to_contain_text(re.compile("Return, mean of .*(Training|Solved)", re.S))
    expect(headline).to_be_in_viewport(ratio=1)
    expect(page.locator("[data-figure=agent] .lens-stage")).to_be_in_viewport(ratio=0.9)
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_role("link", name="PPO clip").click()
    settled(page, "[data-figure=clip]")
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")


def test_the_last_tabs_buttons_do_nothing_while_the_next_view_is_made(visit):
    page = visit("/train?compare=sweep&seeds=20&steps=200000&seed=77")
    press(page, "One update")
    expect(status(page)).to_contain_text("Paused")
    page.get_by_role("tab", name="Compare").click()
    expect(page.get_by_text("Training 20 runs").first).to_be_visible()
    expect(page.get_by_text("The policy after update")).to_be_hidden()
    assert page.locator(".st-key-steering .lens-row:not([inert])").count() == 0
    page.get_by_role("tab", name="Train").click()
    settled(page)
    expect(status(page)).to_contain_text("Paused after 1 update")


def test_a_comparison_draws_its_seeds_as_they_come_with_nothing_left_of_the_last(site, visit):
    page = visit("/train?view=compare&compare=sweep&seeds=1&steps=2000&seed=55")
    expect(page.get_by_role("table")).to_be_visible()
    with site.workers_held():
        page.get_by_role("slider", name="Seeds").press("ArrowRight")
        expect(page.locator("[data-figure=runs-so-far]")).to_contain_text("2 runs: 1 finished")
        expect(page.get_by_role("table")).to_be_hidden()
    expect(page.locator("[data-figure=compare]")).to_contain_text("over 2 seeds")
    expect(page.get_by_role("table")).to_contain_text("0 of 2")


def test_presenting_can_be_started_without_scrolling_though_there_are_many_controls(visit):
    page = visit("/train")
    press(page, "Present")
    expect(page.get_by_role("button", name="Start presenting")).to_be_in_viewport(ratio=1)


def test_the_keyboard_goes_from_start_to_pause_and_a_double_click_branches_once(visit):
    page = visit("/train?pace=narrate")
    page.get_by_role("button", name="Start", exact=True).press("Enter")
    expect(status(page)).to_contain_text("Training")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Resume")).to_be_focused()
    page.get_by_role("button", name="Branch").dblclick()
    expect(runs(page)).to_have_count(2)
    settled(page)
    expect(runs(page)).to_have_count(2)
