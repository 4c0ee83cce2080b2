"""Other encodings, other priorities and other releases of torch."""

import os
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from typer.testing import CliRunner

from tests.harness import BIN, ROOT
from viz_core.cli import app
from viz_core.cli.encoding import spelled
from viz_core.lessons.check.review import example


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("--help", 0, "sweep"),
        ("serve --help", 0, "--port"),
        ("check --help", 0, "--gamma"),
        ("gae --help", 0, "--gamma"),
        ("train --help", 0, "Discount gamma"),
        ("sweep --help", 0, "Trace lambda"),
        ("train Pendulum-v1 --steps 1", 0, "average -"),
        ("check limit.csv", 1, "gamma"),
        ("gae labels.csv", 0, "\\u74b0"),
        ("train γ", 2, "env 'gamma'"),
        pytest.param(
            "sweep Pendulum-v1 --vary lambda=0,1 --seeds 2 --steps 1",
            0,
            "-1",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_every_command_prints_to_a_windows_pipe(line, code, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "limit.csv").write_bytes(example("limit"))
    (tmp_path / "labels.csv").write_text("env,reward,value,done\n環,1,0,1", encoding="utf-8")
    done = CliRunner(charset="cp1252").invoke(app, line.split())
    assert done.exit_code == code and said in done.output


@pytest.mark.slow
def test_the_installed_command_prints_to_a_windows_pipe():
    variables = os.environ | {"PYTHONIOENCODING": "cp1252", "COLUMNS": "200"}
    printed = subprocess.check_output([BIN / "rollout-lens", "train", "--help"], env=variables)
    assert "Critic weight c1" in printed.decode("cp1252")


def test_symbols_are_spelled_out():
    assert "".join(map(spelled, "−1≤γλ·c₁")) == "-1<=gammalambda*c1"


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows has no nice")
def test_a_worker_never_asks_for_more_priority_than_it_was_given():
    """Only root could, so for anyone else the worker would die."""
    script = (
        "import os; from viz_core.jobs.workers import Pool\n"
        "given = os.nice(15)\n"
        "with Pool(1, int) as workers: assert workers.submit(os.nice, 0).result() == given"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)


def test_the_package_takes_ranges_and_requirements_txt_only_pins_within_them():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    tested = [Requirement(line) for line in lines if not line.startswith("#")]
    for wanted, pinned in zip(map(Requirement, project["dependencies"]), tested, strict=True):
        assert {clause.operator for clause in wanted.specifier} <= {">=", "<"}
        if wanted != pinned:
            (pin,) = pinned.specifier
            assert (pinned.name, pin.operator) == (wanted.name, "==")
            assert pin.version in wanted.specifier
    assert "-r /source/requirements.txt" in (ROOT / "Dockerfile").read_text()
