"""Run a user's PPO loss on a batch, and get its value and its gradient."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from array_api_compat import is_torch_array

from viz_core.algorithms.clip_mistakes import Batch
from viz_core.algorithms.inputs import Floats
from viz_core.checker.functions.binding import LISTS, NUMPY, TORCH, Binding, converted
from viz_core.checker.functions.loss import names

NUMBERS = "plain numbers, one sample at a time"
KINDS = (NUMPY, LISTS, NUMBERS, TORCH)
"""Torch is last, since code that merely tolerates tensors would seem to lose their gradient."""

Place = tuple[str | int, ...]
"""The keys and positions that lead to one of several results."""


class Crash(Exception):
    """The user's function raised an error."""

    def __init__(self, text: str, samples: int | None = None) -> None:
        super().__init__(text)
        self.samples = samples


@dataclass(frozen=True)
class Call:
    """One way to call the function, and the place of the loss in what it returns."""

    binding: Binding
    kind: str = NUMPY
    columns: frozenset[str] = frozenset()
    """The roles that are passed with shape (N, 1). The others have shape (N,)."""
    probs_are_logs: bool = False
    zeroed: tuple[str, ...] = ()
    """Weights of other terms, which are set to 0."""
    old_has_graph: bool = False
    place: Place = ()

    def results(self, batch: Batch) -> dict[Place, Any]:
        """Every number or array that the function returns."""
        if self.kind == TORCH:
            return self._run(batch, converted(batch.ratio, TORCH).requires_grad_())
        if self.kind != NUMBERS:
            return self._run(batch, batch.ratio)
        samples = zip(batch.ratio, batch.advantage, batch.old_log_prob, strict=True)
        each = [self._run(Batch(r, a, batch.epsilon, old), r) for r, a, old in samples]
        return {place: [results.get(place) for results in each] for place in each[0]}

    def values(self, batch: Batch) -> Floats:
        return as_floats(self.results(batch).get(self.place, np.nan))

    def gradient(self, batch: Batch) -> Floats:
        """Of the mean of the values, with respect to each sample's ratio."""
        if self.kind == TORCH:
            return self._by_autograd(batch)
        steps = batch.ratio * batch.epsilon / 50  # too short to reach a corner from a probe
        rises = [
            self.values(batch._replace(ratio=batch.ratio + step)).mean()
            - self.values(batch._replace(ratio=batch.ratio - step)).mean()
            for step in np.diag(steps)
        ]
        return np.array(rises) / (2 * steps)

    def _by_autograd(self, batch: Batch) -> Floats:
        import torch

        ratio = converted(batch.ratio, TORCH).requires_grad_()
        with torch.enable_grad():
            result = self._run(batch, ratio).get(self.place)
            if ratio.grad is not None:  # it has called backward() itself
                return as_floats(ratio.grad)
            if isinstance(result, list) and all(map(is_torch_array, result)):
                result = torch.stack(result)
            if not (isinstance(result, torch.Tensor) and result.requires_grad):
                return np.zeros_like(batch.ratio)
            try:
                (gradient,) = torch.autograd.grad(result.mean(), ratio, materialize_grads=True)
            except RuntimeError as error:
                raise Crash(f"backward() fails on your function's result: {error}") from None
        return as_floats(gradient)

    def _run(self, batch: Batch, ratio: Any) -> dict[Place, Any]:
        arguments = {role: self._passed(role, a) for role, a in self._arrays(batch, ratio).items()}
        arguments |= dict.fromkeys(names.EPSILONS, batch.epsilon)
        arguments |= dict.fromkeys([*self.zeroed, *names.WEIGHTS], 0.0)
        roles = self.binding.names | {name: name for name in self.zeroed}
        try:
            result = replace(self.binding, names=roles).call(arguments)
        except Exception as error:
            raise Crash(self.binding.crash(error, arguments), np.size(batch.ratio)) from None
        return dict(_numbers_in(result, np.size(batch.ratio)))

    def _arrays(self, batch: Batch, ratio: Any) -> dict[str, Any]:
        """All follow from the ratio, so that the gradient comes back to it by any of them."""
        old = batch.old_log_prob
        advantage = batch.advantage
        old_prob = np.exp(old)
        if self.kind == TORCH:
            old, advantage, old_prob = (converted(x, TORCH) for x in (old, advantage, old_prob))
        log_ratio = ratio.log() if self.kind == TORCH else np.log(ratio)
        new = old + log_ratio
        prob = old_prob * ratio
        if self.old_has_graph:
            # The same numbers, but they now move with the new ones, as if from the same network.
            moving = log_ratio - log_ratio.detach()
            old = old + moving
            old_prob = old_prob * moving.exp()
        arrays = {
            names.LOG_PROB: new,
            names.OLD_LOG_PROB: old,
            names.PROB: new if self.probs_are_logs else prob,
            names.OLD_PROB: old if self.probs_are_logs else old_prob,
            names.NEG_LOG_PROB: -new,
            names.OLD_NEG_LOG_PROB: -old,
            names.RATIO: ratio,
            names.LOG_RATIO: log_ratio,
            names.ADVANTAGE: advantage,
        }
        stand_ins = dict.fromkeys(names.CRITIC, np.zeros_like(batch.ratio))
        stand_ins[names.ENTROPY] = np.zeros(())  # It may be meant as a number or as an array.
        stand_ins[names.MASK] = np.ones_like(batch.ratio, bool)
        for role in stand_ins.keys() & self.binding.names:
            arrays[role] = converted(stand_ins[role], TORCH if self.kind == TORCH else NUMPY)
        return {role: array for role, array in arrays.items() if role in self.binding.names}

    def _passed(self, role: str, array: Any) -> Any:
        """A fresh copy, which the function may change."""
        if self.kind == NUMBERS:
            return float(array)
        shaped = array[:, None] if role in self.columns else array
        return shaped.clone() if self.kind == TORCH else converted(shaped, self.kind)


def as_floats(value: Any) -> Floats:
    if isinstance(value, list):
        return np.array([as_floats(item) for item in value])
    return np.array(value.tolist() if is_torch_array(value) else value, float)


def _numbers_in(result: Any, samples: int, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Open tuples, dictionaries and the like. A list with an item for each sample is one array."""
    if hasattr(result, "_asdict"):
        result = result._asdict()
    elif dataclasses.is_dataclass(result):
        result = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    if isinstance(result, list) and len(result) == samples and all(map(_is_numeric, result)):
        yield place, result
    elif isinstance(result, Mapping | tuple | list):
        for key, item in result.items() if isinstance(result, Mapping) else enumerate(result):
            yield from _numbers_in(item, samples, (*place, key))
    elif _is_numeric(result):
        yield place, result


def _is_numeric(value: Any) -> bool:
    if is_torch_array(value):
        return bool(value.is_floating_point() and value.numel())
    if hasattr(value, "__array__"):
        return np.asarray(value).dtype.kind in "fi" and np.size(value) > 0
    return isinstance(value, Real)
