"""The verdict, the plot, the page's boxes and the players all name a place as the file does."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from tests.checker.buggy import with_advantages
from tests.samples import parsed, random_rollout
from viz_core import check
from viz_core.checker.probe import as_csv, probe
from viz_core.checker.read.columns import COMMAND_LIMITS
from viz_core.checker.read.reading import read
from viz_core.errors import Refusal
from viz_core.lessons.check import stages
from viz_core.lessons.check.review import EXAMPLES, example, review

BUG = ["truncation-as-termination"]
FAULTY = with_advantages(tuple(probe().values()), bugs=BUG)
FIRST_WRONG = 4
"""The row that starts the episode which the probe's time limit ends."""


def reviewed(text, at=None):
    """Everything that the page has, once it has been through all the stages."""
    recording = stages.read(stages.Upload("", text.encode()), COMMAND_LIMITS)
    if isinstance(recording, Refusal):
        raise recording
    excerpt = stages.excerpt(recording, stages.judge(recording, None, None, None), at)
    result = review(excerpt)
    return SimpleNamespace(labels=recording.labels, **vars(excerpt), **vars(result))


def environments(labels, faulty):
    """Only one environment has a time limit, so only there does the fault show."""
    unlimited = probe() | {"truncated": np.zeros(14, bool)}
    unlimited["next_value"][8] = unlimited["value"][9]
    header, *right = as_csv(with_advantages(tuple(unlimited.values()))).splitlines()
    wrong = as_csv(FAULTY).splitlines()[1:]
    rows = [f"{each},{row}" for each in labels for row in (wrong if each == faulty else right)]
    return "\n".join([f"env,{header}", *rows])


@pytest.mark.parametrize("pattern", ["{}", "env{}", "{}.0", "CartPole-v1-on-the-left-worker-{}"])
@pytest.mark.parametrize("first", [0, 1])
def test_an_environment_goes_by_its_own_label(pattern, first):
    labels = [pattern.format(env) for env in range(first, first + 12)]
    faulty = pattern.format(10)
    result = reviewed(environments(labels, faulty))
    (finding,) = result.report.findings
    assert result.labels == labels
    assert result.labels[result.env] == finding.label == faulty
    assert f"of env {faulty} " in str(finding)
    assert f'"step of env {faulty}"'.encode() in result.figure.json


def test_long_numeric_labels_stay_apart():
    arrays = {"env": [12345678, 12345679], "reward": [1, 2], "done": [0, 0]}
    assert read(arrays).labels == ["12345678", "12345679"]


@pytest.mark.parametrize(
    ("times", "first"),
    [
        (range(14), 0),
        (range(1, 15), 1),
        (range(1000, 1014), 1000),
        (range(16, 240, 16), 0),
        (range(-3, 11), 0),
        ([*range(1, 5), *range(1, 6), *range(1, 6)], 0),
    ],
)
def test_a_step_has_one_number_everywhere(times, first):
    text = as_csv({"t": times} | FAULTY)
    result = reviewed(text)
    (finding,) = result.report.findings
    assert result.steps == range(first, first + 14)
    assert result.step == finding.step == first + FIRST_WRONG
    assert f"at step {finding.step} (row 6), which inherits it from step {first + 8}" in str(
        finding
    )
    assert list(result.figure.data.panels[0].marks[1].x) == list(result.steps)
    assert {link.params["first"] for link in result.links} == {str(first)}
    assert result.links[0].params["step"] == reviewed(as_csv(FAULTY)).links[0].params["step"]
    assert ("counted from 0" in str(result.report)) == (list(times) != list(result.steps))
    opened = [reviewed(text, (0, step)).step for step in (0, first + 9, 10**6)]
    assert opened == [first, first + 9, first + 13]


def test_each_environment_has_its_own_steps():
    recording = read(b"env,t,reward,done\na,5,1,0\na,6,1,0\na,7,1,0\nb,20,1,0")
    assert [recording.steps(env) for env in (0, 1)] == [range(5, 8), range(20, 21)]


@pytest.mark.parametrize("column", ["advantage", "nstep_return"])
@pytest.mark.parametrize("blank", ["", "nan"])
def test_an_unfilled_column_is_said_to_be_there_but_empty(column, blank):
    text = as_csv(probe() | {column: np.full(14, np.nan)}).replace(",\n", f",{blank}\n")
    for attempt in (reviewed, lambda text: check(text.encode())):
        with pytest.raises(Refusal, match=f"The {column} column is there, but every cell"):
            attempt(text)


def test_an_empty_column_beside_a_filled_one_is_only_noted():
    report = reviewed(as_csv(FAULTY | {"nstep_return": np.full(14, np.nan)})).report
    assert report.faults == BUG and "Column 'nstep_return' is empty." in report.understood


def test_a_rollout_with_no_results_opens_in_the_players():
    result = reviewed(as_csv(probe()))
    assert result.report is None and [link.path for link in result.links] == ["gae", "nstep"]


@pytest.mark.parametrize("gap", [1, 1e-3, 1e-9])
def test_a_findings_two_numbers_never_read_alike(gap):
    finding = replace(check(FAULTY).findings[0], yours=1234567.0, right=1234567.0 + gap)
    yours, right = re.search(r"advantage (\S+), where (\S+) is right", str(finding)).groups()
    assert parsed(yours) < parsed(right)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_residuals_axis_holds_every_bar_and_ends_on_a_round_number(name):
    """The player puts its ticks at such numbers, so a bar's size can be read."""
    (panel,) = reviewed(example(name).decode()).figure.data.panels
    (bars,) = (mark for mark in panel.marks if mark.kind == "bars")
    assert np.nanmax(np.abs(bars.y)) <= panel.y.high == -panel.y.low
    assert re.fullmatch(r"[125]\.000e.*", f"{panel.y.high:.3e}")


def test_the_plot_shows_every_wrong_step_even_where_its_error_has_no_size():
    with_values = with_advantages(tuple(probe().values()), bugs=["returns-not-advantages"])
    bars = reviewed(as_csv(with_values)).figure.data.panels[0].marks[1]
    assert bars.y[-1] == pytest.approx(probe()["value"][-1], abs=1e-4)
    unknown = {name: column for name, column in FAULTY.items() if name != "next_value"}
    for text, steps in ((as_csv(unknown), [8]), (example("tail").decode(), [7, 8, 12, 13])):
        rings = reviewed(text).figure.data.panels[0].marks[-1]
        assert (rings.term, list(rings.x)) == ("wrong", steps)


@pytest.mark.parametrize("step", [0, 700, 1499])
@pytest.mark.parametrize("endings", [0, 0.05])
def test_an_excerpt_shows_what_the_whole_rollout_would(step, endings, monkeypatch):
    text = as_csv(with_advantages(random_rollout(0, (1500,), endings), bugs=BUG))
    part = reviewed(text, (0, step))
    monkeypatch.setattr(stages, "REACH", 10**6)
    whole = reviewed(text, (0, step))
    assert len(part.steps) < len(whole.steps) == 1500
    assert (part.links, part.figure.json) == (whole.links, whole.figure.json)
