"""Run a backward recursion on a long rollout without a long Python loop."""

import functools
import math
from typing import Protocol

import numpy as np

from viz_core.algorithms.inputs import Array, Floats

SHORT = 128
"""Up to this many steps, the plain loop is the faster one."""
WIDE = 512
"""From this many columns, NumPy's work in each step hides the loop's cost."""


class Recursion(Protocol):
    def __call__(self, deltas: Floats, carries: Floats, following: Array = 0.0, /) -> Floats: ...


def in_blocks(recursion: Recursion) -> Recursion:
    """Speed up `x[t] = deltas[t] + carries[t] * x[t + 1]` by running blocks of time side by side.

    One pass finds what each block would hand to the one before it. The same recursion over the
    blocks turns that into each block's true successor, and a second pass starts from there.
    """

    @functools.wraps(recursion)
    def run(deltas: Floats, carries: Floats, following: Array = 0.0) -> Floats:
        length, *rest = deltas.shape
        if length <= SHORT or deltas[0].size >= WIDE or np.any(following):
            return recursion(deltas, carries, following)
        size = min(math.isqrt(length), 32)
        count = math.ceil(length / size)

        def fold(array: Floats) -> Floats:
            folded = np.zeros((size, count, *array.shape[1:]))
            by_block = folded.swapaxes(0, 1)
            whole = length // size
            by_block[:whole] = array[: whole * size].reshape(whole, size, *array.shape[1:])
            by_block[whole:, : length - whole * size] = array[whole * size :]
            return folded

        deltas = fold(deltas)
        carries = fold(carries)
        heads = run(recursion(deltas, carries)[0], carries.prod(axis=0))
        following = np.concatenate([heads[1:], np.zeros_like(heads[:1])])
        return recursion(deltas, carries, following).swapaxes(0, 1).reshape(-1, *rest)[:length]

    return run
