"""Each sentence that draws a conclusion, on data for which it would be false."""

import numpy as np
import pandas as pd
import pytest
from manuscripts import prose
from scipy import stats

import latentia as lt
from latentia.document.blocks import Heading, Notice
from latentia.study.outputs import document_of, summary_of

from fixtures.edits import edited

ITEMS = list("abcdef")
SHAPES = np.array([[1, 1, 1, -1, -1, -1], [-1, -1, 1, 1, 1, -1], [1, -1, -1, -1, 1, 1]])


def world(truth, n=400, careless=0, seed=0):
    rng = np.random.default_rng(seed)
    types, level = SHAPES[rng.integers(3, size=n)], rng.normal(size=(n, 1))
    y = 1.3 * {"types": types, "continuum": level, "noise": 0}[truth] + rng.normal(size=(n, 6))
    y[:careless] = 7 * SHAPES[1] + rng.normal(size=(careless, 6))
    return pd.DataFrame(y, columns=ITEMS).assign(w=rng.lognormal(0, 1, n), x=rng.normal(size=n))


def profiles(table, k, **options):
    return lt.analyze(table, **{"indicators": ITEMS, "k": k, "blrt": 0, "starts": 5} | options)


def words(blocks):
    return " ".join(getattr(block, "text", "") for block in blocks)


def draft(results):
    prose(results, "zh")  # has the same fields
    return prose(results, "en")


def checklist(results, kind):
    blocks = document_of(results, "en").blocks
    own = blocks[blocks.index(Heading("Reviewer's checklist", 1)) :]
    return words(block for block in own if isinstance(block, Notice) and block.kind == kind)


def codes(results):
    return {warning["code"] for warning in results["warnings"]}


def test_two_profiles_do_not_pass_on_the_shapes_of_three():
    two, three = (profiles(world("types"), "2-3", choose=k) for k in (2, 3))

    assert "more than their position" in checklist(three, "ok")
    assert "more than their position" not in checklist(two, "ok")
    assert "in shape" in draft(three)
    assert "in shape" not in draft(two)
    assert "Two profiles always lie on one line" in draft(two)
    assert "fewer than three profiles" in checklist(two, "note")


def test_a_few_odd_people_give_a_continuum_no_second_dimension():
    results = profiles(world("continuum", careless=12), 4)

    assert min(results["models"][0]["counts"]) == 12
    assert results["continuum"]["substantive"] == 3
    assert {"continuum", "one-factor-better"} <= codes(results)
    assert "one continuous factor fit better than the profile model" in draft(results)


def test_the_factor_beside_a_small_profile_has_the_likelihood_of_both():
    table = world("continuum", careless=12)
    results = profiles(table, 4)

    # The twelve lie so far off that the two parts can be fitted apart.
    model, y = results.model, table[ITEMS].to_numpy()
    odd = stats.norm.logpdf(y[:12], y[:12].mean(axis=0), np.sqrt(model.variances_[0])).sum()
    loglik = odd + 12 * np.log(0.03) + lt.FactorAnalysis(1).fit(y[12:]).loglik_ + 388 * np.log(0.97)
    expected = -2 * loglik + (18 + 7) * np.log(400)
    assert results["continuum"]["one_factor_bic"] == pytest.approx(expected, abs=0.01)


def test_the_factor_is_compared_by_the_design_s_bic():
    table = world("types")
    results = profiles(table, 3, weights="w")

    effect, weights = results["choice"]["design_effect"], table["w"] / table["w"].mean()
    loglik = lt.FactorAnalysis(1).fit(table[ITEMS], sample_weight=weights).loglik_
    expected = -2 * loglik / effect + 18 * np.log(400 / effect)
    assert effect > 2
    assert results["continuum"]["one_factor_bic"] == pytest.approx(expected)
    assert "one continuous factor fit worse" in draft(results)


@pytest.mark.parametrize("together", [0, 2, 3])
def test_a_pair_that_hardly_anyone_answered_neither_passes_nor_fails(together):
    table = world("types")
    table.loc[200 + together :, "a"] = table.loc[:199, "b"] = np.nan

    results = profiles(table, 3)

    r = results["continuum"]["residual_correlations"][0][1]
    assert r is None if together < 3 else abs(r) > 0.3
    assert "residual-correlation" not in codes(results)
    assert "residual correlation" not in checklist(results, "ok")
    assert "For 1 pair of" in checklist(results, "note")


def test_dependent_indicators_fail_the_checklist():
    table = world("types")
    results = profiles(table.assign(a=table["a"] + table["x"], b=table["b"] + table["x"]), 3)

    assert "residual-correlation" in codes(results)
    assert "residual correlation" not in checklist(results, "ok")


def test_a_score_that_splits_the_profiles_fails_the_checklist():
    table = world("noise")
    table[ITEMS] = table[ITEMS].add(4.0 * (table["x"] > 0), axis=0)

    free, split = (profiles(table, 2, predictors=x, folds=0, bands=0) for x in ("w", "x"))

    assert "complete separation" in checklist(free, "ok")
    assert "complete separation" not in checklist(split, "ok")


def test_small_and_empty_profiles_fail_the_checklist():
    results = profiles(world("types", n=120), 3)
    assert "under 5% or 50 people" not in checklist(results, "ok")

    results.record.classification.average_posteriors[2] = np.nan
    assert "Nobody is assigned to Profile 3" in checklist(results, "note")
    assert "well separated" not in checklist(results, "ok")


SCALES = {"indicators": ["A", "B"], "scales": [{"name": "A", "items": "a:c"}]}
SCALES["scales"].append({"name": "B", "items": "d:f"})


def test_skipped_items_are_reported_although_every_score_is_there():
    table = world("continuum")
    table.loc[:29, "a"] = np.nan

    text = draft(profiles(table, 2, **SCALES))

    assert "30 had skipped at least one of the six scale items" in text
    assert "1.2% of all item responses" in text
    assert "had missing data" not in text


def test_a_scale_without_an_alpha_is_not_called_reliable():
    table = world("continuum")
    assert "lowest α" in checklist(profiles(table, 2, **SCALES), "ok")

    table.loc[:199, "a"] = table.loc[200:, "b"] = np.nan
    assert "lowest α" not in checklist(profiles(table, 2, **SCALES), "ok")


def test_the_draft_says_why_each_record_was_left_out():
    table = world("types").assign(age=np.arange(400))
    table.loc[100:103, ITEMS] = np.nan
    rules = {"exclude": ["age < 10", "age < 15"]}

    plain = draft(profiles(table, 3, **rules))
    weighted = draft(profiles(table.assign(w=1.0 * (table["age"] < 393)), 3, weights="w", **rules))

    assert "“age < 10” (n = 10); meeting the criterion “age < 15” (n = 5)" in plain
    assert "zero were excluded" not in plain
    assert all("any indicator were excluded (n = 4)" in text for text in (plain, weighted))
    assert "zero were excluded (n = 7)" in weighted


def test_a_table_and_its_figure_give_the_same_shares():
    results = profiles(world("continuum"), 3, weights="w")
    document, model = document_of(results, "en"), results["models"][0]

    labels = [series.name for series in document.figures["profiles"].chart.series]

    assert abs(np.divide(model["counts"], 400) - model["proportions"]).max() > 0.01
    headings = [f"{label}\nn = {n}" for label, n in zip(labels, model["counts"], strict=True)]
    assert list(document.tables["profile-means"].header[1:]) == headings


def test_clustered_correlations_get_no_stars_from_a_test_of_independent_people():
    people = world("noise")[:40]
    table = people.loc[people.index.repeat(10)].reset_index(names="school")

    plain, clustered = (profiles(table, 2, cluster=name).tables for name in (None, "school"))

    assert "***" in str(plain["descriptives"].rows)
    assert "***" not in str(clustered["descriptives"].rows)
    assert "allow for the weights and clusters" in clustered["descriptives"].note


def role(effect):
    table = world("noise", seed=1)
    high = np.random.default_rng(1).logistic(size=400) < effect(table["x"])
    table[ITEMS] = table[ITEMS].add(3.0 * high, axis=0)
    results = profiles(table, 2, predictors="x", bands=0, folds=3)
    (test,) = results["predictors"]["three_step"]["tests"]
    return test["p"], words(summary_of(results, "en")), words(document_of(results, "en").blocks)


@pytest.mark.parametrize(
    ("effect", "significant", "expected"),
    [
        (lambda x: 0.22 * x, True, "too weak to predict individuals"),
        (lambda x: 2 * x, True, "also improved its prediction"),
        (lambda x: 2 * x**2 - 2, False, "yet together they improved"),
        (lambda x: 0 * x, False, "nor did the predictors clearly improve"),
    ],
)
def test_association_is_told_from_prediction(effect, significant, expected):
    p, terminal, report = role(effect)

    assert (p < 0.05) == significant
    assert expected in terminal
    assert expected in report
    assert ("membership was associated with x (P" in terminal) == significant


def compared(table, **options):
    quick = {"k": "1-4", "factors": 1, "starts": 5, "folds": 0}
    return lt.analyze(table, "compare", indicators=ITEMS, **quick | options)


def test_a_few_odd_people_are_no_type():
    results = compared(world("continuum", careless=6))

    assert (results["models"][0]["account"], results["verdict"]) == ("mixture", "continuum")
    assert "one class under 5%, holding 1.5% of the sample" in draft(results)


def test_straight_liners_do_not_turn_a_trait_into_types():
    rng = np.random.default_rng(0)
    levels = rng.normal(size=(500, 1)) * np.repeat([1.3, -1.3], 3) + rng.normal(size=(500, 6))
    ratings = np.digitize(levels, [-1.5, 0, 1.5, 3]) + 1.0
    ratings[:10] = 5

    results = compared(pd.DataFrame(ratings, columns=ITEMS), k=5)

    assert results["models"][0]["side"] == "types"
    assert results["models"][results["rival"]]["delta_bic"] > 100
    assert (results["verdict"], results["contenders"]) == ("unclear", {"continuum": "few"})


def test_uninformative_weights_add_no_factor():
    results = compared(world("continuum"), weights="w", factors="1-2")

    best, plain = results["models"][0], min(results["models"], key=lambda row: row["bic"])
    assert plain["n_parameters"] > best["n_parameters"] == 18
    assert "corrected for the design effect" in draft(results)


def test_an_open_verdict_keeps_what_the_contenders_agree_on():
    results = compared(world("types"), folds=2)
    results = edited(results, "record", verdict="unclear", contenders={"both": "close"})
    rival = f"record.models.{results['rival']}"
    results = edited(results, rival, heldout_delta=-1.0, heldout_upper=5.0)

    text = draft(results)

    assert "better with groups than by a continuum alone" in text
    assert "did not differ clearly from" in text


def test_compare_reports_the_folds_that_its_clusters_allow():
    table = world("continuum", n=150).assign(site=np.arange(150) % 3)

    assert "three-fold" in draft(compared(table, k=2, folds=5, cluster="site"))


def test_an_input_that_varies_between_clusters_matters_though_a_fold_is_one_cluster():
    table = world("noise", n=300).assign(site=np.arange(300) % 10)
    table["level"] = table["site"] / 3
    table["y"] = table["level"] + 0.3 * table["a"]

    results = lt.analyze(table, "rbf", inputs=["level", "x"], target="y", cluster="site", folds=10)

    # Shuffling the only cause doubles the variance that it explains, here 0.91 of the target's.
    assert results["validation"]["importance"]["value"][0] == pytest.approx(1.82, abs=0.3)
    assert "relied most on level (" in prose(results)


def test_the_linear_model_is_not_advised_when_only_the_network_beats_a_constant():
    table = world("continuum", n=150)
    results = lt.analyze(table, "rbf", inputs=["a", "x"], target="b")
    assert "easier to explain" in words(summary_of(results, "en"))

    results = edited(results, "record.validation", better_than_constant=["network"])
    assert "easier to explain" not in words(summary_of(results, "en"))

    importance = {"value": np.array([0.5, 0.01]), "p": np.array([1e-6, 0.04])}
    results = edited(results, "record.validation.importance", **importance)
    assert "relied most on a (" in prose(results)
    assert "No other predictor contributed" in prose(results)
