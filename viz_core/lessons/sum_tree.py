"""Merged tuples get priorities, sums climb, draws descend, and replays change the priorities."""

from itertools import pairwise
from typing import Any

import numpy as np

from viz_core.algorithms.nstep import Merged, NStepQueue
from viz_core.algorithms.replay import SMALLEST_ERROR, PrioritizedBuffer, SumTree
from viz_core.lessons import nstep
from viz_core.lessons.chart import Axis, Chart, Mark, Panel
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.numerals import num
from viz_core.lessons.working import Listing, formula
from viz_core.settings import Settings, seed, slider


class TreeSettings(Settings):
    alpha: float = slider(0.6, "Priority exponent α", 0, 1, 0.05, "0 draws uniformly.")
    beta: float = slider(0.4, "Correction β", 0, 1, 0.05, "1 undoes the uneven draws fully.")
    n: int = slider(3, "Window n", 1, 10)
    seed: int = seed()


CAPACITY, DRAWS, GAMMA, RATE = 8, 1000, 0.9, 0.5
SCRIPT = "aaaarrarraarrarrr"
"""Add a tuple, or replay one."""
LISTING = Listing(
    PrioritizedBuffer.add,
    SumTree.climb,
    SumTree.descend,
    PrioritizedBuffer.weight,
    PrioritizedBuffer.replayed,
    terms={
        "priority": "priority priorities sums largest",
        "reward": "mass",
        "delta": "error",
        "ratio": "beta",
    },
)
FORMULAS = {
    "add": formula(
        r"«priority|p_{\text{new}}» = \text{the largest so far}",
        r"«priority|p_{@leaf}» = «priority|@p»",
    ),
    "climb": formula(
        r"«priority|\text{parent}» = \text{left} + \text{right}",
        r"«priority|@sum» = @left + @right",
    ),
    "draw": formula(
        r"«reward|m» = u \cdot «priority|\text{total}»",
        r"«reward|@mass» = @u \cdot «priority|@total»",
    ),
    "left": formula(
        r"«reward|m» < «priority|\text{left}»: \;\text{go left}",
        r"«reward|@mass» < «priority|@left»",
    ),
    "right": formula(
        r"«reward|m» \ge «priority|\text{left}»: \;\text{subtract it, go right}",
        r"«reward|@mass» - «priority|@left» = «reward|@rest»",
    ),
    "weight": formula(
        r"«ratio|w» = («priority|p» \,/\, «priority|p_{\min}»)^{-\beta}",
        r"«ratio|@w» = («priority|@p» \,/\, «priority|@least»)^{-@beta}",
    ),
    "replay": formula(
        r"«priority|p» = (|«delta|\delta»| + \epsilon)^{\alpha}",
        r"«priority|@p» = («delta|@error» + @small)^{@alpha}",
    ),
}
NOTES = r"""
Tuples with a large TD error have most to teach, so they are drawn more often: with probability
$P = p / \sum p$. The tree finds the one that a random mass falls on, and updates a priority, in
$\log_2 N$ steps each.

Uneven draws bias the average, so each update is scaled by $(NP)^{-\beta}$, divided by its largest
value over the filled slots. $N$ and the total cancel, which leaves $(p / p_{\min})^{-\beta}$.

The tuples are those of the first tab. The TD errors come from a table of values that starts at 0
and moves halfway to the target at each replay.
"""


class _Story:
    """Drives the real buffer and writes a frame for each thing that it does."""

    def __init__(self, settings: TreeSettings) -> None:
        self.settings, self.buffer = settings, PrioritizedBuffer(CAPACITY, settings.alpha)
        self.rng = np.random.default_rng(settings.seed)
        self.values = np.zeros(CAPACITY + 12)
        self.shown = [0.0] * (2 * CAPACITY)
        self.frequencies: list[list[Mark]] = []
        self.frames: list[Frame] = []

    def say(
        self, caption: str, kind: str, line: str, node: int, show: Any = None, **values: float
    ) -> None:
        labels = [f"s_{{{item.state}}}: R = {num(item.total)}" for item in self.buffer.items]
        scene = {
            "sums": list(self.shown),
            "node": node,
            "kind": kind,
            "labels": labels,
            "marks": self.frequencies,
        }
        numbers = {name: num(value) for name, value in values.items()}
        self.frames.append(Frame(caption, kind, numbers, LISTING.line(line), scene | (show or {})))

    def add(self, merged: Merged) -> None:
        index = self.buffer.add(merged)
        priority = self.shown[CAPACITY + index] = self.buffer.priorities[index]
        caption = (
            f"The tuple merged from step {merged.state} has no TD error yet, so it gets the "
            f"largest priority so far, {num(priority)}."
        )
        self.say(caption, "add", "index, self.largest", CAPACITY + index, leaf=index, p=priority)
        self.climb(CAPACITY + index)

    def climb(self, node: int) -> None:
        sums = self.buffer.tree.sums
        while (parent := node // 2) >= 1:
            self.shown[parent] = sums[parent]
            caption = "The change climbs: each parent is added up afresh from its two children."
            if parent == 1:
                caption = f"The root now holds the total priority, {num(sums[1])}."
                self.count_draws()
            children = {"left": sums[2 * parent], "right": sums[2 * parent + 1]}
            self.say(
                caption,
                "climb",
                "sums[2 * node] +",
                parent,
                {"from": node},
                sum=sums[parent],
                **children,
            )
            node = parent

    def count_draws(self) -> None:
        drawn = [self.buffer.draw(u) for u in self.rng.random(DRAWS).tolist()]
        expected = np.array(self.buffer.priorities) / self.buffer.tree.total
        seen = np.bincount(drawn, minlength=CAPACITY) / DRAWS
        bars = Mark("bars", np.arange(CAPACITY), seen, "priority", opacity=0.6)
        self.frequencies = [
            [bars, Mark("points", np.arange(len(expected)), expected, "ink", width=4)]
        ]

    def replay(self) -> None:
        tree, u = self.buffer.tree, self.rng.random()
        index, trail = tree.descend(u * tree.total)
        leaf = CAPACITY + index
        caption = f"To draw, pick a mass uniformly below the total: {num(trail[0])}."
        self.say(
            caption,
            "draw",
            "trail = self.sums",
            1,
            {"mass": trail[0]},
            mass=trail[0],
            u=u,
            total=tree.total,
        )
        for depth, (mass, rest) in enumerate(pairwise(trail), 1):
            node = leaf >> (len(trail) - 1 - depth)
            left, show = tree.sums[node & ~1], {"mass": rest, "from": node // 2}
            if node % 2:
                caption = f"The left branch holds only {num(left)}, so subtract that and go right."
                self.say(
                    caption, "right", "mass, node =", node, show, mass=mass, left=left, rest=rest
                )
            else:
                caption = f"The mass fits within the left branch's {num(left)}, so go left."
                self.say(caption, "left", "node = 2 * node", node, show, mass=mass, left=left)

        priorities, beta, old = self.buffer.priorities, self.settings.beta, self.buffer.items[index]
        weight = self.buffer.weight(index, beta)
        caption = (
            f"Slot {index} is drawn {priorities[index] / tree.total:.0%} of the time; to make up "
            f"for "
            f"uneven draws, its update is scaled by {num(weight)}."
        )
        self.say(
            caption,
            "weight",
            "** -beta",
            leaf,
            w=weight,
            p=priorities[index],
            least=min(priorities),
            beta=beta,
        )
        error = old.total + old.discount * self.values[old.next_state] - self.values[old.state]
        self.values[old.state] += RATE * weight * error
        self.buffer.replayed(index, error)
        priority = self.shown[leaf] = tree.sums[leaf]
        caption = (
            f"The replay finds a TD error of {num(error)}, so the priority becomes {num(priority)}."
        )
        self.say(
            caption,
            "replay",
            "** self.alpha",
            leaf,
            p=priority,
            error=abs(error),
            small=SMALLEST_ERROR,
            alpha=self.settings.alpha,
        )
        self.climb(leaf)


def tree(settings: TreeSettings) -> Figure:
    queue, story = NStepQueue(settings.n, GAMMA), _Story(settings)
    steps = nstep.steps_of(nstep.TABLE.decode(nstep.WRITTEN["endings"]))
    tuples = (merged for step in steps for merged in queue.push(step))
    for act in SCRIPT:
        if act == "a":
            story.add(next(tuples))
        else:
            story.replay()
    keys = [Mark("bars", [], [], "priority", "drawn"), Mark("points", [], [], "ink", "expected")]
    slots = Axis("slot", -0.6, CAPACITY - 0.4, ticks=[(i, str(i)) for i in range(CAPACITY)])
    chart = Chart([Panel(f"{DRAWS:,} draws", keys, slots, Axis("", 0, 1))], 1)
    draws = [i for i, frame in enumerate(story.frames) if frame.formula == "right"]
    return Figure(
        "tree",
        "A sum tree over eight tuples, with drawn and expected frequencies",
        "tree",
        {"chart": chart, "capacity": CAPACITY},
        story.frames,
        FORMULAS,
        LISTING.html,
        start=draws[len(draws) * 3 // 4] if draws else 0,
        seconds=1.4,
    )
