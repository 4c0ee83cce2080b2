"""The policy gradient on the pond, against torch's derivative of the exact expected return."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from viz_core.algorithms import policy_gradient as pg
from viz_core.algorithms.gae import Rollout, estimate
from viz_core.envs import pond
from viz_core.lessons.gradient import clouds

THETA = np.random.default_rng(0).normal(size=len(pond.NEXT))


def differentiated(theta, bonus=0):
    """The expected return and its gradient, by a recursion of this test's own."""
    theta = torch.tensor(theta, requires_grad=True)

    def value(hop, ups):
        if hop == 4:
            return 0
        pad = hop * (hop + 1) // 2 + ups
        down, up = (pond.FLIES[pad + hop + 1 + a] + bonus + value(hop + 1, ups + a) for a in (0, 1))
        return theta[pad].sigmoid() * up + (-theta[pad]).sigmoid() * down

    expected = value(0, 0)
    expected.backward()
    return expected.item(), theta.grad.numpy()


def test_two_actions_that_pay_10_and_11():
    rewards, chances = np.array([10.0, 11.0]), np.array([0.5, 0.5])
    for baseline, samples, variance in [(0, [-5, 5.5], 27.5625), (10.5, [0.25, 0.25], 0)]:
        gradients = pg.one_step_gradients(rewards, 0.5, baseline)
        mean, covariance = pg.moments(gradients[:, None], chances)
        assert (gradients.tolist(), mean.item(), covariance.item()) == (samples, 0.25, variance)


def test_the_weights_of_rewards_1_2_4():
    ends = np.array([False, False, True])
    rewards, zeros = np.array([1.0, 2, 4]), np.zeros(3)
    rollout = Rollout(rewards, np.array([5.0, 3, 1]), np.array([3.0, 1, 99]), ends, zeros > 0)
    table = np.transpose([pg.four_weights(rewards, np.array([5.0, 3, 1, 0]), t) for t in range(3)])
    assert table.tolist() == [[7, 7, 7], [7, 6, 4], [2, 3, 3], [-1, 0, 3]]
    assert table[2].tolist() == estimate(rollout, 1, 1).advantages.tolist()
    assert table[3].tolist() == estimate(rollout, 1, 0).advantages.tolist()
    no_critic = rollout._replace(values=zeros, next_values=zeros)
    assert estimate(no_critic, 0.5, 1).advantages.tolist() == [3, 4, 4]


@pytest.mark.parametrize("bonus", [0, 100])
def test_the_ponds_values_are_exact(bonus):
    chances = [pg.chance_of_up(each) for each in THETA]
    start = pond.values(chances, pond.with_bonus(bonus))[pond.START]
    assert start == pytest.approx(differentiated(THETA, bonus)[0])


@pytest.mark.parametrize("baseline", [0, 6])
def test_reinforces_nudges_average_to_the_gradient(baseline):
    rng, nudges = np.random.default_rng(1), []
    for _ in range(5000):
        theta = THETA.tolist()
        pg.reinforce(theta, pond.play(theta, pond.FLIES, rng), 0.1, baseline)
        nudges.append(theta)
    gradients = (np.array(nudges) - THETA) / 0.1
    misses = gradients.mean(axis=0) - differentiated(THETA)[1]
    assert (abs(misses) < 4 * gradients.std(axis=0) / np.sqrt(5000)).all()


@pytest.mark.parametrize("bonus", [0, 100])
@pytest.mark.parametrize("error", [0, 2, 8])
def test_only_the_td_error_of_a_wrong_critic_is_biased(bonus, error):
    gradient = differentiated(np.zeros(len(pond.NEXT)), bonus)[1][list(clouds.WATCHED)]
    *unbiased, td = clouds.clouds(clouds.sample(0), bonus, error)
    assert_allclose([cloud.centre for cloud in unbiased], [gradient] * 3)
    # Each pad is visited half the time, where the chance's slope is 1/4, and up looks `error` worse.
    assert_allclose(td.centre, gradient - error / 2 / 4)


@pytest.mark.parametrize(("bonus", "error"), [(0, 0), (0, 2), (100, 8)])
def test_sampled_gradients_agree_with_the_exact_ones_in_mean_and_variance(bonus, error):
    for cloud in clouds.clouds(clouds.sample(3, 5000), bonus, error):
        standard_error = np.sqrt(cloud.covariance.diagonal() / 5000)
        assert (abs(cloud.dots.mean(axis=0) - cloud.centre) < 4 * standard_error).all()
        assert cloud.dots.var(axis=0).sum() == pytest.approx(cloud.variance, rel=0.06)
        assert_allclose(np.cov(cloud.dots.T), cloud.covariance, atol=0.04 * cloud.variance)


@pytest.mark.parametrize("error", [0, 2])
def test_each_weight_at_least_halves_the_variance(error):
    variances = np.array([each.variance for each in clouds.clouds(clouds.sample(0), 0, error)])
    assert (variances[:-1] > 2 * variances[1:]).all()


def test_a_bonus_swells_the_first_two_clouds_and_leaves_the_others():
    plain, raised = (clouds.clouds(clouds.sample(0), bonus, 2) for bonus in (0, 100))
    for before, after in zip(plain[:2], raised[:2], strict=True):
        assert after.variance > 1000 * before.variance
    for before, after in zip(plain[2:], raised[2:], strict=True):
        assert_allclose(after.dots, before.dots, atol=1e-12)
