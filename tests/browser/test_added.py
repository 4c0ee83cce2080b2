"""The manual's new lesson and new task, added to a copy of the app and used there."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests import harness
from tests.harness import ROOT, choose, nudge, press, settled

FILE = re.compile(r"```(?:python|js)\n(?:#|//) (\S+\.(?:py|js))\n(.*?)```", re.S)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    copy = tmp_path_factory.mktemp("app")
    for folder in ("viz_core", "pages", ".streamlit"):
        shutil.copytree(ROOT / folder, copy / folder)
    shutil.copy(ROOT / "app.py", copy)
    files = FILE.findall((ROOT / "docs/architecture.md").read_text(encoding="utf-8"))
    assert len(files) == 4
    (copy / "viz_core/lessons/fade").mkdir()
    for path, code in [("viz_core/lessons/fade/__init__.py", ""), *files]:
        assert not (copy / path).exists(), "the examples change no file"
        (copy / path).write_text(code, encoding="utf-8")
    with harness.server(cwd=copy, env={"PYTHONPATH": str(copy)}) as started:
        yield started
        assert "Traceback" not in started.log.read_text()


def test_one_folder_and_one_script_make_a_whole_lesson(visit):
    page = visit("/")
    for title in ("2 · Fading", "6 · Train"):
        expect(page.get_by_role("link", name=title)).to_be_visible()
    page.get_by_role("link", name="What does γ = 0 keep?").click()
    expect(page.locator(".lens-caption")).to_have_text("Step 1 counts 0 times.")
    expect(page.get_by_role("link", name="Fading", exact=True)).to_be_visible()
    press(page, "Tour")
    page.get_by_label("Your prediction").fill("0.81")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Right: it is 0.81.")).to_be_visible()
    press(page, "End tour")
    nudge(page, "Discount")
    expect(page.locator(".lens-caption")).to_have_text("Step 2 counts 0.792 times.")
    page.get_by_text("Why discount?").click()
    expect(page.get_by_text("a sum without end")).to_be_visible()
    press(page, "Present")
    expect(page.get_by_role("checkbox", name="Discount γ")).to_be_visible()


def test_one_declaration_and_one_scene_make_a_task_that_trains(visit):
    page = visit("/train")
    choose(page, "Task", "Mountain car")
    expect(page.get_by_role("slider", name="Trace")).to_have_value("0.98")
    press(page, "One update")
    agent = settled(page, "[data-figure=agent]")
    expect(agent).to_contain_text("The policy after update 1")
    expect(agent).to_contain_text("coast")
    expect(agent).to_contain_text("Rock back and forth")
    expect(agent.locator("[data-layer=world] circle")).to_have_count(1)
