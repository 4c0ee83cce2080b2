"""`rollout-lens check` and `rollout-lens gae`."""

import csv
import json
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from viz_core.algorithms.gae import gae as compute_gae
from viz_core.checker import checking
from viz_core.checker.read.reading import read

File = Annotated[Path, typer.Argument(help="CSV, TSV, xlsx or NPZ.")]
RECOVERED = "Recovered from the numbers if left out."


def check(
    file: File,
    gamma: Annotated[float | None, typer.Option(help=RECOVERED)] = None,
    lambda_: Annotated[float | None, typer.Option("--lambda", help=RECOVERED)] = None,
    n: Annotated[int | None, typer.Option("--n", help=f"For n-step tuples. {RECOVERED}")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Check your advantages or n-step tuples. Exits 0 on a match, 1 otherwise, 2 if unreadable."""
    report = checking.check(file, gamma=gamma, lambda_=lambda_, n=n)
    typer.echo(json.dumps(report.as_json(), allow_nan=False) if as_json else str(report))
    raise typer.Exit(0 if report.verdict == "match" else 1)


def gae(
    file: File,
    gamma: float = 0.99,
    lambda_: Annotated[float, typer.Option("--lambda")] = 0.97,
) -> None:
    """Print a rollout's advantages as CSV, with the rows in the file's order."""
    recording = read(file)
    rollout = checking.completed(recording)
    result = compute_gae(*rollout, gamma=gamma, lambda_=lambda_)
    notes = list(recording.notes)
    if rollout is not recording.rollout:
        notes.append("Next values that the file lacks are worked out from its advantages.")
    typer.echo(" ".join(notes), err=True)
    times, envs = np.divmod(recording.cells, len(recording.labels))
    labels = np.array([_as_text(str(label)) for label in recording.labels], object)
    columns = {"env": labels[envs], "t": times + recording.offsets[envs]}
    for name, numbers in (("advantage", result.advantages), ("return", result.returns)):
        columns[name] = np.array(
            [f"{number:.12g}" for number in numbers.ravel()[recording.cells].tolist()], object
        )
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*(column.tolist() for column in columns.values()), strict=True))


def _as_text(label: str) -> str:
    """A spreadsheet would run a label that starts like a formula."""
    return f"'{label}" if label.startswith(("=", "+", "-", "@")) else label
