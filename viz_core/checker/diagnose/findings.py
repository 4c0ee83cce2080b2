"""Each fault in a recovered formula: where it first shows, and the formula beside the right one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from viz_core.algorithms.gae import Rollout, estimate, sum_backwards
from viz_core.algorithms.gae_formula import (
    KINDS,
    TRACE,
    Formula,
    Weights,
    expected,
    ordinary_step,
    split,
)
from viz_core.algorithms.gae_mistakes import CATALOGUE, Mistake, mistaken_formula
from viz_core.algorithms.inputs import Flags, Floats, Ints
from viz_core.checker.contrast import Contrast
from viz_core.checker.diagnose.describing import described, label, place
from viz_core.checker.diagnose.explanation import Explanation
from viz_core.checker.diagnose.handling import with_values_added
from viz_core.checker.diagnose.naming import UNLISTED, Names
from viz_core.checker.recording import Recording
from viz_core.checker.report import Finding, other_setting

Cause = tuple[str, Mistake, Ints]
"""A fault's id, its words, and the steps at which it arises."""
MOST_CONTRASTS = 4
ADVANTAGES_AS_RETURNS = Mistake(
    "Advantages in place of returns",
    "gives the advantages as returns",
    "The critic's target is advantage plus value.",
)


@dataclass(frozen=True)
class Faults:
    recording: Recording
    role: str
    found: Explanation
    names: Names
    next_values: Floats

    @cached_property
    def right(self) -> Formula:
        return mistaken_formula([], ordinary_step(*self.found.code.meant))

    @cached_property
    def _departures(self) -> list[str]:
        return replace(self.found, formula=self.names.formula).departures

    @cached_property
    def causes(self) -> list[Cause]:
        return [*self._of_special_steps(), *self._of_every_step()]

    def findings(self) -> list[Finding]:
        return [self._located(*cause) for cause in self.causes]

    @cached_property
    def wrong(self) -> Flags:
        evidence = self.found.evidence
        named = (cells for *_, cells in self.causes)
        return evidence.flags(evidence.outcome(self.right).wrong, *named)

    def _of_special_steps(self) -> Iterator[Cause]:
        ordinary = self.found.code.weights
        formula = self.names.formula
        right = self.found.code.right
        # Beside a wrong ordinary step, a kind that is simply right looks like a departure.
        wrong = [
            kind
            for kind, weights in formula.items()
            if weights not in (expected(kind, right), self.right[split(kind)[0]])
        ]
        for name, form in self.names.forms.items():
            if form.treatments.keys() & wrong:
                yield name, CATALOGUE[name], self._departing(form.treatments, ordinary)
        kind = next((kind for kind in self.names.unlisted if kind in wrong), None)
        if kind and (ordinary == right or self.found.code.mistake):  # else that says it all
            mistake = _unlisted(kind, formula[kind], expected(kind, right))
            yield UNLISTED, mistake, self._departing([kind], ordinary)

    def _of_every_step(self) -> Iterator[Cause]:
        code, handling = self.found.code, self.found.handling
        if code.weights != self.right["ordinary"] or code.other_settings:
            cells = self._departing(self.names.formula, self.right["ordinary"], general=True)
            if code.mistake:
                yield code.mistake, CATALOGUE[code.mistake], cells
            elif code.weights != code.right:
                yield UNLISTED, _unlisted("ordinary", code.weights, code.right), cells
            for name, used, told in zip(("gamma", "lambda"), code[:2], code.meant, strict=True):
                if used != told:
                    yield f"different-{name}", other_setting(name, used, told), cells
        checked = self.found.evidence.kinds.checked
        if handling.adds_values != (self.role == "return"):
            name = "returns-not-advantages" if handling.adds_values else "advantages-not-returns"
            cells = np.flatnonzero(checked & (self.recording.rollout.values != 0))
            yield name, CATALOGUE.get(name, ADVANTAGES_AS_RETURNS), cells
        if handling.integers:
            yield "integer-dtype", CATALOGUE["integer-dtype"], np.flatnonzero(checked)

    def _departing(self, kinds: Iterable[str], ordinary: Weights, general: bool = False) -> Ints:
        """The steps of these kinds that are not what right code with that ordinary step gives.

        A `general` fault is looked for only at steps that have none of their own.
        """
        formula = self.names.formula
        own = self._departures
        kinds = [kind for kind in kinds if kind in formula and (kind in own) != general]
        groups = {kind: self.found.evidence.steps(kind, formula) for kind in kinds or formula}
        outcomes = [steps.outcome(expected(kind, ordinary)) for kind, steps in groups.items()]
        wrong = np.concatenate([outcome.wrong for outcome in outcomes])
        return wrong if len(wrong) else np.concatenate([steps.cells for steps in groups.values()])

    def _located(self, name: str, mistake: Mistake, cells: Ints) -> Finding:
        """A fault arises at one step, and shows in each earlier one that inherits from it."""
        source, env = self.recording.place_of(cells.min())
        rows = self._episode(source, env)
        in_file = self.recording.numbers[self.role][rows, env]
        yours = self.found.handling.unnormalised(in_file)
        right = self._right_numbers(rows, env)
        differs = np.abs(yours - right) > 10 * self.found.evidence.rounding["A"][rows, env]
        inherits = differs & ~self.wrong[rows, env]
        at = int(np.flatnonzero(~inherits[: source - rows.start]).max(initial=-1)) + 1
        t = rows.start + at
        finding = Finding.at(
            name, mistake, self.recording, t, env, in_file[at], right[at], self.role
        )
        if self.found.handling.normalises:
            finding = replace(finding, unnormalised=float(yours[at]))
        if t < source:
            inherited = f", which inherits it from step {self.recording.step_of(source, env)}"
            finding = replace(finding, where=finding.where + inherited)
        return finding

    def _episode(self, t: int, env: int) -> slice:
        """From the first step that the user's code carries this one back to, until the ending."""
        evidence, formula = self.found.evidence, self.names.formula
        cut = [
            evidence.steps(kind, formula).cells for kind in formula if TRACE not in formula[kind]
        ]
        stops = (evidence.flags(*cut) | ~evidence.kinds.checked)[:t, env]
        ends = ~evidence.kinds.plain["ordinary"][t:, env]
        return slice(int(np.flatnonzero(stops).max(initial=-1)) + 1, t + int(ends.argmax()) + 1)

    def _right_numbers(self, rows: slice, env: int) -> Floats:
        """NaN wherever an unknown next value is needed."""
        plain = self.found.evidence.kinds.plain
        rewards, values, *_ = self.recording.rollout
        whole = Rollout(rewards, values, self.next_values, plain["terminated"], plain["truncated"])
        rollout = whole.at(rows, env)
        unknown = np.isnan(rollout.next_values) & ~rollout.terminated
        known = rollout._replace(next_values=np.nan_to_num(rollout.next_values))
        result = estimate(known, *self.found.code.meant)
        needs_unknown = sum_backwards(unknown.astype(float), result.carries) > 1e-9
        numbers = result.returns if self.role == "return" else result.advantages
        return np.where(needs_unknown, np.nan, numbers)

    def formula(self) -> Formula:
        """Of the advantages that the code hands back, or of its returns minus the values."""
        formula = self.names.formula
        if self.found.handling.adds_values and self.role == "advantage":
            formula = with_values_added(formula)
        return {kind: formula[kind] for kind in sorted(formula, key=lambda it: it not in KINDS)}

    def contrasts(self) -> list[Contrast]:
        """The kinds of step that have a fault of their own; if none has, the ordinary one."""
        formula = self.formula()
        shown = list(self._departures)
        if not shown or formula.get("ordinary", self.right["ordinary"]) != self.right["ordinary"]:
            shown.insert(0, next(iter(formula)))
        contrasts = [
            Contrast.of(label(kind), "A[t]", formula[kind], self.right[split(kind)[0]])
            for kind in dict.fromkeys(shown)
        ]
        return [each for each in contrasts if each.differs][:MOST_CONTRASTS] or contrasts


def _unlisted(kind: str, yours: Weights, right: Weights) -> Mistake:
    return described(f"A wrong formula {place(kind)}", place(kind), yours, right)
