"""Rubin's rules, against their textbook form."""

import numpy as np
import pytest

from latentia.inference import uncertainty
from latentia.inference.design import Design
from latentia.inference.three_step.pooling import pooled, pooled_test
from latentia.inference.uncertainty import AsymptoticCovariance


@pytest.mark.parametrize("clusters", [None, 12])
def test_one_estimate_has_barnard_and_rubins_degrees_of_freedom(clusters):
    thetas, rng = np.array([[1.0], [1.3], [0.8], [1.1], [0.9]]), np.random.default_rng(0)
    normal = AsymptoticCovariance(thetas[:1], np.array([[0.04]]), np.zeros((1, 0)))
    complete = 1e300
    if clusters:
        design = Design(np.ones(clusters), None, np.arange(clusters))
        rows = rng.choice([-0.05, 0.05], (clusters, 1))
        normal = AsymptoticCovariance.of_influences(thetas[:1], rows, normal.flat, design)
        complete = clusters - 1
    between = 1.2 * thetas.var(ddof=1)
    total = normal.covariance.item() + between
    observed = (complete + 1) / (complete + 3) * complete * (1 - between / total)
    df = 1 / ((between / total) ** 2 / 4 + 1 / observed)

    together = pooled(thetas, [normal])

    estimate, found = together.estimate_with_df(lambda theta: theta)
    assert (estimate.value, estimate.se**2, found) == pytest.approx((thetas.mean(), total, df))
    assert together.test(lambda theta: theta).f_df == pytest.approx((1, df))


def test_chi_squares_are_pooled_by_the_d2_rule():
    together = pooled_test(
        [uncertainty.Test.of_chi_square("wald", value, 2) for value in (4, 9, 16)]
    )

    # By hand: the roots 2, 3 and 4 have variance 1, so r = 4/3; F = (29/6 - 2r) / (1 + r).
    assert (together.f, *together.f_df) == pytest.approx((13 / 14, 2, 1.75**2))
