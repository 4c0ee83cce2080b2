"""One real update in slow motion: the agent acts, its actions are scored, and its policy moves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.figures.chart import Axis, Chart, Mark, Panel, moment
from viz_core.figures.figure import Figure, Frame
from viz_core.figures.formula import formula
from viz_core.figures.table import MOST_STEPS
from viz_core.lessons.clip import objective as clip
from viz_core.lessons.film import Film
from viz_core.lessons.gae import trajectories
from viz_core.lessons.train import inside_improving as improving
from viz_core.lessons.train import inside_scoring as scoring
from viz_core.lessons.train.inside_steps import STAGE_FRAMES, Steps
from viz_core.numerals import counted, num
from viz_core.ppo.record import Inspection
from viz_core.runs.settings import TrainSettings
from viz_core.tasks import TASKS

COLLECT = formula(
    r"a_t \sim «policy|\pi_{\text{old}}»(\cdot \,|\, s_t)",
    r"@t \;\text{of}\; @horizon \;\text{steps}",
)
SHORTEST_STEP = 0.12
"""In seconds. At a task's own speed, the eye could not follow its actions."""


@dataclass(frozen=True)
class Row:
    """One of the numbers that stand under the agent, as a text for each step."""

    name: str
    term: str
    texts: Sequence[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Picture(Chart):
    film: Film
    titles: Sequence[str]
    """Each step's."""
    collected: Sequence[Row]
    score: Row
    seconds: float
    """How long a step lasts while the agent plays by itself."""


def slow_motion(inspection: Inspection, settings: TrainSettings, env: int) -> Figure:
    """The agent and the first two panels follow one environment; the last shows the whole batch."""
    steps = Steps(inspection, settings, env)
    bars = scoring.bars(steps)
    to_go = [scoring.rewards_to_go(steps)] if settings.objective == "reinforce_baseline" else []
    scored = [[replace(line, labelled=False) for line in to_go], [bars]]
    frames = [*_collecting(steps), *scoring.frames(steps), *improving.frames(steps, scored)]
    picture = _picture(steps, [*_step_panels(steps, bars, to_go), improving.panel(steps)])
    return Figure(
        "inside",
        "One update: the agent at each step, the score of each action, and how the policy moves",
        "inside",
        picture,
        frames,
        {"collect": COLLECT, **scoring.FORMULAS, "epoch": improving.FORMULAS[settings.objective]},
        steps.source.html,
        [(0, "collect"), (STAGE_FRAMES, "score"), (2 * STAGE_FRAMES, "improve")],
        seconds=3,
        world=picture.film.world,
    )


def _step_panels(steps: Steps, bars: Mark, to_go: list[Mark]) -> list[Panel]:
    rollout = steps.rollout
    times = bars.x
    axis = Axis("step", -1, len(times), whole=True)
    ends = np.flatnonzero(rollout.terminated | rollout.truncated)
    endings = [moment(t + 0.5, "episode ends", labelled=False) for t in ends]
    collected = [Mark("points", times, rollout.rewards, "reward", "reward", 2.2, grows=True)]
    if steps.settings.has_critic:
        collected.insert(0, Mark("line", times, rollout.values, "value", "value", grows=True))
    faint = [replace(line, opacity=0.25) for line in to_go]
    shown = "value and reward" if steps.settings.has_critic else "reward"
    return [
        Panel("1 · Collect", [*endings, *faint, *collected], axis, Axis(shown)),
        Panel(
            "2 · Score each action",
            [*endings, replace(bars, opacity=0.08)],
            axis,
            Axis(steps.score),
            steps.score_term,
        ),
    ]


def _picture(steps: Steps, panels: list[Panel]) -> Picture:
    def row(name: str, term: str, numbers: Floats) -> Row:
        return Row(name, term, list(map(num, numbers.tolist())))

    film = steps.film()
    collected = [
        Row("action", "action:policy", film.actions),
        row("reward", "reward", steps.rollout.rewards),
    ]
    if steps.settings.has_critic:
        collected.append(row("value", "value", steps.rollout.values))
    return Picture(
        panels,
        3,
        film=film,
        titles=[f"Step {t}{_ending(steps, t)}" for t in range(len(steps))],
        collected=collected,
        score=row(steps.score, steps.score_term, steps.estimate.advantages),
        seconds=max(SHORTEST_STEP, 2 * TASKS[steps.settings.env].seconds),
    )


def _ending(steps: Steps, t: int) -> str:
    """A run that treats a time limit as terminal has both flags set there."""
    if not steps.ends_at(t):
        return ""
    mistaken = steps.settings.time_limit == "terminal" and steps.rollout.truncated[t]
    return ": terminated" if steps.rollout.terminated[t] and not mistaken else ": time limit"


def _collecting(steps: Steps) -> Iterator[Frame]:
    settings = steps.settings
    copies = "one copy" if settings.envs == 1 else f"{settings.envs} copies"
    captions = [
        f"An update begins with the agent acting in {copies} of the task, while its policy is held "
        f"still. This is that old policy, in copy {steps.env}.",
        "At each step the agent sees a state, draws an action from its policy, and gets a reward. "
        "Point at a step to see it.",
        "The critic gives each state a value, which is its guess at the rewards still to come."
        if settings.has_critic
        else "Plain REINFORCE has no critic, so the rewards are all that it has to go on.",
        _collected(steps),
    ]
    line = steps.source.line("episodes.step(" if settings.is_reinforce else "collector.step(")
    counts = np.ceil(np.linspace(0, len(steps), STAGE_FRAMES + 1)[1:]).astype(int).tolist()
    for index, (count, caption) in enumerate(zip(counts, captions, strict=True)):
        values = {"t": str(count), "horizon": str(len(steps))}
        name = "batch collected" if index == STAGE_FRAMES - 1 else ""
        show = {"panel": 0, "upto": count - 1, "step": count - 1}
        yield Frame(caption, "collect", values, line, show, name)


def _collected(steps: Steps) -> str:
    horizon = steps.settings.horizon
    said = f"The batch is collected: {counted(int(steps.inspection.valid.sum()), 'step')} in all."
    if any(map(steps.ends_at, range(len(steps)))):
        said += " A dotted line marks an episode's end."
    if steps.settings.is_reinforce:
        return f"{said} After {horizon} turns, each copy played its last episode out."
    if resets := horizon - len(steps):
        return f"{said} This copy spent {resets} of its {horizon} turns on resetting."
    return said


def gae_link(inspection: Inspection, settings: TrainSettings, env: int) -> dict[str, str]:
    """One environment's steps. A very long batch gives its last ones, whose advantages are whole."""
    steps = Steps(inspection, settings, env)
    rows = trajectories.rows_of(steps.rollout)
    first = max(0, len(rows) - MOST_STEPS)
    return {
        "data": trajectories.TABLE.encode(rows[first:]),
        "first": str(first),
        "gamma": str(settings.gamma),
        "lambda": str(steps.lambda_),
    }


def clip_link(inspection: Inspection, settings: TrainSettings) -> dict[str, str]:
    shown = improving.drawn(inspection)
    points = clip.encode_points(inspection.ratios[-1][shown], inspection.advantages[shown])
    return {"points": points, "epsilon": str(settings.epsilon)}
