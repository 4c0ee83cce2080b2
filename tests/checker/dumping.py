"""Rollouts as people compute and save them. Nothing here is shared with the checker."""

from types import SimpleNamespace

import numpy as np
import torch

LAYOUTS = [
    "time first",
    "batch first",
    "feature axis",
    "table",
    "end to end",
    "TorchRL",
    "Tianshou",
]
PRECISIONS = ["float64", "float32", "float16", "bfloat16", "%.6g", "%.4g", "%.4f", "%.3f"]
RESULTS = ["advantages", "normalised", "centred", "returns", "both", "normalised and returns"]
FLAGS = ["two", "done", "masks", "bad masks", "episode starts", "CleanRL", "none"]
NEXT_VALUES = ["own", "none", "one more", "last"]


def pick(rng, options):
    return options[rng.integers(len(options))]


def habits(seed):
    """One way of working. The layout and the precision go round, and the rest is drawn."""
    rng = np.random.default_rng(seed)
    layout = LAYOUTS[seed % len(LAYOUTS)]
    flags = pick(rng, FLAGS)
    next_values = pick(rng, NEXT_VALUES)
    if layout == "table":
        flags = pick(rng, ["two", "two", "done", "episode starts", "none"])
        next_values = pick(rng, ["own", "none"])
    elif layout in ("end to end", "TorchRL", "Tianshou"):
        flags = pick(rng, ["two", "done"]) if layout == "end to end" else "two"
        next_values = "own"
    return SimpleNamespace(
        rng=rng,
        layout=layout,
        precision=PRECISIONS[seed % len(PRECISIONS)],
        results=pick(rng, RESULTS),
        flags=flags,
        next_values=next_values,
        gamma=pick(rng, [0.5, 0.9, 0.97, 0.99, 0.997, 1]),
        lam=pick(rng, [0, 0.8, 0.95, 1]),
        given=rng.random() < 0.6,
    )


def held(numbers, precision):
    """As a computer holds them. What is printed was worked out in float64."""
    if precision == "bfloat16":
        bits = np.array(numbers, np.float32).view(np.uint32)
        return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32).astype(float)
    return numbers if "%" in precision else numbers.astype(precision).astype(float)


def collect(way, endings=None):
    rng = way.rng
    length = int(rng.integers(12, 80))
    width = pick(rng, [1, 2, 3, 8, min(length, 16)])
    length = width if width > 8 else length
    shape = length, width
    scale = 10.0 ** rng.integers(0, 3)
    noise = rng.normal(size=shape)
    rewards = pick(rng, [noise * scale, np.ones(shape), (noise > 1.5) * 1.0])
    values = rng.normal(3, 2, (length + 1, width)) * scale
    share = pick(rng, [0, 0.02, 0.2]) if endings is None else endings
    terminated, truncated = rng.random((2, *shape)) < share / 2
    if way.flags in ("episode starts", "CleanRL"):
        truncated[:] = False
    elif way.flags == "none":
        terminated[:-1] = truncated[:] = False
        terminated[-1] = way.next_values == "none" and rng.random() < 0.5
    finals = rng.normal(3, 2, shape) * scale
    finals[-1] = values[-1]
    next_values = np.where(terminated | truncated, finals, values[1:])
    numbers = (held(each, way.precision) for each in (rewards, values[:-1], next_values))
    return *numbers, terminated, truncated


def right_advantages(rollout, way):
    """In the precision of the arrays, with a rounding after each line."""
    rewards, values, next_values, terminated, truncated = rollout
    advantages = np.zeros_like(rewards)
    carried = np.zeros(rewards.shape[1])
    for t in reversed(range(len(rewards))):
        target = held(rewards[t] + way.gamma * next_values[t] * ~terminated[t], way.precision)
        delta = held(target - values[t], way.precision)
        going_on = ~(terminated[t] | truncated[t])
        carried = held(delta + way.gamma * way.lam * going_on * carried, way.precision)
        if way.flags == "bad masks":  # that code drops the step that meets a time limit
            carried *= terminated[t] | ~truncated[t]
        advantages[t] = carried
    return advantages


def _results(advantages, values, way):
    centred = advantages - advantages.mean()
    normalised = centred / (advantages.std(ddof=way.rng.integers(2)) + 1e-8)
    returns = advantages + values
    return {
        "advantages": {"advantages": advantages},
        "normalised": {"advantages": normalised},
        "centred": {"advantages": centred},
        "returns": {"returns": returns},
        "both": {"advantages": advantages, "returns": returns},
        "normalised and returns": {"advantages": normalised, "returns": returns},
    }[way.results]


def _flags(terminated, truncated, way):
    done = terminated | truncated
    first = np.zeros_like(done[:1])
    starts = np.vstack([first, done])
    limits = np.vstack([first, truncated & ~terminated])
    return {
        "two": {"terminated": terminated, "truncated": truncated},
        "done": {"dones": done},
        "masks": {"masks": ~starts},
        "bad masks": {"masks": ~starts, "bad_masks": ~limits},
        "episode starts": {"episode_starts": starts[:-1]},
        "CleanRL": {"dones": starts[:-1], "next_done": done[-1]},
        "none": {},
    }[way.flags]


def dumped(rollout, advantages, way):
    rewards, values, next_values, terminated, truncated = rollout
    numbers = {"rewards": rewards, "values": values} | _results(advantages, values, way)
    numbers |= {
        "own": {"next_values": next_values},
        "none": {},
        "one more": {"values": np.vstack([values, next_values[-1:]])},
        "last": {"last_values": next_values[-1]},
    }[way.next_values]
    if way.flags == "bad masks" and "returns" in numbers:
        numbers["returns"] = np.vstack([numbers["returns"], np.zeros_like(values[:1])])
    arrays = {name: _saved(array, way.precision) for name, array in numbers.items()}
    laid_out = _laid_out(arrays | _flags(terminated, truncated, way), way)
    if way.layout == "table":
        rows = zip(*(column.tolist() for column in laid_out.values()), strict=True)
        return "\n".join(",".join(map(str, row)) for row in [laid_out, *rows]).encode()
    if way.precision == "bfloat16":
        return {
            name: torch.tensor(array, dtype=torch.bfloat16, requires_grad=True)
            for name, array in laid_out.items()
        }
    return laid_out


def _saved(numbers, precision):
    if "%" in precision:
        return np.char.mod(precision, numbers).astype(float)
    return held(numbers, precision).astype("float32" if precision == "bfloat16" else precision)


def _laid_out(arrays, way):
    shape = arrays["rewards"].shape
    if way.layout == "table":
        order = pick(way.rng, "CF")
        arrays = {"env": np.indices(shape)[1]} | arrays
        return {name: array.ravel(order) for name, array in arrays.items()}
    names = {}
    if way.layout == "Tianshou":
        names = {"rewards": "rew", "values": "v_s", "next_values": "v_s_", "advantages": "adv"}
    elif way.layout == "TorchRL":
        names = {"values": "state_value", "next_values": "next_state_value"}
        names |= {"rewards": "next_reward", "returns": "value_target"}
        names |= {"terminated": "next_terminated", "truncated": "next_truncated"}
    arrange = {
        "time first": lambda array: array,
        "batch first": lambda array: array.T,
        "feature axis": lambda array: array[..., None],
        "end to end": lambda array: array.T.ravel(),
        "Tianshou": lambda array: array.T.ravel(),
        "TorchRL": lambda array: array.T[..., None],
    }[way.layout]
    return {names.get(name, name): arrange(array) for name, array in arrays.items()}
