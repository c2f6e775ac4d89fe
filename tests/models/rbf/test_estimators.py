"""RBFRegressor and RBFClassifier as users meet them."""

import itertools
import json
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.datasets import make_friedman1
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

import latentia as lt
from latentia import LatentiaWarning, RBFClassifier, RBFRegressor
from latentia.messages import DataError, SettingsError
from latentia.models.rbf import automatic
from latentia.models.rbf.options import SEQUENTIAL

from support import SHARED, needs_shared

LEARNERS = "auto", "regularization", "generalized", *SEQUENTIAL
quietly = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")


@quietly
@parametrize_with_checks(
    [
        RBFRegressor(),
        RBFClassifier(),
        RBFRegressor("regularization"),
        RBFClassifier("generalized"),
        RBFRegressor("giran"),
        RBFClassifier("ran"),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_default_finds_the_relevant_inputs_and_the_noise_floor():
    x, y = make_friedman1(1500, 10, noise=1, random_state=1)

    model = RBFRegressor().fit(x[:500], y[:500])

    assert np.std(model.predict(x[500:]) - y[500:]) < 1.15
    assert model.relevance_[:5].min() > 0.03 > 0.003 > model.relevance_[5:].max()
    assert model.n_units_ == 32


@needs_shared
@pytest.mark.parametrize("name", ["diabetes", "quakes", "friedman1"])
def test_the_default_matches_tuned_kernel_machines(name):
    cases = json.loads((SHARED / "regression/cases.json").read_text(encoding="utf-8"))
    case = next(one for one in cases if one["file"] == f"{name}.csv")
    table = pd.read_csv(SHARED / "regression" / case["file"])
    x, y, errors = table[case["features"]], table[case["target"]], []
    for fold in table["fold"].unique():
        held = table["fold"] == fold
        errors += list(RBFRegressor().fit(x[~held], y[~held]).predict(x[held]) - y[held])

    best = min(peer["score"] for key, peer in case["peers"].items() if key.endswith("_tuned"))
    assert np.sqrt(np.mean(np.square(errors))) <= 1.05 * best


@pytest.mark.parametrize(
    ("inputs", "truth"),
    [
        (1, lambda x: np.sin(30 * x)),
        (1, lambda x: 5 * x + np.sin(25 * x)),
        (10, lambda x: np.sin(8 * x)),
    ],
    ids=["quick", "on-a-trend", "among-ten"],
)
def test_ripples_are_not_taken_for_noise(rng, inputs, truth):
    x = rng.uniform(-1, 1, (900, inputs))
    y = truth(x[:, 0])

    model = RBFRegressor().fit(x[:400], y[:400] + rng.normal(0, 0.1, 400))

    assert np.std(model.predict(x[400:]) - y[400:]) < 0.1


def test_a_target_without_noise_keeps_the_network_growing():
    x, y = make_friedman1(800, 5, random_state=0)

    model = RBFRegressor().fit(x[:400], y[:400])

    assert model.n_units_ > 32
    assert np.std(model.predict(x[400:]) - y[400:]) < 0.005 * y.std()


def test_two_inputs_among_twenty_that_decide_the_class_are_found(rng):
    x = rng.normal(size=(1500, 20))
    y = x[:, 0] * x[:, 1] > 0

    assert RBFClassifier().fit(x[:600], y[:600]).score(x[600:], y[600:]) > 0.9


def test_noise_is_not_fitted_and_is_pointed_out(rng):
    x, y = rng.normal(size=(2300, 10)), rng.normal(size=2300)

    with pytest.warns(LatentiaWarning, match="constant guess"):
        model = RBFRegressor().fit(x[:300], y[:300])

    assert np.sqrt(np.mean((model.predict(x[300:]) - y[300:]) ** 2)) <= 1.03 * y[300:].std()


def test_output_weights_come_from_all_rows_when_the_shape_comes_from_some(rng, monkeypatch):
    monkeypatch.setattr(automatic, "SHAPING_ROWS", 200)
    x = rng.uniform(-2, 2, (6000, 1))
    y = np.sin(2 * x[:, 0])

    model = RBFRegressor().fit(x, y + rng.normal(0, 0.5, 6000))

    assert np.std(model.predict(x) - y) < 0.04  # 200 rows alone leave about 0.5 √(7/200) = 0.09


@pytest.mark.parametrize(
    "options",
    [{}, {"learner": "generalized", "centres": "ols", "n_units": 12}, {"learner": "ranekf"}],
)
@quietly
def test_probabilities_of_a_rare_class_are_calibrated(rng, options):
    thirds, gains = [], []
    for x in rng.normal(size=(3, 6000, 2)):
        truth = expit(-2.5 + x[:, 0] + 0.7 * x[:, 1] ** 2)
        y = rng.random(6000) < truth
        p = RBFClassifier(**options).fit(x[:1000], y[:1000]).predict_proba(x[1000:])[:, 1]
        y, truth = y[1000:], truth[1000:]
        thirds.append([(p[i].mean(), truth[i].mean()) for i in np.array_split(p.argsort(), 3)])
        constant, own, best = (log_loss(y, q) for q in (np.full(5000, y.mean()), p, truth))
        gains.append((constant - own) / (constant - best))

    promised, shares = np.mean(thirds, axis=0).T
    # Three standard errors of a share among the rows that calibrated each third.
    rows = 500 if options.get("learner") == "ranekf" else 1000
    assert (abs(promised - shares) < 3 * np.sqrt(shares * (1 - shares) / rows)).all()
    assert min(gains) > 0.5


@quietly
def test_overlapping_classes_are_not_predicted_with_overconfidence(rng):
    excess = []
    for x in rng.normal(size=(4, 3300, 2)):
        y = np.digitize(np.sin(2 * x[:, 0]) - x[:, 1] ** 2 / 2 + rng.normal(0, 0.6, 3300), [-1, 0])
        p = RBFClassifier().fit(x[:300], y[:300]).predict_proba(x[300:])
        excess.append(p.max(axis=1).mean() - np.mean(p.argmax(axis=1) == y[300:]))

    assert abs(np.mean(excess)) < 0.03  # about two standard errors of an accuracy on 1,200 rows


@quietly
def test_every_rule_combines_with_every_other(rng):
    x = rng.uniform(-2, 2, (240, 2))
    y = np.exp(-(x**2).sum(axis=1) / 2)
    for centres, widths, training in itertools.product(
        ["random", "kmeans", "competitive", "ols"],
        ["neighbours", "shared", "dmax", "learned", 0.7],
        ["closed", "gradient", "full"],
    ):
        steps = {"epochs": 30} if training != "closed" or widths == "learned" else {}
        options = {"centres": centres, "widths": widths, "training": training, "n_units": 12}
        model = RBFRegressor("generalized", **options, **steps).fit(x[:120], y[:120])

        assert model.score(x[120:], y[120:]) > 0.7, options


@quietly
@pytest.mark.parametrize("learner", LEARNERS)
def test_attributes_and_the_saved_file_reproduce_the_predictions(learner, rng, tmp_path):
    x = rng.normal([0, 1000], [1, 50], (80, 2))
    y = np.column_stack([np.sin(x[:, 0]), 3 * x[:, 1]]) + rng.normal(0, [0.1, 20], (80, 2))
    model = RBFRegressor(learner).fit(x, y)

    model.save(tmp_path / "model.json")

    hidden = np.exp(-(((x[:, None] - model.centres_) / model.widths_) ** 2).sum(axis=2) / 2)
    assert model.bias_ + hidden @ model.weights_ == pytest.approx(model.predict(x), abs=1e-5)
    assert np.array_equal(lt.load(tmp_path / "model.json").predict(x), model.predict(x))


def test_the_default_saves_no_row_even_of_an_outlier_and_others_say_that_they_do(rng, tmp_path):
    x = np.vstack([rng.normal(size=(99, 4)), [[40, -30, 20, 10]]])
    y = np.tanh(x[:, 0]) + rng.normal(0, 0.1, 100)
    model = RBFRegressor().fit(x, y)

    with warnings.catch_warnings(action="error"):
        model.save(tmp_path / "default.json")
    with pytest.warns(LatentiaWarning, match="reveals their inputs"):
        RBFRegressor("generalized", centres="random").fit(x, y).save(tmp_path / "random.json")

    assert cdist(model.centres_, x).min() > 0.05
    assert not model.holds_rows_
    assert not any(repr(value) in model.to_json() for value in y.tolist())


@quietly
@pytest.mark.parametrize("learner", LEARNERS)
def test_awkward_inputs_give_a_sound_fit(learner, rng):
    a = rng.normal(size=160)
    x = np.column_stack([1e9 + a, 1e-9 * a, a + 1e-12 * rng.normal(size=160), np.full(160, 0.1)])

    model = RBFRegressor(learner).fit(x[:100].repeat(2, axis=0), 1e12 * np.tanh(a[:100]).repeat(2))

    assert model.score(x[100:], 1e12 * np.tanh(a[100:])) > 0.95
    assert np.isfinite(model.predict(np.full((1, 4), 1e200))).all()
    assert RBFRegressor(learner).fit(x, np.full(160, 7.0)).predict(x) == pytest.approx(7)
    assert np.ptp(RBFRegressor(learner).fit(np.ones((9, 2)), a[:9]).predict(np.ones((3, 2)))) < 1e-9


@quietly
@pytest.mark.parametrize("options", [{"centres": "ols", "widths": "learned"}, {"training": "full"}])
def test_nested_validation_survives_two_rows(options):
    model = RBFClassifier("generalized", **options).fit([[0.0], [1.0]], ["a", "b"])

    assert model.predict_proba([[0.5]])[0] == pytest.approx([0.5, 0.5], abs=0.2)


def test_text_gaps_and_frames(rng):
    group, a = rng.choice(["甲", "乙", "丙"], 300), rng.normal(size=300)
    skipped = rng.random(300) < 0.2
    y = np.where(skipped, 3, np.where(group == "甲", a, -a))
    table = {"group": group.tolist(), "a": np.where(skipped, np.nan, a)}
    with pytest.warns(LatentiaWarning, match="1 row lacks a target"):
        model = RBFRegressor().fit(pd.DataFrame(table), np.r_[np.nan, y[1:]])

    assert model.score(pl.DataFrame(table), y) > 0.99
    assert model.coded_inputs_ == ["a", "group=丙", "group=乙", "group=甲", "a=?"]
    with pytest.warns(LatentiaWarning, match="never saw"):
        model.predict(pd.DataFrame({"group": ["丁"], "a": [0.0]}))


@quietly
def test_labels_keep_their_type_and_may_be_missing(rng, tmp_path):
    x = rng.normal(size=(60, 1))
    for low, high in (("no", "yes"), (False, True), (3, 10)):
        y = [high if value > 0 else low for value in x[:, 0]]

        RBFClassifier().fit(x, [None, *y[1:]]).save(tmp_path / "model.json")

        found = lt.load(tmp_path / "model.json").predict([[-1], [1]]).tolist()
        assert (found, type(found[0])) == ([low, high], type(low))


def test_fractional_weights_are_relative_and_shift_the_fit(rng):
    x = rng.normal(size=(300, 1))
    other = rng.random(300) < 0.5
    y, weights = 3 * x[:, 0] + other, np.where(other, 0.3, 0.1)

    small, large = (RBFRegressor().fit(x, y, w).predict(x) for w in (weights, weights * 12345))

    assert small == pytest.approx(large, abs=0.01)
    assert np.mean(small - 3 * x[:, 0]) == pytest.approx(0.75, abs=0.06)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"centres": "ols"}, "centres: the learner 'auto' has no use.*generalized"),
        ({"learner": "svm"}, "learner must be one of"),
        ({"learner": "generalized", "epochs": 9}, "epochs: this has no effect without training"),
        ({"learner": "generalized", "widths": "dmax", "overlap": 2}, "widths = neighbours"),
        ({"learner": "regularization", "widths": "learned"}, "learner = generalized"),
        ({"learner": "regularization", "penalty": -1}, "penalty must be a number from 0"),
        ({"learner": "ran", "learning_rate": 3}, "learning_rate: 3 is too high"),
        ({"n_units": 0}, "n_units must be a whole number"),
    ],
)
def test_options_that_cannot_work_are_refused(rows, options, message):
    with pytest.raises(SettingsError, match=message):
        RBFRegressor(**options).fit(rows.x, rows.y)


def test_data_that_cannot_work_are_refused(rows):
    with pytest.raises(DataError, match="40 rows and the target 39"):
        RBFRegressor().fit(rows.x, rows.y[1:])
    with pytest.raises(DataError, match="'x1' are too large"):
        RBFRegressor().fit(rows.x * 1e200, rows.y)
    with pytest.raises(DataError, match="row 1 contains 'high'"):
        RBFRegressor().fit(rows.x, ["high"] * 40)
    with pytest.raises(DataError, match="Use RBFRegressor"):
        RBFClassifier().fit(rows.x, rows.y[:, 0])
