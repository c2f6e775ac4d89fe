"""The spline logit, and the two-step logit and forest."""

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import BSpline
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import SplineTransformer

from latentia import LatentProfiles
from latentia.data.arrays import columns_of
from latentia.data.limits import MOST_INPUTS
from latentia.data.predictors import Coding
from latentia.models.rbf_lpa import baselines
from latentia.models.rbf_lpa.splines import basis, splined
from latentia.models.rbf_lpa.training import Training
from latentia.models.ridge import ridge_logit


def misfit(terms, target):
    z = np.c_[np.ones(len(terms)), terms]
    return np.abs(z @ np.linalg.lstsq(z, target)[0] - target).max()


def test_the_basis_spans_the_cubic_splines_with_knots_at_weighted_quartiles():
    values, weights = np.arange(12.0) ** 2, np.r_[np.ones(11), 6]
    even = basis(values[:9], np.ones(9))
    spline = BSpline([0] * 4 + [4, 16, 36] + [64] * 4, [3, -1, 4, 1, -5, 9, 2], 3)

    assert even.shape == (9, 7)
    assert misfit(even, spline(values[:9])) < 1e-9
    repeated = basis(values.repeat(weights.astype(int)), np.ones(17))
    assert basis(values, weights) == pytest.approx(repeated[:12])


@pytest.mark.parametrize(
    ("known", "period", "knots"),
    [
        ([1, 2, 4, 7, 11, 16, 22], None, [1, 2, 7, 16, 22]),
        ([1, 2, 4, 7, 11, 16, 22], 24, [1, 2, 4, 11, 16, 25]),
        ([3, 4, 20], None, [3, 4, 20]),
        ([3, 4, 20], 24, [3, 4, 20, 27]),
    ],
)
def test_the_basis_is_scikit_learns(known, period, knots):
    values, weights = np.r_[known, -5:30:0.7], np.r_[np.ones(len(known)), np.zeros(50)]

    peer = SplineTransformer(knots=np.c_[knots], extrapolation="periodic" if period else "constant")
    assert basis(values, weights, period) == pytest.approx(peer.fit_transform(values[:, None]))


@pytest.mark.parametrize("noise", [1, 0.01])
def test_the_two_step_logit_is_scikit_learns_even_under_separation(noise):
    rng = np.random.default_rng(0)
    z, weights = rng.normal(size=(200, 3)), rng.uniform(0.5, 2, 200)
    labels = np.array([0, 1, 3])[(z + noise * rng.gumbel(size=z.shape)).argmax(axis=1)]

    chances = ridge_logit(z, labels, weights, z, 4)

    peer = LogisticRegression(C=100, solver="newton-cg", tol=1e-10).fit(z, labels, weights)
    assert chances[:, [0, 1, 3]] == pytest.approx(peer.predict_proba(z), abs=1e-3)
    assert not chances[:, 2].any()
    assert ridge_logit(z, np.ones(200, int), weights, z[:1], 2).tolist() == [[0, 1]]


def test_ties_gaps_and_new_values_get_sensible_terms():
    values = np.r_[np.zeros(90), 1:11, np.nan, 1e6]
    terms = basis(values, np.r_[np.ones(101), 0])

    assert terms.shape[1] == 7
    assert terms[-1] == pytest.approx(terms[99])
    assert terms[-2] == pytest.approx(terms[:100].mean(axis=0))
    assert misfit(basis(np.array([1.0, 2, 3]), np.ones(3)), np.array([0, 5, 1])) < 1e-9
    assert basis(np.array([1.0, 2, 2, 7]), np.array([1, 1, 1, 0])) is None


def test_a_periodic_basis_joins_its_ends():
    hours = np.r_[0:24, 23.9999, 24, -1]
    terms = basis(hours, np.r_[np.ones(24), 0, 0, 0], 24)

    assert terms[-3:] == pytest.approx(terms[[0, 0, 23]], abs=1e-3)
    assert misfit(terms, np.cos(2 * np.pi * hours / 24)) < 0.02


def test_too_many_predictors_leave_splines_to_those_that_bend():
    x = np.random.default_rng(0).normal(size=(300, 190))
    columns, ones = columns_of(x), np.ones(300)
    members = np.eye(2)[(np.abs(x[:, 100]) > 0.7).astype(int)]

    expanded, _ = splined(Coding.learn(columns, ones, ()), columns, ones, members)

    assert len(expanded) == 196 <= MOST_INPUTS
    assert np.column_stack([c.values for c in expanded[100:107]]) == pytest.approx(
        basis(x[:, 100], ones)
    )


def trained(table, weights=None):
    path = LatentProfiles(2, n_starts=4).path(columns_of(table[["y0", "y1"]]), weights)[0]
    return Training(path, 2, columns_of(table[["age", "town"]]), ["town"], units=0)


@pytest.fixture(scope="module")
def table():
    rng, n = np.random.default_rng(0), 600
    table = pd.DataFrame({"age": rng.uniform(-2, 2, n), "town": rng.choice(list("abc"), n)})
    table["truth"] = expit(2 * table["age"] ** 2 - 3 + 2 * (table["town"] == "b"))
    table["high"] = rng.random(n) < table["truth"]
    table[["y0", "y1"]] = rng.normal(4.0 * table[["high"]], 1, (n, 2))
    table.loc[:9, "age"] = np.nan
    return table


def test_both_follow_a_curve_that_the_logit_misses(table):
    training, y = trained(table), table[["y0", "y1"]].to_numpy()
    columns = columns_of(table[["age", "town"]])

    def error(expected):
        return np.abs(expected[:, 0] / 4 - table["truth"])[10:].mean()

    spline = baselines.of_splines(training, columns, False, np.arange(600), y)
    forest = baselines.of_profiles(training, training.x, y)["two_step_forest"]

    assert error(spline.expected) < 0.05
    # Over twelve seeds, scikit-learn's forest errs by 0.0999, with a standard deviation of 0.0018.
    assert error(forest.expected) == pytest.approx(0.0999, abs=0.004)
    assert error(training.trained(training.logit).expected(training.x)) > 0.2
    assert np.isfinite([spline.loglik, forest.loglik]).all()


def test_the_forest_counts_frequencies_as_people(table):
    few, counts = table[:120], np.arange(120) % 3 + 1
    weighted, repeated = trained(few, counts), trained(few.loc[few.index.repeat(counts)][::-1])

    priors = [baselines.forest_priors(each, weighted.x) for each in (weighted, repeated)]

    assert priors[0] == pytest.approx(priors[1])
    assert priors[0].min() >= 0.001 / 1.002 - 1e-12


def test_the_forest_follows_sampling_weights(table):
    idle = table.assign(age=np.arange(600) % 3, town=np.arange(600) % 2)
    weights = np.where(table["high"], 1.7, 0.3)
    training = trained(idle, weights)

    share = baselines.forest_priors(training, training.x)[:, 0].mean()

    assert share == pytest.approx(np.average(table["high"], weights=weights), abs=0.02)
