"""Which n? Two experiments, each run in pieces on the workers."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from viz_core.algorithms.confidence import interval
from viz_core.algorithms.inputs import Floats
from viz_core.figures.chart import METHODS, Axis, Chart, Mark, Panel, dot, level, method, reading
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.lessons.nstep import merging as nstep
from viz_core.lessons.nstep import q_learning, random_walk
from viz_core.lessons.slow import results_of
from viz_core.numerals import counted, num, percent
from viz_core.settings import Settings, seed, slider

Pieces = list[partial[Floats]]
REPETITIONS_IN_A_PIECE = 25
"""Larger pieces take less time in all, but each holds a worker for longer."""
SEEDS_IN_A_PIECE = 20
SEEDS_ROUNDED_TO = 5
"""A few spare seeds cost little, and let neighbouring places on the slider share their pieces."""


class WalkSettings(Settings):
    repetitions: int = slider(100, "Repetitions", 10, 200, 10)
    seed: int = seed()


class ReplaySettings(Settings):
    noise: float = slider(2.0, "Noise in the dense rewards", 0, 4, 0.25)
    seeds: int = slider(20, "Seeds", 3, 40)
    seed: int = seed()


_TARGET = r"«return|R» + «discount|\gamma^k»\,"
WALK_FORMULAS = {
    "td": formula(
        r"«value|V(s)» \leftarrow «value|V(s)» + \alpha\,("
        + _TARGET
        + r"«value|V(s_k)» - «value|V(s)»)",
        r"n = @n: ~~ \;\text{error}\; @error \;\text{at}\; \alpha = @alpha",
    )
}
REPLAY_FORMULAS = {
    "q": formula(
        r"\text{target} = " + _TARGET + r"\max_a «value|Q(s_k, a)»",
        r"n = @n: ~~ \;@sparse \;\text{sparse}, ~~ \;@dense \;\text{dense, on average}",
    )
}
WALK_OPENING = (
    "An agent steps left or right at random, and is paid only at the two ends. It learns each "
    "state's value from the next n rewards and the value of the state after them."
)
REPLAY_OPENING = (
    "Q-learning estimates Q(s, a), the return to expect from action a in state s, and prefers the "
    "action with the highest Q. In this corridor, going right is always best."
)
REPLAY_TITLES = ("Sparse rewards: at the far end", "Dense rewards: at every step")
REPLAY_SCORES = (
    "With n = {n}, on average over its training, it prefers right in {sparse} of the cells with "
    "sparse rewards, and in {dense} with dense ones."
)
WALK_NOTES = """
Figure 7.2 of Sutton and Barto's *Reinforcement Learning: An Introduction* (2018), computed here.
A walker starts in the middle of 19 states and steps at random; the left end pays −1 and the right
end +1. The typical error is the root mean square over the states, averaged over the first ten episodes.
Every n and step size sees the same walks.
"""
REPLAY_NOTES = """
Tabular Q-learning in a corridor of 16 cells, with one prioritized replay per step. The **sparse**
corridor pays 1 at its right end and nothing else. The **dense** one pays +1 for a step right and −1
for a step left, plus noise. Right is best everywhere, so the score is the share of cells where the
agent prefers it. Bands are 95% intervals of the mean over seeds.

For speed, the learners run side by side in arrays. Given the same random numbers, one learner made
of this page's deque and sum tree gets the same scores.

Replayed windows hold exploratory actions of an older policy, and nothing corrects for that. The
bias grows with n, so Rainbow keeps n at 3; from 3 to 10 is usual.
"""


def prediction(settings: WalkSettings) -> Figure:
    return walk(results_of("Walking…", walk_pieces(settings)))


def control(settings: ReplaySettings) -> Figure:
    results = results_of("Learning…", replay_pieces(settings))
    return replay(np.concatenate(results)[: settings.seeds])


def _cut(every: range, size: int) -> list[range]:
    """Parts of this size from the start, so that a longer range begins with the same parts."""
    return [every[i : i + size] for i in range(0, len(every), size)]


def walk_pieces(settings: WalkSettings) -> Pieces:
    parts = _cut(range(settings.repetitions), REPETITIONS_IN_A_PIECE)
    return [partial(random_walk.errors, settings.seed, part) for part in parts]


def _clearly_above(these: Floats, those: Floats) -> bool:
    """Whether the 95% interval of the differences, pair by pair, lies above 0."""
    return bool(interval(these - those)[1] > 0)


def _walk_caption(i: int, winner: int, errors: Floats) -> str:
    """`errors` is `(repetition, n)`, each n at its best step size."""
    ns = random_walk.NS
    least = errors.mean(0)
    if i == winner:
        why = "the least of all: far enough to carry the reward back, near enough to stay steady"
    elif num(least[i]) == num(least[winner]) or not _clearly_above(errors[:, i], errors[:, winner]):
        why = f"about the same as at n = {ns[winner]}: these walks cannot tell the two apart"
    elif i < winner:
        why = f"more than at n = {ns[winner]}: each episode carries its reward back too few states"
    else:
        why = (
            f"more than at n = {ns[winner]}: longer returns depend more on how one walk happened "
            "to end"
        )
    return f"With n = {ns[i]} the best error is {num(least[i])}, {why}."


def walk(results: Sequence[Floats]) -> Figure:
    ns = random_walk.NS
    alphas = random_walk.ALPHAS
    runs = np.concatenate(results)
    errors = runs.mean(0)
    best = errors.argmin(1)
    at_best = runs[:, np.arange(len(ns)), best]
    least, low, high = interval(at_best)
    winner = int(least.argmin())
    frames = []
    floor = min(0.24, least.min() - 0.01)
    heights = Axis("typical error", floor, 0.56)
    for i, n in enumerate(ns):
        values = {"n": num(n), "error": num(least[i]), "alpha": num(alphas[best[i]])}
        label = f"n = {n}: {values['error']} at α = {values['alpha']}"
        lit = [
            Mark("line", alphas, errors[i], METHODS[i], f"{n}, highlighted", 5),
            reading(label, METHODS[i]),
            dot(alphas[best[i]], least[i], METHODS[i], f"{n}, at its best"),
        ]
        show = {"marks": [lit, [dot(n, least[i], METHODS[i], f"n = {n}")]]}
        line = nstep.LISTING.line("total +=")
        caption = _walk_caption(i, winner, at_best)
        if i == 0:
            caption = f"{WALK_OPENING} {caption}"
        frames.append(Frame(caption, "td", values, line, show))
    lines = [method(i, alphas, errors[i], num(n), width=1.8) for i, n in enumerate(ns)]
    summary = [Mark("band", ns, low, "muted", "95% interval", top=high), Mark("line", ns, least)]
    panels = [
        Panel(
            "Error of the values, for n =",
            lines,
            Axis("step size α: how far each update moves a value", 0, 1),
            heights,
            span=2,
        ),
        Panel(
            "At the best α",
            summary,
            Axis("window n", log=True, ticks=[(n, num(n)) for n in ns]),
            Axis("typical error"),
            seeks=True,
        ),
    ]
    title = "Error of n-step TD on a random walk, against step size and against n"
    return Figure(
        "walk",
        title,
        "chart",
        Chart(panels, 3, stops=ns),
        frames,
        WALK_FORMULAS,
        nstep.LISTING.html,
        seconds=2.5,
    )


def replay_pieces(settings: ReplaySettings) -> Pieces:
    """Both tasks share a piece: most of its time is the same for few learners as for many."""
    count = math.ceil(settings.seeds / SEEDS_ROUNDED_TO) * SEEDS_ROUNDED_TO
    parts = _cut(range(settings.seed, settings.seed + count), SEEDS_IN_A_PIECE)
    return [partial(q_learning.learn, part, settings.noise) for part in parts]


def _leaders(averages: Floats) -> list[int]:
    """The windows that the best does not clearly beat. `averages` is `(seed, n)`."""
    best = averages[:, averages.mean(0).argmax()]
    return [
        n for n, own in zip(q_learning.NS, averages.T, strict=True) if not _clearly_above(best, own)
    ]


def _replay_caption(averages: Floats) -> str:
    """`averages` is `(seed, task, n)`. A reason is given only where the seeds bear it out."""
    shortest, *_, longest = q_learning.NS
    findings = []
    for task, name, loser, reason in (
        (0, "sparse", shortest, "a single step carries a rare reward back too slowly"),
        (1, "dense", longest, "a long window sums more stray actions and any noise"),
    ):
        leaders = _leaders(averages[:, task])
        named = " and ".join(f"n = {n}" for n in leaders)
        if len(leaders) == len(q_learning.NS):
            finding = "no n is ahead by more than seed noise"
        else:
            finding = f"{named} scored best" if len(leaders) == 1 else f"{named} share the lead"
        if loser not in leaders:
            finding += f": {reason}"
        findings.append(f"the {name} task, {finding}.")
    return f"Over {counted(len(averages), 'seed')} of {findings[0]} On {findings[1]}"


def replay(scores: Floats) -> Figure:
    """`scores` is `(seed, task, n, time)`."""
    ns = q_learning.NS
    mean, low, high = interval(scores)
    steps = np.arange(mean.shape[-1]) * q_learning.EVERY
    average = mean.mean(-1)
    frames = []
    for i, n in enumerate(ns):
        values = {"n": num(n), "sparse": percent(average[0, i]), "dense": percent(average[1, i])}
        lit = [
            [
                Mark("line", steps, mean[task, i], METHODS[i], f"n = {n}, highlighted", 4.5),
                level(average[task, i], f"n = {n}, on average", METHODS[i], labelled=False),
                reading(f"n = {n} averages {percent(average[task, i])}", METHODS[i]),
            ]
            for task in (0, 1)
        ]
        caption = REPLAY_SCORES.format_map(values)
        if i == 0:
            caption = f"{REPLAY_OPENING} {caption}"
        if i == len(ns) - 1:
            caption = _replay_caption(scores.mean(-1))
        frames.append(Frame(caption, "q", values, nstep.LISTING.line("total +="), {"marks": lit}))
    shares = Axis(
        "cells where it prefers right",
        0,
        1.03,
        ticks=[(share, percent(share)) for share in (0, 0.25, 0.5, 0.75, 1)],
    )
    panels = []
    for task, title in enumerate(REPLAY_TITLES):
        marks = []
        for i, n in enumerate(ns):
            name = f"n = {n} (95% interval)"
            top = high[task, i]
            marks.append(
                Mark("band", steps, low[task, i], METHODS[i], name, top=top, labelled=False)
            )
        marks += [method(i, steps, mean[task, i], f"n = {n}") for i, n in enumerate(ns)]
        panels.append(Panel(title, marks, Axis("steps taken"), shares))
    title = "Learning curves of n-step Q-learning on a sparse task and a dense one"
    return Figure(
        "replay",
        title,
        "chart",
        Chart(panels),
        frames,
        REPLAY_FORMULAS,
        nstep.LISTING.html,
        seconds=2.5,
    )
