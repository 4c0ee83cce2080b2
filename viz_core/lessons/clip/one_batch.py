"""The real learner on CartPole, held still on a single small batch. These run in a worker."""

from collections.abc import Mapping
from typing import Any

from viz_core.ppo.record import Inspection
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.runs.slices import advance_state, load_learner, one_thread

EPOCHS = 30
SMALL = {"envs": 2, "horizon": 24, "epochs": EPOCHS, "width": 32, "depth": 1, "network": "shared"}


def optimise(changes: Mapping[str, Any], beta: float = 1.0) -> Inspection:
    """The same seed gives the same policy and batch, whatever the objective."""
    from viz_core.ppo.inspection import inspected_update  # the server must not import torch

    settings = TrainSettings.checked({**SMALL, **changes})
    learner, _ = load_learner(Plan(settings=settings), None)
    learner.beta = beta
    with one_thread():
        _, inspection = inspected_update(learner, settings)
    return inspection


def penalised(kl_target: float, seed: int, updates: int) -> Run:
    """Real iterations with the adaptive KL penalty."""
    changes = {"objective": "penalty", "epochs": 10, "learning_rate": 0.005, "horizon": 20}
    settings = TrainSettings.checked(
        {**changes, "kl_target": kl_target, "seed": seed, "until_solved": False}
    )
    plan = Plan(settings=settings)
    return advance_state(plan, None, until=updates)[1].added_to(Run(plan))
