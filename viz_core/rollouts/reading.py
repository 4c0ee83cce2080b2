"""Read a rollout from a file, from bytes or from named arrays."""

import io
import zipfile
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from viz_core.archives import Arrays, decoding
from viz_core.errors import Refusal
from viz_core.rollouts import dumps, tables
from viz_core.rollouts.columns import COMMAND_LIMITS, Limits
from viz_core.rollouts.layout import Recording, arrange

Source = str | PathLike[str] | bytes | Mapping[str, Any]


def read(source: Source, limits: Limits = COMMAND_LIMITS) -> Recording:
    if hasattr(source, "keys"):
        return arrange(dumps.from_arrays(source, list(source.keys()), limits), limits)
    data = source if isinstance(source, bytes) else _contents(source, limits)
    refuse_size(len(data), limits)
    if not data.startswith(b"PK"):
        text = from_bytes(data).best()
        if text is None:
            raise Refusal("The file is not CSV, TSV, xlsx or NPZ. Save it as one of those.")
        return arrange(tables.from_text(str(text), limits), limits)
    with decoding("an xlsx or NPZ file"):
        is_workbook = "xl/workbook.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()
    if is_workbook:
        return arrange(tables.from_workbook(data, limits), limits)
    arrays = Arrays(data, limits.unpacked_bytes, "an NPZ file")
    return arrange(dumps.from_arrays(arrays, arrays.names, limits), limits)


def _contents(source: Any, limits: Limits) -> bytes:
    if not isinstance(source, str | PathLike):
        raise Refusal(f"rollout must be a path or a mapping of arrays, not {type(source).__name__}")
    try:
        refuse_size(size := Path(source).stat().st_size, limits)
        with Path(source).open("rb") as file:
            return file.read(size or limits.file_bytes + 1)  # a pipe has no size
    except OSError as error:
        raise Refusal(f"{str(source)[:200]!r} cannot be read: {error.strerror}") from None


def refuse_size(size: int, limits: Limits) -> None:
    if size > limits.file_bytes:
        raise Refusal(
            f"The file is larger than {limits.file_bytes / 1e6:g} MB, which is the limit here."
        )
