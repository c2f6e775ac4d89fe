"""Strata and subpopulations, against R's survey and a plain sum over every sampled unit."""

import json

import numpy as np
import pandas as pd
import pytest

import latentia as lt
from latentia.inference.design import Design
from latentia.inference.three_step.third_step import ThirdStep
from latentia.inference.uncertainty import AsymptoticCovariance
from latentia.models.sampling import Survey, read_design
from latentia.models.sem.estimation.discrepancy import ScoreSums
from latentia.study.preparation import prepare
from latentia.study.settings import Settings

from support import REFERENCE

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
STORED = json.loads((REFERENCE / "survey.json").read_text(encoding="utf-8"))
DESIGNS = {
    "both": {"cluster": "psu", "strata": "stratum"},
    "strata": {"strata": "stratum"},
    "clusters": {"cluster": "school"},
}
QUICK = {"indicators": ["a", "b", "c"], "k": 2, "starts": 4, "skip_rbf_lpa": True}


@pytest.fixture(scope="module")
def table():
    table = pd.read_csv(REFERENCE / "data/stratified.csv")
    return table.assign(school=table.stratum * 10 + table.psu)


@pytest.mark.parametrize("people", ["all", "older"])
@pytest.mark.parametrize("design", DESIGNS)
def test_descriptives_equal_those_of_survey(table, design, people):
    options = {"exclude": ["age < 13"] * (people == "older"), "predictors": ["other"]}
    scales = [{"name": "total", "items": ["a", "b", "c"]}]

    record = lt.analyze(
        table, "profiles", weights="weight", scales=scales, **QUICK, **DESIGNS[design], **options
    ).record

    stored, (row,) = STORED[design][people], record.relations.univariate
    (other,) = (one for one in record.description.variables if one.name == "other")
    found = other.moments.mean, other.se, other.moments.sd**2, record.description.scales[0].alpha
    assert found == pytest.approx([stored[key] for key in ("mean", "se", "variance", "alpha")])
    assert [row.whole.quartiles[0], row.whole.median, row.whole.quartiles[1]] == stored["quartiles"]
    assert row.whole.mean == pytest.approx(stored["mean"])


def test_observed_answers_are_weighted_beside_their_counts(table):
    answers = table.assign(**(table[["a", "b", "c"]] > 2).astype(int))

    results = lt.analyze(answers, "classes", indicators=["a", "b", "c"], k=1, weights="weight")

    share = 100 * np.average(answers.a, weights=table.weight)
    assert f"{answers.a.sum()} ({share:.1f})" in repr(results.tables["probabilities"])


def sampled(clustered, seed=0):
    """A design with a lone stratum, some of its rows, and their scores."""
    rng, n = np.random.default_rng(seed), 60
    stratum = np.r_[rng.integers(4, size=n - 1), 4]
    cluster = rng.integers(3, size=n) if clustered else None
    frequency = np.r_[rng.integers(1, 4, n - 1), 1]
    whole = read_design(n, frequency, Survey(rng.uniform(0.5, 2, n), cluster, stratum))
    rows = (rng.random(n) < 0.4) | (stratum == 4)
    return whole, rows, rng.normal(1, 1, (rows.sum(), 2))


def plain_covariance(whole, rows, scores):
    each = np.zeros((len(rows), 2))
    each[rows] = scores * (whole.take(rows).weights / whole.frequency[rows])[:, None]
    people = np.arange(len(rows)).repeat(whole.frequency.astype(int))
    unit = np.arange(len(people)) if whole.cluster is None else whole.cluster[people]
    totals = pd.DataFrame(each[people]).groupby([whole.strata.of_row[people], unit]).sum()
    return sum(
        len(own) * np.cov(own.T) if len(own) > 1 else own.T.to_numpy() @ own.to_numpy()
        for _, own in totals.groupby(level=0)
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("clustered", [False, True])
def test_a_subpopulation_has_the_variance_of_all_sampled_units(clustered, seed):
    whole, rows, scores = sampled(clustered, seed)
    design, expected = whole.take(rows), plain_covariance(whole, rows, scores)

    root, sums = design.root(scores), ScoreSums(design, 2)
    sums.add(np.arange(len(scores)), scores)

    assert root.T @ root == pytest.approx(expected)
    assert sums.covariance == pytest.approx(expected)


@pytest.mark.parametrize("clustered", [False, True])
def test_resamples_vary_as_much_as_the_sandwich_says(clustered):
    whole, rows, scores = sampled(clustered)
    design, rng = whole.take(rows), np.random.default_rng(0)

    totals = np.array([design.resampled(rng) @ scores for _ in range(3000)])

    assert totals.mean(axis=0) == pytest.approx(design.weights @ scores, rel=0.03)
    assert totals.var(axis=0) == pytest.approx((design.root(scores) ** 2).sum(axis=0), rel=0.1)


def test_degrees_of_freedom_are_clusters_less_strata(table):
    design = read_design(len(table), None, Survey(None, table.psu, table.stratum))

    assert design.df == STORED["both"]["all"]["df"]
    assert design.take((table.age >= 13).to_numpy()).df == STORED["both"]["older"]["df"]
    assert Design(np.ones(3)).df == np.inf


def test_lone_strata_and_recurring_labels_are_stated(table):
    results = lt.analyze(table, "profiles", **QUICK | {"skip_rbf_lpa": False}, **DESIGNS["both"])

    assert {"strata-lone", "clusters-nested"} <= {finding.code for finding in results.findings}


def test_strata_that_are_the_clusters_or_have_gaps_are_refused(table):
    model = lt.LatentProfiles(1)
    with pytest.raises(lt.LatentiaError, match="wrong way round"):
        model.fit(table[["a", "b"]], cluster=table.stratum, strata=table.school)
    with pytest.raises(lt.LatentiaError, match="row 1 has no stratum"):
        model.fit(table[["a", "b"]], strata=table.stratum.shift())


def design_of(table, **options):
    prepared = prepare(table, Settings.checked({"analysis": "any", **options}))
    return prepared.design(prepared.included)[0]


@pytest.mark.parametrize(
    ("key", "count", "code"),
    [("strata", 4, -99), ("strata", 4, 9), ("cluster", 200, -99), ("cluster", 40, 999)],
)
def test_an_undeclared_code_is_no_stratum_or_cluster(key, count, code):
    table = pd.DataFrame({"unit": np.r_[np.arange(600) % count + 1, [code] * 8]})

    with pytest.raises(lt.LatentiaError, match=f"8 cells hold {code}, ") as refusal:
        design_of(table, **{key: "unit"})

    assert refusal.value.finding.code == "missing-code"
    assert design_of(table, **{key: "unit"}, keep=[code]).n == 608
    assert design_of(table, **{key: "unit"}, exclude=[f"unit == {code}"]).n == 600


def test_clusters_that_are_drawn_from_a_longer_list_hold_no_code(rng):
    for _ in range(20):
        schools = np.r_[rng.choice(np.arange(1, 90), 30, replace=False), 99]
        assert design_of(pd.DataFrame({"school": schools.repeat(25)}), cluster="school").df == 30


def test_an_estimator_and_a_study_count_a_cluster_without_weight_alike():
    table = pd.DataFrame({"school": np.arange(200) // 5, "weight": 1.5 * (np.arange(200) >= 10)})
    designs = (
        design_of(table, cluster="school", weights="weight"),
        read_design(200, None, Survey(table.weight, table.school)),
    )
    assert [design.strata.sampled.tolist() for design in designs] == [[40], [40]]


def test_small_strata_that_mean_nothing_leave_a_structural_test_alone():
    rng = np.random.default_rng(0)
    items = pd.DataFrame(rng.normal(size=(600, 6)) + rng.normal(size=(600, 1))).add_prefix("y")
    model = lt.SEM("f =~ " + " + ".join(items), estimator="mlr")

    plain, paired = (
        model.fit(items, strata=strata).fit_indices_.chi_square_scaled
        for strata in (None, np.arange(600) // 2)
    )

    assert paired == pytest.approx(plain)


@pytest.mark.parametrize("clustered", [False, True])
def test_two_parts_of_a_stratum_covary_as_their_sum_says(clustered):
    whole, _, _ = sampled(clustered)
    n, rng = len(whole.frequency), np.random.default_rng(0)
    step = ThirdStep.of_counts(np.arange(n) % 2, np.eye(2), np.zeros((n, 2, 2)), whole)
    scores, first, roots = rng.normal(1, 1, (n, 1)), rng.random(n) < 0.5, []

    for rows in (first, ~first):
        part = step.take(rows)
        given = scores[rows] * (whole.weights[rows] / part.design.weights)[:, None]
        normal = AsymptoticCovariance.of_influences(
            np.zeros((1, 1)), given, np.zeros((1, 0)), part.design
        )
        roots.append(part.corrected(normal, np.zeros((4, 1))).influence.root)

    assert sum(roots) == pytest.approx(whole.root(scores))


@pytest.mark.parametrize("cluster", [None, "psu"])
def test_every_model_gains_from_strata_that_explain_its_means(table, cluster):
    items = table[["a", "b", "c"]]
    fits = {
        lt.LatentProfiles(1): (items, "mean"),
        lt.SEM("f =~ a + b + c\na ~ 1"): (items, "intercept"),
        lt.LatentTraits(1): (items > 2, "intercept"),
    }
    for model, (x, kind) in fits.items():
        errors = []
        for strata in (None, table.stratum):
            rows = model.fit(x, cluster=cluster and table.school, strata=strata).parameters()
            errors.append(rows.se[rows.kind.isin([kind, "difficulty"])].sum())
        assert 0 < errors[1] < 0.97 * errors[0]


@pytest.mark.parametrize("most", [1, 3])
def test_resamples_of_a_simple_sample_vary_as_a_total_does(most):
    rng = np.random.default_rng(0)
    frequency, values = rng.integers(1, most + 1, 200).astype(float), rng.normal(size=200)
    design, people = Design(frequency), values.repeat(frequency.astype(int))

    draws = np.array([design.resampled(rng) for _ in range(3000)])

    assert (draws.sum(axis=1) == len(people)).all()
    assert draws.mean(axis=0) == pytest.approx(frequency, abs=0.15)
    assert (draws @ values).var() == pytest.approx(len(people) * people.var(), rel=0.1)
