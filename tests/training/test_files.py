import io
import json
import sys
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from viz_core import load_run, save_run, train
from viz_core.errors import Refusal
from viz_core.runs import files
from viz_core.runs.api import training
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.tasks import TASKS, Goal

FORMAT_1 = Path(__file__).with_name("format-1.npz")
"""A CartPole run as the first release saved it. It must open in every later one."""
FORMAT_2 = Path(__file__).with_name("format-2.npz")
"""A run on `Echo`, with Dict observations, MultiDiscrete actions and a threshold of its own."""
FORMAT_3 = Path(__file__).with_name("format-3.npz")
"""A CartPole run in which each setting that format 3 added is changed."""
FORMAT_4 = Path(__file__).with_name("format-4.npz")
"""A CartPole run of plain REINFORCE, which has no critic's curves."""
ADDED_IN_FORMAT_3 = ("anneal_lr", "momentum", "normalise_per", "clip_value_loss", "scale_values")


@pytest.mark.parametrize("env", TASKS)
def test_a_run_comes_back_whole_and_acts_alike(env, tmp_path):
    run = train(env, steps=2000)
    save_run(run, tmp_path / "run.lens")
    loaded = load_run(tmp_path / "run.lens")
    envs = gym.make_vec(env, 5)
    observations = envs.reset(seed=0)[0]
    assert (loaded.plan, loaded.seconds, loaded.policy.spaces) == (
        run.plan,
        run.seconds,
        run.policy.spaces,
    )
    assert_array_equal(loaded.history, run.history)
    assert_array_equal(loaded.act(observations), run.act(observations))
    assert envs.action_space.contains(loaded.act(observations))
    assert len(files.curves_csv(loaded).splitlines()) == run.updates + 1


@pytest.mark.parametrize("source", [FORMAT_1, FORMAT_3], ids=lambda path: path.stem)
def test_a_saved_cartpole_run_still_opens_and_balances_the_pole(source):
    run = load_run(source)
    env = gym.make("CartPole-v1")
    observation = env.reset(seed=0)[0]
    steps = 0
    ended = [False]
    while not any(ended):
        observation, _, *ended, _ = env.step(run.act([observation])[0])
        steps += 1
    assert run.solved and steps == 500


def added_settings(settings):
    return [settings.value(name) for name in ADDED_IN_FORMAT_3]


def test_the_third_format_keeps_the_settings_that_it_added():
    assert added_settings(load_run(FORMAT_3).settings) == [True, 0.9, "minibatch", True, False]


def test_the_fourth_format_holds_reinforce():
    run = load_run(FORMAT_4)
    assert run.settings.objective == "reinforce" and np.isnan(run.curves["value_loss"]).all()


@pytest.mark.parametrize("env", [*TASKS, "Unlisted-v0"])
@pytest.mark.parametrize("source", [FORMAT_1, FORMAT_2], ids=lambda path: path.stem)
def test_an_older_run_has_the_settings_that_it_was_trained_under(source, env):
    header = json.loads(str(np.load(source)["header"]))
    header["plan"]["settings"]["env"] = env
    run = files.from_bytes(altered(source, header=json.dumps(header)))
    assert added_settings(run.settings) == [False, 0.6, "batch", False, True]


@pytest.mark.parametrize(
    ("env", "goal"),
    [
        ("CartPole-v1", Goal(475, 20)),
        ("Acrobot-v1", Goal(-100, 20)),
        ("Pendulum-v1", Goal(-250, 20)),
        ("FrozenLake-v1", Goal(0.7, 100)),
        ("RacingCar-v0", Goal(250, 20)),
    ],
)
def test_a_file_that_states_no_goal_keeps_the_one_of_its_release_and_repeats(env, goal):
    *_, run = training(Plan(settings=TrainSettings(env=env, steps=2000), goal=goal))
    arrays = dict(np.load(io.BytesIO(files.to_bytes(run))))
    header = json.loads(str(arrays["header"]))
    header["plan"]["goal"] = None
    loaded = files.from_bytes(altered(**arrays | {"header": json.dumps(header)}))
    assert loaded.goal == files.from_bytes(files.to_bytes(loaded)).goal == goal
    *_, repeated = training(loaded.plan)
    assert_array_equal(repeated.history, run.history)


def test_the_newest_format_has_a_saved_run_with_every_setting():
    """An older release calls an unknown setting damage, so a new setting needs a new format."""
    newest = Path(__file__).with_name(f"format-{files.VERSION}.npz")
    header = json.loads(str(np.load(newest)["header"]))
    assert header["version"] == files.VERSION
    assert header["plan"]["settings"].keys() == TrainSettings.fields().keys()


def test_the_second_format_still_opens_and_echoes():
    run = load_run(FORMAT_2)
    asked = [{"word": np.array(word), "noise": np.zeros(2)} for word in ([1, 0], [0, 2], [1, 1])]
    assert run.act(asked).tolist() == [[1, 0], [0, 2], [1, 1]]
    assert run.solved and run.goal == (1.9, 20)


@pytest.mark.parametrize(
    ("env", "spaces"),
    [
        ("Pendulum-v1", {"inputs": 3, "actions": 1, "first_state": None, "first_action": 0}),
        ("FrozenLake-v1", {"inputs": 16, "actions": 4, "first_state": 0, "first_action": 0}),
    ],
)
def test_the_first_formats_other_spaces_and_branches_still_open(env, spaces):
    run = train(env, steps=1)
    arrays = dict(np.load(io.BytesIO(files.to_bytes(run))))
    header = json.loads(str(arrays["header"])) | {"version": 1, "spaces": spaces}
    settings = run.settings.model_dump()
    branch = settings | {"gamma": 0.5, "scale_inputs": not settings["scale_inputs"]}
    header["plan"] = {"settings": branch, "earlier": [[settings, 1]]}
    loaded = files.from_bytes(altered(**arrays | {"header": json.dumps(header)}))
    assert loaded.policy.spaces == run.policy.spaces
    assert (loaded.plan.at(0), loaded.settings.gamma) == (run.settings, 0.5)


def test_opening_a_file_imports_nothing_that_it_names(tmp_path, monkeypatch):
    (tmp_path / "named_in_a_file.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    for source in (FORMAT_1, FORMAT_2):
        header = json.loads(str(np.load(source)["header"]))
        header["plan"]["settings"]["env"] = "named_in_a_file:Plain-v0"
        run = files.from_bytes(altered(source, header=json.dumps(header)))
        assert run.solved == (source == FORMAT_2) and "named_in_a_file" not in sys.modules


def altered(source=FORMAT_1, **changes):
    file = io.BytesIO()
    np.savez(file, **{**np.load(source), **changes})
    return file.getvalue()


def with_spaces(**changes):
    header = json.loads(str(np.load(FORMAT_2)["header"]))
    header["spaces"] |= changes
    return altered(FORMAT_2, header=json.dumps(header))


def bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("weights.npy", bytes(3_000_000))
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (lambda: b"", "damaged"),
        (lambda: FORMAT_1.read_bytes()[:-50], "damaged"),
        (lambda: altered(weights=np.zeros(3)), "weights has the wrong shape"),
        (lambda: altered(weights=np.array([{}])), "never unpickled"),
        (
            lambda: altered(header=json.dumps({"version": files.VERSION + 1})),
            "needs a newer Rollout Lens",
        ),
        (lambda: with_spaces(observation={"kind": "Box", "shape": [10**6] * 2}), "damaged"),
        (lambda: with_spaces(observation={"kind": "Discrete"}), "damaged"),
        (lambda: with_spaces(action={"kind": "Text", "shape": [5]}), "no known kind"),
        (lambda: with_spaces(action={"kind": "Box", "shape": [5]}), "bounds has the wrong shape"),
        (lambda: with_spaces(action_dtype="object"), "no known kind"),
        (bomb, "unpacks to 3 MB"),
    ],
)
def test_a_bad_file_is_explained(data, message):
    with pytest.raises(Refusal, match=message):
        files.from_bytes(data(), most=1_000_000)


@given(st.integers(0, 10**6), st.integers(1, 255))
def test_a_flipped_byte_is_refused_or_harmless(place, mask):
    data = bytearray(FORMAT_1.read_bytes())
    data[place % len(data)] ^= mask
    try:
        run = files.from_bytes(bytes(data))
    except Refusal:
        return
    assert_array_equal(run.policy.weights, load_run(FORMAT_1).policy.weights)


def test_bad_observations_and_paths_are_named():
    with pytest.raises(ValueError, match=r"observations must be a batch of shape \(N, 4\)"):
        load_run(FORMAT_1).act([0, 0, 0, 0])
    with pytest.raises(ValueError, match="cannot be read"):
        load_run("nowhere.lens")
