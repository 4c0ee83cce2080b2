"""Count every byte that a server sends to a browser: headers and websocket frames too."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from tests.harness import settled

FILES = """() => Object.fromEntries(
  performance.getEntriesByType("resource").map((each) => [each.name, each.encodedBodySize]))"""


def _pass_on(source, target, sizes):
    with suppress(OSError):
        while data := source.recv(2**16):
            sizes.append(len(data))
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


@contextmanager
def metered(url):
    """Another address for the same server, and the sizes of all that it has answered there."""
    sizes = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as server:
                asking = (self.request, server, [])
                threading.Thread(target=_pass_on, args=asking, daemon=True).start()
                _pass_on(server, self.request, sizes)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{relay.server_address[1]}", sizes
        finally:
            relay.shutdown()


def first_visit(browser, url, link):
    """The bytes in all, and those of each file."""
    with metered(url) as (address, sizes), browser.new_context() as context:
        page = context.new_page()
        page.goto(address + link)
        settled(page)
        page.evaluate("document.fonts.ready.then(() => null)")
        page.wait_for_load_state("networkidle")
        return sum(sizes), page.evaluate(FILES)
