"""How long the largest files that the page accepts hold a worker, in seconds of CPU.

python -m benchmarks.uploads
"""

import io
import time
import zipfile

import numpy as np
import openpyxl

from tests.checker.buggy import with_advantages
from tests.samples import random_rollout
from viz_core import check, nstep_returns
from viz_core.checker.probe import as_csv
from viz_core.checker.read.columns import Limits
from viz_core.checker.read.reading import read
from viz_core.errors import Refusal

ROWS = 200_000
LIMITS = Limits(ROWS, 20 * 10**6, 80 * 10**6)


def npz(columns):
    file = io.BytesIO()
    np.savez_compressed(file, **columns)
    return file.getvalue()


def csv(columns):
    return as_csv(columns).encode()


def xlsx(columns):
    """openpyxl writes only the header, since it would take far longer than all the rest."""
    book, small, large = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(list(columns))
    book.save(small)
    rows = "".join(
        f'<row r="{line}">'
        + "".join(f'<c r="{chr(65 + i)}{line}"><v>{x + 0}</v></c>' for i, x in enumerate(row))
        + "</row>"
        for line, row in enumerate(zip(*(c.tolist() for c in columns.values()), strict=True), 2)
    )
    with zipfile.ZipFile(small) as parts, zipfile.ZipFile(large, "w", zipfile.ZIP_DEFLATED) as file:
        for name in parts.namelist():
            xml = parts.read(name).replace(b"</sheetData>", f"{rows}</sheetData>".encode())
            file.writestr(name, xml, compresslevel=1)
    return large.getvalue()


def advantages(rows, *bugs):
    return with_advantages(random_rollout(0, (rows,), 0.01), bugs=list(bugs))


def tuples(n):
    rewards, _, _, terminated, truncated = random_rollout(0, (ROWS,), 0.002)
    made = nstep_returns(rewards, terminated, truncated, n=n, gamma=0.97)
    flags = {"terminated": terminated, "truncated": truncated}
    return {"reward": rewards, **flags, "nstep_return": made.returns, "discount": made.discounts}


def spoiled(columns, name):
    """One number near the end is wrong, so that no known fault explains the file."""
    return columns | {name: columns[name] + (np.arange(ROWS) == ROWS - 500)}


def files():
    faulty = advantages(ROWS, "trace-not-cut", "stale-last-value")
    yield "NPZ", npz(faulty)
    yield "CSV", csv(faulty)
    yield "CSV with decimal commas", csv(faulty).replace(b",", b";").replace(b".", b",")
    yield "CSV of one-step environments", csv(faulty | {"env": np.arange(ROWS)})
    pixels = {f"pixel_{i}": np.random.default_rng(i).random(100) for i in range(17_000)}
    yield "CSV of 17,000 columns", csv(advantages(100) | pixels)
    yield "xlsx", xlsx(faulty)
    yield "A mismatch", npz(spoiled(advantages(ROWS), "advantage"))
    yield "Tuples, n = 100", npz(tuples(100))
    yield "A mismatch in those", npz(spoiled(tuples(100), "nstep_return"))
    yield "CSV, too long", csv(advantages(2 * ROWS))
    yield "xlsx, too long", xlsx(advantages(ROWS + 1))


def timed(call, *arguments):
    started = time.process_time()
    try:
        result = call(*arguments)
    except Refusal:
        result = None
    return result, time.process_time() - started


def main():
    for name, data in files():
        recording, reading = timed(read, data, LIMITS)
        line = f"{name}, {len(data) / 1e6:.0f} MB: {'read' if recording else 'refused'} in {reading:.2f} s"
        if recording:
            report, checking = timed(check, recording)
            line += f", {report.verdict if report else 'refused'} in {checking:.2f} s"
        print(line, flush=True)


if __name__ == "__main__":
    main()
