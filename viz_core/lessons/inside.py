"""One real update in slow motion: collect, GAE, normalise, and the epochs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.inputs import Floats
from viz_core.lessons import clip, gae, trajectories
from viz_core.lessons.chart import Axis, Chart, Mark, Panel, moment, note, region
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.table import MOST_STEPS
from viz_core.lessons.working import Listing, formula
from viz_core.numerals import counted, num, percent
from viz_core.training.record import Inspection
from viz_core.training.settings import TrainSettings

POINTS, GLIMPSES = 200, 4
LINK_DIGITS = 7
"""What the critic computes in single precision is good to this many. More would lengthen the link."""
SINGLE_DUST = 1e-6
"""What single precision leaves of a mean that is really 0, as a share of its largest term."""
LISTING = Listing(
    "viz_core.training.learner:update",
    terms={"advantage": "gae", "objective": "loss losses", "policy": "policy"},
)
FORMULAS = {
    "collect": formula(
        r"a_t \sim «policy|\pi_{\text{old}}»(\cdot \,|\, s_t)",
        r"@t \;\text{of}\; @horizon \;\text{steps}",
    ),
    "gae": formula(
        r"«advantage|A_t» = «delta|\delta_t» + «discount|\gamma\lambda» \cdot «advantage|A_{t+1}»",
        r"«advantage|A_{@t} = @a»",
    ),
    "epoch": formula(
        r"«ratio|\rho» = \pi(a|s) \,/\, \pi_{\text{old}}(a|s)",
        r"«ratio|@low \le \rho \le @high», ~~ \quad «objective|L = @objective»",
    ),
}


def _spread_sample(count: int) -> Any:
    return np.unique(np.linspace(0, count - 1, POINTS).astype(int))


def _steps(inspection: Inspection, env: int) -> Rollout:
    """One environment's steps, as this view and the GAE lesson both show and number them.

    The call after an ending only resets the environment, so it is not a step.
    """
    rollout = inspection.rollout.at(inspection.real[:, env], env)

    def rounded(array: Floats) -> Floats:
        return np.array([float(f"{value:.{LINK_DIGITS}g}") for value in array])

    rewards, values, next_values, *flags = rollout
    return Rollout(rounded(rewards), rounded(values), rounded(next_values), *flags)


def slow_motion(inspection: Inspection, settings: TrainSettings, env: int) -> Figure:
    """The first panels follow one environment; the last shows the whole batch."""
    rollout = _steps(inspection, env)
    times = np.arange(len(rollout.rewards))
    advantages = gae.shown_estimate(rollout, settings.gamma, settings.lambda_).advantages
    bars = Mark("bars", times, advantages, "advantage", "advantage", opacity=0.8, labelled=False)
    # The formula names each epoch's least and greatest ratio, so those samples are drawn too.
    extremes = [np.argmin(inspection.ratios, axis=1), np.argmax(inspection.ratios, axis=1)]
    some = np.union1d(_spread_sample(len(inspection.advantages)), extremes)
    frames = [
        *_collecting(len(times), settings, env),
        *_estimating(bars),
        *_improving(inspection, settings, some, bars),
    ]

    axis, epsilon = Axis("step", -1, len(times), whole=True), settings.epsilon
    ends = np.flatnonzero(rollout.terminated | rollout.truncated)
    endings = [moment(t + 0.5, "episode ends", labelled=False) for t in ends]
    seen = [
        Mark("line", times, rollout.values, "value", "value", grows=True),
        Mark("points", times, rollout.rewards, "reward", "reward", 2.2, grows=True),
    ]
    farthest = float(np.abs(np.array(inspection.ratios) - 1).max())
    reach = max(1.5 * epsilon, 1.1 * farthest)
    tall = 1.1 * float(np.abs(inspection.advantages[some]).max()) or 1
    band = region(1 - epsilon, 1 + epsilon, "1 ± ε", "accent")
    panels = [
        Panel("1 · Collect", [*endings, *seen], axis),
        Panel("2 · Advantages", [*endings, replace(bars, opacity=0.08)], axis, term="advantage"),
        Panel(
            "3 · Epochs: A against ρ",
            [band, moment(1, "ρ = 1", labelled=False)],
            Axis(f"ratio ρ, for {len(some)} samples", max(0, 1 - reach), 1 + reach),
            Axis("", -tall, tall),
            "ratio",
        ),
    ]
    chapters = [(0, "collect"), (GLIMPSES, "GAE"), (2 * GLIMPSES, "epochs")]
    title = "One update: the collected steps, their advantages, and the ratios over the epochs"
    return Figure(
        "inside",
        title,
        "chart",
        Chart(panels, 3),
        frames,
        FORMULAS,
        LISTING.html,
        chapters,
        start=len(frames) - 1,
        seconds=1.3,
    )


def _collecting(length: int, settings: TrainSettings, env: int) -> Iterator[Frame]:
    caption = (
        f"Collect: the policy is held still while it acts in {counted(settings.envs, 'environment')}. "
        f"This is environment {env}, with the critic's value of each state."
    )
    if resets := settings.horizon - length:
        caption += f" It spent {resets} of its {settings.horizon} turns on resetting."
    for count in np.ceil(np.linspace(0, length, GLIMPSES + 1)[1:]).astype(int).tolist():
        values = {"t": str(count), "horizon": str(length)}
        yield Frame(caption, "collect", values, LISTING.line(".collect("), {"upto": count - 1})


def _estimating(bars: Mark) -> Iterator[Frame]:
    caption = "GAE runs back from the last step, stopping at each ending, and scores every action."
    if len(bars.x) > MOST_STEPS:
        caption += f" The GAE lesson has room for only the last {MOST_STEPS} of these steps."
    for t in np.linspace(len(bars.x) - 1, 0, GLIMPSES + 1)[1:].astype(int).tolist():
        values = {"t": str(t), "a": num(bars.y[t])}
        known = replace(bars, y=np.where(bars.x >= t, bars.y, np.nan))
        label = note(t, bars.y[t], f"A_{{{t}}} = {values['a']}", "advantage")
        show = {"marks": [[], [known, label], []]}
        yield Frame(caption, "gae", values, LISTING.line("self.estimate("), show)


def _improving(
    inspection: Inspection, settings: TrainSettings, some: Any, bars: Mark
) -> Iterator[Frame]:
    advantages = inspection.advantages[some]
    dust = SINGLE_DUST * np.abs(inspection.advantages).max()
    for epoch, (ratios, parts) in enumerate(zip(inspection.ratios, inspection.parts, strict=True)):
        if epoch:
            outside = percent((np.abs(ratios - 1) > settings.epsilon).mean())
            caption = (
                f"Epoch {epoch} moves the policy, and with it the ratios: {outside} of all "
                f"{len(ratios):,} are now outside 1 ± ε."
            )
        else:
            scaled = " and their advantages normalised" if settings.normalise else ""
            caption = (
                f"All {len(ratios):,} steps are pooled{scaled}. Nothing has moved yet, so every "
                "ratio is 1."
            )
        values = {
            "low": num(ratios.min()),
            "high": num(ratios.max()),
            "objective": num(parts[0] if abs(parts[0]) > dust else 0),
        }
        points = Mark("points", ratios[some], advantages, "ratio", "sample", 3.2, opacity=0.6)
        line = LISTING.line("optimiser.step" if epoch else "for _ in range")
        yield Frame(caption, "epoch", values, line, {"marks": [[], [bars], [points]]})


def gae_link(inspection: Inspection, settings: TrainSettings, env: int) -> dict[str, str]:
    """One environment's steps. A very long batch gives its last ones, whose advantages are whole."""
    rows = trajectories.rows_of(_steps(inspection, env))
    first = max(0, len(rows) - MOST_STEPS)
    return {
        "data": trajectories.TABLE.encode(rows[first:]),
        "first": str(first),
        "gamma": str(settings.gamma),
        "lambda": str(settings.lambda_),
    }


def clip_link(inspection: Inspection, settings: TrainSettings) -> dict[str, str]:
    some = _spread_sample(len(inspection.advantages))
    points = clip.encode_points(inspection.ratios[-1][some], inspection.advantages[some])
    return {"points": points, "epsilon": str(settings.epsilon)}
