"""A person and a policy on the same track."""

from typing import Any

import numpy as np

from viz_core.figures.figure import Figure, Frame
from viz_core.lessons.train.agent import scenery
from viz_core.lessons.train.race import distance, laps
from viz_core.ppo.policy import Policy
from viz_core.runs.environments import make_envs
from viz_core.runs.settings import TrainSettings

STEP_SECONDS = 0.08
NAMES = ("you", "the agent")


class Duel:
    """It lasts until the person leaves the road or the time is up. The agent acts greedily."""

    def __init__(self, policy: Policy, settings: TrainSettings) -> None:
        self.policy, self.envs = policy, make_envs(settings, 2)
        self.observations: Any = self.envs.reset()[0]
        self.progress, self.crashed, self.result = np.zeros(2), np.zeros(2, bool), ""

    def step(self, action: int) -> dict[str, Any]:
        actions = np.array([action, *self.policy.act(self.observations[1:])])
        self.observations, rewards, terminated, truncated, info = self.envs.step(actions)
        poses = np.hstack([info["pose"], self.observations]).round(3).tolist()
        moved = [None if out else pose for out, pose in zip(self.crashed, poses, strict=True)]
        self.progress += rewards * ~self.crashed
        self.crashed |= terminated
        if terminated[0] or truncated[0]:
            yours, its = map(distance, self.progress)
            ending = "You left the road" if terminated[0] else "Time is up"
            verb = "crashed after" if self.crashed[1] else "had driven"
            self.result = f"{ending} after {yours}; the agent {verb} {its}."
        state = {
            "poses": moved,
            "laps": list(map(laps, self.progress.tolist())),
            "crashed": self.crashed.tolist(),
        }
        return state | {"result": self.result}


def duel(settings: TrainSettings, ticket: str) -> Figure:
    caption = (
        "Steer with ← and →, and hold ↑ to speed up; let go and you slow down. You have the "
        "agent's four actions, one at a time."
    )
    data = {"scenery": scenery(settings), "ticket": ticket, "names": NAMES, "seconds": STEP_SECONDS}
    return Figure("duel", "You and the agent on one track", "drive", data, [Frame(caption)])
