"""The parameter table of profiles and classes, against results.json."""

import pickle

import numpy as np
import pandas as pd
import pytest

import latentia as lt
from latentia.analyses.profiles.settings import ProfileSettings
from latentia.analyses.profiles.study import ProfileStudy
from latentia.data.chunked.scanning import scan_table
from latentia.messages.context import silent
from latentia.study.chunked import run as chunked

PARTS = {"estimate": "value", "se": "se", "lower": "lower", "upper": "upper"}
QUICK = {"k": 2, "blrt": 0, "starts": 4}


@pytest.fixture(scope="module")
def table():
    rng, n = np.random.default_rng(0), 400
    age = rng.normal(size=n)
    high = rng.logistic(size=n) < age - 0.5
    table = pd.DataFrame(rng.normal(2.5 * high[:, None], 1, (n, 3)), columns=list("abc"))
    table[["y1", "y2", "y3"]] = (rng.random((n, 3)) < 0.2 + 0.6 * high[:, None]) * 1
    return table.assign(
        age=age,
        town=rng.choice(["east", "north", "west"], n, p=[0.5, 0.3, 0.2]),
        visits=rng.poisson(1 + 2 * high),
        grade=rng.normal(high + age),
        passed=np.where(rng.random(n) < 0.3 + 0.4 * high, "yes", "no"),
    )


def check(rows, estimate, select=lambda values: values):
    for column, key in PARTS.items():
        np.testing.assert_array_equal(rows[column], select(np.array(estimate[key], float)).ravel())


def by_kind(results):
    return dict(list(results.parameters().groupby("kind")))


def test_a_covariance_that_is_fixed_at_zero_is_no_estimate(table):
    results = lt.analyze(table, indicators=list("abc"), pairs=["a", "c"], **QUICK)

    rows = by_kind(results)["covariance"]

    assert rows[["variable", "term"]].sum(axis=1).tolist() == ["ac"] * 2
    check(rows, results["solution"]["covariances"], lambda a: a[:, 0, 2])


def test_profiles_with_their_predictors_and_outcomes(table):
    roles = {"predictors": ["age", "town"], "outcomes": ["grade", "passed"], "covariates": ["age"]}
    options = {"covariances": "equal", "folds": 0, "bands": 0}
    results = lt.analyze(table, indicators=list("abc"), **roles, **options, **QUICK)

    rows, solution, (grade, passed) = by_kind(results), results["solution"], results["outcomes"]

    assert rows["covariance"][["variable", "term"]].sum(axis=1).tolist() == ["ab", "ac", "bc"] * 2
    check(rows.pop("covariance"), solution["covariances"], lambda a: a[:, [0, 0, 1], [1, 2, 2]])
    assert rows["mean"]["component"].tolist() == [1, 1, 1, 2, 2, 2]
    for kind in ("share", "mean", "variance"):
        check(rows.pop(kind), solution[f"{kind}s"])
    for method in ("three_step", "one_step", "uncorrected"):
        ours = rows.pop(f"{method}_log_odds")
        theirs = pd.DataFrame(results["predictors"][method]["coefficients"])
        assert ours["term"].tolist()[2:] == ["north", "west"]
        np.testing.assert_array_equal(ours[["estimate", "se"]], theirs[["b", "se"]])
        np.testing.assert_allclose(np.exp(ours[["lower", "upper"]]), theirs[["lower", "upper"]])
    for kind, outcome in {"mean": grade, "probability": passed}.items():
        check(rows.pop(f"outcome_{kind}"), outcome["bch"]["estimate"])
        check(rows.pop(f"adjusted_{kind}"), outcome["adjusted"]["estimate"])
    slopes, effects = rows.pop("outcome_slope"), rows.pop("marginal_effect")
    check(slopes[slopes["variable"] == "grade"], grade["adjusted"]["slopes"])
    check(slopes[slopes["variable"].str.startswith("passed=")], passed["adjusted"]["slopes"])
    for entry in results["network"]["marginal_effects"]:
        check(effects[effects["variable"] == entry["variable"]], entry["effects"])
    sizes = results["network"]["contributions"]["mean_absolute"]
    assert rows.pop("mean_absolute_contribution")["estimate"].tolist() == np.ravel(sizes).tolist()
    assert not rows
    assert pickle.loads(pickle.dumps(results)).to_json() == results.to_json()


def test_classes_of_mixed_and_linked_indicators(table):
    options = {"counts": ["visits"], "pairs": [["y1", "y2"]], "fit_draws": 0}
    indicators = ["y1", "visits", "y2", "a", "y3"]
    results = lt.analyze(table, "classes", indicators=indicators, **options, **QUICK)

    rows, solution = by_kind(results), results["solution"]

    check(rows["rate"], solution["rates"])
    check(rows["probability"], solution["probabilities"])
    check(rows["conditional_probability"], solution["conditional"][0]["probabilities"])
    assert {*rows["rate"]["variable"], *rows["mean"]["variable"]} == {"visits", "a"}
    assert rows["probability"]["variable"].tolist()[:6:2] == ["y1", "y2", "y3"]
    assert rows["conditional_probability"]["term"].tolist()[1:3] == ["1 | y1=0", "0 | y1=1"]
    assert pickle.loads(pickle.dumps(results)).to_json() == results.to_json()


def test_a_run_in_chunks_has_its_shares_and_means_with_errors(table, tmp_path):
    table.to_csv(tmp_path / "rows.csv", index=False)
    settings = ProfileSettings.checked({"indicators": list("abc"), "k": 2, "starts": 4})

    results = chunked.run(scan_table(tmp_path / "rows.csv"), settings, silent)

    rows, (fit,) = by_kind(results), results["models"]
    assert rows["share"]["estimate"].tolist() == fit["proportions"]
    assert rows["mean"]["estimate"].tolist() == np.ravel(fit["means"]).tolist()
    assert (rows["mean"]["se"] > 0).all()


def test_the_page_gets_names_sketches_and_predictions(table):
    options = {"k": "1-3", "choose": 2, "predictors": ["age", "town"], "folds": 0, "bands": 0}
    results = lt.analyze(table, indicators=list("abc"), **QUICK | options)

    sketches, what_if = ProfileStudy.sketches(results, "en"), ProfileStudy.what_if(results, "en")
    shares, figure = what_if.prediction({"age": 1.5}, "Someone")

    assert ProfileStudy.naming(results, "en").shares == results["models"][1]["proportions"]
    assert [line.y.tolist() for line in sketches[3].series] == results["models"][2]["means"]
    person = pd.DataFrame({"age": [1.5], "town": ["east"]})
    assert [share for _, share in shares] == pytest.approx(results.model.predict_proba(person)[0])
    assert figure.axes[0].get_lines()[-1].get_ydata() == pytest.approx(
        np.ravel(results.model.predict(person))
    )
