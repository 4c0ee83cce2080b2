import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from tests.checker.ppo_losses import WRONG
from viz_core.algorithms.clip_mistakes import CLIP_MISTAKES, Batch, right_slope


@pytest.mark.parametrize("name", CLIP_MISTAKES)
def test_each_mistake_has_the_value_and_gradient_of_torch_code_that_makes_it(name):
    random = np.random.default_rng(0)
    ratio, old_prob = random.uniform([[0.05], [0.05]], [[4], [0.25]], (2, 300))
    batch = Batch(ratio, random.normal(size=300), 0.27, np.log(old_prob))
    leaf = torch.tensor(ratio, requires_grad=True)
    old = torch.tensor(batch.old_log_prob)
    objective = -WRONG[name](old + leaf.log(), old, torch.tensor(batch.advantage), 0.27)
    (objective + 0 * leaf).sum().backward()

    mistake = CLIP_MISTAKES[name]
    assert_allclose(mistake.objective(batch), objective.detach())
    assert_allclose(mistake.slope(batch), leaf.grad, atol=1e-12)
    assert not np.allclose(mistake.slope(batch), right_slope(batch))
