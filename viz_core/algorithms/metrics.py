"""Episode metrics: observers that are shown steps and give a result."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import mul
from typing import Any, NamedTuple, Protocol

import numpy as np

from viz_core.algorithms import inputs
from viz_core.errors import Refusal

ListsByEnv = dict[int, list[float]]


class Metric(Protocol):
    """The driver and the learner show a metric whole episodes, one step at a time."""

    def reset(self) -> None: ...

    def observe(
        self, reward: float, terminated: bool, truncated: bool, discount: float = 1.0
    ) -> None: ...

    def result(self) -> float | None: ...


class Score(NamedTuple):
    shifted: list[float]
    weights: list[float]
    terms: list[float]
    total: float


def score(rewards: Sequence[float], discounts: Sequence[float]) -> Score:
    """One episode's discounted return. A step's discount applies to what follows that step."""
    shifted = [1.0, *discounts[:-1]]
    weights = list(accumulate(shifted, mul))  # running product
    terms = [w * r for w, r in zip(weights, rewards, strict=True)]
    total = math.fsum(terms)
    return Score(shifted, weights, terms, total)


class DiscountedReturns:
    """Collects rewards and discounts, one list per environment, and scores each episode."""

    _shape: tuple[int, ...] | None = None
    """The shape of the last reward that was checked."""

    def __init__(self, gamma: float = 1.0) -> None:
        self.gamma = inputs.number("gamma", gamma, 0, 1)
        self.reset()

    def reset(self) -> None:
        self.rewards: ListsByEnv = defaultdict(list)
        self.discounts: ListsByEnv = defaultdict(list)

    def observe(self, reward: Any, terminated: Any, truncated: Any, discount: Any = 1.0) -> None:
        """Take one step: single numbers, or arrays with an entry for each environment."""
        floats = type(reward) is type(discount) is float
        bools = type(terminated) is type(truncated) is bool
        single = floats and bools and self._shape == ()
        if single and math.isfinite(reward) and 0 <= discount <= 1:
            self.collect(0, reward, discount, terminated or truncated)
            return
        for env, step in enumerate(self._checked(reward, terminated, truncated, discount)):
            self.collect(env, *step)

    def collect(self, env: int, reward: float, discount: float, ended: bool) -> None:
        self.rewards[env].append(reward)
        self.discounts[env].append(self.gamma * discount)
        if ended:
            rewards = self.rewards.pop(env)
            discounts = self.discounts.pop(env)
            self.record(score(rewards, discounts).total)

    def record(self, total: float) -> None:
        raise NotImplementedError

    def _checked(
        self, reward: Any, terminated: Any, truncated: Any, discount: Any
    ) -> Iterable[tuple[float, float, bool]]:
        reward = inputs.numbers("reward", reward)
        discount = inputs.numbers("discount", discount)
        terminated = inputs.flags("terminated", terminated)
        truncated = inputs.flags("truncated", truncated)
        inputs.refuse("discount", discount, (discount < 0) | (discount > 1), "between 0 and 1")
        named = {"terminated": terminated, "truncated": truncated, "discount": discount}
        for name, array in named.items():
            if array.ndim:
                inputs.same_shape(name, array, "reward", reward)
        if self.rewards and self._shape != reward.shape:
            raise Refusal(
                f"reward has shape {reward.shape}, but the episodes under way have {self._shape}"
            )
        self._shape = reward.shape
        columns = np.broadcast_arrays(reward, discount, terminated | truncated)
        return zip(*(column.ravel().tolist() for column in columns), strict=True)


class MaxDiscountedReturn(DiscountedReturns):
    """The best discounted return of any finished episode; None until one has finished."""

    def reset(self) -> None:
        super().reset()
        self.best: float | None = None

    def record(self, total: float) -> None:
        if self.best is None or total > self.best:
            self.best = total

    def result(self) -> float | None:
        return self.best


class MeanReturn(DiscountedReturns):
    """The mean discounted return of the last `window` episodes, or of all of them."""

    def __init__(self, gamma: float = 1.0, window: int | None = None) -> None:
        self.window = None if window is None else inputs.whole("window", window, 1)
        super().__init__(gamma)

    def reset(self) -> None:
        super().reset()
        self.totals: deque[float] = deque(maxlen=self.window)

    def record(self, total: float) -> None:
        self.totals.append(total)

    def result(self) -> float | None:
        return math.fsum(self.totals) / len(self.totals) if self.totals else None
