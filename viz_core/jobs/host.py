"""What the host decides, read from `ROLLOUT_LENS_*` environment variables."""

from functools import cached_property

import loky
from pydantic import Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from viz_core.errors import Refusal

PREFIX = "ROLLOUT_LENS_"


class Host(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    workers: PositiveInt = Field(default_factory=lambda: min(max(loky.cpu_count() - 1, 1), 4))
    cluster: str = ""
    ahead: bool = True
    max_steps: PositiveInt = 1_000_000
    max_runs: PositiveInt = 500
    max_runs_each: PositiveInt = 20
    max_sweep: PositiveInt = 40
    max_upload_mb: PositiveInt = 20
    max_upload_rows: PositiveInt = 200_000
    pause_after: PositiveFloat = 120
    forget_after: PositiveFloat = 1800

    @cached_property  # counting cores reads files, and the scheduler asks at every turn
    def has_spare_core(self) -> bool:
        """Whether one more worker may use the server's core. A number that is given is kept to."""
        return "workers" not in self.model_fields_set and self.workers == loky.cpu_count() - 1


def read_host() -> Host:
    try:
        return Host()
    except ValidationError as error:
        problems = (f"{PREFIX}{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise Refusal("; ".join(problems)) from None
