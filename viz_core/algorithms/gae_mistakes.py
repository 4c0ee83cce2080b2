"""Known ways to get GAE wrong, each a small change to its formula. The lesson shows the classic
ones, and the checker takes names and fixes from here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from viz_core.algorithms.gae import Rollout
from viz_core.algorithms.gae_formula import (
    KINDS,
    NEXT_ROW,
    NEXT_VALUE,
    PAUSES,
    REWARD,
    RUNS_ON,
    STOPS,
    TRACE,
    VALUE,
    Formula,
    Treatment,
    Weights,
    advantages_by,
    difference,
    expected,
    next_row,
    ordinary_step,
    refined,
    total,
    treatment,
)
from viz_core.algorithms.inputs import Floats


@dataclass(frozen=True)
class Form:
    """One way in which real code has a mistake."""

    treatments: Mapping[str, Treatment] = field(default_factory=dict)
    """By kind of step. The first is the one that gives the mistake away."""
    ordinary: Callable[[Any, Any], Weights] | None = None
    """From gamma and lambda, the weights of an ordinary step that are not the right ones."""
    adds_values: bool = False
    integers: bool = False

    def changes(self, ordinary: Weights) -> Formula:
        """What the treatments add to the right ones."""
        return {
            kind: difference(treat(ordinary), expected(kind, ordinary))
            for kind, treat in self.treatments.items()
        }


@dataclass(frozen=True)
class Mistake:
    title: str
    does: str
    """Completes "The code ..."."""
    fix: str
    forms: tuple[Form, ...] = ()
    """The most common first."""


def _at(treat: Treatment, *kinds: str) -> Form:
    return Form(dict.fromkeys(kinds, treat))


def _off_by_one(bootstrap: str, one_flag: bool, side: str) -> Form:
    """The steps on this side of the endings are taken for the endings."""
    if one_flag:
        marks = {f"{side} an ending": STOPS}
    else:
        marks = {
            f"{side} a termination": STOPS,
            f"{side} a time limit": treatment(bootstrap, False),
        }
    shifted = {refined(kind, mark): treat for kind in KINDS for mark, treat in marks.items()}
    return Form(shifted | dict.fromkeys(ENDINGS, treatment(bootstrap, True)))


def _without_value(treat: Treatment) -> Treatment:
    return lambda ordinary: treat(ordinary | {VALUE: 0.0})


def _carrying_the_bootstrap(ordinary: Weights) -> Weights:
    return total(PAUSES(ordinary), {NEXT_VALUE: ordinary.get(TRACE, 0.0)})


ENDINGS = ("terminated", "truncated")
GAE_MISTAKES = {
    "truncation-as-termination": Mistake(
        "A time limit treated as terminal",
        "drops the bootstrap at a time limit",
        "Zero the bootstrap only where terminated. At a time limit, cut the trace but keep "
        "gamma * V(final observation).",
        (_at(STOPS, "truncated"),),
    ),
    "bootstrap-from-reset": Mistake(
        "Bootstrapping from the reset state",
        "bootstraps from the next episode's first state at a time limit",
        "Keep the true final observation before the environment resets, and bootstrap from its "
        "value.",
        (_at(treatment(NEXT_ROW, False), "truncated"),),
    ),
    "bootstrap-from-current": Mistake(
        "Bootstrapping from the state before",
        "bootstraps from the state before the action at a time limit",
        "Bootstrap from the value of the observation that the step returned, not of the one it "
        "left.",
        (_at(treatment(VALUE, False), "truncated"),),
    ),
    "bootstrap-after-termination": Mistake(
        "Bootstrapping from a terminal state",
        "bootstraps from a terminal state",
        "Use 0 in place of the next value wherever the step terminated.",
        (_at(PAUSES, "terminated"), _at(treatment(NEXT_ROW, False), "terminated")),
    ),
    "trace-not-cut": Mistake(
        "The trace runs across endings",
        "lets the recursion run on across an ending",
        "Carry gamma * lambda * A[t+1] back only where step t is neither terminated nor truncated.",
        (
            Form({"terminated": treatment(None, True), "truncated": RUNS_ON}),
            _at(RUNS_ON, "truncated"),
            _at(treatment(None, True), "terminated"),
        ),
    ),
    "no-episode-cut": Mistake(
        "Endings ignored",
        "ignores endings altogether",
        "Zero the bootstrap where terminated, and cut the trace where terminated or truncated.",
        (_at(treatment(NEXT_ROW, True), *ENDINGS), _at(RUNS_ON, *ENDINGS)),
    ),
    "done-off-by-one": Mistake(
        "Done flags off by one",
        'confuses "this step ended an episode" with "this step starts one"',
        "If done[t] comes from env.step at step t, mask step t with done[t]. If it marks a first "
        "step, mask step t with done[t+1].",
        tuple(
            _off_by_one(*way)
            for way in product((NEXT_ROW, NEXT_VALUE), (True, False), ("before", "after"))
        ),
    ),
    "stale-last-value": Mistake(
        "A stale last value",
        "bootstraps the last step from its own value",
        "After the last step, run the critic once more, on the observation that the step returned.",
        (
            _at(treatment(VALUE, False), "last", "truncated, last"),
            _at(treatment(VALUE, False), "truncated, last"),
        ),
    ),
    "delta-without-gamma": Mistake(
        "No γ in the TD error",
        "leaves gamma out of the TD error",
        "Write delta = reward + gamma * next_value - value.",
        (Form(ordinary=lambda gamma, lambda_: {NEXT_VALUE: 1.0}),),
    ),
    "returns-not-advantages": Mistake(
        "Returns in place of advantages",
        "hands back advantage plus value",
        "Give the policy loss the advantages; advantage plus value is the critic's target.",
        (Form(adds_values=True),),
    ),
    "integer-dtype": Mistake(
        "An integer array",
        "stores advantages in an integer array",
        "Allocate the advantages as floats: zeros_like(rewards) copies an integer dtype.",
        (Form(integers=True),),
    ),
}
RARER_MISTAKES = {
    "carry-without-gamma": Mistake(
        "No γ in the trace",
        "carries the next advantage back by lambda alone",
        "Write advantage = delta + gamma * lambda * next_advantage.",
        (Form(ordinary=lambda gamma, lambda_: {TRACE: lambda_}),),
    ),
    "gamma-on-both-values": Mistake(
        "γ on both values",
        "multiplies V[t] by gamma too",
        "Look for a misplaced bracket: gamma * next_value - value, not gamma * (next_value - value).",
        (Form(ordinary=lambda gamma, lambda_: {VALUE: -gamma}),),
    ),
    "forward-loop": Mistake(
        "The loop runs forwards",
        "carries the advantage of the step before, not of the step after",
        "Loop over reversed(range(T)): an advantage sums the TD errors that follow it.",
        (Form(ordinary=lambda gamma, lambda_: {TRACE: 0.0, "A[t-1]": gamma * lambda_}),),
    ),
    "reward-a-step-late": Mistake(
        "Rewards a step late",
        "gives each step the reward of the step before",
        "Pair values[t] with the reward that the action at step t earned.",
        (Form(ordinary=lambda gamma, lambda_: {REWARD: 0.0, "r[t-1]": 1.0}),),
    ),
    "value-inside-mask": Mistake(
        "The value inside the mask",
        "masks V[t] too at an ending",
        "Mask only the bootstrap: delta = reward + gamma * next_value * mask - value.",
        (
            Form({"terminated": _without_value(STOPS), "truncated": _without_value(PAUSES)}),
            _at(_without_value(STOPS), "terminated"),
        ),
    ),
    "ending-masked-twice": Mistake(
        "An ending masked twice",
        "keeps an ending's advantage from reaching the step before it",
        "Mask only what is carried into an ending. Its own advantage is carried back as usual.",
        (_at(PAUSES, "before an ending"), _at(PAUSES, "before a termination")),
    ),
    "last-bootstrap-dropped": Mistake(
        "No bootstrap in the last step",
        "takes the end of the rollout for the end of an episode",
        "Unless the last step terminated, add gamma * V(the observation that it returned).",
        (_at(STOPS, "last", "truncated, last"),),
    ),
    "last-step-skipped": Mistake(
        "The last step is skipped",
        "leaves the last advantage at 0",
        "Start the loop at step T - 1, with the value of the observation that it returned.",
        (_at(lambda ordinary: {}, "last", "terminated, last", "truncated, last"),),
    ),
    "sum-starts-at-bootstrap": Mistake(
        "The sum starts at the bootstrap",
        "starts the running advantage at the last value",
        "Start it at 0: the last TD error already holds the bootstrap.",
        (_at(_carrying_the_bootstrap, "last"),),
    ),
}
CATALOGUE = GAE_MISTAKES | RARER_MISTAKES


def mistaken_step(forms: Iterable[Form], gamma: Any, lambda_: Any) -> Weights:
    """The ordinary step of code with these mistakes."""
    weights = ordinary_step(gamma, lambda_)
    for form in forms:
        weights |= form.ordinary(gamma, lambda_) if form.ordinary else {}
    return weights


def mistaken_formula(forms: Iterable[Form], ordinary: Weights) -> Formula:
    """The formula of code with this ordinary step, and with these mistakes in the others."""
    formula = {kind: expected(kind, ordinary) for kind in KINDS}
    for form in forms:
        for kind, change in form.changes(ordinary).items():
            formula[kind] = total(formula.get(kind, expected(kind, ordinary)), change)
    return formula


def mistaken_gae(rollout: Rollout, forms: Iterable[Form], gamma: float, lambda_: float) -> Floats:
    """The advantages that code with these mistakes hands back."""
    forms = list(forms)
    # Only wrong code needs the value of a terminal state, which is seldom recorded.
    known = np.isfinite(rollout.next_values)
    next_values = np.where(known, rollout.next_values, next_row(rollout.values, 0.0))
    formula = mistaken_formula(forms, mistaken_step(forms, gamma, lambda_))
    advantages = advantages_by(formula, rollout._replace(next_values=next_values))
    if any(form.adds_values for form in forms):
        advantages = advantages + rollout.values
    return np.trunc(advantages) if any(form.integers for form in forms) else advantages
