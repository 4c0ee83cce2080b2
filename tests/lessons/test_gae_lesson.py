import inspect
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import viz_core
from tests.lessons import printed
from tests.samples import forward_gae, parsed
from viz_core.lessons import gae, trajectories
from viz_core.lessons.trajectories import TABLE, rollout_of, rows_of


def shown(**options):
    settings = gae.GaeSettings(**options)
    rollout = rollout_of(gae.example_rows(settings))
    return rollout, gae.recursion(rollout, settings)


@pytest.mark.parametrize("example", [*trajectories.WRITTEN, "random"])
def test_every_formula_adds_up_and_every_caption_fits_its_step(example):
    rollout, figure = shown(example=example, length=30)
    expected = forward_gae(*rollout, 0.9, 0.8)
    for frame in figure.frames:
        t, n = frame.show["t"], {name: parsed(text) for name, text in frame.values.items()}
        assert set(re.findall(r'data-slot="(\w+)"', figure.formulas[frame.formula])) <= set(n)
        assert ("time limit" in frame.caption) <= rollout.truncated[t]
        if frame.show["phase"] == "delta":
            assert n["r"] + n["gamma"] * n["next"] - n["v"] == pytest.approx(n["delta"], abs=0.03)
            assert ("counts as 0" in frame.caption) == rollout.terminated[t]
            assert ("more" in frame.caption) <= (n["delta"] > 0)
        else:
            assert n["a"] == pytest.approx(expected[t], rel=0.006, abs=1e-9)
        if frame.formula == "carry":
            assert n["delta"] + n["carry"] * n["next"] == pytest.approx(n["a"], abs=0.03)
        assert ("trace stops" in frame.caption) <= (rollout.terminated[t] or rollout.truncated[t])


def test_errors_go_forwards_then_advantages_backwards():
    shows = [(f.show["phase"], f.show["t"]) for f in shown(data="1_1~1_1__1")[1].frames]
    assert shows == [("delta", 0), ("delta", 1), ("advantage", 1), ("advantage", 0), ("return", 0)]


def test_a_picked_step_is_the_sum_of_its_shares_at_every_lambda():
    rollout, figure = shown(example="random", length=128)
    for t, part in enumerate(figure.data["breakdown"]):
        shares = part["panels"].panels[0].marks[1]
        assert shares.y.sum() == pytest.approx(figure.data["table"]["advantage"][t])
        assert figure.frames[figure.data["picks"][t]].show == {"phase": "advantage", "t": t}
    curve = figure.data["breakdown"][3]["panels"].panels[1].marks[0]
    assert_allclose(curve.y, [forward_gae(*rollout, 0.9, x)[3] for x in curve.x])


def test_the_listing_is_the_source_that_runs():
    source = inspect.getsource(viz_core.algorithms.gae)
    lines = printed.listing_text(shown()[1]).splitlines()
    assert all(line in source for line in lines if "import " not in line)


def test_tables_survive_the_link():
    rollout = trajectories.random_batch(3, 128).at(slice(None), 2, 1)
    again = rollout_of(TABLE.decode(TABLE.encode(rows_of(rollout))))
    assert_allclose(viz_core.gae(*again).advantages, viz_core.gae(*rollout).advantages)


def test_a_real_episode_is_cartpole_from_start_to_end():
    rollout = trajectories.real_episode(0)
    assert (rollout.rewards == 1).all() and np.ptp(rollout.values) > 0
    assert rollout.terminated.tolist() == [False] * (len(rollout.rewards) - 1) + [True]
    assert_allclose(rollout.next_values[:-1], rollout.values[1:], rtol=1e-4)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("empty", "0 steps"),
        ("1_1~" * 129, "129 steps"),
        ("1_1~_1__1", "reward at step 1 is empty"),
        ("1_nan__1", "value at step 0 is nan"),
        ("1_1___1~1_1__1", "Step 0 hits a time limit"),
        ("1_1", "Step 0 is the last"),
        ("cat", "damaged"),
        ("1_1_1_2", "damaged"),
    ],
)
def test_bad_tables_are_explained(data, message):
    with pytest.raises(ValueError, match=message):
        shown(data=data)
