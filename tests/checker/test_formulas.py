"""The checker reads a formula from the numbers, and claims none that they do not prove."""

import json

import numpy as np
import pytest

from tests.checker.buggy import NAMES
from tests.checker.slips import RIGHT, UNLISTED, run, step_by
from tests.samples import random_rollout
from viz_core import check, gae
from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.gae_mistakes import RARER_MISTAKES, mistaken_gae

GIVEN = {"gamma": 0.99, "lambda_": 0.95}
ROLLOUT = random_rollout(2, (64, 4), 0.1)
RARER = {
    "carry-without-gamma": RIGHT.replace("g * lam", "lam"),
    "gamma-on-both-values": "r[t] + g * (nv[t] * live - v[t]) + g * lam * keep * last",
    "reward-a-step-late": RIGHT.replace("r[t]", "r[t - 1] * (t > 0)"),
    "value-inside-mask": "r[t] + (g * nv[t] - v[t]) * live + g * lam * keep * last",
    "ending-masked-twice": f"{RIGHT} * ~(terminated | truncated)[(t + 1) % len(r)]",
    "last-bootstrap-dropped": RIGHT.replace("live", "live * (t < len(r) - 1)"),
    "last-step-skipped": f"({RIGHT}) * (t < len(r) - 1)",
    "sum-starts-at-bootstrap": RIGHT.replace("last", "(last if t < len(r) - 1 else nv[t])"),
}


def columns(advantages, rollout=ROLLOUT):
    return dict(zip(NAMES, rollout, strict=True)) | {"advantage": advantages}


def assert_reproduces(report, advantages, rollout=ROLLOUT):
    again = [
        step_by(report.formula, rollout, advantages, *at) for at in np.ndindex(advantages.shape)
    ]
    assert again == pytest.approx(advantages.ravel(), rel=1e-4, abs=1e-4)


def test_right_code_has_the_textbooks_formula():
    assert check(columns(run(RIGHT, ROLLOUT, 0.99, 0.95))).as_json()["formula"] == {
        "ordinary": {"r[t]": 1, "V'[t]": 0.99, "V[t]": -1, "A[t+1]": 0.9405},
        "terminated": {"r[t]": 1, "V[t]": -1},
        "truncated": {"r[t]": 1, "V'[t]": 0.99, "V[t]": -1},
        "last": {"r[t]": 1, "V'[t]": 0.99, "V[t]": -1},
    }


def test_the_formula_stands_beside_the_right_one_with_the_differing_term_marked():
    report = check(columns(run(RARER["gamma-on-both-values"], ROLLOUT, 0.99, 0.95)), **GIVEN)
    assert str(report).splitlines()[1:5] == [
        "ordinary step:",
        "  yours  A[t] = r[t] + 0.99 V'[t] − 0.99 V[t] + 0.9405 A[t+1]",
        "  right  A[t] = r[t] + 0.99 V'[t]      − V[t] + 0.9405 A[t+1]",
        "                                  ^^^^^^^^^^^",
    ]


@pytest.mark.parametrize("line", UNLISTED)
def test_a_slip_with_no_name_gets_a_formula_that_reproduces_it(line):
    advantages = run(line, ROLLOUT, 0.99, 0.95)
    report = check(columns(advantages.astype(np.float32)), **GIVEN)
    assert report.verdict == "fault" and all(each.differs for each in report.contrasts)
    assert_reproduces(report, advantages)
    json.dumps(report.as_json(), allow_nan=False)


@pytest.mark.parametrize("name", RARER)
@pytest.mark.parametrize("settings", [GIVEN, {}])
def test_the_rarer_slips_are_named(name, settings):
    advantages = run(RARER[name], ROLLOUT, 0.99, 0.95)
    report = check(columns(advantages), **settings)
    assert report.faults == [name]
    assert_reproduces(report, advantages)


def test_a_forward_loop_is_named():
    backwards = [array[::-1] for array in ROLLOUT]
    advantages = run(RIGHT, backwards, 0.99, 0.95)[::-1]
    report = check(columns(advantages))
    assert report.faults == ["forward-loop"] and {*RARER, "forward-loop"} == set(RARER_MISTAKES)
    assert_reproduces(report, advantages)


def test_returns_given_as_advantages_have_their_own_formula():
    returns = run(RIGHT, ROLLOUT, 0.99, 0.95) + ROLLOUT[1]
    assert_reproduces(check(columns(returns)), returns)


@pytest.mark.parametrize("line", [UNLISTED[0], UNLISTED[3], UNLISTED[11]])
def test_normalising_hides_no_formula(line):
    advantages = run(line, ROLLOUT, 0.99, 0.95)
    normalised = (advantages - advantages.mean()) / advantages.std()
    report = check(columns(normalised), **GIVEN)
    assert report.formula == check(columns(advantages), **GIVEN).formula
    (finding,) = report.findings
    assert finding.yours == normalised[finding.step, finding.env]
    assert finding.unnormalised == pytest.approx(advantages[finding.step, finding.env])


def test_a_single_step_is_not_given_just_any_weights():
    rollout = random_rollout(0, (60, 1), 0)
    advantages = run(f"{RIGHT} + 0.377 * v[t] * (t == len(r) - 1)", rollout, 0.99, 0.95)
    report = check(columns(advantages, rollout), **GIVEN)
    assert (report.verdict, report.formula) == ("mismatch", None)
    assert "unexplained: 1 of 1 last step." in str(report)


def noise(seed):
    """Numbers that follow no formula, but may be whole, normalised, smooth or nearly right."""
    rng = np.random.default_rng([seed, 1])  # not the stream that makes the rollout
    shape = int(rng.integers(8, 120)), int(rng.choice([1, 1, 3]))
    rewards, *others = random_rollout(seed, shape, rng.choice([0, 0.05, 0.3]))
    rollout = [rewards, np.ones(shape), (rewards > 1.3) * 1.0][seed % 3], *others
    numbers = rng.normal(0, 1, shape)
    numbers = [
        numbers * 10.0 ** rng.integers(-1, 3),
        (numbers - numbers.mean()) / numbers.std(),
        numbers.cumsum(0),
        np.round(10 * numbers),
        run(RIGHT, rollout, 0.99, 0.95) + 0.1 * numbers,
    ][seed % 5]
    decimals = rng.choice([3, 6, 17])
    made = columns(numbers, rollout)
    made = {name: it if it.dtype == bool else it.round(decimals) for name, it in made.items()}
    if rng.random() < 0.3:
        del made["next_value"]
    if rng.random() < 0.3:
        made["done"] = made.pop("terminated") | made.pop("truncated")
    if rng.random() < 0.2:
        made["return"] = made.pop("advantage")
    return made, GIVEN if rng.random() < 0.5 else {}


@pytest.mark.slow
def test_a_thousand_files_of_noise_get_no_formula():
    for seed in range(1000):
        made, settings = noise(seed)
        report = check(made, **settings)
        assert (report.verdict, report.formula) == ("mismatch", None), (seed, str(report))


def test_an_inverted_mask_is_not_put_down_to_other_settings():
    report = check(columns(run(RIGHT.replace("live", "(1 - live)"), ROLLOUT, 0.99, 0.95)), **GIVEN)
    (finding,) = report.findings
    assert finding.does == "leaves out V'[t] at each ordinary step"


def test_the_right_formula_is_the_real_gae():
    real = gae(*ROLLOUT, **GIVEN).advantages
    assert mistaken_gae(Rollout(*ROLLOUT), [], 0.99, 0.95) == pytest.approx(real)


@pytest.mark.parametrize("settings", [GIVEN, {}])
@pytest.mark.parametrize("rewards", [ROLLOUT[0], np.ones_like(ROLLOUT[0])])
@pytest.mark.parametrize(
    ("line", "does", "hint"),
    [
        (
            RIGHT.replace("live", "(1 - live)").replace("keep", "(1 - keep)"),
            "leaves out V'[t] and A[t+1]",
            "wrong way round",
        ),
        (UNLISTED[10], "multiplies the whole TD error by 0.05", "no factor"),
        (UNLISTED[2], "multiplies the whole TD error by −1", "no factor"),
        ("0 * r[t]", "gives 0", "bounds of your loop"),
        ("r[t]", "leaves out V'[t], V[t] and A[t+1]", "Look at"),
    ],
)
def test_a_gross_slip_is_not_explained_by_an_absurd_gamma(line, does, hint, rewards, settings):
    rollout = rewards, *ROLLOUT[1:]
    report = check(columns(run(line, rollout, 0.99, 0.95), rollout), **settings)
    (finding,) = report.findings
    assert finding.does == f"{does} at each ordinary step" and hint in finding.fix
    assert finding.right == pytest.approx(
        run(RIGHT, rollout, 0.99, 0.95)[finding.step, finding.env]
    )


def test_the_step_befores_recursion_is_no_formula_for_an_ending():
    rollout = random_rollout(0, (300, 1), 0.1)
    made = columns(
        run(RIGHT.replace("* live ", "").replace("keep * ", ""), rollout, 0.99, 0.95), rollout
    )
    del made["next_value"]
    report = check(made, **GIVEN)
    assert report.verdict == "mismatch" and "no next_value" in str(report)


def test_a_low_gamma_is_still_another_gamma():
    assert check(columns(run(RIGHT, ROLLOUT, 0.3, 0.95)), **GIVEN).faults == ["different-gamma"]
