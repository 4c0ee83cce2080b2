"""The charts of real learning, walked at random and extreme settings."""

import re
from fractions import Fraction
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from tests.lessons import one_learner, printed
from tests.lessons.charts import claimed, label, marks, named
from tests.lessons.printed import NUMBER, assert_rounds_to, numbers_in
from tests.lessons.walk import View, walk
from tests.samples import parsed
from viz_core.algorithms.nstep import Step
from viz_core.lessons import slow
from viz_core.lessons.clip import epochs, loss, penalty
from viz_core.lessons.nstep import q_learning, random_walk, which_n

pytestmark = pytest.mark.slow

# Epoch by epoch.


def points(frame, panel):
    """The ratios and heights of the samples."""
    good, bad = frame.show["marks"][panel][:2]
    return np.append(good.x, bad.x), np.append(good.y, bad.y)


def epochs_claims(settings, figure):
    for frame in figure.frames:
        ratios = [points(frame, panel)[0] for panel in range(3)]
        outside = sum(abs(ratio - 1) > settings.epsilon for ratio in ratios[0])
        conditions = {
            "exactly 1": np.allclose(ratios, 1, atol=1e-6, rtol=0)
            and set(frame.values.values()) == {"0"},
            "moved apart": all(np.ptp(each) > 0 for each in ratios) and outside == 0,
            f", {outside} of {len(ratios[0])} ratios are outside": outside > 1,
            f", 1 of {len(ratios[0])} ratios is outside": outside == 1,
        }
        claimed(frame, conditions)
        for panel, each in enumerate(ratios):
            least, most = numbers_in(label(figure, frame, panel, "ρ from"))
            assert_rounds_to(each.min(), least, dust=epochs.SMALLEST)
            assert_rounds_to(each.max(), most)
    last = figure.frames[-1]
    kls = "{clip} with the clip, {unclipped} with no constraint and {penalty} with the penalty."
    assert last.caption.endswith(kls.format_map(last.values))


def epochs_twins(figure, frame):
    for panel, slot in enumerate(epochs.TITLES):
        assert label(figure, frame, panel, "KL") == f"KL {frame.values[slot]}"
    return {}


def epochs_rerun(settings, figure, names):
    advantages = points(figure.frames[0], 0)[1]
    for frame in figure.frames:
        for panel, slot in enumerate(epochs.TITLES):
            ratios, heights = points(frame, panel)
            kl = names["sampled_kl"](np.log(ratios))
            assert_rounds_to(kl.mean(), frame.values[slot].removeprefix("over "), dust=1e-12)
            terms = names["clip_terms"](ratios, advantages, settings.epsilon)
            penalised = names["penalty_objective"](ratios, advantages, kl, settings.beta)
            assert_allclose(
                heights, (terms.objective, terms.unclipped, penalised)[panel], 1e-5, 1e-5
            )


# The total loss.


def loss_claims(settings, figure):
    first = figure.frames[0]
    start = np.array([bar.y[0] for bar in marks(figure, first, 0, "bars")])
    assert "the actor's term is 0" in first.caption and first.values["actor"] == "0"
    for frame in figure.frames[1:]:
        bars = marks(figure, frame, 0, "bars")
        assert [bar.name for bar in bars] == ["actor", "critic", "entropy", "total"]
        *moved, change = np.array([bar.y[0] for bar in bars]) - start
        was = first.values["total"]
        now = frame.values["total"]
        conditions = {
            f"risen from {was} to {now};": change > 0 and was != now,
            f"fallen from {was} to {now};": change < 0 and was != now,
            f"is {now}, as at the start": was == now,
        }
        claimed(frame, conditions)
        assert f"the {bars[np.abs(moved).argmax()].name} term has moved most" in frame.caption


def loss_twins(figure, frame):
    (whole,) = marks(figure, frame, 0, "reading")
    assert printed.assert_sentence(whole.name)
    return dict.fromkeys(frame.values, whole.name)


def loss_rerun(settings, figure, names):
    for frame in figure.frames:
        shown = {slot: parsed(text) for slot, text in frame.values.items()}
        total = names["total_loss"](
            -shown["actor"], shown["error"], shown["entropy"], settings.c1, settings.c2
        )
        assert_rounds_to(total, frame.values["total"], dust=1e-12)


# The KL penalty.


def betas(frame):
    return [Fraction(frame.values[slot].replace(",", "")) for slot in ("beta", "next")]


def penalty_claims(settings, figure):
    low = settings.kl_target / 1.5
    high = settings.kl_target * 1.5
    for frame in figure.frames:
        kl = named(figure, frame, 0, "KL at").y[0]
        beta, following = betas(frame)
        assert beta == named(figure, frame, 1, "β at this").y[0]
        _, said, *limits = map(parsed, numbers_in(frame.caption))
        conditions = {
            "above the upper": kl > high and said > limits[0],
            "below the lower": kl < low and said < limits[0],
            "between": low <= kl <= high and limits[0] <= said <= limits[-1],
            "rises": following == 2 * beta,
            "falls": following == beta / 2,
            "stays": following == beta,
            "floor": following == beta == Fraction(1, 1024),
            "ceiling": following == beta == 1024,
        }
        claimed(frame, conditions)


def penalty_twins(figure, frame):
    assert label(figure, frame, 1, "β") == f"β {frame.values['beta']} → {frame.values['next']}"
    return {"kl": label(figure, frame, 0, "KL")}


def penalty_rerun(settings, figure, names):
    for frame in figure.frames:
        beta, following = betas(frame)
        kl = named(figure, frame, 0, "KL at").y[0]
        assert names["adapt_beta"](float(beta), kl, settings.kl_target) == following
        curve = named(figure, frame, 2, "penalty")
        each = curve.x - 1 - np.log(curve.x)
        assert_allclose(curve.y, names["penalty_objective"](curve.x, 1, each, float(beta)))


# Which n?

RESULTS = {}
"""The pieces' results for the figure that was built last."""


def gathered(view):
    def run(_, pieces):
        RESULTS["last"] = [piece() for piece in pieces]
        return RESULTS["last"]

    def build(settings):
        with slow.run_by(run):
            return view(settings)

    return build


def clearly_above(these, those):
    return these.mean() > those.mean() and stats.ttest_rel(these, those).pvalue < 0.05


def walk_claims(settings, figure):
    runs = np.concatenate(RESULTS["last"])
    errors = [runs[:, i, runs[:, i].mean(0).argmin()] for i in range(len(random_walk.NS))]
    winner = np.argmin(np.mean(errors, axis=1))
    for i, frame in enumerate(figure.frames):
        assert_rounds_to(errors[i].mean(), frame.values["error"])
        assert frame.values["error"] in numbers_in(frame.caption)
        assert errors[i].mean() > figure.data.panels[0].y.low
        differs = frame.values["error"] != figure.frames[winner].values["error"]
        worse = differs and clearly_above(errors[i], errors[winner])
        conditions = {
            "least of all": i == winner and 0 < i < len(errors) - 1,
            f"about the same as at n = {random_walk.NS[winner]}:": not worse,
            f"more than at n = {random_walk.NS[winner]}:": worse,
            "too few states": i < winner,
            "longer returns": i > winner,
        }
        claimed(frame, conditions)


def walk_twins(figure, frame):
    return dict.fromkeys(("n", "error", "alpha"), label(figure, frame, 0, "n ="))


def walk_rerun(settings, figure, names):
    def by_the_listing(rewards, terminated, truncated, n, gamma):
        queue = names["NStepQueue"](n, gamma)
        steps = (
            Step(0, 0, r, 0, end, end)
            for r, end in zip(rewards[:, 0], terminated[:, 0], strict=True)
        )
        merged = [each for step in steps for each in queue.push(step)]
        returns = np.array([[m.total] for m in merged])
        return SimpleNamespace(returns=returns, steps=np.array([[m.k] for m in merged]))

    with patch.object(random_walk, "nstep_returns", by_the_listing):
        assert_allclose(random_walk.errors(settings.seed, range(1))[0], RESULTS["last"][0][0])


def replay_claims(settings, figure):
    averages = np.concatenate(RESULTS["last"])[: settings.seeds].mean(-1)
    caption = figure.frames[-1].caption
    assert caption.startswith(f"Over {settings.seeds} seeds")
    for task, sentence in enumerate(caption.split(". ")):
        scores = dict(zip(q_learning.NS, averages[:, task].T, strict=True))
        best = max(scores.values(), key=np.mean)
        leaders = [n for n, own in scores.items() if not clearly_above(best, own)]
        said = [int(n) for n in re.findall(r"n = (\d+)", sentence)]
        conditions = {
            "no n is ahead": len(leaders) == 3,
            "scored best": said == leaders and len(leaders) == 1,
            "share the lead": said == leaders and len(leaders) == 2,
            "carries a rare reward": task == 0 and 1 not in leaders,
            "stray actions": task == 1 and 10 not in leaders,
        }
        claimed(SimpleNamespace(caption=sentence), conditions)
    for i, frame in enumerate(figure.frames):
        for task, slot in enumerate(("sparse", "dense")):
            percent = float(re.search(NUMBER, frame.values[slot])[0])
            assert abs(percent - 100 * averages[:, task, i].mean()) <= 0.5 + 1e-6
    for frame in figure.frames[:-1]:
        shown = " ".join(frame.values[slot] for slot in ("n", "sparse", "dense"))
        assert numbers_in(frame.caption) == numbers_in(shown)


def replay_twins(figure, frame):
    for panel, slot in enumerate(("sparse", "dense")):
        assert label(figure, frame, panel, "n =").endswith(f" {frame.values[slot]}")
    return {"n": label(figure, frame, 0, "n =")}


def replay_rerun(settings, figure, names):
    plain = one_learner.scores(settings.seed, settings.noise, names["NStepQueue"])
    assert_allclose(plain, RESULTS["last"][0][0])


VIEWS = {
    "epochs": View(
        epochs.EpochSettings, epochs.three_ways, epochs_claims, epochs_twins, epochs_rerun, tries=20
    ),
    "loss": View(loss.LossSettings, loss.parts, loss_claims, loss_twins, loss_rerun, ["loss"]),
    "penalty": View(
        penalty.PenaltySettings,
        penalty.iterations,
        penalty_claims,
        penalty_twins,
        penalty_rerun,
        tries=8,
    ),
    "walk": View(
        which_n.WalkSettings,
        gathered(which_n.prediction),
        walk_claims,
        walk_twins,
        walk_rerun,
        drawn_from={"repetitions": st.sampled_from([10, 20])},
        tries=10,
    ),
    "replay": View(
        which_n.ReplaySettings,
        gathered(which_n.control),
        replay_claims,
        replay_twins,
        replay_rerun,
        drawn_from={"seeds": st.integers(3, 6)},
        tries=10,
    ),
}


@pytest.mark.parametrize("name", VIEWS)
def test_every_number_and_claim_holds_at_any_setting(name):
    walk(VIEWS[name])


def test_beta_lights_only_itself():
    lit = printed.lit_by(penalty.iterations(penalty.PenaltySettings()))
    assert {name for name in lit["beta"] if "→" not in name} == {"beta", "β at this update"}
    assert lit["penalised"] == {"penalty"}
