"""Look inside's second stage: each action gets its advantage, or its reward to go."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from viz_core.figures.chart import Mark, reading
from viz_core.figures.figure import Frame
from viz_core.figures.formula import formula
from viz_core.figures.table import MOST_STEPS
from viz_core.lessons.gae import recursion as gae
from viz_core.lessons.train.inside_steps import STAGE_FRAMES, TO_GO, Steps
from viz_core.numerals import num, operand, true_sum

_RECURSION = (
    r"«advantage|A_t» = «delta|\delta_t» + «discount|\gamma\lambda» \cdot «advantage|A_{t+1}»"
)
_TO_GO = rf"«{TO_GO}|G_t» = «reward|r_t» + «discount|\gamma» \cdot «{TO_GO}|G_{{t+1}}»"
FORMULAS = {
    "gae": formula(
        _RECURSION,
        r"«advantage|A_{@t}» = «delta|@delta» + «discount|@carry» \cdot «advantage|@next» ~~ = "
        r"«advantage|@a»",
    ),
    "cut": formula(
        _RECURSION,
        r"\text{the trace stops:}\; ~~ «advantage|A_{@t}» = «delta|\delta_{@t}» = «advantage|@a»",
    ),
    "to go": formula(
        _TO_GO,
        rf"«{TO_GO}|G_{{@t}}» = «reward|@r» + «discount|@carry» \cdot «{TO_GO}|@next» ~~ = "
        rf"«{TO_GO}|@a»",
    ),
    "last": formula(
        _TO_GO,
        rf"\text{{the episode ends:}}\; ~~ «{TO_GO}|G_{{@t}}» = «reward|r_{{@t}}» = «{TO_GO}|@a»",
    ),
    "baseline": formula(
        rf"«advantage|A_t» = «{TO_GO}|G_t» - «value|V(s_t)»",
        rf"«advantage|A_{{@t}}» = «{TO_GO}|@g» - «value|@v» ~~ = «advantage|@a»",
    ),
}
OPENINGS = {
    "reinforce": "REINFORCE scores each action by its reward to go: the discounted sum of the "
    "rewards from there to the episode's end.",
    "reinforce_baseline": "Each action's advantage is its reward to go, less the critic's value of "
    "the state. The critic is only this baseline.",
}
GAE_OPENING = (
    "Generalised advantage estimation (GAE) now scores each action. It runs back from the last "
    "step, and starts afresh at each ending."
)

Working = tuple[str, dict[str, str], list[Mark], list[Mark]]
"""A step's formula, its numbers, and their labels in the first two panels."""


def bars(steps: Steps) -> Mark:
    times = np.arange(len(steps))
    scores = steps.estimate.advantages
    return Mark("bars", times, scores, steps.score_term, steps.score, opacity=0.8, labelled=False)


def rewards_to_go(steps: Steps) -> Mark:
    """What the baseline is subtracted from."""
    return Mark("line", np.arange(len(steps)), steps.estimate.returns, TO_GO, "reward to go")


def frames(steps: Steps) -> Iterator[Frame]:
    objective = steps.settings.objective
    work, statement = {
        "reinforce": (_to_go, "to_go = sum_backwards("),
        "reinforce_baseline": (_less_baseline, "weights = to_go - baselines"),
    }.get(objective, (_gae, "gae = estimate("))
    line = steps.source.line(statement)
    whole = bars(steps)
    times = np.linspace(len(steps) - 1, 0, STAGE_FRAMES + 1)[1:].astype(int).tolist()
    for index, t in enumerate(times):
        kind, values, collected, scored = work(steps, t)
        known = replace(whole, y=np.where(whole.x >= t, whole.y, np.nan))
        caption = _meaning(steps, t) if index else OPENINGS.get(objective, GAE_OPENING)
        if not index and steps.settings.is_reinforce and steps.rollout.truncated.any():
            caption += " It does not bootstrap, so its sum stops even at a time limit."
        name = ""
        if index == len(times) - 1:
            name = "advantages estimated"
            if len(steps) > MOST_STEPS and not steps.settings.is_reinforce:
                caption += f" The GAE lesson has room for only the last {MOST_STEPS} steps."
        show = {"panel": 1, "step": t, "scored": t, "marks": [collected, [known, *scored], []]}
        yield Frame(caption, kind, values, line, show, name)


def _meaning(steps: Steps, t: int) -> str:
    score = steps.estimate.advantages[t]
    if not steps.settings.has_critic:
        return (
            f"The action at step {t} has a reward to go of {num(score)}. With no baseline, nothing "
            "says whether that is more than usual."
        )
    if score == 0:
        return f"The action at step {t} has an advantage of 0: things went as the critic expected."
    sign, went = ("positive", "better") if score > 0 else ("negative", "worse")
    return (
        f"The action at step {t} has a {sign} advantage: what followed it went {went} than the "
        "critic expected."
    )


def _gae(steps: Steps, t: int) -> Working:
    if t == len(steps) - 1 or steps.ends_at(t):
        values = {"t": str(t), "a": num(steps.estimate.advantages[t])}
        return "cut", values, [], [reading(f"A_{{{t}}} = {values['a']}", "advantage")]
    delta, carry, following, advantage = gae.advantage_sum(steps.estimate, t)
    values = {"t": str(t), "delta": delta, "carry": carry, "next": operand(following)}
    error = reading(f"δ_{{{t}}} = {delta}", "delta")
    labels = [
        reading(f"A_{{{t}}} = {advantage}", "advantage"),
        reading(f"A_{{{t + 1}}} = {following}, γλ = {carry}", "advantage"),
    ]
    return "gae", values | {"a": advantage}, [error], labels


def _to_go(steps: Steps, t: int) -> Working:
    """With no critic, GAE's sum is this one: δ is the reward, and γλ is γ."""
    if steps.ends_at(t):
        values = {"t": str(t), "a": num(steps.estimate.advantages[t])}
        return "last", values, [], [reading(f"G_{{{t}}} = {values['a']}", TO_GO)]
    reward, carry, following, to_go = gae.advantage_sum(steps.estimate, t)
    values = {"t": str(t), "r": reward, "carry": carry, "next": operand(following), "a": to_go}
    paid = reading(f"r_{{{t}}} = {reward}", "reward")
    labels = [
        reading(f"G_{{{t}}} = {to_go}", TO_GO),
        reading(f"G_{{{t + 1}}} = {following}, γ = {carry}", TO_GO),
    ]
    return "to go", values, [paid], labels


def _less_baseline(steps: Steps, t: int) -> Working:
    score = steps.estimate.advantages.item(t)
    to_go = steps.estimate.returns.item(t)
    value = steps.rollout.values.item(t)
    g, v, a = true_sum(lambda g, v: g - v, score, to_go, value)
    line = rewards_to_go(steps)
    collected = [
        replace(line, y=np.where(line.x >= t, line.y, np.nan), labelled=False),
        reading(f"G_{{{t}}} = {g}", TO_GO),
        reading(f"V = {v}", "value"),
    ]
    values = {"t": str(t), "g": g, "v": operand(v), "a": a}
    return "baseline", values, collected, [reading(f"A_{{{t}}} = {a}", "advantage")]
