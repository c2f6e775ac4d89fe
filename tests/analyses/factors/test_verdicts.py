"""The number of factors and the report's conclusions, on data that invite a wrong one."""

import numpy as np
import pandas as pd
import pytest
from manuscripts import prose

import latentia as lt
from latentia.analyses.factors.evidence import _uneven_categories, sphericity_of
from latentia.models.factor.items import Items

from support import needs_shared, real_export


def analysed(table, **options):
    table = pd.DataFrame(table).rename(columns=str)
    return lt.analyze(table, "factors", indicators=list(table), **options)


def text(results):
    assert "None" not in repr(lt.summary(results, "zh"))
    return " ".join(repr(lt.summary(results)).split())


def warned(results):
    return {warning["code"]: warning["values"] for warning in results["warnings"]}


def one_factor(n=600, size=12, loading=0.8):
    rng = np.random.default_rng(0)
    return loading * rng.normal(size=(n, 1)) + np.sqrt(1 - loading**2) * rng.normal(size=(n, size))


@pytest.fixture
def filtered():
    """Items 1 and 2 are asked only after a yes to item 0."""
    values = one_factor(2000, 7, 0.7)
    values[:, 0] = values[:, 0] > 0
    values[values[:, 0] == 0, 1:3] = np.nan
    return values


def test_a_filter_question_leaves_the_loadings_right_and_its_correlations_blank(filtered):
    results = analysed(filtered)

    assert np.ravel(results["solution"]["loadings"])[1:] == pytest.approx(0.7, abs=0.05)
    assert [value is None for value in results["correlations"][0]][:4] == [False, True, True, False]
    assert warned(results)["factors-completed"]["pairs"] == [["0", "1"], ["0", "2"]]
    fit, adequacy = results["solution"]["fit"], results["adequacy"]
    assert (results["chosen"], fit["adjusted"]["df"], adequacy["df"]) == (1, 12, 19)
    assert fit["p"] > 0.05
    assert (
        adequacy["kmo"]
        is results["description"]["harman"]
        is results["solution"]["alphas"][0]
        is None
    )
    assert "KMO measure was" not in text(results)
    assert "KMO" not in prose(results)


@pytest.mark.parametrize(
    "options",
    [{"correlations": "polychoric"}, {"method": "pca"}, {"method": "paf"}, {"sparsity": "l1"}],
)
def test_what_needs_every_correlation_is_refused(filtered, options):
    with pytest.raises(lt.LatentiaError, match="'x1' with 'x2', 'x1' with 'x3'"):
        lt.FactorAnalysis(1, **options).fit(filtered.round())
    with pytest.raises(lt.LatentiaError, match="'0' with '1', '0' with '2'"):
        analysed(filtered.round(), **options)


def test_chunks_see_the_filter_too(filtered, latentia):
    pd.DataFrame(filtered, columns=list("abcdefg")).to_csv("items.csv", index=False)
    command = "factors items.csv --indicators a:g --chunked"

    assert latentia(command, "--json").json["correlations"][0][1] is None
    assert "'a' with 'b'" in latentia(command, "--method pca").refusal


@pytest.mark.parametrize("model", [lt.FactorAnalysis(), lt.PPCA(), lt.FactorMixture()])
def test_separate_forms_are_refused(model):
    values = one_factor()
    values[:300, :6], values[300:, 6:] = np.nan, np.nan
    with pytest.raises(lt.LatentiaError, match="separate forms"):
        model.fit(values)


def test_forms_are_joined_only_by_items_that_measure_every_factor(items):
    linked, unlinked = items.copy(), items.copy()
    linked.iloc[:250, [0, 4, 8]], linked.iloc[250:, [1, 5, 9]] = np.nan, np.nan
    unlinked.iloc[:250, :4], unlinked.iloc[250:, 4:8] = np.nan, np.nan

    members = analysed(linked)["solution"]["members"]
    assert sorted(map(sorted, members)) == np.arange(12).reshape(3, 4).tolist()
    with pytest.raises(lt.LatentiaError, match="do not measure every factor"):
        analysed(unlinked)


@pytest.mark.parametrize("cuts", [[1.1], [0.5, 1.1, 1.6]])
def test_easy_and_hard_items_make_no_factor(cuts):
    sides = np.where(np.arange(12) < 6, 1, -1)[:, None]
    results = analysed((one_factor()[..., None] > sides * cuts).sum(axis=2))

    choice = results["choice"]
    assert (results["chosen"], choice["parallel"], choice["by"]) == (1, 2, "coarse")
    assert results["solution"]["fit"]["p"] is choice["bic"] is None
    assert "The fit was" not in text(results)


def test_true_factors_of_uneven_items_are_kept(items):
    answers = items > items.quantile(0.8)
    assert analysed(answers.astype(int))["chosen"] == 3


def test_straight_liners_make_no_factor_and_are_named():
    values = (3 + 0.8 * one_factor() * np.tile([1, -1], 6)).round().clip(1, 5)
    values[:12] = np.tile([1, 5], 6)[:, None]
    values[12:][np.ptp(values[12:], axis=1) == 0, 0] = 2  # nobody else is one by chance
    results = analysed(values)

    assert (results["chosen"], results["choice"]["parallel"]) == (1, 2)
    assert warned(results)["factors-odd-rows"] == {"count": 12, "rows": list(range(1, 13))}
    assert "Without the few people" in text(results)
    assert "suggested one factor. The one-factor solution was retained" in prose(results)


def test_noise_is_not_drafted_as_a_retained_factor():
    words = text(analysed(np.random.default_rng(0).normal(size=(200, 6))))
    assert "No factor was supported" in words
    assert "solution was retained" not in words


def test_a_number_that_was_asked_for_is_not_credited_to_the_data(items):
    words = text(analysed(items, k=2))
    assert "solution was asked for" in words
    assert "This is the number that parallel" not in words


def test_listwise_deletion_is_claimed_only_if_it_deleted(items, holed):
    assert "listwise deletion" not in prose(analysed(items, k=3, listwise=True))
    assert "listwise deletion" in prose(analysed(holed, k=3, listwise=True))


def test_spss_is_cited_only_for_what_it_would_print(holed):
    assert "SPSS" not in text(analysed(holed, k=3))


def test_two_close_items_are_not_said_to_have_little_in_common():
    words = text(analysed(one_factor(size=2, loading=0.95), method="pca"))
    assert "or only in pairs" in words


def test_a_factor_of_faint_loadings_is_not_said_to_be_nobodys_main_one():
    words = text(analysed(one_factor(5000, 8, 0.25), k=1))
    assert "has no item whose largest loading is on it and reaches 0.32" in words


def test_one_draft_counts_the_eigenvalues_above_one_once():
    results = analysed(
        (one_factor() > np.repeat([1.1, -1.1], 6)).astype(int), correlations="polychoric"
    )
    assert results["description"]["harman"]["n_components"] == results["choice"]["above_one"] == 1


def test_a_sparse_solution_is_not_tested_on_the_data_that_chose_it(items):
    results = analysed(items, k=3, sparsity="l1")
    assert results["solution"]["fit"]["p"] is None
    assert "The fit was" not in text(results)


def test_the_parameter_table_holds_the_solution(items):
    results = analysed(items, k=3)
    table, solution = results.parameters(), results["solution"]
    loadings, noise, pairs = (rows for _, rows in table.groupby("kind", sort=False))

    wide = loadings.pivot(index="variable", columns="component", values="estimate")
    assert wide.loc[results["indicators"]].to_numpy().tolist() == solution["loadings"]
    assert noise["estimate"].tolist() == solution["uniquenesses"]
    assert len(pairs) == 3
    for pair in pairs.itertuples():
        assert (
            pair.estimate == solution["factor_correlations"][pair.component - 1][int(pair.term) - 1]
        )


@needs_shared
class TestRealExports:
    def test_skip_items(self, latentia):
        refusal = latentia(real_export("skip_items.csv", "factors")).refusal
        assert "'q1' with 'q2', 'q1' with 'q3'" in refusal

    def test_planned_missing(self, latentia):
        found = latentia(real_export("planned_missing.csv", "factors")).json["adequacy"]
        # lavaan's likelihood-ratio test, to which this one is equal in large samples.
        assert (found["chi_square"], found["df"]) == (pytest.approx(81.6, abs=1), 66)
        assert found["p"] == pytest.approx(0.093, abs=0.01)

    def test_easy_hard(self, latentia):
        assert latentia(real_export("easy_hard.csv", "factors")).json["chosen"] == 1


def test_one_heavy_weight_makes_no_factor_of_noise():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 8)), columns=list("abcdefgh"))
    table.iloc[0], table["w"] = np.tile([2.0, -2.0], 4), [15] + [1] * 299
    results = lt.analyze(table, "factors", indicators="a:h", weights="w")

    assert (results["choice"]["parallel"], results["choice"]["supported"]) == (1, 0)
    assert "The data support no factor" in text(results)
    assert "No factor was supported" in text(results)


def test_three_items_with_a_filter_do_not_determine_a_factor(filtered):
    with pytest.raises(lt.LatentiaError, match="too few"):
        analysed(filtered[:, [0, 1, 3]])


def test_three_clusters_do_not_pass_a_false_model(items):
    table = items.assign(school=np.arange(500) % 3)
    results = lt.analyze(table, "factors", indicators="Q1:Q12", k=1, cluster="school")

    assert "factors-few-units" in warned(results)
    assert "The fit was" not in text(results)


def test_those_who_pass_or_fail_every_item_are_not_called_careless():
    values = 1 * (one_factor(2000) > np.linspace(-1.6, 1.6, 12))
    results = analysed(values)

    assert 0 < (np.ptp(values, axis=1) == 0).mean() < 0.05
    assert (results["chosen"], results["choice"]["by"]) == (1, "coarse")
    assert "factors-odd-rows" not in warned(results)


def test_easy_and_hard_items_make_no_factor_where_a_pair_was_never_asked():
    values = 1.0 * (one_factor(2000) > np.linspace(-1.6, 1.6, 12))
    values[::2, 0], values[1::2, 5] = np.nan, np.nan
    choice = (results := analysed(values, k=[1, 2]))["choice"]
    assert (results["chosen"], choice["parallel"], choice["by"]) == (1, 2, "coarse")


def test_true_factors_of_uneven_items_are_kept_where_a_pair_was_never_asked(items):
    answers = 1.0 * (items > items.quantile(0.8))
    answers.iloc[::2, 0], answers.iloc[1::2, 5] = np.nan, np.nan
    assert analysed(answers, k=[1, 2, 3])["chosen"] == 3


def test_only_a_number_that_was_wanted_is_said_to_be_inestimable(filtered):
    assert "cannot be estimated" not in text(analysed(filtered))
    assert "cannot be estimated" in text(analysed(filtered, k=[1, 2]))


def test_noise_has_no_fit_to_draft_and_its_items_are_still_sorted(latentia):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 6)), columns=list("abcdef"))
    results = analysed(noise)
    sizes = results.tables["loadings"].to_frame()["Factor 1"].astype(float).abs()

    assert sizes.is_monotonic_decreasing
    assert "The fit was" not in text(results)
    noise.to_csv("noise.csv", index=False)
    said = latentia("factors noise.csv --indicators a:f --chunked").out
    assert "the data support no factor" in " ".join(said.split())


def test_a_draft_without_standard_errors_claims_none(items):
    table = items.assign(site=np.arange(len(items)) % 20)
    words = prose(
        lt.analyze(table, "factors", indicators=list(items), method="paf", cluster="site")
    )
    assert "allowed for clustering" in words
    assert "standard errors" not in words.lower()


def test_people_who_differ_in_spread_alone_make_no_factor():
    rng, significant = np.random.default_rng(0), 0
    for _ in range(20):
        y = rng.normal(size=(300, 12)) * rng.lognormal(0, 0.3, (300, 1))
        significant += sphericity_of(Items(list("abcdefghijkl"), y, np.ones(300)))[2] < 0.05
    assert significant <= 3


def test_reversing_the_hard_items_adds_no_factor():
    rng, thresholds = np.random.default_rng(1), np.tile([-1.2, 1.2], 8)
    y = 0.8 * rng.normal(size=(2000, 1)) + 0.6 * rng.normal(size=(2000, 16)) > thresholds
    table = pd.DataFrame((y ^ (thresholds > 0)) * 1).add_prefix("q")
    items = Items(list(table), table.to_numpy(float), np.ones(2000))

    assert _uneven_categories(items)
    assert lt.analyze(table, "factors", indicators=list(table))["chosen"] == 1


def test_a_true_model_that_its_test_does_not_reject_is_not_called_poor():
    rng = np.random.default_rng(5)
    results = analysed(0.7 * rng.normal(size=(120, 1)) + 0.7 * rng.normal(size=(120, 4)))

    fit, paper = results["solution"]["fit"]["adjusted"], prose(results)
    assert fit["rmsea"] > 0.08
    assert fit["p"] > 0.05
    assert "was not rejected by the" in paper
    assert "only imprecisely" in paper
    assert "did not fit acceptably" not in paper
