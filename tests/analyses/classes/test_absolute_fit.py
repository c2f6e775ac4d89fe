"""The checks of fit with gaps, weights and clusters, and the sentences that report them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import latentia as lt
from latentia.document.blocks import Paragraph, plain
from latentia.engine.sample import Sample
from latentia.inference.gaps import gap_trees, with_gaps

from fixtures.classes import copied
from support import needs_shared, real_export


def analysed(table, **options):
    items = [name for name in table if name.startswith("x")]
    return lt.analyze(
        table, "classes", **{"indicators": items, "k": 2, "blrt": 0, "starts": 4} | options
    )


def answers(seed, n=600, items=6):
    """Two classes whose binary items are independent."""
    rng = np.random.default_rng(seed)
    y = rng.random((n, items)) < np.where(rng.random((n, 1)) < 0.4, 0.8, 0.2)
    return pd.DataFrame(y.astype(float), columns=[f"x{i + 1}" for i in range(items)])


def skipped(table, filter_item, *follow_ups):
    return table.assign(**{name: table[name].where(table[filter_item] > 0) for name in follow_ups})


def codes(results):
    return {warning["code"] for warning in results["warnings"]}


def residuals(results):
    return {tuple(pair["columns"]): pair for pair in results["residuals"]["pairs"]}


def prose(results):
    blocks = *lt.summary(results).blocks, *results.manuscript.blocks
    return " ".join(plain(block.text) for block in blocks if isinstance(block, Paragraph))


@needs_shared
def test_a_skip_pattern_is_no_misfit(latentia):
    results = latentia(real_export("skip_classes.csv", "classes")).json

    assert not codes(results) & {"table-misfit", "local-dependence"}
    assert results["models"][0]["table"]["p"] > 0.05
    untested = [pair for pair, found in residuals(results).items() if found["bvr"] is None]
    assert untested == [("q1", "q2"), ("q1", "q3")]


def test_a_dependent_pair_is_found_behind_a_filter():
    table = skipped(copied(0), "x8", "x1", "x2")

    results = analysed(table, fit_draws=39)
    links = analysed(table, fit_draws=0, dependence="tree")["models"][0]["edges"]

    flagged = {pair for pair, found in residuals(results).items() if found["flagged"]}
    assert {("x1", "x2"), ("x5", "x6")} <= flagged
    assert sorted(map(sorted, links)) == [["x1", "x2"], ["x5", "x6"]]
    assert "of the 26 pairs" in prose(results)
    assert "For two pairs, too few participants" in prose(results)


def test_g2_with_a_skip_pattern_is_the_likelihood_ratio_against_the_observed_patterns():
    table = skipped(answers(0), "x1", "x2", "x3")
    counts = table.value_counts(dropna=False).to_numpy()

    (model,) = analysed(table, fit_draws=0)["models"]

    # Each person fits one pattern only, so the saturated model gives each pattern its share.
    saturated = counts @ np.log(counts / len(table))
    assert model["table"]["g2"] == pytest.approx(2 * (saturated - model["loglik"]))


def test_gaps_are_spread_over_the_table_as_the_model_expects():
    table = answers(1, items=2)
    table.loc[:199, "x2"] = table.loc[200:299, "x1"] = np.nan
    first, second = (table[name].value_counts(normalize=True).sort_index() for name in table)
    rows = [
        np.outer(first if a != a else np.eye(2)[int(a)], second if b != b else np.eye(2)[int(b)])
        for a, b in table.to_numpy()
    ]

    results = analysed(table, k=1, fit_draws=0)

    x2, g2 = (stats.chi2_contingency(sum(rows), False, power)[0] for power in (1, 0))
    test = results["models"][0]["table"]
    assert [test["x2"], test["g2"]] == pytest.approx([x2, g2])
    assert residuals(results)["x1", "x2"]["bvr"] == pytest.approx(x2 * 600 / 300)


def test_long_separate_forms_have_a_table_each():
    table = answers(2, items=14)
    table.iloc[:250, :7] = table.iloc[250:, 7:] = np.nan
    forms = table.iloc[:250, 7:], table.iloc[250:, :7]

    whole, *parts = (analysed(one, k=1, fit_draws=0)["models"][0] for one in (table, *forms))

    assert whole["table"]["g2"] == pytest.approx(sum(part["table"]["g2"] for part in parts))


@pytest.mark.parametrize("model", [{"covariances": "equal"}, {"pairs": ["x1", "x2"]}])
def test_a_pair_that_the_model_links_has_no_residual_whoever_skipped_it(model):
    rng, table = np.random.default_rng(3), copied(3)[["x1", "x2", "x3", "x4", "x7"]]
    if "covariances" in model:
        table = 3 * table + rng.normal(size=table.shape)
    table["x2"] = table["x2"].mask(rng.random(len(table)) < 0.1 + 0.6 * (table["x1"] > 0.5))

    # The likelihood equations make the completed table of such a pair equal the model's.
    assert residuals(analysed(table, fit_draws=0, **model))["x1", "x2"]["bvr"] < 1e-4


def test_gap_trees_find_a_filter_that_has_more_gaps_than_its_follow_ups():
    rng = np.random.default_rng(0)
    y = (rng.random((1000, 4)) < [0.9, 0.5, 0.5, 0.5]) * 1.0
    y[rng.random(1000) < 0.2, 0] = np.nan
    y[y[:, 0] == 0, 1] = np.nan

    drawn = with_gaps(np.zeros((200, 4)), gap_trees(Sample(y)), rng)

    assert np.isnan(drawn[drawn[:, 0] == 0, 1]).all()


def test_gap_trees_find_nested_filters_and_leave_unrelated_gaps_to_be_copied():
    rng = np.random.default_rng(0)

    def nested(table):
        return skipped(skipped(table, "x6", "x4"), "x4", "x1").to_numpy()

    trees = gap_trees(Sample(nested(answers(0))))
    forms = answers(0).mask(rng.integers(3, size=(600, 1)) == np.arange(6) % 3)

    np.testing.assert_array_equal(with_gaps(answers(1).to_numpy(), trees, rng), nested(answers(1)))
    assert not gap_trees(Sample(forms.mask(rng.random(forms.shape) < 0.1).to_numpy()))


def test_people_entered_eight_times_in_clusters_are_no_evidence_of_dependence():
    table = answers(4, 150).loc[np.arange(150).repeat(8)].reset_index(names="person")
    designs = {"accept": "repeated-people"}, {"cluster": "person"}

    naive, right = (analysed(table, fit_draws=39, **design) for design in designs)
    false, none = (analysed(table, fit_draws=0, dependence="tree", **one) for one in designs)

    assert "local-dependence" in codes(naive)
    assert "local-dependence" not in codes(right)
    assert false["models"][0]["edges"]
    assert not none["models"][0]["edges"]
    assert "independent within" not in prose(none)
    assert "was not tested" in prose(none)


def test_real_dependence_is_found_under_weights():
    table = copied(0).assign(weight=np.random.default_rng(0).lognormal(0, 0.6, 1000))

    results = analysed(table, weights="weight", fit_draws=39)
    linked = analysed(table, weights="weight", fit_draws=0, dependence="tree")

    assert all(residuals(results)[pair]["flagged"] for pair in (("x1", "x2"), ("x5", "x6")))
    assert "corrected for the sampling design" in prose(results)
    assert sorted(map(sorted, linked["models"][0]["edges"])) == [["x1", "x2"], ["x5", "x6"]]
    assert f"to {linked['models'][0]['design_bic']:.2f}" in prose(linked)


def test_the_least_p_of_the_draws_is_a_bound_and_rejects():
    results = analysed(copied(0), fit_draws=19)

    assert "table-misfit" in codes(results)
    assert "departed significantly" in prose(results)
    assert "P ≤ 0.050" in prose(results)
    assert plain(results.tables["table-fit"].rows[0][4]) == "≤0.050"
    assert plain(results.tables["largest-residuals"].rows[0][3]) == "≤0.050"


def test_without_draws_many_pairs_do_not_make_one_significant():
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(300, 15))).add_prefix("x")

    results = analysed(table, k=1, fit_draws=0)

    assert max(pair["bvr"] for pair in residuals(results).values()) > 3.84
    assert "local-dependence" not in codes(results)


def test_a_saturated_model_is_not_said_to_have_been_tested():
    results = analysed(answers(0, items=3), fit_draws=19)

    assert "Absolute fit was tested" not in prose(results)
    assert "cannot be tested" in results.tables["table-fit"].note


def test_answers_that_the_classes_share_are_not_called_distinctive():
    rng, table = np.random.default_rng(0), answers(0, items=1)
    scores = pd.DataFrame(rng.normal(3 * table.to_numpy(), size=(600, 3))).add_prefix("xs")
    noise = scores.assign(x9=rng.integers(2, size=600))

    assert "often to" not in prose(analysed(noise, fit_draws=0))
    text = prose(analysed(noise.join(table), fit_draws=0))
    assert "often to" in text
    assert "x1 (." in text
    assert "x9 (" not in text
