"""Everything that decides a run. The same plan gives the same run on one machine."""

from collections import Counter
from collections.abc import Collection
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, create_model, model_validator

from viz_core.errors import Refusal
from viz_core.ppo.hyperparameters import BUILT_IN, Hyperparameters
from viz_core.settings import text, toggle
from viz_core.tasks import TASKS, Goal

_OPTIONS = tuple(dict.fromkeys(task.options for task in TASKS.values() if task.options.fields()))
_NAMES = Counter(
    [*Hyperparameters.fields(), *(name for kind in _OPTIONS for name in kind.fields())]
)
if taken := [name for name, count in _NAMES.items() if count > 1]:
    raise TypeError(f"A task's option needs a name that no other setting has: {', '.join(taken)}")
TaskOptions: Any = create_model("TaskOptions", __base__=_OPTIONS)
"""Every task's own settings, such as the car's track."""
STRUCTURE = ("env", *TaskOptions.fields(), *BUILT_IN)
"""Settings that are built into a learner or its environments, so a branch cannot change them."""


class TrainSettings(TaskOptions, Hyperparameters):
    """The hyperparameters and the task. A listed task's own defaults replace the general ones."""

    env: str = text("CartPole-v1", 100, "A Gymnasium environment id.")
    until_solved: bool = toggle(True, "Stop when solved")

    @model_validator(mode="before")
    @classmethod
    def _task_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        task = TASKS.get(str(given.get("env", "CartPole-v1")))
        named = {str(name).rstrip("_"): value for name, value in given.items()}
        return {**(task.defaults if task else {}), **named}

    def changes(self) -> dict[str, Any]:
        """The settings that differ from the task's defaults."""
        usual = TrainSettings(env=self.env).model_dump()
        return {name: value for name, value in self.model_dump().items() if value != usual[name]}

    def in_vain(self, given: Collection[str]) -> str:
        """A sentence about any of the given settings that this objective makes no use of."""
        names = [name for name in self.unused if {name, f"{name}_"} & set(given)]
        return f"REINFORCE makes no use of {', '.join(names)}." if names else ""


class Plan(BaseModel):
    """A run's settings. A branch first repeats its parent: `earlier` has (settings, updates)."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    settings: TrainSettings
    earlier: tuple[tuple[TrainSettings, int], ...] = ()
    goal: Goal | None = None
    """Set unless it is a listed task's own, since the environment may not be at hand later."""

    @property
    def fork(self) -> int:
        """How many updates it shares with its parent."""
        return self.earlier[-1][1] if self.earlier else 0

    def at(self, updates: int) -> TrainSettings:
        """The settings of the update that follows so many finished ones."""
        stages = (settings for settings, until in self.earlier if updates < until)
        return next(stages, self.settings)

    def built_in(self, settings: TrainSettings) -> list[str]:
        """The names of those settings that differ, and that a branch cannot change."""
        return [name for name in STRUCTURE if settings.value(name) != self.settings.value(name)]

    def branch(self, update: int, settings: TrainSettings) -> Self:
        if fixed := self.built_in(settings):
            raise Refusal(f"A branch cannot change {', '.join(fixed)}: start a new run instead.")
        shared = tuple(stage for stage in self.earlier if stage[1] < update)
        earlier = (*shared, (self.at(update - 1), update))
        return type(self)(settings=settings, earlier=earlier, goal=self.goal)
