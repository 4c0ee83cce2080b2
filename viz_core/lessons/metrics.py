"""A driver feeds its observers, and the maximum discounted return is worked out in the open."""

from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np
from pydantic import model_validator

from viz_core.algorithms.driver import drive
from viz_core.algorithms.metrics import DiscountedReturns, MaxDiscountedReturn, MeanReturn, score
from viz_core.envs.board import Board
from viz_core.lessons.chart import DASHED, DOTTED, Axis, Chart, Mark, Panel
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.numerals import counted, num, operand
from viz_core.lessons.working import Listing, formula
from viz_core.settings import Settings, choice, seed, slider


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
LISTING = Listing(
    DiscountedReturns.collect,
    score,
    MaxDiscountedReturn.record,
    terms={
        "reward": "reward rewards",
        "discount": "discount discounts shifted gamma",
        "delta": "weights",
        "return": "terms total best",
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
        _SUM + r" = «return|@total»", r"\text{shifted but not compounded:}\; «wrong|@naive»"
    ),
    "record": formula(
        r"\text{maximum} = «return|@best», ~~ \quad \text{mean} = «value|@mean»",
        r"\text{maximum, not compounded:}\; «wrong|@naive»",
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

On the board a free cell pays 0.1, a taken one −1 and the last one +1; each step's discount is 0.95.
A well-known tutorial prints 1.715 for this game. These constants reproduce that figure if the
discounts are shifted but not compounded; the true return of a full board is 1.33658. Only 61% of
runs of 1,000 episodes ever fill it.
'''


@dataclass
class _Episode:
    rewards: list[float] = field(default_factory=list)
    discounts: list[float] = field(default_factory=list)
    poses: list[Any] = field(default_factory=list)


class _Recorder(gym.Wrapper[Any, Any, Any, Any]):
    """Keeps each episode for the animation."""

    def __init__(self, env: gym.Env[Any, Any], gamma: float) -> None:
        super().__init__(env)
        self.gamma = gamma
        self.episodes: list[_Episode] = []

    def reset(self, **options: Any) -> Any:
        self.episodes.append(_Episode())
        return super().reset(**options)

    def step(self, action: Any) -> Any:
        observation, reward, _, _, info = result = super().step(action)
        episode = self.episodes[-1]
        episode.rewards.append(float(reward))
        episode.discounts.append(self.gamma * info.get("discount", 1.0))
        episode.poses.append([*observation.tolist(), int(action), float(reward)])
        return result


def record(settings: MetricSettings) -> Figure:
    """Plays many episodes, so it runs in a worker."""
    name = "Board" if settings.task == "board" else "CartPole-v1"
    recorder = _Recorder(Board() if settings.task == "board" else gym.make(name), settings.gamma)
    best, mean = MaxDiscountedReturn(settings.gamma), MeanReturn(settings.gamma)
    recorder.action_space.seed(settings.seed)
    drive(
        recorder,
        lambda _: recorder.action_space.sample(),
        [best, mean],
        episodes=settings.episodes,
        seed=settings.seed,
    )

    numbers, totals = np.arange(1, settings.episodes + 1), np.array(mean.totals)
    scores = [score(each.rewards, each.discounts) for each in recorder.episodes]
    naive = np.array(
        [np.dot(s.shifted, e.rewards) for s, e in zip(scores, recorder.episodes, strict=True)]
    )
    running = {
        "best": np.maximum.accumulate(totals),
        "mean": totals.cumsum() / numbers,
        "naive": np.maximum.accumulate(naive),
    }
    frames: list[Frame] = []
    shown: list[dict[str, Any]] = []
    chapters = []

    def say(caption: str, kind: str, line: str, values: dict[str, str], **show: Any) -> None:
        finished = shown[-1]["number"] - (kind != "record")
        place = {"episode": len(shown) - 1, "kind": kind, "upto": finished, **show}
        frames.append(Frame(caption, kind, values, LISTING.line(line), place))

    def standing(index: int) -> dict[str, str]:
        return {
            key: num(column[index], 6 if key != "mean" else 3) for key, column in running.items()
        }

    for index in np.flatnonzero(np.diff(running["best"], prepend=-np.inf) > 0).tolist():
        episode, worked = recorder.episodes[index], scores[index]
        length = len(episode.rewards)
        kept = (
            list(range(length))
            if length <= COLUMNS
            else [*range(COLUMNS - 3), length - 2, length - 1]
        )
        rows = {
            "reward": episode.rewards,
            "discount": episode.discounts,
            "shifted": worked.shifted,
            "weight": worked.weights,
            "term": worked.terms,
            "poses": episode.poses,
        }
        shown.append(
            {"steps": kept, "number": index + 1}
            | {key: [row[t] for t in kept] for key, row in rows.items()}
        )
        chapters.append((len(frames), f"episode {index + 1}"))

        for column, t in enumerate(kept):
            caption = (
                f"Episode {index + 1}, step {t}: the driver shows its observers a reward and a "
                f"discount, which are collected."
            )
            values = {"t": str(t), "r": operand(episode.rewards[t]), "d": num(episode.discounts[t])}
            say(caption, "collect", "rewards.append", values, column=column)
        caption = (
            "A step's discount applies to what follows it, so the list shifts by one and the last "
            "is dropped."
        )
        say(caption, "shift", "shifted = [", {})
        caption = (
            "Discounts compound: each reward's weight is the product of all the discounts before "
            "it."
        )
        say(
            caption,
            "compound",
            "weights = list",
            {"t": str(length - 1), "w": num(worked.weights[-1])},
        )
        caption = (
            f"The weighted rewards of {counted(length, 'step')} add up to {num(worked.total, 6)}."
        )
        say(
            caption,
            "sum",
            "total = math",
            {"total": num(worked.total, 6), "naive": num(naive[index], 6)},
        )
        caption = "That beats every earlier episode" if index else "That is the first result"
        say(
            f"{caption}, so it becomes the record, and the lists start afresh.",
            "record",
            "self.best = total",
            standing(index),
        )
    caption = (
        f"After {settings.episodes:,} episodes the maximum is {num(best.result() or 0, 6)} and "
        f"the mean "
        f"{num(mean.result() or 0)}. The policy never changed: a maximum rewards luck."
    )
    last = {**frames[-1].show, "upto": settings.episodes}
    frames.append(Frame(caption, "record", standing(-1), LISTING.line("total > self.best"), last))

    marks = [
        Mark("points", numbers, totals, "faint", width=1.6, opacity=0.7, grows=True),
        Mark("line", numbers, running["best"], "return", "max", 3, grows=True),
        Mark("line", numbers, running["mean"], "value", "mean", dash=DASHED, grows=True),
        Mark("line", numbers, running["naive"], "wrong", "uncompounded", dash=DOTTED, grows=True),
    ]
    chart = Chart([Panel("Return", marks, Axis("episode", 1, settings.episodes, log=True))], 1)
    return Figure(
        "metrics",
        "An episode's rewards and discounts being scored, and the record over all episodes",
        "metrics",
        {"env": name, "episodes": shown, "chart": chart},
        frames,
        FORMULAS,
        LISTING.html,
        chapters=chapters,
        start=len(frames) - 1,
        seconds=1.0,
    )
