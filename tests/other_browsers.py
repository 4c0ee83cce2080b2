"""Debian's Firefox and WebKitGTK, which Playwright cannot drive, through their own WebDriver."""

import base64
import io
import json
import os
import socket
import subprocess
import tempfile
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from tests.harness import answers, eventually, free_port, running

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
# Each command's name in Firefox's Marionette, and its method and path in WebDriver over HTTP.
COMMANDS = {
    "Navigate": ("POST", "url"),
    "ExecuteScript": ("POST", "execute/sync"),
    "PerformActions": ("POST", "actions"),
    "SetWindowRect": ("POST", "window/rect"),
    "TakeScreenshot": ("GET", "screenshot"),
}
# Firefox can look up no name and use no proxy, so none of its services can reach its maker.
OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
}


class Browser:
    def __init__(self, send):
        self.send = send
        send("SetWindowRect", width=1280, height=820)

    def open(self, url):
        self.send("Navigate", url=url)
        eventually(lambda: self.evaluate("!!document.querySelector('.lens[data-loads]')"), 60)

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def box(self, selector):
        found = f"document.querySelector({json.dumps(selector)})"
        box = self.evaluate(f"{found}.getBoundingClientRect().toJSON()")
        return [round(box[side]) for side in ("left", "top", "right", "bottom")]

    def point_at(self, selector, *, click=False):
        left, top, right, bottom = self.box(selector)
        moves = [{"type": "pointerMove", "x": (left + right) // 2, "y": (top + bottom) // 2}]
        if click:
            moves += [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self.send("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": moves}])

    def screenshot(self, selector="#root"):
        png = base64.b64decode(self.send("TakeScreenshot", full=False))
        return Image.open(io.BytesIO(png)).convert("RGB").crop(self.box(selector))


@contextmanager
def _home():
    """An environment in which a browser keeps its files in a folder that is then removed."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield {"HOME": folder, "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}


@contextmanager
def _screen():
    """WebKitGTK has no headless mode. Xvfb picks a free display, and prints its number."""
    command = ["Xvfb", "-displayfd", 1, "-screen", 0, "1280x820x24", "-nolisten", "tcp"]
    with running(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as screen:
        yield {"DISPLAY": f":{int(screen.stdout.readline())}"}


@contextmanager
def firefox():
    with _home() as env:
        profile = Path(env["HOME"])
        preferences = OFFLINE | {"marionette.port": 0}
        lines = (f'user_pref("{name}", {json.dumps(v)});\n' for name, v in preferences.items())
        (profile / "user.js").write_text("".join(lines))
        command = ["firefox-esr", "--headless", "--marionette", "--profile", profile]
        with running(command, env=env, **QUIET):
            announced = profile / "MarionetteActivePort"
            port = int(eventually(lambda: announced.exists() and announced.read_text(), 60))
            with socket.create_connection(("127.0.0.1", port), 90) as connection:
                stream = connection.makefile("rb")

                def receive():
                    length = b"".join(iter(lambda: stream.read(1).strip(b":"), b""))
                    return json.loads(stream.read(int(length)))

                def send(name, **parameters):
                    message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
                    connection.sendall(b"%d:%s" % (len(message), message))
                    *_, error, result = receive()
                    assert error is None, error
                    return result.get("value")

                receive()  # its greeting
                send("NewSession")
                yield Browser(send)


@contextmanager
def webkit():
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    driver = ["WebKitWebDriver", f"--port={port}"]

    def request(method, path, body=None):
        data = json.dumps(body).encode() if method == "POST" else None
        asked = urllib.request.Request(f"{url}/{path}", data, method=method)
        with urllib.request.urlopen(asked, timeout=90) as response:
            return json.load(response)["value"]

    with _home() as env, _screen() as display, running(driver, env=env | display, **QUIET):
        eventually(lambda: answers(f"{url}/status"))
        session = request("POST", "session", {"capabilities": {}})["sessionId"]

        def send(name, **parameters):
            method, path = COMMANDS[name]
            return request(method, f"session/{session}/{path}", parameters)

        yield Browser(send)
        request("DELETE", f"session/{session}")
