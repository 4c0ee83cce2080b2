"""`rollout-lens train` and `rollout-lens sweep`."""

import contextlib
import inspect
import itertools
import json
import math
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from viz_core.errors import Refusal
from viz_core.experiments import comparison
from viz_core.lessons import compare, curves
from viz_core.settings import control_of
from viz_core.training import files
from viz_core.training.api import training
from viz_core.training.host import read_host
from viz_core.training.lab import Lab
from viz_core.training.run import Run
from viz_core.training.settings import Plan, TrainSettings

Env = Annotated[str, typer.Argument(help="A Gymnasium id, such as CartPole-v1 or RacingCar-v0.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
INTERRUPTED = 130


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each training setting, in place of its `**settings`."""
    signature = inspect.signature(command)
    parameters = list(signature.parameters.values())[:-1]
    for name, info in TrainSettings.fields().items():
        if name not in ("env", "until_solved"):
            spec, flag = control_of(info), name.replace("_", "-")
            flags = f"--{flag}/--no-{flag}" if spec.kind == "toggle" else f"--{flag}"
            described = f"{spec.label}: {spec.rule()}."
            option = typer.Option(
                flags, help=described, rich_help_panel="Settings (each task has its own defaults)"
            )
            kind: Any = Annotated[info.annotation | None, option]  # type: ignore[operator]
            parameters.append(
                inspect.Parameter(
                    f"{name}_", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind
                )
            )
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _given(env: str, settings: dict[str, Any]) -> dict[str, Any]:
    return {"env": env} | {
        name.rstrip("_"): value for name, value in settings.items() if value is not None
    }


def _on_workers(plans: Sequence[Plan]) -> Iterator[list[Run]]:
    """The runs so far, again and again until all have finished."""
    with contextlib.closing(Lab(read_host())) as lab:
        finished = False
        while not finished:
            jobs = lab.sweep("command", plans)
            finished = lab.wait(lambda: all(job.done for job in jobs), 0.1)  # noqa: B023
            if problems := [job.problem for job in jobs if job.problem]:
                raise Refusal(problems[0])
            yield [job.run for job in jobs]


def _progress() -> Progress:
    return Progress(console=Console(stderr=True), refresh_per_second=4)


@with_settings
def train(
    env: Env,
    until_solved: Annotated[bool, typer.Option("--until-solved", help="Stop once solved.")] = False,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Save the run here.")] = None,
    csv: Annotated[Path | None, typer.Option(dir_okay=False, help="Save the curves here.")] = None,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Train PPO. Ctrl-C stops it and saves what was learned. Exits 1 if training diverges."""
    plan = Plan(
        settings=TrainSettings.checked(_given(env, settings) | {"until_solved": until_solved})
    )
    for path in filter(None, (out, csv)):
        try:
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise Refusal(f"{path} cannot be written: {error.strerror}") from None
    run, interrupted = Run(plan), False
    try:
        with _progress() as progress:
            bar = progress.add_task("Starting", total=plan.settings.steps)
            remote = (runs[0] for runs in _on_workers([plan]))
            for run in remote if read_host().cluster else training(plan):
                mean = run.curves["mean_return"][-1] if run.updates else math.nan
                progress.update(
                    bar, completed=run.steps, description=f"{run.steps:,} steps, return {mean:.4g}"
                )
    except KeyboardInterrupt:
        interrupted, out = True, out or _unused_name(plan.settings)
    if run.policy and out:
        files.save_run(run, out)
        typer.echo(f"Saved to {out}", err=True)
    if csv:
        csv.write_text(files.curves_csv(run), encoding="utf-8")
    result = {
        "solved": run.solved,
        "steps": run.steps,
        "seconds": run.seconds,
        "updates": run.updates,
    }
    said = curves.status(run, "stopped" if interrupted else "finished").caption
    typer.echo(json.dumps(result | {"problem": run.problem or None}) if as_json else said)
    raise typer.Exit(INTERRUPTED if interrupted else bool(run.problem))


def _unused_name(settings: TrainSettings) -> Path:
    stem = f"{re.sub(r'[^A-Za-z0-9-]', '_', settings.env)}-seed{settings.seed}"
    names = (Path(f"{stem}{f'-{n}' if n else ''}.lens") for n in itertools.count())
    return next(name for name in names if not name.exists())


@with_settings
def sweep(
    env: Env,
    vary: Annotated[str, typer.Option(help="A setting and its values: lambda=0,0.95,1.")] = "",
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Seeds for each value.")] = 5,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Train several seeds of one setting's values on workers, and print their differences."""
    base, (setting, _, values) = _given(env, settings), vary.partition("=")
    if vary and not values.strip():
        raise Refusal(f"--vary needs a setting and its values, as in lambda=0,0.95,1, not {vary!r}")
    chosen, first = (
        comparison.sweep(base, setting.strip().replace("-", "_"), values),
        base.get("seed", 0),
    )
    plans = chosen.plans(range(first, first + seeds))
    with _progress() as progress:
        bar = progress.add_task(
            f"{len(plans)} runs", total=sum(plan.settings.steps for plan in plans)
        )
        for runs in _on_workers(plans):
            progress.update(bar, completed=sum(run.steps for run in runs))
    groups = chosen.grouped(runs)
    header, *rows = compare.table(groups)
    if as_json:
        typer.echo(
            json.dumps(
                [
                    {
                        "variant": name,
                        "seed": run.settings.seed,
                        "solved": run.solved,
                        "steps": run.steps,
                        "mean_return": _last_return(run),
                    }
                    for name, each in groups.items()
                    for run in each
                ]
            )
        )
        return
    table = Table(*header)
    for row in rows:
        table.add_row(*row)
    Console(markup=False).print(table, compare.verdict(env, comparison.outcomes(groups)[1]))


def _last_return(run: Run) -> float | None:
    known = [mean for mean in run.curves["mean_return"].tolist() if math.isfinite(mean)]
    return known[-1] if known else None
