"""A policy and its critic's values, drawn over the states that the task declares."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Array, Floats
from viz_core.figures.chart import Axis
from viz_core.figures.figure import as_json
from viz_core.numerals import num, percent, told_apart
from viz_core.ppo.network import log_softmax
from viz_core.ppo.policy import Policy
from viz_core.runs.episodes import first_policy
from viz_core.runs.settings import TrainSettings
from viz_core.tasks import TASKS
from viz_core.tasks.state_map import NO_ACTION, SIDE, Coordinate, StateMap

CELLS_AT_ONCE = 64
"""With more, NumPy wakes threads that take the workers' cores, and gains nothing."""
NO_CRITIC = {
    "title": "Value: no critic",
    "says": "REINFORCE has no critic, so it learns no values.",
}
UNDECIDED = "The policy is undecided in every state, so it acts at random."
VALUE = "Value: discounted reward to come"


class Reading(NamedTuple):
    """What a policy makes of each cell."""

    probabilities: Floats
    """A row for each action. A continuous one has two: that it is negative, and positive."""
    leanings: Floats | None
    values: Floats


def state_map(settings: TrainSettings) -> StateMap | None:
    task = TASKS.get(settings.env)
    return _declared(settings.env, **task.options_in(settings)) if task else None


@cache
def _declared(env: str, **options: Any) -> StateMap | None:
    declare = TASKS[env].state_map
    return declare(**options) if declare else None


def read(policy: Policy, states: StateMap) -> Reading:
    rows = policy.spaces.rows(states.observations)
    parts = np.array_split(rows, math.ceil(len(rows) / CELLS_AT_ONCE))
    parameters = policy.parameters()
    outputs = np.hstack([policy.network.actor(parameters, policy.inputs(part)) for part in parts])
    values = np.hstack([policy.values(part) for part in parts])
    leaning = states.leaning
    if not policy.network.continuous:
        probabilities = np.exp(log_softmax(outputs))
        return Reading(probabilities, leaning and np.dot(leaning.worth, probabilities), values)
    means = outputs[0]
    scores = means / np.exp(parameters["log_std"][0, 0])
    positive = np.array([0.5 * math.erfc(-score / math.sqrt(2)) for score in scores.tolist()])
    aims = policy.spaces.decode(means[:, None])[:, 0]
    return Reading(np.array([1 - positive, positive]), aims, values)


def habit_share(states: StateMap, reading: Reading) -> float:
    """The probability of the habit's action, averaged over the cells that have one."""
    actions = states.habit.actions
    cells = np.flatnonzero(actions != NO_ACTION)
    return float(reading.probabilities[actions[cells], cells].mean())


def maps(policy: Policy, settings: TrainSettings, update: int) -> dict[str, Any] | None:
    """What scenes/maps.js draws, or None if the task declares no map."""
    states = state_map(settings)
    if not states:
        return None
    with np.errstate(all="ignore"):  # a run that is about to diverge has huge weights
        reading = read(policy, states)
    when = f"After update {update}" if update else "Before training"
    values = _unless_ended(states, reading.values)
    return {
        "shape": states.shape,
        "x": states.x.places,
        "y": states.y.places,
        "axes": [_axis(states.x), _axis(states.y)],
        "endings": states.endings,
        "about": f"{when}. {states.about}",
        "policy": {
            "says": _habit(states, reading) if update else UNDECIDED,
            **_policy_cells(states, reading, settings),
        },
        "value": _value_cells(states, values, update) if settings.has_critic else NO_CRITIC,
    }


def drawn(policy: Policy, settings: TrainSettings, update: int) -> bytes:
    return as_json(maps(policy, settings, update))


def untrained(settings: TrainSettings) -> bytes:
    return drawn(first_policy(settings), settings, 0)


def _axis(coordinate: Coordinate) -> Axis:
    low, high = coordinate.places.min(), coordinate.places.max()
    half_a_cell = (high - low) / (SIDE - 1) / 2
    ticks = [(tick, num(tick)) for tick in np.linspace(low, high, 5).tolist()]
    return Axis(coordinate.label, low - half_a_cell, high + half_a_cell, ticks=ticks)


def _unless_ended(states: StateMap, cells: Array) -> Floats:
    """The agent never acts in a state that ends the episode, so what it makes of one is noise."""
    ended = np.array(states.endings, bool) if states.endings else False
    return np.where(ended, np.nan, cells)


def _habit(states: StateMap, reading: Reading) -> str:
    share = habit_share(states, reading)
    if math.isnan(share):
        return "The policy's numbers are no longer finite."
    return states.habit.sentence.format(percent(share))


def _policy_cells(states: StateMap, reading: Reading, settings: TrainSettings) -> dict[str, Any]:
    leaning = states.leaning
    if not leaning:
        names = [f"p({action})" for action in TASKS[settings.env].actions]
        arrows = dict(zip(names, _unless_ended(states, reading.probabilities), strict=True))
        key = [(probability, percent(probability)) for probability in (1, 0.5, 0.25)]
        return {"title": "Policy: probability of each aim", "arrows": arrows, "key": key}
    middle = (leaning.low + leaning.high) / 2
    return {
        "title": f"Policy: {leaning.name}",
        "cells": reading.leanings,
        "range": [leaning.low, leaning.high],
        "ticks": [num(tick) for tick in (leaning.low, middle, leaning.high)],
        "signs": leaning.signs,
    }


def _value_cells(states: StateMap, values: Floats, update: int) -> dict[str, Any]:
    finite = values[np.isfinite(values)].tolist()
    if not finite:
        return {"title": VALUE, "says": "The critic's numbers are no longer finite."}
    low, high = min(finite), max(finite)
    least, most = told_apart(low, high)
    extremes = [f"{least} in the place that it rates worst", f"{most} in the best"]
    expected = [f"{num(values[cell])} {where}" for where, cell in states.landmarks.items()]
    says = f"The critic expects {', and '.join(expected or extremes)}."
    return {
        "title": VALUE,
        "says": says
        if update
        else "The critic has learned nothing yet, so its values are arbitrary.",
        "cells": values,
        "range": [low, high],
        "ticks": [least, most],
        "texts": [num(value) for value in values] if states.shape == "board" else None,
    }
