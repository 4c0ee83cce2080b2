"""What reading settles from shapes and numbers, and what it must leave alone."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

from tests.checker.buggy import GAE_BUGS, student_gae, with_advantages
from tests.samples import random_rollout
from viz_core import check
from viz_core.checker.probe import as_csv
from viz_core.checker.read.reading import read
from viz_core.errors import Refusal

GIVEN = {"gamma": 0.9, "lambda_": 0.8}
ONE = with_advantages(random_rollout(0, (60,)))
ENDED = ONE["terminated"] | ONE["truncated"]


def without(columns, *names):
    return {name: column for name, column in columns.items() if name not in names}


def turned(columns):
    return {name: column.T for name, column in columns.items()}


def flat(columns):
    return {name: column.T.ravel() for name, column in columns.items()}


@pytest.mark.parametrize("shape", [(30, 3), (12, 12), (4, 40), (40, 2), (30, 1)])
@pytest.mark.parametrize("lacking", [(), ("next_value",)])
def test_the_time_axis_is_found_whatever_the_fault(shape, lacking):
    rollout = random_rollout(1, shape, 0.08)
    for bugs in [[], *([bug] for bug in GAE_BUGS if bug != "integer-dtype" or shape[1] > 1)]:
        columns = without(with_advantages(rollout, bugs=bugs), *lacking)
        assert_array_equal(read(columns).rollout.rewards, rollout[0])
        recording = read(turned(columns))
        assert_array_equal(recording.rollout.rewards, rollout[0], str(bugs))
        assert "The second axis is read as time." in recording.notes[0]


def test_the_time_axis_of_a_forward_loop_is_found():
    rewards, values, next_values, *_ = random_rollout(0, (30, 4), 0)
    advantages = rewards + 0.9 * next_values - values
    for t in range(1, 30):
        advantages[t] += 0.72 * advantages[t - 1]
    columns = {"reward": rewards, "value": values, "advantage": advantages}
    assert_array_equal(read(turned(columns)).rollout.rewards, rewards)


def test_the_time_axis_of_plain_sums_of_a_constant_reward_is_found():
    _, values, next_values, terminated, truncated = random_rollout(0)
    rollout = np.ones_like(values), values, next_values, terminated, truncated
    columns = with_advantages(rollout, lam=1)
    columns["return"] = columns.pop("advantage") + values
    assert_array_equal(read(turned(without(columns, "next_value"))).rollout.values, values)


def test_noise_and_copies_of_one_environment_are_never_turned():
    rng = np.random.default_rng(0)
    for shape in rng.integers(1, 9, (300, 2)):
        noise = {name: rng.normal(size=shape) for name in ("reward", "value", "advantage")}
        assert_array_equal(read(noise).rollout.rewards, noise["reward"])
    rounded = without(ONE, "next_value") | {"advantage": ONE["advantage"].round()}
    copies = {name: np.tile(column[:, None], 8) for name, column in rounded.items()}
    assert read(copies).present.shape == (60, 8)


def test_a_loop_along_the_wrong_axis_is_not_excused():
    rng = np.random.default_rng(0)
    values = rng.normal(0, 3, 8) + rng.normal(0, 0.2, (31, 8)).cumsum(0)
    rewards = rng.normal(size=(30, 8))
    never = np.zeros((8, 30), bool)
    across = rewards.T, values[:-1].T, np.roll(values[:-1].T, -1, 0), never, never
    columns = turned(without(with_advantages(across), "next_value"))
    assert "your loop runs along the wrong one" in check(columns, **GIVEN).headline
    for proof in ({"value": values}, {"next_value": values[1:]}, {"last_value": values[-1]}):
        assert check(columns | proof, **GIVEN).verdict != "match"


def test_a_bad_entry_of_a_batch_first_array_is_named_as_the_file_has_it():
    columns = turned(with_advantages(random_rollout(0)))
    columns["reward"][2, 17] = np.nan
    with pytest.raises(Refusal, match=r"reward\[2, 17\] is empty"):
        read(columns)


def test_a_padded_last_flag_is_offered_as_the_other_reading():
    never = np.zeros(60, bool)
    values = np.append(ONE["value"], 1.0)
    advantages = student_gae(ONE["reward"], values[:-1], values[1:], ENDED, never, 0.9, 0.8)
    columns = {"rewards": ONE["reward"], "values": values, "advantages": advantages}
    assert check(columns | {"dones": np.append(0, ENDED)}, **GIVEN).verdict == "match"
    report = check(columns | {"dones": np.append(ENDED, 0)}, **GIVEN)
    assert report.faults == ["done-off-by-one"] and "only padding" in report.headline


def test_bad_masks_pick_out_time_limits_or_are_left_aside():
    columns = without(ONE, "terminated", "truncated") | {"masks": np.append(1, ~ENDED)}
    limits = ONE["truncated"] & ~ONE["terminated"]
    rollout = read(columns | {"bad_masks": np.append(1, ~limits)}).rollout
    assert_array_equal(rollout.terminated[:, 0], ONE["terminated"])
    assert_array_equal(rollout.truncated[:, 0], limits)
    assert "'bad_masks' is left aside" in str(check(columns | {"bad_masks": np.append(0, limits)}))


def test_environments_of_different_lengths_end_to_end():
    parts = [with_advantages(random_rollout(length, (length,), 0)) for length in (17, 30, 8)]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in ONE}
    assert read(columns).present.sum(0).tolist() == [17, 30, 8]
    assert check(as_csv(columns).encode()).verdict == "match"


def test_sums_that_run_across_seams_are_not_a_match():
    joined = without(flat(with_advantages(random_rollout(0, (20, 3), 0))), "advantage")
    report = check(with_advantages(tuple(joined.values())), **GIVEN)
    assert report.verdict != "match" and "Add an env column" in report.headline


def test_a_sum_that_stops_for_no_reason_makes_no_seam():
    rewards, values, next_values, never, _ = random_rollout(0, (60,), 0)
    stops = np.arange(60) % 20 == 19
    for following in (next_values, np.where(stops, 0, next_values)):
        columns = with_advantages((rewards, values, following, never, stops))
        assert check(columns | {"truncated": never}, **GIVEN).verdict != "match"


@pytest.mark.parametrize("shift", [-1, 1])
def test_flags_that_stand_a_row_off_make_no_seams(shift):
    joined = flat(with_advantages(random_rollout(0, (20, 3), 0)))
    assert read(joined).labels == ["0", "1", "2"]
    assert read(joined | {"truncated": np.isin(np.arange(60) - shift, [19, 39])}).labels == ["0"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda column: column.round(1),
        lambda column: column.astype(np.float16),
        lambda column: column + 1e-3 * (np.arange(60) == 29),
        lambda column: np.random.default_rng(0).normal(3, 2, 60),
        *(
            lambda column, junk=junk, every=every: np.where(np.arange(1, 61) % every, column, junk)
            for junk in (np.nan, np.inf, 0, 1e-310, 1e300, -12345)
            for every in (1, 20, 30)
        ),
        lambda column: np.where(np.arange(60) == 16, 3.21, column),
    ],
)
@pytest.mark.filterwarnings("error")
def test_rounded_junk_or_blank_next_values_make_no_seams(spoil):
    columns = with_advantages(random_rollout(0, (60,), 0))
    assert read(columns | {"next_value": spoil(columns["next_value"])}).labels == ["0"]


@pytest.mark.parametrize("names", [("v_s", "v_s_"), ("V", "V'"), ("V(s)", "V(s′)")])
def test_a_marked_twin_of_the_value_is_the_next_value(names):
    twins = {names[1]: ONE["next_value"], names[0]: ONE["value"]}
    rollout = read(without(ONE, "value", "next_value") | twins).rollout
    assert_array_equal(rollout.next_values[:, 0], ONE["next_value"])


def test_only_a_file_that_cannot_say_so_may_end_in_its_last_row():
    bare = without(ONE, "terminated", "truncated")
    starts = {"episode_starts": np.append(True, ENDED[:-1])}
    assert read(bare).may_end and read(bare | starts).may_end
    for flags in (starts | {"next_done": 0}, {"episode_starts": np.append(1, ENDED)}, ONE):
        assert not read(bare | flags).may_end


def test_several_episodes_without_flags_are_asked_for_them():
    report = check(without(ONE, "terminated", "truncated", "next_value"), **GIVEN)
    assert report.verdict == "mismatch" and "Add terminated and truncated" in report.headline


def so_far():
    totals = ONE["reward"].copy()
    for t in np.flatnonzero(~ENDED[:-1]):
        totals[t + 1] += totals[t]
    return totals


@pytest.mark.parametrize(
    "others",
    [
        {"return": np.where(ENDED, so_far(), np.nan)},
        {"return": np.where(ENDED, so_far(), 0)},
        {"return": so_far()},
        {"return": np.append(0, ENDED[:-1].cumsum())},
        {"return": np.full(60, np.inf)},
        {"return": np.full(60, np.nan)},
        {"return": ["yes please"] * 60},
        {"returns": [12.0, 30.0, 7.0]},
        {"returns": []},
        {"returns": 3.5},
        {"ret": ONE["value"], "returns": ONE["reward"]},
    ],
)
def test_a_return_that_is_no_target_is_left_aside(others):
    columns = ONE | others
    sources = [columns]
    if all(np.shape(column) == (60,) for column in others.values()):
        rows = [columns, *zip(*columns.values(), strict=True)]
        sources.append("\n".join(",".join(map(str, row)) for row in rows).encode())
    for source in sources:
        report = check(source)
        assert (report.verdict, report.subject) == ("match", "advantages")
        assert any("left aside" in note or "neither" in note for note in report.understood)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("hold", [lambda tensor: tensor, list])
def test_half_tensors_that_need_gradients_are_read_exactly(dtype, hold):
    tensors = {name: torch.tensor(ONE[name]).to(dtype).requires_grad_() for name in ONE}
    recording = read({name: hold(tensor) for name, tensor in tensors.items()})
    assert recording.rollout.values[:, 0].tolist() == tensors["value"].tolist()
    assert_array_equal(recording.rollout.terminated[:, 0], ONE["terminated"])
