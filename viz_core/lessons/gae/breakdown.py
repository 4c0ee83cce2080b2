"""The panels beside the recursion: what one step's advantage is made of, and how λ moves it."""

from bisect import bisect_left

import numpy as np

from viz_core.algorithms.gae import Estimate, Rollout, sum_backwards
from viz_core.figures.chart import Axis, Chart, Mark, Panel, dot
from viz_core.lessons.gae import unknowns
from viz_core.lessons.gae.shown_estimate import shown_estimate
from viz_core.numerals import counted

LAMBDAS = np.linspace(0, 1, 21)


def breakdown(
    rollout: Rollout,
    result: Estimate,
    gamma: float,
    lambda_: float,
    first: int,
    after: float | None,
) -> dict[str, object]:
    """The chart is sent once, and the scene puts one step's numbers in it.

    A step has a title for each panel that it fills. Its curve against λ needs all the TD errors to
    its episode's end, so it has none if one is unknown, or is summed up in the advantage `after`.
    """
    length = len(result.deltas)
    is_unknown = np.isnan(result.deltas)
    lacks_any = bool(is_unknown.any())
    # The recursion is linear, so running it on one error at a time gives each one's share.
    shares = sum_backwards(np.diag(result.deltas), result.carries[:, None])
    known = unknowns.filled(rollout) if lacks_any else rollout
    repeated = Rollout._make(array[:, None].repeat(len(LAMBDAS), 1) for array in known)
    by_lambda = shown_estimate(repeated, gamma, LAMBDAS).advantages  # type: ignore[arg-type]
    ends = [*np.flatnonzero(rollout.terminated | rollout.truncated).tolist(), length]
    steps = []
    for t in range(length):
        end = ends[bisect_left(ends, t)]
        own = shares[t, t : end + 1]
        name = f"A_{{{t + first}}}"
        titles = [f"{name}: shares of {counted(len(own), 'TD error')}"]
        rest = []
        if len(own) == 1 and is_unknown[t]:
            titles = [f"{name}: its one TD error is unknown"]
        elif after is not None and end == length:
            rest = [result.carries[t:].prod() * after]
        elif not (lacks_any and is_unknown[t : end + 1].any()):
            titles.append(f"{name} as λ goes from 0 to 1")
        steps.append({"name": name, "titles": titles, "shares": own, "rest": rest})
    errors = [
        Mark("bars", [], [], "delta", "TD error", hollow=True, opacity=0.45),
        Mark("bars", [], [], "delta", "share"),
    ]
    if after is not None:
        errors.append(dot(first + length, 0, "advantage", "share of all later steps"))
    curve = [Mark("line", LAMBDAS, [], "advantage"), dot(lambda_, 0, "advantage", labelled=False)]
    lambda_axis = Axis("λ", 0, 1, ticks=[(0, "0"), (0.5, "0.5"), (1, "1")])
    panels = [
        Panel("", errors, Axis("step", whole=True), Axis("share")),
        Panel("", curve, lambda_axis, Axis("advantage")),
    ]
    return {"chart": Chart(panels, stacked=True), "steps": steps, "byLambda": by_lambda}
