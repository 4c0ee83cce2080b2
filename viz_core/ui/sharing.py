"""Share this view: a link, its QR code, and a frame for a course page."""

import html
from urllib.parse import urlencode, urlsplit

import segno

from viz_core.figures.table import packed
from viz_core.ui.actions import Asked, Reply
from viz_core.ui.markup import Node, tag
from viz_core.ui.network import shared_address


def share(asked: Asked) -> Reply:
    """The body is the address of the page, without its parameters."""
    address = shared_address(asked.body[:2000].decode(errors="replace"))
    private = ("file", "env", "at") if "file" in asked.params else ()
    left_out = (*private, "tour", "guess", "embed", "embed_options")
    params = {name: value for name, value in asked.params.items() if name not in left_out}
    if "data" in params:
        params["data"] = packed(params["data"])

    def url(**extra: str) -> str:
        return urlsplit(address.url)._replace(query=urlencode(params | extra)).geturl()

    promise = "The link restores the settings, edited data, tab and playhead."
    if private:
        promise = (
            "Your rollout stays with you: this link opens the checker without it. To show someone "
            "its steps, open it in a player and share that."
        )
    framed = html.escape(url(embed="true"))
    frame = f'<iframe src="{framed}" title="Rollout Lens" width="100%" height="720"></iframe>'
    words = [
        tag("p", promise),
        *_copyable(url(), "Copy the link"),
        tag("p", "To embed it in a course page:"),
        *_copyable(frame, "Copy the frame"),
    ]
    if "run" in params or "runs" in params:
        words.append(
            tag(
                "small",
                "Anyone with this link can watch the run and branch a copy, but not steer it.",
            )
        )
    if address.local:
        local = (
            "It opens only on this machine. To let a class join, serve with --host 0.0.0.0, and "
            "open the app by the address that the class will use."
        )
        words.append(tag("small", local))
    close = tag("form", tag("button", "Close"), method="dialog")
    return {"dialog": [tag("h2", "Share this view"), close, _code(url()), tag("div", *words)]}


def _copyable(text: str, label: str) -> list[Node]:
    return [tag("pre", text, tabindex=0), tag("button", label, type="button", data_copy=True)]


def _code(url: str) -> Node:
    try:
        picture = segno.make_qr(url, error="L").png_data_uri(scale=8)
    except segno.DataOverflowError:
        return tag("p", "This link holds too much data for a QR code. Copy it instead.")
    return tag("img", src=picture, alt="QR code of the link")
