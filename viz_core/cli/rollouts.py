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
from viz_core.cli import marking
from viz_core.errors import Refusal
from viz_core.numerals import exact

File = Annotated[Path, typer.Argument(help="CSV, TSV, xlsx or NPZ.")]
RECOVERED = "If left out, taken from the file or recovered from its numbers."


def check(
    files: Annotated[list[Path], typer.Argument(help="CSV, TSV, xlsx or NPZ. One or more.")],
    gamma: Annotated[float | None, typer.Option(help=RECOVERED)] = None,
    lambda_: Annotated[float | None, typer.Option("--lambda", help=RECOVERED)] = None,
    n: Annotated[int | None, typer.Option("--n", help=f"For n-step tuples. {RECOVERED}")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Print a row of CSV for each file.")
    ] = False,
) -> None:
    """Check your advantages, returns or n-step tuples. Several files get one row each.

    Exits 2 if any file is unreadable, 1 if any is not a match, and otherwise 0.
    """
    if as_json and as_csv:
        raise Refusal("Give --json or --csv, not both.")
    settings = checking.checked_settings(gamma, lambda_, n)
    if len(files) == 1 and not as_csv:
        report = checking.check(files[0], gamma=gamma, lambda_=lambda_, n=n)
        typer.echo(json.dumps(report.as_json(), allow_nan=False) if as_json else str(report))
        raise typer.Exit(marking.EXIT_CODES[report.verdict])
    marks = [marking.mark(file, *settings) for file in files]
    if as_json:
        typer.echo(json.dumps(marks, allow_nan=False))
    else:
        typer.echo(marking.as_csv(marks) if as_csv else marking.as_table(marks), nl=False)
    raise typer.Exit(max(marking.EXIT_CODES[mark["verdict"]] for mark in marks))


def gae(
    file: File,
    gamma: Annotated[float | None, typer.Option(help="The file's, or else 0.99.")] = None,
    lambda_: Annotated[
        float | None, typer.Option("--lambda", help="The file's, or else 0.97.")
    ] = None,
) -> None:
    """Print a rollout's advantages as CSV, with the rows in the file's order."""
    recording = read(file)
    rollout = checking.completed(recording)
    gamma, lambda_, _ = recording.given(gamma, lambda_, None)
    gamma = 0.99 if gamma is None else gamma
    lambda_ = 0.97 if lambda_ is None else lambda_
    result = compute_gae(*rollout, gamma=gamma, lambda_=lambda_)
    notes = list(recording.notes)
    if rollout is not recording.rollout:
        notes.append("Next values that the file lacks are worked out from its results.")
    notes.append(f"Computed with gamma {exact(gamma)}, lambda {exact(lambda_)}.")
    typer.echo(" ".join(notes), err=True)
    times, envs = np.divmod(recording.cells, len(recording.labels))
    labels = np.array([marking.as_text(str(label)) for label in recording.labels], object)
    columns = {"env": labels[envs], "t": times + recording.offsets[envs]}
    for name, numbers in (("advantage", result.advantages), ("return", result.returns)):
        columns[name] = np.array(
            [f"{number:.12g}" for number in numbers.ravel()[recording.cells].tolist()], object
        )
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*(column.tolist() for column in columns.values()), strict=True))
