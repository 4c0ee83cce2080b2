"""A real server and a real browser, for tests and benchmarks alike."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def answers(url):
    with suppress(OSError), urllib.request.urlopen(url, timeout=2):
        return True
    return False


@contextmanager
def running(command, **options):
    """A process that is ended, with its children, on the way out."""
    process = psutil.Popen([str(word) for word in command], **options)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            process.terminate()
            for survivor in psutil.wait_procs(family[:1], timeout=10)[1] + family[1:]:
                with suppress(psutil.NoSuchProcess):
                    survivor.kill()


@dataclass
class Server:
    url: str
    process: psutil.Popen
    log: Path

    def host_link(self):
        return eventually(lambda: re.findall(r"http\S+/lens-host/\S+", self.log.read_text()))[-1]

    def host_cookie(self):
        """What a browser sends once it has opened the host's link."""
        jar = urllib.request.HTTPCookieProcessor()
        urllib.request.build_opener(jar).open(self.host_link()).close()
        return "; ".join(f"{cookie.name}={cookie.value}" for cookie in jar.cookiejar)

    def wait_until_ready(self, words="each move of one slider"):
        """Until it says that it has made so much ahead."""
        eventually(lambda: words in self.log.read_text(), 600)

    def megabytes(self, kind="rss"):
        """Of all its processes. "rss" counts a library once for each of them, and "pss" once."""
        total = 0
        for process in [self.process, *self.process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                info = process.memory_info() if kind == "rss" else process.memory_full_info()
                total += getattr(info, kind)
        return total / 1e6

    @contextmanager
    def workers_held(self):
        """Whatever needs a worker waits until the end of this."""
        workers = eventually(self.workers)
        try:
            for worker in workers:
                worker.suspend()
            yield
        finally:
            for worker in workers:
                worker.resume()

    def workers_rest(self):
        def used():
            return sum(sum(worker.cpu_times()[:2]) for worker in self.workers())

        before = used()
        time.sleep(0.5)
        return used() - before < 0.02

    def workers(self):
        return [c for c in self.process.children() if "LokyProcess" in " ".join(c.cmdline())]


@contextmanager
def server(command=None, *, env=None, cwd=ROOT, port=None, base="", ahead=False):
    """Making the views `ahead` keeps a core busy for two minutes, so it has to be asked for."""
    port = port or free_port()
    settings = {"STREAMLIT_SERVER_PORT": str(port), "STREAMLIT_SERVER_HEADLESS": "true"}
    settings |= {"STREAMLIT_SERVER_BASE_URL_PATH": base.strip("/"), "PYTHONUNBUFFERED": "1"}
    settings["ROLLOUT_LENS_AHEAD"] = str(ahead)
    with tempfile.TemporaryDirectory() as folder, (Path(folder) / "log").open("w") as log:
        options = {"cwd": cwd, "stdout": log, "stderr": subprocess.STDOUT}
        options["env"] = os.environ | settings | (env or {})
        with running(command or [BIN / "streamlit", "run", "app.py"], **options) as process:
            started = Server(f"http://127.0.0.1:{port}{base}", process, Path(log.name))
            eventually(lambda: process.poll() or answers(f"{started.url}/_stcore/health"), 60)
            assert process.poll() is None, started.log.read_text()
            yield started


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-quic", "--disable-sync", "--enable-unsafe-swiftshader"],
        )
        yield browser
        browser.close()


def settled(page, selector=".lens[data-loads]"):
    """Wait until the link has been answered and the figure is drawn."""
    page.locator(selector).first.wait_for()
    page.locator("html:not([data-waiting]) [data-test-script-state=notRunning]").wait_for()
    return page.locator(selector).first


def nudge(page, label, key="ArrowLeft"):
    """Move a slider one notch, and wait for the figure that answers."""
    loads = page.locator(".lens").first.get_attribute("data-loads")
    page.get_by_role("slider", name=label).press(key)
    settled(page, f".lens:not([data-loads='{loads}'])")


def choose(page, label, option):
    page.get_by_role("combobox", name=label).select_option(label=option)


def press(page, label):
    page.get_by_role("button", name=label).first.click()


expect.set_options(timeout=30_000)
