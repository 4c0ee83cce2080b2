"""The moments of an update at which others may look on."""

from torch import Tensor

from viz_core.algorithms.gae import Estimate, Rollout
from viz_core.ppo.collector import Batch
from viz_core.ppo.samples import Samples


class Callback:
    """This one does nothing. None may change what is learned."""

    def on_batch(self, batch: Batch, rollout: Rollout, gae: Estimate, samples: Samples) -> None:
        """The advantages are known, and the first epoch is about to begin."""

    def on_step(self, objective: Tensor, value_loss: Tensor) -> None:
        """A gradient step was taken. These are its minibatch's means from before the step."""

    def on_epoch(self) -> None:
        """An epoch has ended."""
