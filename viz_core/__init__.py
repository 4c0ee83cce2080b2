"""Rollout Lens: the algorithms that the lessons show and the learner uses."""

from viz_core.algorithms.driver import drive
from viz_core.algorithms.gae import gae
from viz_core.algorithms.metrics import MaxDiscountedReturn, MeanReturn, Metric
from viz_core.algorithms.nstep import nstep_returns
from viz_core.algorithms.objectives import clip_objective
from viz_core.algorithms.replay import SumTree
from viz_core.checker.checking import check
from viz_core.checker.functions.gae.assertion import assert_gae
from viz_core.checker.functions.loss.assertion import assert_ppo_loss
from viz_core.checker.functions.nstep import assert_nstep
from viz_core.runs.api import train
from viz_core.runs.files import load_run, save_run

__all__ = [
    "MaxDiscountedReturn",
    "MeanReturn",
    "Metric",
    "SumTree",
    "assert_gae",
    "assert_nstep",
    "assert_ppo_loss",
    "check",
    "clip_objective",
    "drive",
    "gae",
    "load_run",
    "nstep_returns",
    "save_run",
    "train",
]
