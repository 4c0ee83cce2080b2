"""The one Streamlit component, which shows a lesson, a figure or a row of controls."""

import gzip
from functools import lru_cache
from typing import Any

import orjson
import streamlit as st

from viz_core.figures.figure import Cue
from viz_core.ui import assets


def _packed(header: bytes, body: bytes) -> bytes:
    return gzip.compress(header + b"\n" + body, compresslevel=1, mtime=0)


_packed_before = lru_cache(48)(_packed)
"""Every rerun sends its figures again, and a class mostly looks at the same ones."""


def mount(key: str, part: str, page: str, header: dict[str, Any], body: bytes = b"") -> None:
    """Hand the header and the body to a `part` of web/parts.js. `page` is the open page's path."""
    # Each Streamlit runtime has its own registry, and registering again is free.
    lens = st.components.v2.component("lens", js=assets.source("mount.js"), isolate_styles=False)
    header = {"part": part, "page": page, "assets": assets.folder(), **header}
    pack = _packed_before if body else _packed
    lens(key=key, data=pack(orjson.dumps(header), body), on_visitor_change=lambda: None)


def play(figure: bytes, key: str, page: str, cue: Cue | None = None) -> None:
    mount(key, "figure", page, {"cue": cue and cue._asdict()}, figure)
