import gzip
from urllib.parse import parse_qsl

import pytest
from streamlit.testing.v1 import AppTest

from tests import rows
from tests.harness import ROOT, eventually
from viz_core.jobs.shares import Rank
from viz_core.lessons.registry import lessons
from viz_core.ui.actions import Asked
from viz_core.ui.lab import close_lab
from viz_core.ui.routes import ACTIONS
from viz_core.ui.slow_calls import SlowCalls


class Visit:
    """A page without a browser."""

    def __init__(self, link, visitor=None):
        path, _, query = link.lstrip("/").partition("?")
        self.app = AppTest.from_file(ROOT / "app.py", default_timeout=90)
        if visitor:
            self.app.session_state["visitor"] = visitor
        self.path = path
        self.calls = SlowCalls()
        self.app.switch_page(f"pages/{path or 'home'}.py")
        self.open(dict(parse_qsl(query)))

    def open(self, params):
        self.params = params
        self.app.query_params = dict(params)
        self.app.run()
        found = [
            rows.parts(gzip.decompress(element.proto.bytes))
            for element in self.app.get("bidi_component")
        ]
        if any(header["part"] == "lesson" for header, _ in found):
            found = [eventually(self.answer, 90)]
        self.cues = [header["cue"] for header, _ in found if header.get("cue")]
        self.nodes = [node for header, _ in found for node in rows.nodes_of(header)]
        self.figures = [figure for _, figure in found if figure]
        return self

    def answer(self):
        visitor = self.app.session_state["visitor"]
        reply = self.calls.answer(lessons()[self.path], self.params, "", visitor, Rank.VISITOR)
        return not reply.unfinished and rows.parts(reply.to_bytes())

    def set(self, **values):
        return self.open(self.params | {name: str(value) for name, value in values.items()})

    @property
    def complaints(self):
        assert not self.app.exception
        said = [box.value for box in [*self.app.error, *self.app.warning]] + rows.alerts(self.nodes)
        return " ".join(said).replace("\\", "").replace("\u2060", "")

    def text(self, look):
        found = (node for node in rows.walk(self.nodes) if node[1].get("class") == look)
        return " ".join(map(rows.text_of, found))

    def act(self, name, body=b"", file=""):
        reply = ACTIONS[name](Asked(self.app.session_state["visitor"], self.params, body, file))
        return self.open(rows.changed(self.params, reply["link"]))

    def press(self, label):
        button = rows.button(self.nodes, label)
        if "data-act" in button:
            return self.act(button["data-act"])
        return self.open(rows.changed(self.params, button["data-link"]))


@pytest.fixture(scope="module")
def visit():
    yield Visit
    close_lab()
