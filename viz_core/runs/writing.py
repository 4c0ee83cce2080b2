"""Write a file whole or not at all."""

import contextlib
import errno
import os
import secrets
import shutil
import tempfile
from os import PathLike
from pathlib import Path


def write_whole(path: str | PathLike[str], data: bytes) -> None:
    """An earlier file is replaced only once the new one is complete. Links are followed."""
    path = Path(path)
    try:
        check_writable(path)
        if descriptor := _own_output(path):
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif _is_stream(path):
            path.write_bytes(data)
        else:
            _replace(followed(path), data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # not the draft's name


def check_writable(path: Path) -> None:
    """Raise the OSError that writing would, as far as that can be known beforehand."""
    if _own_output(path):
        return
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    if not _is_stream(path):
        tempfile.TemporaryFile(dir=followed(path).parent).close()


def followed(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_stream(path: Path) -> bool:
    """A pipe or a device, which must be written to and not replaced."""
    return path.exists() and not path.is_file()


def _own_output(path: Path) -> int | None:
    """The descriptor behind a path such as /dev/stdout, which a shell may have aimed at a file."""
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            if path.stat().st_ino and os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
