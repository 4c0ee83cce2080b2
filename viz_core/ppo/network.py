"""The actor and the critic, written once: torch differentiates them, NumPy acts with them.

Samples are columns, so a layer is `W @ x + b`. With few actions that is also the faster layout.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from array_api_compat import array_namespace

from viz_core.algorithms.inputs import Array, Floats

Parameters = dict[str, Array]


@dataclass(frozen=True)
class Network:
    inputs: int
    actions: int
    continuous: bool
    width: int
    depth: int
    shared: bool
    activation: str
    choices: tuple[int, ...] = ()
    """For discrete actions: how many of the logits belong to each independent choice."""

    def actor(self, parameters: Parameters, x: Array) -> Array:
        """A logit, or the mean of a Gaussian, for each action."""
        return layer(parameters, "actor.head", self.features(parameters, "actor", x))

    def forward(self, parameters: Parameters, x: Array) -> tuple[Array, Array]:
        """The actor's output and the critic's value."""
        features = self.features(parameters, "actor", x)
        output = layer(parameters, "actor.head", features)
        if not self.shared:
            features = self.features(parameters, "critic", x)
        return output, layer(parameters, "critic.head", features)[0]

    def features(self, parameters: Parameters, owner: str, x: Array) -> Array:
        for index in range(self.depth):
            x = activate(layer(parameters, f"{owner}.{index}", x), self.activation)
        return x

    @cached_property
    def shapes(self) -> dict[str, tuple[int, int]]:
        layers = {"actor.head": (self.actions, self.width), "critic.head": (1, self.width)}
        for owner in ("actor",) if self.shared else ("actor", "critic"):
            for index in range(self.depth):
                layers[f"{owner}.{index}"] = (self.width, self.width if index else self.inputs)
        shapes = {"log_std": (self.actions, 1)} if self.continuous else {}
        for name, (rows, columns) in layers.items():
            shapes |= {f"{name}.weight": (rows, columns), f"{name}.bias": (rows, 1)}
        return shapes

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    def unpack(self, weights: Floats) -> Parameters:
        """Named views into the one flat vector that holds every weight."""
        parameters = {}
        start = 0
        for name, (rows, columns) in self.shapes.items():
            parameters[name] = weights[start : start + rows * columns].reshape(rows, columns)
            start += rows * columns
        return parameters

    def initial_weights(self, rng: np.random.Generator) -> Floats:
        """Orthogonal layers, with a tiny actor head so that the first policy is near uniform."""
        weights = np.zeros(self.size, np.float32)
        gains = {"actor.head.weight": 0.01, "critic.head.weight": 1.0}
        for name, view in self.unpack(weights).items():
            if name.endswith("weight"):
                left, _, right = np.linalg.svd(rng.normal(size=view.shape), full_matrices=False)
                view[:] = gains.get(name, math.sqrt(2)) * left @ right
        return weights


def layer(parameters: Parameters, name: str, x: Array) -> Array:
    weight = parameters[f"{name}.weight"]
    bias = parameters[f"{name}.bias"]
    # torch's addmm is the same sum as one operation, and small networks pay by the operation.
    return weight @ x + bias if isinstance(x, np.ndarray) else bias.addmm(weight, x)


def activate(x: Array, activation: str) -> Array:
    if isinstance(x, np.ndarray):
        return np.maximum(x, 0) if activation == "relu" else np.tanh(x)
    return x.relu() if activation == "relu" else x.tanh()


def split(logits: Array, choices: tuple[int, ...]) -> list[Array]:
    """Each choice's own logits."""
    return [logits[start:end] for start, end in pairwise(accumulate(choices, initial=0))]


def log_softmax(logits: Array, choices: tuple[int, ...] = ()) -> Array:
    if len(choices) > 1:
        parts = [log_softmax(part) for part in split(logits, choices)]
        return array_namespace(logits).concat(parts)
    if isinstance(logits, np.ndarray):
        return logits - np.logaddexp.reduce(logits, axis=0)
    return logits.log_softmax(0)


def log_probability(
    parameters: Parameters, output: Array, actions: Array, choices: tuple[int, ...] = ()
) -> Array:
    """log π(a | s). Discrete actions come as one-hot columns; continuous ones raw, unclipped."""
    if "log_std" not in parameters:
        return (log_softmax(output, choices) * actions).sum(0)
    log_std = parameters["log_std"]
    distance = (actions - output) * array_namespace(output).exp(-log_std)
    return (-0.5 * distance * distance - (log_std + 0.5 * math.log(2 * math.pi))).sum(0)


def entropy(parameters: Parameters, output: Array, choices: tuple[int, ...] = ()) -> Array:
    """The policy's entropy, averaged over the samples."""
    if "log_std" in parameters:
        return (parameters["log_std"] + 0.5 * math.log(2 * math.pi * math.e)).sum()
    log_p = log_softmax(output, choices)
    return -(array_namespace(output).exp(log_p) * log_p).sum(0).mean()
