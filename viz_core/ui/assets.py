"""Serve the player's files and Plotly's script, compressed once and cached by browsers for good."""

import gzip
import hashlib
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote, urlsplit

from starlette.requests import Request
from starlette.responses import Response

WEB = Path(__file__).parent / "web"
FILES = sorted(
    path.relative_to(WEB).as_posix() for path in WEB.rglob("*") if path.suffix in (".js", ".css")
)
PLOTLY = "plotly.min.js"


@cache
def source(name: str) -> str:
    file = files("plotly") / "package_data" / name if name == PLOTLY else WEB / name
    return file.read_text(encoding="utf-8")


@cache
def folder() -> str:
    """Where the files are served. The name changes whenever one of them does."""
    everything = version("plotly") + "".join(map(source, FILES))
    return f"lens-assets/{hashlib.sha256(everything.encode()).hexdigest()[:10]}"


def theme(url: str, page: str) -> str:
    """The script that styles the page at `url`. It is sent with every rerun, so it only imports."""
    home = quote(urlsplit(url).path.rstrip("/").removesuffix(page).rstrip("/"), safe="/%")
    return f'<script type=module>import "{home}/{folder()}/theme.js";</script>'


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(source(name).encode(), compresslevel=6)


def serve(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in FILES and name != PLOTLY:
        return Response(status_code=404)
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    kind = "text/css" if name.endswith(".css") else "text/javascript"
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(source(name), 200, headers, kind)
    return Response(_compressed(name), 200, headers | {"Content-Encoding": "gzip"}, kind)
