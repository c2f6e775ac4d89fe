"""Each statistic against an independent derivation, on simulated data."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit

from latentia.engine.algebra import reorder
from latentia.engine.compute import parallel
from latentia.inference import blrt
from latentia.inference.classification import Classification, matched
from latentia.inference.design import Design
from latentia.inference.information import pseudo_inverse
from latentia.inference.lmr import tail
from latentia.inference.three_step import bch
from latentia.inference.three_step.membership import three_step
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.uncertainty import AsymptoticCovariance
from latentia.models.indicators import Indicators
from latentia.models.mixture.continuum import dimension_share, residual_correlations
from latentia.models.mixture.measurement import Structure
from latentia.models.mixture.profile_path import ProfilePath


def path_of(y):
    data = Indicators([f"y{i}" for i in range(y.shape[1])], y, np.ones(len(y)))
    return ProfilePath(data, Structure("equal", "zero"), 10, 0)


def two_groups(seed, gap=3.0, n=200):
    rng = np.random.default_rng(seed)
    return rng.normal(gap * (rng.random((n, 1)) < 0.4), size=(n, 3))


@pytest.mark.parametrize("df", [2, 5, 40])
@pytest.mark.parametrize("x", [0.5, 6, 30, 60, 1256.6, 1e5])
def test_equal_weights_give_the_chi_square_tail(df, x):
    assert tail(np.full(df, 2.0), 2 * x) == pytest.approx(stats.chi2.sf(x, df), abs=2e-5)


def test_weights_of_both_signs_give_the_simulated_tail():
    weights = np.array([3, 1.2, 0.5, 0.1, -0.7, -2])
    sums = np.random.default_rng(0).chisquare(1, (400_000, 6)) @ weights
    for x in (0, 3, 12):
        assert tail(weights, x) == pytest.approx(np.mean(sums > x), abs=0.003)  # four binomial SEs


@pytest.mark.parametrize("seed", range(3))
def test_row_scores_are_each_rows_gradient(seed):
    y = two_groups(seed, n=130)
    y[::7, 1] = np.nan
    path = path_of(y)
    mixture, rows = path.mixture(2), path.data.rows
    theta = path.solution(2).theta + 0.1
    differences = [
        (mixture.posteriors(theta + step, rows)[1] - mixture.posteriors(theta - step, rows)[1])
        / 2e-6
        for step in 1e-6 * np.eye(theta.size)
    ]
    assert mixture.row_scores(theta, rows) == pytest.approx(np.transpose(differences), abs=1e-6)


def test_only_what_lies_along_a_flat_direction_loses_its_standard_error():
    # The data fix a + b and c, but not a - b.
    inverse, flat = pseudo_inverse(np.array([[400.0, 400, 0], [400, 400, 0], [0, 0, 25]]))
    normal = AsymptoticCovariance(np.ones((1, 3)), inverse, flat)
    errors = normal.estimate(lambda t: t @ np.array([[1, 1, 0], [0, 1, 0], [0, 0, 1]])).se
    assert errors == pytest.approx([np.nan, 0.05, 0.2], nan_ok=True)


def test_a_resample_with_swapped_labels_is_matched_back():
    path = path_of(two_groups(0))
    fit, rows = path.solution(2), path.data.rows
    swapped = fit.mixture.pack(
        *(reorder(p, np.array([[1, 0]])) for p in fit.mixture.unpack(fit.theta))
    )
    original = fit.mixture.posteriors(fit.theta, rows)[0]
    assert matched(fit.mixture, swapped, rows, original) == pytest.approx(fit.theta)


def run_blrt(path, k, draws):
    pair = path.solution(k - 1), path.solution(k)
    return blrt.blrt([pair], path.data.sample, draws, path.effort, [[0]])[0]


def test_the_blrt_rejects_a_false_null_and_stops_early_on_a_true_one():
    floor = run_blrt(path_of(two_groups(0, gap=1.3)), 2, 39)
    assert (*floor[1:4], floor.kind) == (39, 0, 1 / 40, "floor")
    true = run_blrt(path_of(two_groups(0, gap=0)), 2, 99)
    assert true.exceedances == 10 <= true.draws < 99
    assert true.p == 11 / (true.draws + 1)


def test_the_blrt_stops_at_a_ratio_far_beyond_its_first_draws():
    path = path_of(two_groups(0))
    test = run_blrt(path, 2, 99)

    assert (test.kind, test.draws) == ("beyond", 16)
    assert test.p < 0.001
    assert run_blrt(path, 2, 9)[1:4] == (9, 0, 0.1)  # too few draws to tell


def test_a_null_ratio_is_hardly_ever_far_beyond():
    # Exact, for chi-square ratios: the mean of the tail above each batch's limit.
    for df in (1, 6, 50):
        limits = blrt.far_limit(np.random.default_rng(df).chisquare(df, (10_000, 16)))
        assert stats.chi2.sf(limits, df).mean() < blrt.BEYOND_P / 100


def test_blrt_draws_skip_the_questions_that_their_own_answers_rule_out(monkeypatch):
    y = two_groups(1).round()
    y[y[:, 2] <= 0, 0] = np.nan
    path, seen, search = path_of(y), [], blrt.search
    monkeypatch.setattr(
        blrt, "search", lambda m, s, *a, **k: seen.extend(s) or search(m, s, *a, **k)
    )
    run_blrt(path, 2, 3)

    drawn = path.data.scale.restore(np.vstack([sample.y for sample in seen]))
    clear = np.abs(drawn[:, 2] - 0.5) > 0.5
    assert (np.isnan(drawn[:, 0]) == (drawn[:, 2] < 0.5))[clear].all()


def test_blrt_draws_have_the_datas_gaps(monkeypatch):
    y = two_groups(1)
    y[:50, 0] = y[40:70, 2] = np.nan
    seen, search = [], blrt.search
    monkeypatch.setattr(
        blrt, "search", lambda m, s, *a, **k: seen.extend(s) or search(m, s, *a, **k)
    )
    run_blrt(path_of(y), 2, 3)
    assert {tuple(sorted(np.isnan(s.y) @ [1, 2, 4])) for s in seen} == {
        tuple(sorted(np.isnan(y) @ [1, 2, 4]))
    }


def test_workers_change_no_result(monkeypatch):
    path = path_of(two_groups(2))
    pairs = [(path.solution(k - 1), path.solution(k)) for k in (2, 3, 4)]
    alone = blrt.blrt(pairs, path.data.sample, 19, path.effort, [[2], [3], [4]])
    monkeypatch.setattr(parallel, "PATIENCE", 0)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    assert blrt.blrt(pairs, path.data.sample, 19, path.effort, [[2], [3], [4]]) == alone


def test_classification_by_hand():
    found = Classification(np.array([[0.9, 0.1], [0.7, 0.3], [0.2, 0.8]]), np.ones(3))
    assert found.average_posteriors == pytest.approx(np.array([[0.8, 0.2], [0.2, 0.8]]))
    assert found.errors == pytest.approx(np.array([[1.6 / 1.8, 0.2 / 1.8], [0.4 / 1.2, 0.8 / 1.2]]))
    assert found.odds_correct == pytest.approx([4 / (0.6 / 0.4), 4 / (0.4 / 0.6)])
    assert not Classification(np.array([[0.9, 0.1], [0.7, 0.3]]), np.ones(2)).correctable


def test_the_three_step_estimate_undoes_known_misclassification():
    rng, n = np.random.default_rng(0), 20_000
    x = rng.normal(size=(n, 1))
    true = rng.random(n) < expit(0.5 + x[:, 0])
    assigned = (true ^ (rng.random(n) < 0.15)).astype(int)
    errors = np.array([[0.85, 0.15], [0.15, 0.85]])
    found = three_step(ThirdStep(assigned, errors, np.full(2, 0.5), Design(np.ones(n))), x)
    estimate = found.information.robust.estimate(found.coefficients(0))
    assert (np.abs(estimate.value[0] - [0.5, 1]) < 3 * estimate.se[0]).all()


@pytest.fixture
def weighted_people():
    rng, n = np.random.default_rng(3), 500
    group, x = rng.integers(2, size=n), rng.normal(size=(n, 1))
    members = np.linalg.inv([[0.9, 0.1], [0.2, 0.8]])[group]
    return members, x, group + x[:, 0] + rng.normal(size=n), Design(np.ones(n))


def test_adjusted_means_are_weighted_least_squares_with_a_sandwich_by_person(weighted_people):
    members, x, y, design = weighted_people
    rows = np.stack(
        [np.column_stack([np.tile(np.eye(2)[k], (len(y), 1)), x]) for k in range(2)], axis=1
    )
    bread = np.linalg.inv(np.einsum("nk,nki,nkj->ij", members, rows, rows))
    beta = bread @ np.einsum("nk,nki,n->i", members, rows, y)
    scores = np.einsum("nk,nki->ni", members * (y[:, None] - rows @ beta), rows)

    found = bch.adjusted_means(y[:, None], x, members, design).estimate
    assert found.value[:, 0] == pytest.approx(beta[:2], abs=1e-5)
    assert found.se[:, 0] == pytest.approx(
        np.sqrt(np.diag(bread @ scores.T @ scores @ bread))[:2], rel=1e-4
    )


def test_adjusted_proportions_are_a_weighted_logit_with_a_sandwich_by_person(weighted_people):
    members, x, y, design = weighted_people
    yes = (y > 0.5).astype(int)
    rows = np.stack(
        [np.column_stack([np.tile(np.eye(2)[k], (len(y), 1)), x]) for k in range(2)], axis=1
    )
    sign = 2 * yes[:, None] - 1
    beta = minimize(lambda b: -(members * np.log(expit(sign * (rows @ b)))).sum(), np.zeros(3)).x
    p = expit(rows @ beta)
    bread = np.linalg.inv(np.einsum("nk,nki,nkj->ij", members * p * (1 - p), rows, rows))
    scores = np.einsum("nk,nki->ni", members * (yes[:, None] - p), rows) @ bread @ [1, -1, 0]

    found = bch.adjusted_proportions(yes, x, members, design)
    assert found.estimate.value[:, 1] == pytest.approx(expit(beta[:2]), abs=1e-4)
    assert found.overall.chi_square == pytest.approx(
        (beta[0] - beta[1]) ** 2 / (scores @ scores), rel=1e-3
    )


def test_certain_classes_make_bch_proportions_the_plain_ones():
    rng = np.random.default_rng(4)
    group, answer = rng.integers(3, size=3000), rng.integers(4, size=3000)
    found = bch.proportions(answer, np.eye(3)[group], Design(np.ones(3000)))
    table = stats.contingency.crosstab(group, answer).count
    shares = table / table.sum(axis=1, keepdims=True)
    assert found.estimate.value == pytest.approx(shares)
    assert found.estimate.se == pytest.approx(
        np.sqrt(shares * (1 - shares) / table.sum(axis=1)[:, None])
    )
    # Wald's and Pearson's statistics agree in large samples under the null hypothesis.
    assert found.overall.chi_square == pytest.approx(
        stats.chi2_contingency(table).statistic, rel=0.05
    )
    assert found.overall.df == 6


def test_dimension_share_and_residual_correlations():
    assert dimension_share(
        np.array([0.2, 0.3, 0.5]), np.outer([-1, 0, 2], [1, 2, 3])
    ) == pytest.approx(1)
    assert dimension_share(np.full(3, 1 / 3), np.eye(3)) == pytest.approx(0.5)  # a regular triangle
    rng = np.random.default_rng(0)
    group, noise = rng.integers(2, size=300), rng.normal(size=(300, 2)) @ [[1, 0.5], [0, 1]]
    means = np.array([[0, 0], [9, -9]])
    found = residual_correlations(means[group] + noise, np.ones(300), np.eye(2)[group], means)
    assert found[0, 1] == pytest.approx(
        noise[:, 0] @ noise[:, 1] / np.prod(np.linalg.norm(noise, axis=0))
    )
