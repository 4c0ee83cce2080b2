import json
from unittest.mock import Mock

import gymnasium as gym
import pytest
from numpy.testing import assert_array_equal

from viz_core import load_run, train

SMALL = ["--envs", 2, "--horizon", 20, "--steps", 20_000]


@pytest.mark.slow
def test_train_solves_saves_and_matches_python(command, tmp_path):
    out = tmp_path / "a.lens"
    curves = tmp_path / "a.csv"
    done = command(
        "train",
        "CartPole-v1",
        "--seed",
        3,
        "--lambda",
        0.9,
        "--until-solved",
        "--out",
        out,
        "--csv",
        curves,
        "--json",
    )
    result = json.loads(done.stdout)
    same = train(seed=3, lambda_=0.9)
    assert (done.exit_code, result["solved"], result["steps"]) == (0, True, same.steps)
    assert result["fresh"] == same.fresh_score()._asdict()
    assert_array_equal(load_run(out).history, same.history)
    assert curves.read_text().startswith("update,steps,episodes,mean_return")


@pytest.mark.slow
def test_box2d_tasks_train_alike_here_and_on_workers(command):
    options = ["LunarLander-v3", "--steps", 9000, "--json"]
    assert json.loads(command("train", *options).stdout)["steps"] >= 9000
    (swept,) = json.loads(command("sweep", *options, "--seeds", 1).stdout)
    assert swept["mean_return"] == train("LunarLander-v3", steps=9000).curves["mean_return"][-1]


@pytest.mark.slow
def test_sweep_prints_a_table_of_differences(command):
    done = command("sweep", "CartPole-v1", "--vary", "lambda=0,1", "--seeds", 2, "--steps", 4000)
    assert done.exit_code == 0 and "“lambda = 0.0” averaged" in " ".join(done.stdout.split())


@pytest.mark.slow
def test_an_id_without_a_version_gets_its_tasks_defaults_and_threshold(command):
    result = json.loads(command("train", "CartPole", "--until-solved", "--json").stdout)
    assert (result["solved"], result["steps"]) == (True, train("CartPole-v1").steps)


def test_an_id_with_a_module_is_solved_at_its_own_threshold(command, own_envs):
    done = command("train", "own_envs:Plain-v0", "--until-solved", "--out", "a.lens", *SMALL)
    assert done.exit_code == 0 and done.stdout.startswith("Solved")
    assert done.stdout.endswith("On 100 fresh episodes, the greedy policy averages 1.\n")
    del gym.registry["Plain-v0"]
    assert load_run("a.lens").solved


def test_an_error_in_the_environment_shows_its_traceback_and_keeps_the_run(command, own_envs):
    done = command("train", "own_envs:Failing-v0", *SMALL)
    assert done.exit_code == 70 and "own_envs.py" in done.stderr and "no level 3" in done.stderr
    assert load_run("own_envs_Failing-v0-seed0.lens").updates > 0


@pytest.mark.slow
def test_an_error_on_a_worker_is_not_called_bad_input(command, own_envs):
    assert command("sweep", "own_envs:Failing-v0", "--seeds", 1, *SMALL).exit_code == 70


@pytest.mark.parametrize("error", [ValueError, OSError])
def test_our_own_bug_is_not_called_bad_input(command, monkeypatch, error):
    monkeypatch.setattr("viz_core.ppo.ppo.update", Mock(side_effect=error("bug")))
    done = command("train", "CartPole-v1")
    assert done.exit_code == 70 and "Traceback" in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["train", "Nothing-v0"], "cannot be made"),
        (["train", "CartPole-v1", "--gamma", 3], "gamma must be"),
        (["train", "CartPole-v1", "--out", "no/such/folder.lens"], "cannot be written"),
        (["train", "CartPole-v1", "--out", "same", "--csv", "./same"], "overwrite the other"),
        (["sweep", "Nothing-v0"], "cannot be made"),
        (["sweep", "CartPole-v1", "--vary", "gamma"], "--vary needs"),
    ],
)
def test_bad_input_exits_2_with_one_line(command, words, message):
    done = command(*words)
    assert done.exit_code == 2 and message in done.stderr


def test_a_setting_that_reinforce_makes_no_use_of_is_named(command):
    reinforce = ["CartPole-v1", "--objective", "reinforce", "--steps", 1]
    assert "no use of epochs." in command("train", *reinforce, "--epochs", 30).stderr
    swept = command("sweep", *reinforce, "--vary", "lambda=0,1")
    assert swept.exit_code == 2 and "no use of lambda" in swept.stderr
