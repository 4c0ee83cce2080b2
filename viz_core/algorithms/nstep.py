"""n-step merging, as in Rainbow (Hessel et al., arXiv:1710.02298)."""

from collections import deque
from collections.abc import Iterable, Iterator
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
    """k steps as one. Its target is `total + discount * bootstrap(next_state)`."""

    state: Any
    action: Any
    total: float
    next_state: Any
    terminal: bool
    k: int
    discount: float


def fuse(window: Iterable[Step], gamma: float) -> tuple[float, int, float]:
    """R = sum of gamma^i * r_i up to and including the first ending, its k, and its discount."""
    total, k = 0.0, 0
    for step in window:
        total += gamma**k * step.reward
        k += 1
        if step.done:
            break  # nothing counts after an ending
    discount = 0.0 if step.terminal else gamma**k
    return total, k, discount


class NStepQueue:
    """One environment's deque. Every step that enters starts exactly one tuple."""

    def __init__(self, n: int, gamma: float) -> None:
        self.n, self.gamma = n, gamma
        self.window: deque[Step] = deque()

    def push(self, step: Step) -> Iterator[Merged]:
        """Yield the tuples that this step completes: one if it fills the deque, all at an end."""
        self.window.append(step)
        while self.window and (len(self.window) == self.n or step.done):
            total, k, discount = fuse(self.window, self.gamma)
            state, action, *_ = self.window.popleft()
            yield Merged(state, action, total, step.next_state, step.terminal, k, discount)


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
    n, gamma = inputs.whole("n", n, 1), inputs.number("gamma", gamma, 0, 1)
    rewards = inputs.numbers("rewards", rewards)
    terminated = inputs.flags("terminated", terminated)
    truncated = inputs.flags("truncated", truncated)
    inputs.steps("rewards", rewards)
    inputs.same_shape("terminated", terminated, "rewards", rewards)
    inputs.same_shape("truncated", truncated, "rewards", rewards)

    length, done = len(rewards), terminated | truncated
    done[-1] = True
    longest = np.diff(np.flatnonzero(done.T), prepend=-1).max()
    n = min(n, int(longest))
    padding = [(0, n)] + [(0, 0)] * (rewards.ndim - 1)
    reward, terminal, ends = (np.pad(array, padding) for array in (rewards, terminated, done))
    # `fuse` for every window at once: the i-th step of them all is the rollout shifted by i.
    returns, steps = np.zeros(rewards.shape), np.zeros(rewards.shape, int)
    is_open, is_terminal = np.ones_like(done), np.zeros_like(done)
    for i in range(n):
        shifted = slice(i, i + length)
        returns += np.where(is_open, gamma**i * reward[shifted], 0.0)
        steps += is_open
        is_terminal |= is_open & terminal[shifted]
        is_open &= ~ends[shifted]
    return NStepReturns(returns, steps, np.where(is_terminal, 0.0, gamma**steps))
