"""Serve our scripts and styles, Plotly's and Streamlit's, compressed once and cached for good."""

import gzip
import hashlib
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

WEB = Path(__file__).parent / "web"
FILES = sorted(
    path.relative_to(WEB).as_posix() for path in WEB.rglob("*") if path.suffix in (".js", ".css")
)
PLOTLY = "plotly.min.js"
_STATIC = Path(str(files("streamlit") / "static" / "static"))
STREAMLITS = {
    f"{kind}/{path.name}": path for kind in ("js", "css") for path in (_STATIC / kind).iterdir()
}


def _file(name: str) -> Path:
    return Path(str(files("plotly") / "package_data" / name)) if name == PLOTLY else WEB / name


@cache
def source(name: str) -> str:
    return _file(name).read_text(encoding="utf-8")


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
def _compressed(file: Path) -> bytes:
    return gzip.compress(file.read_bytes(), compresslevel=6)


def serve(request: Request) -> Response:
    name = request.path_params["name"]
    return _send(_file(name) if name in FILES or name == PLOTLY else None, request)


def compress_streamlits(app: ASGIApp) -> ASGIApp:
    """Middleware. Streamlit would send its scripts and styles, whose names hold a hash, as they are."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        is_get = scope.get("method") == "GET"
        file = STREAMLITS.get(scope["path"].rpartition("/static/")[2]) if is_get else None
        respond = await run_in_threadpool(_send, file, Request(scope)) if file else app
        await respond(scope, receive, send)

    return answer


def _send(file: Path | None, request: Request) -> Response:
    if not file:
        return Response(status_code=404)
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    kind = "text/css" if file.suffix == ".css" else "text/javascript"
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(file.read_bytes(), 200, headers, kind)
    return Response(_compressed(file), 200, headers | {"Content-Encoding": "gzip"}, kind)
