"""A file may carry its own gamma, lambda and n, and the probe does."""

import numpy as np
import pytest

from tests.checker.buggy import student_nstep, with_advantages
from tests.samples import random_rollout
from viz_core import check
from viz_core.checker.probe import as_csv, blank_csv, probe
from viz_core.checker.read.reading import read

PROBE = tuple(probe().values())
NO_GAMMA = ["delta-without-gamma"]


def filled_in(gamma, lam, bugs=()):
    header, *rows = blank_csv().splitlines()
    advantages = with_advantages(PROBE, gamma, lam, bugs)["advantage"]
    return "\n".join([header, *map("{}{}".format, rows, advantages)]).encode()


def test_the_probes_settings_count_as_given():
    assert read(blank_csv().encode()).settings == {"gamma": 0.9, "lambda": 0.8}
    assert check(filled_in(0.9, 0.8)).verdict == "match"
    assert check(filled_in(0.9, 0.8, NO_GAMMA)).faults == NO_GAMMA
    assert check(filled_in(0.9, 0.5)).faults == ["different-lambda"]


def test_the_callers_settings_win_and_that_is_said():
    report = check(filled_in(0.99, 0.8), gamma=0.99, lambda_=0.8)
    assert report.verdict == "match"
    assert [note for note in report.notes if "You gave" in note] == [
        "You gave gamma 0.99, which is used in place of the file's 0.9."
    ]


@pytest.mark.parametrize(("gamma", "lam"), [(0.9, 0.8), (0.99, 0.95), (0.99, 0.97)])
def test_the_probe_is_known_without_its_settings(gamma, lam):
    report = check(with_advantages(PROBE, gamma, lam, NO_GAMMA))
    assert (report.faults, report.settings) == (NO_GAMMA, {"gamma": gamma, "lambda": lam})
    assert "with gamma 1 and lambda" in report.headline


@pytest.mark.parametrize(("gamma", "lam"), [(0.99, 0.95), (1, 0.95), (1, 1), (0.5, 0)])
def test_the_probe_may_be_run_with_other_settings(gamma, lam):
    columns = with_advantages(PROBE, gamma, lam)
    assert check(columns).verdict == check(columns, gamma=gamma, lambda_=lam).verdict == "match"


def test_gamma_1_on_the_probe_is_believed_if_it_is_given():
    assert check(with_advantages(PROBE, 1, 0.72), gamma=1).verdict == "match"


@pytest.mark.parametrize("names", [("gamma", "gae_lambda"), ("γ", "λ"), ("discount_factor", "lam")])
def test_single_numbers_among_arrays(names):
    settings = dict(zip(names, np.float32([0.99, 0.95]), strict=True))
    columns = with_advantages(random_rollout(0), 0.99, 0.95, NO_GAMMA) | settings
    assert read(columns).settings == {"gamma": 0.99, "lambda": 0.95}
    assert check(columns).faults == NO_GAMMA


def test_n_is_a_setting_only_beside_tuples():
    columns = probe() | {"n": np.full(14, 4)}
    assert read(columns).settings == {}
    columns["nstep_return"] = student_nstep(PROBE[0], *PROBE[3:], 3, 0.9)[0]
    assert check(as_csv(columns).encode()).faults == ["different-n"]


@pytest.mark.parametrize(
    ("cells", "settings"),
    [
        (["0.9", *[""] * 13], {"gamma": 0.9}),
        (["0.9", *["0.5"] * 13], {}),
        (["2.2"] * 14, {}),
        (["high"] * 14, {}),
        (['"1,234"'] * 14, {}),
        ([""] * 14, {}),
    ],
)
def test_a_column_that_is_no_setting_is_left_aside(cells, settings):
    rows = as_csv(with_advantages(PROBE)).splitlines()
    recording = read("\n".join(map("{},{}".format, rows, ["gamma", *cells])).encode())
    assert recording.settings == settings
    assert ("'gamma' is left aside" in " ".join(recording.notes)) == (not settings)
