"""Read zip-based files from strangers: bounded in size, and never unpickled."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viz_core.errors import Refusal

MOST_MEMBERS = 1000


def damaged(kind: str, cause: str) -> Refusal:
    return Refusal(f"The file is damaged, or is not {kind} ({cause[:160]}).")


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """Decoders fail in many ways on damaged bytes; to the user they all mean one thing."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        raise damaged(kind, str(error)) from None


def check_unpacked_size(data: bytes, most: int, kind: str) -> None:
    with decoding(kind), zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    size = sum(member.file_size for member in members)
    if size > most:
        raise Refusal(
            f"The file unpacks to {size / 1e6:,.0f} MB; the limit is {most / 1e6:,.0f} MB."
        )
    if len(members) > MOST_MEMBERS:
        raise Refusal(f"The file holds {len(members):,} parts; the limit is {MOST_MEMBERS:,}.")


class Arrays:
    """An NPZ file, whose arrays are unpacked only when asked for."""

    def __init__(self, data: bytes, most: int, kind: str) -> None:
        check_unpacked_size(data, most, kind)
        self._archive, self._kind = zipfile.ZipFile(io.BytesIO(data)), kind
        self.names = [
            n.removesuffix(".npy") for n in self._archive.namelist() if n.endswith(".npy")
        ]

    def __getitem__(self, name: str) -> NDArray[Any]:
        with decoding(self._kind), self._archive.open(f"{name}.npy") as member:
            try:
                return np.lib.format.read_array(member, allow_pickle=False)
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
        raise Refusal(
            f"{name!r} holds Python objects, which are never unpickled. Save plain numbers."
        )
