"""The charts that need no training, walked at random and extreme settings."""

import re
from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

from tests.lessons import printed
from tests.lessons.charts import claimed, label, marks, named
from tests.lessons.printed import NUMBER, assert_rounds_to, numbers_in
from tests.lessons.walk import View, walk
from tests.samples import parsed
from viz_core.algorithms.importance import FUNCTIONS, Gaussian
from viz_core.lessons.clip import objective as clip
from viz_core.lessons.clip import surfaces
from viz_core.lessons.gae import bias_variance, normalising
from viz_core.lessons.gae import estimate_errors as experiment
from viz_core.lessons.importance import derivation, surrogate
from viz_core.lessons.importance import sampling as importance
from viz_core.lessons.registry import lessons

# The clip, checked in exact fractions.


def exact_objective(ratio, advantage, epsilon):
    return min(ratio * advantage, min(max(ratio, 1 - epsilon), 1 + epsilon) * advantage)


def exact_slopes(ratio, advantage, epsilon):
    """To the left and to the right. Nothing lies to the left of 0."""
    step = Fraction(1, 10**8)
    below, at, above = (exact_objective(ratio + h, advantage, epsilon) for h in (-step, 0, step))
    return (at - below if ratio else above - at) / step, (above - at) / step


def clip_claims(settings, figure):
    epsilon, size = Fraction(str(settings.epsilon)), Fraction(str(settings.advantage))
    best_on_the_edge = all(
        exact_objective(Fraction(tenths, 10), sign * size, epsilon)
        <= exact_objective(1 + sign * epsilon, sign * size, epsilon)
        for sign in (1, -1)
        for tenths in range(21)
    )
    for i, frame in enumerate(figure.frames):
        ratio = Fraction(frame.values["ratio"])
        slopes = [exact_slopes(ratio, advantage, epsilon) for advantage in (size, -size)]
        for side, (left, right) in enumerate(slopes):
            said = numbers_in(marks(figure, frame, side, "note")[0].name)
            for slope, text in zip([left] if left == right else [left, right], said, strict=True):
                assert_rounds_to(slope, text)
        full, full_bad, flat = (size, size), (-size, -size), (0, 0)
        conditions = {
            "Below the band": ratio < 1 - epsilon and slopes == [full, flat],
            "lower edge": ratio == 1 - epsilon and slopes == [full, (0, -size)],
            "Inside the band": abs(ratio - 1) <= epsilon and slopes == [full, full_bad],
            "upper edge": ratio == 1 + epsilon and slopes == [(size, 0), full_bad],
            "With ε = 0": epsilon == 0 and slopes == [(size, 0), (0, -size)],
            "Above the band": ratio > 1 + epsilon and slopes == [flat, full_bad],
            "from ρ = 1": ratio == 1,
            "bad action go flat": exact_slopes(0, -size, epsilon) == flat,
            "no action gains by leaving the band": best_on_the_edge,
        }
        claimed(frame, conditions)
        probabilities = ["40", str(40 * ratio)]
        assert numbers_in(named(figure, frame, 0, "ρ =").name)[1:] == probabilities
        assert ratio == 1 or numbers_in(frame.caption)[1:3] == probabilities
        chapter = [name for start, name in figure.chapters if start <= i][-1]
        assert (chapter == "inside") == (abs(ratio - 1) <= epsilon)
    assert all(start < len(figure.frames) for start, _ in figure.chapters)


def clip_twins(figure, frame):
    twins = {"ratio": named(figure, frame, 0, "ρ =").name}
    for side, panel in enumerate(figure.data.panels):
        twins[f"a{side}"] = panel.title
        for slot, start in (("u", "unclipped"), ("c", "clipped"), ("o", "objective")):
            twins[f"{slot}{side}"] = label(figure, frame, side, start)
    return twins


def clip_rerun(settings, figure, names):
    for frame in figure.frames:
        for side in "01":
            ratio, advantage = parsed(frame.values["ratio"]), parsed(frame.values[f"a{side}"])
            terms = names["clip_terms"](np.array(ratio), advantage, settings.epsilon)
            for slot, value in zip("uco", terms, strict=True):
                assert_rounds_to(value, frame.values[slot + side])


def surface_claims(settings, figure):
    epsilon, by_ratio = Fraction(str(settings.epsilon)), settings.over == "ratio"
    folds = []
    for trace, sign in zip(figure.data["figure"]["data"], (1, -1), strict=True):
        xs, ys = ([Fraction(f"{value:.10f}") for value in trace[axis]] for axis in "xy")
        expected, folded = [], False
        for y in ys:
            for x in xs:
                ratio, advantage, per_x = (x, y, 1) if by_ratio else (x / y, sign, 1 / y)
                past_the_fold = sign * (ratio - 1) > epsilon
                folded |= past_the_fold
                if settings.height == "gradient":
                    expected.append(0 if past_the_fold else advantage * per_x)
                else:
                    expected.append(exact_objective(ratio, advantage, epsilon))
        assert_allclose(trace["z"].ravel(), np.array(expected, float), atol=1e-9)
        folds.append(folded)
    conditions = {
        "With ε = 1": epsilon == 1 and not any(folds),
        "With ε = 0": epsilon == 0,
        "wedge": epsilon > 0 and folds[0],
        "the fold stays": all(folds),
        "past the fold": folds[0],
    }
    claimed(figure.frames[0], conditions)
    assert ("off the chart" in figure.frames[0].caption) == (folds == [True, False])


# Importance sampling, checked by quadrature.

F = {"line": lambda x: x, "square": lambda x: x**2, "tail": lambda x: 1.0 * (x > 3)}


def samples_of(settings):
    """p and q, and the samples of each."""
    p, q = (
        stats.norm(settings.p_mean, settings.p_spread),
        stats.norm(settings.q_mean, settings.q_spread),
    )
    noise = np.random.default_rng(settings.seed).normal(size=(2, importance.SAMPLES))
    return p, q, p.mean() + p.std() * noise[0], q.mean() + q.std() * noise[1]


def log_integral(log_integrand, start):
    """By the midpoint rule, on a grid that reaches far out on both sides of `start`."""
    edges = np.sinh(np.linspace(-14, 14, 80_001)) / 10 + start
    with np.errstate(divide="ignore"):
        logs = log_integrand((edges[1:] + edges[:-1]) / 2)
    return special.logsumexp(logs, b=np.diff(edges))


def variance_by_quadrature(f, p, q):
    def log_f(x):
        return np.log(np.abs(f(x)))

    log_square = log_integral(lambda x: 2 * log_f(x) + 2 * p.logpdf(x) - q.logpdf(x), 3)
    mean = p.mean() if f is F["line"] else np.exp(log_integral(lambda x: log_f(x) + p.logpdf(x), 3))
    with np.errstate(over="ignore"):
        return mean, np.exp(log_square) - mean**2


def importance_claims(settings, figure):
    p, q, own, x = samples_of(settings)
    f = F[settings.f]
    weights = np.exp(p.logpdf(x) - q.logpdf(x))
    terms = weights * f(x)
    truth, plain = variance_by_quadrature(f, p, p)
    weighted = variance_by_quadrature(f, p, q)[1]
    too_thin = q.var() <= p.var() / 2

    last = figure.frames[-1]
    assert parsed(last.values["truth"]) == pytest.approx(truth, rel=0.01, abs=0)
    floor = figure.data.panels[2].y.low
    levels = [mark for mark in marks(figure, last, 2, "line") if mark.name.endswith("exact")]
    assert levels[0].y and all(floor < height for level in levels for height in level.y)
    exact = []
    for name, variance in (("fresh", plain), ("weighted", weighted)):
        exact.append(label(figure, last, 2, f"{name}, long run").partition("run ")[2])
        assert parsed(exact[-1].replace("∞", "inf")) == pytest.approx(variance, rel=0.01, abs=0)

    warned = ["cannot be trusted" in frame.caption for frame in figure.frames]
    assert np.count_nonzero(np.diff([False, *warned, False])) <= 2, "the warning comes and goes"
    for frame in figure.frames:
        n = int(parsed(frame.values["n"]))
        assert 1 <= parsed(frame.values["ess"]) <= n
        if f"Sample {n} is" in frame.caption:
            _, place, *counts = numbers_in(frame.caption)
            of_p, of_q = (named(figure, frame, 0, f"{each} at this").y[0] for each in "pq")
            assert (of_p, of_q) == pytest.approx((p.pdf(x[n - 1]), q.pdf(x[n - 1])))
            assert_rounds_to(x[n - 1], place)
            assert_rounds_to(of_p, frame.values["p"])
            assert_rounds_to(of_q, frame.values["q"])
            if n > 1:
                assert_rounds_to(weights[n - 1], numbers_in(label(figure, frame, 0, "p / q"))[0])
                assert_rounds_to(weights[n - 1], counts[0] if counts else "1")
            if frame.formula == "product":
                assert_rounds_to(terms[n - 1], frame.values["product"])
            assert not marks(figure, frame, 2, "reading")
            continue
        sampled = terms[:n].var(ddof=1)
        fresh = f(own[:n]).var(ddof=1)
        conditions = {
            "no action above 3": settings.f == "tail" and x[:n].max() <= 3,
            "every weight is 1": np.allclose(weights, 1, rtol=1e-9),
            "it is infinite": too_thin,
            "too large to compute": not too_thin and np.isinf(weighted),
            "have not come yet": not too_thin and sampled < weighted / 90,
            "about the same": weighted == pytest.approx(plain, rel=0.006, abs=0),
            "old policy helps": weighted < plain,
            "it looks smaller": sampled < fresh and weighted > plain,
            "it looks larger": sampled > fresh and weighted < plain,
            "effective samples": f"about {frame.values['ess']} of equal" in frame.caption,
            "uneven weights": weighted > plain and np.ptp(np.log(weights + 1e-300)) > 0,
        }
        claimed(frame, conditions)
        assert not re.search(r"it is 0[.:](?!\d)", frame.caption)
        if looks := re.search(f"weighted variance looks like ({NUMBER})", frame.caption):
            assert parsed(looks[1]) == pytest.approx(sampled, rel=0.01, abs=1e-300)
            assert looks[1] in numbers_in(label(figure, frame, 2, "weighted so far"))
        if times := re.search(f"({NUMBER}) times (smaller|larger)", frame.caption):
            assert "long run" in frame.caption
            assert "So far" in frame.caption or (sampled - fresh) * np.sign(weighted - plain) >= 0
            small, large = sorted(exact, key=parsed)
            assert printed.assert_sentence(f"{large} / {small} = {times[1]}")


def importance_twins(figure, frame):
    if frame.formula == "heights":
        return {each: named(figure, frame, 0, f"{each} at this").y[0] for each in "pq"}
    if frame.formula in ("weight", "product"):
        return {"w": label(figure, frame, 0, "p / q")}
    twins = {
        "truth": named(figure, frame, 1, "true mean").name,
        "plain": label(figure, frame, 1, "fresh"),
        "estimate": label(figure, frame, 1, "weighted"),
    }
    if frame.formula == "effective":
        twins |= dict.fromkeys(("ess", "n"), label(figure, frame, 0, "effective"))
    return twins


def importance_rerun(settings, figure, names):
    p, q = (
        Gaussian(settings.p_mean, settings.p_spread),
        Gaussian(settings.q_mean, settings.q_spread),
    )
    *_, own, other = samples_of(settings)
    plain = names["reweight"](own, p, p, FUNCTIONS[settings.f])
    weighted = names["reweight"](other, p, q, FUNCTIONS[settings.f])
    for n, frame in zip(importance.COUNTS, figure.frames, strict=True):
        assert_rounds_to(plain.estimates[n - 1], frame.values["plain"])
        assert_rounds_to(weighted.estimates[n - 1], frame.values["estimate"])
        assert_rounds_to(weighted.ess[n - 1], frame.values["ess"])


# From there to PPO, checked by finite differences.


def derivation_claims(settings, figure):
    def gains_at(move):
        return surrogate.gains(*(surrogate.solved(theta, settings.top) for theta in (0, move)))

    sides = (gains_at(settings.move + h) for h in (1e-5, -1e-5))
    true, promised = np.subtract(*sides) / 2e-5
    for frame in figure.frames[:3]:
        assert frame.values["value"] == frame.values["truth"]
        assert_rounds_to(true, frame.values["truth"], dust=1e-8)
    for before, frame in zip(figure.frames[2:4], figure.frames[3:5], strict=True):
        was, now = before.values["value"], frame.values["value"]
        conditions = {
            "changes nothing": settings.move == 0 and was == now,
            "too small to show": was == now,
            f"turns {was} into {now}.": was != now,
        }
        claimed(frame, conditions)
    assert_rounds_to(promised, figure.frames[5].values["value"], dust=1e-8)
    for gain, start in zip(gains_at(settings.move), ("true", "the surrogate"), strict=True):
        assert_rounds_to(gain, numbers_in(label(figure, figure.frames[5], 1, start))[0], dust=1e-12)
    gain, promise = gains_at(3)
    last = figure.frames[-1]
    claimed(last, {"forgives": 0 < promise < gain, "really falls": gain < 0 < promise})
    assert ("really falls" in last.caption) == (settings.top == "icy")
    if settings.top == "icy":
        for number, text in zip((3, promise, -gain), numbers_in(last.caption), strict=True):
            assert_rounds_to(number, text)


def test_the_course_opens_on_a_move_that_helps():
    view = lessons()["importance"].views["derivation"]
    figure = view.figure(view.settings.checked(view.first_look))
    assert named(figure, figure.frames[0], 1, "true, here").y[0] > 0
    assert "really falls" in figure.frames[-1].caption


def derivation_twins(figure, frame):
    return {"value": label(figure, frame, 0, "formula"), "truth": label(figure, frame, 0, "true")}


def derivation_rerun(settings, figure, names):
    old, new = (surrogate.solved(theta, settings.top) for theta in (0, settings.move))
    steps = names["gradients"](old, new)
    for frame, row in zip(figure.frames, (0, 1, 1, 2, 3, 3, 3), strict=True):
        assert_rounds_to(steps[row], frame.values["value"])


# Bias and variance.


def trade_claims(settings, figure):
    bias, variance, error = (mark.y for mark in figure.data.panels[0].marks[:3])
    best = error.argmin()
    is_flat = error.max() <= 1.01 * error.min()
    for i, frame in enumerate(figure.frames):
        assert printed.assert_sentence(label(figure, frame, 0, "λ"))
        more_bias, more_variance = bias[i] - bias[best], variance[i] - variance[best]
        conditions = {
            "no later step is summed": settings.gamma == 0
            and np.ptp(error) < 1e-12
            and not bias.any(),
            "by the reward's noise": error[i] == pytest.approx(settings.noise**2, rel=0.05) != 0,
            "by nothing else": settings.noise == 0 == error[i],
            "as at any λ": is_flat,
            "beside the first reward's noise": error[0] < 1.1 * settings.noise**2,
            "at its least": i == best,
            "within 1%": error[i] <= 1.01 * error[best],
            "perfect critic": not bias.any() and i > best and variance[i] > variance[i - 1],
            "mostly bias": more_bias > more_variance,
            "lowered the variance": variance[i] < variance[i - 1] and settings.critic_error > 0,
            "alone, at λ = 0": frame.values["lambda"] == "0",
            "mostly variance": more_variance >= more_bias,
            "trusts the critic too much": i < best and settings.critic_error > 0,
            "too many steps": i > best and settings.gamma > 0,
            "TD error alone did best": best == 0 and not is_flat,
            "A blend": 0 < best < len(error) - 1 and f"λ = {best / 20:g}, did" in frame.caption,
        }
        claimed(frame, conditions)
        bars = named(figure, frame, 1, "share")
        assert bars.y.sum() == pytest.approx(1)
        spread = np.sqrt(np.cov(bars.x, aweights=bars.y, ddof=0))
        (said,) = numbers_in(label(figure, frame, 1, "variance of this one"))
        assert np.sqrt(parsed(said)) == pytest.approx(spread, abs=bars.x[1] - bars.x[0])
    marked = [mark.x[0] for mark in marks(figure, figure.frames[0], 0, "moment")]
    assert marked == ([] if is_flat else [experiment.LAMBDAS[best]])
    assert bias[-1] == 0
    assert figure.frames[best].name == "least error"


def trade_twins(figure, frame):
    return dict.fromkeys(("lambda", "error", "bias", "variance"), label(figure, frame, 0, "λ"))


def trade_rerun(settings, figure, names):
    with patch.object(experiment, "estimate", names["estimate"]):
        again = experiment.measure(
            settings.gamma, settings.critic_error, settings.noise, settings.seed
        )
    for i, frame in enumerate(figure.frames):
        assert_rounds_to(again.bias_squared[i], frame.values["bias"], dust=1e-20)
        assert_rounds_to(again.variance[i], frame.values["variance"], dust=1e-20)


# Normalising.


def normalising_claims(settings, figure):
    raw, shifted, scaled = (frame.show["marks"][0][0].y for frame in figure.frames)
    first, second, _ = figure.frames
    claimed(first, {"shifted by": settings.offset != 0, "no error": settings.offset == 0})
    assert numbers_in(first.caption) == [first.values["mean"].strip("()")]
    assert_rounds_to(raw.mean(), first.values["mean"])
    flips = sum(min(pair) < 0 < max(pair) for pair in zip(raw, shifted, strict=True))
    conditions = {
        "flips no sign": flips == 0,
        "flips 1 sign ": flips == 1,
        f"flips {flips} signs": flips > 1,
    }
    claimed(second, conditions)
    assert np.isfinite(named(figure, second, 0, "sign flipped").y).sum() == flips
    assert np.ptp(figure.data.panels[1].marks[0].y) < 1e-12
    assert (np.diff(scaled[raw.argsort()]) >= 0).all()
    assert_allclose(normalising.normalise(100 * raw), scaled, atol=1e-6)


def normalising_twins(figure, frame):
    starts = {"before": "action 0", "after": "action 0", "mean": "mean", "spread": "spread"}
    return {slot: label(figure, frame, 0, starts[slot]) for slot in frame.values}


def normalising_rerun(settings, figure, names):
    result = names["normalise"](figure.frames[0].show["marks"][0][0].y)
    assert_allclose(figure.frames[2].show["marks"][0][0].y, result)
    assert_rounds_to(result[0], figure.frames[2].values["after"], dust=1e-7)


EPSILONS = [{"epsilon": epsilon} for epsilon in (0, 0.05, 0.15, 0.35, 0.7, 0.9, 0.95, 1)]
LEFT = {"p_mean": -2, "p_spread": 0.5, "q_mean": -5}
VIEWS = {
    "clip": View(
        clip.ClipSettings,
        clip.objective,
        clip_claims,
        clip_twins,
        clip_rerun,
        ["probe"],
        drawn_from={"mistake": st.just("none")},  # test_clip_mistake_views.py has the others
        always=EPSILONS,
    ),
    "surface": View(
        surfaces.SurfaceSettings,
        surfaces.surfaces,
        surface_claims,
        always=[
            {"epsilon": epsilon, "over": over, "height": height}
            for epsilon in (0, 0.7, 0.9, 1)
            for over, height in surfaces.CAPTIONS
        ],
        tries=15,
    ),
    "importance": View(
        importance.ImportanceSettings,
        importance.sampling,
        importance_claims,
        importance_twins,
        importance_rerun,
        ["weight", "product"],
        always=[
            *importance.PRESETS.values(),
            *({"f": f, "q_mean": 0, "q_spread": 1} for f in F),
            *({"f": f, **LEFT} for f in F),
            {"f": "tail", "p_mean": -2, "p_spread": 0.7, "q_mean": 5, "q_spread": 0.5},
            {"p_mean": -2, "p_spread": 0.7, "q_mean": 5, "q_spread": 0.5},
            {"p_mean": -2, "p_spread": 0.5, "q_mean": 5, "q_spread": 0.3},
        ],
        tries=60,
    ),
    "derivation": View(
        derivation.DerivationSettings,
        derivation.to_ppo,
        derivation_claims,
        derivation_twins,
        derivation_rerun,
        always=[{"move": 0}, {"move": 0.0001}],
    ),
    "trade": View(
        bias_variance.TradeSettings,
        bias_variance.trade,
        trade_claims,
        trade_twins,
        trade_rerun,
        ["split"],
        always=[
            *({"gamma": 0}, {"gamma": 0.01}, {"noise": 0}, {"critic_error": 0}),
            {"gamma": 0, "noise": 0, "critic_error": 3},
        ],
        tries=40,
    ),
    "normalising": View(
        normalising.NormaliseSettings,
        normalising.normalising,
        normalising_claims,
        normalising_twins,
        normalising_rerun,
        ["shifted", "scaled"],
        always=[{"offset": offset} for offset in (0, 0.1, 0.15, -0.15)],
        tries=60,
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", VIEWS)
def test_every_number_and_claim_holds_at_any_setting(name):
    walk(VIEWS[name])


def test_a_chance_dip_in_the_variance_raises_no_warning_but_a_misleading_q_does():
    def warnings(**given):
        frames = importance.sampling(importance.ImportanceSettings(**given)).frames
        return ["cannot be trusted" in frame.caption for frame in frames[importance.ONE_BY_ONE :]]

    assert not any(warnings())
    assert all(warnings(**importance.PRESETS["The old policy misleads"]))


@pytest.mark.parametrize(
    ("name", "term", "lights"),
    [
        ("trade", "variance", {"variance", "variance at this λ"}),
        ("trade", "bias", {"bias²", "bias² at this λ"}),
        ("trade", "lambda", {"lambda_"}),
        ("importance", "p", {"p", "new policy p", "p at this sample"}),
        ("importance", "q", {"q", "old policy q", "q at this sample"}),
        ("importance", "ratio", {"weights", "log_weights", "samples", "this sample"}),
        ("derivation", "states", {"state_ratio"}),
        ("normalising", "noise", {"its noise"}),
        ("clip", "flat", {"zero gradient"}),
    ],
)
def test_a_term_lights_only_itself(name, term, lights):
    view = VIEWS[name]
    lit = printed.lit_by(view.build(view.settings()))[term]
    assert {name for name in lit if not name.startswith(("p / q =", "sample 1"))} == lights
