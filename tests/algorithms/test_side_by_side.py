"""The deques and buffers in arrays, held step by step against the plain ones."""

import numpy as np
from numpy.testing import assert_allclose

from viz_core.algorithms.nstep import NStepQueue, Step
from viz_core.algorithms.replay import PrioritizedBuffer
from viz_core.algorithms.side_by_side import CAPACITY, NStepQueues, PrioritizedBuffers

NS = [1, 2, 3, 10, 10]


def test_they_merge_draw_and_weigh_as_the_plain_ones_do():
    rng = np.random.default_rng(0)
    queues = NStepQueues(np.array(NS), 0.9)
    buffers = PrioritizedBuffers(len(NS), 0.6)
    plain = [(NStepQueue(n, 0.9), PrioritizedBuffer(CAPACITY, 0.6)) for n in NS]
    kept = {}
    for time in range(3 * CAPACITY):
        rewards, errors = 3 * rng.normal(size=(2, len(NS)))
        done = rng.random(len(NS)) < 0.1
        uniforms = rng.choice([0, 1 - 1e-9, *rng.random(8)], len(NS))
        tuples = queues.push(time, rewards, done)
        kept.update(zip(buffers.add(tuples), zip(*tuples, strict=True), strict=True))
        slots = buffers.draw(uniforms)
        weights = buffers.weight(slots, 0.4)
        for i, (queue, buffer) in enumerate(plain):
            for merged in queue.push(Step(time, None, rewards[i], None, False, done[i])):
                buffer.add(merged)
            if not buffer.items:
                assert slots[i] == i * CAPACITY and weights[i] == 1
                errors[i] = 0
                continue
            index = buffer.draw(uniforms[i])
            first, _, total, k, _ = buffer.items[index]
            assert slots[i] == i * CAPACITY + index
            assert_allclose(
                [*kept[slots[i]], weights[i]], [i, first.state, total, k, buffer.weight(index, 0.4)]
            )
            buffer.update_priority(index, errors[i])
        buffers.update_priority(slots, errors)


def test_the_largest_uniform_never_draws_an_empty_slot():
    rng = np.random.default_rng(0)
    count = 200
    queues = NStepQueues(np.ones(count, int), 0.9)
    buffers = PrioritizedBuffers(count, 0.6)
    for time in range(CAPACITY):
        slots = buffers.add(queues.push(time, np.zeros(count), np.zeros(count, bool)))
        buffers.update_priority(slots, rng.normal(size=count))
        assert buffers.priorities[buffers.draw(np.full(count, np.nextafter(1, 0)))].all()
