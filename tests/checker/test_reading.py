import gzip
import io
import json
import pickle
import re
import zipfile
from contextlib import suppress
from datetime import date

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.checker.buggy import with_advantages
from tests.samples import random_rollout
from viz_core import assert_nstep, check
from viz_core.checker.probe import as_csv, probe
from viz_core.checker.read.columns import Limits
from viz_core.checker.read.reading import read
from viz_core.errors import Refusal

COLUMNS = with_advantages(tuple(probe().values()))
CLEAN = as_csv(COLUMNS)
HEADER, *ROWS = CLEAN.splitlines()


def workbook(*more_rows, columns=COLUMNS):
    book, file = openpyxl.Workbook(), io.BytesIO()
    sheet = book.create_sheet("Rollout")
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    for row in [["My rollout"], [], list(columns), *rows, *more_rows]:
        sheet.append(row)
    book.save(file)
    return file.getvalue()


def edited(change):
    book, file = openpyxl.load_workbook(io.BytesIO(workbook())), io.BytesIO()
    change(book["Rollout"])
    book.save(file)
    return file.getvalue()


def cell_at(place, value):
    return edited(lambda sheet: sheet.__setitem__(place, value))


def add_two_sparse_sheets(sheet):
    for _ in range(2):
        sheet.parent.create_sheet()["Z2000"] = 1


def repeating(text, times):
    """A workbook that keeps the text once, as Excel does, for all the cells that have it."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{text}</t></si></sst>")
        cells = '<row><c t="s"><v>0</v></c></row>' * times
        archive.writestr("xl/worksheets/sheet1.xml", f"<sheetData>{cells}</sheetData>")
    return file.getvalue()


def beside(name, cells, *, last=False):
    """The clean file with one more column."""
    pairs = zip([name, *cells], [HEADER, *ROWS], strict=True)
    return "\n".join(f"{row},{cell}" if last else f"{cell},{row}" for cell, row in pairs)


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def worded(row):
    cells = row.split(",")
    return ",".join([*cells[:3], *(["FALSE", " True"][int(cell)] for cell in cells[3:5]), cells[5]])


def observed(count):
    return {
        f"observation_of_the_agent_in_the_frame_at_pixel_{i}": np.ones(14) for i in range(count)
    }


SAVED = {
    "wide observations first": as_csv(observed(2100) | COLUMNS),
    "wide observations first, xlsx": workbook(columns=observed(2100) | COLUMNS),
    "a huge cell": beside("image", ['"' + "0.5, " * 36_000 + '"', *"x" * 13]),
    "cells of many lines": beside("obs", ['"[1 2\n 3 4]"'] * 14),
    "titles like other formats": "PKU course\n[1] run\n" + CLEAN,
    "a padded header, repeated": "\n".join([f"{HEADER} ", *ROWS[:5], f"{HEADER} ", *ROWS[5:]]),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "bom and crlf": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "title and empty rows": "Reward and value, run 3\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
    "synonyms": "\n".join(["Rewards,VALUES,Next Values,terminals,Timeouts,adv", *ROWS]),
    "words": "\n".join([HEADER, *map(worded, ROWS)]),
    "an index": "\n".join([f",{HEADER}", *(f"{i},{row}" for i, row in enumerate(ROWS))]),
    "backwards": "\n".join(
        [f"t,{HEADER}", *reversed([f"{i},{row}" for i, row in enumerate(ROWS)])]
    ),
    "t restarts": "\n".join(
        [
            f"t,{HEADER}",
            *(f"{t},{row}" for t, row in zip([*range(4), *range(5), *range(5)], ROWS, strict=True)),
        ]
    ),
    "printed tensors": re.sub(r"(-?\d+\.\d+)", r"tensor(\1)", CLEAN),
    "typeset minus": CLEAN.replace("-", "−"),
    "xlsx": workbook(),
    "xlsx with a margin": edited(lambda sheet: sheet.move_range("A1:F20", rows=2, cols=3)),
    "xlsx with a comment and the header again": workbook(["# done", 1], list(COLUMNS)),
    "xlsx with empty cells far out": workbook(*[{16_000: ""}] * 20),
    "npz": npz(**COLUMNS),
    "rainbow's flags": npz(
        **{k: COLUMNS[k] for k in ("reward", "value", "next_value", "advantage")},
        terminal=COLUMNS["terminated"],
        done=COLUMNS["terminated"] | COLUMNS["truncated"],
    ),
}


def encoded(data):
    return data.encode() if isinstance(data, str) else data


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(how):
    recording = read(encoded(SAVED[how]))
    for found, expected in zip(
        [*recording.rollout, recording.numbers["advantage"]], COLUMNS.values(), strict=True
    ):
        assert_allclose(found[:, 0], expected, rtol=1e-6)


def test_many_typeset_minus_signs_are_read_as_utf_8():
    columns = with_advantages(random_rollout(0, (36,))) | {"x": -np.ones(36), "y": -np.ones(36)}
    assert check(as_csv(columns).replace("-", "−").encode()).verdict == "match"


def test_environments_may_be_interleaved_and_of_different_lengths():
    short = as_csv(
        with_advantages(tuple(a[:6] for a in probe().values()), bugs=["stale-last-value"])
    ).splitlines()[1:]
    rows = [
        f"{env},{t},{row}" for env, own in (("a", ROWS), ("b", short)) for t, row in enumerate(own)
    ]
    text = "\n".join([f"env,t,{HEADER}", *sorted(rows, key=lambda row: int(row.split(",")[1]))])
    report = check(text.encode(), gamma=0.9, lambda_=0.8)
    assert report.verdict == "mismatch" and "step 5 of env b (row 13)" in str(report)


def test_a_workbook_names_rows_and_environments_as_its_sheet_does():
    recording = read(workbook(columns={"env": np.repeat([7, 10], 7)} | COLUMNS))
    assert recording.where(0, 1) == "step 0 of env 10 (row 11)"
    with pytest.raises(Refusal, match="Sheets 'Rollout' and 'Rollout Copy' both"):
        read(edited(lambda sheet: sheet.parent.copy_worksheet(sheet)))


def test_batch_first_and_multi_agent_arrays():
    columns = with_advantages(random_rollout(0))
    assert check({name: array.T for name, array in columns.items()}).verdict == "match"
    per_agent = {
        name: np.stack([columns[name]] * 2, -1) for name in ("value", "next_value", "advantage")
    }
    assert check(columns | per_agent).verdict == "match"


@pytest.mark.filterwarnings("error")
def test_garbage_in_a_terminal_steps_next_value_is_ignored():
    garbage = np.where(COLUMNS["terminated"], 1e300, COLUMNS["next_value"])
    assert check(COLUMNS | {"next_value": garbage}).verdict == "match"


@pytest.mark.parametrize(
    ("path", "message"), [(CLEAN, "as bytes"), ("a\0", "cannot be read"), ("none", "No such file")]
)
def test_a_path_that_leads_to_no_file_is_refused(path, message):
    with pytest.raises(Refusal, match=message):
        read(path)


def test_a_function_that_returns_the_wrong_thing_is_told_so():
    with pytest.raises(Refusal, match="two arrays"):
        assert_nstep(lambda *_: np.ones(14))


def bomb(name):
    return zipped(name, bytes(20_000_000))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "The file is empty"),
        ("\ufeff \r\n", "The file is empty"),
        ("some words", "No header row"),
        (json.dumps({"reward": [1], "done": [0]}, indent=1), "is JSON.*to_csv"),
        (json.dumps([{"reward": 1, "value": 2, "done": 0}] * 3), "is JSON"),
        ("{'reward': 1, 'done': 0}\n" * 3, "printed Python object"),
        (pickle.dumps(COLUMNS), "a pickle.*np.savez"),
        (npy(COLUMNS["reward"]), "one NumPy array"),
        (gzip.compress(CLEAN.encode(), mtime=0), "compressed. Unpack"),
        (zipped("rollout.csv", CLEAN), "zip archive.*Unpack"),
        (zipped("archive/data.pkl", ""), "torch.save"),
        (beside("note", ["a", '"b', *"c" * 12], last=True), "Row 3 opens a quotation mark"),
        (beside("env", ["a", "", *"a" * 12]), "Column 'env', row 3 is empty"),
        (beside("env", ["a", "A", *"a" * 12]), "row 3: is 'A' the same environment as 'a'"),
        (beside("env", ["1", "1.0", *"1" * 12]), "row 3: is '1.0' the same environment as '1'"),
        (beside("env", ["a" * 101] * 14), "at most 100 characters"),
        (workbook(*[{16_000: "x"}] * 20), "spans over 100,000 cells"),
        (cell_at("XFD1048576", 1), "spans over 100,000 cells"),
        (cell_at("A20000", 1), "spans over 100,000 cells"),
        (edited(add_two_sparse_sheets), "spans over 100,000 cells"),
        (repeating("x" * 30_000, 200), "200 cells of text"),
        (cell_at("B5", "#DIV/0!"), "row 5: '#DIV/0!' is not a number"),
        (cell_at("B5", date(2024, 1, 2)), "Column 'value', row 5: '2024-01-02.*not a number"),
        (cell_at("H5", 0), "Row 5 has 8 cells, but the header has 6"),
        (workbook()[:-300], "damaged"),
        (HEADER, "no rows"),
        (CLEAN.replace("4.6,2.2", "oops,2.2"), "Column 'value', row 3: 'oops' is not a number"),
        (CLEAN.replace("\n-1,", "\n#DIV/0!,"), "Column 'reward', row 3: '#DIV/0!' is not a"),
        (CLEAN.replace("\n-1,", "\n#N/A,"), "Column 'reward', row 3 is empty"),
        (cell_at("A5", "#VALUE!"), "row 5: '#VALUE!' is not a number"),
        (CLEAN.replace("\n-1,", "\n,"), "Column 'reward', row 3 is empty"),
        (CLEAN.replace("8.1,1,0", "8.1,2,0"), "Column 'terminated', row 5 is 2"),
        (CLEAN.replace("3.1,", "3,1,"), "Row 2 has 7 cells"),
        (CLEAN.replace("next_value", "values"), "'value' and 'values' could both be"),
        ("reward;value;done\n1,234;2;0", "Column 'reward', row 2: the comma"),
        ("reward;value;done\n1,5;2.5;0", "Column 'value', row 2"),
        ("t,reward,done\n0,1,0\n0,1,0\n1,1,0", "Column 't', row 3.*add an env column"),
        ("t,reward,done\n0,1,0\n1,1,0\n3,1,0", "Column 't', row 4.*missing"),
        ("reward,done\n" + "1,0\n" * 1001, "more than 1,000 rows"),
        (npz(reward=np.zeros(2000)), "more than 1,000 rows"),
        (npz(reward=np.array([print])), "never unpickled"),
        (npz(reward=np.zeros(3), value=np.zeros(7)), r"'value' has shape \(7,\)"),
        (npz(reward=np.ones((3, 1)), state_value=np.ones((0, 0))), "'state_value' is empty"),
        (bomb("reward.npy"), "unpacks to 20 MB"),
        (bomb("xl/workbook.xml"), "unpacks to 20 MB"),
        (b"PK\x03\x04 and nothing", "damaged"),
        (b"x" * 200_000, "larger than 0.1 MB"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_what_cannot_be_read_is_named(data, message):
    with pytest.raises(Refusal, match=message):
        read(encoded(data), Limits(1000, 100_000, 1_000_000))


@pytest.mark.slow
@given(st.integers(0, len(CLEAN)), st.text(max_size=6), st.integers(0, 30))
def test_a_mangled_file_gets_a_verdict_or_a_message(place, junk, cut):
    with suppress(Refusal):
        report = check((CLEAN[:place] + junk + CLEAN[place + cut :]).encode(errors="replace"))
        assert report.verdict in str(report).lower()
