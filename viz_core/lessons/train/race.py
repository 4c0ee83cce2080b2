"""Early and late policies of one run, racing as ghosts from the same start."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from viz_core.envs import CAR, CAR_TIME_LIMIT
from viz_core.figures.chart import METHODS
from viz_core.figures.figure import Figure, Frame
from viz_core.lessons.train.agent import scenery
from viz_core.numerals import exact
from viz_core.ppo.policy import Policy
from viz_core.runs.episodes import watch
from viz_core.runs.settings import TrainSettings
from viz_core.tasks import TASKS


def entrants(updates: int) -> list[int]:
    return sorted({max(1, round(updates * share)) for share in (0.05, 0.25, 0.5, 1)})


def laps(progress: float) -> str:
    """Progress, which is counted in percents of a lap, to the nearest hundredth of a lap."""
    return exact(math.floor(progress + 0.5) / 100)


def distance(progress: float) -> str:
    return "1 lap" if laps(progress) == "1" else f"{laps(progress)} laps"


def race(policies: Sequence[tuple[int, Policy]], settings: TrainSettings, seed: int) -> Figure:
    cars: list[dict[str, Any]] = []
    results = []
    for term, (update, policy) in zip(METHODS, reversed(policies), strict=False):
        footage = watch(policy, settings, seed, 2, CAR_TIME_LIMIT)
        progress, crashed = footage.rollout.rewards.cumsum(), bool(footage.rollout.terminated[-1])
        cars.append(
            {
                "name": f"update {update}",
                "term": term,
                "poses": footage.poses,
                "laps": list(map(laps, progress.tolist())),
                "crashed": crashed,
            }
        )
        verb = "crashes after" if crashed else "drives"
        results.append(f"update {update} {verb} {distance(progress[-1])}")
    longest = max(len(car["poses"]) for car in cars)
    caption = (
        "Each car is the same agent, after a different number of updates. From the same start, "
        f"with actions sampled as in training: {'; '.join(results)}."
    )
    return Figure(
        "race",
        "Policies from different updates racing on one track",
        "race",
        {"cars": cars, "scenery": scenery(settings), "brief": TASKS[CAR].brief},
        [Frame(caption)],
        order=np.zeros(longest + 25, int),
        seconds=TASKS[CAR].seconds,
        loops=True,
    )
