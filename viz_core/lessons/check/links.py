"""The links from a verdict into the players. Each holds a few steps round the one in question."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.checker.diagnose.reset_steps import RESET_STEP
from viz_core.errors import Refusal
from viz_core.lessons.check.comparison import NOWHERE
from viz_core.lessons.check.stages import Excerpt
from viz_core.lessons.gae import trajectories
from viz_core.lessons.gae.yours import YourAdvantages
from viz_core.lessons.nstep import merging
from viz_core.lessons.nstep.yours import YourTuples

WINDOW = 12
"""So many steps have room for their numbers in the GAE player, even on a phone."""
SHOWN_WHOLE = 16
BEFORE = 2
STUB = 2
LONGEST_LABEL = 48


class Link(NamedTuple):
    label: str
    path: str
    params: dict[str, str]


def links(excerpt: Excerpt) -> list[Link]:
    """A verdict leads to the player of what was checked, and a rollout without one to both."""
    report = excerpt.report
    found = []
    if excerpt.advantages:
        found.append(Link("Open it in the GAE player", "gae", _to_gae(excerpt)))
    if origin := excerpt.origin:
        label = f"Open step {origin.step}, where the error arises"
        found.append(Link(label, "gae", _to_gae(origin)))
    if report is None or report.subject == "n-step tuples":
        found.append(Link("Open it in the n-step player", "nstep", _to_nstep(excerpt)))
    return found


def _window(excerpt: Excerpt, width: int, later: int) -> slice:
    """`width` rows with the open step, and with the `later` rows after it if those fit too."""
    length = len(excerpt.steps)
    if length <= max(width, SHOWN_WHOLE):
        return slice(0, length)
    t = excerpt.row
    start = t - BEFORE
    if later < width:
        start = max(start, t + later + 1 - width)
    start = max(0, min(start, length - width))
    return slice(start, start + width)


def _without_stub(excerpt: Excerpt, window: slice) -> slice:
    """Leaves out a later episode of which only the first step or two would show."""
    ends = excerpt.rollout.terminated | excerpt.rollout.truncated
    late = range(max(excerpt.row, window.stop - 1 - STUB), window.stop)
    last_end = max((t for t in late if ends[t]), default=None)
    if last_end is None or window.stop == len(ends):
        return window
    return slice(window.start, last_end + 1)


def _goes_on(excerpt: Excerpt, window: slice) -> bool:
    last = excerpt.rollout.at(window.stop - 1)
    return window.stop < len(excerpt.steps) and not (last.terminated or last.truncated)


def _listed(numbers: Floats) -> list[float | None]:
    """With the digits that the table has."""
    return [None if math.isnan(each) else float(f"{each:.10g}") for each in numbers.tolist()]


def _of_env(excerpt: Excerpt) -> str:
    of_env = excerpt.of_env
    return of_env if len(of_env) <= LONGEST_LABEL else f"{of_env[:LONGEST_LABEL]}…"


def _to_gae(excerpt: Excerpt) -> dict[str, str]:
    assert excerpt.advantages
    source = int(excerpt.advantages.sources[excerpt.row])
    window = _window(excerpt, WINDOW, max(0, source - excerpt.step))
    window = _without_stub(excerpt, window)
    steps = excerpt.steps[window]
    compared = excerpt.advantages.at(window)
    goes_on = _goes_on(excerpt, window)
    sources = [None if each == NOWHERE else each for each in compared.sources.tolist()]
    yours = YourAdvantages(
        table=trajectories.TABLE.text(trajectories.rows_of(excerpt.rollout.at(window))),
        first=steps[0],
        of_env=_of_env(excerpt),
        gamma=excerpt.settings["gamma"],
        lambda_=excerpt.settings["lambda"],
        recovered=bool(excerpt.recovered & {"gamma", "lambda"}),
        kind=excerpt.kind,
        advantages=_listed(compared.yours) if excerpt.report else [],
        sources=sources if excerpt.report else [],
        goes_on=goes_on,
        after=_listed(excerpt.advantages.right)[window.stop] if goes_on else 0.0,
        trusted=[steps[t] for t in np.flatnonzero(compared.trusted)],
        keeps_resets=bool(excerpt.report and RESET_STEP in excerpt.report.faults),
    )
    return yours.link() | {"step": str(len(steps) + steps[-1] - excerpt.step)}


def _to_nstep(excerpt: Excerpt) -> dict[str, str]:
    n = int(excerpt.settings["n"])
    window = _window(excerpt, max(WINDOW, n + 2 * BEFORE), n - 1)
    steps = excerpt.steps[window]
    rollout = excerpt.rollout.at(window)
    columns = zip(rollout.rewards.tolist(), rollout.terminated, rollout.truncated, strict=True)
    names = (*merging.TABLE.numbers, *merging.TABLE.flags)
    returns, discounts, wrong = [], [], []
    if excerpt.report and excerpt.report.wrong is not None:
        unstored = np.full(len(excerpt.steps), np.nan)
        returns = _listed(excerpt.numbers["nstep_return"][window])
        discounts = _listed(excerpt.numbers.get("discount", unstored)[window])
        wrong = excerpt.report.wrong[window].tolist()
    yours = YourTuples(
        table=merging.TABLE.text([dict(zip(names, row, strict=True)) for row in columns]),
        first=steps[0],
        of_env=_of_env(excerpt),
        gamma=excerpt.settings["gamma"],
        n=n,
        recovered=bool(excerpt.recovered & {"gamma", "n"}),
        goes_on=_goes_on(excerpt, window),
        returns=returns,
        discounts=discounts,
        wrong=wrong,
    )
    params = yours.link()
    with suppress(Refusal):  # then the lesson says what it cannot show
        frames = merging.merging(merging.NStepSettings.checked(params)).frames
        params["step"] = str(merging.frame_of(frames, excerpt.step - steps[0]))
    return params
