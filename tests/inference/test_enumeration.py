"""Enumeration, three-step and BCH on a model that is no profile model: a mixture of factors."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize
from scipy.special import entr, expit

from latentia import FactorMixture
from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.relations.imputation import PeoplesPredictors
from latentia.analyses.mixture.relations.study import relations_of
from latentia.analyses.mixture.settings import MixtureSettings
from latentia.inference.design import Design
from latentia.inference.enumeration import Enumeration
from latentia.models.factor.factor_mixture import FactorMixturePath, StandardisedItems
from latentia.models.factor.items import Items

N = 400


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    x = rng.normal(size=N)
    second = rng.random(N) < expit(x - 0.8)
    y = rng.normal(size=(N, 1)) + rng.normal(0, 0.7, (N, 5)) + np.outer(second, [1, -1, 1, -1, 0])
    return x, 10 * y, rng.normal(2.0 * second)


@pytest.fixture(scope="module")
def enumeration(people):
    items = Items(list("abcde"), people[1], np.ones(N))
    data = StandardisedItems.of(items, items.scale)
    path = FactorMixturePath(FactorMixture(n_starts=10), data, 1, 0)
    return Enumeration(path, Design(np.ones(N)), [1, 2, 3])


@pytest.fixture(scope="module")
def joint(people):
    """p(row, class) for each K, by SciPy's densities from the public estimator's parameters."""
    y, densities = people[1], {}
    for k in (1, 2):
        model = FactorMixture(k, n_starts=10).fit(y)
        normals = map(stats.multivariate_normal, model.means_, model.covariances_)
        densities[k] = np.column_stack([normal.pdf(y) for normal in normals]) * model.weights_
    return densities


@pytest.fixture(scope="module")
def relations(enumeration, people):
    x, _, outcome = people
    roles = {"predictors": [Variable("x", x)], "outcomes": [Variable("z", outcome)]}
    settings = MixtureSettings.model_construct()
    filled = PeoplesPredictors.of(
        model := enumeration.information(2), roles["predictors"], settings, ()
    )
    return relations_of(model, roles | {"covariates": []}, settings, (), [], filled)


def assignments(joint):
    posteriors = joint / joint.sum(axis=1, keepdims=True)
    assigned = posteriors.argmax(axis=1)
    errors = posteriors.T @ np.eye(2)[assigned] / posteriors.sum(axis=0)[:, None]
    return posteriors, assigned, errors


def test_criteria_and_tests_find_the_two_classes(enumeration, joint):
    one, two = (np.log(joint[k].sum(axis=1)).sum() for k in (1, 2))

    tests = Enumeration(enumeration.path, enumeration.design, [1, 2, 3], draws=19).blrts

    # Five means and five loadings in each class, five shared uniquenesses, and a share.
    assert enumeration.criteria(2).bic == pytest.approx(-2 * two + 26 * np.log(N))
    entropy = 1 - entr(assignments(joint[2])[0]).sum() / (N * np.log(2))
    assert enumeration.criteria(2).entropy == pytest.approx(entropy)
    assert min(enumeration.ks, key=enumeration.design_bic) == 2
    assert [tests[2].statistic, enumeration.lmr(2).statistic] == pytest.approx(
        [2 * (two - one)] * 2
    )
    assert tests[2].p <= 0.05 < tests[3].p
    assert enumeration.lmr(1) is None


def test_bch_means_are_those_of_the_inverted_errors(relations, people, joint):
    _, assigned, errors = assignments(joint[2])
    weights = np.linalg.inv(errors)[assigned]

    means = relations.outcomes[0].bch.estimate

    assert means.value[:, 0] == pytest.approx(people[2] @ weights / weights.sum(axis=0))
    assert ((means.lower[:, 0] < [0, 2]) & (means.upper[:, 0] > [0, 2])).all()


def test_three_step_maximises_the_likelihood_of_the_assignments(relations, people, joint):
    _, assigned, errors = assignments(joint[2])

    def deviance(b):
        second = expit(b[0] + b[1] * people[0])
        return -np.log((1 - second) * errors[0, assigned] + second * errors[1, assigned]).sum()

    ours = [row.b for row in relations.predictors.three_step.coefficients]

    assert ours == pytest.approx(minimize(deviance, [0, 0]).x, abs=1e-4)  # BFGS stops at 1e-5
    assert relations.predictors.one_step.tests[0].p < 0.001
