"""Use the app at random and without pauses. It must end up showing what was last asked for."""

import os
import random
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import Error, expect

from tests.harness import settled
from viz_core import load_run
from viz_core.lessons.check.review import EXAMPLES, example

MOVES = 14
SEEDS = [int(seed) for seed in os.environ.get("WALK_SEEDS", "1 2").split()]
SOON = 1500
"""Milliseconds. A control that has gone meanwhile is passed over, as a person would."""
STARTS = {
    "GAE": "/gae",
    "PPO clip": "/clip",
    "n-step": "/nstep",
    "Train": "/train?steps=4000&pace=full&seeds=1",
    "Check your code": "/check",
}
SLOW_TABS = ("Which n? Prediction", "Which n? Q-learning", "Compare")
"""These are opened and left mid-wait."""
WARNINGS = ":is(.st-key-messages, [data-row=messages]) [role=alert]"
STRIP = ":is(.st-key-controls, [data-row=controls])"
CONTROLS = """() => [...document.querySelectorAll('.lens-row :is(input, select, [role=tab])')]
  .filter((e) => !e.closest('form, .editor') && e.type !== 'file')
  .map((e) => [e.name || e.ariaSelected && e.textContent,
               e.ariaSelected ?? (e.type === 'checkbox' ? String(e.checked) : e.value)])"""
FIGURES = """() => [...document.querySelectorAll('.lens, [role=alert]')]
  .map((e) => e.player ? e.player.text : e.textContent)"""
DRAWN = (
    "() => [...document.querySelectorAll('.lens')].every((e) => e.player.loaded === e.player.text)"
)


class Walker:
    def __init__(self, page, seed):
        self.page, self.rng = page, random.Random(seed)
        self.runs, self.edits, self.moves = set(), {}, []
        page.on("request", self.note_run)

    def note_run(self, _=None):
        if run := self.params.get("run"):
            self.runs.add(run)

    @property
    def params(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def any(self, selector):
        found = self.page.locator(selector).element_handles()
        return self.rng.choice(found) if found else None

    def move(self):
        moves = [self.slide, self.drag, self.pick, self.tab, self.leave, self.back, self.reload]
        moves += {
            "/gae": [self.edit] * 4,
            "/nstep": [self.edit] * 4,
            "/train": [self.steer] * 6,
            "/check": [self.upload] * 4,
        }.get(urlsplit(self.page.url).path, [])
        move = self.rng.choice(moves)
        self.moves.append((move.__name__, self.page.url))
        with suppress(Error):
            move()
        self.note_run()

    def slide(self):
        if slider := self.any(f"{STRIP} [type=range]:visible"):
            slider.press(self.rng.choice(["ArrowLeft", "ArrowRight"]), timeout=SOON)

    def drag(self):
        if (slider := self.any(f"{STRIP} [type=range]:visible")) and (box := slider.bounding_box()):
            middle = box["y"] + box["height"] / 2
            start, end = (box["x"] + box["width"] * self.rng.uniform(0.1, 0.5) for _ in range(2))
            self.page.mouse.move(start, middle)
            self.page.mouse.down()
            self.page.mouse.move(end, middle, steps=3)
            self.page.mouse.up()

    def pick(self):
        if select := self.any(f"{STRIP} select:visible"):
            count = select.evaluate("e => e.options.length")
            select.select_option(index=self.rng.randrange(count), timeout=SOON)

    def tab(self):
        if tab := self.any("[role=tab]"):
            name = tab.text_content()
            tab.click(force=True, timeout=SOON)
            if name in SLOW_TABS:
                self.page.get_by_role("tab").first.click(timeout=SOON)

    def leave(self):
        name = self.rng.choice(list(STARTS))
        self.page.get_by_role("link", name=name, exact=True).click(timeout=SOON)

    def back(self):
        if self.page.evaluate("navigation.currentEntry.index") >= len(STARTS):
            self.page.go_back(wait_until="commit", timeout=SOON)

    def reload(self):
        self.page.reload()
        self.page.locator(".lens-row h1").wait_for()

    def edit(self):
        """Types a number that is found nowhere else, so that its table can be looked for."""
        self.page.locator(".editor").evaluate("e => { e.open = true }", timeout=SOON)
        row, marker = len(self.edits) % 6, str(9000 + len(self.moves))
        cell = self.page.locator(".editor tbody tr").nth(row).locator("input").first
        path = urlsplit(self.page.url).path
        self.edits.pop((path, row), None)
        cell.fill(marker, timeout=SOON)
        cell.press("Enter", timeout=SOON)
        self.edits[path, row] = marker

    def steer(self):
        buttons = ".st-key-steering [data-act]:is(button):enabled, .shelf li button"
        if len(self.runs) < 12 and (button := self.any(buttons)):
            button.click(force=True, timeout=SOON)

    def start(self):
        """One update, or a new run if the walk has already finished one."""
        self.page.locator(":is([data-act=start], [data-act=one-update]):enabled").last.click()
        self.page.wait_for_url("**run=*")
        self.note_run()

    def upload(self):
        name = self.rng.choice(list(EXAMPLES))
        file = {"name": f"{name}-{len(self.moves)}.csv", "mimeType": "", "buffer": example(name)}
        self.page.locator("input[type=file]").set_input_files(file, timeout=SOON)


def at_rest(page):
    """What the page shows once it has stopped changing."""
    page.locator(".lens-row h1").wait_for()
    before, now = None, ()
    while before != now:
        page.wait_for_timeout(300)
        settled(page, ".lens-row h1")
        expect(page.locator("[data-act=pause]:enabled")).to_have_count(0)
        page.wait_for_function(DRAWN)
        before, now = now, (page.evaluate(CONTROLS), page.evaluate(FIGURES))
    return now


def agree(shown, linked):
    with suppress(ValueError):
        return float(shown) == pytest.approx(float(linked), abs=0.051)  # a thumb sits on a notch
    return shown == linked


@pytest.mark.parametrize("seed", SEEDS)
def test_link_controls_and_figure_agree_and_no_run_or_edit_is_lost(visit, site, seed):
    page = visit("/")
    for link in STARTS.values():
        page.goto(site.url + link)
        settled(page)
    walker = Walker(page, seed)
    for name in STARTS:
        page.get_by_role("link", name=name, exact=True).click()
        settled(page, ".lens-row h1")
        if name == "Train":
            page.get_by_role("tab").first.click()
            walker.start()
        for _ in range(MOVES):
            walker.move()
        if walker.params.get("view") in ("drive", "compare"):  # a ticket, or a long wait
            page.get_by_role("tab").first.click()
        controls, figures = at_rest(page)
        for name, value in controls:
            if name in walker.params and not page.locator(WARNINGS).count():
                assert agree(value, walker.params[name]), (name, walker.moves)
        with visit(page.url, shows=".lens-row h1") as afresh:
            assert at_rest(afresh) == (controls, figures), walker.moves

    for (path, _), marker in walker.edits.items():
        page.goto(site.url + path)
        settled(page)
        options = page.locator(f"[data-tables] option[data-link*='{marker}']")
        page.locator("[data-tables]").select_option(label=options.first.text_content(timeout=SOON))
        assert marker in settled(page).evaluate("e => e.player.text"), walker.moves
    page.goto(site.url + "/train")
    for run in walker.runs:
        listed = page.locator(f".shelf [data-key='{run}']")
        listed.get_by_role("button").click()
        expect(listed).to_have_attribute("aria-current", "true")
        for download in listed.get_by_role("link", name="Run of").all():
            with page.expect_download() as saved:
                download.click()
            assert load_run(saved.value.path()).updates
    assert walker.runs and walker.edits, "this seed's walk did too little to show anything"
