"""A small rollout on which every known fault shows."""

import csv
import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from viz_core.algorithms.gae import Rollout

GAMMA = 0.9
LAMBDA = 0.8
N = 3


def probe() -> dict[str, Any]:
    """Fresh arrays. The rewards are integers, to reveal `zeros_like(rewards)`."""
    steps = np.arange(14)
    values = np.array([3.1, 4.6, 2.2, 5.3, 1.4, 3.9, 6.2, 2.7, 4.4, 7.5, 1.9, 5.8, 3.3, 6.6])
    next_values = np.append(values[1:], 2.4)
    next_values[[3, 8]] = 8.1, 9.7
    return {
        "reward": np.array([2, -1, 3, 5, 1, -2, 4, 1, 3, -3, 2, 6, 1, 4]),
        "value": values,
        "next_value": next_values,
        "terminated": steps == 3,
        "truncated": steps == 8,
    }


def is_probe(rollout: Rollout) -> bool:
    """By its rewards and values, which may have been through half precision."""
    ours = probe()
    return rollout.rewards.shape == (len(ours["reward"]), 1) and all(
        np.allclose(theirs[:, 0], ours[name], rtol=0.01)
        for name, theirs in (("reward", rollout.rewards), ("value", rollout.values))
    )


def blank_csv() -> str:
    """The probe with its settings, and an empty column for a student's advantages."""
    columns = probe()
    constants = {"gamma": GAMMA, "lambda": LAMBDA, "advantage": np.nan}
    length = len(columns["reward"])
    return as_csv(columns | {name: np.full(length, value) for name, value in constants.items()})


def as_csv(columns: Mapping[str, Any]) -> str:
    text = io.StringIO()
    cells = (
        [f"{cell:.7g}".replace("nan", "") for cell in np.asarray(column, float)]
        for column in columns.values()
    )
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*cells, strict=True)])
    return text.getvalue()
