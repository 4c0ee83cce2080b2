"""What a task declares, and when it counts as solved."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from gymnasium.vector import VectorEnv
from pydantic import Field, FiniteFloat

from viz_core.settings import Settings
from viz_core.tasks.state_map import StateMap


class Goal(NamedTuple):
    """Solved once the last `window` training episodes average `threshold`; never if that is None."""

    threshold: FiniteFloat | None
    window: Annotated[int, Field(ge=1, le=10_000)]

    def reached(self, episodes: Any, mean_return: Any) -> Any:
        threshold = math.inf if self.threshold is None else self.threshold
        return (episodes >= self.window) & (mean_return >= threshold)


@dataclass(frozen=True, kw_only=True)
class Task:
    env: str
    """Its Gymnasium id. The environment must survive pickling, since runs take turns on workers."""
    place: float
    """Tasks are listed in this order."""
    title: str
    brief: str = ""
    """Its goal, its reward and any twist, in a line that stands above the agent."""
    threshold: float
    window: int = 20
    """It is solved once so many training episodes in a row average the threshold."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Training settings that learn it, in place of the general ones."""
    batched: Callable[[int], VectorEnv] | None = None
    """Makes so many copies that step together, if Gymnasium would step them one by one."""
    options: type[Settings] = Settings
    """Settings of its own. Their values go to the environment's constructor."""
    actions: Sequence[str] = ()
    """The name of each action, unless they are continuous."""
    world: str
    """The module in ui/web/scenes/worlds that draws an observation."""
    seconds: float
    """How long a step lasts on screen."""
    scenery: Callable[..., Any] = lambda **options: None
    """Given the options, what the picture needs beside the observation."""
    state_map: Callable[..., StateMap] | None = None
    """Given the options, the states over which the page draws the policy and its values."""

    def options_in(self, settings: Settings) -> dict[str, Any]:
        return {name: settings.value(name) for name in self.options.fields()}
