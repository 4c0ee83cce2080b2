"""A driver feeds its observers, and the maximum discounted return is worked out in the open."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pydantic import model_validator

from viz_core.algorithms.inputs import Floats
from viz_core.algorithms.metrics import DiscountedReturns, MaxDiscountedReturn, Score, score
from viz_core.envs import board
from viz_core.figures.chart import DASHED, DOTTED, Axis, Chart, Mark, Panel
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.lessons.metrics.playing import Episode, played
from viz_core.numerals import counted, digits_needed, exact, num, operand, without_dust
from viz_core.settings import Settings, choice, seed, slider
from viz_core.tasks import TASKS


class MetricSettings(Settings):
    task: str = choice(
        "board", "Task, played at random", {"board": "The 3 × 3 board", "cartpole": "CartPole"}
    )
    gamma: float = slider(1.0, "Discount γ", 0, 1, 0.01, "Multiplies the task's own discount.")
    episodes: int = slider(1000, "Episodes", 10, 2000, 10)
    seed: int = seed(4)

    @model_validator(mode="before")
    @classmethod
    def _discount_cartpole(cls, given: Any) -> Any:
        """The board brings its own discount; CartPole has none."""
        return {"gamma": 0.95, **given} if given.get("task") == "cartpole" else given


COLUMNS = 9
RETURN_DIGITS = 6
RULES = {
    "board": (
        f"The agent picks cells. A free one pays {exact(board.MOVE)}. The last free one pays "
        f"{exact(board.WIN)} and a taken one {exact(board.LOSS)}, and either ends the episode.",
        f"The board's own discount, {exact(board.DISCOUNT)} (0 at the end), is one of its rules. "
        "γ is your choice of how much the future counts. d is their product.",
    ),
    "cartpole": (
        "The agent pushes the cart left or right. Each step pays 1, until the pole leans too far or the cart "
        "leaves the rail.",
        "CartPole has no discount of its own, so d is just γ: your choice of how much the future "
        "counts.",
    ),
}
"""How each task is played, and where its discounts come from."""
MOVES = {
    board.MOVE: "picks a free cell",
    board.WIN: "fills the last cell",
    board.LOSS: "picks a taken cell",
}
SCENE = "An agent plays at random, and we keep its record: the best return of any episode so far."
LISTING = Listing(
    score,
    DiscountedReturns.__init__,
    DiscountedReturns.reset,
    DiscountedReturns.collect,
    MaxDiscountedReturn.reset,
    MaxDiscountedReturn.record,
    terms={
        "reward": "reward rewards",
        "discount": "discount discounts shifted gamma",
        "delta": "weights",
        "return": "terms total",
        "maximum:return": "best",
    },
)
_SUM = r"«return|G» = \sum «delta|w_t» «reward|r_t»"
FORMULAS = {
    "collect": formula(_SUM, r"«reward|r_{@t} = @r», ~~ \quad «discount|d_{@t} = @d»"),
    "shift": formula(
        r"«discount|[d_0, d_1, \dots, d_{T-1}]» \to «discount|[1, d_0, \dots, d_{T-2}]»"
    ),
    "compound": formula(
        r"«delta|w_0» = 1, ~~ \quad «delta|w_{t+1}» = «delta|w_t» \cdot «discount|d_t»",
        r"«delta|w_{@t}» = «delta|@w»",
    ),
    "sum": formula(
        _SUM + r" = «return|@total»", r"\text{a common bug, not compounding:}\; ~~ «wrong|@naive»"
    ),
    "record": formula(
        r"\text{maximum} = «maximum:return|@best», ~~ \quad \text{mean} = «value|@mean»",
        r"\text{maximum with a common bug:}\; «wrong|@naive»",
    ),
}
NOTES = '''
A metric is any object with these three methods. The driver and the learner show it whole episodes,
one step at a time.

```python
import gymnasium as gym
from viz_core import drive, train


class Falls:
    """How many episodes ended by termination."""

    def reset(self):
        self.count = 0

    def observe(self, reward, terminated, truncated, discount=1.0):
        self.count += terminated

    def result(self):
        return self.count


falls, env = Falls(), gym.make("CartPole-v1")
falls.reset()
drive(env, lambda observation: env.action_space.sample(), [falls], episodes=10)
train("CartPole-v1", metrics=[falls])
print(falls.result())
```

On the board a free cell pays 0.1, a taken one −1 and the last one +1. The board's own discount is
0.95, or 0 on the step that ends the game, and each d above is that times γ.
A well-known tutorial prints 1.715 for this game. These constants reproduce that figure if the
discounts are shifted but not compounded; at γ = 1 the true return of a full board is 1.33658. Only 61% of
runs of 1,000 episodes ever fill it.
'''


def record(settings: MetricSettings) -> Figure:
    kinds, order = played(settings.task, settings.seed, settings.episodes)
    discounts = [[settings.gamma * own for own in kind.discounts] for kind in kinds]
    scores = [score(kind.rewards, each) for kind, each in zip(kinds, discounts, strict=True)]
    totals = np.array([each.total for each in scores])[order]
    numbers = np.arange(1, settings.episodes + 1)
    pairs = zip(scores, kinds, strict=True)
    naive = np.array([np.dot(each.shifted, kind.rewards) for each, kind in pairs])[order]
    records = np.flatnonzero(np.diff(np.maximum.accumulate(totals), prepend=-np.inf) > 0).tolist()
    size = max(abs(reward) for reward in kinds[0].rewards)
    returns = without_dust(totals, size)
    naive = without_dust(naive, size)
    running = {
        "best": np.maximum.accumulate(returns),
        "mean": without_dust(returns.cumsum() / numbers, size),
        "naive": np.maximum.accumulate(naive),
    }

    def standing(index: int) -> dict[str, str]:
        return {key: num(column[index], RETURN_DIGITS) for key, column in running.items()}

    frames: list[Frame] = []
    shown: list[dict[str, Any]] = []
    chapters = []
    for place, index in enumerate(records):
        chapters.append((len(frames), f"episode {index + 1}"))
        kind = order[index]
        sheet = _sheet(kinds[kind], discounts[kind], scores[kind], returns[index], index + 1)
        shown.append(sheet)
        name = "best episode" if index == records[-1] else f"episode {index + 1}"
        moves = _moves(settings.task, kinds[kind])
        frames += _scoring(sheet, moves, place, num(naive[index], RETURN_DIGITS), name)
        caption = _new_record(totals[index], totals[records[place - 1]] if place else None)
        show = {"episode": place, "kind": "record", "upto": index + 1}
        line = LISTING.line("self.best = total")
        frames.append(Frame(caption, "record", standing(index), line, show))
    caption = _summary(returns, standing(-1))
    last = {**frames[-1].show, "upto": settings.episodes}
    line = LISTING.line("total > self.best")
    frames.append(Frame(caption, "record", standing(-1), line, last, "summary"))
    frames[0] = replace(frames[0], caption=f"{SCENE} {frames[0].caption}", name="first step")

    growing = partial(Mark, x=numbers, grows=True)
    buggy: dict[str, Any] = {"term": "wrong", "dash": DOTTED}
    marks = [
        growing("points", y=returns, term="faint", width=1.6, opacity=0.7),
        growing("line", y=running["best"], term="maximum:return", name="max", width=3),
        growing("line", y=running["mean"], term="value", name="mean", dash=DASHED),
        growing("line", y=running["naive"], name="uncompounded", labelled=False, **buggy),
        Mark("line", [], [], name="max with a bug", **buggy),
    ]
    episode_axis = Axis("episode", 1, settings.episodes, log=True)
    chart = Chart([Panel("So far", marks, episode_axis, Axis("return G"))], 1)
    return Figure(
        "metrics",
        "An episode's rewards and discounts being scored, and the record over all episodes",
        "metrics",
        {"episodes": shown, "chart": chart, "rules": RULES[settings.task]},
        frames,
        FORMULAS,
        LISTING.html,
        chapters=chapters,
        seconds=1.0,
        world=settings.task,
    )


def _sheet(
    episode: Episode, discounts: list[float], worked: Score, total: float, number: int
) -> dict[str, Any]:
    """One episode as it is drawn. The middle of a long one is a single column, with its sum."""
    length = len(episode.rewards)
    steps = list(range(length))
    skipped = steps[COLUMNS - 3 : -2] if length > COLUMNS else []
    columns = [*steps[: COLUMNS - 3], None, *steps[-2:]] if skipped else [*steps]
    middle = math.fsum(worked.terms[t] for t in skipped)
    terms = [middle if t is None else worked.terms[t] for t in columns]
    digits = digits_needed(lambda *each: math.fsum(each), total, *terms, digits=RETURN_DIGITS)

    def cells(row: list[float], text: Callable[[float], str]) -> list[str]:
        return ["…" if t is None else text(row[t]) for t in columns]

    def pose(t: int) -> list[float]:
        return [*episode.observations[t].tolist(), episode.actions[t], episode.rewards[t]]

    return {
        "number": number,
        "steps": columns,
        "heads": [f"sum {skipped[0]}…{skipped[-1]}" if t is None else str(t) for t in columns],
        "poses": [None if t is None else pose(t) for t in columns],
        "table": {
            "t": steps,
            "reward r": episode.rewards,
            "discount d": discounts,
            "shifted": worked.shifted,
            "weight w": worked.weights,
            "w × r": worked.terms,
            "G": [total],
        },
        "texts": {
            "reward r": cells(episode.rewards, exact),
            "discount d": cells(discounts, exact),
            "shifted": cells(worked.shifted, exact),
            "weight w": cells(worked.weights, partial(num, digits=digits)),
            "w × r": [num(term, digits) for term in terms],
        },
        "total": num(total, RETURN_DIGITS),
    }


def _moves(task: str, episode: Episode) -> list[str]:
    """What the agent does at each step, in words."""
    if task == "board":
        return [MOVES[reward] for reward in episode.rewards]
    return [f"pushes {TASKS['CartPole-v1'].actions[action]}" for action in episode.actions]


def _scoring(
    sheet: dict[str, Any], moves: list[str], place: int, naive: str, name: str
) -> list[Frame]:
    """The frames in which an episode is collected, shifted, compounded and summed."""
    number = sheet["number"]
    texts = sheet["texts"]
    last = sheet["steps"][-1]
    frames = []

    def add_frame(caption: str, kind: str, line: str, values: dict[str, str], **show: Any) -> None:
        show |= {"episode": place, "kind": kind, "upto": number - 1}
        stage = "" if kind == "collect" else f"{name}: {kind}"
        frames.append(Frame(caption, kind, values, LISTING.line(line), show, stage))

    for column, t in enumerate(sheet["steps"]):
        if t is None:
            continue
        reward = texts["reward r"][column]
        discount = texts["discount d"][column]
        caption = (
            f"At step {t} of episode {number} the agent {moves[t]} and gets {reward}. We note that "
            "reward and the step's discount d."
        )
        values = {"t": str(t), "r": operand(reward), "d": discount}
        add_frame(caption, "collect", "append(reward)", values, column=column)
    caption = (
        "A step's discount shrinks only the rewards after it, and not its own. So the discounts are "
        "shifted on by one step, and the first reward gets a 1."
    )
    add_frame(caption, "shift", "shifted = [", {})
    caption = (
        "Discounts compound: each reward's weight is the product of all the discounts before it."
    )
    add_frame(caption, "compound", "weights = list", {"t": str(last), "w": texts["weight w"][-1]})
    caption = f"The weighted rewards of {counted(last + 1, 'step')} add up to {sheet['total']}."
    if naive != sheet["total"]:
        caption += f" Code that forgets to compound, a common bug, gets {naive}."
    add_frame(caption, "sum", "total = math", {"total": sheet["total"], "naive": naive})
    return frames


def _new_record(total: float, old: float | None) -> str:
    if old is None:
        return "That is the first result, so it becomes the record, and the lists start afresh."
    if num(total, RETURN_DIGITS) == num(old, RETURN_DIGITS):
        return (
            f"That tops the old record by only {num(total - old, 2)}, too little to show: the "
            "discounts leave almost nothing of the later rewards."
        )
    return "That beats every earlier episode, so it becomes the record, and the lists start afresh."


def _summary(returns: Floats, standing: dict[str, str]) -> str:
    figures = (
        f"After {counted(len(returns), 'episode')} the maximum is {standing['best']} and the mean "
        f"{standing['mean']}."
    )
    if returns.max() == returns.min():
        return f"{figures} Every episode scored the same, so luck played no part."
    if returns.max() - returns.mean() < 0.01 * abs(returns.max()):
        return f"{figures} The two are within 1% of each other, so luck hardly matters here."
    return f"{figures} The agent never learned anything: the maximum is just its luckiest episode."
