"""Hold a function's results against the right numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from viz_core.algorithms.gae import Rollout, estimate
from viz_core.algorithms.inputs import Floats
from viz_core.checker.functions.gae.reading import Run

TOLERANCE = 1e-5
"""Relative to the largest number. It allows for float32."""
HALF_TOLERANCE = 2e-3
Columns = dict[str, Floats]
"""The results as `advantage`, `return` or both."""


@dataclass(frozen=True)
class Fit:
    """How right results are right."""

    run: Run
    columns: Columns
    """The function's own numbers, with any normalising undone."""
    settings: dict[str, float]
    normalising: str | None
    other_targets: str | None
    """What stands beside the advantages, if that is a target for the critic, but not GAE's."""


def fit(run: Run) -> Fit | None:
    if not run.is_finite:
        return None
    rollout = right_rollout(run)
    for columns in meanings(run):
        settings = settings_of(run, columns)
        right = estimate(rollout, settings["gamma"], settings["lambda"])
        normalising = other_targets = None
        if "advantage" in columns:
            undone = unnormalised(columns["advantage"], right.advantages, run.width)
            if undone is None:
                continue
            normalising, columns["advantage"] = undone
        if "return" in columns and run.reading.normalises:
            undone = unnormalised(columns["return"], right.returns, run.width)
            columns["return"] = undone[1] if undone else columns["return"]
        if "return" in columns and not is_close(columns["return"], right.returns):
            if "advantage" not in columns:
                continue
            second = columns.pop("return")
            targets = {
                "discounted sums of rewards": estimate(rollout, settings["gamma"], 1).returns,
                "one-step TD targets": right.deltas + rollout.values,
            }
            other_targets = next(
                (name for name in targets if is_close(second, targets[name])), None
            )
            is_extra = "return" not in run.results and is_close(second, right.deltas)
            if not (other_targets or (is_extra and len(run.results) == 2)):
                continue
        return Fit(run, columns, settings, normalising, other_targets)
    return None


def meanings(run: Run) -> Iterator[Columns]:
    """What the results may be. Labels decide; a lone array is what the function claims it is."""
    results = run.results
    if 0 not in results:
        yield {str(label): array for label, array in results.items()}
    elif len(results) > 1:
        for advantages, returns in permutations(results.values(), 2):
            yield {"advantage": advantages, "return": returns}
    else:
        for quantity in ("advantage", "return"):
            if run.reading.claims.hands_back in (quantity, None):
                yield {quantity: results[0]}


def right_rollout(run: Run) -> Rollout:
    """The rollout whose GAE the function should give."""
    lacks_final_values = run.reading.convention.lacks_final_values
    return without_time_limits(run.rollout) if lacks_final_values else run.rollout


def without_time_limits(rollout: Rollout) -> Rollout:
    """Where the rewards hold the bootstrap already, a time limit is an ending like any other."""
    ended = rollout.terminated | rollout.truncated
    return rollout._replace(terminated=ended, truncated=np.zeros_like(ended))


def is_close(theirs: Floats, right: Floats) -> bool:
    return bool(np.abs(theirs - right).max() <= _tolerance(theirs) * np.abs(right).max())


def _tolerance(theirs: Floats) -> float:
    with np.errstate(over="ignore"):
        is_half = (theirs.astype(np.float16) == theirs).all() and (theirs % 1).any()
    return HALF_TOLERANCE if is_half else TOLERANCE


def settings_of(run: Run, columns: Columns) -> dict[str, float]:
    """The gamma and lambda that the function is held to: as passed, as written, or as found."""
    if len(run.settings) == 2:
        return run.settings
    gamma, lambda_ = _recovered(run.rollout, columns)
    if literals := run.reading.claims.literals:
        # The second may be gamma * lambda, worked out beforehand.
        gamma = gamma if gamma in literals else max(literals)
        (other,) = literals - {gamma}
        if not (lambda_ == round(lambda_, 3) and np.isclose(gamma * lambda_, other)):
            lambda_ = other
    elif lambda_ != round(lambda_, 3) and abs(gamma * lambda_ - round(gamma * lambda_, 2)) < 1e-6:
        # Nobody chooses a lambda of 0.95 / 0.99: that is a trace without gamma.
        lambda_ = round(gamma * lambda_, 2)
    return {"gamma": gamma, "lambda": lambda_} | run.settings


def _recovered(rollout: Rollout, columns: Columns) -> tuple[float, float]:
    """From the steps that end nothing, on which

    scale * A[t] = (r[t] - V[t]) + gamma * V[t+1] + gamma * lambda * scale * A[t+1] + shift
    """
    rewards, values, next_values, terminated, truncated = rollout
    theirs = columns["advantage"] if "advantage" in columns else columns["return"] - values
    ordinary = ~(terminated | truncated)[:-1]
    # Each environment may have been normalised on its own, so one is used alone if it is enough.
    counts = ordinary.sum(axis=0)
    if counts.max() >= 10:
        ordinary &= np.arange(len(counts)) == counts.argmax()
    t, env = np.nonzero(ordinary)
    terms = [theirs[t, env], -next_values[t, env], -theirs[t + 1, env], np.ones(len(t))]
    scale, gamma, carry, _ = np.linalg.lstsq(np.transpose(terms), (rewards - values)[t, env])[0]
    lambda_ = carry / (gamma * scale) if gamma * scale else 0.0
    return _tidy(gamma), _tidy(lambda_)


def _tidy(setting: float) -> float:
    """Between 0 and 1, and without the dust that float32 leaves."""
    nearness = {2: 5e-6, 3: 2e-6, 4: 5e-7, 8: 1}
    digits = next(n for n in nearness if abs(round(setting, n) - setting) < nearness[n])
    return float(np.clip(round(setting, digits), 0, 1)) + 0.0


def unnormalised(theirs: Floats, right: Floats, width: int) -> tuple[str | None, Floats] | None:
    """How the advantages were normalised, if at all, and what they were before. None if wrong."""
    if is_close(theirs, right):
        return None, theirs
    # This also allows for an epsilon of up to 0.001 beside the spread.
    allowed = (1e-4 + _tolerance(theirs)) * np.abs(right).max()
    for group in (width, 1):
        grouped = right.reshape(len(right), -1, group)
        mean = np.repeat(grouped.mean(axis=(0, 2)), group)
        ways = [("centred", mean, np.ones_like(mean))]
        for ddof in (0, 1):
            std = np.repeat(grouped.std(axis=(0, 2), ddof=ddof), group)
            ways += [("normalised", mean, std), ("scaled to a spread of 1", 0 * mean, std)]
        for how, shift, scale in ways:
            if np.abs(theirs * scale + shift - right).max() <= allowed:
                return how if group == width else f"{how} in each environment", right
    return None
