"""Caption, table and plot of a comparison describe the same steps, and say which."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from tests.lessons import printed
from viz_core import train
from viz_core.algorithms.confidence import interval
from viz_core.lessons.train import compare
from viz_core.ppo.record import Record
from viz_core.runs.comparison import MOST_POINTS, outcomes, sweep
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan, TrainSettings

NUMBER = printed.NUMBER
PLAN = Plan(settings=TrainSettings())


def made_up(returns, every=100, plan=PLAN, problem=""):
    """A run with these mean returns, one every so many steps."""
    history = np.full((len(returns), len(Record._fields)), 0.01)
    history[:, Record._fields.index("steps")] = every * np.arange(1, len(returns) + 1)
    history[:, Record._fields.index("mean_return")] = returns
    return Run(plan, history, problem=problem)


def shown(groups):
    """The caption, the table by column, and the return panel's marks as a CSV would have them."""
    figure = compare.overlay(groups)
    printed.assert_readable(figure.frames[0])
    printed.assert_named(figure.data, figure.frames[0])
    header, *rows = compare.table(groups)
    assert not re.search("nan|inf", str(rows))
    marks = json.loads(figure.json)["data"]["panels"][0]["marks"]
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    return figure.frames[0].caption, columns, {mark["name"]: mark for mark in marks}


def assert_reproducible(groups):
    """Work each figure of the caption and table out again, from the plot's own numbers."""
    caption, columns, marks = shown(groups)
    span = re.search(rf"steps? ({NUMBER})(?: to ({NUMBER}))?", caption)
    first, last = (float(printed.value_of(text or span[1])) for text in span.groups())
    (averages,) = (column for title, column in columns.items() if span[0] in title)
    (gaps,) = (column for title, column in columns.items() if "difference" in title)
    baseline = averages[0].split()[0]
    largest = max(abs(np.mean(marks[name]["y"])) for name in groups)
    figures = re.findall(NUMBER, " ".join(averages + gaps))
    assert len({len(figure.partition(".")[2]) for figure in figures}) == 1
    if len(groups) > 1:
        assert any(title.startswith(f"difference from “{next(iter(groups))}”") for title in columns)
    for (name, runs), average, gap in zip(groups.items(), averages, gaps, strict=True):
        line = marks[name]
        text = average.split()[0]
        assert (line["x"][0], line["x"][-1]) == (first, last)
        assert all(last <= run.steps for run in runs)
        size = np.abs(line["y"]).max()
        # The largest average has three digits, and the others end at the same decimal.
        mean = np.mean(line["y"])
        printed.assert_rounds_to(mean, text, 3 if abs(mean) == largest else 1, 1e-6 * size)
        assert re.search(f"“{re.escape(name)}” averaged (a return of )?({text}|the same)", caption)
        if gap != "–":
            worked_out = printed.value_of(text) - printed.value_of(baseline)
            assert worked_out == printed.value_of(gap.split()[0])
        if len(runs) > 1:
            assert marks[f"{name} (95% interval)"]["x"] == line["x"]
        whole = marks.get(f"{name} (all of its steps)", line)
        assert whole["x"][-1] == min(run.steps for run in runs)
    assert last == min(run.steps for runs in groups.values() for run in runs)
    return caption, marks


def test_a_short_run_beside_its_longer_branch():
    returns = [20, 30, 40, 60, 70, 86]
    branch = PLAN.branch(4, TrainSettings(gamma=0.9))
    name = "2: γ = 0.9, from update 4 of 1"
    longer = made_up([*returns[:4], 50, 40, 300, 500], plan=branch)
    caption, marks = assert_reproducible({"1": [made_up(returns)], name: [longer]})
    assert caption == (
        "On CartPole, over the steps 100 to 600 that the runs share, “1” averaged a return of "
        f"51.0. “{name}” averaged 40.0, which is 11.0 less. "
        "Single runs cannot tell a difference from luck."
    )
    assert marks["1"]["y"] == returns
    assert marks["fork"]["x"] == [400]
    assert marks["not compared"]["x"] == [600, 800]


def test_a_branch_from_the_last_update_is_the_same_over_the_shared_steps():
    branch = made_up([1, 2, 9], plan=PLAN.branch(2, TrainSettings(gamma=0.9)))
    caption, _ = assert_reproducible({"1": [made_up([1, 2])], "2": [branch]})
    assert caption.endswith("“2” averaged the same.")


@pytest.mark.slow
def test_a_sweep_over_batch_sizes():
    comparison = sweep({"steps": 30_000}, "envs", "24,200")
    runs = [train(**plan.settings.model_dump()) for plan in comparison.plans(range(2))]
    _, marks = assert_reproducible(comparison.grouped(runs))
    line = marks["envs = 24"]
    every_step = np.arange(line["x"][0], line["x"][-1])
    own = [np.interp(every_step, run.curves["steps"], run.curves["mean_return"]) for run in runs]
    assert np.mean(line["y"]) == pytest.approx(np.mean(own[:2]), rel=0.05)
    assert np.mean(marks["envs = 200"]["y"]) == pytest.approx(np.mean(own[2:]), rel=0.05)


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 8))
def test_any_runs_can_be_reproduced_from_the_plot(seed, seeds, variants):
    rng = np.random.default_rng(seed)
    centre = rng.choice([0, 0.5, -1200])
    spread = rng.choice([0.1, 300])

    def random_run():
        returns = rng.normal(centre, spread, rng.integers(12, 40))
        returns[: rng.integers(3)] = np.nan
        return made_up(returns, every=rng.integers(50, 200))

    groups = {f"x = {i}": [random_run() for _ in range(seeds)] for i in range(variants)}
    caption, marks = assert_reproducible(groups)
    steps = marks["x = 0"]["x"]
    scores = [
        [np.interp(steps, run.curves["steps"], run.curves["mean_return"]).mean() for run in runs]
        for runs in groups.values()
    ]
    for i in range(1, variants):
        baseline = " (?:than|as) “x = 0”" if variants > 2 else ""
        verdict = f"(more|less|about the same){baseline}(.*?)"
        said = re.search(f"“x = {i}” averaged [^“]*? {verdict}\\.", caption)
        if said[1] == "about the same":
            first, own = (re.search(f"“x = {j}” averaged \\D*?({NUMBER})", caption) for j in (0, i))
            assert first[1] == own[1]
            continue
        assert (said[1] == "more") == (np.mean(scores[i]) > np.mean(scores[0]))
        if seeds > 1:
            beyond = stats.ttest_rel(scores[i], scores[0]).pvalue < 0.05
            assert said[2] == f" and {'beyond' if beyond else 'within'} seed noise"


def test_a_run_that_diverges_ends_the_comparison_and_is_named():
    steady = [made_up([1, 2, 3, 4]), made_up([2, 3, 4, 5])]
    wild = [made_up([1, 0], problem="Diverged"), made_up([1, 1, 1, 1])]
    caption, _ = assert_reproducible({"steady": steady, "wild": wild})
    assert "steps 100 to 200" in caption and caption.endswith("1 seed of “wild” diverged.")


@pytest.mark.parametrize("returns", [[], [np.nan] * 3])
def test_a_run_with_no_return_is_left_out_and_the_others_are_compared(returns):
    groups = {"a": [made_up(returns)], "b": [made_up([1, 3])], "c": [made_up([2, 6])]}
    caption, columns, _ = shown(groups)
    assert "“b” averaged a return of 2.00. “c” averaged 4.00, which is 2.00 more." in caption
    assert caption.endswith("“a” is left out, because it finished no episode.")
    assert columns["average return over steps 100 to 200"] == ("–", "2.00", "4.00")
    assert columns["difference from “b”"] == ("–", "–", "2.00")


@pytest.mark.parametrize("first", [[], [np.nan], [5]])
@pytest.mark.parametrize("seeds", [1, 3])
def test_runs_that_share_no_step_are_not_compared(first, seeds):
    second = [np.nan, 7, 8] if first == [5] else []
    caption, columns, _ = shown({"a": [made_up(first)] * seeds, "b": [made_up(second)] * seeds})
    assert caption.startswith("There is no step at which every run has a return")
    assert all(cells == ("–", "–") for title, cells in columns.items() if "average" in title)


def test_a_long_run_is_thinned_but_keeps_its_ends():
    steps, (result,) = outcomes({"long": [made_up(np.arange(5000))]})
    assert len(steps) == MOST_POINTS
    assert_allclose(result.curve[0][[0, -1]], [0, 4999])


def test_a_long_name_is_shortened_in_the_legend_only():
    name = "3: γ = 0.9, λ = 0.5, epochs = 10, learning rate = 0.003, from update 6 of 1"
    caption, columns, marks = shown({name: [made_up([1, 2])]})
    assert name in caption and columns["run"] == (name,)
    assert "3: γ = 0.9, λ = 0.5, epochs = 10, learning…" in marks


def test_the_wide_interval_of_two_seeds_does_not_stretch_the_axis():
    panel = compare.overlay({"a": [made_up([20, 100]), made_up([20, 400])]}).data.panels[0]
    assert -50 < panel.y.low < 20 and 475 < panel.y.high < 550


def test_the_page_names_a_sweep_in_symbols_and_runs_the_same_plans():
    plain = sweep({}, "gamma", "0, 0.5")
    named = compare.in_symbols(plain)
    assert list(plain.variants) == ["gamma = 0.0", "gamma = 0.5"]
    assert list(named.variants) == ["γ = 0", "γ = 0.5"]
    assert named.plans(range(2)) == plain.plans(range(2))


def test_the_interval_is_students():
    samples = [1.0, 4, 2, 8]
    assert interval(samples)[1:] == pytest.approx(
        stats.ttest_1samp(samples, 0).confidence_interval()
    )


@pytest.mark.parametrize(
    ("setting", "values", "message"),
    [
        ("gamma", "0.5, 7", "gamma must be"),
        ("seed", "1", "cannot be varied"),
        ("epochs", "1," * 9, "at most 8"),
        ("track", "oval, snake", "would change nothing on CartPole-v1"),
        ("zoo", "1", "not a setting"),
    ],
)
def test_a_bad_sweep_is_named(setting, values, message):
    with pytest.raises(ValueError, match=message):
        sweep({}, setting, values)


@pytest.mark.parametrize(
    ("gains", "said"),
    [
        (([9, 10], [19, 20], [29, 30]), "all three beat REINFORCE"),
        (([1, 10], [19, 20], [29, 30]), "only A2C and PPO beat REINFORCE"),
        (([-9, -10], [1, 20], [29, 30]), "only PPO beats REINFORCE"),
        (([1, 10], [1, 20], [1, 30]), "none beats REINFORCE"),
        (([9], [19], [29]), "One seed cannot tell"),
        (([9], [19], [np.nan]), "“PPO” is left out"),
    ],
)
def test_the_ladder_names_only_the_methods_that_are_ahead_beyond_seed_noise(gains, said):
    returns = [[0] * len(gains[0]), *gains]
    runs = [made_up([mean, mean]) for seeds in returns for mean in seeds]
    caption, _, _ = shown(compare.PRESETS["ladder"][1].grouped(runs))
    assert said in caption
