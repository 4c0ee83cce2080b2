"""n-step merging, as in Rainbow (Hessel et al., arXiv:1710.02298)."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms import inputs
from viz_core.algorithms.inputs import Floats, Ints


class Step(NamedTuple):
    """One transition. `terminal` is terminated; `done` is either ending."""

    state: Any
    action: Any
    reward: Any
    next_state: Any
    terminal: Any
    done: Any


class Merged(NamedTuple):
    """k steps as one tuple, which leads from the first one's state to the last one's next state.

    Its target is `total + discount * V(last.next_state)`.
    """

    first: Step
    last: Step
    total: float
    k: int
    discount: float


def fuse(window: Sequence[Step], gamma: float) -> Merged:
    """R = sum of gamma^i * r_i, up to and including the first ending."""
    total = 0.0
    k = 0
    for step in window:
        total += gamma**k * step.reward
        k += 1
        if step.done:
            break  # nothing counts after an ending
    first = window[0]
    if step.terminal:
        return Merged(first, step, total, k, discount=0.0)
    return Merged(first, step, total, k, discount=gamma**k)


class NStepQueue:
    """One environment's deque. Every step that enters starts exactly one tuple."""

    def __init__(self, n: int, gamma: float) -> None:
        self.n = n
        self.gamma = gamma
        self.window: deque[Step] = deque()

    def push(self, step: Step) -> Iterator[Merged]:
        """Yield the tuples that this step completes: one if it fills the deque, all at an end."""
        self.window.append(step)
        if step.done:
            while self.window:
                yield self.pop()  # ever shorter windows
        elif len(self.window) == self.n:
            yield self.pop()  # a full window

    def pop(self) -> Merged:
        merged = fuse(self.window, self.gamma)
        self.window.popleft()
        return merged


@dataclass(frozen=True)
class NStepReturns:
    returns: Floats
    steps: Ints
    discounts: Floats


def nstep_returns(
    rewards: Any, terminated: Any, truncated: Any, *, n: int = 3, gamma: float = 0.99
) -> NStepReturns:
    """The tuple that starts at each step of a `(T,)` or `(T, B)` rollout.

    `steps` is k: n, or fewer at an ending or at the end of the data. `returns` is the sum of
    gamma^i * r_i over those steps. `discounts` multiplies the bootstrap: gamma^k, or 0 if the
    window ends in a terminated step.
    """
    n = inputs.whole("n", n, 1)
    gamma = inputs.number("gamma", gamma, 0, 1)
    rewards = inputs.numbers("rewards", rewards)
    terminated = inputs.flags("terminated", terminated)
    truncated = inputs.flags("truncated", truncated)
    inputs.steps("rewards", rewards)
    inputs.same_shape("terminated", terminated, "rewards", rewards)
    inputs.same_shape("truncated", truncated, "rewards", rewards)

    length = len(rewards)
    done = terminated | truncated
    done[-1] = True
    longest = np.diff(np.flatnonzero(done.T), prepend=-1).max()
    n = min(n, int(longest))
    padding = [(0, n)] + [(0, 0)] * (rewards.ndim - 1)
    reward, terminal, ends = (np.pad(array, padding) for array in (rewards, terminated, done))
    # This is `fuse` for every window at once, which is far faster; a test holds the two equal.
    # The i-th step of all the windows is the rollout shifted by i.
    returns = np.zeros(rewards.shape)
    steps = np.zeros(rewards.shape, int)
    is_open = np.ones_like(done)
    is_terminal = np.zeros_like(done)
    for i in range(n):
        shifted = slice(i, i + length)
        returns += is_open * (gamma**i * reward[shifted])
        steps += is_open
        is_terminal |= is_open & terminal[shifted]
        is_open &= ~ends[shifted]
    return NStepReturns(returns, steps, np.where(is_terminal, 0.0, gamma**steps))
