"""The `rollout-lens` command."""

from typing import Annotated

import typer

from viz_core.cli import rollouts, training
from viz_core.cli.encoding import AnyEncoding
from viz_core.cli.errors import refusals

app = typer.Typer(
    cls=AnyEncoding, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


@app.callback()
def main() -> None:
    """See how GAE, PPO and n-step returns work, step by step, on the real code."""


@app.command()
@refusals
def serve(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="8501 unless taken.")] = None,
    host: Annotated[str | None, typer.Option(help="0.0.0.0 opens it to your network.")] = None,
) -> None:
    """Start the app."""
    from viz_core.cli.serve import serve

    serve(host, port)


for command in (training.train, training.sweep, rollouts.check, rollouts.gae):
    app.command()(refusals(command))
