"""What a visitor may ask a shared server to train."""

import math

from viz_core.errors import Refusal
from viz_core.jobs.host import Host
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.tasks import TASKS

LARGEST_BATCH = 16_384
WIDEST = 256
MOST_UPDATES = 20_000
MOST_BRANCHES = 50
# An update cannot be interrupted, so these keep it to a second or two of a worker's time.
MOST_GRADIENT_STEPS = 1500
MOST_WORK = 4e9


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
