"""Bad input ends a command with one line and exit code 2. Any other error shows its traceback."""

import functools
import traceback
from collections.abc import Callable
from typing import Any

import typer

from viz_core.errors import Refusal

BAD_INPUT = 2
CRASHED = 70
"""Python's own code for a crash is 1, which here means a mismatch or a run that diverged."""


def refusals(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        try:
            command(*arguments, **options)
        except (BrokenPipeError, typer.Exit, typer.Abort):
            raise
        except Refusal as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(BAD_INPUT) from None
        except Exception:
            traceback.print_exc()
            raise typer.Exit(CRASHED) from None

    return run
