"""Everything that decides a run. The same plan gives the same run on one machine."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from viz_core.envs.tracks import CORNERS
from viz_core.errors import Refusal
from viz_core.settings import Settings, choice, number, seed, slider, text, toggle
from viz_core.tasks import TASKS, Goal

OBJECTIVES = {"clip": "Clip", "penalty": "KL penalty", "unclipped": "Unclipped", "a2c": "A2C"}
STRUCTURE = (
    *("env", "seed", "envs", "track", "see_speed"),
    *("network", "width", "depth", "activation", "scale_inputs"),
)
"""Settings that are built into a learner, so a branch cannot change them."""
LARGEST_BATCH = 2**18
LONGEST_HORIZON = 1024


class TrainSettings(Settings):
    """The defaults here suit an unknown task; those of a listed task replace them."""

    env: str = text("CartPole-v1", 100, "A Gymnasium environment id.")
    seed: int = seed()
    objective: str = choice(
        "clip", "Objective", OBJECTIVES, "A2C uses log π · A and one pass over each batch."
    )
    learning_rate: float = number(0.001, "Learning rate", 1e-6, 10, 0.001, "Adam's step size.")
    gamma: float = slider(0.99, "Discount γ", 0, 1, 0.01, "How much later rewards count.")
    lambda_: float = slider(0.95, "Trace λ", 0, 1, 0.01, "How far back a TD error reaches.")
    epsilon: float = slider(0.2, "Clip ε", 0.01, 1, 0.01, "The ratio's band is 1 ± ε.")
    epochs: int = slider(8, "Epochs", 1, 60, help="Passes over each batch.")
    minibatch: int = number(
        1024, "Minibatch size", 1, LARGEST_BATCH, 64, "The most samples in one gradient step."
    )
    c1: float = number(0.5, "Critic weight c₁", 0, 10, 0.1, "Weight of the value loss.")
    c2: float = number(0.0, "Entropy weight c₂", 0, 1, 0.005, "Weight of the entropy bonus.")
    kl_target: float = number(0.01, "KL target", 1e-4, 1, 0.005, "What the KL penalty aims for.")
    normalise: bool = toggle(True, "Normalise advantages", "Mean 0 and spread 1 in each batch.")
    max_grad_norm: float = number(
        0.5, "Gradient clipping", 0, 100, 0.1, "The largest gradient norm; 0 turns it off."
    )
    time_limit: str = choice(
        "bootstrap",
        "At a time limit",
        {"bootstrap": "Bootstrap", "terminal": "Treat as terminal"},
        "Treating a time limit as terminal is a classic mistake.",
    )
    network: str = choice(
        "separate",
        "Actor and critic",
        {"separate": "Separate", "shared": "Shared"},
        "Two networks, or one with two heads.",
    )
    width: int = number(64, "Width", 1, 512, 8, "Units in each hidden layer.")
    depth: int = number(2, "Hidden layers", 1, 4, help="Hidden layers in each network.")
    activation: str = choice("relu", "Activation", {"relu": "ReLU", "tanh": "tanh"})
    scale_inputs: bool = toggle(True, "Scale observations", "By their running mean and spread.")
    envs: int = number(16, "Environments", 1, 256, help="Copies of the task, stepped together.")
    horizon: int = number(
        128, "Steps per batch", 2, LONGEST_HORIZON, 8, "Steps in each copy per update."
    )
    steps: int = number(500_000, "Step budget", 1, 10**9, 10_000, "Training stops after this.")
    track: str = choice(
        "bean", "Track", {name: name.capitalize() for name in CORNERS}, "For the car."
    )
    see_speed: bool = toggle(True, "The car sees its speed")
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


class Plan(BaseModel):
    """A run's settings. A branch first repeats its parent: `earlier` has (settings, updates)."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    settings: TrainSettings
    earlier: tuple[tuple[TrainSettings, int], ...] = ()
    goal: Goal | None = None
    """For a task that is not listed: kept here, since its environment may not be at hand later."""

    @property
    def fork(self) -> int:
        """How many updates it shares with its parent."""
        return self.earlier[-1][1] if self.earlier else 0

    def at(self, done: int) -> TrainSettings:
        """The settings of the update that follows `done` finished ones."""
        return next((settings for settings, until in self.earlier if done < until), self.settings)

    def built_in(self, settings: TrainSettings) -> list[str]:
        """The names of those settings that differ, and that a branch cannot change."""
        return [name for name in STRUCTURE if settings.value(name) != self.settings.value(name)]

    def branch(self, update: int, settings: TrainSettings) -> Self:
        if fixed := self.built_in(settings):
            raise Refusal(f"A branch cannot change {', '.join(fixed)}: start a new run instead.")
        shared = tuple(stage for stage in self.earlier if stage[1] < update)
        earlier = (*shared, (self.at(update - 1), update))
        return type(self)(settings=settings, earlier=earlier, goal=self.goal)
