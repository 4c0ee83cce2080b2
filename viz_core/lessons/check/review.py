"""The page's examples, and the plot and links for a checked rollout's step. Runs in a worker."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from viz_core.algorithms.gae import Rollout, checked_rollout, normalise
from viz_core.algorithms.gae_mistakes import GAE_MISTAKES, mistaken_gae
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.algorithms.nstep_mistakes import mistaken_nstep
from viz_core.checker import probe
from viz_core.checker.report import Report
from viz_core.figures.chart import Axis, Chart, Mark, Panel, level
from viz_core.figures.figure import Figure, Frame
from viz_core.lessons.check.links import Link, links
from viz_core.lessons.check.stages import PLOTTED, Excerpt

SMALLEST_BAR = 0.001
"""As a share of the axis."""
EXAMPLES = {
    "limit": "A time limit dropped",
    "two": "Two faults",
    "unlisted": "A bracket too wide",
    "returns": "Wrong returns",
    "normalised": "Right, but normalised",
    "tail": "n-step tuples",
    "unknown": "Something unknown",
}
NOTES = """
A table needs the columns `reward`, `value`, `next_value`, `terminated` and `truncated`, and your own
`advantage`, `return` or both, in any order or letter case; add `env` and `t` for several
environments. One `done` column, or no `next_value`, also works, and tests less. For n-step tuples
give `nstep_return` and `discount`.

The checker works out from your numbers which formula your code computes at each kind of step, and
sets it over the right one. So your bug need not be on any list.

```text
Stable-Baselines3   b = model.rollout_buffer
                    np.savez("r.npz", rewards=b.rewards, values=b.values,
                             episode_starts=b.episode_starts, advantages=b.advantages)
CleanRL             np.savez("r.npz", rewards=rewards, values=values, dones=dones,
                             advantages=advantages, next_value=next_value, next_done=next_done)
TorchRL             np.savez("r.npz", **data.detach().flatten_keys("_").numpy())
```

In pytest, `viz_core.assert_gae(my_gae)` runs your function and fails with its formula and the fix.
Give the function as you wrote it, for NumPy, torch or lists: its parameters are bound by name, in
any order, with one `done` or two flags. `viz_core.assert_ppo_loss(my_loss)` does the same for the
clipped loss, by value and gradient, and `viz_core.assert_nstep` for n-step tuples.
"""


@cache
def example(name: str) -> bytes:
    """The probe, with the results of a student's code."""
    columns = probe.probe()
    return probe.as_csv(columns | _results(name, checked_rollout(*columns.values()))).encode()


def _results(name: str, rollout: Rollout) -> dict[str, Floats]:
    def advantages(*mistakes: str, of: Rollout = rollout) -> Floats:
        forms = [GAE_MISTAKES[each].forms[0] for each in mistakes]
        return mistaken_gae(of, forms, probe.GAMMA, probe.LAMBDA)

    match name:
        case "limit":
            return {"advantage": advantages("truncation-as-termination")}
        case "two":
            return {"advantage": advantages("trace-not-cut", "stale-last-value")}
        case "unlisted":  # gamma * (reward + next_value) - value
            discounted = rollout._replace(rewards=probe.GAMMA * rollout.rewards)
            return {"advantage": advantages(of=discounted)}
        case "returns":
            normalised = normalise(advantages())
            return {"advantage": normalised, "return": normalised + rollout.values}
        case "normalised":
            return {"advantage": normalise(advantages())}
        case "tail":
            mistakes = ["bootstrap-gamma-n"]
            made = mistaken_nstep(rollout.rewards, *rollout[3:], mistakes, probe.N, probe.GAMMA)
            return {"nstep_return": made.returns, "discount": made.discounts}
        case _:
            return {"advantage": advantages().clip(-7.5, 7.5)}


@dataclass(frozen=True)
class Review:
    figure: Figure | None
    links: list[Link]


def review(excerpt: Excerpt) -> Review:
    figure = _residuals(excerpt, excerpt.report) if excerpt.report else None
    return Review(figure, links(excerpt))


def _rounded_up(size: float) -> float:
    """The next 1, 2 or 5 times a power of ten. An axis that ends there has a tick besides 0."""
    unit = 10.0 ** math.floor(math.log10(size))
    return next(digit * unit for digit in (1, 2, 5, 10) if digit * unit >= size)


def _residuals(excerpt: Excerpt, report: Report) -> Figure:
    first = max(0, excerpt.row - PLOTTED // 2)
    shown = slice(first, first + PLOTTED)
    rollout = excerpt.rollout.at(shown)
    steps = np.array(excerpt.steps[shown])
    theirs, residuals, caption = _plotted(excerpt, report)
    theirs, residuals = theirs[shown], residuals[shown]
    assert report.wrong is not None
    wrong = report.wrong[shown]
    largest_residual = float(np.nan_to_num(np.abs(residuals)).max())
    largest_result = float(np.nan_to_num(np.abs(theirs)).max())
    # Mere rounding errors must not fill the plot.
    least = (0.005 if wrong.any() else 0.05) * largest_result
    reach = _rounded_up(max(largest_residual, least, 1e-9))

    def points(where: Flags, term: str, name: str, radius: float, hollow: bool) -> Mark:
        return Mark("points", steps[where], 0 * steps[where], term, name, radius, hollow=hollow)

    term = "wrong" if wrong.any() else "advantage"
    marks = [
        level(0),
        Mark("bars", steps, residuals, term, width=1.4, opacity=0.85),
        points(rollout.terminated, "ink", "terminated", 5, hollow=False),
        points(rollout.truncated, "ink", "time limit", 5, hollow=True),
    ]
    unseen = wrong & ~(np.abs(residuals) > SMALLEST_BAR * reach)
    if unseen.any():
        marks.append(points(unseen, "wrong", "wrong, with no bar to see", 3, hollow=False))
    if not wrong.any() and largest_residual < SMALLEST_BAR * reach:
        caption = "A bar would stand at each step where an error arises. These steps have none."
    across = Axis(f"step{excerpt.of_env}", whole=True)
    panel = Panel("Where errors arise", marks, across, Axis("yours minus right", -reach, reach))
    return Figure(
        "residuals",
        "The error that arises at each step",
        "chart",
        Chart([panel], 1),
        [Frame(caption)],
        size="fixed",
    )


def _plotted(excerpt: Excerpt, report: Report) -> tuple[Floats, Floats, str]:
    """The user's numbers, their residuals, and what a residual is."""
    assert report.residuals is not None
    compared = excerpt.advantages
    if compared is None:
        caption = "Each bar is your n-step return minus the right one; a wrong discount has no bar."
        return excerpt.numbers["nstep_return"], report.residuals, caption
    if report.subject != "returns":
        caption = (
            "Each bar is your advantage minus what that step's TD error and your own next "
            "advantage add up to, so it stands where an error arises."
        )
        return compared.yours, compared.residuals, caption
    if any(contrast.result == "return[t]" for contrast in report.contrasts):
        caption = "Each bar is your return minus the right one."
        return compared.yours, report.residuals, caption
    caption = "Each bar is the error that a step adds to your return, beyond any that it inherits."
    return compared.yours, compared.residuals, caption
