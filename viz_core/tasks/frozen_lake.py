"""Cross slippery ice without falling into a hole."""

import numpy as np
from gymnasium.envs.toy_text.frozen_lake import MAPS

from viz_core.tasks.state_map import NO_ACTION, Coordinate, Habit, StateMap
from viz_core.tasks.task import Task

LAKE = MAPS["4x4"]
MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))
"""Each action's step, in columns and rows."""


def away_from_the_hole(column: int, row: int) -> int:
    """A step may slip to either side, but never backwards. So beside one hole, one aim is safe."""
    holes = {(x, y) for y, line in enumerate(LAKE) for x, cell in enumerate(line) if cell == "H"}
    away = [action for action, (dx, dy) in enumerate(MOVES) if (column - dx, row - dy) in holes]
    return away[0] if len(away) == 1 and LAKE[row][column] == "F" else NO_ACTION


def state_map() -> StateMap:
    side = len(LAKE)
    states = np.arange(side * side)
    rows, columns = np.divmod(states, side)
    return StateMap(
        shape="board",
        x=Coordinate("column", columns),
        y=Coordinate("row", rows),
        observations=states,
        about="Each square is a state. The ring is where the agent is now.",
        locate=lambda poses: (poses[0] % side, poses[0] // side),
        habit=Habit(
            "Beside one hole, the policy aims straight away from it {} of the time.",
            np.array(list(map(away_from_the_hole, columns, rows))),
        ),
        landmarks={"at the start": 0, "beside the goal": side * side - 2},
        endings=[{"H": "hole", "G": "goal"}.get(cell, "") for cell in "".join(LAKE)],
    )


TASK = Task(
    env="FrozenLake-v1",
    place=4,
    title="FrozenLake",
    brief="Cross to the goal, which pays 1, and avoid the holes. Two steps in three slip sideways, "
    "so aiming at a wall can be safest.",
    threshold=0.7,
    window=400,  # over 100 episodes, a policy that wins 6 in 10 often averages 0.7 by luck
    defaults={
        "envs": 16,
        "horizon": 128,
        "epochs": 4,
        "minibatch": 2048,
        "learning_rate": 0.01,
        "gamma": 1.0,
        "lambda": 0.7,
        "c2": 0.02,
        "width": 32,
        "depth": 1,
        "steps": 300_000,
    },
    actions=("left", "down", "right", "up"),
    world="frozen_lake",
    seconds=0.25,
    scenery=lambda: LAKE,
    state_map=state_map,
)
