"""Gymnasium's Acrobot-v1, many at once.

Each of the two links has a mass, a length and a moment of inertia of 1, and its centre of mass
half way along. The numbers in the equations of motion follow from those.
"""

import numpy as np

from viz_core.algorithms.inputs import Flags, Floats, Ints
from viz_core.envs.batched import Batched, square

SECONDS = 0.2
GRAVITY = 9.8
FASTEST = np.array([[4 * np.pi], [9 * np.pi]])


class Acrobots(Batched):
    """The state is the shoulder's angle from hanging, the elbow's bend, and the speed of each."""

    env_id = "Acrobot-v1"
    state_size = 4

    def move(self, actions: Ints) -> tuple[Floats, Floats, Flags]:
        state = runge_kutta(self.state, torque=actions - 1.0)
        angles = within_half_a_turn(state[:2])
        speeds = state[2:].clip(-FASTEST, FASTEST)
        self.state = np.concatenate([angles, speeds])

        cos = np.cos(angles)
        sin = np.sin(angles)
        tip_height = -cos[0] - np.cos(angles[0] + angles[1])
        above_the_line = tip_height > 1
        observations = np.array([cos[0], sin[0], cos[1], sin[1], *speeds])
        return observations, above_the_line - 1.0, above_the_line


def rates(state: Floats, torque: Floats) -> Floats:
    """How fast each part of the state changes."""
    shoulder, elbow, shoulder_speed, elbow_speed = state
    cos = np.cos(elbow)
    sin = np.sin(elbow)
    inertia = 0.25 + (1.25 + cos) + 1 + 1
    coupling = 0.25 + 0.5 * cos + 1

    upper_weight = 1.5 * GRAVITY * np.cos(shoulder - np.pi / 2)
    lower_weight = 0.5 * GRAVITY * np.cos(shoulder + elbow - np.pi / 2)
    coriolis = elbow_speed * shoulder_speed * sin
    shoulder_load = -0.5 * square(elbow_speed) * sin - coriolis + upper_weight + lower_weight
    centrifugal = 0.5 * square(shoulder_speed) * sin
    elbow_torque = torque + coupling / inertia * shoulder_load - centrifugal - lower_weight

    elbow_acceleration = elbow_torque / (1.25 - square(coupling) / inertia)
    shoulder_acceleration = -(coupling * elbow_acceleration + shoulder_load) / inertia
    return np.array([shoulder_speed, elbow_speed, shoulder_acceleration, elbow_acceleration])


def runge_kutta(state: Floats, torque: Floats) -> Floats:
    """The state one step later, by the fourth-order method."""
    k1 = rates(state, torque)
    k2 = rates(state + SECONDS / 2 * k1, torque)
    k3 = rates(state + SECONDS / 2 * k2, torque)
    k4 = rates(state + SECONDS * k3, torque)
    return state + SECONDS / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def within_half_a_turn(angles: Floats) -> Floats:
    while (beyond := np.abs(angles) > np.pi).any():
        angles = angles - beyond * np.copysign(2 * np.pi, angles)
    return angles
