"""Check a user's n-step tuples: each step's return and, if given, its bootstrap discount."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from viz_core.algorithms.gae_mistakes import Mistake
from viz_core.algorithms.inputs import Flags, Floats
from viz_core.algorithms.nstep import NStepReturns, nstep_returns
from viz_core.algorithms.nstep_mistakes import NSTEP_MISTAKES, mistaken_nstep
from viz_core.checker.diagnose import precision
from viz_core.checker.recording import LONGEST_WINDOW, Recording
from viz_core.checker.report import DIGITS, Doubt, Finding, Report, first_of, other_setting
from viz_core.numerals import exact, num, told_apart

GAMMAS = np.append(np.linspace(1, 0, 1001).round(3), [0.9995, 0.9999])
SAMPLE = 120
SMALL = 2000
"""So many tuples are tested about as quickly as one."""
ONE_GAMMA_LESS = "one-gamma-less"
"""Not a mistake: TF-Agents stores gamma^(k-1), and its loss multiplies by gamma once more."""
GAMMA_FORGOTTEN = Doubt(
    "your discount is one factor of gamma short",
    "It is gamma ** (k - 1), which is right only if your loss multiplies it by gamma again, as "
    "TF-Agents does.",
)
GAMMA_IN_LOSS = Doubt(
    "your discount is gamma ** (k - 1), as in TF-Agents, and right",
    "It is so if your loss multiplies the discount by gamma again.",
)
PAST_TIME_LIMITS = "past-time-limits"
"""The form of window-crosses-episodes that does stop at terminations."""
MISTAKES = NSTEP_MISTAKES | {
    PAST_TIME_LIMITS: Mistake(
        "The window runs across time limits",
        "lets the window run into the next episode after a time limit",
        NSTEP_MISTAKES["window-crosses-episodes"].fix,
    )
}
NEVER_ZERO = "No discount is 0, so a flag of your own must zero the bootstrap of terminal tuples."
Ids = Sequence[str]
ORDER: list[tuple[int, bool, Ids]] = [
    (0, True, ()),
    (1, True, ()),
    (0, True, (ONE_GAMMA_LESS,)),
    (0, False, ()),
    (1, True, (ONE_GAMMA_LESS,)),
    (2, True, ()),
    (0, False, (ONE_GAMMA_LESS,)),
    (1, False, ()),
]
"""Simplest first: how many mistakes, whether the given settings are kept, and the convention."""


class _Tuples:
    """A user's tuples, with one guess at how they were rounded."""

    def __init__(self, recording: Recording, digits: dict[str, precision.Digits]) -> None:
        self.recording = recording
        self.rewards = recording.rollout.rewards
        self.returns = recording.need("nstep_return")
        self.discounts = recording.numbers.get("discount")
        self.reward_rounding = digits["reward"].rounding(self.rewards)
        self.return_rounding = digits["nstep_return"].rounding(self.returns)
        self.discount_rounding = digits.get("discount", precision.EXACT).rounding(np.array([0.99]))
        # Some buffers keep gamma^k even in a terminal tuple, and zero it by a flag of its own.
        self.flagged = (
            self.discounts is not None and not (self.discounts[recording.present] == 0).any()
        )
        self.steps_left = np.arange(len(self.rewards))[::-1, None]
        self.suspects: list[tuple[int, int]] = []
        """The (time, environment) at which each hypothesis that was tested in full first failed."""

    def wrong(self, ids: Ids, n: int, gamma: float, part: Any = np.s_[:, :]) -> tuple[Flags, Flags]:
        """Where the returns, and where the discounts, differ from what these mistakes give."""
        rewards, _, _, terminated, truncated = self.recording.rollout.at(*part)
        if PAST_TIME_LIMITS in ids:
            truncated = np.zeros_like(truncated)
        theirs = self.returns[part]
        present = self.recording.present[part]
        made = mistaken_nstep(rewards, terminated, truncated, ids, n, gamma)
        never = np.zeros_like(terminated)
        off = np.abs(theirs - made.returns)
        rounding = self.return_rounding[part]
        if (off > rounding).any():
            summed = nstep_returns(self.reward_rounding[part], never, never, n=n, gamma=gamma)
            rounding = rounding + summed.returns
        stored = ~np.isnan(theirs)
        expected = ~np.isnan(made.returns)
        # At the end of the data, steps may still be waiting in the deque.
        to_end = np.cumsum((terminated | truncated)[::-1], axis=0)[::-1] == 0
        waiting = to_end & (np.arange(len(stored))[::-1, None] < n - 1)
        returns = off > rounding
        returns |= (stored != expected) & ~waiting
        discounts = never
        if self.discounts is not None:
            their_discounts = self.discounts[part] * (gamma if ONE_GAMMA_LESS in ids else 1)
            discounts = np.abs(their_discounts - made.discounts) > self.discount_rounding
            if self.recording.may_end:
                reaches_end = self.steps_left[part[0]] < made.steps
                discounts &= ~(reaches_end & (their_discounts == 0))
            if discounts.any() and (self.flagged or self.recording.ambiguous.any()):
                unmasked = mistaken_nstep(
                    rewards,
                    never,
                    terminated | truncated,
                    set(ids) - {"truncation-as-termination"},
                    n,
                    gamma,
                )
                off = np.abs(their_discounts - unmasked.discounts)
                discounts &= off > self.discount_rounding
        return returns & present, discounts & present

    def holds(self, ids: Ids, n: int, gamma: float) -> bool:
        """Most hypotheses fail where an earlier one did, and one tuple is quick to test."""
        for t, env in self.suspects if self.rewards.size > SMALL else ():
            window = np.s_[t : t + n, env : env + 1]
            if np.logical_or(*self.wrong(ids, n, gamma, window))[0, 0]:
                return False
        wrong = np.logical_or(*self.wrong(ids, n, gamma))
        if wrong.any():
            self.suspects.insert(0, first_of(wrong))
        return not wrong.any()

    def likely(self, n: int | None, gamma: float | None) -> list[tuple[int, float]]:
        """The settings that reproduce most of a sample of the tuples, among those left open."""
        rollout = self.recording.rollout
        length = len(self.rewards)
        cells = np.flatnonzero(self.recording.present & ~np.isnan(self.returns))
        nonzero = cells[self.returns.ravel()[cells] != 0]
        cells = nonzero if len(nonzero) else cells
        times, envs = np.divmod(cells[:: math.ceil(len(cells) / SAMPLE)], self.rewards.shape[1])
        reach = np.arange(n or min(LONGEST_WINDOW, length))
        ahead = times[:, None] + reach
        gammas = GAMMAS if gamma is None else np.array([gamma])
        at = ahead.clip(max=length - 1), envs[:, None]
        done = (rollout.terminated | rollout.truncated)[at]
        in_window = (done.cumsum(1) == done) & (ahead < length)
        terms = np.where(in_window, self.rewards[at], 0.0)
        rounding = (self.return_rounding + 3 * self.reward_rounding)[times, envs, None]
        totals = np.zeros((len(times), len(gammas)))

        @cache
        def discounted(power: int) -> Any:
            """For each gamma, how many of the discounts are that power of it."""
            if self.discounts is None:
                return 0
            off = np.abs(gammas**power - self.discounts[times, envs, None])
            return (off <= self.discount_rounding).sum(0)

        scores = []
        for i in reach:
            totals += terms[:, i, None] * gammas**i
            misses = np.abs(totals - self.returns[times, envs, None]) / rounding
            score = (1 / (1 + misses**2)).sum(0)
            score += 0.5 * discounted(i + 1) + 0.25 * discounted(i)
            scores.append(score if n in (None, i + 1) else np.zeros_like(score))
        kept = 1 if n and gamma is not None else 3
        best = np.argsort(-np.array(scores).ravel(), kind="stable")[:kept]
        return [(n or int(i) // len(gammas) + 1, float(gammas[i % len(gammas)])) for i in best]

    def hypotheses(
        self, n: int | None, gamma: float | None
    ) -> Iterator[list[tuple[Ids, int, float]]]:
        """The hypotheses that fit, a kind at a time, simplest first."""
        likely = cache(self.likely)
        for size, fixed, convention in ORDER:
            if convention and self.discounts is None:
                continue
            for settings in likely(n, gamma) if fixed else likely(None, None):
                if convention and settings[1] == 0:
                    continue
                yield [
                    ((*ids, *convention), *settings)
                    for ids in combinations(MISTAKES if size == 1 else NSTEP_MISTAKES, size)
                    if self.holds((*ids, *convention), *settings)
                ]


def _example(tuples: _Tuples, right: NStepReturns, n: int, gamma: float) -> str:
    """The first wrong number beside the right one, with the steps that it is made from."""
    returns, discounts = tuples.wrong((), n, gamma)
    t, env = at = first_of(returns | discounts)
    name = "return" if returns[at] else "discount"
    theirs = tuples.returns if returns[at] else tuples.recording.numbers["discount"]
    ours = right.returns if returns[at] else right.discounts
    yours, wanted = "no tuple", num(ours[at], DIGITS)
    if not np.isnan(theirs[at]):
        number, wanted = told_apart(theirs[at], ours[at], digits=DIGITS)
        yours = f"{name} {number}"
    window = []
    for name in ("rewards", "terminated", "truncated"):
        cells = getattr(tuples.recording.rollout, name)[t : t + n, env]
        window.append(f"{name} {', '.join(num(float(cell), DIGITS) for cell in cells)}")
    return f"There you have {yours}, where {wanted} is right. The window has {'; '.join(window)}."


def check_nstep(recording: Recording, gamma: float | None, n: int | None) -> Report:
    columns = {"reward": recording.rollout.rewards, "nstep_return": recording.need("nstep_return")}
    columns |= {role: column for role, column in recording.numbers.items() if role == "discount"}
    found = None
    for digits in precision.formats(columns):
        tuples = _Tuples(recording, digits)
        if found := next(filter(None, tuples.hypotheses(n, gamma)), None):
            break
    ids, their_n, their_gamma = found[0] if found else ((), *tuples.likely(n, gamma)[0])
    wanted_n = their_n if n is None else n
    wanted_gamma = their_gamma if gamma is None else gamma
    right = mistaken_nstep(tuples.rewards, *recording.rollout[3:], (), wanted_n, wanted_gamma)
    residuals: Floats = np.where(recording.present, tuples.returns - right.returns, np.nan)
    settings = {"gamma": their_gamma, "n": their_n}
    wrong = np.zeros_like(recording.present)
    convention = tuple(name for name in ids if name == ONE_GAMMA_LESS)
    if not found or (ids, their_n, their_gamma) != (convention, wanted_n, wanted_gamma):
        wrong = np.logical_or(*tuples.wrong(convention, wanted_n, wanted_gamma))
    if not found:
        summary = (
            f"With gamma {exact(their_gamma)} and n {their_n}, {wrong.sum():,} tuples differ; the "
            f"first is at {recording.where(*first_of(wrong))}."
        )
        return Report(
            "mismatch",
            "n-step tuples",
            settings,
            notes=[summary, _example(tuples, right, wanted_n, wanted_gamma)],
            understood=recording.notes,
            residuals=residuals,
            wrong=wrong,
        )

    causes = {
        name: (MISTAKES[name], (set(ids) - {name}, their_n, their_gamma))
        for name in ids
        if name in MISTAKES
    }
    if wanted_n != their_n:
        causes["different-n"] = (
            other_setting("n", their_n, wanted_n),
            (set(ids), wanted_n, their_gamma),
        )
    if wanted_gamma != their_gamma:
        causes["different-gamma"] = (
            other_setting("gamma", their_gamma, wanted_gamma),
            (set(ids), their_n, wanted_gamma),
        )
    findings = []
    for name, (mistake, (rest, fixed_n, fixed_gamma)) in causes.items():
        returns, discounts = tuples.wrong(list(rest), fixed_n, fixed_gamma)
        if not (returns | discounts).any():
            continue
        at = first_of(returns | discounts)
        if returns[at]:
            quantity = "return"
            theirs = tuples.returns[at]
            ours = right.returns[at]
        else:
            quantity = "discount"
            theirs = recording.numbers["discount"][at]
            ours = right.discounts[at]
            if convention and wanted_gamma:
                ours /= wanted_gamma
        fault = "window-crosses-episodes" if name == PAST_TIME_LIMITS else name
        findings.append(Finding.at(fault, mistake, recording, *at, theirs, ours, quantity))
    untested = [
        name
        for name in NSTEP_MISTAKES
        if name not in ids and tuples.holds([*ids, name], their_n, their_gamma)
    ]
    notes = ["Recovered from the numbers what was not given."] if None in (n, gamma) else []
    if tuples.flagged and recording.rollout.terminated.any():
        notes.append(NEVER_ZERO)
    doubts = []
    if convention:
        notes.append("Your discount is read as gamma ** (k - 1), which is what TF-Agents stores.")
        doubts = [] if findings else [GAMMA_FORGOTTEN]
    elif findings and their_gamma and tuples.holds([ONE_GAMMA_LESS], wanted_n, wanted_gamma):
        doubts = [GAMMA_IN_LOSS]
    alternatives = [
        [name for name in other[0] if name in NSTEP_MISTAKES]
        for other in found[1:]
        if PAST_TIME_LIMITS not in other[0]
    ]
    return Report(
        "fault" if findings else "match",
        "n-step tuples",
        settings,
        findings,
        untested,
        alternatives,
        notes,
        recording.notes,
        residuals,
        wrong=wrong,
        doubts=doubts,
    )
