"""Estimates, tests and limits where a class has nobody, or less than nobody, in a category."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.relations.outcomes import outcome_comparison
from latentia.inference.design import Design
from latentia.inference.three_step.class_comparison import compare_classes
from latentia.inference.three_step.membership import three_step
from latentia.inference.three_step.predictor_tests import likelihood_profile
from latentia.inference.three_step.third_step import ThirdStep

SHARES, ERRORS = np.array([0.4, 0.35, 0.25]), 0.88 * np.eye(3) + 0.04


def misclassified(rng, n=400):
    """The true classes, a covariate that goes with them, and the assigned classes."""
    true = rng.choice(3, n, p=SHARES)
    assigned = (rng.random((n, 1)) > ERRORS.cumsum(axis=1)[true]).sum(axis=1)
    x = rng.normal(true / 2)
    return true, x - x.mean(), ThirdStep(assigned, ERRORS, SHARES, Design(np.ones(n)))


def adjusted(y, x, step):
    outcome, findings = Variable("y", y * 1.0, list("abc")[: int(y.max()) + 1]), []
    table = outcome_comparison(outcome, [Variable("x", x)], step, True, findings).adjusted
    return table, [finding.code for finding in findings]


@pytest.mark.parametrize("rate", [0, 0.01, 0.03])
def test_a_class_with_next_to_no_cases_differs_from_those_with_many(rate):
    rng, truth, at_zero = np.random.default_rng(0), np.array([0.4, rate, 0.4]), 0
    for _ in range(15):
        true, x, step = misclassified(rng)
        table, _ = adjusted(rng.random(400) < expit(logit(truth)[true] + 0.8 * x), x, step)

        # Their standard errors are up to 0.07.
        assert table.estimate.value[:, 1] == pytest.approx(truth, abs=0.2)
        above, _, below = table.pairs
        assert (above.direction, below.direction) == (1, -1)
        assert max(above.p, below.p) < 0.01
        at_zero += table.estimate.value[1, 1] == 0
    assert at_zero or rate > 0.01


def test_a_negative_cell_is_zero_and_the_other_classes_are_their_own_logit():
    rng = np.random.default_rng(1)
    true, x, step = misclassified(rng)
    yes = (rng.random(400) < expit(x)) & (true != 1) & (step.assigned != 1)
    members, sign = step.bch_weights, 2 * yes[:, None] - 1
    assert yes @ members[:, 1] < 0

    def loss(b):
        return -(members[:, [0, 2]] * np.log(expit(sign * (b[:2] + b[2] * x[:, None])))).sum()

    b, (table, _) = minimize(loss, np.zeros(3)).x, adjusted(yes, x, step)
    assert table.estimate.value[:, 1] == pytest.approx([expit(b[0]), 0, expit(b[1])], abs=1e-4)
    assert table.slopes.value.item() == pytest.approx(b[2], abs=1e-4)
    assert np.isnan(table.estimate.se[:, 1]).tolist() == [False, True, False]


@pytest.mark.parametrize("absent", [0, 1, 2])
def test_any_of_three_categories_can_be_the_empty_one(absent):
    rng = np.random.default_rng(2)
    true, x, step = misclassified(rng, 3000)
    lacking = (true == 0) | (step.assigned == 0)
    y = np.where(lacking, absent + rng.integers(1, 3, 3000), rng.integers(3, size=3000)) % 3

    value = adjusted(y, x, step)[0].estimate.value

    assert value[0, absent] == 0
    assert value[0] == pytest.approx((1 - np.eye(3)[absent]) / 2, abs=0.05)
    assert value[1:] == pytest.approx(1 / 3, abs=0.05)


def test_two_classes_without_cases_are_alike():
    rng = np.random.default_rng(3)
    _, x, step = misclassified(rng)

    pair = adjusted((step.assigned == 1) & (rng.random(400) < 0.5), x, step)[0].pairs[1]

    assert (pair.classes, pair.direction, pair.p) == ((1, 3), 0, 1)


def test_a_covariate_that_separates_the_answers_leaves_only_the_tests():
    rng = np.random.default_rng(4)
    true, x, step = misclassified(rng)
    yes = (x > 0) & (rng.random(400) < np.array([0.2, 0.8, 0.5])[true])

    table, codes = adjusted(yes, (x > 0) * 1.0, step)

    assert "adjusted-test-only" in codes
    assert np.isnan(table.estimate.value).all()
    assert [pair.direction for pair in table.pairs] == [0, 0, 0]
    assert table.overall.p < 0.001


def test_a_pair_with_few_cases_holds_its_size_beside_a_class_with_many():
    rng, logits, p = np.random.default_rng(5), logit([0.03, 0.4, 0.03]), []
    for _ in range(100):
        true, x, step = misclassified(rng)
        yes = rng.random(400) < expit(logits[true] + 0.8 * x)
        p.append(compare_classes(yes * 1.0, True, x[:, None], step).test([0, 2]).p)
    assert np.mean(np.array(p) < 0.05) <= 0.06


@pytest.mark.parametrize("other", [1, 2])
def test_a_limit_beside_several_empty_cells_is_that_of_the_profile_likelihood(other):
    counts = np.array([[95.0, 48, 5, 11], [1, 24, 16, 0]])  # by predictor and assigned class
    errors = np.array(
        [
            [0.984746, 0.011272, 0.003982, 9e-13],
            [0.013229, 0.986771, 1.6e-12, 2.7e-25],
            [0.106052, 0.330504, 0.563444, 1.7e-13],
            [0.509391, 1e-14, 0.012247, 0.478362],
        ]
    )
    x, assigned = np.nonzero(counts)
    shares = np.linalg.solve(errors.T, counts.sum(axis=0) / 200)
    step = ThirdStep(assigned, errors, shares, Design(counts[x, assigned]))
    regression = three_step(step, x[:, None] * 1.0)

    def ratio(slope):
        def loss(free):
            intercepts, slopes = np.r_[0, free[:3]], np.insert(np.r_[0, free[3:]], other, slope)
            chances = softmax([intercepts, intercepts + slopes], axis=1) @ errors
            return -(counts * np.log(chances)).sum()

        starts = np.random.default_rng(0).normal(0, 2, (6, 5))
        return 2 * (regression.loglik + min(minimize(loss, start).fun for start in starts))

    contrast = regression.contrasts(0)[other - 1, 1]
    found = likelihood_profile(regression, contrast, 1.0, np.inf)

    assert ratio(found.lower) == pytest.approx(stats.chi2.ppf(0.95, 2), abs=0.02)
    assert found.ratio == pytest.approx(ratio(0), abs=0.02)
    assert found.upper == np.inf
    for far in (8, 12, 20):
        loss = regression.loglik - regression.profile_loglik(contrast, far)
        assert loss == pytest.approx(0, abs=0.1)
