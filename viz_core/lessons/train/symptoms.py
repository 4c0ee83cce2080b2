"""What can be seen in a run's curves. Each function gives a sentence that quotes them, or None.

They only describe. Which of them is told, and what it is put down to, is for diagnosis.py.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.numerals import counted, num, told_apart
from viz_core.runs.run import Run

LARGE_KL = 0.5
"""With each task's defaults, the KL stays under 0.1 and its median over 0.001."""
TINY_KL = 0.0005
FEWEST_UPDATES = 10
"""Fewer than these show no trend."""


@dataclass(frozen=True)
class Stretch:
    """The updates that a run made with its own settings. For a branch, those since it branched."""

    run: Run

    def __getitem__(self, curve: str) -> Floats:
        return self.run.curves[curve][self.run.plan.fork :]

    def __len__(self) -> int:
        return max(self.run.updates - self.run.plan.fork, 0)

    def update(self, index: int | np.integer) -> str:
        return f"update {num(self['update'][index])}"

    @cached_property
    def most_entropy(self) -> float:
        """That of a policy that acts at random. Continuous actions have no most, so it is NaN."""
        counts = self.run.policy.spaces.action.counts if self.run.policy else ()
        return sum(map(math.log, counts)) or math.nan

    @cached_property
    def returns(self) -> Floats:
        """NaN until many episodes have ended, since the first to end are the shortest."""
        enough = max(self.run.goal.window, 2 * self.run.settings.envs)
        return np.where(self["episodes"] >= enough, self["mean_return"], np.nan)

    def is_much(self, start: float, end: float) -> bool:
        """Whether a rise of the return is a fair part of the way to the goal, if there is one."""
        threshold = self.run.goal.threshold
        way = abs(start) if threshold is None else abs(threshold - start)
        return end - start > 0.1 * way


def kl_jump(stretch: Stretch, since: int = 0) -> str | None:
    kl = stretch["approx_kl"][since:]
    if kl.max() < LARGE_KL:
        return None
    peak = since + kl.argmax()
    return f"the KL reached {num(kl.max(), 2)} at {stretch.update(peak)}, where 0.01 is usual"


def wreck(stretch: Stretch) -> str | None:
    """A jump of the KL, and harm that came with it or after it, and has lasted."""
    jump = kl_jump(stretch)
    if not jump:
        return None
    first = np.argmax(stretch["approx_kl"] >= LARGE_KL)
    entropy = stretch["entropy"]
    if first + 3 <= len(stretch) and entropy[-3:].max() < 0.01 * stretch.most_entropy:
        return f"{jump}, and the entropy is now almost 0, so it tries nothing new"
    fell = fall(stretch)
    jump = kl_jump(stretch, since=int(np.nanargmax(stretch.returns))) if fell else None
    return f"{jump}, and {fell}" if jump else None


def fall(stretch: Stretch) -> str | None:
    """The return climbed, and for five updates has been without half of that climb."""
    returns = stretch.returns
    if len(stretch) < FEWEST_UPDATES or np.isnan(returns[-5:]).any():
        return None
    peak = np.nanargmax(returns)
    best = returns[peak]
    start = np.nanmin(stretch.run.curves["mean_return"][: stretch.run.plan.fork + peak + 1])
    halfway = (start + best) / 2
    if not stretch.is_much(halfway, best) or returns[-5:].max() > halfway:
        return None
    return f"the return fell from {num(best)} at {stretch.update(peak)} to {num(returns[-1])}"


def rise(stretch: Stretch) -> str | None:
    """Over the last quarter of the updates, on average, and to more than it had before them."""
    returns = stretch["mean_return"]
    quarter = max(len(stretch) // 4, 2)
    if len(stretch) < 2 * quarter or np.isnan(returns[-2 * quarter :]).any():
        return None
    before = returns[-2 * quarter : -quarter]
    lately = returns[-quarter:]
    earlier_best = np.fmax.reduce(stretch.returns[:-quarter], initial=before.max())
    if not stretch.is_much(before.mean(), lately.mean()) or returns[-1] <= earlier_best:
        return None
    start, end = told_apart(before[-1], returns[-1])
    return f"the return rose from {start} to {end} over the last {counted(quarter, 'update')}"


def tiny_kl(stretch: Stretch) -> str | None:
    """A policy that has made up its mind has a tiny KL too, and that is another matter."""
    typical = float(np.median(stretch["approx_kl"]))
    is_decided = np.median(stretch["entropy"]) < 0.25 * stretch.most_entropy
    if len(stretch) < FEWEST_UPDATES or typical >= TINY_KL or is_decided:
        return None
    return f"a typical update has a KL of only {num(max(typical, 0), 1)}, where 0.01 is usual"


def lost_entropy(stretch: Stretch) -> str | None:
    """For the second half of the updates at least, and with no gain to show for it."""
    entropy = stretch["entropy"]
    since = len(stretch) // 2
    highest = max(entropy[since:].max(), 0)
    is_low = highest < 0.05 * stretch.most_entropy
    if len(stretch) < FEWEST_UPDATES or not is_low or rise(stretch):
        return None
    return f"since {stretch.update(since)}, its entropy has been at most {num(highest, 2)}"


def full_entropy(stretch: Stretch) -> str | None:
    entropy = stretch["entropy"]
    most = stretch.most_entropy
    if len(stretch) < 2 * FEWEST_UPDATES or not entropy[-FEWEST_UPDATES:].mean() > 0.8 * most:
        return None
    return f"its entropy is still {num(entropy[-1])}, and acting at random has {num(most)}"


def blind_critic(stretch: Stretch) -> str | None:
    explained = stretch["explained_variance"][len(stretch) // 2 :]
    if len(stretch) < 2 * FEWEST_UPDATES or np.isnan(explained).any():
        return None
    typical = float(np.median(explained))
    if typical >= 0.05:
        return None
    return f"its explained variance has lately been about {num(typical, 2)}, where 1 is perfect"


def flat_return(stretch: Stretch) -> str | None:
    returns = stretch["mean_return"][~np.isnan(stretch["mean_return"])]
    if len(returns) < FEWEST_UPDATES or np.isnan(stretch.returns[-1]) or np.ptp(returns) > 0:
        return None
    return f"the return has not moved from {num(returns[0])}"
