import math

import numpy as np
import pytest
from scipy import integrate, stats

from viz_core.algorithms.importance import (
    FUNCTIONS,
    Gaussian,
    discrete_variance,
    exact_variance,
    reweight,
)

P = Gaussian(0.3, 1.2)


def test_the_coin():
    variances = [
        discrete_variance(np.full(2, 0.5), np.array(q), np.arange(2))
        for q in ([0.5, 0.5], [0.9, 0.1], [0.1, 0.9])
    ]
    assert variances == pytest.approx([0.25, 2.25, 1 / 36])


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("q", [P, Gaussian(1, 1.1), Gaussian(2.5, 2)])
def test_exact_and_sampled_figures_agree_with_quadrature(name, q):
    f, p_of, q_of = FUNCTIONS[name], stats.norm(*P).pdf, stats.norm(*q).pdf
    mean = integrate.quad(lambda x: f.at(x) * p_of(x), -15, 15, points=[3])[0]
    square = integrate.quad(lambda x: (f.at(x) * p_of(x)) ** 2 / q_of(x), -15, 15, points=[3])[0]
    assert (f.mean(P), exact_variance(P, q, f)) == pytest.approx((mean, square - mean**2), rel=1e-6)
    run = reweight(np.random.default_rng(0).normal(*q, 200_000), P, q, f)
    assert abs(run.estimates[-1] - mean) < 4 * math.sqrt(square / 200_000)


def test_effective_sample_size_falls_as_exp_of_the_squared_distance():
    run = reweight(
        np.random.default_rng(0).normal(0.8, 1, 200_000),
        Gaussian(0, 1),
        Gaussian(0.8, 1),
        FUNCTIONS["line"],
    )
    assert run.ess[-1] / 200_000 == pytest.approx(math.exp(-0.64), rel=0.03)


def test_the_variance_is_infinite_from_half_of_ps():
    variances = [
        exact_variance(Gaussian(0, 1), Gaussian(0, v**0.5), FUNCTIONS["line"])
        for v in (0.4, 0.5, 0.51)
    ]
    assert np.isinf(variances).tolist() == [True, True, False]
