"""Which n? Two experiments, each run in pieces on the workers."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.experiments import q_learning, random_walk
from viz_core.experiments.spread import interval
from viz_core.lessons import nstep
from viz_core.lessons.chart import METHODS, Axis, Chart, Mark, Panel, dot, method, note
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.numerals import num
from viz_core.lessons.working import formula
from viz_core.settings import Settings, seed, slider

Pieces = list[Callable[[], Floats]]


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
WALK_NOTES = """
Figure 7.2 of Sutton and Barto's *Reinforcement Learning: An Introduction* (2018), computed here.
A walker starts in the middle of 19 states and steps at random; the left end pays −1 and the right
end +1. The error is the root mean square over the states, averaged over the first ten episodes.
Every n and step size sees the same walks.
"""
REPLAY_NOTES = """
Tabular Q-learning in a corridor of 16 cells, with this page's deque and prioritized buffer and one
replay per step. The **sparse** corridor pays 1 at its right end and nothing else. The **dense** one
pays +1 for a step right and −1 for a step left, plus noise. Right is best everywhere, so the score
is the share of cells where the agent prefers it. Bands are 95% intervals of the mean over seeds.

Replayed windows hold exploratory actions of an older policy, and nothing corrects for that. The
bias grows with n, so Rainbow keeps n at 3; from 3 to 10 is usual.
"""


def walk_pieces(settings: WalkSettings) -> Pieces:
    parts = (range(i, min(i + 5, settings.repetitions)) for i in range(0, settings.repetitions, 5))
    return [partial(random_walk.errors, settings.seed, part) for part in parts]


def walk(results: Sequence[Floats]) -> Figure:
    ns, alphas, runs = random_walk.NS, random_walk.ALPHAS, np.concatenate(results)
    errors = runs.mean(0)
    best, rows = errors.argmin(1), np.arange(len(ns))
    least, low, high = interval(runs[:, rows, best])
    winner, frames = int(least.argmin()), []
    for i, n in enumerate(ns):
        if i == winner:
            why = "the least of all: far enough to spread the reward, near enough to stay steady"
        elif i < winner:
            why = (
                f"more than at n = {ns[winner]}: each episode carries its reward back too few "
                f"states"
            )
        else:
            why = (
                f"more than at n = {ns[winner]}: long returns mostly record how one walk happened "
                f"to end"
            )
        values = {"n": str(n), "error": num(least[i]), "alpha": num(alphas[best[i]])}
        lit = [
            Mark("line", alphas, errors[i], METHODS[i], width=5),
            note(alphas[best[i]], least[i], f"n = {n}", METHODS[i]),
        ]
        caption = f"With n = {n} the best error is {num(least[i])}, {why}."
        frames.append(
            Frame(
                caption,
                "td",
                values,
                nstep.LISTING.line("total +="),
                {"marks": [lit, [dot(n, least[i], METHODS[i])]]},
            )
        )
    lines = [method(i, alphas, errors[i], str(n), width=1.8) for i, n in enumerate(ns)]
    summary = [Mark("band", ns, low, "muted", "95% interval", top=high), Mark("line", ns, least)]
    panels = [
        Panel("RMS error, for n =", lines, Axis("step size α", 0, 1), Axis("", 0.24, 0.56), span=2),
        Panel(
            "Best error", summary, Axis("n", log=True, ticks=[(n, str(n)) for n in ns]), seeks=True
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
        start=winner,
        seconds=2.5,
    )


def replay_pieces(settings: ReplaySettings) -> Pieces:
    return [
        partial(q_learning.one_seed, settings.seed + i, settings.noise)
        for i in range(settings.seeds)
    ]


def replay(results: Sequence[Floats]) -> Figure:
    ns, scores = q_learning.NS, np.array(results)
    mean, low, high = interval(scores)
    steps, average = np.arange(mean.shape[-1]) * q_learning.EVERY, mean.mean(-1)
    sparse, dense = (ns[i] for i in average.argmax(1))
    caption = (
        f"Over {len(scores)} seeds, n = {sparse} scored best on the sparse, quiet task and n = "
        f"{dense} on "
        "the dense one: a long window carries a rare reward far, but also sums noise and stray "
        "actions."
    )
    frames = []
    for i, n in enumerate(ns):
        values = {"n": str(n), "sparse": f"{average[0, i]:.0%}", "dense": f"{average[1, i]:.0%}"}
        lit = [[Mark("line", steps, mean[task, i], METHODS[i], width=4.5)] for task in (0, 1)]
        frames.append(Frame(caption, "q", values, nstep.LISTING.line("total +="), {"marks": lit}))
    panels = []
    for task, title in enumerate(("Sparse and quiet", "Dense and noisy")):
        marks = [
            Mark("band", steps, low[task, i], METHODS[i], top=high[task, i]) for i in range(len(ns))
        ]
        marks += [method(i, steps, mean[task, i], f"n = {n}") for i, n in enumerate(ns)]
        shares = Axis(
            "", 0, 1.03, ticks=[(share, f"{share:.0%}") for share in (0, 0.25, 0.5, 0.75, 1)]
        )
        panels.append(Panel(f"{title}: cells learned", marks, Axis("steps"), shares))
    title = "Learning curves of n-step Q-learning on a sparse task and a dense, noisy one"
    return Figure(
        "replay",
        title,
        "chart",
        Chart(panels),
        frames,
        REPLAY_FORMULAS,
        nstep.LISTING.html,
        start=1,
        seconds=2.5,
    )
