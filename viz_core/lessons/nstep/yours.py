"""A visitor's own n-step tuples beside the right ones."""

from typing import Any

from pydantic import Field

from viz_core.checker.recording import LONGEST_WINDOW
from viz_core.figures.table import MOST_STEPS, Table
from viz_core.lessons.yours import Notice, PerStep, Result, Yours
from viz_core.numerals import exact

TABLE = Table(("reward",), f"One row a step, up to {MOST_STEPS}. Either flag ends the episode.")


class YourTuples(Yours):
    TABLE = TABLE

    n: int = Field(ge=1, le=LONGEST_WINDOW)
    returns: list[Result] = PerStep
    discounts: list[Result] = PerStep
    wrong: list[bool] = PerStep

    @property
    def settings(self) -> dict[str, float]:
        return super().settings | {"n": self.n}

    @property
    def columns(self) -> list[list[Any]]:
        return [self.returns, self.discounts, self.wrong]


def notice(settings: Any) -> Notice:
    yours = YourTuples.read(settings.yours)
    at = f"n = {yours.n} and γ = {exact(yours.gamma)}"
    shown = []
    hidden = []
    if yours.returns:
        shown.append(f"Each tuple has yours under the right one, at {yours.with_source(at)}.")
    if yours.goes_on:
        shown.append("The episode goes on, so the last of these steps stay in the deque.")
    if yours.goes_on and not settings.data:
        hidden.append(f"The steps after {yours.last} no longer count.")
    return yours.notice(settings, at, shown, hidden)
