"""The app in Share's frame on another site. To a browser, localhost and 127.0.0.1 are two sites."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from viz_core.lessons.review import example

pytestmark = pytest.mark.slow
SEND = """async ([url, method]) => {
  const body = new FormData();
  body.append("file", new Blob(["forged"]), "forged.csv");
  return fetch(url, { method, body }).then((response) => response.status, () => "blocked");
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
    with course_page.expect_response("**/upload_file/**") as upload:
        app.locator("input[type=file]").set_input_files(tmp_path / "mine.csv")
    assert upload.value.status == 204
    expect(app.get_by_text("Match: your advantages are right")).to_be_visible()

    # Even a page that had learnt the upload's secret address could neither replace nor remove it.
    for method in ("PUT", "DELETE"):
        assert course_page.evaluate(SEND, [upload.value.url, method]) == "blocked"


def test_another_site_can_neither_open_a_session_nor_upload_without_one(site, context):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws{site.url[4:]}/_stcore/stream", origin="https://course.example")
    file = {"name": "forged.csv", "mimeType": "text/csv", "buffer": b"forged"}
    guess = context.request.put(f"{site.url}/_stcore/upload_file/a/b", multipart={"file": file})
    assert guess.status == 400 and "session" in guess.text()
