"""A batch as the loss takes it: flat tensors, whose last axis runs over the samples."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from viz_core.algorithms.inputs import Array, Floats


class Samples(NamedTuple):
    inputs: Tensor
    actions: Tensor
    """Discrete ones are one-hot."""
    old_log_prob: Tensor
    old_values: Tensor
    """The critic's own outputs before this update, on whatever scale `targets` now gives them."""
    advantages: Array
    targets: Tensor


def as_columns(rows: Floats) -> Tensor:
    return torch.from_numpy(rows.T.astype(np.float32, order="C"))


def shuffle_and_split(samples: Samples, size: int, rng: np.random.Generator) -> list[Samples]:
    """Minibatches of at most `size`. They are nearly equal, so the last is never a stray sample."""
    count = len(samples.targets)
    if count <= size:
        return [samples]  # the order within a minibatch does not matter
    order = torch.from_numpy(rng.permutation(count))
    minibatches = math.ceil(count / size)
    pieces = [tensor.index_select(-1, order).tensor_split(minibatches, -1) for tensor in samples]
    return [Samples(*tensors) for tensors in zip(*pieces, strict=True)]
