"""Call a GAE function under one reading of its parameters."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms.gae import Rollout
from viz_core.checker.functions.binding import Binding, changed, described, signature_of
from viz_core.checker.functions.gae.claims import Claims
from viz_core.checker.functions.gae.conventions import Convention
from viz_core.checker.functions.gae.packing import Packing
from viz_core.checker.functions.gae.results import Results, arrays_in
from viz_core.checker.functions.gae.rollouts import random_rollout
from viz_core.checker.probe import GAMMA, LAMBDA

__tracebackhide__ = True


class Probe(NamedTuple):
    """The size and the settings of a random rollout."""

    steps: int
    envs: int
    gamma: float
    lambda_: float
    endings: float = 0.2
    whole_rewards: bool = True


# No sum or product of these settings equals another, so each weight has one explanation.
GLANCE = Probe(20, 6, 0.93, 0.78)
FRACTIONS = GLANCE._replace(whole_rewards=False)
PROBES = [
    GLANCE._replace(envs=42),
    Probe(90, 3, 0.985, 0.96, endings=0.015, whole_rewards=False),
]
ENDS = {
    "lambda": [GLANCE._replace(envs=1, lambda_=end) for end in (0.0, 1.0)],
    "gamma": [GLANCE._replace(envs=1, gamma=end) for end in (0.0, 1.0)],
}


class Unusable(Exception):
    """The function raised the error that is this one's cause, or gave nothing of the right shape.

    Hundreds of tries may fail, so one is put into words only if it is shown.
    """

    def __init__(self, reading: "Reading", words: Callable[..., str]) -> None:
        super().__init__()
        self.reading = reading
        self.words = words

    def __str__(self) -> str:
        return self.words()


@dataclass(frozen=True)
class Reading:
    binding: Binding
    claims: Claims
    convention: Convention
    packing: Packing
    normalises: bool = False
    """What is passed for a parameter such as `normalize`."""

    @property
    def other_branch(self) -> "Reading | None":
        return replace(self, normalises=True) if "normalise" in self.binding.names else None

    def run(self, probe: Probe) -> "Run":
        """One call for a batch; otherwise one for each environment."""
        steps = self.claims.sizes.get("steps", probe.steps)
        envs = min(probe.envs, max(3, probe.envs * probe.steps // steps))
        width = self.claims.sizes.get("envs", envs) if self.packing.layout.is_batch else 1
        starts = range(0, envs, width)
        rollout = self.convention.suited(
            random_rollout(steps, width * len(starts), probe.endings, probe.whole_rewards)
        )
        settings = {"gamma": probe.gamma, "lambda": probe.lambda_}
        if self._takes_settings_unnamed():
            # A wrapper such as `lambda *arguments: ...` may have the documented probe's settings.
            settings = {"gamma": GAMMA, "lambda": LAMBDA}
        return self.run_on(rollout, settings, width)

    def _takes_settings_unnamed(self) -> bool:
        binding = self.binding
        return not (
            binding.signature or binding.names["gamma"] in signature_of(binding.function).parameters
        )

    def run_on(self, rollout: Rollout, settings: Mapping[str, float], width: int) -> "Run":
        starts = range(0, rollout.rewards.shape[1], width)
        parts = (rollout.at(slice(None), slice(start, start + width)) for start in starts)
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            results, changes = zip(*(self._call(part, settings) for part in parts), strict=True)
        if any(each.keys() != results[0].keys() for each in results):
            raise Unusable(self, lambda: "It does not hand back the same things from every call.")
        joined = {key: np.hstack([each[key] for each in results]) for key in results[0]}
        passed = {role: value for role, value in settings.items() if role in self.binding.names}
        known = self.claims.settings | passed
        return Run(self, rollout, known, width, joined, next(filter(None, changes), None))

    def _call(self, rollout: Rollout, settings: Mapping[str, float]) -> tuple[Results, str | None]:
        steps, envs = rollout.rewards.shape
        others = {**settings, "steps": steps, "envs": envs, "device": "cpu"}
        others["normalise"] = self.normalises

        def fresh() -> dict[str, Any]:
            return self.packing.arguments(rollout, self.convention) | others

        used = fresh()
        try:
            result = self.binding.call(used)
            results = arrays_in(result, lambda array: self.packing.time_first(array, steps, envs))
        except Exception as error:
            raise Unusable(self, lambda it=error: self.binding.crash(it, fresh())) from error
        if not results:
            raise Unusable(
                self,
                lambda: (
                    f"It handed back {_outline(result)}, where one number for each step would have "
                    f"shape {self.packing.layout.shape(steps, envs)}\n"
                    f"  given {self.binding.passed(fresh())}"
                ),
            )
        return results, changed(used, fresh())

    def __str__(self) -> str:
        name = self.binding.names.get("normalise")
        branch = f"; {name} is {self.normalises}" if name else ""
        return f"It was called with {self.packing}, where {self.convention}{branch}."


@dataclass(frozen=True)
class Run:
    reading: Reading
    rollout: Rollout
    settings: dict[str, float]
    """Gamma and lambda, where they were passed or the code names them."""
    width: int
    """The number of environments in each call."""
    results: Results
    changed: str | None
    """What it did to an argument, if it changed one."""

    @property
    def is_finite(self) -> bool:
        return all(np.isfinite(array).all() for array in self.results.values())

    def has_numbers_of(self, other: "Run") -> bool:
        return self.results.keys() == other.results.keys() and all(
            array.shape == other.results[key].shape
            and np.allclose(array, other.results[key], atol=1e-4, equal_nan=True)
            for key, array in self.results.items()
        )


def _outline(result: Any) -> str:
    if isinstance(result, tuple) and 0 < len(result) <= 4:
        return " and ".join(map(described, result))
    return described(result)
