"""Merged tuples get priorities, sums climb, draws descend, and replays change the priorities."""

from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise
from operator import add, mul, sub
from typing import Any

import numpy as np

from viz_core.algorithms.nstep import Merged, NStepQueue
from viz_core.algorithms.replay import SMALLEST_ERROR, PrioritizedBuffer, SumTree
from viz_core.figures.chart import Axis, Chart, Mark, Panel
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.nstep import merging as nstep
from viz_core.numerals import (
    digits_apart,
    exact,
    num,
    percent,
    told_apart,
    true_sum,
    without_dust,
)
from viz_core.settings import Settings, seed, slider


class TreeSettings(Settings):
    alpha: float = slider(0.6, "Priority exponent α", 0, 1, 0.05, "0 draws uniformly.")
    beta: float = slider(0.4, "Correction β", 0, 1, 0.05, "1 undoes the uneven draws fully.")
    n: int = slider(3, "Window n", 1, 10)
    seed: int = seed()


CAPACITY = 8
DRAWS = 1000
GAMMA = 0.9
RATE = 0.5
SCRIPT = "aaaarrarraarrarrr"
"""What happens, in order: "a" adds a tuple, and "r" replays one."""
SCENE = (
    "A replay buffer keeps tuples of past steps to learn from again. Each has a priority, which says "
    "how often to draw it, and sits in a slot at the foot of this tree."
)
FINDING = (
    "Each slot is drawn in proportion to its priority, and a draw follows just one path down the "
    "tree, however large the buffer is."
)
LISTING = Listing(
    SumTree.__init__,
    "viz_core.algorithms.replay:SumTree.total",
    SumTree.climb,
    SumTree.descend,
    PrioritizedBuffer.__init__,
    "viz_core.algorithms.replay:PrioritizedBuffer.priorities",
    PrioritizedBuffer.add,
    PrioritizedBuffer.draw,
    PrioritizedBuffer.weight,
    PrioritizedBuffer.update_priority,
    terms={
        "priority": "priority priorities sums max_priority",
        "mass:reward": "mass",
        "delta": "error",
        "weight:ratio": "weight",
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
        r"«mass:reward|m» = u \cdot «priority|\text{total}»",
        r"«mass:reward|@mass» = @u \cdot «priority|@total»",
    ),
    "left": formula(
        r"«mass:reward|m» < «priority|\text{left}»: \;\text{go left}",
        r"«mass:reward|@mass» < «priority|@left»",
    ),
    "right": formula(
        r"«mass:reward|m» \ge «priority|\text{left}»: \;\text{subtract it, go right}",
        r"«mass:reward|@mass» - «priority|@left» = «mass:reward|@rest»",
    ),
    "weight": formula(
        r"«weight:ratio|w» = («priority|p» \,/\, «priority|p_{\min}»)^{-\beta}",
        r"«weight:ratio|@w» = («priority|@p» \,/\, «priority|@least»)^{-@beta}",
    ),
    "replay": formula(
        r"«priority|p» = (|«delta|\delta»| + \epsilon)^{\alpha}",
        r"«priority|@p» = («delta|@error» + @small)^{@alpha}",
    ),
}
NOTES = r"""
Tuples with a large TD error have most to teach, so for $\alpha > 0$ they are drawn more often: with
probability $P = p / \sum p$. The tree finds the one that a random mass falls on, and updates a priority, in
$\log_2 N$ steps each.

Uneven draws bias the average, so each update is scaled by $(NP)^{-\beta}$, divided by its largest
value over the filled slots. $N$ and the total cancel, which leaves $(p / p_{\min})^{-\beta}$.

The tuples are merged from the steps of the example "Both kinds of ending", with γ = 0.9 and the
window $n$ that is set here. The TD errors come from a table of values that starts at 0. Each replay
moves a value by half of its TD error, times the weight $w$.
"""


class _Recorder:
    """Drives the real buffer and writes a frame for each thing that it does."""

    def __init__(self, settings: TreeSettings) -> None:
        self.settings = settings
        self.buffer = PrioritizedBuffer(CAPACITY, settings.alpha)
        self.rng = np.random.default_rng(settings.seed)
        self.values = [0.0] * (CAPACITY + 12)
        self.shown = [0.0] * (2 * CAPACITY)
        self.frequencies: list[list[Mark]] = []
        self.labels: list[str] = []
        self.frames: list[Frame] = []
        self.replays = 0

    def add_frame(
        self,
        caption: str,
        kind: str,
        line: str,
        values: dict[str, str],
        cells: dict[int, str],
        **show: Any,
    ) -> None:
        """`cells` are the nodes whose numbers the formula prints, the active one first."""
        scene = {
            "sums": list(self.shown),
            "texts": [cells.get(node) or num(value) for node, value in enumerate(self.shown)],
            "node": next(iter(cells)),
            "labels": self.labels,
            "totals": [item.total for item in self.buffer.items],
            "marks": self.frequencies,
        }
        self.frames.append(Frame(caption, kind, values, LISTING.line(line), scene | show))

    def add(self, merged: Merged) -> None:
        index = self.buffer.add(merged)
        self.labels = [
            f"s_{{{item.first.state}}}: R = {num(item.total)}" for item in self.buffer.items
        ]
        leaf = CAPACITY + index
        self.shown[leaf] = self.buffer.priorities[index]
        priority = num(self.shown[leaf])
        caption = (
            f"The tuple merged from step {merged.first.state} has no TD error yet, so it gets the "
            f"largest priority so far, {priority}."
        )
        if index and max(self.buffer.priorities[:index]) < self.shown[leaf]:
            caption += " A slot had that earlier, until a replay lowered it."
        values = {"leaf": str(index), "p": priority}
        self.add_frame(caption, "add", "index, self.max_priority", values, {leaf: priority})
        self.climb(leaf)

    def climb(self, node: int) -> None:
        sums = self.buffer.tree.sums
        while node > 1:
            parent = node // 2
            self.shown[parent] = sums[parent]
            left, right, total = true_sum(add, sums[parent], sums[2 * parent], sums[2 * parent + 1])
            caption = "Each node holds the sum of the two below it, so the sums above that slot are redone."
            if parent == 1:
                caption = f"The top node, the root, now holds the total priority, {total}."
                self.count_draws()
            values = {"sum": total, "left": left, "right": right}
            cells = {parent: total, 2 * parent: left, 2 * parent + 1: right}
            self.add_frame(caption, "climb", "sums[2 * node] +", values, cells, source=node)
            node = parent

    def count_draws(self) -> None:
        uniforms = np.sort(self.rng.random(DRAWS)).tolist()
        # A larger number never draws an earlier slot. A search finds where each slot's draws begin.
        starts = [bisect_left(uniforms, slot, key=self.buffer.draw) for slot in range(1, CAPACITY)]
        expected = np.array(self.buffer.priorities) / self.buffer.tree.total
        observed = np.diff([0, *starts, DRAWS]) / DRAWS
        slots = list(range(CAPACITY))
        bars = Mark("bars", slots, observed, "drawn:priority", "drawn", opacity=0.6)
        points = Mark("points", slots[: len(expected)], expected, "ink", "expected", 4)
        self.frequencies = [[bars, points]]

    def replay(self) -> None:
        index = self.draw()
        self.replays += 1
        self.frames[-1] = replace(self.frames[-1], name=f"draw {self.replays} reaches its leaf")
        self.weigh(index)
        self.learn(index)
        self.climb(CAPACITY + index)

    def draw(self) -> int:
        tree = self.buffer.tree
        uniform = self.rng.random()
        index, masses = tree.descend(uniform * tree.total)
        digits = digits_apart(masses[0], tree.total)
        u, total, mass = true_sum(mul, masses[0], uniform, tree.total, digits=digits)
        caption = (
            f"To draw a tuple, pick a random number between 0 and the total, {total}. This is the "
            f"mass m, here {mass}, and the dot carries it down."
        )
        values = {"mass": mass, "u": u, "total": total}
        label = f"m = {u} × {total} = {mass}"
        self.add_frame(caption, "draw", "mass = uniform", values, {1: total}, mass=label)
        path = [CAPACITY + index]
        while path[0] > 1:
            path.insert(0, path[0] // 2)
        for node, (before, after) in zip(path[1:], pairwise(masses), strict=True):
            self.descend(node, before, after)
        return index

    def descend(self, node: int, before: float, after: float) -> None:
        sums = self.buffer.tree.sums
        parent = node // 2
        if node == 2 * parent:
            mass, left = told_apart(before, sums[node])
            caption = f"The mass fits within the left branch's {left}, so go left."
            kind = "left"
            line = "node = left"
            label = f"m = {mass}"
            values = {"mass": mass, "left": left}
            cells = {node: left}
        else:
            mass, left, rest = true_sum(sub, after, before, sums[node - 1])
            caption = f"The left branch holds only {left}, so subtract that and go right."
            kind = "right"
            line = "mass -="
            label = f"m = {mass} − {left} = {rest}"
            values = {"mass": mass, "left": left, "rest": rest}
            cells = {node: num(sums[node]), node - 1: left}
        self.add_frame(caption, kind, line, values, cells, mass=label, source=parent)

    def weigh(self, index: int) -> None:
        priorities = self.buffer.priorities
        own = priorities[index]
        smallest = min(priorities)
        weight = self.buffer.weight(index, self.settings.beta)
        p, least, beta, w = true_sum(
            lambda p, least, beta: (p / least) ** -beta,
            weight,
            own,
            smallest,
            exact(self.settings.beta),
            digits=digits_apart(weight, 1),
        )
        drawn = f"Slot {index} is drawn {percent(own / self.buffer.tree.total)} of the time"
        if max(priorities) == smallest:
            caption = f"{drawn}, like every filled slot. The draws are even, so its weight is 1."
        elif self.settings.beta == 0:
            caption = f"{drawn}. The draws are uneven, but β = 0 leaves every weight at 1."
        elif own == smallest:
            caption = f"{drawn}. No filled slot is drawn less often, so it keeps a weight of 1."
        else:
            caption = f"{drawn}; to make up for uneven draws, its update is multiplied by {w}."
        values = {"w": w, "p": p, "least": least, "beta": beta}
        cells = {CAPACITY + index: p, CAPACITY + priorities.index(smallest): least}
        notes = [(f"w = {w}", "weight:ratio"), (f"β = {beta}", "muted")]
        self.add_frame(caption, "weight", "** -beta", values, cells, notes=notes)

    def learn(self, index: int) -> None:
        old = self.buffer.items[index]
        leaf = CAPACITY + index
        target = old.total + old.discount * self.values[old.last.next_state]
        error = without_dust(target - self.values[old.first.state], target)
        self.values[old.first.state] += RATE * self.buffer.weight(index, self.settings.beta) * error
        self.buffer.update_priority(index, error)
        self.shown[leaf] = self.buffer.priorities[index]
        size, small, alpha, p = true_sum(
            lambda size, small, alpha: (size + small) ** alpha,
            self.shown[leaf],
            abs(error),
            SMALLEST_ERROR,
            exact(self.settings.alpha),
        )
        signed = f"−{size}" if error < 0 else size
        caption = f"The replay finds a TD error of {signed}, so the priority becomes {p}."
        if self.settings.alpha == 0:
            caption = f"The replay finds a TD error of {signed}, but at α = 0 every priority is 1."
        values = {"p": p, "error": size, "small": small, "alpha": alpha}
        notes = [(f"|δ| = {size}", "delta"), (f"ε = {small}, α = {alpha}", "muted")]
        self.add_frame(caption, "replay", "** self.alpha", values, {leaf: p}, notes=notes)


def tree(settings: TreeSettings) -> Figure:
    queue = NStepQueue(settings.n, GAMMA)
    recorder = _Recorder(settings)
    steps = nstep.steps_of(nstep.TABLE.decode(nstep.WRITTEN["endings"]))
    tuples = (merged for step in steps for merged in queue.push(step))
    for act in SCRIPT:
        if act == "a":
            recorder.add(next(tuples))
        else:
            recorder.replay()
    keys = [
        Mark("bars", [], [], "drawn:priority", "drawn"),
        Mark("points", [], [], "ink", "expected"),
    ]
    slots = Axis("slot", -0.6, CAPACITY - 0.4, ticks=[(i, str(i)) for i in range(CAPACITY)])
    chart = Chart([Panel(f"{DRAWS:,} draws", keys, slots, Axis("share of the draws", 0, 1))], 1)
    frames = recorder.frames
    frames[0] = replace(frames[0], caption=f"{SCENE} {frames[0].caption}")
    frames[-1] = replace(frames[-1], caption=f"{frames[-1].caption} {FINDING}")
    return Figure(
        "tree",
        "A sum tree over eight tuples, with drawn and expected frequencies",
        "tree",
        {"chart": chart, "capacity": CAPACITY},
        frames,
        FORMULAS,
        LISTING.html,
        seconds=1.4,
    )
