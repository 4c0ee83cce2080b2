"""A run as one file: an NPZ archive of a JSON header, the curves and the weights. No pickle."""

import csv
import io
import json
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from viz_core.archives import Arrays, damaged, decoding
from viz_core.errors import Refusal
from viz_core.ppo.layouts import layout_of
from viz_core.ppo.policy import Policy, network_for
from viz_core.ppo.record import Record
from viz_core.ppo.scaling import RunningMeanStd
from viz_core.ppo.spaces import ACTION_KINDS, Spaces
from viz_core.runs.environments import goal
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan
from viz_core.runs.writing import write_whole
from viz_core.tasks import TASKS, Goal

VERSION = 4
KIND = "a Rollout Lens run"
LARGEST_FILE = 200_000_000
UNSTATED_GOALS = {"Acrobot-v1": Goal(-100, 20), "FrozenLake-v1": Goal(0.7, 100)}
"""What a file that states no goal was trained to, where the task now has another."""


class Header(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal["rollout-lens-run"]
    version: int = Field(ge=1, le=VERSION)
    plan: Plan
    spaces: Spaces
    """Without the bounds of continuous actions: JSON has no infinity, so they travel as an array."""
    seconds: float = Field(ge=0)
    problem: str = Field(max_length=1000)


def to_bytes(run: Run) -> bytes:
    policy = run.trained_policy()
    spaces = asdict(policy.spaces)
    bounds = np.array([spaces.pop("low") or [], spaces.pop("high") or []], float)
    plan = run.plan.model_dump() | {"goal": run.goal}
    header = {"format": "rollout-lens-run", "version": VERSION, "plan": plan}
    header |= {"spaces": spaces, "seconds": run.seconds, "problem": run.problem}
    arrays: dict[str, Any] = {
        "header": json.dumps(header),
        "weights": policy.weights,
        "bounds": bounds,
    }
    arrays |= {f"curves/{name}": curve for name, curve in run.curves.items()}
    for name, scale in (("input", policy.input_scale), ("value", policy.value_scale)):
        arrays[f"{name}_scale/mean"] = scale.mean
        arrays[f"{name}_scale/variance"] = scale.variance
        arrays[f"{name}_scale/seen"] = scale.count
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()


def from_bytes(data: bytes, most: int = LARGEST_FILE) -> Run:
    arrays = Arrays(data, most, KIND)
    header = _header(arrays)
    spaces = _spaces(header.spaces, arrays)
    network = network_for(spaces, header.plan.settings)
    weights = _numbers(arrays, "weights", (network.size,))
    input_scale = _scale(arrays, "input_scale", (spaces.inputs,))
    policy = Policy(spaces, network, weights, input_scale, _scale(arrays, "value_scale"))
    length = (arrays["curves/update"].size,)
    curves = [
        _numbers(arrays, f"curves/{name}", length, finite=name in ("update", "steps", "episodes"))
        for name in Record._fields
    ]
    history = np.column_stack(curves).astype(float)
    return Run(_with_its_goal(header.plan), history, policy, header.seconds, header.problem)


def _with_its_goal(plan: Plan) -> Plan:
    """A run keeps the goal that it was trained to. A plan leaves out a listed task's own."""
    env = plan.settings.env
    trained_to = plan.goal or UNSTATED_GOALS.get(env)
    is_usual = env in TASKS and trained_to == goal(env)
    return plan.model_copy(update={"goal": None if is_usual else trained_to})


def _header(arrays: Arrays) -> Header:
    with decoding(KIND):
        fields = json.loads(str(arrays["header"]))
        version = int(fields["version"])
    if version > VERSION:
        raise Refusal(f"This run is in format {version}, which needs a newer Rollout Lens.")
    with decoding(KIND):
        if version == 1:
            fields["spaces"] = _format_1_spaces(fields["spaces"], arrays["bounds"].size > 0)
        return Header.model_validate(fields)


def _format_1_spaces(sizes: dict[str, Any], continuous: bool) -> dict[str, Any]:
    """Format 1 knew only Discrete and 1-D Box spaces, with int64 and float32 actions."""

    def layout(size: int, first: int | None) -> dict[str, Any]:
        if first is None:
            return {"kind": "Box", "shape": [size]}
        return {"kind": "Discrete", "counts": [size], "starts": [first]}

    return {
        "observation": layout(sizes["inputs"], sizes["first_state"]),
        "action": layout(sizes["actions"], None if continuous else sizes["first_action"]),
        "action_dtype": "float32" if continuous else "int64",
    }


def _spaces(described: Spaces, arrays: Arrays) -> Spaces:
    with decoding(KIND):  # Gymnasium and NumPy say whether these are spaces and a dtype at all
        described.observation.space()
        action = described.action.space()
        numeric = np.dtype(described.action_dtype).kind in "biuf"
    if (
        not numeric
        or described.action.kind not in ACTION_KINDS
        or layout_of(action) != described.action
    ):
        raise damaged(KIND, "its actions are of no known kind")
    if described.action.kind != "Box":
        return replace(described, low=None, high=None)
    low, high = _numbers(arrays, "bounds", (2, described.actions), finite=False).tolist()
    return replace(described, low=tuple(low), high=tuple(high))


def _numbers(arrays: Arrays, name: str, *shapes: tuple[int, ...], finite: bool = True) -> Any:
    array = arrays[name]
    if array.dtype.kind not in "fi" or array.shape not in shapes:
        raise damaged(KIND, f"{name} has the wrong shape or type")
    if finite and not np.isfinite(array).all():
        raise damaged(KIND, f"{name} is not finite")
    return array


def _scale(arrays: Arrays, name: str, *shapes: tuple[int, ...]) -> RunningMeanStd:
    mean = _numbers(arrays, f"{name}/mean", (), *shapes)
    variance = _numbers(arrays, f"{name}/variance", (), *shapes)
    count = int(_numbers(arrays, f"{name}/seen", ()))
    return RunningMeanStd(mean, np.abs(variance), abs(count))


def load_run(path: str | PathLike[str]) -> Run:
    """Open a saved run. Its `act(observations)` gives greedy actions, without torch."""
    try:
        if Path(path).stat().st_size > LARGEST_FILE:
            raise Refusal(f"path {str(path)!r} is larger than {LARGEST_FILE // 10**6} MB")
        return from_bytes(Path(path).read_bytes())
    except OSError as error:
        raise Refusal(f"path {str(path)!r} cannot be read: {error.strerror}") from None


def save_run(run: Run, path: str | PathLike[str]) -> None:
    """An earlier file of that name is replaced only once the new one is whole."""
    if not run.updates:
        raise Refusal("This run stopped before its first update, so there is nothing to save.")
    write_whole(path, to_bytes(run))


def curves_csv(run: Run) -> str:
    text = io.StringIO()
    rows = (["" if np.isnan(value) else f"{value:.10g}" for value in row] for row in run.history)
    csv.writer(text, lineterminator="\n").writerows([Record._fields, *rows])
    return text.getvalue()
