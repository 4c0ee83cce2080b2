"""Serve our scripts, styles and fonts, Plotly's and Streamlit's, compressed once and cached for good."""

import gzip
import hashlib
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from viz_core.lessons import glossary

WEB = Path(__file__).parent / "web"
KINDS = {".js": "text/javascript", ".css": "text/css", ".woff2": "font/woff2"}
FILES = sorted(path.relative_to(WEB).as_posix() for path in WEB.rglob("*") if path.suffix in KINDS)
PLOTLY = "plotly.min.js"
GLOSSARY = "glossary.json"
FOR_GOOD = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
_STATIC = Path(str(files("streamlit") / "static" / "static"))
STREAMLITS = {
    f"{kind}/{path.name}": path for kind in ("js", "css") for path in (_STATIC / kind).iterdir()
}
LARGE_FONTS = {
    "fonts/serif.woff2": next(_STATIC.glob("media/SourceSerifVariable-Roman*")),
    "fonts/serif-italic.woff2": next(_STATIC.glob("media/SourceSerifVariable-Italic*")),
    "fonts/icons.woff2": next(_STATIC.glob("media/MaterialSymbols*")),
}
"""Our file that scripts/cut_fonts.py cuts from each of these, to take its place."""
_SMALLER = {f"media/{path.name}": name for name, path in LARGE_FONTS.items()}


def _file(name: str) -> Path:
    return Path(str(files("plotly") / "package_data" / name)) if name == PLOTLY else WEB / name


@cache
def source(name: str) -> str:
    return _file(name).read_text(encoding="utf-8")


@cache
def folder() -> str:
    """Where the files are served. The name changes whenever one of them does."""
    ours = [_file(name).read_bytes() for name in FILES]
    everything = b"".join([version("plotly").encode(), glossary.for_browsers(), *ours])
    return f"lens-assets/{hashlib.sha256(everything).hexdigest()[:10]}"


def base_path(url: str, page: str) -> str:
    """The app's path, with no last slash, given the `url` of one of its pages."""
    return quote(urlsplit(url).path.rstrip("/").removesuffix(page).rstrip("/"), safe="/%")


def theme(url: str, page: str) -> str:
    """The script that styles the page at `url`. It is sent with every rerun, so it only imports."""
    home = base_path(url, page)
    return f'<script type=module>import "{home}/{folder()}/theme.js";</script>'


@cache
def _compressed(file: Path) -> bytes:
    return gzip.compress(file.read_bytes(), compresslevel=6)


def serve(request: Request) -> Response:
    name = request.path_params["name"]
    if name == GLOSSARY:
        return Response(glossary.for_browsers(), 200, FOR_GOOD, "application/json")
    return _send(_file(name) if name in FILES or name == PLOTLY else None, request)


def compress_streamlits(app: ASGIApp) -> ASGIApp:
    """Middleware. Streamlit would send its home page, and its scripts and styles, whose names hold
    a hash, as they are, and its fonts whole."""
    compressing = GZipMiddleware(app)

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        name = scope["path"].rpartition("/static/")[2] if scope.get("method") == "GET" else ""
        respond: ASGIApp = compressing
        if name in STREAMLITS:
            respond = await run_in_threadpool(_send, STREAMLITS[name], Request(scope))
        elif name in _SMALLER:
            # No browser keeps this answer, so another app at this address still gets the whole font.
            respond = RedirectResponse(f"../../{folder()}/{_SMALLER[name]}")
        await respond(scope, receive, send)

    return answer


def _send(file: Path | None, request: Request) -> Response:
    if not file:
        return Response(status_code=404)
    kind = KINDS.get(file.suffix, "text/plain")
    if file.suffix == ".woff2" or "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(file.read_bytes(), 200, FOR_GOOD, kind)
    return Response(_compressed(file), 200, FOR_GOOD | {"Content-Encoding": "gzip"}, kind)
