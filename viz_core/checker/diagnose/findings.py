"""Each fault in a recovered formula: where it first shows, and the formula beside the right one."""

from dataclasses import dataclass, replace

import numpy as np

from viz_core.algorithms.gae import estimate, sum_backwards
from viz_core.algorithms.gae_formula import (
    KINDS,
    TRACE,
    Formula,
    expected,
    ordinary_step,
    split,
    total,
)
from viz_core.algorithms.gae_mistakes import CATALOGUE, Mistake, mistaken_formula
from viz_core.algorithms.inputs import Flags, Floats, Ints
from viz_core.checker.contrast import Contrast
from viz_core.checker.diagnose.explanation import Explanation
from viz_core.checker.diagnose.handling import with_values_added
from viz_core.checker.diagnose.naming import UNLISTED, Names, described, label
from viz_core.checker.diagnose.ordinary import Given
from viz_core.checker.recording import Recording
from viz_core.checker.report import Finding, other_setting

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
    given: Given
    next_values: Floats

    @property
    def wanted(self) -> tuple[float, float]:
        """The gamma and lambda that the code should have used."""
        gamma, lambda_ = self.given
        code = self.found.code
        return code.gamma if gamma is None else gamma, code.lambda_ if lambda_ is None else lambda_

    @property
    def right(self) -> Formula:
        return mistaken_formula([], total(ordinary_step(*self.wanted)))

    def findings(self) -> list[Finding]:
        findings = []
        for name, mistake, cells in self._causes():
            if len(cells):
                findings.append(self._located(name, mistake, int(cells.min())))
        return findings

    def wrong(self) -> Flags:
        evidence = self.found.evidence
        named = (cells for *_, cells in self._causes())
        return evidence.flags(evidence.outcome(self.right).wrong, *named)

    def _causes(self) -> list[tuple[str, Mistake, Ints]]:
        """Each fault, and the steps at which it arises."""
        code, handling, names = self.found.code, self.found.handling, self.names
        gamma, lambda_ = self.wanted
        causes = []
        for name, form in names.forms.items():
            causes.append((name, CATALOGUE[name], self._arising(list(form.treatments))))
        if code.mistake:
            causes.append((code.mistake, CATALOGUE[code.mistake], self._arising(["ordinary"])))
        kinds = names.unlisted
        if code.weights != code.right and not code.mistake:
            kinds = ["ordinary", *kinds]
        if kinds:
            kind = kinds[0]
            right = code.right if kind == "ordinary" else expected(kind, code.weights)
            title = f"A wrong formula at each {label(kind)}{', and at others' if kinds[1:] else ''}"
            mistake = described(title, f"at each {label(kind)}", names.formula[kind], right)
            causes.append((UNLISTED, mistake, self._arising([kind])))
        for name, used, told in (("gamma", code.gamma, gamma), ("lambda", code.lambda_, lambda_)):
            if used != told:
                mistake = other_setting(name, used, told)
                causes.append((f"different-{name}", mistake, self._arising(["ordinary"])))
        columns = self.found.evidence.columns
        if handling.adds_values != (self.role == "return"):
            cells = np.flatnonzero(self.recording.present & (columns["V"] != 0))
            if handling.adds_values:
                name = "returns-not-advantages"
                causes.append((name, CATALOGUE[name], cells))
            else:
                causes.append(("advantages-not-returns", ADVANTAGES_AS_RETURNS, cells))
        if handling.integers:
            cells = np.flatnonzero(self.recording.present)
            causes.append(("integer-dtype", CATALOGUE["integer-dtype"], cells))
        return causes

    def _arising(self, kinds: list[str]) -> Ints:
        """Where the fault in these kinds of step changes a number, or else where it could."""
        evidence, formula = self.found.evidence, self.names.formula
        is_general = kinds == ["ordinary"]
        groups = {
            kind: evidence.steps(kind, formula) for kind in formula if is_general or kind in kinds
        }
        ordinary = self.right["ordinary"] if is_general else self.found.code.weights
        cells = []
        for kind, steps in groups.items():
            right = expected(kind, ordinary)
            if (
                right != expected(kind, self.found.code.weights)
                if is_general
                else right != formula[kind]
            ):
                cells += [*steps.outcome(right)] if not is_general else [steps.outcome(right).wrong]
        arising = np.concatenate([np.zeros(0, int), *cells])
        return arising if len(arising) else np.concatenate([it.cells for it in groups.values()])

    def _located(self, name: str, mistake: Mistake, cell: int) -> Finding:
        """A fault arises at one step, and shows in each earlier one that inherits from it."""
        source, env = divmod(cell, len(self.recording.labels))
        in_file = self.recording.numbers[self.role][:, env]
        yours = self.found.handling.unnormalised(in_file)
        right = self._right_numbers(env, source)
        carries = self._carries(env)[:source]
        tolerance = 10 * self.found.evidence.rounding["A"][:source, env]
        inherits = carries & (np.abs(yours[:source] - right[:source]) > tolerance)
        t = int(np.flatnonzero(~inherits).max(initial=-1)) + 1
        finding = Finding.at(name, mistake, self.recording, t, env, in_file[t], right[t], self.role)
        if self.found.handling.normalises:
            finding = replace(finding, unnormalised=float(yours[t]))
        if t < source:
            inherited = f", which inherits it from step {self.recording.step_of(source, env)}"
            finding = replace(finding, where=finding.where + inherited)
        return finding

    def _carries(self, env: int) -> np.ndarray:
        carries = np.zeros(self.recording.present.shape, bool)
        formula = self.names.formula
        for kind, weights in formula.items():
            if TRACE in weights:
                carries.flat[self.found.evidence.steps(kind, formula).cells] = True
        return carries[:, env]

    def _right_numbers(self, env: int, last: int) -> Floats:
        """Up to the end of that step's episode; NaN wherever an unknown next value is needed."""
        plain = self.found.evidence.kinds.plain
        ends = ~plain["ordinary"][last:, env]
        rows = slice(last + int(ends.argmax()) + 1)
        rollout = self.recording.rollout._replace(
            next_values=self.next_values,
            terminated=plain["terminated"],
            truncated=plain["truncated"],
        ).at(rows, env)
        unknown = np.isnan(rollout.next_values) & ~rollout.terminated
        known = rollout._replace(next_values=np.nan_to_num(rollout.next_values))
        result = estimate(known, *self.wanted)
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
        ordinary = self.found.code.weights
        shown = [kind for kind, it in self.names.formula.items() if it != expected(kind, ordinary)]
        if not shown or formula.get("ordinary", self.right["ordinary"]) != self.right["ordinary"]:
            shown.insert(0, next(iter(formula)))
        return [
            Contrast.of(label(kind), "A[t]", formula[kind], self.right[split(kind)[0]])
            for kind in list(dict.fromkeys(shown))[:MOST_CONTRASTS]
        ]
