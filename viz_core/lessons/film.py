"""What the agent saw and did at each step, for ui/web/scenes/filmstrip.js to draw."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from viz_core.algorithms.inputs import Array
from viz_core.numerals import num
from viz_core.tasks.task import Task


@dataclass(frozen=True)
class Film:
    world: str
    """The figure's `world`."""
    poses: Array
    """The state in which each action was chosen."""
    actions: list[str]
    """Each action's name, or its size if it is continuous."""
    scenery: Any = None


def film_of(task: Task, poses: Array, actions: Array, scenery: Any = None) -> Film:
    """`actions` are as the environment was given them."""
    if task.actions:
        names = [task.actions[action] for action in actions]
    else:
        names = [", ".join(num(part, 2) for part in np.ravel(action)) for action in actions]
    return Film(task.world, np.asarray(poses), names, scenery)
