"""A visitor without a browser: speaks Streamlit's own protocol over the real websocket,
and asks for a lesson's figures as web/lesson.js does.
"""

import asyncio
import gzip
import json
import time
import urllib.request
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from tests import rows

FRAME = 1 / 60


class Visitor:
    def __init__(self, url, link, cookie=None):
        self.url = url
        self.cookie = cookie
        self.news = deque(maxlen=200)
        """When each figure or word of progress came, and what it said."""
        self.page, _, query = link.lstrip("/").partition("?")
        self.params = dict(parse_qsl(query))
        self.page_hash, self.timer = "", None
        self.blobs, self.errors = {}, []

    def connect(self, path, **options):
        patient = {"max_size": None, "proxy": None, "ping_interval": None, "open_timeout": 60}
        patient["additional_headers"] = {"Cookie": self.cookie} if self.cookie else {}
        return connect(f"{self.url.replace('http', 'ws', 1)}/{path}", **patient, **options)

    async def __aenter__(self):
        self.socket = await self.connect("_stcore/stream", subprotocols=["streamlit"])
        self.figures = None
        self.opening = await self.rerun()
        return self

    async def __aexit__(self, *_):
        if self.figures:
            await self.figures.close()
        await self.socket.close()

    @property
    def query(self):
        return urlencode(self.params)

    async def rerun(self, **fields):
        """Seconds until the script has finished, and a lesson has its figure."""
        place = {"page_name": self.page, "page_script_hash": self.page_hash}
        message = BackMsg(rerun_script={"query_string": self.query, **place, **fields})
        started = time.perf_counter()
        await self.socket.send(message.SerializeToString())
        async with asyncio.timeout(600):
            while not self._take(ForwardMsg.FromString(await self.socket.recv())):
                pass
        if "lesson" in self.blobs:
            await self.ask()
        return time.perf_counter() - started

    async def ask(self):
        """Seconds until the lesson's answer for the link has come."""
        started = time.perf_counter()
        self.figures = self.figures or await self.connect("lens-figures")
        while True:
            await self.figures.send(self.question())
            self.blobs["figure"] = gzip.decompress(await self.figures.recv())
            header = json.loads(self.blobs["figure"].partition(b"\n")[0])
            if not header["waiting"]:
                break
            self.news.append((time.perf_counter(), header["waiting"]["waiting"]))
        self.errors += rows.alerts(rows.nodes_of(header))
        return time.perf_counter() - started

    def question(self, held=False, **params):
        visitor = json.loads(self.blobs["lesson"].partition(b"\n")[0])["visitor"]
        question = {"lesson": self.page, "params": self.params | params, "edit": ""}
        return json.dumps(question | {"visitor": visitor, "held": held})

    async def again(self):
        """What a change of the link costs."""
        return await (self.ask() if "lesson" in self.blobs else self.rerun())

    def _take(self, message):
        kind = message.WhichOneof("type")
        if kind == "navigation":
            self.page_hash, self.timer, self.blobs = message.navigation.page_script_hash, None, {}
        elif kind == "auto_rerun":
            self.timer = message.auto_rerun
        elif kind == "stop_auto_rerun":
            self.timer = None
        elif kind == "delta" and (name := message.delta.new_element.WhichOneof("type")):
            self.see(name, getattr(message.delta.new_element, name))
        return (
            kind == "script_finished"
            and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
        )

    def see(self, kind, element):
        if kind == "bidi_component":
            blob = element.bytes  # the first release, which a benchmark visits, did not compress
            blob = gzip.decompress(blob) if blob.startswith(b"\x1f\x8b") else blob
            self.blobs[element.id.split("-", 2)[-1]] = blob
            if element.id.endswith("figure"):
                self.news.append((time.perf_counter(), blob))
        elif kind == "progress":
            self.news.append((time.perf_counter(), element.text))
        elif kind == "exception" or (kind == "alert" and element.format != element.SUCCESS):
            self.errors.append(str(element))

    def figure(self, key="figure"):
        return rows.parts(self.blobs[key])[1]

    @property
    def headers(self):
        return [json.loads(blob.partition(b"\n")[0]) for blob in self.blobs.values()]

    @property
    def nodes(self):
        return [node for header in self.headers for node in rows.nodes_of(header)]

    @property
    def status(self):
        return self.figure("curves")["frames"][0]["caption"]

    @property
    def sliders(self):
        return list(rows.sliders(self.nodes))

    async def slide(self, label, share):
        slider = rows.sliders(self.nodes)[label]
        value = {slider["name"]: rows.notch(slider, share)}
        self.params = rows.changed(self.params, slider["data-link"], **value)
        return await self.again()

    async def drag(self, label, start, end, seconds):
        """Move a slider steadily, and let go. Gives the number of previews that were drawn.

        As in a browser, one question is in flight at a time, and letting go hurries it.
        """
        slider = rows.sliders(self.nodes)[label]
        let_go = time.perf_counter() + seconds
        previews = 0
        last = None
        while (left := let_go - time.perf_counter()) > 0:
            next_frame = asyncio.create_task(asyncio.sleep(min(FRAME, left)))
            value = rows.notch(slider, end + (start - end) * left / seconds)
            if self.figures and value != last:
                last = value
                await self.figures.send(self.question(held=True, **{slider["name"]: value}))
                answer = asyncio.create_task(self.figures.recv())
                if not (await asyncio.wait([answer], timeout=left))[0]:
                    await self.figures.send("")
                previews += bool(await answer)
            await next_frame
        await self.slide(label, end)
        return previews

    async def press(self, label):
        """Seconds until the button's action has been done, and the page shows it."""
        started = time.perf_counter()
        request = urllib.request.Request(
            f"{self.url}/lens-act/{rows.button(self.nodes, label)['data-act']}?{self.query}",
            b"",
            {"X-Lens-Visitor": self.headers[0]["visitor"]},
        )
        reply = await asyncio.to_thread(lambda: json.load(urllib.request.urlopen(request)))
        if "problem" in reply:
            self.errors.append(reply["problem"])
        else:
            self.params = rows.changed(self.params, reply["link"])
            await self.rerun()
        return time.perf_counter() - started

    async def refresh(self):
        """Wait for the page's timer, as a browser does, and rerun its fragment."""
        await asyncio.sleep(self.timer.interval)
        return await self.rerun(fragment_id=self.timer.fragment_id, is_auto_rerun=True)


def play(script):
    """Run a coroutine on a thread of its own, since Playwright may hold this one's event loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, script).result()
