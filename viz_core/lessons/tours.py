"""A short guided tour of each lesson. A prediction is marked against the figure on screen."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from viz_core.checker.read.cells import number


class Ask(NamedTuple):
    """The answer is the value in `slot` of the later `frame`, which is then revealed."""

    frame: int
    slot: str
    why: str


@dataclass(frozen=True)
class Stop:
    text: str
    frame: int
    term: str
    params: Mapping[str, str] = field(default_factory=dict)
    ask: Ask | None = None
    free: tuple[str, ...] = ()
    """The settings that may move while its words stay true. Any other withdraws them."""


def read_guess(typed: str) -> list[float] | None:
    """What it may mean: "5,3" is 5.3, but "10,000" is ten or ten thousand. None if no number."""
    readings = []
    for mark in ".,":
        with suppress(ValueError):
            readings.append(number(typed, mark))
    return [reading for reading in readings if math.isfinite(reading)] or None


def is_right(typed: str, shown: str) -> bool:
    """Close enough for mental arithmetic on rounded numbers."""
    answer = number(shown.strip("()"), ".")
    guesses = read_guess(typed) or []
    return any(math.isclose(guess, answer, rel_tol=0.02, abs_tol=0.011) for guess in guesses)


_DIALS = ("gamma", "lambda", "mistake")
_INSIDE = {"view": "inside"}
TOURS = {
    "gae": (
        Stop(
            "Each step gets a TD error: its reward, plus γ times the next value, minus its own "
            "value.",
            0,
            "delta",
            free=_DIALS,
        ),
        Stop(
            "Step 2 is terminated. Predict its TD error δ₂.",
            1,
            "value",
            ask=Ask(2, "delta", "Nothing follows a terminal step, so δ is just r − V."),
            free=_DIALS,
        ),
        Stop(
            "Step 6 hits a time limit. Predict δ₆.",
            5,
            "value",
            ask=Ask(
                6,
                "delta",
                "The task would have gone on, so γ times the final state's value still counts.",
            ),
            free=_DIALS,
        ),
        Stop(
            "Now backwards: the last advantage is its own δ. Predict the one before it, A₈.",
            10,
            "advantage",
            ask=Ask(11, "a", "It is δ₈ plus γλ times A₉."),
            free=_DIALS,
        ),
        Stop(
            "At an ending the trace stops: step 6 inherits nothing from the next episode.",
            13,
            "discount",
            free=_DIALS,
        ),
        Stop(
            "With λ = 1 a lone reward reaches every earlier step. Drag λ to 0 and it reaches none.",
            19,
            "advantage",
            {"example": "sparse", "lambda": "1"},
            free=("lambda",),
        ),
    ),
    "importance": (
        Stop(
            "We want a mean under p, but hold samples of q. Each counts p/q times: that is its "
            "area.",
            3,
            "ratio",
            free=("f", "q_mean", "q_spread", "p_mean", "p_spread", "seed"),
        ),
        Stop(
            "Let q equal p. Of 10,000 samples, how many are effective (the ESS)?",
            12,
            "ratio",
            {"q_mean": "0", "q_spread": "1"},
            Ask(-1, "ess", "Every weight is 1, so every sample counts in full."),
            free=("f", "seed"),
        ),
        Stop(
            "Move q away, and the weighted estimate still finds the mean, with more spread.",
            -1,
            "return",
        ),
        Stop(
            "Move it far, and the estimate is wrong while its sampled variance looks modest.",
            -1,
            "return",
            {"f": "line", "q_mean": "4.5", "q_spread": "1"},
        ),
        Stop(
            "This is the true gradient. PPO makes two approximations to it: with the policy "
            "unmoved, predict what they leave.",
            0,
            "objective",
            {"view": "derivation", "move": "0"},
            Ask(5, "value", "At the old policy both approximations are exact."),
        ),
        Stop(
            "Away from the old policy they fail, so PPO must keep its steps small.",
            5,
            "objective",
            {"view": "derivation", "move": "-2"},
        ),
    ),
    "clip": (
        Stop(
            "The ratio says how much likelier an action has become. Every update starts at 1.",
            20,
            "ratio",
            free=("epsilon", "advantage"),
        ),
        Stop(
            "For the good action, predict the objective at ρ = 1.5.",
            20,
            "clipped",
            ask=Ask(30, "o0", "The clipped term, (1 + ε) · A, is the smaller one."),
            free=("advantage",),
        ),
        Stop(
            "For the bad action, predict the objective at ρ = 1.8.",
            20,
            "unclipped",
            ask=Ask(
                36,
                "o1",
                "The unclipped term is the smaller one: a move the wrong way is never forgiven.",
            ),
            free=("advantage",),
        ),
        Stop(
            "And for the bad action at ρ = 0.5?",
            20,
            "objective",
            ask=Ask(
                10,
                "o1",
                "The clipped term, (1 − ε) · A, is the smaller, so there is no gain in going "
                "further.",
            ),
            free=("advantage",),
        ),
        Stop(
            "On a real batch, the clip keeps the ratios near 1; with no constraint they fly apart.",
            30,
            "ratio",
            {"view": "epochs"},
        ),
    ),
    "nstep": (
        Stop("Steps wait in a deque until it holds n of them.", 2, "reward", free=("n", "gamma")),
        Stop(
            "The rewards are summed one by one. Predict R once the third is added.",
            4,
            "return",
            ask=Ask(5, "total", "The third reward counts γ² times."),
            free=("gamma",),
        ),
        Stop(
            "The state reached stands in for the rest. Predict its discount.",
            5,
            "discount",
            ask=Ask(6, "discount", "Three steps were merged, so it is γ³."),
            free=("gamma",),
        ),
        Stop(
            "After a time limit only two steps are left in this window. Predict its discount.",
            42,
            "discount",
            ask=Ask(43, "discount", "It is γᵏ for the k steps really merged, not γⁿ."),
            free=("gamma",),
        ),
        Stop(
            "Each tuple then gets a priority, and a tree of sums draws them in proportion.",
            89,
            "priority",
            {"view": "tree"},
            free=("beta", "seed"),
        ),
    ),
    "metrics": (
        Stop(
            "A driver plays episodes and shows each step's reward and discount to its observers.",
            0,
            "reward",
        ),
        Stop(
            "This episode filled the board. Its discounts shift by one, since each applies to "
            "what follows.",
            -5,
            "discount",
        ),
        Stop(
            "Now they compound. Predict the weight of the ninth reward.",
            -5,
            "delta",
            ask=Ask(-4, "w", "It is the product of the eight discounts before it."),
        ),
        Stop(
            "Predict the episode's discounted return: the sum of each weight times its reward.",
            -4,
            "return",
            ask=Ask(
                -3, "total", "Without compounding you would get the famous wrong figure beside it."
            ),
        ),
        Stop(
            "One lucky episode sets the maximum. The mean says how the policy really does.",
            -1,
            "value",
        ),
    ),
    "train": (
        Stop(
            "An update begins by collecting a batch with the policy held still.",
            3,
            "value",
            _INSIDE,
        ),
        Stop("GAE then scores every action, from the last step back.", 7, "advantage", _INSIDE),
        Stop(
            "Before the first gradient step, predict the largest ratio in the batch.",
            7,
            "ratio",
            _INSIDE,
            Ask(8, "high", "The policy is still the one that collected the batch."),
        ),
        Stop(
            "Normalising gives the advantages a mean of 0. Predict the objective L before that "
            "first step.",
            7,
            "advantage",
            _INSIDE,
            Ask(
                8,
                "objective",
                "With every ratio at 1, PPO's L is the mean advantage. Normalised, that is 0, but its "
                "gradient is not.",
            ),
        ),
        Stop(
            "Each epoch spreads the ratios. Then the batch is thrown away, and the next one "
            "collected.",
            -1,
            "ratio",
            _INSIDE,
        ),
    ),
}
