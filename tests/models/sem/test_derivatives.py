"""Gradients, curvature and influences against differences, and the likelihood against SciPy's."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

import latentia as lt
from latentia.models.sem.estimation import likelihood, saturated
from latentia.models.sem.estimation.conditional import ConditionalStatistics
from latentia.models.sem.estimation.ordinal import OrdinalStatistics
from latentia.models.sem.indices import implied_moments

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
CHAIN = "X =~ x1:x3; M =~ m1:m3; Y =~ y1:y3; M ~ X + age; Y ~ M + X; x2 ~~ m2; X ~~ age"
LOOP = "X =~ x1:x3; M =~ m1:m3; Y =~ y1:y3; M ~ 0.2*Y + X + age; Y ~ M + X"
FIRST = np.zeros(1, np.intp)


def nudged(fit, step=1e-5):
    """A point off the minimum, and the batch of steps up and down from it."""
    theta = fit.theta + 0.02 * fit.units * np.random.default_rng(0).normal(size=fit.theta.shape)
    steps = step * np.diag(fit.units)
    return theta, theta + steps, theta - steps, 2 * step * fit.units


@pytest.mark.parametrize("syntax", [CHAIN, LOOP])
@pytest.mark.parametrize("table", ["answers", "gapped"])
def test_the_likelihoods_gradient_and_hessian(syntax, table, request):
    model = lt.SEM(syntax, group="group", equal=["loadings", "intercepts"])
    fit = model.fit(request.getfixturevalue(table), weights="w")._held()[1]
    theta, up, down, width = nudged(fit)

    fit.discrepancy.sharpen(theta)
    here, above, below = (fit.discrepancy.evaluate(at, FIRST) for at in (theta, up, down))

    units = fit.units
    np.testing.assert_allclose(
        (above.value - below.value) / width * units, here.gradient[0] * units, atol=1e-6
    )
    hessian = (above.gradient - below.gradient) / width[:, None]
    np.testing.assert_allclose((hessian - here.hessian[0]) * np.outer(units, units), 0, atol=1e-6)


@pytest.mark.parametrize("parameterization", ["delta", "theta"])
@pytest.mark.parametrize("joint", ["", "X ~~ age"])
def test_the_weighted_gradient_with_an_ordered_mediator(rated, parameterization, joint):
    syntax = f"X =~ x1:x3; Y =~ y1:y3; m1 ~ X + age; Y ~ m1 + X; w ~ Y; {joint}"
    equal = ["thresholds", "loadings", "intercepts"]
    fit = (
        lt.SEM(syntax, "wlsmv", "group", equal=equal, parameterization=parameterization)
        .fit(rated)
        ._held()[1]
    )
    theta, up, down, width = nudged(fit)

    here, above, below = (fit.discrepancy.evaluate(at, FIRST) for at in (theta, up, down))

    differences = (above.value - below.value) / width
    np.testing.assert_allclose((differences - here.gradient[0]) * fit.units, 0, atol=1e-6)


def test_the_likelihood_is_that_of_each_rows_answers(gapped):
    model = lt.SEM(CHAIN).fit(gapped)
    means, covariances = implied_moments(model._held()[1], 0)
    scale, total = model.scale_, 0
    means, covariances = scale.restore(means), covariances * np.outer(scale.spread, scale.spread)

    for row in gapped[model.observed_].to_numpy():
        seen = ~np.isnan(row)
        total += multivariate_normal.logpdf(row[seen], means[seen], covariances[np.ix_(seen, seen)])

    assert model.loglik_ == pytest.approx(total, abs=1e-6)


@pytest.mark.parametrize("is_conditional", [False, True])
def test_a_persons_influence_on_the_statistics_is_that_of_their_weight(is_conditional):
    """The information is an outer product, as in lavaan, so they agree only in a large sample."""
    rng, n, counts = np.random.default_rng(0), 40_000, np.array([2, 0, 1, 0, 3, 0])
    values = rng.normal(size=(n, 1)) * 0.7 + 0.7 * rng.normal(size=(n, 6))
    for column in np.flatnonzero(counts):
        values[:, column] = np.digitize(values[:, column], np.linspace(-0.6, 0.9, counts[column]))
    values[:, :5][rng.random((n, 5)) < 0.1] = np.nan
    given = {"given": np.arange(6) == 5} if is_conditional else {}
    weighted = partial(
        ConditionalStatistics if given else OrdinalStatistics, values, counts=counts, **given
    )
    statistics, some = weighted(np.ones(n)), (values[:, 0] > 0) & (values[:, 1] > 0.5)

    moved = weighted(1 + 0.01 * some).vector - statistics.vector

    foreseen = 0.01 * statistics.influence()(slice(None))[some].sum(axis=0)
    np.testing.assert_allclose(moved, foreseen, atol=0.02 * np.abs(moved).max())


@pytest.mark.parametrize("gaps", [0, 0.02])
def test_pooled_people_keep_the_scaling_of_a_test_with_few_degrees_of_freedom(gaps, monkeypatch):
    rng = np.random.default_rng(0)
    people = (
        pd.DataFrame(rng.normal(size=(6000, 14)))
        .add_prefix("v")
        .mask(rng.random((6000, 14)) < gaps)
    )
    others = " + ".join(people.columns[3:])
    model = lt.SEM(f"v1 ~ v0 + {others}; v2 ~ v1 + {others}")
    exact = model.fit(people).fit_indices_
    monkeypatch.setattr(saturated, "UNIT_CELLS", 3000 * 15**2)

    pooled = model.fit(people).fit_indices_

    # Three times the √(2 / 3000) that is expected on one degree of freedom; without gaps, exact.
    assert pooled.scaling_factor == pytest.approx(exact.scaling_factor, rel=0.08 if gaps else 1e-9)


def test_errors_keep_their_digits_when_many_variables_save_memory(gapped, monkeypatch):
    exact = lt.SEM(CHAIN).fit(gapped).parameters().se
    monkeypatch.setattr(likelihood, "MANY_VARIABLES", 0)
    np.testing.assert_allclose(lt.SEM(CHAIN).fit(gapped).parameters().se, exact, rtol=1e-5)
