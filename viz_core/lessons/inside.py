"""One real update in slow motion: collect, GAE, normalise, and the epochs."""

from typing import Any

import numpy as np

from viz_core.algorithms.gae import estimate
from viz_core.lessons import clip, trajectories
from viz_core.lessons.chart import Axis, Chart, Mark, Panel, moment, region
from viz_core.lessons.figure import Figure, Frame
from viz_core.lessons.numerals import counted, num
from viz_core.lessons.table import MOST_STEPS
from viz_core.lessons.working import Listing, formula
from viz_core.training.record import Inspection
from viz_core.training.settings import TrainSettings

POINTS, GLIMPSES = 200, 4
LISTING = Listing(
    "viz_core.training.learner:update",
    terms={"advantage": "gae", "objective": "loss losses", "policy": "policy"},
)
FORMULAS = {
    "collect": formula(
        r"a_t \sim «policy|\pi_{\text{old}}»(\cdot \,|\, s_t)",
        r"@t \;\text{of}\; @horizon \;\text{steps}, ~~ \;\text{in}\; @envs \;\text{environments}",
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


def slow_motion(inspection: Inspection, settings: TrainSettings, env: int) -> Figure:
    """The first panels follow one environment; the last shows the whole batch."""
    rollout, real = inspection.rollout.at(slice(None), env), inspection.real[:, env]
    times = np.flatnonzero(real)
    advantages = estimate(rollout, settings.gamma, settings.lambda_).advantages
    bars = Mark("bars", times, advantages[real], "advantage", opacity=0.8)
    frames = []
    for t in np.linspace(0, settings.horizon, GLIMPSES + 1)[1:].round().astype(int).tolist():
        caption = (
            f"Collect: the policy is held still while {counted(settings.envs, 'environment')} "
            f"step on. "
            f"This is environment {env}, with the critic's value of each state."
        )
        values = {"t": str(t), "horizon": str(settings.horizon), "envs": str(settings.envs)}
        frames.append(Frame(caption, "collect", values, LISTING.line(".collect("), {"upto": t - 1}))
    for t in times[np.linspace(len(times) - 1, 0, GLIMPSES + 1)[1:].astype(int)].tolist():
        caption = (
            "GAE runs back from the last step, stopping at each ending, and scores every action."
        )
        known = Mark("bars", times, np.where(times >= t, bars.y, np.nan), "advantage", opacity=0.8)
        values = {"t": str(t), "a": num(advantages[t])}
        frames.append(
            Frame(
                caption, "gae", values, LISTING.line("self.estimate("), {"marks": [[], [known], []]}
            )
        )

    some, epsilon = _spread_sample(len(inspection.advantages)), settings.epsilon
    weights = inspection.advantages[some]
    for epoch, (ratios, (objective, _, _)) in enumerate(
        zip(inspection.ratios, inspection.parts, strict=True)
    ):
        outside = (np.abs(ratios - 1) > epsilon).mean()
        if epoch:
            caption = (
                f"Epoch {epoch} moves the policy, and the ratios spread: {outside:.0%} are now "
                f"outside 1 ± ε."
            )
        else:
            scaled = " and their advantages normalised" * settings.normalise
            caption = (
                f"All {len(ratios):,} real steps are pooled{scaled}. Nothing has moved yet, so "
                f"every ratio is 1."
            )
        points = clip.samples(ratios[some], weights, weights, size=3.2)
        values = {
            "low": f"{ratios.min():.2f}",
            "high": f"{ratios.max():.2f}",
            "objective": num(round(objective, 4)),
        }
        line = LISTING.line("optimiser.step" if epoch else "for _ in range")
        frames.append(Frame(caption, "epoch", values, line, {"marks": [[], [bars], points]}))

    axis = Axis("step", -1, settings.horizon, whole=True)
    endings = [moment(t + 0.5) for t in np.flatnonzero(rollout.terminated | rollout.truncated)]
    seen = [
        Mark(
            "line",
            np.arange(len(real)),
            np.where(real, rollout.values, np.nan),
            "value",
            "value",
            grows=True,
        ),
        Mark("points", times, rollout.rewards[real], "reward", "reward", 2.2, grows=True),
    ]
    ghost = Mark("bars", times, bars.y, "advantage", opacity=0.08)
    reach = min(
        max(1.5 * epsilon, float(np.abs(np.array(inspection.ratios)[:, some] - 1).max()) * 1.1), 3
    )
    tall = 1.1 * float(np.abs(weights).max()) or 1
    panels = [
        Panel("1 · Collect", [*endings, *seen], axis),
        Panel("2 · Advantages", [*endings, ghost], axis, term="advantage"),
        Panel(
            "3 · Epochs: A against ρ",
            [region(1 - epsilon, 1 + epsilon, "1 ± ε", "accent"), moment(1)],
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


def gae_link(inspection: Inspection, settings: TrainSettings, env: int) -> dict[str, str]:
    """One environment's real steps. A long batch gives its last ones, whose advantages are whole."""
    rollout = inspection.rollout.at(np.flatnonzero(inspection.real[:, env])[-MOST_STEPS:], env)
    data = trajectories.TABLE.encode(trajectories.rows_of(rollout))
    return {"data": data, "gamma": str(settings.gamma), "lambda": str(settings.lambda_)}


def clip_link(inspection: Inspection, settings: TrainSettings) -> dict[str, str]:
    some = _spread_sample(len(inspection.advantages))
    points = clip.encode_points(inspection.ratios[-1][some], inspection.advantages[some])
    return {"points": points, "epsilon": str(settings.epsilon)}
