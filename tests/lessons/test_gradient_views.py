"""The views of /gradient, walked at random and extreme settings."""

import math
import re
from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.lessons.charts import claimed
from tests.lessons.printed import NUMBER, assert_rounds_to, numbers_in
from tests.lessons.walk import View, walk
from tests.samples import parsed
from viz_core.envs import pond
from viz_core.lessons.gradient import baseline, clouds, learning, practice, weights
from viz_core.lessons.gradient.lesson import LESSON

BEST = [0, 1, 4, 8, 13]
ROUTES = [
    [hop * (hop + 1) // 2 + sum(ups[:hop]) for hop in range(5)] for ups in product((0, 1), repeat=4)
]


def by_name(figure):
    return {frame.name: frame for frame in figure.frames}


def flies_on(route):
    return sum(pond.FLIES[pad] for pad in route[1:])


def is_up(pad, landing):
    return pond.PLACES[landing][1] > pond.PLACES[pad][1]


def hop_chances(theta, route):
    signed = [theta[a] if is_up(a, b) else -theta[a] for a, b in pairwise(route)]
    return [1 / (1 + math.exp(-each)) for each in signed]


def chance(theta, route):
    return math.prod(hop_chances(theta, route))


def said(frame, before):
    """The number that follows these words in the caption."""
    return re.search(f"{before} ({NUMBER})", frame.caption)[1]


def assert_percent(share, text):
    assert abs(100 * share - int(re.search(r"(\d+)%", text)[1])) <= (
        1 if {*"<>"} & {*text} else 0.501
    )


# Learning by trial.


def trials_of(settings):
    return practice.practise(settings.bonus, settings.step_size, settings.subtract, settings.seed)


def nudge_claims(settings, frame, trial):
    route = frame.show["route"]
    old, new = chance(trial.old.theta, route), chance(trial.new.theta, route)
    total = flies_on(route) + 4 * settings.bonus
    average = sum(chance(trial.old.theta, each) * flies_on(each) for each in ROUTES)
    weight = flies_on(route) - average if settings.subtract else total
    assert_rounds_to(total, frame.values["G"].strip("()"), dust=1e-9)
    assert_allclose(frame.show["chances"], trial.new.chances, atol=5.1e-4)
    for share, text in zip(
        hop_chances(trial.new.theta, route), frame.show.get("odds", ()), strict=False
    ):
        assert_percent(share, text)
    if frame.name in ("nudge 1", "nudge 2"):
        olds = hop_chances(trial.old.theta, route)
        for share, text, now in zip(olds, frame.show["changes"], frame.show["odds"], strict=True):
            assert_percent(share, text.removesuffix(f" → {now}"))
        conditions = {
            "is above": weight > 0,
            "more likely": new > old,
            "is below": weight < 0,
            "less likely": new < old,
            "nothing changes": abs(weight) < 1e-9 and new == pytest.approx(old),
            "already sure": old > 0.99 and abs(new - old) < 0.01,
        }
        claimed(frame, conditions)


def verdict_claims(settings, frame, trials):
    theta = trials[-1].new.theta
    route = [0]
    while len(route) < 5:
        route.append(pond.NEXT[route[-1]][theta[route[-1]] > 0])
    share, early = chance(theta, route), chance(trials[9].new.theta, route)
    conditions = {
        "has learned": route == BEST and share >= 0.5,
        "only lucky": route == BEST and early > 0.9,
        "stuck": route != BEST and share > 0.9,
        "The bonus leaves": settings.bonus >= 10 and not settings.subtract and early > 0.9,
        "has settled": route != BEST and share > 0.9,
        "not settled": share <= 0.9,
        "Subtract a baseline": settings.bonus >= 10 and not settings.subtract,
        "Try another": settings.bonus < 10 or settings.subtract,
        "With the baseline": settings.subtract,
        "Now add 100": not settings.subtract and settings.bonus == 0,
    }
    claimed(frame, conditions)
    if short := re.search(r"(\d+) short", frame.caption):
        assert int(short[1]) == flies_on(BEST) - flies_on(route)
    if "%" in frame.caption:
        assert_percent(share, re.search(r"[<>]?\d+%", frame.caption)[0])


def learning_claims(settings, figure):
    trials, frames = trials_of(settings), by_name(figure)
    for t in range(4):
        frame = frames[f"episode 1, hop {t}"]
        pad, landing = frame.show["route"][-2:]
        claimed(frame, {"hops up": is_up(pad, landing), "hops down": not is_up(pad, landing)})
        assert_rounds_to(pond.FLIES[landing] + settings.bonus, numbers_in(frame.caption)[0])
    hops = pairwise(frames["slope"].show["route"])
    assert frames["slope"].show["odds"] == ["+0.5" if is_up(*hop) else "−0.5" for hop in hops]
    assert parsed(frames["slope"].values["slope"]) == parsed(frames["slope"].show["odds"][0])
    assert said(frames["return"], "here") == frames["return"].values["G"]
    for number in (1, *learning.SHOWN):
        nudge_claims(settings, frames[f"nudge {number}"], trials[number - 1])
    verdict_claims(settings, figure.frames[-1], trials)
    best, _, curve = figure.data["charts"][0].panels[0].marks
    assert best.y[0] == pytest.approx(max(map(flies_on, ROUTES)) + 4 * settings.bonus)
    for number in (1, 10, 100):
        average = sum(chance(trials[number - 1].new.theta, r) * flies_on(r) for r in ROUTES)
        assert curve.y[number] == pytest.approx(average + 4 * settings.bonus)


def learning_twins(figure, frame):
    labels = [figure.data["pads"][pad]["label"] for pad in frame.show["route"][1:]]
    twins = {f"r{t}": label for t, label in enumerate(labels)}
    twins |= {"G": frame.show.get("total"), "b": frame.show.get("baseline")}
    twins["reward"] = labels[-1] if labels else None
    return {slot: twin for slot, twin in twins.items() if twin and slot in frame.values}


def learning_rerun(settings, figure, names):
    theta, frame = [0.0] * 10, by_name(figure)["nudge 1"]
    pays = [pad["pays"] for pad in figure.data["pads"]]
    episode = names["play"](theta, pays, np.random.default_rng(settings.seed))
    names["reinforce"](theta, episode, settings.step_size, parsed(frame.values["b"]))
    assert [step.state for step in episode] == frame.show["route"][:-1]
    assert theta[0] == pytest.approx(parsed(frame.values["after"]), rel=0.01, abs=1e-9)


# A baseline.


def baseline_claims(settings, figure):
    b, frames = settings.baseline, by_name(figure)
    for name, reward, nudge in [("down", 10, -(10 - b) / 2), ("up", 11, (11 - b) / 2)]:
        conditions = {
            "above the baseline": reward > b,
            "below the baseline": reward < b,
            "no nudge": nudge == 0,
            "favours up: the right way": nudge > 0,
            "favours down: the wrong way": nudge < 0,
        }
        claimed(frames[name], conditions)
        assert_rounds_to(nudge, frames[name].values["g"])
    assert said(frames["mean"], "average") == "0.25"
    assert_rounds_to((10.5 - b) ** 2 / 4, frames["variance"].values["variance"], dust=1e-15)
    claimed(frames["variance"], {"no noise": b == 10.5, "miss the mean": b != 10.5})
    claimed(frames["better than usual"], {"is gone": b == 10.5, "will vanish": b != 10.5})
    noise = figure.data["charts"][0].panels[1].marks[1]
    assert noise.y[noise.x == parsed(said(frames["better than usual"], "b ="))] == [0]


def baseline_twins(figure, frame):
    (down, up), (noise,) = frame.show["marks"]
    twins = {"b": frame.show["baseline"], "down": down.y[0], "up": up.y[0]}
    if frame.formula == "variance":
        twins["variance"] = frame.show["total"]
        assert_rounds_to(noise.y[0], frame.values["variance"], dust=1e-15)
    if "g" in frame.values:
        *_, twins["g"] = frame.show["tags"].values()
        reward, b, slope, g = map(parsed, numbers_in(frame.show["total"]))
        assert (reward - b) * slope == pytest.approx(g) and g == parsed(frame.values["g"])
    return twins


def baseline_rerun(settings, figure, names):
    samples = names["one_step_gradients"](np.array([10, 11]), 0.5, settings.baseline)
    mean, variance = names["moments"](samples, np.array([0.5, 0.5]))
    assert_rounds_to(mean, figure.frames[-1].values["mean"])
    assert_rounds_to(variance, figure.frames[-1].values["variance"], dust=1e-15)


# The four weights, worked out by plain loops.

STAGES = ("return", "reward to go", "baseline", "TD error")


def weights_by_hand(route, bonus, error):
    def guess(hop):
        onward = [flies_on(each[hop:]) for each in ROUTES if each[hop] == route[hop]]
        wrong = -error * pond.PLACES[route[hop]][1]
        return sum(onward) / len(onward) + (4 - hop) * bonus + wrong if hop < 4 else 0

    rewards = [pond.FLIES[pad] + bonus for pad in route[1:]]
    guesses = [guess(hop) for hop in range(5)]
    return np.array(
        [
            [sum(rewards) for _ in range(4)],
            [sum(rewards[t:]) for t in range(4)],
            [sum(rewards[t:]) - guesses[t] for t in range(4)],
            [rewards[t] + guesses[t + 1] - guesses[t] for t in range(4)],
        ]
    )


def moments_by_hand(bonus, error):
    """For each weight, the mean and the variance of a dot."""
    gradients = np.zeros((16, 4, 2))
    for gradient, route in zip(gradients, ROUTES, strict=True):
        table = weights_by_hand(route, bonus, error)
        for axis, (hop, pad) in enumerate([(1, 1), (2, 4)]):
            if route[hop] == pad:
                gradient[:, axis] = table[:, hop] * (is_up(pad, route[hop + 1]) - 0.5)
    return gradients.mean(axis=0), gradients.var(axis=0).sum(axis=1) / 10


def weight_claims(settings, figure):
    bonus, error, frames = settings.added, settings.critic_error, by_name(figure)
    centres, variances = moments_by_hand(bonus, error)
    table = weights_by_hand(frames["return"].show["route"], bonus, error)
    assert frames["return"].show["route"][1:3] == [1, 4]
    assert_allclose(centres[:3], [centres[0]] * 3)
    for stage, name in enumerate(STAGES):
        frame = frames[name]
        dots, edge, _, centre, *_ = frame.show["marks"][0]
        assert_allclose(list(map(parsed, frame.show["chips"])), table[stage], atol=1e-8)
        assert_allclose([*centre.x, *centre.y], centres[stage], atol=1e-9)
        assert_rounds_to(variances[stage], figure.data["ladder"][stage]["label"])
        assert np.isfinite(dots.x).sum() + len(edge.x) == clouds.DOTS
        assert numbers_in(frame.show["aside"]) == ([str(len(edge.x)), "100"] if len(edge.x) else [])
        if stage < 2:
            assert len(edge.x) < 15
        if stage:
            before, after = variances[stage - 1 : stage + 1]
            claimed(frame, {"falls": after < before, "rises": after > before})
            assert_rounds_to(before, said(frame, "from"))
            assert_rounds_to(after, said(frame, r"\d to"))
    plain = moments_by_hand(0, error)[1]
    assert_rounds_to(variances[0], said(frames["return"], "variance is"))
    claimed(frames["return"], {"bonus swells": variances[0] > plain[0], "but noisy": not bonus})
    if bonus:
        assert_rounds_to(plain[0], said(frames["return"], "not"))
        assert variances[2] == pytest.approx(plain[2]) and "cancels" in frames["baseline"].caption
        assert variances[3] == pytest.approx(plain[3]) and variances[1] > plain[1]
    claimed(frames["critic"], {"exactly right": error == 0, "overrates low": error > 0})
    conditions = {
        "centred too": error == 0,
        "off centre": error > 0,
        "wrong way": (centres[3] * centres[0] < 0).all(),
    }
    claimed(frames["bias"], conditions)
    if error:
        assert_rounds_to(math.dist(centres[3], centres[0]), said(frames["bias"], "by"), dust=1e-8)


def weight_twins(figure, frame):
    if not frame.values:
        return {}
    route, tags = frame.show["route"], frame.show.get("tags")
    twins = {f"r{t}": figure.data["pads"][pad]["label"] for t, pad in enumerate(route[1:])}
    twins["w"] = frame.show["chips"][1]
    return twins | ({"value": tags["1"], "next": tags["4"]} if tags else {})


def weight_rerun(settings, figure, names):
    frames = by_name(figure)
    pads = frames["return"].show["route"]
    rewards = [figure.data["pads"][pad]["pays"] for pad in pads[1:]]
    table = [names["four_weights"](rewards, figure.data["values"][pads], t) for t in range(4)]
    for name, row in zip(STAGES, np.transpose(table), strict=True):
        assert_allclose(list(map(parsed, frames[name].show["chips"])), row, atol=1e-8)


VIEWS = {
    "learning": View(
        learning.LearningSettings,
        learning.learning,
        learning_claims,
        learning_twins,
        learning_rerun,
        ["return", "slope", "nudge", "nudge with baseline"],
        always=[
            {"bonus": 100, "step_size": 0.01},
            {"bonus": 100},
            {"bonus": 100, "seed": 0},
            {"bonus": 100, "subtract": True},
            {"seed": 4},
            {"seed": 2, "subtract": True},
        ],
        tries=15,
    ),
    "baseline": View(
        baseline.BaselineSettings,
        baseline.two_pads,
        baseline_claims,
        baseline_twins,
        baseline_rerun,
        ["sample", "mean", "variance"],
        always=[{"baseline": b} for b in (10, 10.5, 11)],
    ),
    "weights": View(
        weights.WeightSettings,
        weights.four_clouds,
        weight_claims,
        weight_twins,
        weight_rerun,
        ["return", "reward to go", "minus a baseline", "TD error"],
        always=[{"critic_error": error} for error in (0, 5.5, 6)],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", VIEWS)
def test_every_number_and_claim_holds_at_any_setting(name):
    walk(VIEWS[name])


def test_the_captions_bring_in_the_words_in_order():
    captions = [frame.caption for frame in learning.learning(learning.LearningSettings()).frames]
    words = ("agent", "state", "action", "reward", "episode", "return", "policy")
    firsts = [next(i for i, text in enumerate(captions) if word in text) for word in words]
    assert firsts == sorted(set(firsts))


def test_a_bonus_breaks_learning_and_a_baseline_mends_it():
    def chances(bonus, subtract):
        runs = (practice.practise(bonus, 0.1, subtract, seed) for seed in range(30))
        return np.array([chance(trials[-1].new.theta, BEST) for trials in runs])

    mended = chances(100, subtract=True)
    assert np.mean(chances(0, subtract=False) > 0.5) > 0.8
    assert np.mean(chances(100, subtract=False) > 0.5) < 0.3
    assert mended.min() > 0.5
    assert_allclose(mended, chances(0, subtract=True))


def opened(params, name):
    view = LESSON.views[LESSON.view_in(params)]
    figure = view.figure(view.settings.from_link(params)[0])
    return figure, by_name(figure)[name]


def test_what_the_tour_says_of_the_frog():
    _, nudged, stuck = LESSON.tour[:3]
    figure, frame = opened(nudged.params, nudged.frame)
    assert (
        min(hop_chances(trials_of(learning.LearningSettings())[0].new.theta, frame.show["route"]))
        > 0.5
    )
    assert min(pond.FLIES[pad] for pad in frame.show["route"]) < 0
    assert "has learned" in figure.frames[-1].caption
    trials = trials_of(learning.LearningSettings(**stuck.params))
    assert all(trial.steps == trials[0].steps for trial in trials)
    assert "has learned" in opened({**stuck.params, "subtract": "true"}, stuck.frame)[1].caption


def test_the_first_views_bonus_does_not_follow_the_reader_to_the_four_weights():
    assert weights.WeightSettings.from_link({"bonus": "100"})[0] == weights.WeightSettings()


def test_the_answers_to_the_questions():
    (_, positive), (raised, _), (_, wrong) = (opened(q.params, q.frame) for q in LESSON.questions)
    assert [parsed(positive.values[slot]) for slot in ("down", "up", "mean")] == [-5, 5.5, 0.25]
    variances = [rung["variance"] for rung in raised.data["ladder"]]
    assert variances[0] > 2000 * variances[2]
    *_, centre, ring = wrong.show["marks"][0]
    exact = moments_by_hand(0, 0)[0][0]
    assert_allclose([ring.x[1:].mean(), ring.y[1:].mean()], exact, atol=1e-3)
    assert math.dist([*centre.x, *centre.y], exact) > 1
