"""Each profile's AUC and calibration, against the membership that a simulation knows."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from latentia.analyses.mixture.rbf_lpa.accuracy import accuracy, classified, memberships
from latentia.inference.design import Design
from latentia.inference.roc import graded_area, roc

MEANS = np.array([[0, 0], [2, 0], [1, np.sqrt(3)]])  # two standard deviations apart


def model(order=(0, 1, 2), sharpness=1.0):
    """The true model, or an overconfident one, with its profiles in some order."""

    def priors(x):
        return softmax(sharpness * x * [1.5, 0, -1], axis=1)[:, order]

    def evaluate(x, y):
        joint = priors(x) * stats.norm.pdf(y[:, None], MEANS[list(order)]).prod(axis=2)
        return joint / joint.sum(axis=1, keepdims=True), None

    return SimpleNamespace(priors=priors, evaluate=evaluate)


def simulate(n):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, 1))
    known = (rng.random((n, 1)) > model().priors(x).cumsum(axis=1)[:, :2]).sum(axis=1)
    return x, rng.normal(MEANS[known]), known


def judged(x, y, design, sharpness=1.0):
    orders, weights = [(0, 1, 2), (1, 2, 0), (2, 1, 0)], design.weights
    folds = [
        memberships(model(order, sharpness), x, y, weights, np.full(len(x), 1 / 3))
        for order in orders
    ]
    return accuracy(folds, classified(model(), x, y, weights)[1], design)


def test_the_correction_recovers_what_true_membership_shows():
    x, y, known = simulate(20_000)
    priors, classes = classified(model(), x, y, np.ones(len(x)))

    for c, profile in enumerate(judged(x, y, Design(np.ones(len(x))))):
        truth = roc_auc_score(known == c, priors[:, c])
        assert profile.auc.value == pytest.approx(truth, abs=3 * profile.auc.se)
        assert roc_auc_score(classes.assigned == c, priors[:, c]) < truth - 5 * profile.auc.se
        assert profile.slope.value == pytest.approx(1, abs=3 * profile.slope.se)
        assert profile.calibration.observed == pytest.approx(
            profile.calibration.predicted, abs=0.05
        )
        assert profile.agreement == pytest.approx(1)


def test_overconfidence_is_not_confirmed_by_its_own_posteriors():
    x, y, known = simulate(20_000)
    first = judged(x, y, Design(np.ones(len(x))), sharpness=3)[0]

    truth = np.polyfit(model(sharpness=3).priors(x)[:, 0], known == 0, 1)[0]

    assert first.slope.value == pytest.approx(truth, abs=0.04)
    assert first.slope.upper < 0.8


def test_frequencies_are_people_and_copies_in_a_cluster_are_not():
    x, y, _ = simulate(300)
    copies = np.arange(300).repeat(4)
    once, counted = (judged(x, y, Design(np.full(300, count)))[0] for count in (1.0, 4.0))
    repeated, clustered = (
        judged(x[copies], y[copies], Design(np.ones(1200), None, cluster))[0]
        for cluster in (None, copies)
    )

    assert counted.auc == pytest.approx(repeated.auc)
    assert counted.slope.se == pytest.approx(repeated.slope.se)
    assert clustered.auc.se == pytest.approx(once.auc.se, rel=0.02)


def test_nothing_is_said_if_a_fold_lacks_the_profiles():
    x, y, _ = simulate(100)
    ones = np.ones(100)

    assert accuracy([None], classified(model(), x, y, ones)[1], Design(ones)) == []


def test_a_graded_area_is_the_weighted_share_of_pairs_in_order():
    rng = np.random.default_rng(0)
    scores, weights = rng.integers(6, size=40) * 1.0, rng.uniform(0.5, 2, 40)
    is_case = scores + rng.normal(0, 2, 40) > 2.5
    members, design = np.where(is_case, 1.1, -0.2), Design(np.ones(40), weights)
    pairs = np.outer(weights * members, weights * (1 - members))
    ahead = (np.sign(scores[:, None] - scores) + 1) / 2

    assert graded_area(scores, members, design).value == pytest.approx(
        (pairs * ahead).sum() / pairs.sum()
    )
    assert graded_area(scores, 1.0 * is_case, design) == pytest.approx(
        roc(scores, is_case, design).auc
    )
