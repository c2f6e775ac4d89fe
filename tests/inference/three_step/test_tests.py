"""The tests of predictors and outcomes, against textbook values and brute force."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import logit

from latentia.engine.newton import maximise, observed_information
from latentia.engine.sample import Sample
from latentia.inference import uncertainty
from latentia.inference.classification import Classification
from latentia.inference.design import Design
from latentia.inference.information import Information
from latentia.inference.three_step.class_comparison import compare_classes
from latentia.inference.three_step.membership import _logit_information, three_step
from latentia.inference.three_step.predictor_tests import likelihood_profile, predictor_test
from latentia.inference.three_step.score_tests import NullSpread
from latentia.inference.three_step.third_step import ThirdStep
from latentia.models.indicators import Indicators
from latentia.models.mixture.measurement import Structure
from latentia.models.mixture.profile_path import ProfilePath


def people(table):
    """The row and the column of each person in a table of counts."""
    table = np.array(table)
    return np.indices(table.shape).reshape(2, -1).repeat(table.ravel(), axis=1)


def certain(groups, **design):
    return ThirdStep.certain(groups, groups.max() + 1, Design(np.ones(len(groups)), **design))


@pytest.mark.parametrize("adjusted", [False, True])
def test_a_large_mean_costs_an_outcome_no_digits(adjusted):
    rng, groups = np.random.default_rng(0), np.arange(90) % 3
    y = np.rint(64 * rng.normal(groups / 2)) / 64  # which the shift leaves exact
    x = rng.normal(size=(90, 1)) if adjusted else None

    near, far = (compare_classes(y + shift, False, x, certain(groups)) for shift in (0, 1e9))

    assert far.estimate().value - 1e9 == pytest.approx(near.estimate().value, abs=1e-6)
    assert far.estimate().se == pytest.approx(near.estimate().se, rel=1e-6)
    assert np.ravel(far.difference(0, 1)) == pytest.approx(np.ravel(near.difference(0, 1)), 1e-6)
    assert far.test([0, 1, 2]).p == pytest.approx(near.test([0, 1, 2]).p, rel=1e-5)


def test_a_class_without_cases_is_no_evidence():
    groups, cases = people([[180, 7], [88, 1], [24, 0]])
    found = compare_classes(cases.astype(float), True, None, certain(groups))

    assert found.wald([0, 1, 2]).p < 0.05
    assert min(found.test(classes).p for classes in ([0, 1, 2], [0, 1], [0, 2], [1, 2])) > 0.2
    wilson = stats.binomtest(0, 24).proportion_ci(method="wilson")
    assert found.estimate().upper[2, 1] == pytest.approx(wilson.high)


def test_two_certain_classes_get_pearsons_test():
    table = [[50, 30, 25], [40, 45, 30], [60, 25, 25]]
    groups, answers = people(table)
    found = compare_classes(answers.astype(float), True, None, certain(groups))

    for classes in ([0, 1, 2], [0, 1], [1, 2]):
        expected = stats.chi2_contingency(np.array(table)[classes])
        assert found.test(classes)[1:4] == pytest.approx(
            (expected.statistic, expected.dof, expected.pvalue)
        )


def test_the_null_spread_has_the_moments_of_all_possible_answers():
    rng, n = np.random.default_rng(0), 6
    chances, terms = rng.dirichlet([6, 1, 0.5], n), rng.normal(size=(n, 3, 2))
    terms -= np.einsum("ic,icq->iq", chances, terms)[:, None]
    design = Design(np.ones(n), rng.lognormal(size=n))
    null = NullSpread.of_categories(terms, chances, design.weight_powers, np.ones((2, 3)))

    answers = np.array(list(product(range(3), repeat=n)))
    chance = chances[np.arange(n), answers].prod(axis=1)
    squares = ((design.weights @ terms[np.arange(n), answers] @ null.whitening) ** 2).sum(axis=1)
    assert chance @ squares == pytest.approx(2)
    assert chance @ (squares - 2) ** 2 == pytest.approx(4 + null.excess)


@pytest.mark.parametrize("categorical", [False, True])
def test_only_the_clusters_that_have_the_outcome_give_degrees_of_freedom(categorical):
    rng, cluster = np.random.default_rng(1), np.arange(1200) // 30
    step = certain(rng.integers(3, size=1200), cluster=cluster).take(cluster < 9)
    y = rng.integers(2, size=270).astype(float)
    found = compare_classes(y, categorical, None, step)

    wald, test = found.wald([0, 1, 2]), found.normal.test(found.fit.differences([0, 1, 2]))
    # Korn and Graubard: (d - q + 1) / (d q) times the Wald statistic is F(q, d - q + 1).
    assert test.p == pytest.approx(stats.f.sf(wald.chi_square * 7 / 16, 2, 7))
    assert found.test([0, 1, 2]).p >= test.p


def test_a_mean_of_normal_people_has_about_as_many_degrees_of_freedom_as_people():
    n = 20_000
    root = np.random.default_rng(0).normal(size=(n, 1))
    found = uncertainty.Influence(root, Design(np.ones(n))).df(np.eye(1))
    assert found == pytest.approx(n, rel=0.1)  # the kurtosis's own sampling error is 2%


@pytest.mark.parametrize("covariate", [False, True])
@pytest.mark.parametrize("categorical", [False, True])
def test_frequencies_are_repeated_rows(categorical, covariate):
    rng, n = np.random.default_rng(2), 120
    groups, frequency = rng.integers(3, size=n), rng.integers(1, 4, size=n)
    y = (rng.random(n) < 0.2) * 1.0 if categorical else rng.lognormal(size=n)
    x, errors, weights = rng.normal(size=(n, 1)), 0.7 * np.eye(3) + 0.1, rng.lognormal(0, 0.5, n)

    def compared(rows, frequency):
        step = ThirdStep(groups[rows], errors, np.full(3, 1 / 3), Design(frequency, weights[rows]))
        found = compare_classes(y[rows], categorical, x[rows] if covariate else None, step)
        return np.r_[np.ravel(found.estimate()), found.test([0, 1]).p, found.test([0, 1, 2]).p]

    repeated = np.arange(n).repeat(frequency)
    assert compared(np.arange(n), frequency * 1.0) == pytest.approx(
        compared(repeated, np.ones(len(repeated))), rel=1e-3
    )


def test_a_predictors_test_is_g_squared_or_pearsons_whichever_is_more_cautious():
    for table, method in (
        ([[60, 40], [45, 50], [33, 0]], "likelihood-ratio"),
        (
            [[200, 30], [150, 22], [40, 2]],
            "score",
        ),
    ):
        groups, x = people(table)
        test = predictor_test(three_step(certain(groups), x[:, None] * 1.0), [0])
        kind = "pearson" if method == "score" else "log-likelihood"
        expected = stats.chi2_contingency(table, lambda_=kind).statistic
        assert (test.method, test.chi_square) == (method, pytest.approx(expected, abs=1e-3))


def test_an_empty_cell_has_the_exact_limit_and_p():
    # Beside so many others, whose rate is then known, the 33 are a binomial sample.
    step = ThirdStep.certain(np.array([0, 0, 1]), 2, Design(np.array([630_000.0, 370_000, 33])))
    regression = three_step(step, np.array([[0.0], [1], [0]]))

    found = likelihood_profile(regression, regression.contrasts(0)[0, 1], 1.0, np.inf)

    assert found.p == pytest.approx(0.63**33, rel=0.01)
    assert found.lower == -np.inf
    assert found.upper == pytest.approx(logit(1 - 0.05 ** (1 / 33)) - logit(0.37), abs=0.005)


@pytest.fixture(scope="module")
def overlapping():
    rng, n = np.random.default_rng(5), 300
    x = rng.normal(size=(n, 1))
    true = (np.c_[np.zeros(n), x, -x] + rng.gumbel(size=(n, 3))).argmax(axis=1)
    y = rng.normal(2.2 * np.eye(3)[true])
    path = ProfilePath(Indicators(list("abc"), y, np.ones(n)), Structure(), 10, 0)
    return path.solution(3), path.data.rows.y, x, rng.normal(true + x[:, 0])


def test_the_logits_information_is_the_derivative_of_its_gradient(overlapping):
    _, y, x, _ = overlapping
    step = ThirdStep(
        y.argmax(axis=1), 0.7 * np.eye(3) + 0.1, np.full(3, 1 / 3), Design(np.ones(300))
    )
    model = three_step(step, x).information
    given = model.mixture, model.theta + 0.3, model.sample
    assert _logit_information(*given) == pytest.approx(observed_information(*given), abs=1e-6)


@pytest.mark.parametrize("what", ["slopes", "means", "adjusted means", "adjusted proportions"])
def test_a_persons_influence_is_the_change_that_refitting_all_steps_shows(overlapping, what):
    fit, y, x, outcome = overlapping
    assigned = fit.mixture.posteriors(fit.theta, Sample(y))[0].argmax(axis=1)

    def analysed(weights):
        sample, design = Sample(y, weights=weights), Design(weights)
        theta = maximise(fit.mixture, fit.theta, sample)[0]
        found = Classification(fit.mixture.posteriors(theta, sample)[0], weights)
        vars(found)["assigned"] = assigned  # the rule's own changes are of second order
        step = ThirdStep.of(Information(fit.mixture, theta, sample, design), found)
        if what == "slopes":
            regression = three_step(step, x)
            return regression.corrected, regression.coefficients(0)
        binary = "proportions" in what
        values = (outcome > 1) * 1.0 if binary else outcome
        found = compare_classes(values, binary, x if "adjusted" in what else None, step)
        return found.normal, found.fit.differences([0, 1, 2])

    normal, quantity = analysed(np.ones(300))
    for person in (0, 1, 2):
        nudge = 0.05 * (np.arange(300) == person)
        (up, above), (down, below) = analysed(1 + nudge), analysed(1 - nudge)
        change = 1e-4 * normal.influence.root[person]
        expected = (quantity(normal.theta + change) - quantity(normal.theta)) / 1e-4
        # Refits stop within about 1e-5 of their maxima, and an influence is about 1e-2.
        assert (above(up.theta) - below(down.theta)) / 0.1 == pytest.approx(expected, abs=3e-4)


@pytest.mark.parametrize("clusters", [0, 12])
def test_rare_and_skewed_outcomes_hold_their_size_in_a_small_class(clusters):
    rng, n, rejected = np.random.default_rng(6), 300, []
    for _ in range(150):
        cluster = rng.integers(clusters, size=n) if clusters else None
        step = certain(rng.choice(3, n, p=[0.6, 0.32, 0.08]), cluster=cluster)
        for y, categorical in ((rng.random(n) < 0.04, True), (rng.lognormal(size=n), False)):
            found = compare_classes(y * 1.0, categorical, None, step)
            rejected += [[found.test([0, 1, 2]).p < 0.05, found.wald([0, 1, 2]).p < 0.05]]
    ours, walds = np.mean(rejected, axis=0)
    assert ours <= 0.075 < 0.15 < walds


def test_oversampled_cases_keep_their_power_and_their_precision():
    groups, cases = people([[200, 100], [196, 200], [200, 100]])
    step = certain(groups, sampling=np.where(cases, 1.0, 50.0))

    found = compare_classes(cases * 1.0, True, None, step)

    estimate = found.estimate()
    assert max(found.test([0, 1, 2]).p, found.wald([0, 1, 2]).p) < 0.001
    assert (estimate.upper - estimate.lower) / estimate.se == pytest.approx(4, abs=0.6)


def test_a_pair_of_means_borrows_no_variance_from_a_third_class():
    rng, groups = np.random.default_rng(7), np.arange(600) % 3
    y = rng.normal(np.array([0, 0.5, 0])[groups], np.array([1, 1, 6])[groups])

    found = compare_classes(y, False, None, certain(groups)).test([0, 1])

    # The two classes' own t test, as a normal deviate.
    expected = stats.ttest_ind(y[groups == 0], y[groups == 1]).pvalue
    assert stats.norm.isf(found.p) == pytest.approx(stats.norm.isf(expected), rel=0.05)


def test_predictors_of_whole_clusters_use_up_degrees_of_freedom():
    rng, cluster = np.random.default_rng(8), np.arange(900) // 30
    x = np.column_stack([rng.normal(size=(30, 12))[cluster], rng.normal(size=900)])

    regression = three_step(certain(rng.integers(2, size=900), cluster=cluster), x)

    assert regression.corrected.df(regression.coefficients(0))[0, -1] == 30 - 1 - 12
    assert predictor_test(regression, [0]).f_df[1] == 17
