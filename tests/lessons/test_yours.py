"""From a verdict into a player: the student's own numbers, beside the true right ones."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests import rows
from tests.checker import slips
from tests.lessons import printed
from tests.samples import forward_gae, parsed, random_rollout
from viz_core import nstep_returns
from viz_core.algorithms.gae import normalise
from viz_core.checker.probe import as_csv, probe
from viz_core.checker.read.columns import COMMAND_LIMITS
from viz_core.checker.read.reading import read
from viz_core.figures.table import compressed, unpacked
from viz_core.lessons.check import stages
from viz_core.lessons.check.links import links
from viz_core.lessons.gae import recursion
from viz_core.lessons.registry import lessons
from viz_core.ui.answer import Answer

NAMES = ("reward", "value", "next_value", "terminated", "truncated")
GAMMA, LAMBDA = 0.995, 0.99


def long_episodes(length=330, limits=(299,)):
    rewards, values, next_values, terminated, truncated = random_rollout(0, (length,), endings=0)
    truncated[list(limits)] = True
    next_values[list(limits)] = 9.0
    return rewards, values, next_values, terminated, truncated


def gae(rollout, gamma=GAMMA, lambda_=LAMBDA):
    return forward_gae(*rollout, gamma, lambda_)


def dropping_time_limits(rollout):
    *numbers, terminated, truncated = rollout
    return gae((*numbers, terminated | truncated, truncated))


def columns(rollout, **results):
    return dict(zip(NAMES, rollout, strict=True)) | results


def linked(given, at=None, gamma=GAMMA, lambda_=LAMBDA, n=None):
    recording = stages.read(stages.Upload("", as_csv(given).encode()), COMMAND_LIMITS)
    return links(stages.excerpt(recording, stages.judge(recording, gamma, lambda_, n), at))


def opened(path, params, edit=""):
    header, figure = rows.parts(Answer(lessons()[path], params, edit).to_bytes())
    nodes = rows.nodes_of(header)
    shown = SimpleNamespace(params=params, nodes=nodes, alerts=rows.alerts(nodes), figure=figure)
    shown.notice = " ".join(map(rows.text_of, header["rows"]["messages"]))
    if figure:
        shown.table = {k: np.array(v, float) for k, v in figure["data"]["table"].items()}
        shown.steps = figure["data"]["first"] + np.arange(len(next(iter(shown.table.values()))))
        shown.frame = figure["frames"][int(params.get("step", 0))]
    return shown


def player(link):
    shown = opened(link.path, link.params)
    assert shown.alerts == []
    return shown


ROLLOUT = long_episodes()
RIGHT = gae(ROLLOUT)
DROPPED = dropping_time_limits(ROLLOUT)
SLIPS = {
    "named": DROPPED,
    "another gamma": gae(ROLLOUT, gamma=0.9),
    "unlisted": gae((0.5 * ROLLOUT[0], *ROLLOUT[1:])),
    "not linear": RIGHT.clip(-2, 2),
    "none": RIGHT,
}


@pytest.mark.parametrize("slip", SLIPS)
@pytest.mark.parametrize("step", [0, 150, 299, 329])
def test_the_player_has_their_numbers_and_the_right_ones_of_the_whole_episode(slip, step):
    shown = player(linked(columns(ROLLOUT, advantage=SLIPS[slip]), (0, step))[0])
    assert_allclose(shown.table["yours"], SLIPS[slip][shown.steps], rtol=1e-5)
    assert_allclose(shown.table["advantage"], RIGHT[shown.steps], atol=1e-4)
    assert (shown.frame["show"]["phase"], shown.frame["values"]["t"]) == ("advantage", str(step))
    printed.assert_rounds_to(SLIPS[slip][step], shown.frame["values"]["wrong"], dust=1e-5)
    is_wrong = abs(SLIPS[slip][step] - RIGHT[step]) > 1e-4
    assert ("You have" in shown.frame["caption"]) == is_wrong
    assert ("carried in" in shown.notice) == (step != 329)


@pytest.mark.parametrize("line", slips.UNLISTED)
def test_a_step_is_blamed_just_if_it_is_wrong_and_for_what_it_adds(line):
    rollout = random_rollout(2, (80, 1))
    theirs = slips.run(line, rollout, 0.9, 0.8)[:, 0]
    rollout = [array[:, 0] for array in rollout]
    gaps = theirs - gae(rollout, 0.9, 0.8)
    carries = np.where(rollout[3] | rollout[4], 0, 0.9 * 0.8)
    adds = np.abs(gaps - carries * np.append(gaps[1:], 0)) > 1e-5
    recording = read(columns(rollout, advantage=theirs))
    sources = stages.judge(recording, 0.9, 0.8, None).advantages.sources[:, 0]
    assert list(sources >= 0) == list(np.abs(gaps) > 1e-5)
    assert list(sources == np.arange(80)) == list(adds & (sources >= 0))
    assert adds[sources[sources >= 0]].all()


def open_endings(rollout):
    """One done column, and half precision."""
    given = columns(rollout, advantage=gae(rollout).astype(np.float16))
    given["done"] = given.pop("terminated") | given.pop("truncated")
    return given


def masked_resets(rollout):
    rewards, values, next_values, terminated, truncated = (array.copy() for array in rollout)
    for t in (3, 8):
        rewards[t + 1], values[t + 1] = 0, next_values[t]
    rollout = rewards, values, next_values, terminated, truncated
    return columns(rollout, advantage=np.where(rewards == 0, 0, gae(rollout)))


@pytest.mark.parametrize("dump", [open_endings, masked_resets])
def test_the_player_accuses_no_number_of_a_match(dump):
    shown = player(linked(dump(tuple(probe().values())))[0])
    assert not any(shown.figure["data"]["second"]["differs"])
    stored = ~np.isnan(shown.table["yours"])
    assert stored.sum() >= 12
    assert_allclose(shown.table["yours"][stored], shown.table["advantage"][stored], atol=0.01)


@pytest.mark.parametrize(
    ("results", "column", "numbers", "words"),
    [
        ({"advantage": normalise(DROPPED)}, "yours, raw", DROPPED, "before normalising"),
        ({"return": DROPPED + ROLLOUT[1]}, "your R − V", DROPPED, "returns minus"),
        ({"advantage": RIGHT, "return": ROLLOUT[1]}, "your R − V", 0 * RIGHT, "returns minus"),
    ],
)
def test_the_player_says_what_their_numbers_were_made_from(results, column, numbers, words):
    shown = player(linked(columns(ROLLOUT, **results), (0, 299))[0])
    assert_allclose(shown.table[column], numbers[shown.steps], atol=1e-3)
    assert words in shown.notice and "arises at this very step" in shown.frame["caption"]


def test_an_error_hundreds_of_steps_later_has_a_link_of_its_own():
    first, origin = linked(columns(ROLLOUT, advantage=DROPPED))
    assert player(first).frame["caption"].endswith("inherits the gap from step 299.")
    assert origin.label == "Open step 299, where the error arises"
    caption = player(origin).frame["caption"]
    assert f"You have {DROPPED[299]:.3g} here".replace("-", "−") in caption
    assert "arises at this very step" in caption


def test_a_cut_episodes_sums_and_shares_are_true():
    link = linked(columns(ROLLOUT, advantage=DROPPED), (0, 100))[0]
    figure = recursion.of_example(recursion.GaeSettings.from_link(link.params)[0])
    assert all(printed.assert_sums(figure, frame) for frame in figure.frames)
    for t, step in enumerate(figure.data["breakdown"]["steps"]):
        whole = step["shares"].sum() + step["rest"][0]
        assert whole == pytest.approx(RIGHT[figure.data["first"] + t], abs=1e-4)
        assert len(step["titles"]) == 1  # the curve against λ would need the later steps


def test_without_a_next_value_only_what_needs_it_is_unknown():
    rollout = tuple(probe().values())
    given = columns(rollout, advantage=dropping_time_limits(rollout))
    del given["next_value"]
    shown = player(linked(given, (0, 8))[0])
    assert shown.frame["values"]["a"] == "?" and "with no bootstrap" in shown.frame["caption"]
    assert np.flatnonzero(np.isnan(shown.table["advantage"])).tolist() == [4, 5, 6, 7, 8]
    known = ~np.isnan(shown.table["advantage"])
    assert_allclose(shown.table["advantage"][known], gae(rollout)[known], rtol=1e-5)
    assert "no V′ for step 13" in shown.notice and "marked ?" in shown.notice


@pytest.mark.parametrize(
    ("settings", "advantages", "buggy"),
    [
        ({}, [np.nan, np.nan, 2], None),
        ({"lambda": "0"}, [-0.5, np.nan, 2], None),
        ({"gamma": "0"}, [-1, -1, 2], None),
        ({"mistake": "truncation-as-termination"}, [np.nan, np.nan, 2], [-0.75, -1, 2]),
        ({"mistake": "trace-not-cut"}, [np.nan, np.nan, 2], [np.nan, np.nan, 2]),
    ],
)
def test_a_question_mark_in_the_table_spreads_only_as_far_as_it_counts(settings, advantages, buggy):
    link = {"data": "1_2~0_1_?__1~3_1__1", "gamma": "0.5", "lambda": "0.5"} | settings
    shown = opened("gae", link)
    assert_allclose(shown.table["advantage"], advantages)
    assert buggy is None or np.array_equal(shown.table["with the bug"], buggy, equal_nan=True)
    assert not any("nan" in str(frame).lower() for frame in shown.figure["frames"])


def tuples(n, rollout=ROLLOUT):
    """With γⁿ even after a short window."""
    right = nstep_returns(rollout[0], *rollout[3:], n=n, gamma=GAMMA)
    theirs = {"nstep_return": right.returns, "discount": np.full(len(right.returns), GAMMA**n)}
    return columns(rollout, **theirs), right


@pytest.mark.parametrize(("n", "step"), [(3, 298), (20, 281), (20, 40), (100, 7)])
def test_the_nstep_player_has_the_files_n_and_only_whole_tuples(n, step):
    given, right = tuples(n)
    (link,) = linked(given, (0, step))
    settings = lessons()["nstep"].views["merging"].settings.from_link(link.params)[0]
    figure = lessons()["nstep"].views["merging"].figure(settings)
    table, frame = figure.data["table"], figure.frames[int(link.params["step"])]
    steps = settings.first + np.arange(len(table["R"]))
    assert settings.n == n and steps[frame.show["oldest"]] == step
    assert_allclose(table["R"], right.returns[steps], atol=1e-4)
    assert_allclose(table["bootstrap ×"], right.discounts[steps])
    assert_allclose(table["yours: bootstrap ×"], GAMMA**n, rtol=1e-6)
    assert ["wrong" in card for card in figure.data["cards"]] == list(right.steps[steps] < n)
    if right.steps[step] < n:
        yours = frame.caption.partition(" here")[0].split()[-1]
        assert parsed(yours) == pytest.approx(GAMMA**n, abs=1e-3)


def test_a_tuple_in_another_convention_is_not_called_wrong():
    given, right = tuples(3)
    shown = player(linked(given | {"discount": right.discounts / GAMMA})[0])
    assert "The checker accepts that" in shown.frame["caption"]
    assert not any("wrong" in card for card in shown.figure["data"]["cards"])


def test_the_slider_reaches_a_long_window_and_too_many_terms_are_refused():
    ends = [rows.sliders(opened("nstep", {"n": n}).nodes)["Window n"]["max"] for n in ("3", "20")]
    assert ends == ["10", "20"]
    view = lessons()["nstep"].views["merging"]
    with pytest.raises(ValueError, match="Lower n"):
        view.figure(view.settings(n=100, data="1~" * 256))


LINKS = {
    "gae": lambda: linked(columns(ROLLOUT, advantage=DROPPED), (0, 295))[0],
    "nstep": lambda: linked(tuples(3)[0])[0],
}


@pytest.mark.parametrize("path", LINKS)
def test_their_numbers_stand_only_beside_their_own_steps_and_settings(path):
    params = LINKS[path]().params
    before = opened(path, params)
    assert any(name.startswith("yours") for name in before.table)
    del params["step"]
    changes = [{"gamma": "0.99"}, {"first": "3"}, {"mistake": "truncation-as-termination"}]
    changes += [{"data": "1_1_1" if path == "gae" else "1"}]
    changes += [{"lambda": "0.5"} if path == "gae" else {"n": "4"}]
    moved = [opened(path, params | change) for change in changes]
    for shown in [*moved, opened(path, params, "reward_0_1")]:
        assert not any(name.startswith(("yours", "carried")) for name in shown.table)
        assert "You have" not in str(shown.figure) and "put away" in shown.notice
        back = rows.button(shown.nodes, "Back to yours")["data-link"]
        assert opened(path, rows.changed(shown.params, back)).figure == before.figure
    option = next(node for node in rows.walk(before.nodes) if node[1].get("value") == "sparse")
    assert opened(path, rows.changed(params, option[1]["data-link"])).notice == ""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("{", ""),
        ('"gamma":0.995', '"gamma":7'),
        ('"gamma":0.995', '"gamma":NaN'),
        ('"gamma"', '"other":1,"gamma"'),
        ("[", "[1e300,"),
        ("[", "[1,"),
        ("~", "_1_1_1_1_1~"),
    ],
)
@pytest.mark.parametrize("path", LINKS)
def test_a_damaged_link_is_named(path, old, new):
    params = LINKS[path]().params
    params["yours"] = compressed(unpacked(params["yours"]).replace(old, new, 1))
    shown = opened(path, params)
    assert shown.figure is None and "rollout in the link is damaged" in shown.alerts[0]
