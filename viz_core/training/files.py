"""A run as one file: an NPZ archive of a JSON header, the curves and the weights. No pickle."""

import csv
import io
import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from viz_core.archives import Arrays, decoding
from viz_core.errors import Refusal
from viz_core.training.policy import Policy, Scale, Spaces, network_for
from viz_core.training.record import Record
from viz_core.training.run import Run
from viz_core.training.settings import Plan

VERSION = 1
KIND = "a Rollout Lens run"
LARGEST_FILE = 200_000_000


class Header(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal["rollout-lens-run"]
    version: Literal[1]
    plan: Plan
    spaces: Spaces
    seconds: float = Field(ge=0)
    problem: str = Field(max_length=1000)


def to_bytes(run: Run) -> bytes:
    policy = run.trained_policy()
    spaces = asdict(policy.spaces)
    # JSON has no infinity, so the bounds of continuous actions travel as arrays.
    bounds = np.array([spaces.pop("low") or [], spaces.pop("high") or []], float)
    header = {"format": "rollout-lens-run", "version": VERSION, "plan": run.plan.model_dump()}
    header |= {"spaces": spaces, "seconds": run.seconds, "problem": run.problem}
    arrays: dict[str, Any] = {
        "header": json.dumps(header),
        "weights": policy.weights,
        "bounds": bounds,
    }
    arrays |= {f"curves/{name}": curve for name, curve in run.curves.items()}
    for name, scale in (("input", policy.input_scale), ("value", policy.value_scale)):
        arrays |= {f"{name}_scale/{part}": value for part, value in scale._asdict().items()}
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()


def from_bytes(data: bytes, most: int = LARGEST_FILE) -> Run:
    arrays = Arrays(data, most, KIND)
    with decoding(KIND):
        fields = json.loads(str(arrays["header"]))
        version = int(fields["version"])
    if version > VERSION:
        raise Refusal(f"This run is in format {version}, which needs a newer Rollout Lens.")

    def numbers(name: str, *shapes: tuple[int, ...]) -> Any:
        array = arrays[name]
        if (
            array.dtype.kind not in "fi"
            or array.shape not in shapes
            or not np.isfinite(array).all()
        ):
            raise Refusal(f"{name} has the wrong shape or is not finite")
        return array

    def scale(name: str, *shapes: tuple[int, ...]) -> Scale:
        mean, variance = (numbers(f"{name}/{part}", (), *shapes) for part in ("mean", "variance"))
        return Scale(mean, np.abs(variance), int(numbers(f"{name}/seen", ())))

    with decoding(KIND):
        header, (low, high) = Header.model_validate(fields), arrays["bounds"].astype(float).tolist()
        spaces = Spaces(
            **{**asdict(header.spaces), "low": tuple(low) or None, "high": tuple(high) or None}
        )
        network = network_for(spaces, header.plan.settings)
        weights = numbers("weights", (network.size,))
        policy = Policy(
            spaces, network, weights, scale("input_scale", (spaces.inputs,)), scale("value_scale")
        )
        length = (len(arrays["curves/update"]),)
        counts = [numbers(f"curves/{name}", length) for name in Record._fields[:3]]
        rest = [
            arrays[f"curves/{name}"].astype(float).reshape(length) for name in Record._fields[3:]
        ]
        return Run(
            header.plan, np.column_stack(counts + rest), policy, header.seconds, header.problem
        )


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
    draft = Path(f"{path}.part")
    draft.write_bytes(to_bytes(run))
    draft.replace(path)


def curves_csv(run: Run) -> str:
    text = io.StringIO()
    rows = (["" if np.isnan(value) else f"{value:.10g}" for value in row] for row in run.history)
    csv.writer(text, lineterminator="\n").writerows([Record._fields, *rows])
    return text.getvalue()
