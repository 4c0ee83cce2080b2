"""A student's module of environments."""

import time
from pathlib import Path

import gymnasium as gym


class Plain(gym.Env):
    """Pays for action 1, in episodes of one step. Its 500th step calls `event`."""

    observation_space = gym.spaces.Discrete(1)
    action_space = gym.spaces.Discrete(2)

    def __init__(self, event=None):
        self.event = event
        self.steps = 0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        self.steps += 1
        time.sleep(0.0002)  # so that several slices have ended by the event
        if self.steps == 500 and self.event:
            self.event()
        return 0, float(action), True, False, {}


def fail():
    raise FileNotFoundError("no level 3")


def hang():
    Path("hanging").touch()
    time.sleep(100)


gym.register("Plain-v0", Plain, reward_threshold=0.9)
gym.register("Failing-v0", Plain, kwargs={"event": fail})
gym.register("Hanging-v0", Plain, kwargs={"event": hang})
