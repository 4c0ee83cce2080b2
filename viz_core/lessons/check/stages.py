"""From an upload to the steps that the page shows, in stages whose results can each be kept.

A worker reads the file once, and judges it once for each set of settings. Another step then needs
only another excerpt, which the server cuts out at once.
"""

from dataclasses import dataclass, replace

import numpy as np

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.inputs import Floats
from viz_core.checker.checking import RESULTS, check, refuse_unfilled
from viz_core.checker.read import reading
from viz_core.checker.read.columns import Limits
from viz_core.checker.recording import Recording
from viz_core.checker.report import Report
from viz_core.errors import Refusal
from viz_core.lessons.check import comparison
from viz_core.lessons.check.comparison import NOWHERE, Advantages
from viz_core.lessons.gae.recursion import GaeSettings
from viz_core.lessons.gae.yours import Kind
from viz_core.lessons.nstep.merging import NStepSettings

PLOTTED = 400
REACH = PLOTTED
"""Neither the plot nor a link into a player looks further than this from the open step."""
PLAYERS_SETTINGS = {
    "gamma": GaeSettings().gamma,
    "lambda": GaeSettings().lambda_,
    "n": NStepSettings().n,
}
NOT_HERE = (
    "The rollout of this link is not here. An upload opens only in the browser that gave it, and "
    "is dropped when it has been left alone for a while. Give it again."
)


@dataclass
class Upload:
    name: str
    data: bytes | None
    """None once it has had to make room for other uploads."""


@dataclass(frozen=True)
class Judgement:
    report: Report | None
    """None for a rollout that brings no numbers of its own to check."""
    settings: dict[str, float]
    """Those of the right numbers: as given, or else as recovered, or else the players' own."""
    recovered: set[str]
    advantages: Advantages | None
    """None for a rollout without values, or one whose n-step tuples were checked."""
    kind: Kind


@dataclass(frozen=True)
class Excerpt(Judgement):
    """A judgement whose arrays hold only the steps of one environment round the open one."""

    rollout: Rollout
    steps: range
    """Their numbers, as the verdict, the plot and the players give them."""
    step: int
    env: int
    """The environment's place among the file's labels."""
    of_env: str
    numbers: dict[str, Floats]
    origin: "Excerpt | None" = None
    """The same for the later step whose error the open one inherits."""

    @property
    def row(self) -> int:
        return self.steps.index(self.step)


def read(upload: Upload, limits: Limits) -> Recording | Refusal:
    """A refusal is returned, so that it too is kept, and a bad file is not read again."""
    if upload.data is None:
        return Refusal(NOT_HERE)
    try:
        recording = reading.read(upload.data, limits)
        refuse_unfilled(recording)
    except Refusal as refusal:
        return refusal
    return recording


def judge(
    recording: Recording, gamma: float | None, lambda_: float | None, n: int | None
) -> Judgement:
    named = zip(("gamma", "lambda", "n"), recording.given(gamma, lambda_, n), strict=True)
    given = {name: value for name, value in named if value is not None}
    report = None
    if recording.numbers.keys() & RESULTS:
        report = check(recording, gamma=gamma, lambda_=lambda_, n=n)
    found = report.settings if report else {}
    settings = PLAYERS_SETTINGS | found | given
    advantages = None
    if "value" in recording.numbers and not (report and report.subject == "n-step tuples"):
        advantages = comparison.advantages(recording, report, settings["gamma"], settings["lambda"])
    kind = comparison.kind_of(recording, report)
    return Judgement(report, settings, found.keys() - given.keys(), advantages, kind)


def excerpt(recording: Recording, judged: Judgement, at: tuple[int, int] | None) -> Excerpt:
    """`at` is the (`env`, `step`) to open; by default, the first that is wrong."""
    env, step = at or _first_wrong_step(recording, judged.report)
    env = min(max(env, 0), len(recording.labels) - 1)
    steps = recording.steps(env)
    opened = _cut(recording, judged, env, min(max(step, steps[0]), steps[-1]))
    source = int(opened.advantages.sources[opened.row]) if opened.advantages else NOWHERE
    if source in (NOWHERE, opened.step):
        return opened
    return replace(opened, origin=_cut(recording, judged, env, source))


def _cut(recording: Recording, judged: Judgement, env: int, step: int) -> Excerpt:
    steps = recording.steps(env)
    steps = range(max(steps.start, step - REACH), min(steps.stop, step + REACH))
    offset = recording.step_of(0, env)
    cells = np.arange(steps.start - offset, steps.stop - offset), env
    report = judged.report
    if report:
        fields = vars(report).items()
        arrays = {name: each[cells] for name, each in fields if isinstance(each, np.ndarray)}
        report = replace(report, **arrays)
    return Excerpt(
        report,
        judged.settings,
        judged.recovered,
        judged.advantages and judged.advantages.at(*cells),
        judged.kind,
        comparison.as_checked(recording, judged.report).at(*cells),
        steps,
        step,
        env,
        recording.of_env(env),
        {role: column[cells] for role, column in recording.numbers.items()},
    )


def _first_wrong_step(recording: Recording, report: Report | None) -> tuple[int, int]:
    if report and report.findings:
        return report.findings[0].env, report.findings[0].step
    if report and report.verdict == "mismatch" and report.residuals is not None:
        t, env = np.unravel_index(
            np.nan_to_num(np.abs(report.residuals)).argmax(), report.residuals.shape
        )
        return int(env), recording.step_of(int(t), int(env))
    return 0, 0
