"""The real learner on CartPole: held still on a single small batch, or steering its KL penalty."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.lessons.slow import results_of
from viz_core.runs.run import Run
from viz_core.runs.settings import Plan, TrainSettings
from viz_core.runs.slices import advance_state, load_learner, one_thread

EPOCHS = 30
SMALL = {"envs": 2, "horizon": 24, "minibatch": 48, "width": 32, "depth": 1, "network": "shared"}
UPDATES_IN_A_CALL = 10


class Optimised(NamedTuple):
    advantages: Floats
    ratios: Floats
    """A row for the start, and one for the end of each epoch."""
    parts: Floats
    """The objective, the value loss and the entropy, in the same rows."""


def optimise(beta: float = 1.0, **changes: Any) -> Optimised:
    """The same seed gives the same policy and batch, whatever the objective. Runs in a worker."""
    from viz_core.lessons.clip.watcher import Watcher  # the server must not import torch
    from viz_core.ppo import ppo

    # One more epoch finds what the last one left.
    settings = TrainSettings.checked({**SMALL, "epochs": EPOCHS + 1, **changes})
    learner, _ = load_learner(Plan(settings=settings), None)
    learner.beta = beta
    watcher = Watcher(learner.agent)
    with one_thread():
        ppo.update(learner, settings, watcher)
    advantages = watcher.samples.advantages.numpy()
    return Optimised(advantages, np.array(watcher.ratios), np.array(watcher.parts))


def penalised(kl_target: float, seed: int, updates: int) -> Run:
    """Real iterations with the adaptive KL penalty, in slices, so that others get their turns."""
    changes = {"objective": "penalty", "epochs": 10, "learning_rate": 0.005, "horizon": 20}
    settings = TrainSettings.checked(
        {**changes, "kl_target": kl_target, "seed": seed, "until_solved": False}
    )
    run = Run(Plan(settings=settings))
    state = None
    for done in range(0, updates, UPDATES_IN_A_CALL):
        training = partial(advance_state, run.plan, state, min(done + UPDATES_IN_A_CALL, updates))
        ((state, trained),) = results_of("Training with the penalty…", [training])
        run = trained.added_to(run)
    return run
