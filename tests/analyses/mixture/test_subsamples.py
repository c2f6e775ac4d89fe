"""Known groups, classes of clusters and imputed predictors, from the table to the paper."""

import numpy as np
import pandas as pd
import pytest
from design_cases import compared
from manuscripts import check_manuscript, prose
from transition_cases import models_of

import latentia as lt
from latentia.analyses.mixture.relations.imputation import _with_residuals
from latentia.engine.sample import Sample

from support import reference_cases

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
ITEMS = ["a", "b", "c"]
CASES = "groups_*", "survey_*", "twolevel_glca_*", "twolevel_mplus_*"


def pupils(schools=40, size=18, seed=0):
    """Rural schools have more of the second profile, and so do girls and the older."""
    rng, school = np.random.default_rng(seed), np.arange(schools).repeat(size)
    n, rural = len(school), np.arange(schools) % 2 == 0
    kind = (rng.random(schools) < np.where(rural, 0.8, 0.15))[school]
    girl, age = rng.random(n) < 0.5, rng.normal(size=n)
    second = rng.logistic(size=n) < 2.4 * kind + 0.9 * girl + 0.8 * age - 2.2
    table = pd.DataFrame(rng.normal(size=(n, 3)) + 2.2 * second[:, None], columns=ITEMS)
    return table.assign(
        sex=np.where(girl, "girl", "boy"),
        age=age,
        school=school,
        area=np.where(rural, "rural", "urban")[school],
        grade=rng.normal(size=n) + second * girl,
        second=second,
        kind=kind,
    )


def analysed(table, analysis="profiles", **options):
    quick = {"indicators": ITEMS, "k": "1-2", "starts": 8, "blrt": 0}
    quick |= {"skip_rbf_lpa": True} if "predictors" in options else {}
    return lt.analyze(table, analysis, **quick | options)


def codes(results):
    return {finding.code for finding in results.findings}


@pytest.fixture(scope="module")
def everything():
    table = pupils()
    table.loc[::6, "age"] = table.loc[table.school == 3, "area"] = table.loc[::50, "area"] = None
    table.loc[:4, "sex"], table.loc[5:7, "sex"] = "other", None
    options = {"group": "sex", "cluster": "school", "cluster_classes": "1-3", "outcomes": ["grade"]}
    return table, analysed(table, predictors=["age", "area"], **options)


@pytest.mark.parametrize("case", [case for pattern in CASES for case in reference_cases(pattern)])
def test_the_default_search_equals_other_programs(case):
    for stored in models_of(case):
        loglik, count, _, *gaps = compared(case, stored)

        assert loglik > stored["loglik"] - 0.01
        assert count == stored["n_parameters"]
        assert gaps[0] <= 1 or stored["name"] == "degree_configural"  # ours is higher
        assert not gaps[1] > 1


def test_groups_that_differ_only_in_shares_are_found_to(everything):
    results = everything[1]

    steps = {row["step"]: row for row in results["similarity"]}
    assert list(steps) == ["configural", "structural", "dispersion", "distributional"]
    assert [row["n_parameters"] for row in steps.values()] == [20, 14, 11, 10]
    assert (np.diff([row["loglik"] for row in steps.values()]) <= 0).all()
    assert results["similarity_retained"] == "dispersion"
    shares = {group.name: group.shares.value[1] for group in results.record.groups.groups}
    assert shares["girl"] > shares["boy"] + 0.05
    differing = [row.variable for row in results.record.groups.differences if row.test.p < 0.01]
    assert differing == ["grade"]
    assert {"groups-small", "groups-unknown"} <= codes(results)


@pytest.mark.parametrize("covariances", ["zero", "equal"])
def test_a_shifted_indicator_is_named(covariances):
    table = pupils()
    table.loc[table.sex == "girl", "b"] += 1.2

    results = analysed(table, group="sex", covariances=covariances, k=2)

    found = results.record.groups
    assert found.retained == "configural"
    assert max(found.differences, key=lambda row: row.test.chi_square).variable == "b"
    assert "groups-unlike" in codes(results)
    boys, girls = (group.means for group in sorted(found.groups))
    assert girls - boys == pytest.approx(np.tile([0, 1.2, 0], (2, 1)), abs=0.4)


def test_a_slope_that_differs_is_found():
    table = pupils(size=30)
    table["age"] *= np.where(table.sex == "girl", 1, -1)

    found = analysed(table, group="sex", predictors=["age", "area", "sex"], k=2).record.groups

    p = {row.variable: row.test.p for row in found.differences if row.role == "predictor"}
    assert list(p) == ["age", "area"]
    assert p["age"] < 1e-4 < 0.01 < p["area"]


def test_classes_have_no_step_for_variances():
    table = pupils()
    table[ITEMS] = np.where(table[ITEMS] > 1, "yes", "no")

    results = analysed(table, "classes", group="sex", fit_draws=0)

    assert [row["step"] for row in results["similarity"]] == [
        "configural",
        "structural",
        "distributional",
    ]
    check_manuscript(results)


def test_schools_get_their_true_class(everything):
    table, results = everything

    grid = [(fit["k"], fit["cluster_classes"]) for fit in results["models"]]
    assert grid == [(1, 1), (2, 1), (2, 2), (2, 3)]
    assert results["two_level"]["cluster_classes"] == 2
    assert results.scores.groupby("school").cluster_class.nunique().eq(1).all()
    assert abs(np.corrcoef(results.scores.cluster_p_1, table.kind)[0, 1]) > 0.85
    rows = results.record.two_level.solution.predictors.coefficients
    assert [(row.level, row.term.variable) for row in rows] == [
        ("person", "age"),
        ("cluster", "area"),
    ]
    assert rows[0].lower < 0.8 < rows[0].upper
    nearer, further = sorted(np.abs([rows[1].lower, rows[1].upper]))
    assert rows[1].lower * rows[1].upper > 0
    assert nearer < np.log(0.8 / 0.2 * 0.85 / 0.15) < further


def test_schools_that_mean_nothing_form_one_class():
    table = pupils()
    table["school"] = np.random.default_rng(1).permutation(table.school)

    results = analysed(table, cluster="school", cluster_classes="2-3")

    assert results["two_level"]["cluster_classes"] == 1
    assert "cluster_class" not in results.scores


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_paper_tells_all_of_it(everything, lang):
    text = prose(everything[1], lang)

    assert all(name in text for name in ("Morin", "Rubin", "Vermunt")) or lang == "zh"
    assert ("群类别" if lang == "zh" else "Cluster class 2") in text
    check_manuscript(everything[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "age"}, "needs 2 to 8"),
        ({"group": "a"}, "'a'"),
        ({"cluster_classes": 2}, "no effect without"),
        ({"cluster": "area", "cluster_classes": 2}, "at most 1"),
        ({"cluster": "age", "cluster_classes": 2}, "fewer than 3 members"),
        ({"cluster": "school", "cluster_classes": 2, "weights": "age"}, "for each level"),
        ({"missing_predictors": "drop"}, "no effect without"),
    ],
)
def test_what_cannot_work_is_refused(options, message):
    with pytest.raises(lt.LatentiaError, match=message):
        analysed(pupils(), **options)


def slope(results):
    (row,) = (
        r
        for r in results.record.relations.predictors.three_step.coefficients
        if r.term.variable == "age"
    )
    return row


def test_imputation_recovers_a_slope_that_the_indicators_hide():
    table = pupils(size=150)
    whole = slope(analysed(table, predictors=["age", "sex"], k=2))
    lacking = np.random.default_rng(1).logistic(size=len(table)) < table.a + table.b - 3.5
    assert 0.25 < lacking.mean() < 0.4
    table.loc[lacking, "age"] = None

    imputed, dropped = (
        analysed(table, predictors=["age", "sex"], k=2, missing_predictors=how)
        for how in ("impute", "drop")
    )

    assert imputed["predictors"]["n"] == len(table) == dropped["predictors"]["n"] + lacking.sum()
    assert imputed["predictors"]["imputed"]["people"] == lacking.sum()
    assert slope(imputed).b == pytest.approx(whole.b, abs=2 * slope(imputed).se)
    assert whole.se < slope(imputed).se < 1.25 * slope(dropped).se


def test_imputed_numbers_vary_as_much_as_their_equation_is_uncertain():
    rng, seen, wanted = np.random.default_rng(0), 200, 2000
    x = rng.normal(size=(seen + wanted, 1))
    y, rows = x[:seen] + rng.normal(size=(seen, 1)), np.c_[np.ones(wanted), x[seen:]]

    samples = (Sample(y, x[:seen], rng.exponential(size=seen)) for _ in range(400))
    means = [_with_residuals(sample, rows, rng).mean() for sample in samples]

    # The posterior predictive variance of a mean. Donors drawn alike would give a tenth of it.
    expected = (y - x[:seen]).var() * (1 / seen + 1 / wanted)
    assert np.var(means) == pytest.approx(expected, rel=0.25)


def test_neither_order_nor_frequencies_change_the_imputations():
    table = pupils().round()[[*ITEMS, "age", "sex"]]
    table.loc[::4, "age"] = table.loc[::7, "sex"] = None
    counted = table.value_counts(dropna=False).reset_index()

    plain, merged = (
        slope(analysed(rows, predictors=["age", "sex"], k=2, **how))
        for rows, how in ((table, {}), (counted, {"frequency": "count"}))
    )

    assert (merged.b, merged.se) == pytest.approx((plain.b, plain.se), rel=1e-4)


def test_a_profile_that_was_never_asked_is_not_imputed():
    table = pupils()
    table[ITEMS] += 5 * table[["second"]].to_numpy()
    table.loc[table.second, "age"] = None

    results = analysed(table, predictors=["age"], k=2)

    assert results["predictors"] is None


def test_frequencies_change_no_imputed_test_of_groups_or_levels():
    table = pupils().round()[[*ITEMS, "age", "sex", "school"]]
    table[ITEMS], table.loc[::4, "age"] = np.where(table[ITEMS] > 1, "yes", "no"), None
    options = {"group": "sex", "cluster": "school", "cluster_classes": 2, "fit_draws": 0, "k": 2}
    counted = table.value_counts(dropna=False).reset_index()

    found = []
    for rows, how in (table, {}), (counted, {"frequency": "count"}):
        record = analysed(rows, "classes", predictors=["age"], **options, **how).record
        (row,) = record.two_level.solution.predictors.coefficients
        found.append([record.groups.differences[-1].test.p, row.b, row.se])

    assert found[0] == pytest.approx(found[1], rel=1e-2)


def test_a_difference_between_groups_of_schools_is_not_taken_for_their_variance():
    table = pupils(schools=20, size=40)
    table.loc[table.area == "urban", "a"] += 1.5

    found = analysed(table, group="area", cluster="school", k=2).record.groups

    assert found.retained == "configural"
    assert found.differences[0].adjusted_p < 0.001


def test_groups_that_are_single_clusters_or_lack_an_indicator_are_refused():
    table = pupils(schools=4, size=100)
    with pytest.raises(lt.LatentiaError, match="only 1 cluster"):
        analysed(table, group="school", cluster="school")
    table.loc[table.sex == "boy", "c"] = None
    with pytest.raises(lt.LatentiaError, match="Hardly anyone"):
        analysed(table, group="sex")


def test_a_few_stray_people_leave_the_groups_effects_testable():
    table = pupils()
    table.loc[table.index[table.sex == "boy"][:2], ITEMS] = [[9, -5, 9], [9.2, -5, 8.8]]

    found = analysed(table, group="sex", predictors=["age"], outcomes=["grade"], k=3).record.groups

    assert [row.test.p < 0.01 for row in found.differences[-2:]] == [False, True]
    assert found.differences[-2].test.p > 0


def test_a_schools_value_may_be_written_once_and_a_slip_in_it_is_named():
    table = pupils()
    table["size"] = 100.0 * table.kind + table.school
    options = {"cluster": "school", "cluster_classes": 2, "predictors": ["size"], "k": 2}
    once = table.assign(size=table["size"].mask(table.school.duplicated()))

    full, spread = (analysed(rows, **options) for rows in (table, once))
    table.loc[3, "size"] += 1

    assert spread["predictors"] == full["predictors"]
    assert "predictors-spread" in codes(spread) - codes(full)
    assert "two-level-nearly" in codes(analysed(table, **options)) - codes(full)


def test_a_question_that_one_category_skipped_is_not_imputed():
    table = pupils()
    table.loc[table.sex == "boy", "age"] = None

    results = analysed(table, predictors=["age", "sex"], k=2)

    assert "predictor-unasked" in codes(results)
    assert results["predictors"] is None


def test_gaps_that_follow_a_correlated_indicator_show_no_difference_between_groups():
    table, rng = pupils(size=60), np.random.default_rng(1)
    table[ITEMS] += (
        1.2 * rng.normal(size=(len(table), 1)) + [3, 0, -6] * table[["second"]].to_numpy()
    )
    table.loc[table.a - table.groupby("second").a.transform("mean") > 0.9, "b"] = None

    found = analysed(table, group="sex", covariances="equal", k=2).record.groups

    assert min(row.adjusted_p for row in found.differences) > 0.01


def test_observed_errors_of_a_groups_shares_are_binomial_where_the_profiles_are_far_apart():
    table = pupils(schools=10)
    table[ITEMS] += 8 * table[["second"]].to_numpy()

    results = analysed(table, group="sex", se="observed")

    for group in results.record.groups.groups:
        share = table.second[table.sex == group.name].mean()
        assert group.shares.se == pytest.approx(np.sqrt(share * (1 - share) / group.n), rel=1e-4)
