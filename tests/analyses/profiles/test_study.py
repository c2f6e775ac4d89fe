"""Whole studies, checked against each other and against hand computations."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

import latentia as lt
from latentia.data.source import with_labels
from latentia.study.outputs import document_of


def study(table, **options):
    defaults = {"indicators": "a:d", "k": 3, "blrt": 0, "starts": 10}
    network = {"folds": 0, "bands": 0} if "predictors" in options else {}
    return lt.analyze(table, **defaults | network | options)


def codes(results):
    return [warning["code"] for warning in results["warnings"]]


def numbers(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [number for one in value for number in numbers(one)]
    return [value] if isinstance(value, float | int) else []


def test_the_fit_table_has_the_criteria_and_tests(pupils):
    results = study(pupils, k="1-4", blrt=19)

    one, two, three, four = results["models"]
    assert (results["chosen"], results["choice"]["by"]) == (3, "bic")
    assert [one[key] for key in ("entropy", "vlmr_p", "lmr_p", "blrt_p")] == [None] * 4
    assert two["blrt_p"] == three["blrt_p"] < 0.001
    assert four["blrt_p"] > 0.05 < four["lmr_p"]
    deviance, size, log_n = -2 * three["loglik"], three["n_parameters"], np.log(360)
    assert three["caic"] == pytest.approx(deviance + size * (log_n + 1))
    assert three["awe"] == pytest.approx(deviance + 2 * size * (log_n + 1.5))
    assert three["icl"] == pytest.approx(
        three["bic"] + 2 * (1 - three["entropy"]) * 360 * np.log(3)
    )
    assert 10 ** three["log10_bayes_factor"] == pytest.approx(
        np.exp((four["bic"] - three["bic"]) / 2)
    )
    assert "continuum" not in codes(results)


def test_a_small_class_is_passed_over_unless_far_out_and_an_impossible_k_is_skipped(pupils):
    noise = pupils.loc[:11, list("abcd")] % 1
    pupils.loc[:11, list("abcd")] = noise.add([3.5, 1.2, 3.2, 1.2])
    results = study(pupils, k=[3, 4, 5])
    assert (results["chosen"], results["choice"]["passed_over"][0]) == (3, 4)
    assert "small-class" in codes(study(pupils, k=[3, 4], choose=4))
    pupils.loc[:11, list("abcd")] = noise.add([4.5, 0.5, 4.5, 1])
    assert study(pupils, k=[3, 4, 5])["chosen"] == 4

    few = study(pupils[10:30], k="1-4")
    assert [model["k"] for model in few["models"]] == [1, 2, 3]
    assert "too-few-rows" in codes(few)
    answer = document_of(few, "en").blocks[1].text
    assert "No model with four profiles was fitted" in answer
    assert "No proper solution" not in answer


def test_frequencies_equal_repeated_rows_in_every_number(pupils):
    counts = np.random.default_rng(0).integers(0, 4, len(pupils))
    options = {
        "k": [2, 3],
        "blrt": 9,
        "predictors": ["age", "sex"],
        "outcomes": "grade",
        "covariates": "sex",
        "cutoff": "grade",
    }
    weighted = study(pupils.assign(n=counts), frequency="n", **options)
    repeated = study(pupils.drop(columns="id").loc[pupils.index.repeat(counts)], **options)

    for part in (
        "n",
        "models",
        "solution",
        "classification",
        "predictors",
        "outcomes",
        "univariate",
        "cutoffs",
    ):
        assert numbers(weighted[part]) == pytest.approx(numbers(repeated[part]), rel=1e-4, abs=1e-6)


def test_copies_of_a_person_in_one_cluster_add_no_information(pupils):
    options = {"predictors": "age", "outcomes": "grade"}
    once = study(pupils, **options)
    thrice = study(pd.concat([pupils] * 3), cluster="id", blrt=99, **options)

    def errors(results):
        coefficients = results["predictors"]["three_step"]["coefficients"]
        outcome = results["outcomes"][0]["bch"]["estimate"]["se"]
        return np.array(
            numbers([results["solution"]["means"]["se"], outcome, [c["se"] for c in coefficients]])
        )

    # Age is constant within these clusters, so the regression has one degree of freedom less.
    df = np.repeat([359, 358], [15, 4])
    assert errors(thrice) == pytest.approx(errors(once) * np.sqrt(360 / df), rel=1e-3)
    (model,), (alone,) = thrice["models"], once["models"]
    assert model["vlmr"]["sd"] == pytest.approx(3 * alone["vlmr"]["sd"], rel=0.01)
    assert model["blrt_p"] is None


def test_sampling_weights_give_the_weighted_mean_and_its_linearised_error(pupils):
    w, y = np.random.default_rng(1).uniform(100, 900, len(pupils)), pupils["a"].to_numpy()
    results = study(pupils.assign(w=w), k=1, weights="w")

    mean = np.average(y, weights=w)
    assert results["n"] == 360
    assert results["solution"]["means"]["value"][0][0] == pytest.approx(mean)
    error = np.sqrt(((w * (y - mean)) ** 2).sum()) / w.sum()
    assert results["solution"]["means"]["se"][0][0] == pytest.approx(error, rel=1e-5)


@pytest.mark.parametrize("covariances", ["zero", "varying"])
def test_three_kinds_of_standard_error_agree_where_the_model_holds(pupils, covariances):
    kinds = {}, {"se": "observed"}, {"bootstrap": 200}
    robust, *others = (study(pupils, covariances=covariances, **kind)["solution"] for kind in kinds)
    for other in others:
        for part in ("shares", "means"):
            assert np.array(other[part]["se"]) == pytest.approx(
                np.array(robust[part]["se"]), rel=0.25
            )


def test_missing_predictors_never_change_the_classes_and_any_reference_works(pupils):
    gaps = pupils.assign(age=pupils["age"].mask(pupils.index % 6 == 0))
    first, third = (study(gaps, predictors=["age", "sex"], reference=r) for r in (1, 3))

    assert first["models"] == study(pupils)["models"]
    assert first["predictors"]["n"] == 360
    assert study(gaps, predictors=["age"], missing_predictors="drop")["predictors"]["n"] == 300
    slopes = [
        {(c["class"], c["variable"]): c for c in r["predictors"]["three_step"]["coefficients"]}
        for r in (first, third)
    ]
    assert slopes[1][2, "age"]["b"] == pytest.approx(
        slopes[0][2, "age"]["b"] - slopes[0][3, "age"]["b"]
    )
    assert slopes[1][1, "sex"]["odds_ratio"] == pytest.approx(1 / slopes[0][3, "sex"]["odds_ratio"])
    assert numbers(first["predictors"]["three_step"]["tests"]) == pytest.approx(
        numbers(third["predictors"]["three_step"]["tests"])
    )


def test_the_uncorrected_analysis_is_the_textbook_one(pupils):
    results = study(pupils, predictors=["age", "sex"], outcomes="grade", baselines={"sex": "girl"})
    assigned = results.scores["profile"].astype(int)

    x = np.column_stack([pupils["age"], pupils["sex"] == "boy"])
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(x, assigned).coef_
    ours = [c["b"] for c in results["predictors"]["uncorrected"]["coefficients"] if c["variable"]]
    assert ours == pytest.approx((peer[1:] - peer[0]).ravel(), abs=1e-5)
    anova = stats.f_oneway(*(group for _, group in pupils["grade"].groupby(assigned)))
    assert results["univariate"][2]["statistic"] == pytest.approx(anova.statistic)


def test_labelled_codes_are_categories_and_free_text_is_refused(pupils):
    coded = pupils.assign(town=pupils["school"] % 3 + 1)
    labelled = with_labels(coded, value_labels={"town": {1.0: "north", 2.0: "south", 3.0: "east"}})

    terms = study(labelled, predictors="town")["predictors"]["terms"]
    assert [(t["level"], t["baseline"]) for t in terms] == [("south", "north"), ("east", "north")]
    assert len(study(labelled, predictors="town", continuous="town")["predictors"]["terms"]) == 1
    with pytest.raises(lt.LatentiaError, match="'remark'"):
        study(
            pupils.assign(remark=[f"note {i}" if i < 300 else "none" for i in range(360)]),
            outcomes="remark",
        )


def test_a_continuum_is_flagged():
    rng = np.random.default_rng(0)
    y = rng.normal(0.8 * rng.normal(size=(400, 1)), 0.6, size=(400, 4))
    results = study(pd.DataFrame(y, columns=list("abcd")), k="1-4")

    assert "continuum" in codes(results)
    normal = stats.multivariate_normal(y.mean(axis=0), np.cov(y.T, bias=True)).logpdf(y).sum()
    assert results["continuum"]["one_normal_bic"] == pytest.approx(-2 * normal + 14 * np.log(400))


def test_dependent_predictors_are_named_and_the_rest_goes_on(pupils):
    results = study(pupils.assign(months=12 * pupils["age"]), predictors=["age", "sex", "months"])

    (warning,) = [w for w in results["warnings"] if w["code"] == "regression-dependent"]
    assert warning["values"]["columns"] == ["age", "months"]
    assert results["predictors"] is None
    assert len(results["univariate"]) == 3


def test_k_can_be_chosen_by_held_out_likelihood(pupils):
    results = study(pupils, k="1-3", choose_by="heldout")
    logliks = [entry["loglik"] for entry in results["choice"]["heldout"]]
    assert results["chosen"] == 3
    assert logliks[0] < logliks[1] < logliks[2] < results["models"][2]["loglik"] / 360
