"""A policy at its task, with its action probabilities and value at each step."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from viz_core.figures.figure import Figure, Frame
from viz_core.lessons.train.maps import state_map
from viz_core.numerals import num, percent
from viz_core.ppo.network import log_softmax
from viz_core.ppo.policy import Policy
from viz_core.runs.episodes import Footage, first_policy, watch
from viz_core.runs.settings import TrainSettings
from viz_core.tasks import TASKS

GLIMPSE_SECONDS = 2.5
LONGEST_EPISODE = 600


def scenery(settings: TrainSettings) -> Any:
    task = TASKS[settings.env]
    return task.scenery(**task.options_in(settings))


def agent(policy: Policy, settings: TrainSettings, update: int, glimpse: bool = False) -> Figure:
    """Whole episodes; or, while training outruns the eye, a glimpse of a few seconds."""
    task = TASKS[settings.env]
    seconds, actions = task.seconds, task.actions
    least = round(GLIMPSE_SECONDS / seconds)
    footage = watch(
        policy, settings, settings.seed + update, least, least if glimpse else LONGEST_EPISODE
    )
    rewards, values, _, terminated, truncated = footage.rollout
    ends = np.flatnonzero(terminated | truncated)
    episodes = np.split(rewards, ends + 1)
    table = {
        "reward": rewards,
        "return": np.concatenate([e.cumsum() for e in episodes]),
    }
    if settings.has_critic:
        table["value"] = values
    frames = [Frame("This is episode 1. Each action is drawn at random from the policy.")]
    for number, end in enumerate(ends, 2):
        ending = "terminated" if terminated[end] else "hit the time limit"
        last = f"The last one {ending} with a return of {num(table['return'][end])}."
        frames.append(Frame(f"This is episode {number}. {last}"))
    states = state_map(settings)
    data = {
        "title": f"The policy after update {update}" if update else "The untrained policy",
        "brief": task.brief,
        "poses": footage.poses,
        "scenery": scenery(settings),
        "actions": actions,
        "values": [min(0, values.min()), max(0, values.max())],
        "spots": np.column_stack(states.locate(footage.poses.T)).round(1) if states else None,
        "starts": [0, *(ends + 1).tolist()],
        **_choices(policy, footage, actions, table),
    }
    return Figure(
        "agent",
        "The agent at its task, with its action probabilities and value",
        "agent",
        data,
        frames,
        order=np.searchsorted(ends, np.arange(len(rewards))),
        seconds=seconds,
        loops=True,
        world=task.world,
        take=f"{settings.env} {settings.seed} {update} {glimpse}",
    )


def _choices(
    policy: Policy, footage: Footage, names: Sequence[str], table: dict[str, Any]
) -> dict[str, Any]:
    spaces = policy.spaces
    texts = {name: list(map(num, table[name].tolist())) for name in table if name != "reward"}
    if spaces.low is None or spaces.high is None:
        shares = np.exp(log_softmax(footage.outputs))
        columns = {f"p({name})": share for name, share in zip(names, shares, strict=True)}
        texts |= {name: list(map(percent, share.tolist())) for name, share in columns.items()}
        return {"table": table | columns | {"action": footage.actions}, "texts": texts}
    actions, means = footage.actions[:, 0], footage.outputs[0]
    spreads = np.full_like(means, np.exp(policy.parameters()["log_std"][0, 0]))
    return {
        "table": table | {"action": actions, "mean": means, "σ": spreads},
        "texts": texts | {"action": list(map(num, actions.tolist()))},
        "bounds": [spaces.low[0], spaces.high[0]],
    }


def filmed(policy: Policy, settings: TrainSettings, update: int, glimpse: bool) -> bytes:
    return agent(policy, settings, update, glimpse).json


def untrained(settings: TrainSettings) -> Figure:
    return agent(first_policy(settings), settings, 0)
