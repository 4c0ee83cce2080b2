import csv
import json

import pytest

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
