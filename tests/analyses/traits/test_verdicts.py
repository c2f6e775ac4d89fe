"""Gaps by design, and each conclusion of the report on data for which it would be false."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, prose
from scipy.stats import t as student

import latentia as lt
from latentia.study.outputs import document_of

from support import needs_shared, real_export

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")


def answers(n, items, k=1, cuts=(-1.5, 0, 1.5), slope=1.6, seed=0):
    """Item j measures trait j mod k, and the traits correlate 0.3."""
    rng = np.random.default_rng(seed)
    traits = rng.multivariate_normal(np.zeros(k), 0.3 + 0.7 * np.eye(k), n)
    felt = slope * traits[:, np.arange(items) % k] + rng.logistic(size=(n, items))
    return pd.DataFrame(1.0 * np.digitize(felt, cuts)).add_prefix("q")


def in_forms(table, forms):
    held = np.array([np.isin(range(table.shape[1]), form) for form in forms])
    return table.where(held[table.index % len(forms)])


def analysed(table, **options):
    return lt.analyze(table, "traits", indicators="q*", **options)


def texts(results):
    """The report's paragraphs and notes, and then the manuscript's prose."""
    check_manuscript(results)
    blocks = document_of(results, "en").blocks
    report = (getattr(block, key, "") for block in blocks for key in ("text", "note"))
    return " ".join([*report, prose(results, "en")])


def codes(results):
    return {warning["code"] for warning in results["warnings"]}


@pytest.mark.parametrize("k", [1, 2])
def test_the_parameter_table_holds_every_estimate(k):
    table = answers(400, 6, k)
    results = analysed(table.assign(q0=table["q0"] > 1) * 1.0, k=k)
    rows = dict(list(results.parameters().groupby("kind")))
    sources = {"estimate": results["estimates"], "se": results["errors"], **results["intervals"]}
    keys = {"slope": "slopes", "intercept": "intercepts", "difficulty": "difficulties"}
    keys |= {"discrimination": "discriminations", "loading": "loadings"}

    joint = rows.pop("variance" if k == 1 else "factor_correlation")
    assert set(rows) == set(keys)
    for column, source in sources.items():
        for kind, key in keys.items():
            given = ~np.isnan(np.array(results["estimates"][key], float))
            np.testing.assert_array_equal(rows[kind][column], np.array(source[key], float)[given])
        np.testing.assert_array_equal(joint[column], np.array(source["covariance"], float)[0, -1])
    assert rows["difficulty"]["term"].tolist()[:4] == ["1", "1", "2", "3"]
    assert rows["slope"]["variable"].tolist()[::k] == results["indicators"]


@needs_shared
def test_a_skip_pattern_is_no_misfit(latentia):
    results = latentia(real_export("skip_items.csv", "traits")).json

    assert not results["warnings"]
    assert results["models"][0]["fit"]["p"] > 0.05
    assert [test["adjusted"] > 0.05 for test in results["item_fit"]["score"]] == [True] * 7


@needs_shared
def test_two_forms_reach_mirts_maximum(latentia):
    results = latentia(real_export("two_forms.csv", "traits")).json

    slopes = results["estimates"]["discriminations"]
    assert results["models"][0]["loglik"] == pytest.approx(-4066.93, abs=0.01)
    assert (min(slopes), max(slopes)) == pytest.approx((1.26, 1.98), abs=0.01)
    assert codes(results) == {"traits-forms"}


@pytest.mark.parametrize(("k", "items", "count"), [(1, 12, 3), (2, 16, 2)])
def test_unlinked_forms_fit_as_they_do_apart(k, items, count):
    forms = np.arange(items).reshape(count, -1)
    table, model = in_forms(answers(900, items, k), forms), lt.LatentTraits(k, n_starts=1)
    apart = [model.fit(table.iloc[:, form].dropna()).loglik_ for form in forms]

    model.fit(table)

    assert model.loglik_ == pytest.approx(sum(apart), abs=0.02)
    assert model.loadings_.max(axis=1).min() > 0.45
    assert [f.code for f in model.findings_] == ["traits-forms" if k == 1 else "traits-forms-many"]


@pytest.mark.parametrize("k", [1, 2])
def test_a_chain_of_forms_recovers_every_slope(k):
    table = answers(2500, 24, k)
    table["q22"] = 3 - table["q22"]

    model = lt.LatentTraits(k, n_starts=1, se=None)
    model.fit(in_forms(table, [range(low, low + 8) for low in range(0, 17, 4)]))

    # About three standard errors of an item that 500 people answered.
    assert model.discriminations_ * np.where(np.arange(24) == 22, (-1) ** k, 1) == pytest.approx(
        1.6, abs=0.65
    )


def test_precision_is_that_of_the_items_that_people_were_given():
    table = answers(900, 12)

    whole, short = analysed(table), analysed(table.iloc[:, :6])
    split = analysed(in_forms(table, [range(6), range(6, 12)]))

    assert split["reliability"]["marginal"] == pytest.approx(
        short["reliability"]["marginal"], abs=0.02
    )
    complete, apart = texts(whole), texts(split)
    for claim in ("most precisely", "information peaked", "Sum scores can be converted"):
        assert claim in complete
        assert claim not in apart
    assert "no participant answered every item" in apart
    assert "given in two forms" in apart


def test_a_skipped_scale_gets_no_wild_score():
    table = answers(500, 10, k=2)
    model = lt.LatentTraits(2, n_starts=1, se=None).fit(table)
    own, skipped = model.loadings_[0].argmax(), in_forms(table, [range(0, 10, 2)])

    whole, part = (model.trait_scores(one, "wle")[0] for one in (table, skipped))

    assert np.isnan(part[:, 1 - own]).all()
    assert np.corrcoef(part[:, own], whole[:, own])[0, 1] > 0.98
    for method in ("eap", "map"):
        traits, errors = model.trait_scores(skipped, method)
        assert np.abs(traits).max() < 2.5
        assert errors[:, 1 - own].min() > 0.9


def test_intervals_use_the_degrees_of_freedom_of_few_clusters():
    results = analysed(answers(400, 5).assign(school=np.arange(400) % 8), cluster="school")

    model = results.model
    widths = (model.intervals_.upper.slopes - model.slopes_) / model.errors_.slopes
    assert widths.min() >= student.ppf(0.975, 7) - 1e-6
    assert "Student's t" in texts(results).replace("’", "'")


def test_an_item_that_few_clusters_were_given_has_their_degrees_of_freedom():
    table = answers(1200, 5).assign(school=np.arange(1200) % 20)
    table.loc[table["school"] > 3, "q4"] = np.nan

    model = analysed(table, cluster="school").model

    widths = (model.intervals_.upper.slopes - model.slopes_) / model.errors_.slopes
    assert widths[4] >= student.ppf(0.975, 3) > widths[:4].max()


def test_weights_correct_the_bic_and_do_not_make_a_category_rare():
    table = answers(400, 8, k=2)
    weights = np.where(table["q0"] == 0, 0.01, 1 + np.arange(400) % 3)

    results = analysed(table.assign(w=weights), weights="w", k="1-2", starts=1)

    effect, (one, two) = 400 * (weights**2).sum() / weights.sum() ** 2, results["models"]
    expected = -2 * one["loglik"] / effect + 32 * np.log(400 / effect)
    assert one["design_bic"] == pytest.approx(expected)
    assert "correction for the sampling design" in texts(results)
    assert f"dBIC was lowest for the two-dimensional model ({two['design_bic']:.2f})" in prose(
        results
    )
    assert "item-rare" not in codes(results)


def test_straight_liners_are_no_second_trait():
    table = answers(1500, 10, cuts=(-2, -0.7, 0.7, 2))
    table.iloc[:, ::2] = 4 - table.iloc[:, ::2]
    table.iloc[:30] = 4.0 * (np.arange(30) % 2)[:, None] * np.ones(10)

    results = analysed(table, k="1-2", starts=1, reverse=list(table)[::2])

    assert results["models"][1]["bic"] < results["models"][0]["bic"]
    assert results["chosen"] == 1
    assert "traits-careless" in codes(results)
    assert "chosen by the analyst" not in texts(results)
    assert "the BIC favored the unidimensional model" in prose(results)


def test_a_choice_against_the_bic_is_the_analysts():
    text = texts(analysed(answers(400, 8, k=2), k="1-2", choose=1, starts=1))

    assert "chosen by the analyst" in text
    assert "That model is reported" not in text
    assert "nevertheless retained. This model fit poorly" in text
    assert "not the one that the information criterion favored" in text
    assert "No item pair" not in text


def test_tests_that_were_not_made_are_not_reported_as_passed():
    for table in (answers(300, 3, cuts=[0]), answers(45, 4, cuts=[0], slope=1)):
        text = texts(analysed(table))

        for claim in (
            "significant misfit",
            "No item pair",
            "Item fit was tested",
            "approximate fit",
        ):
            assert claim not in text
        assert "adequacy of the model is unconfirmed" in text


def test_dif_that_could_not_be_tested_is_not_reported_as_absent():
    results = analysed(answers(300, 4).assign(g=np.arange(300) % 2), group="g", anchors="q0:q2")
    assert "no item differed significantly by g (1 tested)" in texts(results)

    record = results.record
    dif = replace(record.dif, tests=[replace(record.dif.tests[0], p=np.nan, adjusted=np.nan)])
    models = [replace(record.chosen_fit, converged=False)]
    results = replace(results, record=replace(record, dif=dif, models=models))

    assert "No item could be tested for differences" in texts(results)
    assert "No item could be tested for differential" in prose(results)
    assert "did not converge. It yielded only provisional" in prose(results)
    assert "approximate fit," not in prose(results)


def test_a_peak_beyond_the_curve_is_not_placed_at_its_edge():
    results = analysed(answers(4000, 6, cuts=[3.2], slope=0.6), item_model="1pl")

    assert np.argmin(results["curves"]["error"]) == 80
    assert "most precisely" not in texts(results)
    assert "peaked" not in prose(results)


def test_an_unrelated_item_is_not_called_reversed():
    table = answers(400, 6).assign(q5=answers(400, 1, seed=1)["q0"])
    tables = table, table.assign(q5=3 - table["q5"])

    assert not any("item-against" in codes(analysed(one)) for one in tables)


def test_unequal_slopes_are_not_blamed_on_more_traits():
    table = answers(1000, 6, slope=np.array([3, 3, 3, 0.6, 0.6, 0.6]))

    found = codes(results := analysed(table, item_model="rasch"))

    assert "traits-poor-slopes" in found
    assert not found & {"traits-poor-fit", "item-dependence"}
    assert "because it assumes that items discriminate equally" in texts(results)
