"""Stop a run whose numbers are no longer finite."""

import numpy as np

from viz_core.algorithms.inputs import Floats
from viz_core.errors import Refusal
from viz_core.ppo.record import Record


class Diverged(Refusal):
    """The numbers stopped being finite, so there is nothing to go on from."""


def check_finite(record: Record, weights: Floats, has_critic: bool) -> None:
    numbers = [record.approx_kl, record.policy_loss, weights.sum()]
    if has_critic:
        numbers.append(record.value_loss)
    if not np.isfinite(numbers).all():
        raise Diverged(
            f"Training diverged in update {record.update}: the loss or the weights are no "
            "longer finite. Try a lower learning rate, or clipping. Earlier updates are kept."
        )
