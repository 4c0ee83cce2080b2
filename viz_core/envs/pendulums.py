"""Gymnasium's Pendulum-v1, many at once: a rod of 1 kg and 1 m, under a gravity of 10 m/s²."""

import numpy as np

from viz_core.algorithms.inputs import Flags, Floats
from viz_core.envs.batched import Batched, square

SECONDS = 0.05
STRONGEST = 2.0
FASTEST = 8.0


class Pendulums(Batched):
    """The state is the angle from upright, and its speed."""

    env_id = "Pendulum-v1"
    state_size = 2

    def move(self, actions: Floats) -> tuple[Floats, Floats, Flags]:
        angle, speed = self.state
        torque = actions[:, 0].clip(-STRONGEST, STRONGEST)
        from_upright = (angle + np.pi) % (2 * np.pi) - np.pi
        effort = np.array([each**2 for each in torque])  # like `square`, but it stays float32
        cost = square(from_upright) + 0.1 * square(speed) + 0.001 * effort

        acceleration = 15 * np.sin(angle) + 3 * torque
        speed = (speed + acceleration * SECONDS).clip(-FASTEST, FASTEST)
        angle = angle + speed * SECONDS
        self.state = np.array([angle, speed])
        observations = np.array([np.cos(angle), np.sin(angle), speed])
        return observations, -cost, np.zeros(self.num_envs, bool)
