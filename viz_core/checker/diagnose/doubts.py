"""Other readings that fit the very same numbers, and what would settle each."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from viz_core.algorithms.gae_formula import KINDS, NEXT_VALUE, REWARD, TRACE, VALUE, expected
from viz_core.algorithms.gae_mistakes import CATALOGUE
from viz_core.algorithms.inputs import Floats
from viz_core.checker.diagnose.describing import factor_of
from viz_core.checker.diagnose.explanation import Explanation
from viz_core.checker.diagnose.naming import Names, by_changes
from viz_core.checker.diagnose.recovery import Recovery
from viz_core.checker.recording import Recording
from viz_core.checker.report import Doubt, first_of
from viz_core.numerals import counted, num

GIVE_SETTINGS = "Give gamma and lambda to settle it."
ADD_NEXT_VALUES = "A next_value column would settle it."
TOO_COARSE = Doubt(
    "the numbers are rounded too coarsely to show a fault",
    "Save them as float32, or with more digits.",
)
IN_THE_REWARD = Doubt(
    "your time limits are right, because the bootstrap is already in the reward, as in "
    "Stable-Baselines3, skrl and rsl_rl",
    "To settle it, save the rewards as the environment gave them, and next_value.",
)


def doubts(
    recording: Recording, found: Explanation, names: Names, next_values: Floats
) -> Iterator[Doubt]:
    yield from _of_ordinary_step(found)
    for name in names.alternatives[:2]:
        yield Doubt(
            f"your code {_does(name)}",
            "This data cannot tell them apart, but the probe rollout or assert_gae can.",
        )
    if "truncation-as-termination" in names.forms and _may_hide_bootstraps(found):
        yield IN_THE_REWARD
    if "last-bootstrap-dropped" in names.forms and _unknown(found, "last"):
        yield Doubt(
            "your last step is right, because it ends an episode",
            "If so, mark that step as terminated.",
        )
    is_plain = found.code.weights == found.code.right and not found.handling.integers
    if is_plain and not (names.forms or names.unlisted):
        yield from _of_trust(found, names)
        yield from _of_implied_values(recording, next_values)
        if _bootstraps_at_odd_endings(recording, found):
            yield Doubt(
                "your code runs on past terminal states, since it bootstraps at done steps, which is "
                "right only at a time limit (bootstrap-after-termination)",
                "Columns terminated and truncated would settle it.",
            )


def _of_ordinary_step(found: Explanation) -> Iterator[Doubt]:
    code = found.code
    if code.is_far_fetched:
        yield Doubt("your code has lost its bootstrap, as so low a gamma is rare", GIVE_SETTINGS)
    elif code.lambda_ == 0 and code.given.lambda_ is None:
        yield Doubt("your code lacks the recursion, and stops at the TD errors", GIVE_SETTINGS)
    else:
        yield from _of_scale(found)
        yield from islice(chain(_of_rivals(found), _of_recovered(found)), 1)


def _of_scale(found: Explanation) -> Iterator[Doubt]:
    code = found.code
    if (factor_of(code.weights, code.right) or 0) > 0:
        yield Doubt(
            "they are right, and were divided by the spread of a larger batch",
            "If so, give them as they were before that.",
        )
    # Only rewards that vary show by what normalised numbers were divided.
    rewards = set(found.evidence.steps("ordinary").term(REWARD))
    if code.mistake == "delta-without-gamma" and found.handling.normalises and len(rewards) == 1:
        yield Doubt(f"your code {_does('gamma-on-both-values')}", "Raw advantages would settle it.")


def _of_rivals(found: Explanation) -> Iterator[Doubt]:
    """A slip at some settings can be right code, or another slip, at others."""
    code = found.code
    for rival in found.rivals:
        if rival.other_settings or rival.mistake == code.mistake:
            continue
        settings = f"gamma {num(rival.gamma, 6)} and lambda {num(rival.lambda_, 6)}"
        is_same = (rival.gamma, rival.lambda_) == (code.gamma, code.lambda_)
        if not rival.mistake:
            yield Doubt(f"your ordinary step is right, with {settings}", GIVE_SETTINGS)
        elif code.mistake and is_same:
            yield Doubt(f"your code {_does(rival.mistake)}", "More digits would settle it.")
        elif not code.mistake and not is_same and rival.is_usual and rival.weights != rival.right:
            yield Doubt(f"your code has {settings}, and {_does(rival.mistake)}", GIVE_SETTINGS)


def _of_recovered(found: Explanation) -> Iterator[Doubt]:
    """Settings that a factor too few or too many would give."""
    code = found.code
    if code.weights != code.right or code.faults:
        return
    if any(used not in (*code.given, round(used, 3)) for used in (code.gamma, code.lambda_)):
        yield Doubt(
            "a gamma or a lambda stands in the wrong place, which would explain such unusual values",
            GIVE_SETTINGS,
        )
    elif code.lambda_ == 1 and code.given.lambda_ is None:
        yield Doubt("your code leaves lambda out of the trace", GIVE_SETTINGS)


def _of_implied_values(recording: Recording, next_values: Floats) -> Iterator[Doubt]:
    """Trusted bootstraps that lie further from the critic's values than those spread."""
    values = recording.rollout.values[recording.present]
    low, high = values.min(), values.max()
    is_far = np.abs(next_values - (low + high) / 2) > 2 * (high - low) + 0.1 * max(-low, high)
    is_far &= np.isnan(recording.rollout.next_values)
    if is_far.any():
        at = first_of(is_far)
        yield Doubt(
            f"more than a bootstrap enters {recording.where(*at)}, as when the trace is not cut: its "
            f"next value would be {num(next_values[at])}, while all values lie between {num(low)} "
            f"and {num(high)}",
            ADD_NEXT_VALUES,
        )


def _of_trust(found: Explanation, names: Names) -> Iterator[Doubt]:
    """Trusted steps that are exactly a fault's: only some of them, or perhaps by chance."""
    recovery = Recovery(found.evidence, found.code, thorough=False)
    for kind in KINDS[1:]:
        if names.formula.get(kind) != expected(kind, found.code.weights):
            continue
        alike = recovery.likeness(kind, found.evidence.steps(kind, names.formula))
        if alike and (alike.is_whole or alike.is_telling):
            ids = by_changes(names.formula | {kind: alike.weights}, found.code.weights).forms
            # A lone done step that drops its bootstrap is simply terminated.
            for name in sorted(ids, key=lambda name: name == "truncation-as-termination")[:1]:
                steps = counted(alike.steps, "step")
                yield Doubt(
                    f"your code {_does(name)}",
                    f"That would give just your numbers at {steps}, perhaps by chance. {ADD_NEXT_VALUES}",
                )


def _does(name: str) -> str:
    return f"{CATALOGUE[name].does} ({name})"


def _bootstraps_at_odd_endings(recording: Recording, found: Explanation) -> bool:
    """At lone done steps that do not all end equally long episodes, as time limits would."""
    limits = found.evidence.kinds.plain["truncated"] & recording.ambiguous
    if not limits.any():
        return False
    envs, times = np.nonzero(recording.ambiguous.T)
    is_whole = (np.diff(envs) == 0) & limits[times[1:], envs[1:]]
    lengths = np.diff(times)[is_whole]
    return len(lengths) < 2 or bool(np.ptp(lengths))


def _unknown(found: Explanation, kind: str) -> bool:
    return bool(np.isnan(found.evidence.steps(kind).term(NEXT_VALUE)).any())


def _may_hide_bootstraps(found: Explanation) -> bool:
    """Whether the rewards at time limits could be ordinary ones with a bootstrap added."""
    limits, others = (found.evidence.steps(kind) for kind in ("truncated", "ordinary"))
    rewards, usual = limits.term(REWARD), others.term(REWARD)
    if np.isin(rewards, usual).all() or (rewards % 1 == 0).all():
        return False
    next_values = limits.term(NEXT_VALUE)
    likely_values = np.where(np.isnan(next_values), limits.term(VALUE), next_values)
    without = rewards - found.code.gamma * likely_values
    if len(usual) < 2:
        return True
    as_given, as_hiding = (np.abs(each - usual.mean()).mean() for each in (rewards, without))
    return bool(as_hiding < 2 * max(as_given, usual.std()))


def is_too_coarse(found: Explanation) -> bool:
    """Whether the digits allow for errors as large as the TD errors themselves."""
    steps = max((found.evidence.steps(kind) for kind in KINDS), key=len)
    weights = found.code.weights
    allowed = np.median(steps.tolerance(weights))
    deltas = steps.compare({TRACE: weights.get(TRACE, 0.0)}).residuals
    is_rounded = allowed > 1e-4 * np.abs(steps.term(VALUE)).max()
    return bool(is_rounded and allowed > np.sqrt(np.square(deltas).mean()) > 0)
