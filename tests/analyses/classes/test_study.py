"""`latentia classes` from the file to the documents, against poLCA, Mplus and hand calculation."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import linear_sum_assignment

import latentia as lt
from latentia.document.drawing import draw

from fixtures.classes import ITEMS, KINDS, copied, patients
from support import SHARED, hard_cases, reference_cases

QUICK = {"blrt": 0, "fit_draws": 0, "starts": 4}


def codes(results):
    return [warning["code"] for warning in results["warnings"]]


def analysed(table, **options):
    return lt.analyze(table, "classes", **QUICK | options)


@pytest.mark.parametrize("case", hard_cases("lca_"))
def test_hard_case(case, latentia):
    expected, frequency = case["expect"], case["options"].get("frequency_weights")
    outcome = latentia(
        ["classes", SHARED / "hard-cases" / case["file"], "--indicators", *case["indicators"]],
        f"--k {case['k']} --blrt 0 --fit-draws 0 --json",
        ["--frequency", frequency] if frequency else [],
    )

    def named(message):
        return all(re.search(rf"\b{name}\b", message) for name in expected["message_names"])

    if expected["outcome"] == "refuses":
        assert named(outcome.refusal)
        return
    (model,), results = outcome.json["models"], outcome.json
    assert model["loglik"] == pytest.approx(expected["loglik"], abs=0.01)
    assert model["proportions"] == pytest.approx(expected["proportions"], abs=0.002)
    assert (results["n"], model["n_parameters"]) == (expected["n_used"], expected["n_parameters"])
    if expected["outcome"] == "fits-and-flags":
        assert any(named(warning["message"]) for warning in results["warnings"])


@pytest.mark.parametrize("case", reference_cases("lca_*"))
def test_reference_case(case):
    """Within the tolerances of the reference README."""
    table = pd.read_csv(case["data"])
    fits, settings = case["values"]["fits"], case["settings"]
    options = {
        "indicators": case["columns"],
        "k": [fit["n_classes"] for fit in fits],
        "starts": 100,
    }
    if "coefficients" in fits[0]:  # poLCA's one-step models
        complete = case["columns"] if settings["missing"] == "listwise" else []
        table = table.dropna(subset=complete + settings["covariates"])
        options |= {"folds": 0, "bands": 0, "frozen": True, "starts": 10}
        options["predictors"] = settings["covariates"]
        rows = analysed(table, **options)["predictors"]["one_step"]["coefficients"]
        ours = sorted(np.reshape([row["b"] for row in rows], (2, 2)).tolist())
        assert np.array(ours) == pytest.approx(np.array(sorted(fits[0]["coefficients"])), abs=5e-3)
        return

    if settings["missing"] == "listwise":
        table = table.dropna(subset=case["columns"])
    results = analysed(table, **options, choose=options["k"][-1])
    assert results["n"] == case["n"]
    for ours, theirs in zip(results["models"], fits, strict=True):
        assert ours["n_parameters"] == theirs["n_parameters"]
        assert ours["loglik"] == pytest.approx(theirs["loglik"], abs=0.01)
        assert ours["bic"] == pytest.approx(theirs["bic"], abs=0.02)
        if "g2" in theirs and settings["missing"] != "fiml":
            found = [ours["table"][key] for key in ("g2", "x2")]
            assert found == pytest.approx([theirs["g2"], theirs["x2"]], abs=0.02)
        if theirs.get("vlmr"):
            found = ours["vlmr_p"], ours["lmr_p"]
            assert found == pytest.approx((theirs["vlmr"]["p"], theirs["lmr"]["p"]), abs=0.002)
    last, estimate = fits[-1], results["solution"]["probabilities"]
    stored = np.hstack([last["probabilities"][name] for name in case["columns"]])
    order = linear_sum_assignment(np.abs(stored[:, None] - estimate["value"]).sum(axis=-1))[1]
    assert np.array(estimate["value"])[order] == pytest.approx(stored, abs=0.002)
    if "thresholds_se" in last:
        p, se = (np.array(estimate[key], dtype=float)[order, 1::2] for key in ("value", "se"))
        logit_se = np.nan_to_num(se / (p * (1 - p)))  # Mplus prints 0 on the boundary
        assert logit_se == pytest.approx(np.array(last["thresholds_se"]), abs=0.002, rel=0.01)


def test_one_class_gives_the_textbook_tests_of_independence():
    table = patients().dropna()[["cough", "pain", "stress", "worry"]]

    two, four = (analysed(table, indicators=list(table)[:count], k=1) for count in (2, 4))

    counts, test = pd.crosstab(table["cough"], table["pain"]), two["models"][0]["table"]
    x2, g2 = (stats.chi2_contingency(counts, lambda_=power) for power in (1, 0))
    assert [test[key] for key in ("x2", "g2", "df")] == pytest.approx([x2[0], g2[0], 3])
    assert test["p"] == pytest.approx(g2.pvalue, rel=1e-6, abs=0)
    bvr = {tuple(pair["columns"]): pair["bvr"] for pair in four["residuals"]["pairs"]}
    between = table.groupby("pain")["stress"].transform("mean").var() / table["stress"].var()
    assert bvr["cough", "pain"] == pytest.approx(x2[0] / 3)
    assert bvr["pain", "stress"] == pytest.approx(len(table) * between / 3)
    assert bvr["stress", "worry"] == pytest.approx(
        len(table) * table["stress"].corr(table["worry"]) ** 2
    )


def test_residuals_find_the_copied_pairs_and_links_remove_them():
    options = {"indicators": "x1:x8", "k": 2, "fit_draws": 39}

    plain = analysed(copied(0), **options)
    linked = analysed(copied(0), **options, pairs=["x1", "x2", "x5", "x6"])

    largest = sorted(plain["residuals"]["pairs"], key=lambda pair: -pair["bvr"])[:2]
    assert sorted(pair["columns"] for pair in largest) == [["x1", "x2"], ["x5", "x6"]]
    assert {pair["p"] for pair in largest} == {1 / 40}
    assert {"local-dependence", "table-misfit"} <= set(codes(plain))
    assert not codes(linked)
    (model,) = linked["models"]
    assert model["table"]["sparse"]
    assert model["table"]["g2_p"] is None
    assert model["independent"]["bic"] == pytest.approx(plain["models"][0]["bic"])


def test_a_frequency_table_gives_the_results_of_its_people():
    people = copied(1, 300).iloc[:, :5]
    options = {"indicators": "x1:x5", "k": 2, "fit_draws": 19, "blrt": 9, "dependence": "tree"}

    short = analysed(people.value_counts().reset_index(), frequency="count", **options)
    long = analysed(people, **options)

    assert short["residuals"] == long["residuals"]
    assert short["models"][0]["table"] == long["models"][0]["table"]
    assert np.array(short["solution"]["probabilities"]["se"]) == pytest.approx(
        np.array(long["solution"]["probabilities"]["se"])
    )


@pytest.fixture(scope="module")
def whole():
    roles = {"indicators": ITEMS, "predictors": "age", "outcomes": "days", **KINDS}
    tests = {"blrt": 9, "fit_draws": 19, "folds": 2, "bands": 0, "bootstrap": 20}
    return analysed(patients(), **roles, **tests, k="1-2", dependence="tree")


def test_classes_get_all_that_profiles_get(whole):
    assert whole["chosen"] == 2
    assert whole["predictors"]["three_step"]["coefficients"][1]["b"] == pytest.approx(
        1 / 8, abs=0.04
    )
    assert whole["outcomes"][0]["bch"]["overall"]["p"] < 0.001
    assert whole["network"]["comparison"]["for_membership"] != "no_predictors"
    assert (
        whole["solution"]["rates"]["lower"][1][0] < 3.5 < whole["solution"]["rates"]["upper"][1][0]
    )
    assert [item["stated"] for item in whole["items"]] == [False] * 3 + [True] * 2 + [False] * 2


def test_models_with_different_graphs_are_not_tested_against_each_other(whole):
    one, two = whole["models"]

    assert one["edges"] != two["edges"]
    assert (two["vlmr_p"], two["blrt_p"]) == (None, None)
    assert "not nested" in whole.tables["fit"].note


@pytest.mark.parametrize(("lang", "word"), [("en", "rofile"), ("zh", "剖面")])
def test_the_report_speaks_of_classes_alone(whole, lang, word):
    document = lt.summary(whole, lang)

    assert word not in repr(document) + repr(whole) + repr(lt.summary(whole.model, lang))
    assert {"probabilities", "rates", "conditional", "links-fit", "residuals"} <= set(
        document.tables
    )
    assert {"classes", "links", "residual-map"} <= set(document.figures)


def test_the_bars_and_arrows_are_those_of_the_results(whole):
    figures = lt.summary(whole).figures

    bars, arrows = (draw(figures[key].chart).axes[0] for key in ("classes", "links"))

    widths = [bar.get_extents().width for bar in bars.collections[0].get_paths()]
    assert widths == pytest.approx(whole["solution"]["probabilities"]["value"][0])
    assert len(arrows.patches) == len(ITEMS) + len(whole["models"][1]["edges"])


def test_names_follow_their_classes_through_a_refit_and_into_predictions(latentia):
    patients().to_csv("a.csv", index=False)
    options = "--indicators cough:pain --k 2 --blrt 0 --fit-draws 0 --starts 4"
    assert latentia("classes a.csv", options, "--class-names Well Ill --out o").status == 0
    table, study = patients(), Path("o/study.toml")
    pd.concat([table, *[table[table["group"] == "ill"]] * 3]).to_csv("a.csv", index=False)
    table.to_csv("b.csv", index=False)

    again, scored = latentia("run", study, "--json"), latentia("predict o/model.json b.csv --json")

    assert again.json["class_names"] == ["Ill", "Well"]
    assert scored.json["scores"]["class_name"] == pd.read_csv("o/scores.csv")["class_name"].tolist()


def test_known_classes_are_cross_validated_and_keep_their_labels():
    table = patients()
    table["group"] = table["group"].where(table.index < 200)

    results = analysed(table, indicators=ITEMS, **KINDS, known="group", predictors="age", folds=3)

    found = results["known"]["classifier"]
    assert (results["chosen"], results["class_names"]) == (2, ["ill", "well"])
    assert results.scores["class_name"][:200].tolist() == table["group"][:200].tolist()
    assert np.sum(found["confusion"], axis=1).tolist() == [
        (table["group"] == label).sum() for label in ("ill", "well")
    ]
    assert 0.9 < found["accuracy"] < 1
    assert "confusion" in results.tables


def test_a_known_class_without_a_name_keeps_its_label():
    options = {"indicators": ITEMS, **KINDS, "known": "group", "folds": 0}

    assert analysed(patients(), **options, class_names=["", "fit"])["class_names"] == ["ill", "fit"]
    with pytest.raises(lt.LatentiaError, match="same name"):
        analysed(patients(), **options, class_names=["", "ill"])


def test_weights_leave_no_p_values_of_fit():
    results = analysed(patients(), indicators=ITEMS[:4], k=2, weights="weight", fit_draws=19)

    assert results["models"][0]["table"]["p"] is None
    assert "not valid with sampling weights" in results.tables["table-fit"].note


def test_profiles_take_links_too():
    options = {"indicators": ["stress", "worry", "days"], "k": "1-3", "blrt": 0, "starts": 4}

    results = lt.analyze(patients(), "profiles", dependence="tree", **options)

    assert (results["chosen"], results["models"][1]["edges"]) == (2, [["stress", "worry"]])
    assert [row[0] for row in results.tables["profile-covariances"].rows] == ["stress with worry"]
    assert "residual-correlation" not in codes(results)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"known": "group", "k": 3}, "name 2 classes"),
        ({"known": "cough"}, "both indicators and known"),
        ({"known": "group", "blrt": 9}, "does not apply to known"),
        ({"ordinal": "age"}, "not among the indicators"),
        ({"pairs": ["cough", "fever", "wheeze"]}, "two by two"),
        ({"max_parents": 3}, "only to a network"),
        ({"predictors": "age", "direct_effects": True}, "continuous indicators"),
        ({"k": 2, "reference": 3, "predictors": "age"}, r"2 class\(es\)"),
        ({"standardize": True}, "standardize"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(lt.LatentiaError, match=words):
        analysed(patients(), indicators=ITEMS[:4], **options)
