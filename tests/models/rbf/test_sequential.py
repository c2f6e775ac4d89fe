"""The recursive updates against batch solutions, and streams as users feed them."""

import numpy as np
import pandas as pd
import pytest

import latentia as lt
from latentia import LatentiaWarning, RBFClassifier, RBFRegressor
from latentia.messages import DataError, SettingsError
from latentia.models.rbf.basis import RBFNetwork
from latentia.models.rbf.options import SEQUENTIAL, Options
from latentia.models.rbf.sequential import GIRAN, RAN, RANEKF

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")


def fed(kind, x, y, **options):
    stream = kind(x.shape[1], y.shape[1], 2.0, Options(**options))
    for row in zip(x, y, strict=True):
        stream.learn(*row)
    return stream


def states(stream):
    return np.r_[stream.bias, np.c_[stream.weights, stream.centres, np.log(stream.widths)].ravel()]


def outputs_at(theta, x):
    units = theta[2:].reshape(-1, 6)
    return RBFNetwork(units[:, 2:5], np.exp(units[:, 5]), units[:, :2], theta[:2]).outputs(x[None])[
        0
    ]


def test_a_novel_row_becomes_a_unit_and_is_then_fitted_exactly():
    x, y = np.array([[0.0], [5.0]]), np.array([[1.0], [-2.0]])

    stream = fed(RAN, x, y)

    assert stream.widths == pytest.approx([0.8 * 2, 0.8 * 5])
    assert stream.network.outputs(x[1:]) == pytest.approx(y[1:])


def test_ran_steps_along_the_gradient(rows, differences):
    stream = fed(RAN, rows.x[::2], rows.y[::2], n_units=3)
    before, x, y = states(stream), rows.x[9], rows.y[9]
    jacobian = differences(lambda theta: outputs_at(theta, x), before)
    jacobian[7::6] = 0  # RAN leaves the widths alone
    size = 1 + (jacobian[2::6, 0] ** 2).sum() + (jacobian[2:].reshape(3, 6, 2)[:, 2:] ** 2).sum()

    stream.learn(x, y)

    step = 0.3 * jacobian @ (y - outputs_at(before, x)) / size
    assert states(stream) - before == pytest.approx(step, abs=1e-8)


def test_a_kalman_step_is_the_posterior_of_the_linearised_network(rows, differences):
    stream = fed(RANEKF, rows.x[::2], rows.y[::2], n_units=3)
    before, x, y = states(stream), rows.x[9], rows.y[9]
    prior = np.tril(stream.covariance) + np.tril(stream.covariance, -1).T
    jacobian = differences(lambda theta: outputs_at(theta, x), before)

    stream.learn(x, y)

    posterior = np.linalg.inv(np.linalg.inv(prior) + jacobian @ jacobian.T / 0.1)
    step = posterior @ jacobian @ (y - outputs_at(before, x)) / 0.1
    assert states(stream) - before == pytest.approx(step, abs=1e-7)
    expected = np.tril(posterior + 1e-5 * np.eye(20))
    assert np.tril(stream.covariance) == pytest.approx(expected, abs=1e-7)


def test_givens_updates_give_the_batch_solution_and_its_costs_of_deletion(rng):
    x = rng.uniform(-2, 2, (400, 2))
    y = np.column_stack([np.sin(2 * x[:, 0]), np.exp(-(x**2).sum(axis=1))])
    stream = fed(GIRAN, x, y, n_units=12)
    fade = 0.999 ** (np.arange(400)[::-1, None] / 2)
    design = fade * np.c_[np.ones(400), stream.network.hidden(x)]

    def left(columns):
        return np.linalg.lstsq(columns, fade * y)[1].sum()

    # The ridge of 1e-6 is all that the batch solution lacks.
    solution = np.linalg.lstsq(design, fade * y)[0]
    assert stream.born.max() < 380
    assert np.vstack([stream.bias, stream.weights]) == pytest.approx(solution, rel=1e-3, abs=1e-4)
    costs = [left(np.delete(design, j, axis=1)) - left(design) for j in range(1, len(solution))]
    assert stream.deletion_costs() == pytest.approx(costs, rel=1e-3)


def test_deleting_a_unit_leaves_the_batch_solution_of_the_others(rng):
    x = rng.uniform(-2, 2, (125, 1))
    y = np.sin(3 * x)
    stream = fed(GIRAN, x[:124], y[:124], n_units=6)
    stream.cost = 1.5 * stream.deletion_costs().min() / 125

    stream.learn(x[124], y[124])

    fade = 0.999 ** (np.arange(125)[::-1, None] / 2)
    design = np.c_[np.ones(125), stream.network.hidden(x)]
    assert len(stream.widths) < 6
    expected = design @ np.linalg.lstsq(fade * design, fade * y)[0]
    assert stream.network.outputs(x) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("learner", SEQUENTIAL)
def test_the_hermite_function_is_learned_in_any_units(learner):
    def error(seed):
        x = np.r_[np.random.default_rng(seed).uniform(-4, 4, 400), np.linspace(-4, 4, 200)]
        y, x = 1.1 * (1 - x + 2 * x * x) * np.exp(-x * x / 2), 1e3 * x[:, None] + 5e4
        model = RBFRegressor(learner).fit(x[:400], y[:400] / 1e4)
        return np.sqrt(np.mean((1e4 * model.predict(x[400:]) - y[400:]) ** 2))

    assert np.median([error(seed) for seed in range(5)]) <= 0.03


@pytest.mark.parametrize("learner", ["mran", "giran"])
def test_pruning_follows_a_drift_in_bounded_memory(learner, rng):
    model, sizes = RBFRegressor(learner), []
    for shift, truth in (
        (-1.5, lambda u, v: np.sin(3 * u) * np.cos(2 * v)),
        (1.5, lambda u, v: np.cos(3 * u + v)),
    ):
        x = rng.uniform(-1, 1, (1800, 2))
        model.partial_fit(x[:1500] + shift, 2 * truth(*x[:1500].T) + rng.normal(0, 0.05, 1500))
        sizes.append(len(model._stream.recent) + len(getattr(model._stream, "rows", ())))

    errors = model.predict(x[1500:] + shift) - 2 * truth(*x[1500:].T)
    assert np.sqrt(np.mean(errors**2) + 0.05**2) <= 0.08
    assert np.mean(model.centres_[:, 0] > 0) > 0.8
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize("stop", [7, 130])
@pytest.mark.parametrize("learner", SEQUENTIAL)
@pytest.mark.parametrize("kind", [RBFRegressor, RBFClassifier])
def test_a_saved_stream_goes_on_exactly(kind, learner, stop, rng, tmp_path):
    x = pd.DataFrame({"a": rng.normal(size=300), "b": rng.choice(["u", "v", None], 300)})
    x.loc[::11, "a"], y = np.nan, np.sin(2 * x["a"].to_numpy())
    y = np.where(y > 0, "up", "down") if kind is RBFClassifier else y
    model = kind(learner, n_units=10).partial_fit(x[:stop], y[:stop])
    with pytest.warns(LatentiaWarning, match="saved model"):
        model.save(tmp_path / "model.json")

    loaded = lt.load(tmp_path / "model.json")

    assert np.array_equal(loaded.predict(x), model.predict(x))
    for one in (model, loaded):
        one.partial_fit(x[stop:], y[stop:])
    assert loaded.to_json() == model.to_json()
    assert model.n_samples_ == 300


def test_rows_one_at_a_time_give_the_same_as_batches(rng):
    x = rng.normal(100, 20, size=(90, 2))
    y = x[:, 0] * x[:, 1]
    single, batches = RBFRegressor("mran"), RBFRegressor("mran")

    for i in range(90):
        single.partial_fit(x[i : i + 1], y[i : i + 1])
    batches.partial_fit(x[:50], y[:50]).partial_fit(x[50:], y[50:])

    assert np.array_equal(single.predict(x), batches.predict(x))


def test_a_stream_of_classes_can_start_with_one(rng):
    x = rng.normal(size=(500, 2))
    y = np.where(np.hypot(*x.T) > 1.2, "out", "in")
    model = RBFClassifier("giran").partial_fit(x[:1], y[:1], classes=["out", "in"])

    model.partial_fit(x[1:400], y[1:400])

    assert model.score(x[400:], y[400:]) > 0.9
    before = model.to_json()
    with pytest.raises(DataError, match="only the classes 'in', 'out'"):
        model.partial_fit(x[:2], ["in", "other"])
    assert model.to_json() == before


@pytest.mark.parametrize("kind", [RBFRegressor, RBFClassifier])
def test_a_batch_without_targets_changes_nothing(kind, rng):
    x = pd.DataFrame({"a": rng.normal(size=60), "b": rng.choice(["u", "v"], 60)})
    model = kind("ran").partial_fit(x, 1.0 * (x["a"] > 0))
    before = model.predict(x)

    with pytest.warns(LatentiaWarning, match="3 rows lack a target"):
        model.partial_fit(x[:3], np.full(3, np.nan))

    assert np.array_equal(model.predict(x), before)


def test_what_a_stream_refuses(rng):
    x = rng.normal(size=(60, 2))
    model = RBFRegressor("ran").partial_fit(x, x[:, 0])

    assert not hasattr(RBFRegressor(), "partial_fit")
    with pytest.raises(DataError, match="whole numbers"):
        model.partial_fit(x, x[:, 0], np.full(60, 0.5))
    with pytest.raises(DataError, match="1 target"):
        model.partial_fit(x, x)
    with pytest.raises(SettingsError, match="options have changed"):
        model.set_params(learner="giran").partial_fit(x, x[:, 0])
    with pytest.raises(DataError, match="'giran' or 'ran'"):
        RBFRegressor("mran").fit(rng.normal(size=(20, 100)), np.arange(20))
