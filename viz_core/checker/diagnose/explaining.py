"""Find the simplest account of a column of advantages or returns.

For each way in which the numbers may have been rounded and handled, recover the ordinary step, and
from that the other kinds. A first round tries only what code commonly does; a second, any weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from viz_core.algorithms.gae_formula import STOPS, Kinds, columns_of
from viz_core.algorithms.gae_mistakes import ENDINGS
from viz_core.algorithms.inputs import Flags
from viz_core.checker.diagnose import ordinary, precision
from viz_core.checker.diagnose.evidence import Evidence
from viz_core.checker.diagnose.explanation import Explanation
from viz_core.checker.diagnose.handling import Handling, handlings
from viz_core.checker.diagnose.ordinary import Code, Given
from viz_core.checker.diagnose.recovery import Recovery
from viz_core.checker.recording import Recording

FEWEST_STEPS = 6


@dataclass(frozen=True)
class Explainer:
    recording: Recording
    role: str
    checked: Flags
    given: Given

    @property
    def are_returns(self) -> bool:
        return self.role == "return"

    def explanation(self) -> Explanation:
        attempts = []
        for raw in self._roundings():
            undecided = self.recording.ambiguous | (
                raw.kinds.plain["last"] & self.recording.may_end
            )
            for handling in handlings(raw, undecided, self.given, self.are_returns):
                evidence = handling.undone(raw)
                known = ordinary.known_codes(evidence, self.given)
                if known and (found := self._completed(evidence, handling, known, thorough=False)):
                    return found
                if not handling.integers and self.checked.sum() >= FEWEST_STEPS:
                    attempts.append((evidence, handling, known))

        # Free weights can mimic any handling, so those with a known ordinary step go first.
        attempts.sort(key=lambda attempt: not attempt[2])
        nearest = None
        for evidence, handling, known in attempts:
            for codes in self._known_then_unknown(evidence, handling, known):
                if found := self._completed(evidence, handling, codes, thorough=True):
                    return found
                if not (nearest or codes[0].is_far_fetched):
                    nearest = Explanation(evidence, handling, codes[0], {}, [])
        if nearest:
            return nearest
        handling = Handling(adds_values=self.are_returns)
        evidence = handling.undone(raw)
        return Explanation(evidence, handling, ordinary.nearest_code(evidence, self.given), {}, [])

    def _roundings(self) -> Iterator[Evidence]:
        """The numbers as they stand, with ever more allowance for rounding."""
        rewards, values, next_values, terminated, truncated = self.recording.rollout
        theirs = np.where(self.checked, self.recording.numbers[self.role], 0.0)
        numbers = {"reward": rewards, "value": values, "next_value": next_values, "result": theirs}
        columns = columns_of(rewards, values, next_values) | {"A": theirs, "result": theirs}
        kinds = Kinds(terminated, truncated, self.checked)
        for digits in precision.formats(numbers):
            *inputs, own = (digits[name].rounding(column) for name, column in numbers.items())
            yield Evidence(columns, columns_of(*inputs) | {"A": own, "result": own}, kinds)

    def _known_then_unknown(
        self, evidence: Evidence, handling: Handling, known: list[Code]
    ) -> Iterator[list[Code]]:
        if known:
            yield known
        is_open = not known or known[0].is_far_fetched or known[0].lambda_ == 0
        if is_open and handling.adds_values == self.are_returns:
            for code in ordinary.unknown_codes(evidence, self.given):
                # A wrong scale or shift would show in every weight, or as a constant.
                is_to_scale = "1" not in code.weights and 1 in map(abs, code.weights.values())
                if is_to_scale or not handling.normalises:
                    yield [code]

    def _completed(
        self, evidence: Evidence, handling: Handling, codes: list[Code], thorough: bool
    ) -> Explanation | None:
        """The whole formula that goes with the first of these ordinary steps, if it is credible."""
        code, *rivals = codes

        def recovered(evidence: Evidence) -> Explanation | None:
            formula = Recovery(evidence, code, thorough).formula()
            return Explanation(evidence, handling, code, formula, rivals) if formula else None

        settled = self._with_endings_settled(evidence, code)
        found = recovered(settled)
        ends_rightly = found and not any(kind.startswith(ENDINGS) for kind in found.departures)
        if settled is not evidence and not ends_rightly:
            found = recovered(evidence) or found  # the file's own flags say it more plainly
        if found is None:
            return None
        if found.is_right and handling.adds_values == self.are_returns and not handling.integers:
            return found
        spread = self.recording.numbers[self.role][self.checked].std()
        return found if found.is_credible_fault(spread) else None

    def _with_endings_settled(self, evidence: Evidence, code: Code) -> Evidence:
        """Where the file leaves it open how a step ends, go by whether the code bootstraps there."""
        recording = self.recording
        if not (recording.ambiguous.any() or recording.may_end):
            return evidence
        groups = evidence.steps("terminated"), evidence.steps("last")
        bootstraps = evidence.flags(*(steps.outcome(STOPS(code.weights)).wrong for steps in groups))
        limits = recording.ambiguous & bootstraps
        ends = evidence.kinds.plain["last"] & ~bootstraps & recording.may_end
        if not (limits.any() or ends.any()):
            return evidence
        *_, terminated, truncated = recording.rollout
        kinds = Kinds((terminated & ~limits) | ends, truncated | limits, self.checked)
        return replace(evidence, kinds=kinds)
