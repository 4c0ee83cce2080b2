"""Every layout, precision and convention at once."""

import numpy as np
import pytest

from tests.checker import dumping
from tests.checker.buggy import GAE_BUGS, with_advantages
from viz_core import check


@pytest.mark.slow
def test_a_thousand_right_rollouts_draw_no_accusation():
    accused = {}
    for seed in range(1000):
        way = dumping.habits(seed)
        rollout = dumping.collect(way)
        dump = dumping.dumped(rollout, dumping.right_advantages(rollout, way), way)
        report = check(dump, **({"gamma": way.gamma, "lambda_": way.lam} if way.given else {}))
        if report.verdict != "match":
            accused[seed] = report.headline
    assert accused == {}


@pytest.mark.parametrize("layout", dumping.LAYOUTS)
@pytest.mark.slow
def test_planted_faults_are_named_in_each_layout(layout):
    for seed, bug in enumerate(GAE_BUGS):
        way = dumping.habits(seed)
        vars(way).update(layout=layout, precision="float32", results="advantages")
        vars(way).update(flags="two", next_values="own")
        rollout = dumping.collect(way, endings=0.25)
        advantages = with_advantages(rollout, 0.9, 0.8, [bug])["advantage"]
        assert not np.allclose(advantages, with_advantages(rollout, 0.9, 0.8)["advantage"])
        report = check(dumping.dumped(rollout, advantages, way), gamma=0.9, lambda_=0.8)
        assert [bug] in [report.faults, *report.alternatives], (seed, str(report))


@pytest.mark.parametrize("flags", [each for each in dumping.FLAGS if each not in ("two", "none")])
@pytest.mark.parametrize("layout", ["time first", "batch first"])
@pytest.mark.slow
def test_planted_faults_are_named_with_each_kind_of_flag(flags, layout):
    bugs = ["trace-not-cut", "no-episode-cut", "delta-without-gamma"]
    bugs += ["truncation-as-termination"] if flags == "bad masks" else []
    for seed, bug in enumerate(bugs, 1):
        way = dumping.habits(seed)
        vars(way).update(layout=layout, precision="float32", results="returns")
        vars(way).update(flags=flags, next_values="one more")
        rollout = dumping.collect(way, endings=0.25)
        assert rollout[3][:-1].any(), "a trace that is not cut shows after a termination"
        if flags in ("done", "masks"):  # code that has one flag drops every ending's bootstrap
            rollout = *rollout[:3], rollout[3] | rollout[4], np.zeros_like(rollout[4])
        advantages = with_advantages(rollout, 0.9, 0.8, [bug])["advantage"]
        report = check(dumping.dumped(rollout, advantages, way), gamma=0.9, lambda_=0.8)
        assert [bug] in [report.faults, *report.alternatives], (seed, str(report))
