"""Test one account of a user's advantages against their numbers.

Each step is checked against the user's own successor: A[t] = delta[t] + carry[t] * A[t + 1]. So
errors do not pile up, a step with an unknown bootstrap spoils no other, and gamma and lambda can
be read off by least squares.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from viz_core.algorithms.gae import Rollout, sum_backwards
from viz_core.algorithms.gae_mistakes import Change, Wiring, next_row, run_wired, wire, wired_terms
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.checker.diagnose.precision import Digits

USUAL_GAMMAS, USUAL_LAMBDAS = (
    (0.99, 0.9, 0.95, 0.98, 1, 0.97, 0.995, 0.997, 0.999, 0.5),
    (0.95, 0.97, 0.9, 0.8, 1, 0.98, 0.5, 0),
)
HOPELESS = 30
"""A best fit that is off by so many times the rounding is not worth testing."""
SAMPLE_ENVS, SAMPLE_EACH = 8, 6


@dataclass(frozen=True)
class Account:
    """How the user's numbers may have come about."""

    faults: tuple[tuple[str, Change], ...] = ()
    gamma: float = 1.0
    lambda_: float = 1.0
    scale: float = 1.0
    shift: float = 0.0
    """Their numbers, times `scale` plus `shift`, are what the recursion gave."""

    @property
    def ids(self) -> list[str]:
        return [name for name, _ in self.faults]


class Trial(NamedTuple):
    residuals: Floats
    tolerance: Floats
    wrong: Flags
    loose: Flags
    """Steps that pass only because the file leaves their bootstrap open."""


@dataclass(frozen=True)
class Evidence:
    rollout: Rollout
    theirs: Floats
    counts: Flags
    unsure: Flags
    input_slack: Floats
    bootstrap_slack: Floats
    output_slack: Floats

    @classmethod
    def of(
        cls,
        rollout: Rollout,
        theirs: Floats,
        present: Flags,
        unsure: Flags,
        digits: Mapping[str, Digits],
    ) -> Self:
        slack = digits["reward"].slack(rollout.rewards) + digits["value"].slack(rollout.values)
        # Some faults bootstrap from a neighbouring value in place of the next one.
        candidates = rollout.next_values, rollout.values, next_row(rollout.values, 0.0)
        bootstrap = np.max([digits["next_value"].slack(each) for each in candidates], axis=0)
        return cls(
            rollout, theirs, present, unsure, slack, bootstrap, digits["advantage"].slack(theirs)
        )

    def sample(self, telling: Flags) -> "Evidence":
        """A few steps of each kind, with their neighbours: enough to rule most accounts out."""
        if self.theirs.size <= 600:
            return self
        length, width = self.theirs.shape
        r = self.rollout
        kinds = [telling, r.terminated, r.truncated & ~r.terminated, self.counts]
        spots = [np.flatnonzero(kind) for kind in kinds]
        picked = np.concatenate(
            [each[:: max(1, len(each) // SAMPLE_EACH)][:SAMPLE_EACH] for each in spots]
        )
        envs = list(dict.fromkeys([*(picked % width).tolist(), 0]))[:SAMPLE_ENVS]
        centres = np.append(picked // width, length - 1)
        times = np.unique(np.add.outer(centres, np.arange(-2, 3)).clip(0, length - 1))
        joined = np.diff(times) == 1
        whole = np.append(times[0] == 0, joined) & np.append(joined, True)
        at = np.ix_(times, np.array(envs))
        parts = (
            self.unsure[at],
            self.input_slack[at],
            self.bootstrap_slack[at],
            self.output_slack[at],
        )
        return Evidence(r.at(*at), self.theirs[at], self.counts[at] & whole[:, None], *parts)

    def wiring(self, account: Account) -> Wiring:
        return wire(self.rollout, (change for _, change in account.faults))

    def advantages(self, account: Account, wiring: Wiring) -> Floats:
        return (
            account.scale * self.theirs + account.shift - wiring.adds_values * self.rollout.values
        )

    def test(self, account: Account, wiring: Wiring | None = None) -> Trial:
        wiring = wiring or self.wiring(account)
        deltas, carries = wired_terms(self.rollout, wiring, account.gamma, account.lambda_)
        theirs = self.advantages(account, wiring)
        residuals = theirs - deltas - np.where(carries > 0, carries * next_row(theirs, 0.0), 0.0)
        own = (
            account.scale * self.output_slack
            + wiring.integers
            + wiring.adds_values * self.input_slack
        )
        tolerance = self.input_slack + own + carries * next_row(own, 0.0)
        tolerance += np.where(wiring.drops & ~self.unsure, 0.0, self.bootstrap_slack)
        if (account.scale, account.shift) != (1, 0):
            tolerance *= 3  # the scale and the shift are themselves estimates
        off, loose = np.abs(residuals) > tolerance, np.isnan(residuals)
        if (open_ended := off & self.unsure & wiring.drops).any():
            excused = ~(np.abs(residuals - account.gamma * self.rollout.next_values) > tolerance)
            off, loose = off & ~(open_ended & excused), loose | (open_ended & excused)
        return Trial(residuals, tolerance, off & self.counts, loose & self.counts)

    def holds(self, account: Account, wiring: Wiring | None = None, whole: bool = False) -> bool:
        """`whole` says that this is not a sample, so the recursion itself can be run."""
        wiring = wiring or self.wiring(account)
        trial = self.test(account, wiring)
        if trial.wrong.any() or not (self.counts & ~trial.loose).any():
            return False
        return not (whole and wiring.integers) or self._truncated_exactly(account, wiring, trial)

    def _truncated_exactly(self, account: Account, wiring: Wiring, trial: Trial) -> bool:
        """The cast to integers comes either inside the loop or after it."""
        carries = wired_terms(self.rollout, wiring, account.gamma, account.lambda_)[1]
        inside, slack = (
            np.where(trial.loose, 0, np.nan_to_num(trial.residuals)),
            self._slack,
        )
        after = sum_backwards(inside, carries), sum_backwards(slack + trial.loose, carries)
        for lost, room in ((inside, slack), after):
            low, high = (np.trunc(self.theirs - lost + side * room) for side in (-1, 1))
            if ((low <= self.theirs) & (self.theirs <= high))[self.counts].all():
                return True
        return False

    @staticmethod
    def usual(given: tuple[Any, Any]) -> list[tuple[float, float]]:
        gammas = USUAL_GAMMAS if given[0] is None else given[:1]
        return list(product(gammas, USUAL_LAMBDAS if given[1] is None else given[1:]))

    def fitted(
        self, account: Account, wiring: Wiring, given: tuple[Any, Any], normalised: bool
    ) -> Iterator[Account]:
        """The account with likely values for whichever of gamma and lambda is None in `given`."""
        pairs = self._least_squares(wiring, *given, normalised) if None in given else [given]
        # Least squares is poor on integers, and on numbers both normalised and rounded.
        if None in given and (wiring.integers or (normalised and not account.faults)):
            pairs = self.usual(given) if wiring.integers else pairs + self.usual(given)
        for gamma, lambda_ in pairs:
            tuned = replace(account, gamma=float(gamma), lambda_=float(lambda_))
            if not normalised:
                yield tuned
            elif rescaled := self._rescaled(tuned, wiring):
                yield rescaled

    @cached_property
    def _slack(self) -> Floats:
        return self.input_slack + self.bootstrap_slack + self.output_slack

    def _solve(self, target: Floats, *columns: Floats, room: Floats | None = None) -> Floats | None:
        """Least squares over the steps that are fully known; None unless some are left over."""
        room = self._slack if room is None else room
        matrix = np.stack([*columns, target], axis=-1) / room[..., None]
        matrix = matrix[self.counts & ~self.unsure]
        matrix = matrix[np.isfinite(matrix).all(axis=1)]
        if len(matrix) < len(columns) + 2:
            return None
        return np.linalg.lstsq(matrix[:, :-1], matrix[:, -1], rcond=1e-10)[0]

    def _least_squares(
        self, wiring: Wiring, gamma: Any, lambda_: Any, normalised: bool
    ) -> list[tuple[float, float]]:
        r, bootstraps = self.rollout, np.where(wiring.drops, 0.0, wiring.next_values)
        carried = next_row(np.ones_like(r.values), 0.0) * ~wiring.cuts
        plain, following = (
            r.rewards - r.values * (not wiring.adds_values),
            carried * next_row(self.theirs, 0.0),
        )
        added = carried * next_row(r.values, 0.0) * wiring.adds_values
        if normalised:
            extra = [added] * wiring.adds_values
            found = self._solve(
                plain, -bootstraps, -following, self.theirs, np.ones_like(plain), carried, *extra
            )
            if found is None or found[2] <= 0:
                return []
            discount, decay = found[0], found[1] / found[2]
        else:
            found = self._solve(self.theirs - plain, bootstraps, following - added)
            if found is None:
                return []
            discount, decay = found
            left = self.theirs - plain - discount * bootstraps - decay * (following - added)
            if np.nanmean((np.abs(left) / self._slack)[self.counts & ~self.unsure]) > HOPELESS:
                return []
        if wiring.undiscounted or not np.nan_to_num(bootstraps).any():  # only the product shows
            discount = decay / lambda_ if lambda_ else 1.0
        if not (-0.05 < discount < 1.05 and -0.05 < decay < 1.05):
            return []
        pairs = []
        for places in (2, 3, 4, 9):
            g = round(min(max(discount, 0), 1), places) if gamma is None else gamma
            pairs.append(
                (
                    g,
                    round(min(max(decay / g, 0), 1) if g else 0, places)
                    if lambda_ is None
                    else lambda_,
                )
            )
        return list(dict.fromkeys(pairs))

    def _rescaled(self, account: Account, wiring: Wiring) -> Account | None:
        """Residuals are linear in the scale and the shift, so three trials give both."""
        base, scaled, shifted = (
            self.test(replace(account, scale=scale, shift=shift), wiring).residuals
            for scale, shift in ((0, 0), (1, 0), (0, 1))
        )
        room = None
        for _ in range(2):  # the second pass knows the scale, and so how far to trust each step
            found = self._solve(-base, scaled - base, shifted - base, room=room)
            if found is None or found[0] <= 1e-9:
                return None
            account = replace(account, scale=float(found[0]), shift=float(found[1]))
            room = self.test(account, wiring).tolerance
        return account

    def right(self, gamma: float, lambda_: float, next_values: Floats) -> Floats:
        """The right advantages; NaN wherever one would need a next value that is unknown."""
        wiring = wire(self.rollout._replace(next_values=next_values))
        unknown = np.isnan(wiring.next_values) & ~wiring.drops
        result = run_wired(
            self.rollout,
            wiring._replace(next_values=np.nan_to_num(wiring.next_values)),
            gamma,
            lambda_,
        )
        return np.where(
            sum_backwards(unknown * 1.0, result.carries) > 1e-9, np.nan, result.advantages
        )
