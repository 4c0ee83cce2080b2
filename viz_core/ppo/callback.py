"""The moments of an update at which others may look on."""

from torch import Tensor

from viz_core.algorithms.gae import Estimate, Rollout
from viz_core.algorithms.inputs import Floats
from viz_core.ppo.collector import Batch
from viz_core.ppo.samples import Samples


class Callback:
    """This one does nothing. None may change what is learned."""

    def on_batch(self, batch: Batch, rollout: Rollout, gae: Estimate, samples: Samples) -> None:
        """The advantages are known, and the first epoch is about to begin."""

    def on_episodes(self, batch: Batch, to_go: Floats, baselines: Floats, samples: Samples) -> None:
        """REINFORCE calls this in place of `on_batch`. Without a critic, the baselines are 0."""

    def on_step(self, objective: Tensor, value_loss: Tensor | None) -> None:
        """A gradient step was taken. These are its minibatch's means from before the step.

        Without a critic there is no value loss.
        """

    def on_epoch(self) -> None:
        """An epoch has ended."""
