"""Hold one reading of a user's PPO loss against the right objective, and against each mistake."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from viz_core.algorithms.clip_mistakes import CLIP_MISTAKES, Batch, right_objective, right_slope
from viz_core.algorithms.inputs import Floats
from viz_core.checker.functions.binding import TORCH
from viz_core.checker.functions.loss import names
from viz_core.checker.functions.loss.calls import Call, Crash
from viz_core.checker.functions.loss.probe import (
    LARGEST_EPSILON,
    SCOUT,
    USUAL_EPSILON,
    Meter,
    Outcome,
    conventions_of,
    probe,
)
from viz_core.checker.functions.loss.report import Case, LossReport
from viz_core.numerals import num

SIGNS = {"loss": -1, "objective": 1}
OTHER_EPSILON = 0.13
FLIPPED = "sign-flipped-twice"


class Fit(NamedTuple):
    """What reproduces a function's numbers."""

    mistake: str | None
    sign: int
    epsilon: float


def diagnose(call: Call, epsilon: float | None = None) -> LossReport:
    """`epsilon` is the one fixed inside the function, if that is already known."""
    meter = Meter(call, conventions_of(call))
    name, claim = _claim(call)
    if any(role in call.binding.names for role in names.EPSILONS):
        batches = [SCOUT, probe(OTHER_EPSILON, seed=1)]
    else:
        epsilon = epsilon or _fixed_epsilon(meter)
        batches = [probe(epsilon), probe(epsilon, seed=1)]

    sign = SIGNS[claim] if claim else _sign_of(meter, batches[0])
    kind = "loss" if sign < 0 else "objective"
    report = LossReport(call, meter.conventions, kind, name if claim else None, batches[0].epsilon)
    for batch in batches:
        yours = meter.outcome(batch)
        if not _is_right(meter, batch, yours, sign):
            return _explained(replace(report, epsilon=batch.epsilon), meter, batch, yours)
    return replace(report, passed=True, detaches_old=_detaches_old(meter))


def _claim(call: Call) -> tuple[str, str | None]:
    """The name of the result, if that says what it is, or else the function's."""
    key = str(call.place[-1]) if call.place else ""
    name = key if names.claim_of(key) else names.telling_name(call.binding.function)
    return name, names.claim_of(name)


def _is_right(meter: Meter, batch: Batch, yours: Outcome, sign: int) -> bool:
    used = meter.conventions.applied(batch)
    right = sign * right_objective(used)
    own = meter.per_sample(batch)
    if own is not None and not meter.same_values(own, right).all():
        return False
    return meter.same(yours, Outcome(right.mean(), sign * right_slope(used)), batch)


def _outcomes(batch: Batch) -> Iterator[tuple[str | None, Outcome]]:
    """What the right objective gives, and then each mistake. The sign is left to the caller."""
    yield None, Outcome(right_objective(batch).mean(), right_slope(batch))
    for name, mistake in CLIP_MISTAKES.items():
        if name not in (FLIPPED, "broadcast"):
            yield name, Outcome(mistake.objective(batch).mean(), mistake.slope(batch))
    for mean, slopes in _broadcasts(batch):
        yield "broadcast", Outcome(mean, slopes)
        yield "broadcast", Outcome(mean * len(slopes), slopes * len(slopes))  # a sum of N² terms


def _broadcasts(batch: Batch) -> Iterator[Outcome]:
    """The column may be the ratios or the advantages, or one of the two log-probabilities."""
    mistake = CLIP_MISTAKES["broadcast"]
    yield Outcome(mistake.objective(batch).mean(), mistake.slope(batch))
    rescaling = np.exp(batch.old_log_prob[:, None] - batch.old_log_prob)
    for advantage in (batch.advantage, batch.advantage[:, None]):
        pairs = batch._replace(ratio=batch.ratio[:, None] * rescaling, advantage=advantage)
        yield Outcome(right_objective(pairs).mean(), (right_slope(pairs) * rescaling).mean(axis=1))


def _fit(meter: Meter, batch: Batch, yours: Outcome, epsilons: Sequence[float]) -> Fit | None:
    """The first that holds on other batches too. Negated advantages reverse any choice of mean."""
    others = [batch._replace(advantage=-batch.advantage), probe(batch.epsilon, seed=2)]
    for fit in _fits(meter, batch, yours, epsilons):
        if all(fit in _fits(meter, each, meter.outcome(each), [fit.epsilon]) for each in others):
            return fit
    return None


def _fits(meter: Meter, batch: Batch, yours: Outcome, epsilons: Sequence[float]) -> Iterator[Fit]:
    used = meter.conventions.applied(batch)
    for epsilon in epsilons:
        at_corner = np.abs(np.abs(batch.ratio - 1) - epsilon) < batch.epsilon / 25
        for mistake, (mean, slopes) in _outcomes(used._replace(epsilon=epsilon)):
            for sign in SIGNS.values():
                expected = Outcome(sign * mean, np.where(at_corner, yours.slopes, sign * slopes))
                if meter.same(yours, expected, batch):
                    yield Fit(mistake, sign, epsilon)


def _epsilons_seen(meter: Meter, batch: Batch, yours: Outcome) -> list[float]:
    """A clipped sample has no slope, and is worth (1 ± ε) A. The roundest readings come first."""
    flat = meter.same_slopes(yours.slopes, np.zeros_like(yours.slopes), batch)
    advantage = meter.conventions.applied(batch).advantage
    signs = SIGNS.values() if meter.conventions.normalises else [1]
    seen = np.ravel([abs(abs(meter.shares(batch, s) / advantage) - 1)[flat] for s in signs])
    rounded = [*seen.round(2)[abs(seen - seen.round(2)) < 7e-4], *seen.round(5)]
    return [float(each) for each in dict.fromkeys(rounded) if 0 < each <= LARGEST_EPSILON]


def _fixed_epsilon(meter: Meter) -> float:
    """The ε inside a function: one that explains it, or else the one that most samples agree with."""
    yours = meter.outcome(SCOUT)
    epsilons = [*_epsilons_seen(meter, SCOUT, yours), USUAL_EPSILON]
    if fit := _fit(meter, SCOUT, yours, epsilons):
        return fit.epsilon
    sign = _sign_of(meter, SCOUT)
    shares = sign * meter.shares(SCOUT, sign)
    used = meter.conventions.applied(SCOUT)

    def agreeing(epsilon: float) -> int:
        return int(meter.same_values(shares, right_objective(used._replace(epsilon=epsilon))).sum())

    return max([USUAL_EPSILON, *epsilons], key=agreeing)


def _sign_of(meter: Meter, batch: Batch) -> int:
    """An objective rises as the good actions become likelier and the bad ones rarer."""
    step = np.sign(batch.advantage) * batch.epsilon / 2
    better, worse = (meter.mean(batch._replace(ratio=1 + way * step)) for way in (1, -1))
    return 1 if better > worse else -1


def _detaches_old(meter: Meter) -> bool | None:
    """Whether a graph on the old log-probabilities is harmless. None if there can be none."""
    call = meter.call
    if call.kind != TORCH or not call.binding.names.keys() & set(names.OLD.values()):
        return None
    try:
        with_graph = replace(call, old_has_graph=True).gradient(SCOUT)
    except Crash:  # it insists on having none
        return None
    return bool(np.allclose(with_graph, replace(call, old_has_graph=False).gradient(SCOUT)))


def _explained(report: LossReport, meter: Meter, batch: Batch, yours: Outcome) -> LossReport:
    fit = _fit(meter, batch, yours, [batch.epsilon])
    if not fit and report.takes_epsilon:
        fit = _fit(meter, batch, yours, _epsilons_seen(meter, batch, yours))
    if fit and not report.claimed_by:
        report = replace(report, kind="loss" if fit.sign < 0 else "objective")
    sign = SIGNS[report.kind]
    used = meter.conventions.applied(batch)
    shares = meter.shares(batch, fit.sign if fit else sign)
    if meter.mixes_samples(batch):
        report = replace(report, mixes_samples=True)
        if not meter.conventions.normalises:
            slopes = meter.alone(lambda sample: meter.outcome(sample).slopes.mean(), batch)
            report = replace(report, cases=_six_cases(meter, used, shares, slopes, sign))
    else:
        report = replace(report, cases=_six_cases(meter, used, shares, yours.slopes, sign))
    if not fit:
        clues = list(_clues(meter, batch, yours, sign))
        if not report.mixes_samples:
            clues += _edges(meter, used, sign * shares)
        return replace(report, clues=tuple(clues))

    faults = [fit.mistake] if fit.mistake else []
    if fit.mistake == "gradient-lost" and meter.call.old_has_graph and not _detaches_old(meter):
        faults = ["old-not-detached"]
    if fit.sign != sign:
        faults.append(FLIPPED)
    if fit.epsilon == batch.epsilon:
        return replace(report, faults=faults)
    is_ignored = meter.mean(batch._replace(epsilon=batch.epsilon / 2)) == yours.mean
    faults.append("epsilon-ignored" if is_ignored else "different-epsilon")
    clue = f"Given ε = {num(batch.epsilon)}, it clips at ε = {num(fit.epsilon)}."
    return replace(report, faults=faults, clues=(clue,))


def _six_cases(
    meter: Meter, batch: Batch, values: Floats, slopes: Floats, sign: int
) -> tuple[Case, ...]:
    """For each case, the first sample that differs, or else the first."""
    right_values = sign * right_objective(batch)
    right_slopes = sign * right_slope(batch)
    value_differs = ~meter.same_values(values, right_values)
    slope_differs = ~meter.same_slopes(slopes, right_slopes, batch)
    side = np.digitize(batch.ratio, [1 - batch.epsilon, 1 + batch.epsilon])
    cases = []
    for of_sign in (batch.advantage > 0, batch.advantage < 0):
        for number, place in enumerate(("below", "within", "above")):
            samples = np.flatnonzero(of_sign & (side == number))
            i = samples[np.argmax((value_differs | slope_differs)[samples])]
            value = (values[i], right_values[i], value_differs[i])
            slope = (slopes[i], right_slopes[i], slope_differs[i])
            cases.append(Case(batch.advantage[i], batch.ratio[i], place, value, slope))
    return tuple(cases)


def _clues(meter: Meter, batch: Batch, yours: Outcome, sign: int) -> Iterator[str]:
    """What can still be said of a mistake that has no name."""
    used = meter.conventions.applied(batch)
    right = Outcome(sign * right_objective(used).mean(), sign * right_slope(used))
    if not meter.same_values(yours.mean, right.mean):
        yield f"For a whole batch it gives {num(yours.mean, 5)} a sample. Right is {num(right.mean, 5)}."

    if meter.same_values(meter.mean(batch._replace(ratio=np.ones_like(batch.ratio))), yours.mean):
        yield "It gives the same with every ratio at 1. Are the old and the new policy both used?"
        return

    factor = yours.mean / right.mean
    if factor and meter.same(Outcome(right.mean, yours.slopes / factor), right, batch):
        if not meter.same_values(factor, 1):
            yield f"Value and gradient are {num(factor)} times the right ones throughout."
        return

    rest = meter.mean(batch._replace(advantage=np.zeros_like(batch.advantage)))
    if np.isfinite(rest) and not meter.same_values(rest, 0):
        yield (
            f"With every advantage 0 it still gives {num(rest)}. If that is a term of its own, such "
            "as an entropy bonus, switch it off for this test."
        )


def _edges(meter: Meter, batch: Batch, objectives: Floats) -> Iterator[str]:
    """Where it clips, if that is all that is wrong."""
    good = batch.advantage > 0
    heights = objectives / batch.advantage
    low = heights[np.where(good, np.inf, batch.ratio).argmin()]
    high = heights[np.where(good, batch.ratio, 0).argmax()]
    held = np.where(good, batch.ratio.clip(max=high), batch.ratio.clip(min=low))
    if not meter.same_values(objectives, held * batch.advantage).all():
        return
    for action, edge, farthest, formula, right in (
        ("bad", low, batch.ratio.min(), "1 − ε", 1 - batch.epsilon),
        ("good", high, batch.ratio.max(), "1 + ε", 1 + batch.epsilon),
    ):
        should = f"It should clip it at {formula} = {num(right)}."
        if meter.same_values(edge, farthest):
            yield f"It does not clip a {action} action's ratio, even at {num(farthest)}. {should}"
        elif not meter.same_values(edge, right):
            yield f"It clips a {action} action's ratio at {num(edge)}. {should}"
