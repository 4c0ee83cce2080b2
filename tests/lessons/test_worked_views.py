"""The views that work a sum out step by step, walked at random and extreme settings."""

import re
from functools import cache, partial

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.lessons import printed
from tests.lessons.printed import numbers_in, value_of
from tests.lessons.walk import View, walk
from tests.samples import forward_gae
from viz_core.algorithms.nstep import Step
from viz_core.lessons.gae import episodes, trajectories
from viz_core.lessons.gae import recursion as gae
from viz_core.lessons.metrics import playing
from viz_core.lessons.metrics import record as metrics
from viz_core.lessons.nstep import merging as nstep
from viz_core.lessons.nstep import sum_tree

pytestmark = pytest.mark.slow

CELLS = st.one_of(
    st.sampled_from([0, 1, 0.1, 0.09, 0.2, -0.3, 10.25, 1e9, -1e-7]),
    st.integers(-9999, 9999).map(lambda whole: whole / 100),
    st.integers(-(10**7), 10**7).map(lambda whole: 100 + whole / 10**7),
)
RARELY = st.sampled_from([False] * 5 + [True])


def tables(table):
    """No table, so that an example is shown, or one as a visitor might type it."""
    row = st.fixed_dictionaries(
        dict.fromkeys(table.numbers, CELLS) | dict.fromkeys(table.flags, RARELY)
    )
    return st.just("") | st.lists(row, min_size=1, max_size=12).map(table.encode)


def says(frame, phrase):
    return phrase in frame.caption


def assert_caption_quotes_the_formula(frame, *others):
    """Apart from step numbers and the like, a caption's numbers are the formula's own texts."""
    known = {text.strip("()").lstrip("−") for text in (*frame.values.values(), *map(str, others))}
    assert {text.lstrip("−") for text in numbers_in(frame.caption)} <= known, frame.caption


def trajectory(settings):
    return trajectories.rollout_of(gae.example_rows(settings))


def gae_twins(figure, frame):
    t = frame.show["t"]
    cells = {
        "agent": {},
        "reward": {},
        "value": {"v": "value"},
        "delta": {"r": "reward", "v": "value", "next": "V′", "delta": "TD error"},
        "advantage": {
            "delta": "TD error",
            "a": "advantage",
            "carry": "γλ",
            "wrong": "with the bug",
        },
        "return": {"a": "advantage", "v": "value", "ret": "return"},
    }[frame.show["phase"]]
    table = figure.data["table"]
    drawn = {slot: table[name][t] for slot, name in cells.items() if slot in frame.values}
    if frame.formula == "carry":
        drawn["next"] = table["advantage"][t + 1]
    if frame.show.get("inNextRow"):
        drawn["next"] = table["value"][t + 1]
    return drawn


def gae_rerun(settings, figure, names):
    rollout, table = trajectory(settings), figure.data["table"]
    result = names["estimate"](rollout, settings.gamma, settings.lambda_)
    dust = 1e-11 * np.abs([rollout.rewards, rollout.values]).max()
    columns = {"TD error": result.deltas, "advantage": result.advantages, "return": result.returns}
    for name, column in columns.items():
        assert_allclose(table[name], column, atol=dust)
        for value, text in zip(column, figure.data["texts"][name], strict=True):
            printed.assert_rounds_to(value, text, dust=dust)
    assert_allclose(
        table["advantage"], forward_gae(*rollout, settings.gamma, settings.lambda_), atol=dust
    )


def gae_claims(settings, figure):
    rollout, table = trajectory(settings), figure.data["table"]
    last, wrong = len(rollout.rewards) - 1, table.get("with the bug")
    film = figure.data["film"]
    assert bool(film) == (settings.example in ("real", "short") and not settings.data)
    for frame in figure.frames:
        if frame.show["phase"] == "agent":
            assert (rollout.rewards == 1).all() and abs(film.poses[-1, 2]) > 0.1
            continue
        t, values = frame.show["t"], {k: value_of(text) for k, text in frame.values.items()}
        if frame.formula == "discount":
            printed.assert_rounds_to(sum(settings.gamma ** np.arange(13)), frame.values["total"])
            continue
        ended, cut = rollout.terminated[t], rollout.truncated[t] and not rollout.terminated[t]
        assert values["t"] == t + settings.first
        lambda_ = [1] if frame.formula == "return" else []
        assert_caption_quotes_the_formula(frame, 0, f"{t + settings.first + 1}", *lambda_)
        if says(frame, "it is the discounted reward to go."):
            whole = forward_gae(*rollout, settings.gamma, 1) + rollout.values
            zeros = np.zeros_like(whole)
            to_go = forward_gae(
                *rollout._replace(values=zeros, next_values=zeros), settings.gamma, 1
            )
            assert_allclose(whole, to_go, atol=1e-11 * np.abs(rollout[:2]).max())
        if says(frame, "A mistake"):
            assert values["wrong"] != values["a"]
            continue
        conditions = {
            "counts as 0": ended and values.get("next") == 0,
            "counts for nothing": settings.gamma == 0,
            "hit the time limit": cut and settings.gamma > 0,
            "hit its time limit": cut,
            "The data ends": t == last and not (ended or cut),
            "of its own": t < last and rollout.next_values[t] != rollout.values[t + 1],
            "just as the critic expected": values.get("delta") == 0,
            " more:": values.get("delta", 0) > 0,
            " less:": values.get("delta", 0) < 0,
            "trace stops": (ended or cut) and frame.formula == "cut",
            "is its own TD error": table["advantage"][t] == table["TD error"][t],
            "inherits γλ": values.get("carry", 0) > 0,
            "made likelier": table["advantage"][t] > 0,
            "made less likely": table["advantage"][t] < 0,
            "neither likelier": table["advantage"][t] == 0,
            "push left": film and film.actions[t] == "left",
            "push right": film and film.actions[t] == "right",
            "low just before the fall": table["value"][0] > 7 and table["value"][-1] == 1,
            "saw the fall coming": not table["TD error"][t:].any(),
            "last surprise": np.flatnonzero(table["TD error"])[-1:].tolist() == [t],
            "critic knew it": ended and table["TD error"][t] == 0,
            "terminated at": ended,
            "are left out": settings.first > 0,
            "cannot reveal": wrong is not None and (wrong == table["advantage"]).all(),
        }
        for phrase, holds in conditions.items():
            assert holds or not says(frame, phrase), frame.caption
        assert says(frame, "That comes to") == (frame.show["phase"] == "advantage")
    told = any(says(frame, "A mistake") or says(frame, "cannot reveal") for frame in figure.frames)
    assert told == (settings.mistake != "none")


def nstep_twins(figure, frame):
    data, t = figure.data, frame.show["oldest"]
    if frame.formula == "enter":
        return {"held": frame.show["newest"] - t + 1, "n": data["n"]}
    if frame.formula == "add":
        i = frame.show["term"]
        whole = {"total": data["table"]["R"][t]} if i + 1 == data["table"]["k"][t] else {}
        return {"r": data["table"]["r"][t + i], "weight": data["weights"][i], **whole}
    card = data["cards"][t]
    labels = {"total": card["total"], "discount": card["discount"], "gamma": data["texts"]["gamma"]}
    return labels | {"k": data["table"]["k"][t]}


def nstep_rerun(settings, figure, names):
    table, queue = figure.data["table"], names["NStepQueue"](settings.n, settings.gamma)
    columns = zip(table["r"], table["terminal"], table["done"], strict=True)
    steps = [Step(t, t, r, t + 1, terminal, done) for t, (r, terminal, done) in enumerate(columns)]
    tuples = [merged for step in steps for merged in queue.push(step)]
    for merged, card in zip(tuples, figure.data["cards"], strict=True):
        printed.assert_rounds_to(merged.total, card["total"], dust=1e-12 * np.abs(table["r"]).max())
        printed.assert_rounds_to(merged.discount, card["discount"])


def nstep_claims(settings, figure):
    table, cards, n, gamma = figure.data["table"], figure.data["cards"], settings.n, settings.gamma
    for frame in figure.frames:
        t, newest = frame.show["oldest"], frame.show["newest"]
        terminal, done, k = table["terminal"][newest], table["done"][newest], table["k"][t]
        conditions = {
            "terminates the episode": terminal,
            "would have gone on": done and not terminal,
            "fills the deque": newest - t + 1 == n,
            "waits for": not done and says(frame, f"waits for {n - (newest - t + 1)} more"),
            "episode terminated": terminal,
            "R is the whole target": table["bootstrap ×"][t] == 0,
            "closed after": k < n and says(frame, f"after {k} of {n}"),
            ", not γ": gamma**k != gamma**n,
            "stands in for the rest": table["bootstrap ×"][t] > 0,
            "shorter window next": done and t < newest,
            "started exactly one": len(cards) == len(table["r"]),
            "cannot reveal": not any("wrong" in card for card in cards),
        }
        for phrase, holds in conditions.items():
            assert holds or not says(frame, phrase), frame.caption
        for power, text in re.findall(rf"γ\^\{{(\d+)\}} = ({printed.NUMBER})", frame.caption):
            printed.assert_rounds_to(gamma ** int(power), text)
            assert text in frame.values.values()
        if mistaken := re.search(r"has (.*) here\. Right is (.*)\.", frame.caption):
            assert mistaken[1] == cards[t]["wrong"] != mistaken[2]
            assert numbers_in(mistaken[2]) == [cards[t]["total"], cards[t]["discount"]]
    told = any(says(frame, "A mistake") or says(frame, "cannot reveal") for frame in figure.frames)
    assert told == (settings.mistake != "none")


def tree_twins(figure, frame):
    show = frame.show
    for value, text in zip(show["sums"], show["texts"], strict=True):
        printed.assert_rounds_to(value, text)
    texts, node = show["texts"], show["node"]
    if frame.formula == "climb":
        return {"sum": texts[node], "left": texts[2 * node], "right": texts[2 * node + 1]}
    if frame.formula == "add":
        return {"p": texts[node], "leaf": node - 8}
    if frame.formula in ("weight", "replay"):
        labels = " ".join([*texts[8:], *(text for text, _ in show["notes"])])
        return dict.fromkeys(frame.values, labels) | {"p": texts[node]}
    printed.assert_sentence(show["mass"])
    in_tree = {"total": texts[1]} if frame.formula == "draw" else {"left": texts[node & ~1]}
    return dict.fromkeys(frame.values, show["mass"]) | in_tree


def tree_rerun(settings, figure, names):
    """The copied buffer, given the errors and masses on screen, does what the picture shows."""
    buffer = names["PrioritizedBuffer"](8, settings.alpha)
    for frame in figure.frames:
        slot, values = frame.show["node"] - 8, frame.values
        if frame.formula == "add":
            assert buffer.add(None) == slot
        elif frame.formula == "draw":
            assert_allclose(buffer.tree.sums, frame.show["sums"], rtol=0.01)
        elif frame.formula == "weight":
            weight = float(value_of(values["w"]))
            assert buffer.weight(slot, settings.beta) == pytest.approx(weight, rel=0.02)
            middle = sum(buffer.priorities[:slot]) + buffer.priorities[slot] / 2
            assert buffer.tree.descend(middle)[0] == slot
        elif frame.formula == "replay":
            buffer.update_priority(slot, float(value_of(values["error"])))
            printed.assert_rounds_to(buffer.priorities[slot], values["p"])


def tree_claims(settings, figure):
    largest = 1
    for frame in figure.frames:
        sums, node = frame.show["sums"], frame.show["node"]
        filled = [priority for priority in sums[8:] if priority]
        largest = max(largest, *filled)
        values = {slot: value_of(text) for slot, text in frame.values.items()}
        conditions = {
            "largest priority so far": sums[node] == largest,
            "a replay lowered it": filled.count(largest) == 1 and len(filled) > 1,
            "holds the total": sums[1] == pytest.approx(sum(filled)),
            "between 0 and the total": 0 <= values.get("mass", -1) < values.get("total", 0),
            "holds only": values.get("left", 0) <= values.get("mass", 0) and node % 2 == 1,
            "go left": node % 2 == 0,
            "draws are even": len(set(filled)) == 1 and values.get("w") == 1,
            "draws are uneven": len(set(filled)) > 1 and values.get("w") == 1,
            "less often": sums[node] == min(filled) and values.get("w") == 1,
            "to make up for uneven draws": sums[node] > min(filled) and values.get("w", 1) < 1,
            "every priority is 1": set(filled) == {1},
        }
        for phrase, holds in conditions.items():
            assert holds or not says(frame, phrase), frame.caption
        if share := re.search(r"drawn (\d+)%", frame.caption):
            assert abs(100 * sums[node] / sums[1] - int(share[1])) <= 0.5 + 1e-9
        elif frame.formula != "weight":
            assert_caption_quotes_the_formula(frame, *range(8))
    assert "first tab" not in sum_tree.NOTES


def metrics_twins(figure, frame):
    sheet = figure.data["episodes"][frame.show["episode"]]
    texts = sheet["texts"]
    if frame.formula == "collect":
        column = frame.show["column"]
        cells = {"t": sheet["heads"], "r": texts["reward r"], "d": texts["discount d"]}
        return {slot: row[column] for slot, row in cells.items()}
    if frame.formula == "compound":
        return {"t": sheet["heads"][-1], "w": texts["weight w"][-1]}
    if frame.formula == "sum":
        terms = " + ".join(f"({text})" for text in texts["w × r"])
        assert printed.assert_sentence(f"0 + {terms} = {sheet['total']}", least=6) == 1
        return {"total": sheet["total"]}
    if frame.formula == "record":
        lines = figure.data["chart"].panels[0].marks[1:4]
        heights = (line.y[frame.show["upto"] - 1] for line in lines)
        return dict(zip(("best", "mean", "naive"), heights, strict=True))
    return {}


def metrics_rerun(settings, figure, names):
    metric = names["MaxDiscountedReturn"]()
    for sheet in figure.data["episodes"]:
        steps = list(zip(sheet["table"]["reward r"], sheet["table"]["discount d"], strict=True))
        for t, (reward, discount) in enumerate(steps, 1):
            metric.collect(0, reward, discount, t == len(steps))
        printed.assert_rounds_to(metric.best, sheet["total"], least=6, dust=1e-12)


def assert_move_is_drawn(figure, frame):
    poses = figure.data["episodes"][frame.show["episode"]]["poses"]
    column = frame.show["column"]
    *state, action, _ = poses[column]
    if figure.world == "cartpole":
        assert says(frame, ["pushes left", "pushes right"][action])
    else:
        was_taken = column > 0 and poses[column - 1][action] == 1
        assert says(
            frame, "a taken cell" if was_taken else "last cell" if all(state) else "a free cell"
        )


def metrics_claims(settings, figure):
    returns = figure.data["chart"].panels[0].marks[0].y
    for frame in figure.frames:
        if says(frame, "forgets to compound"):
            assert frame.values["naive"] != frame.values["total"]
            assert frame.caption.endswith(f"gets {frame.values['naive']}.")
        if frame.formula == "collect":
            assert_move_is_drawn(figure, frame)
    before = None
    for frame in (each for each in figure.frames if each.formula == "record"):
        best, mean = value_of(frame.values["best"]), value_of(frame.values["mean"])
        sheet = figure.data["episodes"][frame.show["episode"]]
        gap = float(best - mean)
        conditions = {
            "first result": before is None,
            "beats every earlier": before is not None and best > before,
            "too little to show": best == before and sheet["table"]["weight w"][-1] < 1e-4,
            "scored the same": len(set(returns)) == 1,
            "within 1%": gap <= 0.01001 * abs(float(best)),
            "luckiest episode": gap >= 0.00999 * abs(float(best)) and gap > 0,
        }
        assert mean <= best and any(says(frame, phrase) for phrase in conditions)
        for phrase, holds in conditions.items():
            assert holds or not says(frame, phrase), frame.caption
        before = best
    assert_caption_quotes_the_formula(figure.frames[-1], 1, f"{settings.episodes:,}")


FIRST = st.sampled_from([0, 0, 72])
VIEWS = {
    "gae": View(
        gae.GaeSettings,
        gae.of_example,
        gae_claims,
        gae_twins,
        gae_rerun,
        sums=("delta", "terminal", "carry", "return"),
        drawn_from={"data": tables(trajectories.TABLE), "first": FIRST},
        always=[
            {"example": "real"},
            {"example": "short"},
            {"example": "short", "gamma": 1, "mistake": "trace-not-cut"},
            {"lambda": 0.5},
            {"example": "random", "length": 256, "gamma": 0.99, "mistake": "trace-not-cut"},
            {"example": "sparse", "gamma": 0.01, "lambda": 1},
        ],
        tries=150,
    ),
    "nstep": View(
        nstep.NStepSettings,
        nstep.merging,
        nstep_claims,
        nstep_twins,
        nstep_rerun,
        sums=("add", "bootstrap"),
        drawn_from={"data": tables(nstep.TABLE), "first": FIRST},
        always=[{"data": "0.1~0.2~-0.3", "gamma": 1}, {"n": 10, "gamma": 0.01}],
        tries=80,
    ),
    "tree": View(
        sum_tree.TreeSettings,
        sum_tree.tree,
        tree_claims,
        tree_twins,
        tree_rerun,
        sums=("climb", "draw", "left", "right", "weight", "replay"),
        always=[{"alpha": 0}, {"beta": 0}],
        tries=40,
    ),
    "metrics": View(
        metrics.MetricSettings,
        metrics.record,
        metrics_claims,
        metrics_twins,
        metrics_rerun,
        drawn_from={"episodes": st.sampled_from([10, 50, 200])},
        always=[{"task": "cartpole", "gamma": gamma, "episodes": 200} for gamma in (0, 0.3, 1)],
        tries=40,
    ),
}


@pytest.mark.parametrize("name", VIEWS)
def test_every_number_and_claim_holds_at_any_setting(name, monkeypatch):
    one_real_episode = cache(partial(episodes.real_episode, 0))  # each would train a critic
    monkeypatch.setattr(episodes, "real_episode", lambda seed: one_real_episode())
    monkeypatch.setattr(playing, "ROUND", 50)  # these walks ask for few episodes
    walk(VIEWS[name])
