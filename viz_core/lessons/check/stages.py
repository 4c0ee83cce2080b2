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
from viz_core.figures.table import MOST_STEPS

PLOTTED = 400
REACH = max(PLOTTED, MOST_STEPS + 1)
"""Neither the plot nor a link into a player looks further than this from the open step."""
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
class Excerpt:
    """The steps of one environment round the open one."""

    rollout: Rollout
    steps: range
    """Their numbers, as the verdict, the plot and the players give them."""
    step: int
    env: int
    """The environment's place among the file's labels."""
    of_env: str
    numbers: dict[str, Floats]
    report: Report | None
    """Its residuals are those of these steps."""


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
) -> Report | None:
    """None for a rollout that brings no numbers of its own to check."""
    if not recording.numbers.keys() & RESULTS:
        return None
    return check(recording, gamma=gamma, lambda_=lambda_, n=n)


def excerpt(recording: Recording, report: Report | None, at: tuple[int, int] | None) -> Excerpt:
    """`at` is the (`env`, `step`) to open; by default, the first that is wrong."""
    env, step = at or _first_wrong_step(recording, report)
    env = min(max(env, 0), len(recording.labels) - 1)
    steps = recording.steps(env)
    step = min(max(step, steps[0]), steps[-1])
    steps = range(max(steps.start, step - REACH), min(steps.stop, step + REACH))
    offset = recording.step_of(0, env)
    rows = np.arange(steps.start - offset, steps.stop - offset)
    rollout = recording.rollout.at(rows, env)
    if report:
        if report.next_values is not None:
            rollout = rollout._replace(next_values=report.next_values[rows, env])
        assert report.residuals is not None
        report = replace(report, residuals=report.residuals[rows, env], next_values=None)
    numbers = {role: column[rows, env] for role, column in recording.numbers.items()}
    return Excerpt(rollout, steps, step, env, recording.of_env(env), numbers, report)


def _first_wrong_step(recording: Recording, report: Report | None) -> tuple[int, int]:
    if report and report.findings:
        return report.findings[0].env, report.findings[0].step
    if report and report.verdict == "mismatch" and report.residuals is not None:
        t, env = np.unravel_index(
            np.nan_to_num(np.abs(report.residuals)).argmax(), report.residuals.shape
        )
        return int(env), recording.step_of(int(t), int(env))
    return 0, 0
