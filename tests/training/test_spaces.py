"""Every kind of space trains, saves, reopens and acts."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import SyncVectorEnv
from numpy.testing import assert_allclose, assert_array_equal

from viz_core import train
from viz_core.errors import Refusal
from viz_core.runs import files

FLAT = spaces.Box(-1, 1, (2,))
TWO = spaces.Discrete(2)
SMALL = {"envs": 3, "horizon": 10, "steps": 50, "width": 8, "epochs": 1}
OBSERVATIONS = [
    spaces.Box(-60_000, 60_000, (2,), np.float16),
    spaces.Box(0, 255, (3, 2, 2), np.uint8),
    spaces.Box(0, 1, ()),
    spaces.Box(0, 1, (2,), bool),
    spaces.Discrete(20, start=-10, dtype=np.int8),
    spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[1, -1], [0, 5]]),
    spaces.MultiBinary(3),
    spaces.MultiBinary([2, 2]),
    spaces.Tuple([TWO, spaces.Discrete(3, start=1), spaces.Discrete(4, dtype=np.int32)]),
    spaces.Dict([("z", FLAT), ("a", spaces.Tuple([TWO, spaces.Dict({1: spaces.MultiBinary(2)})]))]),
    spaces.OneOf([TWO, FLAT]),
]
ACTIONS = [
    spaces.Discrete(3, start=-1, dtype=np.int32),
    spaces.Discrete(1),
    spaces.Box(-3, 4, (2,), np.int64),
    spaces.Box(0, 255, (1,), np.uint8),
    spaces.Box(0.1, 0.3, (2,), np.float64),
    spaces.Box(-0.3, 0.3, (2,), np.float16),
    spaces.Box(0, np.inf, (2, 3)),
    spaces.Box(-np.inf, np.inf, (1,), np.int32),
    spaces.Box(0, 1, (2,), bool),
    spaces.MultiDiscrete([[2, 3], [4, 2]], np.int16, start=[[1, -1], [0, 5]]),
    spaces.MultiDiscrete([3]),
    spaces.MultiBinary(1),
    spaces.MultiBinary([2, 2]),
]


class Strict(gym.Env):
    """Shows random observations, and accepts only members of its action space."""

    def __init__(self, observation_space, action_space):
        self.observation_space = observation_space
        self.action_space = action_space

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert action in self.action_space and action.dtype == self.action_space.dtype
        return self.observation_space.sample(), 1.0, False, False, {}


class Echo(gym.Env):
    """Pays 1 for each entry of the action that repeats the word that it shows."""

    def __init__(self, action_space):
        self.action_space = action_space
        self.observation_space = spaces.Dict({"word": action_space, "noise": FLAT})

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.observation_space.seed(seed)
        self.shown = self.observation_space.sample()
        return self.shown, {}

    def step(self, action):
        return self.shown, float(np.sum(action == self.shown["word"])), True, False, {}


def reopened(run):
    return files.from_bytes(files.to_bytes(run))


@pytest.mark.parametrize("space", OBSERVATIONS, ids=str)
def test_observations_are_flattened_as_gymnasium_does_and_taken_raw(space):
    run = train(Strict(space, FLAT), **SMALL)
    loaded = reopened(run)
    raw = [Strict(space, FLAT).reset(seed=seed)[0] for seed in range(3)]
    batched = SyncVectorEnv([lambda: Strict(space, FLAT)] * 3).reset(seed=0)[0]
    mapping = loaded.policy.spaces
    assert not run.problem and mapping == run.policy.spaces
    assert_allclose(
        mapping.encode(mapping.checked_rows(raw)), [spaces.flatten(space, each) for each in raw]
    )
    assert_array_equal(loaded.act(raw), run.act(batched))
    assert len(np.unique(loaded.act(raw), axis=0)) > 1


def test_text_is_flattened_in_one_order_in_every_process():
    loaded = reopened(train(Strict(spaces.Text(3, charset=frozenset("cab")), TWO), **SMALL))
    assert loaded.policy.spaces.rows(["abc", "c"]).tolist() == [[0, 1, 2], [2, 3, 3]]
    assert loaded.act(["abc", "c"]).shape == (2,)


@pytest.mark.parametrize("space", ACTIONS, ids=str)
def test_actions_are_in_the_action_space(space):
    run = reopened(train(Strict(FLAT, space), **SMALL))
    actions = run.act([[0, 0], [1e5, -1e5], [-1e5, 1e5], [1e15, 1e15]])
    assert not run.problem and actions.dtype == space.dtype and len(actions) == 4
    assert all(action in space for action in actions)


@pytest.mark.parametrize(
    "space",
    [spaces.MultiDiscrete([2, 3]), spaces.MultiBinary(2), spaces.Box(10, 11, (2,), np.int64)],
    ids=str,
)
def test_each_kind_of_action_is_learned(space):
    run = train(Echo(space), envs=4, horizon=64, steps=2000, learning_rate=0.01, depth=1)
    shown = [Echo(space).reset(seed=seed)[0] for seed in range(20)]
    assert np.mean(run.act(shown) == [each["word"] for each in shown]) > 0.9


@pytest.mark.slow
def test_blackjack_learns_to_stick_on_20():
    run = reopened(train("Blackjack-v1", steps=5000, horizon=64, learning_rate=0.01, depth=1))
    assert run.act([(20, 10, 0), (20, 6, 0)]).tolist() == [0, 0]


@pytest.mark.parametrize(
    "wrong", [(1, 0), [(1, 2)], [(1, -1)], [(1,)], 3, {"a": 1}, ["ab"]], ids=str
)
def test_observations_outside_a_nested_space_are_refused(wrong):
    run = train(Strict(spaces.Tuple([TWO, TWO]), TWO), **SMALL)
    with pytest.raises(Refusal, match="observations"):
        run.act(wrong)


@pytest.mark.parametrize(
    ("observations", "actions", "message"),
    [
        (spaces.Sequence(TWO), TWO, "cannot be flattened to a fixed size: Sequence"),
        (spaces.Dict(map=spaces.Graph(FLAT, None)), TWO, "fixed size: Graph"),
        (FLAT, spaces.Tuple([TWO, FLAT]), "MultiBinary actions, not Tuple"),
    ],
)
def test_other_spaces_are_refused_by_name(observations, actions, message):
    with pytest.raises(Refusal, match=message):
        train(Strict(observations, actions), **SMALL)
