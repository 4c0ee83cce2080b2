"""What was learned is saved whole, whatever stops the command and whatever becomes of its targets."""

import json
import os
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from tests.harness import BIN, eventually, running
from viz_core import load_run, save_run, train
from viz_core.cli import saving, training
from viz_core.runs.run import Run

resource = pytest.importorskip("resource", reason="these use the signals and limits of POSIX")
BRIEF = ["train", "CartPole-v1", "--steps", 1]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("home", "temporary"):
        Path(name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))


@pytest.fixture
def after_training(monkeypatch):
    """Has something happen when training has ended, before anything is saved."""

    def arrange(event):
        def then(plan, real=training.training):
            yield from real(plan)
            event()

        monkeypatch.setattr(training, "training", then)

    return arrange


def with_files_of_at_most(size, call):
    """As on a disk that is nearly full."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        return call()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def listing():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_keeps_what_was_learned(own_envs, name):
    number = signal.Signals[name]
    words = [BIN / "rollout-lens", "train", "own_envs:Hanging-v0", "--envs", 2, "--horizon", 20]
    options = {
        "stdout": subprocess.PIPE,
        "preexec_fn": lambda: signal.signal(number, signal.SIG_DFL),
    }
    with running([*words, "--csv", "a.csv"], **options) as process:
        eventually(Path("hanging").exists, 90)
        process.send_signal(number)
        assert b"Stopped after" in process.communicate(timeout=30)[0]
        assert process.returncode == 128 + number
    run = load_run("own_envs_Hanging-v0-seed0.lens")
    assert len(Path("a.csv").read_text().splitlines()) == run.updates + 1 > 1


@pytest.mark.parametrize("stopped", [False, True])
def test_signals_during_the_save_do_no_harm(command, after_training, monkeypatch, stopped):
    def terminate(*_):
        signal.raise_signal(signal.SIGTERM)

    before = signal.getsignal(signal.SIGTERM)
    if stopped:
        after_training(terminate)
    monkeypatch.setattr(os, "fsync", terminate)
    done = command(*BRIEF, "--out", "a.lens", "--csv", "a.csv")
    assert done.exit_code == (143 if stopped else 0)
    assert listing() == ["a.csv", "a.lens"] and load_run("a.lens").updates == 1
    assert signal.getsignal(signal.SIGTERM) == before


def test_a_signal_during_the_fresh_episodes_gives_up_only_their_score(command, monkeypatch):
    monkeypatch.setattr(Run, "fresh_score", lambda run: signal.raise_signal(signal.SIGINT) or 1)
    done = command(*BRIEF, "--out", "a.lens", "--json")
    assert done.exit_code == 0 and json.loads(done.stdout)["fresh"] is None
    assert load_run("a.lens").updates == 1


def test_under_nohup_a_hangup_is_ignored(command, after_training):
    after_training(lambda: signal.raise_signal(signal.SIGHUP))
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    done = command(*BRIEF)
    signal.signal(signal.SIGHUP, before)
    assert done.exit_code == 0 and listing() == []


def test_an_empty_run_replaces_nothing(command, monkeypatch):
    monkeypatch.setattr(training, "training", lambda plan: signal.raise_signal(signal.SIGTERM))
    for name in ("a.lens", "a.csv"):
        Path(name).write_text("old")
    assert command(*BRIEF, "--out", "a.lens", "--csv", "a.csv").exit_code == 143
    run = train(steps=1)
    with pytest.raises(ValueError, match="nothing to save"):
        save_run(Run(run.plan, policy=run.policy), "a.lens")
    assert [Path(name).read_text() for name in listing()] == ["old", "old"]


@pytest.mark.parametrize("lost", ["out", "csv"])
def test_a_removed_folder_loses_neither_file(command, after_training, lost):
    Path("gone").mkdir()
    after_training(lambda: shutil.rmtree("gone"))
    spare = "CartPole-v1-seed0.lens" if lost == "out" else "CartPole-v1-seed0.csv"
    Path(spare).write_text("old")
    targets = {"out": "a.lens", "csv": "a.csv", lost: "gone/a"}
    done = command(*BRIEF, "--out", targets["out"], "--csv", targets["csv"], "--json")
    saved = json.loads(done.stdout)["saved"]
    assert done.exit_code == 2 and f"Saved instead to {Path(saved[lost]).absolute()}" in done.stderr
    assert load_run(saved["out"]).updates == 1
    assert Path(saved["csv"]).read_text().startswith("update,")
    assert Path(spare).read_text() == "old"


def test_without_a_working_folder_the_file_goes_home(tmp_path, monkeypatch):
    Path("gone").mkdir()
    monkeypatch.chdir("gone")
    (tmp_path / "gone").rmdir()
    saved = saving.save(b"new", Path("a.lens"), Path("spare.lens"))
    assert saved.path == tmp_path / "home/spare.lens" and saved.path.read_bytes() == b"new"


def test_a_full_disk_leaves_the_old_file_and_takes_what_fits(command):
    Path("a.lens").write_text("old")
    done = with_files_of_at_most(2000, lambda: command(*BRIEF, "--out", "a.lens", "--csv", "a.csv"))
    assert done.exit_code == 2 and "It is not saved" in done.stderr
    assert listing() == ["a.csv", "a.lens"] and Path("a.lens").read_text() == "old"


def test_save_run_on_a_full_disk_leaves_the_old_file():
    run = train(steps=1)
    Path("a.lens").write_text("old")
    with pytest.raises(OSError, match=r"a\.lens"):
        with_files_of_at_most(100, lambda: save_run(run, "a.lens"))
    assert listing() == ["a.lens"] and Path("a.lens").read_text() == "old"


def test_links_permissions_and_pipes_stay_what_they_are(command):
    Path("real.lens").touch(0o600)
    Path("link.lens").symlink_to("real.lens")
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert command(*BRIEF, "--out", "link.lens", "--csv", "pipe").exit_code == 0
        assert pipe.read().startswith("update,")
    assert Path("link.lens").is_symlink() and Path("pipe").is_fifo()
    assert load_run("real.lens").updates == 1
    assert stat.S_IMODE(Path("real.lens").stat().st_mode) == 0o600
    assert command(*BRIEF, "--out", "link.lens", "--csv", "real.lens").exit_code == 2


def test_standard_output_is_written_to_even_when_it_is_a_file(command, capfd):
    os.write(1, b"earlier\n")
    assert command(*BRIEF, "--csv", "/dev/stdout").exit_code == 0
    assert capfd.readouterr().out.startswith("earlier\nupdate,")
