"""The batch algorithms, each against a method that shares no code with it."""

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist, pdist
from scipy.stats import multivariate_normal
from sklearn.cluster import KMeans
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from latentia import LatentiaWarning, RBFRegressor
from latentia.messages import DataError, FitError
from latentia.models.rbf import centres
from latentia.models.rbf.basis import RBFNetwork
from latentia.models.rbf.climbing import LOG_PENALTIES, LayerFit, climb
from latentia.models.rbf.closed_form import regularization_network, ridge_network
from latentia.models.rbf.descent import PARTS, SquaredError
from latentia.models.rbf.evidence import JITTER, Evidence, Shape
from latentia.models.rbf.options import Options
from latentia.models.rbf.rows import TrainingRows


def gauss(x, c, widths=1.0):
    return np.exp(-(cdist(x, c) ** 2) / (2 * np.square(widths)))


def people(rows):
    return (part.repeat(rows.counts.astype(int), axis=0) for part in (rows.x, rows.y))


def without_one_person(rows, i):
    counts = rows.counts - (np.arange(len(rows.x)) == i)
    return TrainingRows(rows.x, rows.y, counts, counts).take(counts > 0)


def test_zero_penalty_is_scipys_interpolation(rows, rng):
    model = RBFRegressor("regularization", widths=0.8, penalty=0, raw_units=True).fit(
        rows.x, rows.y
    )

    new = rng.uniform(-1, 1, (20, 3))
    peer = RBFInterpolator(rows.x, rows.y, kernel="gaussian", epsilon=0.5**0.5 / 0.8, degree=-1)
    assert model.predict(new) == pytest.approx(peer(new), abs=1e-9)
    assert model.predict(rows.x) == pytest.approx(rows.y, abs=1e-9)
    assert (model.n_units_, model.bias_.tolist()) == (40, [0, 0])


def test_a_penalty_gives_kernel_ridge(rows, rng):
    model = RBFRegressor("regularization", widths=1.5, penalty=0.3, raw_units=True)
    peer = KernelRidge(alpha=0.3, kernel="rbf", gamma=0.5 / 1.5**2)

    new = rng.uniform(-1, 1, (20, 3))
    own, theirs = (m.fit(rows.x, rows.y, rows.weights).predict(new) for m in (model, peer))
    assert own == pytest.approx(theirs, abs=1e-10)


def test_the_textbook_width(rows):
    model = RBFRegressor("regularization", widths="dmax", raw_units=True).fit(rows.x, rows.y)

    assert model.widths_ == pytest.approx(np.full((40, 3), pdist(rows.x).max() / 80**0.5))


def test_interpolation_finds_a_width_that_is_exact_and_says_when_a_given_one_is_not(rng):
    x = np.linspace(0, 1, 150)[:, None]
    y = np.sin(6 * x[:, 0]) + rng.normal(0, 0.1, 150)

    exact = RBFRegressor("regularization", penalty=0).fit(x, y)
    with pytest.warns(LatentiaWarning, match="too alike"):
        singular = RBFRegressor("regularization", penalty=0, widths=1.0).fit(x, y)

    assert exact.predict(x) == pytest.approx(y, abs=1e-5)
    assert np.abs(singular.predict(x) - np.sin(6 * x[:, 0])).max() < 0.15


def test_interpolation_takes_the_mean_of_rows_with_the_same_inputs():
    x, y = np.array([[0.0], [0], [1], [2], [3]]), np.array([1.0, 3, 4, 6, 8])

    with pytest.warns(LatentiaWarning, match="2 rows share their inputs"):
        model = RBFRegressor("regularization", penalty=0).fit(x, y)

    assert model.predict(x) == pytest.approx([2, 2, 4, 6, 8], abs=1e-5)


def test_the_regularization_network_refuses_what_it_cannot_hold(rng):
    with pytest.raises(DataError, match=r"5,001 different rows.*'auto'"):
        RBFRegressor("regularization").fit(rng.normal(size=(5001, 2)), rng.normal(size=5001))


def test_output_weights_are_ridge_regression(rows):
    c, widths = rows.x[::5], np.linspace(1, 2, 8)

    network = ridge_network(rows, c, widths, 0.2).network

    peer = Ridge(0.2).fit(gauss(rows.x, c, widths), rows.y, rows.weights)
    assert network.weights == pytest.approx(peer.coef_.T, abs=1e-10)
    assert network.bias == pytest.approx(peer.intercept_, abs=1e-10)


@pytest.mark.parametrize("kind", ["generalized", "regularization"])
def test_leave_one_out_formulas_match_refitting(rows, rng, kind):
    tied = rows.x.copy()
    tied[1] = tied[0]
    rows = rows._replace(x=tied)

    def fit(some):
        if kind == "generalized":
            return ridge_network(some, rows.x[::5], np.full(8, 1.5), 0.2)
        return regularization_network(some, Options(kind, widths=1.5, penalty=0.2), rng)

    refitted = [fit(without_one_person(rows, i)).network.outputs(rows.x)[i] for i in range(40)]
    assert fit(rows).heldout.outputs == pytest.approx(np.array(refitted), abs=1e-9)


def test_orthogonal_least_squares_is_forward_selection(rows):
    hidden, y, ones = gauss(rows.x, rows.x, 1.2), rows.y, np.ones((40, 1))

    def left(columns):
        design = np.hstack([ones, hidden[:, columns]])
        return ((y - design @ np.linalg.lstsq(design, y)[0]) ** 2).sum()

    order = []
    for _ in range(12):
        order.append(min(set(range(40)) - set(order), key=lambda j: left([*order, j])))
    falls = -np.diff([left(order[:k]) for k in range(13)]) / left([])

    chosen, ratios = centres.forward_selection(hidden, y, 12, ones)
    assert chosen == order
    assert ratios == pytest.approx(falls, abs=1e-10)
    assert (
        centres.forward_selection(hidden, y, 12, ones, 1 - falls[:5].sum() + 1e-9)[0] == order[:5]
    )


def test_selection_skips_columns_that_add_nothing(rows):
    twice = np.tile(gauss(rows.x, rows.x[:3]), 2)

    chosen, _ = centres.forward_selection(twice, rows.y, 6, np.ones((40, 1)))

    assert sorted(j % 3 for j in chosen) == [0, 1, 2]


def test_error_reductions_add_up_to_the_fit(rows):
    model = RBFRegressor("generalized", centres="ols", n_units=9, penalty=0).fit(rows.x, rows.y)

    assert len(model.error_reductions_) == model.n_units_ == 9
    assert sum(model.error_reductions_) == pytest.approx(model.score(rows.x, rows.y))
    assert cdist(model.centres_, rows.x).min(axis=1) == pytest.approx(0, abs=1e-12)


def test_kmeans_is_lloyds_algorithm(rows):
    start = centres.seeds(rows, 5, np.random.default_rng(1))

    found = centres.kmeans(rows, 5, np.random.default_rng(1))

    peer = KMeans(5, init=start, max_iter=10, tol=0).fit(rows.x, sample_weight=rows.weights)
    assert found == pytest.approx(peer.cluster_centers_)


def test_competitive_learning_finds_the_means_of_clusters(rng):
    means = np.array([[-9.0, 0], [0, 9], [9, 0]])
    x = means.repeat(100, axis=0) + rng.normal(0, 0.5, (300, 2))

    found = centres.competitive(TrainingRows.merged(x, x, np.ones(300)), 3, rng)

    assert cdist(means, found).min(axis=1).max() < 0.15  # a row lies 0.6 from its mean


def test_widths_follow_the_nearest_centre(rows):
    model = RBFRegressor("generalized", n_units=7, overlap=2.5, raw_units=True).fit(rows.x, rows.y)

    nearest = np.sort(cdist(model.centres_, model.centres_))[:, 1]
    assert model.widths_[:, 0] == pytest.approx(2.5 * nearest)


@pytest.mark.parametrize("first", [0, 1, 2])
def test_gradient_of_the_squared_error(rows, rng, differences, first):
    start = RBFNetwork(
        rows.x[::8], rng.uniform(1, 2, 5), rng.normal(size=(5, 2)), rng.normal(size=2)
    )
    loss = SquaredError(rows, start, 0.3, PARTS[first:])
    theta = rng.normal(0, 0.1, loss.ends[-1])

    value, gradient = loss(theta)

    c, widths, weights, bias, _ = loss.network(theta)
    x, y = people(rows)
    squares = ((gauss(x, c, widths) @ weights + bias - y) ** 2).sum() + 0.3 * (weights**2).sum()
    assert value == pytest.approx(squares / 2 / len(x))
    assert gradient == pytest.approx(differences(lambda t: loss(t)[0], theta), abs=1e-7)


@pytest.mark.parametrize("steps", [{}, {"learning_rate": 0.5, "epochs": 3000}])
def test_gradient_descent_reaches_the_closed_form(rows, steps):
    shared = {"learner": "generalized", "n_units": 6, "overlap": 1, "penalty": 0.5}

    model = RBFRegressor(**shared, training="gradient", **steps).fit(rows.x, rows.y)

    solved = RBFRegressor(**shared).fit(rows.x, rows.y)
    assert model.weights_ == pytest.approx(solved.weights_, abs=1e-5)
    assert np.diff(model.loss_curve_).max() < 1e-15


def test_too_large_a_rate_is_refused(rows):
    with pytest.raises(FitError, match="learning rate 50"):
        RBFRegressor("generalized", training="full", learning_rate=50).fit(rows.x, rows.y)


@pytest.mark.parametrize(
    ("options", "offset"), [({"widths": "learned"}, 0), ({"training": "full"}, 0.4)]
)
def test_training_recovers_the_network_that_made_the_data(rng, options, offset):
    clusters, widths = np.array([[-3.0, 0], [3, 0]]), np.array([0.7, 1.0])
    x = clusters.repeat(300, axis=0) + rng.uniform(-1.5, 1.5, (600, 2))
    y = gauss(x, clusters + offset, widths) @ [2, 1]

    model = RBFRegressor("generalized", n_units=2, penalty=0, raw_units=True, **options).fit(x, y)

    order = model.centres_[:, 0].argsort()
    # k-means finds a cluster's middle to about 0.05, and learned widths must live with that.
    assert model.centres_[order] == pytest.approx(clusters + offset, abs=0.15)
    assert model.widths_[order, 0] == pytest.approx(widths, rel=0.1)
    assert len(model.loss_curve_) == len(model.validation_curve_) > 10


def test_evidence_is_titsias_bound(rows):
    shape, (x, y) = Shape(rows.x[::6], np.array([0.5, 1.0, 0.3]), 0.2), people(rows)
    rows, y, n = rows._replace(y=rows.y[:, :1]), y[:, 0], len(x)
    hidden, kernel = (
        gauss(p * shape.scales, shape.centres * shape.scales) for p in (x, shape.centres)
    )
    low_rank = hidden @ np.linalg.solve(kernel, hidden.T)
    covariance = np.eye(n) + low_rank / 0.2
    noise = y @ np.linalg.solve(covariance, y) / n
    bound = multivariate_normal(cov=noise * covariance).logpdf(y) - (n - low_rank.trace()) / 0.4

    evidence = Evidence(rows, 1.0)

    assert evidence(shape)[0] == pytest.approx(-bound / n - np.log(2 * np.pi * np.e) / 2, abs=1e-7)
    weights = np.linalg.solve(hidden.T @ hidden + 0.2 * kernel, hidden.T @ y)
    assert evidence.solve(shape)[0][:, 0] == pytest.approx(weights, abs=1e-6)


def test_gradient_of_the_evidence_over_several_blocks(rng, differences):
    x = rng.normal(size=(1100, 2))
    evidence = Evidence(TrainingRows.merged(x, np.sin(x), rng.uniform(1, 2, 1100)), 0.4)

    def at(theta):
        return evidence(Shape(theta[3:].reshape(5, 2), np.exp(theta[:2]), np.exp(theta[2])))

    theta = np.r_[-0.5, 0.1, -1, rng.normal(size=10)]
    moves, scales, penalty = at(theta)[1]

    assert len(evidence.blocks(np.float64)) == 2
    expected = differences(lambda t: at(t)[0], theta)
    assert np.r_[scales, penalty, moves.ravel()] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("penalty", "is_rough"), [(0.05, True), (1e-6, False)])
def test_float32_guides_the_search_only_where_it_is_accurate(rng, penalty, is_rough):
    x = rng.normal(size=(600, 4))
    rows = TrainingRows.merged(x, np.sin(x[:, :1]) + rng.normal(0, 0.2, (600, 1)), np.ones(600))
    shape = Shape(rng.normal(size=(150, 4)), np.full(4, 0.8), penalty)

    (loss, gradient), (rough, guide) = (Evidence(rows, 0.5, way)(shape) for way in (False, True))

    assert (rough != loss) == is_rough
    assert rough == pytest.approx(loss, abs=1e-4)
    for part, exact in zip(guide, gradient, strict=True):
        assert np.linalg.norm(part - exact) <= 0.01 * np.linalg.norm(exact)


def test_weights_of_many_units_solve_the_normal_equations(rng):
    x, centres = rng.normal(size=(400, 4)), rng.normal(size=(150, 4))
    rows = TrainingRows.merged(x, np.sin(x[:, :1]), np.ones(400))
    hidden, kernel = gauss(rows.x, centres), gauss(centres, centres) + JITTER * np.eye(150)

    weights = Evidence(rows, 1.0, roughly=True).weights(Shape(centres, np.ones(4), 0.1))

    expected = np.linalg.solve(hidden.T @ hidden + 0.1 * kernel, hidden.T @ rows.y)
    assert weights == pytest.approx(expected, abs=1e-6)


def test_a_climb_stops_at_the_bounds_and_reports_the_loss_where_it_ends(rng):
    x = rng.uniform(-2, 2, (200, 1))
    evidence = Evidence(TrainingRows.merged(x, x - x.mean(), np.ones(200)), 0.1)
    start = LayerFit(np.nan, np.linspace(-2, 2, 6)[:, None], np.array([-15.0, -2, 0]))

    fit, gain = climb(start.centres, start.head, evidence, 0.0, 100, 1e-9)

    assert fit.head[0] == LOG_PENALTIES[0]  # without noise, less is always better
    assert fit.loss == evidence(fit.shape)[0]
    assert gain == pytest.approx(evidence(start.shape)[0] - fit.loss)


def test_exchanging_inputs_is_predicting_the_mixed_rows(rows, rng):
    parts = rng.uniform(1, 2, 5), rng.normal(size=(5, 2)), np.ones(2), np.array([0.5, 1, 2])
    network, other = RBFNetwork(rows.x[::8], *parts), rows.x[::-1]
    groups = np.array([[True, False, True], [False, True, False]])

    for group, outputs in zip(groups, network.exchanged(rows.x, other, groups), strict=True):
        assert outputs == pytest.approx(network.outputs(np.where(group, other, rows.x)))


def test_folds_hold_everybody_out_once(rows, rng):
    folds = list(rows.folds(4, rng))

    sizes = [held.n for _, held in folds]
    assert max(sizes) - min(sizes) <= 1
    assert sum(held.weights @ held.x for _, held in folds) == pytest.approx(rows.weights @ rows.x)
    assert [train.n + held.n for train, held in folds] == [rows.n] * 4
