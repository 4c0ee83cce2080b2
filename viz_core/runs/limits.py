"""What a visitor may ask a shared server to train."""

from viz_core.errors import Refusal
from viz_core.jobs.host import Host
from viz_core.numerals import exact, told_apart
from viz_core.runs.cost import overtime, update_cost
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.tasks import TASKS

LARGEST_BATCH = 16_384
WIDEST = 256
MOST_UPDATES = 20_000
MOST_BRANCHES = 50
LONGEST_UPDATE = 1.0
"""In seconds. An update cannot be interrupted, so it holds a worker for that long."""
TO_SHORTEN = {
    "collecting": "Use fewer environments, or fewer steps per batch",
    "stepping": "Use a larger minibatch, fewer epochs, or a smaller network",
    "multiplying": "Use a narrower or shallower network, fewer epochs, or a smaller batch",
}


def admit(host: Host, plan: Plan) -> None:
    """Refuse what a visitor may not ask of a shared server, whatever their page offered."""
    if len(plan.earlier) > MOST_BRANCHES:
        raise Refusal(f"A run may be branched at most {MOST_BRANCHES} times.")
    for settings in (plan.settings, *(settings for settings, _ in plan.earlier)):
        _admit(host, settings)


def _admit(host: Host, settings: TrainSettings) -> None:
    require_listed(settings.env)
    batch = settings.envs * settings.horizon
    limits = {
        "steps": (settings.steps, host.max_steps),
        "width": (settings.width, WIDEST),
        "envs × horizon": (batch, LARGEST_BATCH),
        "under REINFORCE, envs × the longest episode": (
            settings.envs * overtime(settings),
            2 * LARGEST_BATCH,
        ),
        "the number of updates, steps ÷ (envs × horizon),": (
            settings.steps // batch,
            MOST_UPDATES,
        ),
    }
    for name, (asked, most) in limits.items():
        if asked > most:
            raise Refusal(f"On this server {name} may be at most {most:,.0f}, not {asked:,}.")
    cost = update_cost(settings)._asdict()
    if sum(cost.values()) > LONGEST_UPDATE:
        seconds, _ = told_apart(sum(cost.values()), LONGEST_UPDATE)
        raise Refusal(
            f"One update with these settings would take about {seconds} s, and this shared server "
            f"allows {exact(LONGEST_UPDATE)} s. {TO_SHORTEN[max(cost, key=cost.__getitem__)]}. "
            "The rollout-lens train command has no such limit."
        )


def require_listed(env: str) -> None:
    """An id may name a module to import, so a visitor's must be one of ours."""
    if env not in TASKS:
        raise Refusal(
            f"env must be one of {', '.join(TASKS)} here, not {env[:40]!r}. "
            "The rollout-lens train command takes any installed environment."
        )
