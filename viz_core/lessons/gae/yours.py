"""A visitor's own advantages beside the right ones."""

import math
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.inputs import Floats
from viz_core.figures.figure import Frame
from viz_core.lessons.gae import trajectories
from viz_core.lessons.gae.unknowns import UNKNOWN
from viz_core.lessons.yours import Notice, PerStep, Result, Share, StepNumber, Yours
from viz_core.numerals import exact, num

Kind = Literal["advantages", "normalised", "returns"]


class Wording(NamedTuple):
    column: str
    """What the picture and the CSV call the numbers."""
    you_have: str
    explanation: str


WORDINGS = {
    "advantages": Wording("yours", "You have", "Your advantages stand under the right ones"),
    "normalised": Wording(
        "yours, raw",
        "Before normalising, you have",
        "Your advantages, as they were before normalising, stand under the right ones",
    ),
    "returns": Wording(
        "your R − V",
        "Your return minus the value is",
        "Your returns minus your values stand under the right advantages",
    ),
}


class YourAdvantages(Yours):
    TABLE = trajectories.TABLE

    lambda_: Share
    kind: Kind = "advantages"
    advantages: list[Result] = PerStep
    sources: list[StepNumber | None] = PerStep
    """For each advantage that is wrong, the nearest step at which an error arises."""
    after: Result = 0.0
    """If the episode goes on, the right advantage of the step after the table."""
    trusted: list[StepNumber] = PerStep
    """The steps whose next value is worked out from the visitor's results."""
    keeps_resets: bool = False
    """The rollout has Gymnasium's reset steps, with advantages that should not be there."""

    @property
    def settings(self) -> dict[str, float]:
        return super().settings | {"lambda": self.lambda_}

    @property
    def columns(self) -> list[list[Any]]:
        return [self.advantages, self.sources]

    @property
    def numbers(self) -> Floats:
        return np.array(self.advantages, float)

    @property
    def carried_in(self) -> float | None:
        if not self.goes_on:
            return None
        return math.nan if self.after is None else self.after


def notice(settings: Any) -> Notice:
    yours = YourAdvantages.read(settings.yours)
    at = f"γ = {exact(yours.gamma)} and λ = {exact(yours.lambda_)}"
    shown = []
    hidden = []
    if yours.advantages:
        shown.append(f"{WORDINGS[yours.kind].explanation}, at {yours.with_source(at)}.")
    if yours.goes_on:
        shown.append(f"Step {yours.last + 1}'s right advantage is carried in from the later steps.")
    if yours.keeps_resets:
        shown.append(
            "The player takes every row as a transition, so it cannot show your reset steps' fault."
        )
    if not settings.data:
        hidden += [f"The steps after {yours.last} no longer count."] if yours.goes_on else []
        for sentences in (shown, hidden):
            sentences += _lacking(yours)
    return yours.notice(settings, at, shown, hidden)


def _lacking(yours: YourAdvantages) -> list[str]:
    sentences = []
    if yours.trusted:
        steps = " and ".join(f"step {step}" for step in yours.trusted)
        sentences.append(f"Your file has no V′ for {steps}, so the one that you used is trusted.")
    if yours.after is None or any(row["next_value"] == UNKNOWN for row in yours.rows):
        sentences.append(f"A number marked {UNKNOWN} needs a V′ that your file does not give.")
    return sentences


def beside(frame: Frame, yours: YourAdvantages, rollout: Rollout, digits: int) -> Frame:
    """The frame of a step's advantage, with the visitor's own. One that is right says no more."""
    t = frame.show["t"]
    step = yours.first + t
    number = yours.advantages[t]
    if number is None:
        return frame
    source = yours.sources[t]
    text = num(number, digits)
    right = frame.values["a"]
    you_have = f"{WORDINGS[yours.kind].you_have} {text} here"
    if right == UNKNOWN:
        caption = f"{you_have}. {_why_unknown(rollout, t, number, yours)}"
    elif source is None:
        caption = frame.caption
    elif source == step:
        caption = f"{you_have}. Right is {right}. An error arises at this very step."
    else:
        caption = (
            f"{you_have}. Right is {right}. Step {step} adds no error of its own: it inherits the "
            f"gap from step {source}."
        )
    return replace(frame, caption=caption, values={**frame.values, "wrong": text})


def _why_unknown(rollout: Rollout, t: int, number: float, yours: YourAdvantages) -> str:
    if not math.isnan(rollout.next_values[t]) or yours.gamma == 0:
        return "The right number builds on a later step's V′, which your file does not give."
    needs = (
        f"The right number needs V′, the value of the state that step {yours.first + t} reached, "
        "which your file does not give."
    )
    reward = rollout.rewards[t]
    value = rollout.values[t]
    if abs(number - (reward - value)) <= 1e-5 * (abs(reward) + abs(value)):
        return f"That is r − V, with no bootstrap. {needs}"
    return needs
