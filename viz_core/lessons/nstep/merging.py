"""n-step merging: steps through the real deque, with each return built term by term."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from viz_core.algorithms.nstep import Merged, NStepQueue, Step, fuse
from viz_core.algorithms.nstep_mistakes import NSTEP_MISTAKES, mistaken_nstep
from viz_core.checker.recording import LONGEST_WINDOW
from viz_core.errors import Refusal
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.figures.table import LONGEST_TEXT, Row
from viz_core.lessons.film import Film, film_of
from viz_core.lessons.mistakes import beside, mistake_choice, unrevealed
from viz_core.lessons.nstep.yours import TABLE, YourTuples
from viz_core.numerals import (
    DIGITS,
    DUST,
    counted,
    digits_apart,
    exact,
    num,
    operand,
    true_sum,
    without_dust,
)
from viz_core.settings import Settings, choice, number, seed, slider, text
from viz_core.tasks import TASKS

WRITTEN = {
    "endings": "1~2~4~3~5_1~2~1~6~2__1~3~8_1",
    "sparse": "0~" * 7 + "1_1",
}
RUNNING = {
    "cartpole": ("CartPole-v1", 20, "pushes {}"),
    "pendulum": ("Pendulum-v1", 8, "applies a torque of {}"),
}
"""Each environment's id, a time limit short enough to be seen, and the words for an action."""
RUNNING_STEPS = 48
MOST_TERMS = 6000
"""Each reward in each tuple is a frame."""
EXAMPLES = {
    "endings": "Both kinds of ending",
    "sparse": "One reward at the end",
    "cartpole": "CartPole, running",
    "pendulum": "Pendulum, running",
}


class NStepSettings(Settings):
    example: str = choice("endings", "Steps from", EXAMPLES)
    n: int = slider(
        3,
        "Window n",
        1,
        10,
        1,
        "A tuple merges k steps: n, or fewer at an ending.",
        most=LONGEST_WINDOW,
    )
    gamma: float = slider(0.9, "Discount γ", 0, 1, 0.01)
    mistake: str = mistake_choice(NSTEP_MISTAKES)
    seed: int = seed()
    data: str = text("", LONGEST_TEXT)
    first: int = number(0, "First step", 0, 2 * 10**9)
    yours: str = text("", LONGEST_TEXT)


LISTING = Listing(
    NStepQueue,
    fuse,
    terms={"reward": "reward", "return": "total", "discount": "gamma discount"},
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
$(s_0, a_0, R, s_k, \text{terminated})$ moves it $n$ states at once:

$$R = \sum_{i<k} \gamma^i r_i \qquad \text{target} = R + \gamma^k\,V(s_k)$$

$k$ is $n$, or fewer if the episode ends first. Either ending closes the window. If the episode
**terminated**, nothing follows, and the bootstrap is 0. After a **time limit** the task would have
gone on, so the bootstrap stays. Rainbow's code calls the first `terminal`, and either one `done`.

When an episode ends, the deque is flushed as ever shorter windows, so every step starts exactly
one tuple. Each tuple keeps its own $\gamma^k$, which after a short window is not $\gamma^n$.
"""
SCENE = (
    "An agent keeps its steps in a replay buffer, a memory to learn from later. Rainbow, a well-known "
    "algorithm, first merges each step with the next few, while they wait in a queue: the deque."
)
FINDING = (
    "The last tuple drops into the replay buffer. Every step has started exactly one, and none "
    "reaches past an ending. Which of them should the agent replay most often?"
)


@dataclass(frozen=True)
class Source:
    rows: list[Row]
    film: Film | None = None
    """Only for steps that were really played, and not edited since."""


class Stored(NamedTuple):
    """The numbers of one tuple. Code that stores none has NaN."""

    total: float
    discount: float

    def label(self, digits: int) -> str:
        if math.isnan(self.total):
            return "no tuple"
        if math.isnan(self.discount):
            return f"R = {num(self.total, digits)}"
        return f"R = {num(self.total, digits)}, × {num(self.discount, digits)}"


@lru_cache(32)
def _running(example: str, seed: int) -> Source:
    name, limit, _ = RUNNING[example]
    env = gym.make(name, max_episode_steps=limit)
    env.action_space.seed(seed)
    observation, _ = env.reset(seed=seed)
    rows = []
    poses = []
    actions = []
    for _ in range(RUNNING_STEPS):
        poses.append(observation)
        actions.append(env.action_space.sample())
        observation, reward, terminated, truncated, _ = env.step(actions[-1])
        reward = round(float(reward), 2)  # to keep the sums on screen short
        rows.append({"reward": reward, "terminated": bool(terminated), "truncated": truncated})
        if terminated or truncated:
            observation, _ = env.reset()
    return Source(rows, film_of(TASKS[name], np.array(poses), np.array(actions)))


def source(settings: NStepSettings) -> Source:
    if settings.yours and not settings.data:
        return Source(YourTuples.read(settings.yours).rows)
    if settings.data or settings.example in WRITTEN:
        return Source(TABLE.decode(settings.data or WRITTEN[settings.example], settings.first))
    return _running(settings.example, settings.seed)


def example_rows(settings: NStepSettings) -> list[Row]:
    return source(settings).rows


def controls(settings: NStepSettings) -> list[str]:
    is_running = settings.example in RUNNING and not (settings.data or settings.yours)
    return ["n", "gamma", "mistake", *(["seed"] if is_running else [])]


def steps_of(rows: list[Row], first: int = 0, goes_on: bool = False) -> list[Step]:
    """A step's state is its index. Unless more follow, the last is done, which flushes the tail."""
    steps = []
    for t, reward in enumerate(TABLE.column(rows, "reward", first).tolist()):
        terminal = rows[t]["terminated"]
        done = terminal or rows[t]["truncated"] or (t == len(rows) - 1 and not goes_on)
        steps.append(Step(t, t, reward, t + 1, terminal, done))
    return steps


def merging(settings: NStepSettings) -> Figure:
    given = source(settings)
    yours = YourTuples.shown(settings)
    steps = steps_of(given.rows, settings.first, bool(yours and yours.goes_on))
    _refuse_too_many_terms(steps, settings.n)
    queue = NStepQueue(settings.n, settings.gamma)
    mistake = NSTEP_MISTAKES.get(settings.mistake)
    buggy = _mistaken(given.rows, settings) if mistake else []
    theirs = _stored_by(yours) if yours else []
    frames: list[Frame] = []
    tuples: list[Merged] = []
    cards: list[dict[str, str]] = []
    for step in steps:
        frames.append(_entering(step, len(tuples), given, settings))
        for merged in queue.push(step):
            start = merged.first.state
            window = steps[start : step.state + 1]
            totals = _totals(window, settings.gamma)
            right = Stored(totals[-1], merged.discount)
            wrong = _without_rounding_errors(buggy[start], right, window) if mistake else right
            if yours and theirs and yours.wrong[start]:
                wrong = _without_rounding_errors(theirs[start], right, window)
            digits = max(map(digits_apart, right, wrong))
            card = {"total": num(right.total, digits), "discount": num(right.discount, digits)}
            completing = _completing(merged, card, settings)
            storing = _storing(completing, merged, settings)
            if mistake and wrong != right:
                card["wrong"] = wrong.label(digits)
                completing = beside(completing, mistake, card["wrong"], right.label(digits))
            elif theirs and wrong != right:
                card["wrong"] = theirs[start].label(digits)
                completing = _corrected(completing, theirs[start], right, digits)
            elif theirs:
                card["agreeing"] = theirs[start].label(DIGITS)
                completing = _accepted(completing, theirs[start], right)
            frames += [*_adding(window, totals, settings), completing, storing]
            tuples.append(merged._replace(total=right.total))
            cards.append(card)
    if not (settings.data or settings.yours):
        frames[0] = replace(frames[0], caption=f"{SCENE} {frames[0].caption}")
    if len(tuples) == len(steps):
        frames[-1] = replace(frames[-1], caption=FINDING)
    if mistake and not any("wrong" in card for card in cards):
        frames[-1] = unrevealed(frames[-1], mistake)

    table: dict[str, Any] = {
        "r": [step.reward for step in steps],
        "terminal": [step.terminal for step in steps],
        "done": [step.done for step in steps],
        "R": [merged.total for merged in tuples],
        "k": [merged.k for merged in tuples],
        "tuple is terminal": [merged.last.terminal for merged in tuples],
        "bootstrap ×": [merged.discount for merged in tuples],
    }
    if given.film:
        table["action"] = given.film.actions
    whose = "yours" if theirs else "bug"
    if others := buggy or theirs[: len(tuples)]:
        table[f"{whose}: R"] = [stored.total for stored in others]
        table[f"{whose}: bootstrap ×"] = [stored.discount for stored in others]
    weights = [settings.gamma**i for i in range(settings.n)]
    data = {
        "table": table,
        "texts": {
            "rewards": [num(step.reward) for step in steps],
            "endings": list(map(_ending, steps, given.rows)),
            "weights": [num(weight) for weight in weights],
            "gamma": exact(settings.gamma),
            "whose": whose,
        },
        "cards": cards,
        "weights": weights,
        "n": settings.n,
        "first": settings.first,
        "film": given.film,
    }
    return Figure(
        "nstep",
        "Steps pass from the environment through a deque and, merged, into the replay buffer",
        "nstep",
        data,
        frames,
        FORMULAS,
        LISTING.html,
        seconds=1.3,
        world=given.film.world if given.film else "",
    )


def _refuse_too_many_terms(steps: list[Step], n: int) -> None:
    terms = 0
    left = 0
    for step in reversed(steps):
        left = 1 if step.done else left + 1
        terms += min(n, left)
    if terms > MOST_TERMS:
        raise Refusal(
            f"At n = {n} these steps make {terms:,} terms, and the player holds {MOST_TERMS:,}. "
            "Lower n, or delete some steps."
        )


def _stored_by(yours: YourTuples) -> list[Stored]:
    returns = np.array(yours.returns, float).tolist()
    discounts = np.array(yours.discounts, float).tolist()
    return list(map(Stored, returns, discounts))


def _corrected(frame: Frame, theirs: Stored, right: Stored, digits: int) -> Frame:
    caption = f"You have {theirs.label(digits)} here. Right is {right.label(digits)}."
    return replace(frame, caption=caption)


def _accepted(frame: Frame, theirs: Stored, right: Stored) -> Frame:
    """A tuple that the checker passed needs a word only if it reads differently from ours."""
    if right.label(DIGITS).startswith(theirs.label(DIGITS)):
        return frame
    caption = (
        f"You have {theirs.label(DIGITS)} here, and we have {right.label(DIGITS)}. The checker "
        "accepts that, as rounding or as another convention."
    )
    return replace(frame, caption=caption)


def _ending(step: Step, row: Row) -> str:
    if step.terminal:
        return "terminated"
    if row["truncated"]:
        return "time limit"
    return "data ends" if step.done else ""


def _totals(window: list[Step], gamma: float) -> list[float]:
    """R at the start and after each term; 0 where rewards cancel and leave only a rounding error."""
    totals = [0.0]
    size = 0.0
    for i, step in enumerate(window):
        size = max(size, abs(gamma**i * step.reward))
        totals.append(without_dust(fuse(window[: i + 1], gamma).total, size))
    return totals


def _mistaken(rows: list[Row], settings: NStepSettings) -> list[Stored]:
    """What code with the mistake would store for each step."""
    rewards = TABLE.column(rows, "reward")
    terminated, truncated = (np.array([row[name] for row in rows]) for name in TABLE.flags)
    wrong = mistaken_nstep(
        rewards, terminated, truncated, [settings.mistake], settings.n, settings.gamma
    )
    return list(map(Stored, wrong.returns.tolist(), wrong.discounts.tolist()))


def _without_rounding_errors(wrong: Stored, right: Stored, window: list[Step]) -> Stored:
    """Exactly the right number, in place of one that differs from it only by rounding."""
    size = max(abs(step.reward) for step in window)
    total = float(without_dust(wrong.total, size))
    discount = wrong.discount
    if math.isclose(wrong.total, right.total, rel_tol=1e-5, abs_tol=DUST * size):
        total = right.total
    if math.isclose(discount, right.discount, rel_tol=1e-5):
        discount = right.discount
    return Stored(total, discount)


def frame_of(frames: Any, t: int) -> int:
    """The frame in which the tuple that starts at step `t` is complete."""
    shows = (frame.show for frame in frames)
    return next(i for i, show in enumerate(shows) if (show["phase"], show["oldest"]) == ("seal", t))


def _entering(step: Step, oldest: int, given: Source, settings: NStepSettings) -> Frame:
    held = step.state - oldest + 1
    name = f"Step {step.state + settings.first}"
    if step.terminal:
        caption = f"{name} terminates the episode, so the whole deque is merged and emptied."
    elif step.done:
        at_limit = given.rows[step.state]["truncated"]
        cause = "hits the time limit" if at_limit else "is the last of the data"
        caption = (
            f"{name} {cause}, so the deque is emptied. The task would have gone on, so we still "
            "bootstrap."
        )
    elif held == settings.n:
        caption = f"{name} fills the deque, so the oldest step in it can now be merged."
    else:
        caption = (
            f"{name} enters the deque, which waits for {counted(settings.n - held, 'more step')}."
        )
    if given.film:
        *_, acts = RUNNING[settings.example]
        caption = f"The agent {acts.format(given.film.actions[step.state])}. {caption}"
    show = {"phase": "enter", "newest": step.state, "oldest": oldest}
    values = {"held": str(held), "n": str(settings.n)}
    line = LISTING.line(".append(")
    return Frame(caption, "enter", values, line, show, f"step {step.state} enters")


def _adding(window: list[Step], totals: list[float], settings: NStepSettings) -> list[Frame]:
    gamma = settings.gamma
    start = window[0].state + settings.first
    place = {"newest": window[-1].state, "oldest": window[0].state}
    line = LISTING.line("total +=")
    frames = []
    for i, step in enumerate(window):
        before, weight, reward, total = true_sum(
            lambda before, weight, reward: before + weight * reward,
            totals[i + 1],
            totals[i],
            gamma**i,
            step.reward,
        )
        if i:
            caption = (
                f"Step {start + i}'s reward comes {counted(i, 'step')} later, so it counts "
                f"γ^{{{i}}} = {weight} times."
            )
        else:
            caption = (
                f"Step {start} is merged into one record, a tuple. Its sum of rewards R begins with "
                "that step's own, undiscounted. It will hold k rewards: n, or fewer if the steps end first."
            )
        values = {"before": before, "weight": weight, "r": operand(reward), "total": total}
        show = {"phase": "add", "term": i, **place}
        name = f"tuple {window[0].state} adds reward {i}"
        frames.append(Frame(caption, "add", values, line, show, name))
    return frames


def _completing(merged: Merged, card: dict[str, str], settings: NStepSettings) -> Frame:
    """The tuple gets its bootstrap's discount."""
    k = merged.k
    n = settings.n
    discount = card["discount"]
    if merged.last.terminal:
        caption = (
            f"The episode terminated after {counted(k, 'step')} of this window, so there is no "
            "bootstrap: R is the whole target."
        )
    elif settings.gamma == 0:
        caption = "At γ = 0 the state reached counts for nothing, so R is the whole target."
    elif k < n:
        full = f"which at γ = 1 is γ^{{{n}}} too" if settings.gamma == 1 else f"not γ^{{{n}}}"
        caption = (
            f"The window closed after {k} of {n} steps, so the bootstrap gets "
            f"γ^{{{k}}} = {discount}, {full}."
        )
    else:
        caption = (
            f"R covers {counted(k, 'step')}; the value of the state reached stands in for the "
            f"rest, weighted by γ^{{{k}}} = {discount}."
        )
    if merged.last.terminal:
        kind = "terminal"
        line = LISTING.line("discount=0")
    else:
        kind = "bootstrap"
        line = LISTING.line("discount=gamma")
    start = merged.first.state
    values = {**card, "gamma": exact(settings.gamma), "k": str(k)}
    show = {"phase": "seal", "newest": merged.last.state, "oldest": start}
    return Frame(caption, kind, values, line, show, f"tuple {start} is complete")


def _storing(completing: Frame, merged: Merged, settings: NStepSettings) -> Frame:
    """The tuple drops into the buffer. The formula stays as it was."""
    start = merged.first.state
    if merged.last.done and merged.k > 1:
        caption = "The tuple drops into the buffer; the steps left over make a shorter window next."
    else:
        caption = (
            f"The tuple drops into the replay buffer, and step {start + settings.first} leaves "
            "the deque."
        )
    return replace(
        completing,
        caption=caption,
        line=LISTING.line("ever shorter windows" if merged.last.done else "a full window"),
        show={**completing.show, "phase": "drop"},
        name=f"tuple {start} is stored",
    )
