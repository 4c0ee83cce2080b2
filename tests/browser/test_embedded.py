"""The app in Share's frame on another site. To a browser, localhost and 127.0.0.1 are two sites."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from viz_core.lessons.check.review import example

pytestmark = pytest.mark.slow
SEND = """([url, visitor]) => {
  const options = visitor ? { headers: { "X-Lens-Visitor": visitor } } : { mode: "no-cors" };
  return fetch(url, { method: "POST", body: "forged", ...options }).then(() => "sent", () => "blocked");
}"""


@pytest.fixture
def course_page(site, context, tmp_path):
    frame = f'<iframe src="{site.url}/check?embed=true" width="100%" height="720"></iframe>'
    (tmp_path / "index.html").write_text(frame)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as course:
        threading.Thread(target=course.serve_forever, daemon=True).start()
        with context.new_page() as page:
            page.goto(f"http://localhost:{course.server_port}/")
            yield page
        course.shutdown()


def test_the_visitor_can_upload_in_the_frame_but_the_page_around_it_cannot(course_page, tmp_path):
    (tmp_path / "mine.csv").write_bytes(example("normalised"))
    app = course_page.frame_locator("iframe")
    with course_page.expect_request("**/lens-act/check*") as upload:
        app.locator("input[type=file]").set_input_files(tmp_path / "mine.csv")
    expect(app.locator(".stAlert")).to_contain_text(re.compile("mine.csv.*Match", re.S))

    # Even a page that had learnt the visitor's secret could not send it.
    url, visitor = upload.value.url, upload.value.headers["x-lens-visitor"]
    assert course_page.evaluate(SEND, [url, visitor]) == "blocked"
    with course_page.expect_response(url) as nameless:
        course_page.evaluate(SEND, [url, None])
    assert nameless.value.status == 404


def test_another_site_cannot_open_a_session(site):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws{site.url[4:]}/_stcore/stream", origin="https://course.example")
