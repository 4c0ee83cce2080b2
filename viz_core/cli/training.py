"""`rollout-lens train` and `rollout-lens sweep`."""

import contextlib
import inspect
import json
import math
import signal
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent import futures
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from viz_core.cli import saving
from viz_core.cli.errors import BAD_INPUT
from viz_core.cli.signals import Signals
from viz_core.errors import Refusal
from viz_core.jobs.host import read_host
from viz_core.lessons.train import compare, curves
from viz_core.numerals import num
from viz_core.runs import comparison, files
from viz_core.runs.api import training
from viz_core.runs.environments import full_id
from viz_core.runs.fresh import FreshScore
from viz_core.runs.lab import Lab
from viz_core.runs.replay import runs_so_far, whole_runs
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.runs.supplied import plan_for_id
from viz_core.settings import control_of

Env = Annotated[
    str, typer.Argument(help="A Gymnasium id, such as CartPole-v1 or my_module:MyTask-v0.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each training setting, in place of its `**settings`."""
    signature = inspect.signature(command)
    parameters = list(signature.parameters.values())[:-1]
    for name, info in TrainSettings.fields().items():
        if name not in ("env", "until_solved"):
            spec = control_of(info)
            flag = name.replace("_", "-")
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
    if ":" in env:  # as for `python`, the module may be in the working folder
        sys.path.append(str(Path.cwd()))
    flags = {name.rstrip("_"): value for name, value in settings.items() if value is not None}
    return {"env": full_id(env), **flags}


def _on_workers(plans: Sequence[Plan]) -> Iterator[list[Run]]:
    """The runs so far, again and again until all have finished."""
    with contextlib.closing(Lab(read_host())) as lab:
        wait = lab.desk.ask("command", whole_runs(plans))
        finished = False
        while not finished:
            finished = bool(futures.wait([wait.over], 0.1).done)
            for job in wait.jobs:
                if job.problem:  # `failures` counts the worker's crashes, but not its refusals
                    raise RuntimeError(job.problem) if job.failures else Refusal(job.problem)
            yield runs_so_far(wait)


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
    """Train an agent. Ctrl-C or SIGTERM stops it and saves it. Exits 1 if it diverges."""
    given = _given(env, settings)
    plan = plan_for_id(env, given | {"until_solved": until_solved})
    saving.check_targets(out, csv)
    if remark := plan.settings.in_vain(given):
        typer.echo(remark, err=True)
    run = Run(plan)
    finished = False
    with Signals() as signals:
        try:
            signals.interrupting = True
            with contextlib.closing(_with_progress(plan)) as runs:
                for run in runs:  # noqa: B007
                    if signals.received:  # the environment swallowed the KeyboardInterrupt
                        raise KeyboardInterrupt
            signals.interrupting = False
            finished = True
        except KeyboardInterrupt:
            pass
        finally:  # a crash, too, keeps what was learned
            signals.interrupting = False
            saved = _save(run, out, csv, finished)
        fresh = _fresh_score(run, signals) if finished and not run.problem else None
        _report(run, fresh, saved, finished, as_json)
    if not finished:
        raise typer.Exit(128 + (signals.received or signal.SIGINT))
    if any(each.failed for each in saved.values()):
        raise typer.Exit(BAD_INPUT)
    raise typer.Exit(1 if run.problem else 0)


def _with_progress(plan: Plan) -> Generator[Run, None, None]:
    remote = (runs[0] for runs in _on_workers([plan]))
    with _progress() as progress:
        bar = progress.add_task("Starting", total=plan.settings.steps)
        for run in remote if read_host().cluster else training(plan):
            yield run
            mean = run.curves["mean_return"][-1] if run.updates else math.nan
            description = f"{run.steps:,} steps, return {num(mean)}"
            progress.update(bar, completed=run.steps, description=description)


def _save(run: Run, out: Path | None, csv: Path | None, finished: bool) -> dict[str, saving.Saved]:
    """Both files are written before a word is printed, since the terminal may be gone."""
    saved = {}
    if run.updates and (out or not finished):
        name = saving.default_name(run.settings, ".lens")
        saved["out"] = saving.save(files.to_bytes(run), out, name)
    if run.updates and csv:
        name = saving.default_name(run.settings, ".csv")
        saved["csv"] = saving.save(files.curves_csv(run).encode(), csv, name)
    for each in saved.values():
        typer.echo(each.message, err=True)
    if not run.updates and (out or csv):
        typer.echo("No update was finished, so no file is written.", err=True)
    return saved


def _fresh_score(run: Run, signals: Signals) -> FreshScore | None:
    """The files are saved by now, so a signal gives up only this score."""
    try:
        signals.interrupting = True
        return None if signals.received else run.fresh_score()
    except KeyboardInterrupt:
        return None
    except Refusal as error:  # a cluster may have trained an environment that cannot be made here
        typer.echo(f"There is no score on fresh episodes: {error}", err=True)
        return None
    finally:
        signals.interrupting = False


def _report(
    run: Run,
    fresh: FreshScore | None,
    saved: dict[str, saving.Saved],
    finished: bool,
    as_json: bool,
) -> None:
    if not as_json:
        typer.echo(curves.status(run, "finished" if finished else "stopped", fresh=fresh).caption)
        return
    result = {
        "solved": run.solved,
        "fresh": fresh._asdict() if fresh else None,
        "steps": run.steps,
        "seconds": run.seconds,
        "updates": run.updates,
        "problem": run.problem or None,
        "saved": {flag: str(each.path) for flag, each in saved.items() if each.path},
    }
    typer.echo(json.dumps(result))


@with_settings
def sweep(
    env: Env,
    vary: Annotated[str, typer.Option(help="A setting and its values: lambda=0,0.95,1.")] = "",
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Seeds for each value.")] = 5,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Train several seeds of one setting's values on workers, and print their differences."""
    base = _given(env, settings)
    setting, _, values = vary.partition("=")
    if vary and not values.strip():
        raise Refusal(f"--vary needs a setting and its values, as in lambda=0,0.95,1, not {vary!r}")
    setting = setting.strip().replace("-", "_")
    chosen = comparison.sweep(base, setting, values)
    first = base.get("seed", 0)
    plans = chosen.plans(range(first, first + seeds))
    if setting in plans[0].settings.unused:
        raise Refusal(f"REINFORCE makes no use of {setting}, so pick another setting to vary.")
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
    Console(markup=False).print(table, compare.verdict(base["env"], comparison.outcomes(groups)[1]))


def _last_return(run: Run) -> float | None:
    known = [mean for mean in run.curves["mean_return"].tolist() if math.isfinite(mean)]
    return known[-1] if known else None
