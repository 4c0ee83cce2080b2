"""Drags and clicks in a picture, as changes to its table."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import rows
from viz_core.lessons.registry import lessons
from viz_core.ui.answer import Answer


def edit(path, params, *edits):
    """The link after these edits, and the figure that the last of them showed while it was held."""
    for each in edits:
        header, figure = rows.parts(Answer(lessons()[path], params, each).to_bytes())
        params = rows.changed(params, header["edited"])
    return params, figure


def test_a_dragged_value_changes_its_own_error_and_the_one_before():
    link = {"data": "1_2~0_4~3_1__1", "gamma": "0.5"}
    params, figure = edit("gae", link, "value_1_5")
    assert params["data"] == "1_2~0_5~3_1__1~"
    assert figure["data"]["table"]["TD error"] == [1 + 0.5 * 5 - 2, 0.5 * 1 - 5, 3 - 1]


def test_a_reward_dragged_to_zero_is_exactly_zero():
    assert edit("nstep", {"data": "0.6~4"}, "reward_0_-3")[0]["data"] == "0~4~"


def test_clicks_go_round_the_endings_and_a_time_limit_gets_the_value_that_followed():
    link = {"data": "1_2~0_4~3_1__1"}
    seen = [edit("gae", link, *["ending_0_1"] * clicks)[1]["data"]["table"] for clicks in (1, 2, 3)]
    firsts = [(table["terminated"][0], table["time limit"][0], table["V′"][0]) for table in seen]
    assert firsts == [(True, False, 0), (False, True, 4), (False, False, 4)]


def test_a_second_time_limit_gets_the_value_that_follows_it_by_then():
    clicks = ["ending_0_1"] * 3 + ["value_1_5"] + ["ending_0_1"] * 2
    assert edit("gae", {"data": "1_2~0_4~3_1__1"}, *clicks)[1]["data"]["table"]["V′"][0] == 5


EDITS = st.builds(
    "{}_{}_{}".format,
    st.sampled_from(["reward", "ending"]),
    st.integers(0, 7),
    st.sampled_from([-99999, -7, 1, 40, 99999]),
)


@settings(max_examples=25)
@given(
    st.sampled_from(["gae", "nstep"]),
    st.sampled_from(["endings", "sparse"]),
    st.lists(EDITS, min_size=1, max_size=6),
)
def test_no_edit_spoils_a_table_and_the_link_gives_the_picture_that_was_held(path, example, edits):
    params, held = edit(path, {"example": example}, *edits)
    answer = Answer(lessons()[path], params)
    assert not answer.problem and not answer.warnings
    assert rows.parts(answer.to_bytes())[1] == held


@pytest.mark.parametrize(
    "nonsense", ["reward_10_1", "next_value_1_1", "reward_1_1e9", "_", "reward_-1_1"]
)
def test_an_edit_of_what_the_table_lacks_changes_nothing(nonsense):
    header, figure = rows.parts(Answer(lessons()["gae"], {}, nonsense).to_bytes())
    assert header["edited"] is None and figure is None
    assert "not in the table" in rows.alerts(rows.nodes_of(header))[0]
