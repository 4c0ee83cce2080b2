import pytest
from playwright.sync_api import expect

from tests.harness import press, settled

pytestmark = pytest.mark.slow
WELCOME = "its work goes ahead of the queue"


def test_the_hosts_link_marks_one_browser_and_its_key_is_never_on_screen(site, visit):
    path = site.host_link().removeprefix(site.url)
    key = path.rpartition("/")[2]
    page = visit(path, stranger=True)
    expect(page.get_by_text(WELCOME)).to_be_visible()
    assert page.url == f"{site.url}/"
    page.goto(f"{site.url}/gae?gamma=0.5")
    settled(page)
    press(page, "Share")
    expect(page.get_by_role("dialog")).to_contain_text("/gae?gamma=0.5")
    assert key not in page.content() + page.evaluate("document.cookie")
    page.go_back()
    expect(page.get_by_text(WELCOME)).to_be_visible()
    assert page.url == f"{site.url}/"
    expect(visit("/").get_by_text(WELCOME)).to_have_count(0)
