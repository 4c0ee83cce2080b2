"""A class's files, with one row for each."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from viz_core.checker.checking import check
from viz_core.cli.errors import BAD_INPUT
from viz_core.errors import Refusal
from viz_core.numerals import exact

EXIT_CODES = {"match": 0, "fault": 1, "mismatch": 1, "unreadable": BAD_INPUT}
SETTINGS = ("gamma", "lambda", "n")
Mark = dict[str, Any]
"""A report's JSON with its file, or the reason why that file is unreadable."""


def mark(file: Path, gamma: float | None, lambda_: float | None, n: int | None) -> Mark:
    try:
        report = check(file, gamma=gamma, lambda_=lambda_, n=n)
    except Refusal as refusal:
        return {"file": str(file), "verdict": "unreadable", "faults": [], "reason": str(refusal)}
    others = [doubt.reading for doubt in report.doubts]
    others += [" with ".join(faults) for faults in report.alternatives]
    return {"file": str(file), **report.as_json(), "other_readings": others}


def as_table(marks: Sequence[Mark]) -> str:
    rows = [["file", "verdict", "settings", "second reading", "faults or reason"]]
    for each in marks:
        settings = ", ".join(f"{name} {value}" for name, value in _settings(each).items())
        second = "yes" if each.get("other_readings") else "no"
        what = ": ".join(filter(None, [", ".join(each["faults"]), _reason(each)]))
        row = [each["file"], each["verdict"], settings, "" if "reason" in each else second, what]
        rows.append([_printable(cell) for cell in row])
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(_padded, row, widths)).rstrip() for row in rows)
    return "".join(f"{line}\n" for line in lines)


def as_csv(marks: Sequence[Mark]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["file", "verdict", "faults", "reason", *SETTINGS, "second_reading"])
    for each in marks:
        settings = _settings(each)
        row = [
            each["file"],
            each["verdict"],
            " ".join(each["faults"]),
            _reason(each),
            *(settings.get(name, "") for name in SETTINGS),
            "; or ".join(each.get("other_readings", ())),
        ]
        writer.writerow(as_text(_printable(cell)) for cell in row)
    return text.getvalue()


def _reason(mark: Mark) -> str:
    """Why the file is unreadable, or what its code does where an id does not say."""
    unnamed = (it["does"] for it in mark.get("findings", ()) if it["id"].startswith("other-"))
    return mark.get("reason") or "; ".join(unnamed)


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _settings(mark: Mark) -> dict[str, str]:
    """A mismatch has none: its settings are only the nearest that were tried."""
    if mark["verdict"] == "mismatch":
        return {}
    return {name: exact(mark[name]) for name in SETTINGS if name in mark}


def _printable(text: str) -> str:
    """A file's name may hold line breaks, or codes that a terminal would obey."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _padded(cell: str, width: int) -> str:
    return cell + " " * (width - cell_len(cell))
