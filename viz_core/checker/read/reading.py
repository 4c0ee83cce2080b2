"""Read a rollout from a file, from bytes or from named arrays."""

import io
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from viz_core.archives import Arrays, decoding
from viz_core.checker.read import dumps, formats, tables
from viz_core.checker.read.columns import COMMAND_LIMITS, Columns, Limits
from viz_core.checker.read.layout import arrange
from viz_core.checker.recording import Recording
from viz_core.errors import Refusal

Source = str | PathLike[str] | bytes | Mapping[str, Any]
ZIP = (b"PK\x03\x04", b"PK\x05\x06")


def read(source: Source, limits: Limits = COMMAND_LIMITS) -> Recording:
    if hasattr(source, "keys"):
        return arrange(dumps.from_arrays(source, list(source.keys()), limits), limits)
    data = source if isinstance(source, bytes) else _contents(source, limits)
    refuse_size(len(data), limits)
    formats.refuse_other_binaries(data)
    columns = _from_archive(data, limits) if data.startswith(ZIP) else _from_text(data, limits)
    return arrange(columns, limits)


def _decoded(data: bytes) -> str:
    """To a detector, UTF-8 with many typeset minus signs looks like an old code page."""
    if b"\0" not in data[:100]:  # as there would be in UTF-16
        with suppress(UnicodeDecodeError):
            return data.decode()
    decoded = from_bytes(data).best()
    if decoded is None:
        raise Refusal("The file is not CSV, TSV, xlsx or NPZ. Save it as one of those.")
    return str(decoded)


def _from_text(data: bytes, limits: Limits) -> Columns:
    text = _decoded(data).lstrip("\ufeff").rstrip("\x1a\0")
    formats.refuse_other_text(text)
    return tables.from_text(text, limits)


def _from_archive(data: bytes, limits: Limits) -> Columns:
    with decoding("an xlsx or NPZ file"):
        members = zipfile.ZipFile(io.BytesIO(data)).namelist()
    if "xl/workbook.xml" in members:
        return tables.from_workbook(data, limits)
    formats.refuse_other_archives(members)
    arrays = Arrays(data, limits.unpacked_bytes, "an NPZ file")
    return dumps.from_arrays(arrays, arrays.names, limits)


def _contents(source: Any, limits: Limits) -> bytes:
    if not isinstance(source, str | PathLike):
        raise Refusal(f"rollout must be a path or a mapping of arrays, not {type(source).__name__}")
    if "\n" in str(source):
        raise Refusal("rollout is taken as a path. To check a file's contents, give them as bytes.")
    try:
        size = Path(source).stat().st_size
        with Path(source).open("rb") as file:
            refuse_size(size, limits)
            return file.read(size or limits.file_bytes + 1)  # a pipe has no size
    except Refusal:
        raise
    except IsADirectoryError:
        raise Refusal(
            f"{str(source)[:200]!r} is a folder. Give its files, as with folder/*."
        ) from None
    except (OSError, ValueError) as error:  # a ValueError for a name that no file can have
        reason = getattr(error, "strerror", error)
        raise Refusal(f"{str(source)[:200]!r} cannot be read: {reason}") from None


def refuse_size(size: int, limits: Limits) -> None:
    if size > limits.file_bytes:
        raise Refusal(
            f"The file is larger than {limits.file_bytes / 1e6:g} MB, which is the limit here."
        )
