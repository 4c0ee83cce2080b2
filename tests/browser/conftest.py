from contextlib import ExitStack
from pathlib import Path

import pytest

from tests import harness


@pytest.fixture(scope="session")
def site():
    with harness.server() as started:
        yield started
        assert "Traceback" not in started.log.read_text()


@pytest.fixture(scope="session")
def context():
    """One for all tests, to share the browser's cache. Each test is still a visitor of its own."""
    with harness.chromium() as browser:
        yield browser.new_context()


@pytest.fixture
def visit(site, context):
    """Opens a link in a new tab, or in a `stranger`'s browser.

    A script error or an outside request fails the test.
    """
    faults, others = [], ExitStack()

    def guard(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:", "file:")):
            faults.append(request.url)

    def open_link(
        link, *, size=(1280, 720), script="", stranger=False, shows=".lens[data-loads]", **media
    ):
        page = (
            others.enter_context(context.browser.new_context()) if stranger else context
        ).new_page()
        page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        page.emulate_media(**media)
        page.set_default_timeout(60_000)
        page.add_init_script(script)
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))
        page.on("request", guard)
        page.goto(site.url + link if link.startswith("/") else link)
        harness.settled(page, shows)
        return page

    yield open_link
    for page in context.pages:
        if page.url.startswith("http"):
            page.evaluate("localStorage.clear()")
        page.close()
    others.close()
    context.set_offline(False)
    assert faults == []


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.slow)
