"""Torch's Adam on one flat vector of weights, so that a step is a handful of calls."""

from typing import Any

import numpy as np
import torch
from torch.optim.adam import adam

from viz_core.ppo.agent import Agent

BETA_2 = 0.999
EPSILON = 1e-5
"""Keeps a step finite where the gradient has been 0. CleanRL uses the same."""


class Adam:
    """It calls the functional `adam`: `torch.optim.Adam` gives the same numbers, but imports
    torch's compiler, which costs seconds and about 100 MB in every worker.
    """

    lr = 0.0
    momentum = 0.0
    """β₁. Each update sets it, and `lr`."""

    def __init__(self, agent: Agent, state: Any = None) -> None:
        """`state` has the running means of the gradient and of its square, and the step count."""
        if state is None:
            state = np.zeros_like(agent.weights), np.zeros_like(agent.weights), np.zeros((), "f")
        self._agent = agent
        self._state = state
        self._weights = torch.from_numpy(agent.weights)
        self._gradient = torch.from_numpy(agent.gradient)
        self._means, self._squares, self._count = map(torch.from_numpy, state)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._agent, self._state)

    def zero_grad(self) -> None:
        self._gradient.zero_()

    def clip_grad_norm(self, max_norm: float) -> None:
        """Shorten the gradient to `max_norm` if it is longer. 0 stands for no limit."""
        if not max_norm:
            return
        norm = self._gradient.norm().item()
        if norm > max_norm:
            self._gradient *= max_norm / norm

    def step(self) -> None:
        adam(
            params=[self._weights],
            grads=[self._gradient],
            exp_avgs=[self._means],
            exp_avg_sqs=[self._squares],
            max_exp_avg_sqs=[],
            state_steps=[self._count],
            fused=True,
            lr=self.lr,
            beta1=self.momentum,
            beta2=BETA_2,
            eps=EPSILON,
            weight_decay=0,
            amsgrad=False,
            maximize=False,
        )
