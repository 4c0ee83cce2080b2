"""The one Streamlit component, which shows a lesson, a figure or a row of controls."""

import gzip
from typing import Any

import orjson
import streamlit as st

from viz_core.figures.figure import Cue
from viz_core.ui import assets


def mount(key: str, part: str, page: str, header: dict[str, Any], body: bytes = b"") -> None:
    """Hand the header and the body to a `part` of web/parts.js. `page` is the open page's path."""
    # Each Streamlit runtime has its own registry, and registering again is free.
    lens = st.components.v2.component("lens", js=assets.source("mount.js"), isolate_styles=False)
    header = {"part": part, "page": page, "assets": assets.folder(), **header}
    packed = gzip.compress(orjson.dumps(header) + b"\n" + body, compresslevel=1, mtime=0)
    lens(key=key, data=packed, on_visitor_change=lambda: None)


def play(figure: bytes, key: str, page: str, cue: Cue | None = None) -> None:
    mount(key, "figure", page, {"cue": cue and cue._asdict()}, figure)
