"""Bad input ends a command with one line and exit code 2."""

import functools
from collections.abc import Callable
from typing import Any

import typer

from viz_core.errors import Refusal


def refusals(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        try:
            command(*arguments, **options)
        except BrokenPipeError:
            raise
        except (Refusal, OSError) as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(2) from None

    return run
