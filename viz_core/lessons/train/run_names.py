"""Name runs by what sets them apart."""

import re
from collections.abc import Sequence
from typing import Any

from viz_core.runs.settings import Plan, TrainSettings
from viz_core.settings import control_of
from viz_core.tasks import TASKS

SYMBOLS = {"gamma": "γ", "lambda": "λ", "epsilon": "ε", "c1": "c₁", "c2": "c₂"}


def described(name: str, value: Any) -> str:
    spec = control_of(TrainSettings.fields()[name])
    if name == "env":
        return TASKS[value].title if value in TASKS else str(value)
    if spec.kind == "toggle":
        return f"{spec.label.lower()} {'on' if value else 'off'}"
    return f"{SYMBOLS.get(name, name.replace('_', ' '))} = {spec.text(value)}"


def differences(settings: TrainSettings, other: TrainSettings) -> list[str]:
    """What `settings` has where `other` has something else. For another task, only that is named."""
    own = settings.model_dump()
    others = other.model_dump()
    names = [name for name in own if own[name] != others[name]]
    return [described(name, own[name]) for name in (["env"] if "env" in names else names)]


def names(runs: Sequence[tuple[int, int | None, Plan]]) -> list[str]:
    """For each (number, parent's number, plan): the settings in which its task's runs differ."""
    dumps = [plan.settings.model_dump() for _, _, plan in runs]
    several_tasks = len({settings["env"] for settings in dumps}) > 1
    named = []
    for (number, parent, plan), own in zip(runs, dumps, strict=True):
        peers = [other for other in dumps if other["env"] == own["env"]]
        varied = [name for name in own if any(peer[name] != own[name] for peer in peers)]
        shown = ["env", *varied] if several_tasks or not varied else varied
        parts = [described(name, own[name]) for name in shown]
        if plan.fork:
            source = f"run {parent}" if parent else "another run"
            parts.append(f"from update {plan.fork} of {source}")
        named.append(f"Run {number} ({', '.join(parts)})")
    return named


def file_stem(number: int, plan: Plan) -> str:
    """Such as `CartPole-v1-run2-gamma0.9-from6`: the task, and what is not at its default."""
    settings = plan.settings
    changed = [f"{name}{value}" for name, value in settings.changes().items()]
    fork = [f"from{plan.fork}"] if plan.fork else []
    stem = "-".join([settings.env, f"run{number}", *changed, *fork])
    return re.sub(r"[^A-Za-z0-9._-]", "_", stem)[:120]
