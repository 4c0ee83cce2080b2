"""Watch the real learner go over one batch. The learner needs torch, so this is for workers."""

from viz_core.algorithms.gae import Estimate, Rollout
from viz_core.algorithms.inputs import Array, Floats
from viz_core.ppo.agent import Agent
from viz_core.ppo.callback import Callback
from viz_core.ppo.collector import Batch
from viz_core.ppo.record import LossParts
from viz_core.ppo.samples import Samples


class Watcher(Callback):
    """Keeps the ratios and the loss's parts as each epoch finds them.

    The batch must be a single minibatch. An epoch is then one step, whose losses are the batch's.
    """

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.ratios: list[Floats] = []
        self.parts: list[LossParts] = []

    def on_batch(self, batch: Batch, rollout: Rollout, gae: Estimate, samples: Samples) -> None:
        self.samples = samples
        self.before = self.agent.measure(samples)

    def on_step(self, objective: Array, value_loss: Array) -> None:
        self.ratios.append(self.before.log_ratio.exp().numpy())
        self.parts.append(LossParts(objective.item(), value_loss.item(), self.before.entropy))
        self.before = self.agent.measure(self.samples)
