"""Where `train` puts its files, and where they go if that fails."""

import contextlib
import itertools
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from viz_core.errors import Refusal
from viz_core.runs.settings import TrainSettings
from viz_core.runs.writing import check_writable, followed, write_whole


class Saved(NamedTuple):
    path: Path | None
    """None if no place took the file."""
    failed: bool
    message: str


def check_targets(out: Path | None, csv: Path | None) -> None:
    """Refuse before training what would fail after it."""
    for path in filter(None, (out, csv)):
        try:
            check_writable(path)
        except OSError as error:
            raise Refusal(f"{path} cannot be written: {error.strerror}") from None
    if out and csv and followed(out) == followed(csv):
        raise Refusal(f"--out and --csv are both {out}, so one would overwrite the other")


def default_name(settings: TrainSettings, suffix: str) -> Path:
    return Path(f"{re.sub(r'[^A-Za-z0-9-]', '_', settings.env)}-seed{settings.seed}{suffix}")


def save(data: bytes, target: Path | None, name: Path) -> Saved:
    """Write to `target`. Without one, or if it fails, write a new file that is called like `name`."""
    failures: list[str] = []
    for path in itertools.chain(filter(None, [target]), _spare_places(name)):
        try:
            write_whole(path, data)
        except OSError as error:
            failures.append(f"{path} cannot be written: {error.strerror}.")
            continue
        if not failures:
            return Saved(path, False, f"Saved to {path}")
        return Saved(path, True, f"Error: {failures[0]} Saved instead to {path.absolute()}")
    return Saved(None, True, f"Error: {' '.join(failures)} It is not saved.")


def _spare_places(name: Path) -> Iterator[Path]:
    """The working, home and temporary folders, which are often on different disks."""
    yield unused(name)
    yield unused(Path.home() / name)
    with contextlib.suppress(FileNotFoundError):  # raised if no temporary folder takes a file
        yield unused(Path(tempfile.gettempdir()) / name)


def unused(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(1))
    return next(each for each in itertools.chain([path], numbered) if not os.path.lexists(each))
