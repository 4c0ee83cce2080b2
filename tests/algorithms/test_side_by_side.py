"""Each column of the deques and buffers for many learners, against a plain one of its own."""

import numpy as np
import pytest

from viz_core.algorithms.nstep import NStepQueue, Step
from viz_core.algorithms.replay import PrioritizedBuffer
from viz_core.algorithms.side_by_side import EMPTY, NStepQueues, PrioritizedBuffers


@pytest.mark.parametrize("capacity", [7, 16, 30])
def test_every_learner_merges_draws_and_weighs_as_it_would_alone(capacity):
    ns, length = np.array([1, 2, 3, 7]), 120
    rng = np.random.default_rng(capacity)
    queues = NStepQueues(ns, 0.9, length)
    buffers = PrioritizedBuffers(capacity, 0.6, len(ns))
    alone = [(NStepQueue(n, 0.9), PrioritizedBuffer(capacity, 0.6)) for n in ns]
    for time in range(length):
        reward, error = rng.normal(0, 3, (2, len(ns)))
        terminal, truncated = rng.random((2, len(ns))) < 0.08
        done = terminal | truncated
        uniform = rng.random(len(ns))
        buffers.add(queues.push(time, reward, terminal, done))
        index = buffers.draw(uniform)
        starts = buffers.items[index]
        weights = buffers.weight(index, 0.4)
        buffers.update_priority(index, np.where(starts == EMPTY, 0, error))
        for i, (queue, buffer) in enumerate(alone):
            for merged in queue.push(Step(time, 0, reward[i], 0, terminal[i], done[i])):
                buffer.add(merged)
            if not buffer.items:
                assert starts[i] == EMPTY
                continue
            slot = buffer.draw(uniform[i])
            merged = buffer.items[slot]
            assert (index[0][i], starts[i]) == (slot, merged.first.state)
            at = starts[i], i
            mine = queues.returns[at], queues.steps[at], queues.discounts(at), weights[i]
            theirs = merged.total, merged.k, merged.discount, buffer.weight(slot, 0.4)
            assert mine == pytest.approx(theirs, rel=1e-12)
            buffer.update_priority(slot, error[i])
