"""n-step merging: steps through the real deque, with each return built term by term."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import gymnasium as gym
import numpy as np

from viz_core.algorithms.nstep import Merged, NStepQueue, Step, fuse
from viz_core.algorithms.nstep_mistakes import NSTEP_MISTAKES, mistaken_nstep
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.mistakes import beside, mistake_choice
from viz_core.lessons.numerals import counted, num, operand
from viz_core.lessons.table import LONGEST_TEXT, Row, Table
from viz_core.lessons.working import Listing, formula
from viz_core.settings import Settings, choice, number, seed, slider, text

TABLE = Table(("reward",), "One row a step, up to 128. Either flag makes a step done.")
WRITTEN = {
    "endings": "1~2~4~3~5_1~2~1~6~2__1~3~8_1",
    "sparse": "0~" * 7 + "1_1",
}
RUNNING = {"cartpole": ("CartPole-v1", 20), "pendulum": ("Pendulum-v1", 8)}
"""Each environment's id, and a time limit short enough to be seen."""
RUNNING_STEPS = 48
EXAMPLES = {
    "endings": "Both kinds of ending",
    "sparse": "One reward at the end",
    "cartpole": "CartPole, running",
    "pendulum": "Pendulum, running",
}


class NStepSettings(Settings):
    example: str = choice("endings", "Steps from", EXAMPLES)
    n: int = slider(3, "Window n", 1, 10)
    gamma: float = slider(0.9, "Discount γ", 0, 1, 0.01)
    mistake: str = mistake_choice(NSTEP_MISTAKES)
    seed: int = seed()
    data: str = text("", LONGEST_TEXT)
    first: int = number(0, "First step", 0, 10**9)


LISTING = Listing(
    NStepQueue.push,
    fuse,
    terms={"reward": "reward", "return": "total", "discount": "gamma", "value": "discount"},
)
_RULE = (
    r"«return|R» = «reward|r_0» + «discount|\gamma»\,«reward|r_1» + \dots + "
    r"«discount|\gamma^{k-1}»\,«reward|r_{k-1}»"
)
_TARGET = r"\text{target} = «return|R» + «discount|\gamma^k» \cdot «value|V(s_k)»"
FORMULAS = {
    "enter": formula(_RULE, r"\text{in the deque:}\; @held \;\text{of}\; @n"),
    "add": formula(
        _RULE,
        r"«return|R» = «return|@before» + «discount|@weight» \cdot «reward|@r» ~~ = "
        r"«return|@total»",
    ),
    "bootstrap": formula(
        _TARGET,
        r"= «return|@total» + «discount|@gamma^{@k}» \cdot «value|V(s_k)» ~~ = «return|@total» + "
        r"«discount|@discount» \cdot «value|V(s_k)»",
    ),
    "terminal": formula(
        r"\text{target} = «return|R» + «discount|0» \cdot «value|V(s_k)»", r"= «return|@total»"
    ),
}
DERIVATION = r"""
One-step learning moves a reward back one state per update. Merging $n$ steps into one tuple
$(s_0, a_0, R, s_k, \text{terminal})$ moves it $n$ states at once:

$$R = \sum_{i<k} \gamma^i r_i \qquad \text{target} = R + \gamma^k\,V(s_k)$$

$k$ is $n$, or fewer if the episode ends first. **done** marks any ending, and closes the window.
**terminal** marks an ending after which nothing follows, and zeroes the bootstrap too. A time
limit is done but not terminal.

When an episode ends, the deque is flushed as ever shorter windows, so every step starts exactly
one tuple. Each tuple keeps its own $\gamma^k$, which after a short window is not $\gamma^n$.
"""


@dataclass(frozen=True)
class Source:
    rows: list[Row]
    env: str | None = None
    poses: Any = None


@lru_cache(32)
def _running(example: str, seed: int) -> Source:
    name, limit = RUNNING[example]
    env = gym.make(name, max_episode_steps=limit)
    env.action_space.seed(seed)
    env.reset(seed=seed)
    rows, poses = [], []
    for _ in range(RUNNING_STEPS):
        observation, reward, terminated, truncated, _ = env.step(env.action_space.sample())
        rows.append(
            {"reward": float(reward), "terminated": bool(terminated), "truncated": truncated}
        )
        poses.append(observation)
        if terminated or truncated:
            env.reset()
    return Source(rows, name, np.array(poses))


def source(settings: NStepSettings) -> Source:
    if settings.data or settings.example in WRITTEN:
        return Source(TABLE.decode(settings.data or WRITTEN[settings.example]))
    return _running(settings.example, settings.seed)


def steps_of(rows: list[Row]) -> list[Step]:
    """A step's state is its index. The last step is done, so that the tail is flushed."""
    steps = []
    for t, reward in enumerate(TABLE.column(rows, "reward").tolist()):
        terminal = rows[t]["terminated"]
        done = terminal or rows[t]["truncated"] or t == len(rows) - 1
        steps.append(Step(t, t, reward, t + 1, terminal, done))
    return steps


def merging(settings: NStepSettings) -> Figure:
    given = source(settings)
    steps, queue = steps_of(given.rows), NStepQueue(settings.n, settings.gamma)
    frames: list[Frame] = []
    tuples: list[Merged] = []
    for step in steps:
        frames.append(_entering(step, len(tuples), given.rows[step.state], settings))
        for merged in queue.push(step):
            frames += _fusing(steps[merged.state : step.state + 1], merged, settings)
            tuples.append(merged)
    table = {
        "reward": [step.reward for step in steps],
        "terminal": [step.terminal for step in steps],
        "done": [step.done for step in steps],
        "R": [merged.total for merged in tuples],
        "k": [merged.k for merged in tuples],
        "bootstrap_discount": [merged.discount for merged in tuples],
    }
    wrong = _mistaken(given.rows, tuples, settings)
    for t, stored in enumerate(wrong):
        if stored:
            at, mistake = frame_of(frames, t), NSTEP_MISTAKES[settings.mistake]
            right = f"R = {num(tuples[t].total)}, × {num(tuples[t].discount)}"
            frames[at] = beside(frames[at], mistake, stored, right)
    weights = settings.gamma ** np.arange(settings.n)
    data = {"table": table, "n": settings.n, "first": settings.first, "weights": weights}
    return Figure(
        "nstep",
        "Steps pass from the environment through a deque and, merged, into the replay buffer",
        "nstep",
        data
        | {"env": given.env, "poses": given.poses, "wrong": [w and f"bug: {w}" for w in wrong]},
        frames,
        FORMULAS,
        LISTING.html,
        start=min(frame_of(frames, min(1, len(steps) - 1)) - 1, len(frames) - 1),
        seconds=1.3,
    )


def _mistaken(rows: list[Row], tuples: list[Merged], settings: NStepSettings) -> list[str]:
    """What buggy code would store for each step, where that differs from the right tuple."""
    if settings.mistake == "none":
        return []
    rewards, *flags = (
        np.array([row[name] for row in rows]) for name in (*TABLE.numbers, *TABLE.flags)
    )
    wrong = mistaken_nstep(
        rewards, flags[0], flags[1], [settings.mistake], settings.n, settings.gamma
    )
    stored = []
    for merged, total, discount in zip(tuples, wrong.returns, wrong.discounts, strict=True):
        same = np.allclose([total, discount], [merged.total, merged.discount])
        stored.append(
            ""
            if same
            else "no tuple"
            if np.isnan(total)
            else f"R = {num(total)}, × {num(discount)}"
        )
    return stored


def frame_of(frames: Any, t: int) -> int:
    """The frame in which the tuple that starts at step `t` is complete."""
    shows = (frame.show for frame in frames)
    return next(i for i, show in enumerate(shows) if (show["phase"], show["oldest"]) == ("seal", t))


def _entering(step: Step, oldest: int, row: Row, settings: NStepSettings) -> Frame:
    held, name = step.state - oldest + 1, f"Step {step.state + settings.first}"
    if step.terminal:
        caption = f"{name} is terminal: the task is over, so the whole deque must be flushed."
    elif step.done:
        cause = "hits the time limit" if row["truncated"] else "is the last of the data"
        caption = (
            f"{name} {cause}: done but not terminal, so we flush the deque and still bootstrap."
        )
    elif held == settings.n:
        caption = f"{name} fills the deque, so the oldest step in it can now be merged."
    else:
        caption = (
            f"{name} enters the deque, which waits for {counted(settings.n - held, 'more step')}."
        )
    show = {"phase": "enter", "newest": step.state, "oldest": oldest}
    return Frame(
        caption, "enter", {"held": str(held), "n": str(settings.n)}, LISTING.line(".append("), show
    )


def _fusing(window: list[Step], merged: Merged, settings: NStepSettings) -> list[Frame]:
    gamma, start = settings.gamma, merged.state + settings.first
    place = {"newest": window[-1].state, "oldest": merged.state}
    frames, before = [], 0.0
    for i, step in enumerate(window):
        total = fuse(window[: i + 1], gamma)[0]
        if i:
            caption = (
                f"Step {start + i}'s reward comes {counted(i, 'step')} later, so it counts "
                f"γ^{{{i}}} = {num(gamma**i)} times."
            )
        else:
            caption = (
                f"The tuple for step {start} begins with that step's own reward, undiscounted."
            )
        values = {"before": num(before), "weight": num(gamma**i), "r": operand(step.reward)}
        show = {"phase": "add", "term": i, "total": total, **place}
        frames.append(
            Frame(caption, "add", values | {"total": num(total)}, LISTING.line("total +="), show)
        )
        before = total

    if merged.terminal:
        caption = (
            f"The window ends in a terminal state after {counted(merged.k, 'step')}, so there is "
            f"no bootstrap: R is the whole target."
        )
    elif merged.k < settings.n:
        caption = (
            f"The window closed after {merged.k} of {settings.n} steps, so the bootstrap gets "
            f"γ^{{{merged.k}}} = {num(merged.discount)}, not γ^{{{settings.n}}}."
        )
    else:
        caption = (
            f"R covers {counted(merged.k, 'step')}; the value of the state reached stands in for "
            f"the rest, discounted by γ^{{{merged.k}}} = {num(merged.discount)}."
        )
    kind = "terminal" if merged.terminal else "bootstrap"
    values = {"total": num(merged.total), "gamma": num(gamma), "k": str(merged.k)}
    values["discount"] = num(merged.discount)
    frames.append(
        Frame(caption, kind, values, LISTING.line("discount = (1"), {"phase": "seal", **place})
    )
    caption = f"The tuple drops into the replay buffer, and step {start} leaves the deque."
    if window[-1].done and merged.k > 1:
        caption = "The tuple drops into the buffer; the tail is flushed next, as a shorter window."
    frames.append(Frame(caption, kind, values, LISTING.line("yield"), {"phase": "drop", **place}))
    return frames
