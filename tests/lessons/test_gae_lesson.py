import inspect

import pytest
from numpy.testing import assert_allclose

import viz_core
from tests.lessons import printed
from tests.samples import forward_gae
from viz_core.algorithms.gae import checked_rollout
from viz_core.errors import Refusal
from viz_core.lessons.gae import recursion as gae
from viz_core.lessons.gae import trajectories
from viz_core.lessons.gae.trajectories import TABLE, rollout_of, rows_of


def shown(**options):
    settings = gae.GaeSettings(**options)
    rollout = rollout_of(gae.example_rows(settings), settings.first)
    return rollout, gae.recursion(rollout, settings)


def test_a_leftover_next_value_is_ignored():
    rows = TABLE.decode(trajectories.WRITTEN["endings"])
    rows[6]["truncated"] = False
    _, figure = shown(data=TABLE.encode(rows))
    assert figure.frames[6].values["delta"] == "3.5"
    _, figure = shown(data=trajectories.WRITTEN["endings"] + "~0_1_1")
    assert figure.frames[9].values["next"] == "1"


def test_next_values_that_really_differ_survive_the_link_and_are_shown():
    rollout = checked_rollout([1, 1, 1], [2, 3, 4], [7.123456789, 4, 5], [0] * 3, [0] * 3)
    again, figure = shown(data=TABLE.encode(rows_of(rollout)))
    assert again.next_values.tolist() == rollout.next_values.tolist()
    assert [frame.show["inNextRow"] for frame in figure.frames[:3]] == [False, True, False]
    assert "V′ = 7.12" in figure.frames[0].caption


def test_a_half_rounds_the_same_way_in_formula_and_picture():
    _, figure = shown(lambda_=0.5)
    assert figure.frames[14].values["a"] == figure.data["texts"]["advantage"][5] == "4.99"


def test_dust_is_0_and_small_numbers_are_not():
    _, figure = shown(data="0_0.09~" + "0_0.1~" * 8 + "1_0.1__1")
    assert figure.data["texts"]["TD error"][0] == figure.frames[0].values["delta"] == "0"
    _, figure = shown(data="0_0~" * 9 + "1_0__1", gamma=0.01, lambda_=1)
    assert figure.data["texts"]["advantage"][0] == "1e−18"


def test_cells_are_read_as_people_type_them():
    rows = TABLE.decode("5,3_−2_+1~ 4 _zero_1,250")
    cells = [[row[name] for name in TABLE.numbers] for row in rows]
    assert cells == [[5.3, -2, 1], [4, "zero", "1,250"]]
    assert TABLE.decode(TABLE.encode(rows)) == rows


def test_errors_go_forwards_then_advantages_backwards():
    shows = [(f.show["phase"], f.show["t"]) for f in shown(data="1_1~1_1__1")[1].frames]
    assert shows == [("delta", 0), ("delta", 1), ("advantage", 1), ("advantage", 0), ("return", 0)]


def test_a_picked_step_is_the_sum_of_its_shares_at_every_lambda():
    rollout, figure = shown(example="random", length=128)
    breakdown = figure.data["breakdown"]
    for t, step in enumerate(breakdown["steps"]):
        assert step["shares"].sum() == pytest.approx(figure.data["table"]["advantage"][t])
        assert figure.frames[figure.data["picks"][t]].show == {"phase": "advantage", "t": t}
    lambdas = breakdown["chart"].panels[1].marks[0].x
    assert_allclose(breakdown["byLambda"][3], [forward_gae(*rollout, 0.9, x)[3] for x in lambdas])


def test_the_listing_is_the_source_that_runs():
    gae = viz_core.algorithms.gae
    source = inspect.getsource(gae).splitlines()
    lines = printed.listing_text(shown()[1]).splitlines()
    assert all(line in source for line in lines if not line.startswith(("def ", "from ")))
    copied = printed.run_listing(shown()[1])
    for name in ("estimate", "sum_backwards"):
        theirs = inspect.signature(copied[name]).parameters.values()
        ours = inspect.signature(getattr(gae, name)).parameters.values()
        assert list(theirs) == [each.replace(annotation=each.empty) for each in ours]


def test_a_table_a_little_too_long_is_read_and_one_far_too_long_is_not():
    assert len(TABLE.decode("1_1~" * 512)) == 512
    with pytest.raises(Refusal, match="has 16000 steps"):
        TABLE.decode("~" * 16_000)


def test_tables_survive_the_link():
    rollout = trajectories.random_batch(3, 128).at(slice(None), 2, 1)
    again = rollout_of(TABLE.decode(TABLE.encode(rows_of(rollout))))
    assert_allclose(viz_core.gae(*again).advantages, viz_core.gae(*rollout).advantages)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("empty", "0 steps"),
        ("1_1~" * 257, "257 steps"),
        ("1_1~_1__1", "reward at step 1 is empty"),
        ("1_nan__1", "value at step 0 is 'nan'"),
        ("1_1___1~1_1__1", "Step 0 hits a time limit"),
        ("1_1", "Step 0 is the last"),
        ("zebra_1__1", "reward at step 0 is 'zebra'"),
        ("1_1_x", "next_value at step 0 is 'x'"),
        ("1_2e9__1", "within"),
        ("1_1_____1", "damaged"),
        ("zeNozjDesMwQ", "damaged"),
        ("1_1_1_2", "damaged"),
    ],
)
def test_bad_tables_are_explained(data, message):
    with pytest.raises(ValueError, match=message):
        shown(data=data)


@pytest.mark.parametrize("data", ["1_1~x_1__1", "1_1~1_1___1~1_1__1", "1_1~1_1_1_2"])
def test_an_error_names_a_step_by_its_number_on_screen(data):
    with pytest.raises(ValueError, match="tep 41 "):
        shown(data=data, first=40)
