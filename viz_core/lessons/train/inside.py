"""One real update in slow motion: collect, GAE, normalise, and the epochs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from viz_core.algorithms.gae import Estimate, Rollout
from viz_core.algorithms.inputs import Floats
from viz_core.figures.chart import Axis, Chart, Mark, Panel, moment, note, region
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.listing import Listing
from viz_core.figures.table import MOST_STEPS
from viz_core.lessons.clip import objective as clip
from viz_core.lessons.gae import recursion as gae
from viz_core.lessons.gae import trajectories
from viz_core.lessons.gae.shown_estimate import shown_estimate
from viz_core.numerals import counted, num, operand, percent
from viz_core.ppo.record import Inspection
from viz_core.runs.settings import TrainSettings

POINTS = 200
STAGE_FRAMES = 4
"""The frames that collecting takes, and those that GAE takes."""
LINK_DIGITS = 7
"""What the critic computes in single precision is good to this many. More would lengthen the link."""
SINGLE_DUST = 1e-6
"""What single precision leaves of a mean that is really 0, as a share of its largest term."""
LISTING = Listing(
    "viz_core.ppo.ppo:update",
    "viz_core.ppo.ppo:optimize",
    terms={
        "advantage": "advantages",
        "value": "values next_values",
        "reward": "rewards",
        "ratio": "ratio log_ratio",
        "objective": "objective",
        "policy": "policy",
    },
)
_RECURSION = (
    r"«advantage|A_t» = «delta|\delta_t» + «discount|\gamma\lambda» \cdot «advantage|A_{t+1}»"
)
FORMULAS = {
    "collect": formula(
        r"a_t \sim «policy|\pi_{\text{old}}»(\cdot \,|\, s_t)",
        r"@t \;\text{of}\; @horizon \;\text{steps}",
    ),
    "gae": formula(
        _RECURSION,
        r"«advantage|A_{@t}» = «delta|@delta» + «discount|@carry» \cdot «advantage|@next» ~~ = "
        r"«advantage|@a»",
    ),
    "cut": formula(
        _RECURSION,
        r"\text{the trace stops:}\; ~~ «advantage|A_{@t}» = «delta|\delta_{@t}» = «advantage|@a»",
    ),
}
_GAIN = r"«ratio|\rho» «advantage|A»"
OBJECTIVES = {
    "clip": rf"\text{{min}}({_GAIN}, \text{{clip}}(«ratio|\rho») «advantage|A»)",
    "penalty": rf"({_GAIN} - \beta \,\text{{KL}})",
    "unclipped": _GAIN,
    "a2c": r"«advantage|A» \,\text{log}\, \pi(a|s)",
}
WITHOUT_A_BAND = {
    "penalty": "The KL penalty pulls them back towards 1.",
    "unclipped": "Nothing in this objective holds them near 1.",
    "a2c": "A2C never uses them: it makes this one pass, and then collects afresh.",
}
EPOCH_FORMULAS = {
    name: formula(
        r"«ratio|\rho» = \pi \,/\, \pi_{\text{old}}, ~~ \quad "
        rf"«objective|L» = \text{{mean of}}\; {term}",
        r"«ratio|@low \le \rho \le @high», ~~ \quad «objective|L = @objective»",
    )
    for name, term in OBJECTIVES.items()
}


def _drawn(inspection: Inspection) -> Any:
    """The samples that this view and its link to the clip both show.

    The formula names each epoch's least and greatest ratio, so those are among them.
    """
    extremes = np.union1d(
        np.argmin(inspection.ratios, axis=1), np.argmax(inspection.ratios, axis=1)
    )
    others = np.setdiff1d(np.arange(len(inspection.advantages)), extremes)
    room = np.clip(POINTS - len(extremes), 0, len(others))
    return np.union1d(extremes, others[np.linspace(0, len(others) - 1, room).astype(int)])


def _steps(inspection: Inspection, env: int) -> Rollout:
    """One environment's steps, as this view and the GAE lesson both show and number them.

    The call after an ending only resets the environment, so it is not a step.
    """
    rollout = inspection.rollout.at(inspection.valid[:, env], env)

    def rounded(array: Floats) -> Floats:
        return np.array([float(f"{value:.{LINK_DIGITS}g}") for value in array])

    rewards, values, next_values, *flags = rollout
    return Rollout(rounded(rewards), rounded(values), rounded(next_values), *flags)


def slow_motion(inspection: Inspection, settings: TrainSettings, env: int) -> Figure:
    """The first panels follow one environment; the last shows the whole batch."""
    rollout = _steps(inspection, env)
    times = np.arange(len(rollout.rewards))
    estimate = shown_estimate(rollout, settings.gamma, settings.lambda_)
    advantages = estimate.advantages
    bars = Mark("bars", times, advantages, "advantage", "advantage", opacity=0.8, labelled=False)
    shown = _drawn(inspection)
    frames = [
        *_collecting(len(times), settings, env),
        *_estimating(rollout, estimate, bars),
        *_improving(inspection, settings, shown, bars),
    ]

    axis = Axis("step", -1, len(times), whole=True)
    epsilon = settings.epsilon
    ends = np.flatnonzero(rollout.terminated | rollout.truncated)
    endings = [moment(t + 0.5, "episode ends", labelled=False) for t in ends]
    collected = [
        Mark("line", times, rollout.values, "value", "value", grows=True),
        Mark("points", times, rollout.rewards, "reward", "reward", 2.2, grows=True),
    ]
    farthest = float(np.abs(np.array(inspection.ratios) - 1).max())
    reach = max(1.5 * epsilon, 1.1 * farthest)
    tall = 1.1 * float(np.abs(inspection.advantages[shown]).max()) or 1
    band = (
        [region(1 - epsilon, 1 + epsilon, "1 ± ε", "accent")]
        if settings.objective == "clip"
        else []
    )
    panels = [
        Panel("1 · Collect", [*endings, *collected], axis),
        Panel("2 · Advantages", [*endings, replace(bars, opacity=0.08)], axis, term="advantage"),
        Panel(
            "3 · Epochs: A against ρ",
            [*band, moment(1, "ρ = 1", labelled=False)],
            Axis(f"ratio ρ, for {len(shown)} samples", max(0, 1 - reach), 1 + reach),
            Axis("", -tall, tall),
            "ratio",
        ),
    ]
    chapters = [(0, "collect"), (STAGE_FRAMES, "GAE"), (2 * STAGE_FRAMES, "epochs")]
    title = "One update: the collected steps, their advantages, and the ratios over the epochs"
    return Figure(
        "inside",
        title,
        "chart",
        Chart(panels, 3),
        frames,
        FORMULAS | {"epoch": EPOCH_FORMULAS[settings.objective]},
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
    for count in np.ceil(np.linspace(0, length, STAGE_FRAMES + 1)[1:]).astype(int).tolist():
        values = {"t": str(count), "horizon": str(length)}
        name = "batch collected" if count == length else ""
        line = LISTING.line("collector.step(")
        yield Frame(caption, "collect", values, line, {"upto": count - 1}, name)


def _recursion(rollout: Rollout, estimate: Estimate, t: int) -> tuple[str, dict[str, str]]:
    """The formula for step t's advantage, and its numbers."""
    if t == len(estimate.deltas) - 1 or rollout.terminated[t] or rollout.truncated[t]:
        return "cut", {"t": str(t), "a": num(estimate.advantages[t])}
    delta, carry, following, advantage = gae.advantage_sum(estimate, t)
    values = {"delta": delta, "carry": carry, "next": operand(following), "a": advantage}
    return "gae", {"t": str(t), **values}


def _estimating(rollout: Rollout, estimate: Estimate, bars: Mark) -> Iterator[Frame]:
    caption = "GAE runs back from the last step, stopping at each ending, and scores every action."
    if len(bars.x) > MOST_STEPS:
        caption += f" The GAE lesson has room for only the last {MOST_STEPS} of these steps."
    for t in np.linspace(len(bars.x) - 1, 0, STAGE_FRAMES + 1)[1:].astype(int).tolist():
        kind, values = _recursion(rollout, estimate, t)
        known = replace(bars, y=np.where(bars.x >= t, bars.y, np.nan))
        label = note(t, bars.y[t], f"A_{{{t}}} = {values['a']}", "advantage")
        marks = [[], [known, label], []]
        if kind == "gae":
            marks[0].append(note(t, rollout.values[t], f"δ_{{{t}}} = {values['delta']}", "delta"))
            marks[1].append(_inherited(bars, t, values))
        name = "advantages estimated" if t == 0 else ""
        yield Frame(caption, kind, values, LISTING.line("gae = estimate("), {"marks": marks}, name)


def _inherited(bars: Mark, t: int, values: dict[str, str]) -> Mark:
    """Names the next advantage and its weight, at the edge that is far from step t's own label."""
    low = min(0, bars.y.min())
    high = max(0, bars.y.max())
    edge = low if bars.y[t] > (low + high) / 2 else high
    following = values["next"].strip("()")
    return note(t + 1, edge, f"A_{{{t + 1}}} = {following}, γλ = {values['carry']}", "advantage")


def _epoch_caption(epoch: int, ratios: Floats, settings: TrainSettings) -> str:
    if epoch == 0:
        scaled = " and their advantages normalised" if settings.normalise else ""
        pooled = (
            f"All {len(ratios):,} steps are pooled{scaled}. Nothing has moved yet, so every "
            "ratio is 1."
        )
        if settings.normalises("minibatch"):
            pooled += " In training, each minibatch of two or more is normalised by itself."
        if settings.objective == "a2c":
            return f"{pooled} A2C weighs each A by log π, so a positive A can make L negative."
        return pooled
    moved = f"Epoch {epoch} moves the policy, and with it the ratios"
    if settings.objective == "clip":
        outside = percent((np.abs(ratios - 1) > settings.epsilon).mean())
        return f"{moved}: {outside} of all {len(ratios):,} are now outside 1 ± ε."
    return f"{moved}. {WITHOUT_A_BAND[settings.objective]}"


def _improving(
    inspection: Inspection, settings: TrainSettings, shown: Any, bars: Mark
) -> Iterator[Frame]:
    advantages = inspection.advantages[shown]
    dust = SINGLE_DUST * np.abs(inspection.advantages).max()
    for epoch, (ratios, parts) in enumerate(zip(inspection.ratios, inspection.parts, strict=True)):
        caption = _epoch_caption(epoch, ratios, settings)
        values = {
            "low": num(ratios.min()),
            "high": num(ratios.max()),
            "objective": num(parts.objective if abs(parts.objective) > dust else 0),
        }
        points = Mark("points", ratios[shown], advantages, "ratio", "sample", 3.2, opacity=0.6)
        line = LISTING.line("optimizer.step()" if epoch else "ratio = log_ratio.exp()")
        name = "last epoch" if epoch == len(inspection.ratios) - 1 else f"epoch {epoch}"
        yield Frame(caption, "epoch", values, line, {"marks": [[], [bars], [points]]}, name)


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
    shown = _drawn(inspection)
    points = clip.encode_points(inspection.ratios[-1][shown], inspection.advantages[shown])
    return {"points": points, "epsilon": str(settings.epsilon)}
