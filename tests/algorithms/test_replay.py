import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from viz_core import SumTree
from viz_core.algorithms.replay import PrioritizedBuffer


def filled(priorities):
    tree = SumTree(len(priorities))
    for index, priority in enumerate(priorities):
        tree.update(index, priority)
    return tree


def test_worked_numbers():
    assert [filled([0, 2, 1, 1]).find(mass) for mass in range(4)] == [1, 1, 2, 3]


@given(st.lists(st.integers(0, 5), min_size=1, max_size=40))
def test_find_is_a_search_of_the_cumulative_sum(priorities):
    tree = filled(priorities)
    assert [tree.find(m) for m in range(sum(priorities))] == np.repeat(
        range(len(priorities)), priorities
    ).tolist()


@pytest.mark.parametrize("capacity", [1, 7, 1000])
@pytest.mark.slow
def test_no_empty_leaf_is_found_after_a_million_updates(capacity):
    rng, tree, leaves = np.random.default_rng(0), SumTree(capacity), [0.0] * capacity
    priorities = 10 ** rng.uniform(-9, 9, 10**6) * (rng.random(10**6) < 0.5)
    for count, (index, priority) in enumerate(
        zip(rng.integers(capacity, size=10**6).tolist(), priorities.tolist(), strict=True)
    ):
        tree.update(index, priority)
        leaves[index] = priority
        if count % 97 == 0 and tree.total:
            masses = 0, rng.random() * tree.total, math.nextafter(tree.total, 0)
            assert all(leaves[tree.find(mass)] > 0 for mass in masses)
    assert tree.total == pytest.approx(math.fsum(leaves), rel=1e-12)


def test_the_buffer_follows_the_paper():
    buffer = PrioritizedBuffer(5, alpha=0.5)
    for item in "abc":
        buffer.add(item)
    buffer.update_priority(0, -3.99)
    buffer.update_priority(1, 0.24)
    buffer.add("d")
    assert buffer.priorities == pytest.approx([2, 0.5, 1, 2])
    chances = np.array(buffer.priorities) / 5.5
    weights = (4 * chances) ** -0.4
    assert [buffer.weight(i, 0.4) for i in range(4)] == pytest.approx(weights / weights.max())
    drawn = np.bincount([buffer.draw(u) for u in np.random.default_rng(0).random(5000)])
    assert chisquare(drawn, chances * 5000).pvalue > 0.01
    assert [buffer.add(item) for item in "ef"] == [4, 0] and buffer.items == list("fbcde")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SumTree(0), "capacity must be"),
        (lambda: SumTree(3).update(3, 1), "index must be"),
        (lambda: SumTree(3).update(0, -1), "priority must be"),
        (lambda: SumTree(3).update(0, math.nan), "priority must be"),
        (lambda: SumTree(3).find(0), "every priority"),
        (lambda: filled([1, 1]).find(2), "mass must be below"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
