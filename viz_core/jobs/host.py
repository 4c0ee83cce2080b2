"""What the host decides, read from `ROLLOUT_LENS_*` environment variables, and its limits."""

import math

import loky
from pydantic import Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from viz_core.errors import Refusal
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.tasks import TASKS

PREFIX = "ROLLOUT_LENS_"
LARGEST_BATCH, WIDEST, MOST_UPDATES, MOST_BRANCHES = 16_384, 256, 20_000, 50
MOST_GRADIENT_STEPS, MOST_WORK = 1500, 4e9
"""An update cannot be interrupted, so these keep it to a second or two of a worker's time."""


class Host(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    workers: PositiveInt = Field(default_factory=lambda: min(max(loky.cpu_count() - 1, 1), 4))
    cluster: str = ""
    max_steps: PositiveInt = 1_000_000
    max_runs: PositiveInt = 500
    max_runs_each: PositiveInt = 20
    max_sweep: PositiveInt = 40
    max_upload_mb: PositiveInt = 20
    max_upload_rows: PositiveInt = 200_000
    pause_after: PositiveFloat = 120
    forget_after: PositiveFloat = 1800

    def admit(self, plan: Plan) -> None:
        """Refuse what a visitor may not ask of a shared server, whatever their page offered."""
        if len(plan.earlier) > MOST_BRANCHES:
            raise Refusal(f"A run may be branched at most {MOST_BRANCHES} times.")
        for settings in (plan.settings, *(settings for settings, _ in plan.earlier)):
            self._admit(settings)

    def _admit(self, settings: TrainSettings) -> None:
        require_listed(settings.env)
        batch = settings.envs * settings.horizon
        limits = {
            "steps": (settings.steps, self.max_steps),
            "width": (settings.width, WIDEST),
            "envs × horizon": (batch, LARGEST_BATCH),
            "the number of updates, steps ÷ (envs × horizon),": (
                settings.steps // batch,
                MOST_UPDATES,
            ),
            "epochs × minibatches": (
                settings.epochs * math.ceil(batch / settings.minibatch),
                MOST_GRADIENT_STEPS,
            ),
            "envs × horizon × epochs × depth × width²": (
                batch * settings.epochs * settings.depth * settings.width**2,
                MOST_WORK,
            ),
        }
        for name, (asked, most) in limits.items():
            if asked > most:
                raise Refusal(f"On this server {name} may be at most {most:,.0f}, not {asked:,}.")


def require_listed(env: str) -> None:
    """An id may name a module to import, so a visitor's must be one of ours."""
    if env not in TASKS:
        raise Refusal(
            f"env must be one of {', '.join(TASKS)} here, not {env[:40]!r}. "
            "The rollout-lens train command takes any installed environment."
        )


def read_host() -> Host:
    try:
        return Host()
    except ValidationError as error:
        problems = (f"{PREFIX}{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise Refusal("; ".join(problems)) from None
