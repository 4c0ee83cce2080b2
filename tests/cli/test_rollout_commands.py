import csv
import json

import numpy as np
import pytest

from tests.checker.buggy import student_gae, with_advantages
from tests.samples import random_rollout
from viz_core.checker.probe import as_csv, probe
from viz_core.checker.read.tables import NO_HEADER
from viz_core.lessons.check.review import example


@pytest.mark.parametrize(
    ("name", "code", "verdict", "faults"),
    [
        ("normalised", 0, "match", []),
        ("limit", 1, "fault", ["truncation-as-termination"]),
        ("two", 1, "fault", ["trace-not-cut", "stale-last-value"]),
        ("tail", 1, "fault", ["bootstrap-gamma-n"]),
        ("unknown", 1, "mismatch", []),
    ],
)
def test_check(command, tmp_path, name, code, verdict, faults):
    (tmp_path / "r.csv").write_bytes(example(name))
    done = command("check", tmp_path / "r.csv", "--json")
    report = json.loads(done.stdout)
    assert (done.exit_code, report["verdict"], report["faults"]) == (code, verdict, faults)
    assert command("check", tmp_path / "r.csv").stdout.lower().startswith(verdict)


def test_gae_keeps_the_files_order_and_its_text_as_text(command, tmp_path):
    rows = [
        "env,t,reward,value,next_value,done",
        "b,1,4,2,8,0",
        "b,0,3,6,2,0",
        "=a,0,1,2,4,0",
        "=a,1,2,4,10,1",
    ]
    (tmp_path / "r.csv").write_text("\n".join(rows))
    done = command("gae", tmp_path / "r.csv", "--gamma", 0.5, "--lambda", 0.8)
    printed = [
        (row["env"], float(row["advantage"])) for row in csv.DictReader(done.stdout.splitlines())
    ]
    assert printed == [("b", 6), ("b", 0.4), ("'=a", 0.2), ("'=a", -2)]


def test_unreadable_input_exits_2(command, tmp_path):
    (tmp_path / "r.csv").write_text("reward,value,done\n1,2,0")
    for words, message in [
        (["gae", tmp_path / "r.csv"], "next_value at step 0 (row 2) is needed"),
        (["check", tmp_path / "r.csv"], "advantage column is missing"),
        (["check", tmp_path / "none.csv"], "cannot be read"),
    ]:
        done = command(*words)
        assert done.exit_code == 2 and message in done.stderr


def test_gae_numbers_steps_as_the_file_does(command, tmp_path):
    (tmp_path / "r.csv").write_text("t,reward,value,done\n1000,1,2,0\n1001,1,2,1")
    done = command("gae", tmp_path / "r.csv")
    assert [row["t"] for row in csv.DictReader(done.stdout.splitlines())] == ["1000", "1001"]


@pytest.fixture
def hand_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(**examples):
        for file, name in examples.items():
            (tmp_path / file).write_bytes(example(name) if name else b"my essay")
        return list(examples)

    return write


@pytest.mark.parametrize(
    ("examples", "code"),
    [(["normalised"] * 2, 0), (["limit", "normalised"], 1), (["", "limit", "normalised"], 2)],
)
@pytest.mark.parametrize("form", [[], ["--csv"], ["--json"]])
def test_the_worst_file_gives_the_exit_code(command, hand_in, examples, code, form):
    files = hand_in(**dict(zip("abc", examples, strict=False)))
    assert command("check", *files, *form).exit_code == code


def test_a_class_gets_one_aligned_row_each(command, hand_in):
    files = hand_in(ann="", 李明="two", christopher="normalised", dee="unknown")
    assert command("check", *files, "gone").stdout.splitlines() == [
        "file         verdict     settings               second reading  faults or reason",
        f"ann          unreadable                                         {NO_HEADER}",
        "李明         fault       gamma 0.9, lambda 0.8  no              trace-not-cut, stale-last-value",
        "christopher  match       gamma 0.9, lambda 0.8  no",
        "dee          mismatch                           no",
        f"gone         unreadable{' ' * 41}'gone' cannot be read: No such file or directory",
    ]


def test_json_for_a_class_is_a_list_of_the_same_reports(command, hand_in):
    first, second = json.loads(command("check", *hand_in(a="tail", b=""), "--json").stdout)
    alone = json.loads(command("check", "a", "--json").stdout)
    assert first == {"file": "a", "other_readings": []} | alone
    assert second == {"file": "b", "verdict": "unreadable", "faults": [], "reason": NO_HEADER}


def test_csv_serves_one_file_too_and_gives_a_second_reading(command, tmp_path):
    columns = with_advantages(tuple(probe().values()), bugs=["delta-without-gamma"])
    (tmp_path / "r.csv").write_text(as_csv(columns))
    (row,) = csv.DictReader(command("check", tmp_path / "r.csv", "--csv").stdout.splitlines())
    assert (row["faults"], row["gamma"], row["n"]) == ("delta-without-gamma", "0.9", "")
    assert "gamma 1" in row["second_reading"]


def test_files_names_stay_text(command, hand_in):
    names = ["=1+1", " @a", "a\x1b[2Jb", "c\rd", "e\udcff", 'f,"g"']
    files = hand_in(**dict.fromkeys(names, "limit"))
    rows = csv.DictReader(command("check", *files, "--csv").stdout.splitlines())
    shown = ["a\\x1b[2Jb", "c\\rd", "e\\udcff", 'f,"g"']
    assert [row["file"] for row in rows] == ["'=1+1", "' @a", *shown]
    lines = command("check", *files).stdout.splitlines()
    assert [line.split()[0] for line in lines[3:]] == shown


@pytest.mark.parametrize("words", [["--gamma", 2], ["--json", "--csv"]])
def test_a_bad_option_is_one_error_and_no_files_fault(command, hand_in, words):
    done = command("check", *hand_in(a="limit", b="limit"), *words)
    assert (done.exit_code, done.stdout, done.stderr.count("Error")) == (2, "", 1)


@pytest.mark.parametrize("results", ["advantage", "return"])
@pytest.mark.parametrize("ends", [False, True])
def test_gae_repeats_one_episode_at_the_files_settings(command, tmp_path, results, ends):
    rewards, values, next_values, never, _ = random_rollout(0, (12,), 0)
    terminated = (np.arange(12) == 11) & ends
    advantages = student_gae(rewards, values, next_values, terminated, never, 0.9, 0.8)
    theirs = advantages + values if results == "return" else advantages
    columns = {"reward": rewards, "value": values, results: theirs, "gamma": 0.9, "lambda": 0.8}
    np.savez(tmp_path / "r.npz", **columns)
    rows = csv.DictReader(command("gae", tmp_path / "r.npz").stdout.splitlines())
    assert [float(row[results]) for row in rows] == pytest.approx(theirs)
