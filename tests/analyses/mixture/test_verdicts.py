"""Studies on which a careless analysis reaches the wrong conclusion."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from manuscripts import manuscript

import latentia as lt
from latentia.analyses.mixture.choice import suggestion
from latentia.analyses.mixture.relations.background import Variable
from latentia.analyses.mixture.relations.circular import circular
from latentia.analyses.profiles.study import ProfileStudy
from latentia.study.outputs import document_of

from support import SHARED, needs_shared, real_export


def prose(results, lang="en"):
    """Of the report and the manuscript."""
    blocks = *document_of(results, lang).blocks, *manuscript(results, lang).blocks
    return " ".join(getattr(block, "text", "") for block in blocks)


@pytest.fixture
def analysed(latentia, monkeypatch):
    """The results that the command line gets for one of the real exports."""

    def run(file):
        made, conclude = [], ProfileStudy.conclude

        def kept(*given):
            made.append(conclude(*given))
            return made[0]

        monkeypatch.setattr(ProfileStudy, "conclude", kept)
        assert latentia(real_export(file, "profiles")).json == json.loads(made[0].to_json())
        return made[0]

    return run


def codes(results):
    return [warning["code"] for warning in results["warnings"]]


@needs_shared
def test_straight_liners_are_named_and_the_real_profiles_found(analysed):
    results = analysed("straight_liners.csv")

    table = pd.read_csv(SHARED / "real-exports/straight_liners.csv")
    rows = (np.flatnonzero((table.loc[:, "s1":"s4"] == 1).all(axis=1)) + 1).tolist()
    assert (np.array(results["solution"]["shares"]["value"]) > 0.2).sum() == 3
    assert results["strays"]["rows"] == rows
    assert ", ".join(map(str, rows)) in prose(results)
    assert "subgroups" not in prose(results)


@needs_shared
def test_a_rare_outcome_is_not_a_finding(analysed):
    results = analysed("rare_outcome.csv")

    overall = results["outcomes"][0]["bch"]["overall"]
    assert overall["mplus"]["p"] < 0.05 < overall["p"]
    assert not results["univariate"][0]["changed"]


@needs_shared
def test_few_clusters_get_the_adjusted_f(analysed):
    results = analysed("few_clusters.csv")

    overall = results["outcomes"][0]["bch"]["overall"]
    assert overall["chi_square"] == pytest.approx(22.2, abs=0.05)
    assert (overall["f_df"], overall["p"]) == ([6, 6], pytest.approx(0.21, abs=0.005))
    assert results["univariate"][0]["p"] == pytest.approx(0.21, abs=0.005)
    assert "F(6, 6) = 2.02, p = .206" in prose(results)


@needs_shared
def test_the_strongest_predictor_is_significant(analysed):
    results = analysed("separated_predictor.csv")

    for method in ("three_step", "one_step", "uncorrected"):
        assert results["predictors"][method]["tests"][0]["p"] < 0.001
    assert "Membership was associated with boarder" in prose(results)
    assert "one-sided 95% limit" in prose(results)


@needs_shared
def test_the_indicators_total_is_not_tested(analysed):
    results = analysed("circular_outcome.csv")

    assert results["outcomes"] == results["univariate"] == []
    assert "circular-total" in codes(results)
    assert "not compared on total, which was derived from the indicators" in prose(results)


def test_what_is_made_of_the_indicators_leaves_every_role(pupils):
    total = pupils[list("abcd")].sum(axis=1)
    table = pupils.assign(mean=(total / 4).round(1), level=np.where(total > 12, "high", "low"))
    table = table.assign(part=table["a"] + table["b"])
    roles = {"predictors": ["mean"], "outcomes": ["level", "grade"], "covariates": ["part", "age"]}

    results = lt.analyze(table, indicators=list("abcd"), k=3, blrt=0, starts=5, **roles)

    assert sorted(code for code in codes(results) if "circular" in code) == [
        "circular-bands",
        "circular-total",
        "circular-total",
    ]
    assert results["predictors"] is results["network"] is None
    (outcome,) = results["outcomes"]
    assert [term["variable"] for term in outcome["adjusted"]["terms"]] == ["age"]


def test_a_strong_correlate_or_a_group_that_fills_a_class_is_not_circular():
    rng = np.random.default_rng(0)
    patient = (rng.random(400) < 0.3) * 1.0
    values = rng.normal(8 * patient[:, None], size=(400, 4))
    retest = values.mean(axis=1) + rng.normal(0, 0.8, 400)
    background = {"group": Variable("group", patient, ["a", "b"]), "retest": Variable("r", retest)}

    assert circular(background, list("abcd"), values, [False] * 4, []) == {}


def solutions(*given):
    """Fit rows and their overlaps, from each solution's BIC and the classes of 100 people."""
    labels = {len(set(classes)): np.array(classes) for _, classes in given}
    fits = [
        SimpleNamespace(k=k, design_bic=bic, proportions=np.bincount(labels[k]) / 100)
        for k, (bic, _) in zip(labels, given, strict=True)
    ]
    return fits, lambda a, b: np.eye(a)[labels[a]].T @ np.eye(b)[labels[b]]


def runs(*sizes):
    return np.arange(len(sizes)).repeat(sizes).tolist()


@pytest.mark.parametrize(
    ("given", "k"),
    [
        pytest.param(
            [(900, [100]), (700, [99, 1]), (500, [50, 49, 1]), (510, [25, 25, 49, 1])],
            3,
            id="odd people at every K",
        ),
        pytest.param(
            [(900, [100]), (600, [50, 50]), (585, [50, 49, 1]), (590, [25, 25, 49, 1])],
            2,
            id="odd people absorbed",
        ),
        pytest.param(
            [(900, [100]), (600, [50, 50]), (500, [50, 49, 1]), (510, [25, 25, 49, 1])],
            3,
            id="odd people too far out to absorb",
        ),
        pytest.param(
            [(900, [100]), (700, [99, 1]), (690, [98, 1, 1])], 2, id="one class is far worse"
        ),
        pytest.param(
            [(900, [100]), (500, [70, 30]), (490, [70, 29, 1]), (475, [40, 30, 29, 1])],
            2,
            id="a skewed sample is sliced",
        ),
        pytest.param(
            [(900, [100]), (500, [70, 30]), (490, [70, 29, 1]), (300, [40, 30, 29, 1])],
            4,
            id="a real class comes after the odd people",
        ),
        pytest.param([(900, [100]), (897, [99, 1])], 1, id="one class is hardly worse"),
        pytest.param(
            [(900, [100]), (700, [50, 50]), (600, [50, 42, 8]), (590, [50, 42, 4, 4])],
            3,
            id="a class splinters",
        ),
    ],
)
def test_the_suggestion_counts_substantive_classes(given, k):
    assert suggestion(*solutions(*((bic, runs(*sizes)) for bic, sizes in given)), 100).k == k


def test_uninformative_weights_add_no_profile():
    rng, surplus = np.random.default_rng(1), []
    for _ in range(8):
        y = rng.normal(2.0 * (rng.random((400, 1)) < 0.4), size=(400, 4))
        table = pd.DataFrame(y, columns=list("abcd")).assign(w=rng.lognormal(size=400))
        results = lt.analyze(table, indicators=list("abcd"), k="1-3", weights="w", starts=10)
        surplus.append([results["choice"]["lowest"]["bic"] > 2, results["chosen"] != 2])
        kish = (table["w"] ** 2).mean() / table["w"].mean() ** 2
        assert results["choice"]["design_effect"] >= kish - 1e-9
    ordinary, ours = np.sum(surplus, axis=0)
    assert (ordinary >= 3, ours) == (True, 0)
    assert "had the lowest dBIC" in prose(results)


def test_a_boundary_reached_with_a_filled_cell_is_not_called_empty():
    rng, n = np.random.default_rng(3), 600
    true = rng.random(n) < 0.4
    table = pd.DataFrame(rng.normal(1.1 * true[:, None], size=(n, 4)), columns=list("abcd"))
    # Of those whom the indicators put in the second profile, only two have it.
    high = table.sum(axis=1) > 2.6
    table["x"] = np.where(high, high.cumsum() <= 2, rng.random(n) < 0.3).astype(int)

    results = lt.analyze(table, indicators=list("abcd"), k=2, predictors=["x"], blrt=0, starts=5)

    assert min(results["univariate"][0]["counts"][1]) > 0
    assert [code for code in codes(results) if "separation" in code] == ["separation-corrected"]
    assert results["predictors"]["three_step"]["coefficients"][1]["p"] < 0.001


def test_one_class_by_choice_is_not_called_the_absence_of_subgroups(pupils):
    options = {"indicators": list("abcd"), "k": "1-3", "blrt": 0, "starts": 5}
    assert "subgroups" not in prose(lt.analyze(pupils, choose=1, **options))


QUICK = {"indicators": list("abcd"), "k": 3, "blrt": 0, "starts": 5}


def apart(seed, n=300, gap=5.0):
    """Three profiles, and who is in which."""
    rng = np.random.default_rng(seed)
    true = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    y = rng.normal(gap * np.array([[0, 0, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1]])[true])
    return pd.DataFrame(y, columns=list("abcd")), true, rng


def test_two_classes_without_any_case_do_not_differ():
    table, true, rng = apart(0)
    table["event"] = ((true == 2) & (rng.random(300) < 0.5)) * 1

    found = lt.analyze(table, outcomes=["event"], **QUICK)["outcomes"][0]["bch"]

    assert [pair["p"] < 0.05 for pair in found["pairs"]] == [False, True, True]


def test_a_predictor_that_marks_one_cluster_gets_no_significant_coefficient():
    table, _, rng = apart(1, 600)
    school = rng.integers(20, size=600)
    table = table.assign(school=school, marked=(school == 0) * 1, age=rng.normal(size=600))

    found = lt.analyze(table, predictors=["marked", "age"], cluster="school", **QUICK)["predictors"]

    for method in ("three_step", "one_step", "uncorrected"):
        rows = [row for row in found[method]["coefficients"] if row["variable"]]
        assert [row["p"] is None for row in rows] == [True, False] * 2
        assert found[method]["tests"][0]["p"] > 0.05


def test_a_number_that_separates_all_classes_is_a_finding():
    table, true, rng = apart(2)
    table = table.assign(dose=true + rng.random(300) * 0.9, age=rng.normal(size=300))

    results = lt.analyze(table, predictors=["dose", "age"], **QUICK)

    dose, age = results["predictors"]["three_step"]["tests"]
    assert dose["p"] < 0.001 < 0.05 < age["p"]
    assert "separation-continuous" in codes(results)


@pytest.mark.parametrize("gap", [2.0, 5.0])
def test_a_class_that_was_never_asked_is_left_out_of_that_comparison(gap):
    table, true, rng = apart(3, 600, gap)
    table["y"] = np.where(true == 2, np.nan, rng.normal(true))

    results = lt.analyze(table, outcomes=["y"], **QUICK)

    found = results["outcomes"][0]["bch"]
    # Three standard errors of the smaller class's mean.
    assert [row[0] for row in found["estimate"]["value"][:2]] == pytest.approx([0, 1], abs=0.25)
    assert found["estimate"]["value"][2] == [None]
    assert [pair["classes"] for pair in found["pairs"]] == [[1, 2]]
    assert "class-unanswered" in codes(results)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_straight_liners_alone_make_no_difference_between_profiles(lang):
    table, _, rng = apart(4, 500)
    table.loc[:7] = -12.0
    odd = table.index < 8
    table = table.assign(y=rng.normal(9 * odd), x=rng.normal(4 * odd), z=rng.normal(size=500))
    roles = {"predictors": ["x"], "outcomes": ["y"], "covariates": ["z"], "reference": 4}

    results = lt.analyze(table, **QUICK | {"k": 4}, **roles)

    tests = [results["predictors"][key]["tests"][0] for key in ("three_step", "one_step")]
    tests += [results["outcomes"][0][key]["overall"] for key in ("bch", "adjusted")]
    assert min(test["p"] for test in tests + results["univariate"]) > 0.01
    assert {"strays-untested", "reference-untested"} <= set(codes(results))
    assert {"en": "was omitted from the comparisons", "zh": "未纳入"}[lang] in prose(results, lang)


def test_bands_of_keyed_totals_parts_and_extremes_are_circular():
    rng = np.random.default_rng(5)
    values = rng.normal(rng.normal(size=(400, 1)), size=(400, 6)) * [1, 1, 1, 1, -1, -1]
    total = values @ [1, 1, 1, 1, -1, -1]
    made = {
        "keyed": total > 1,
        "part": values[:, :3].sum(axis=1) > 0,
        "one": values[:, 0] > 0.5,
        "extremes": np.where(np.abs(total) > 3, total > 0, np.nan),
    }
    background = {name: Variable(name, y * 1.0, ["a", "b"]) for name, y in made.items()}

    assert circular(background, list("abcdef"), values, [False] * 6, []).keys() == made.keys()


@pytest.mark.parametrize("cluster", [None, "school"])
def test_two_people_in_a_cell_do_not_hide_a_strong_contrast(cluster):
    table, true, rng = apart(6, 600)
    boarder = np.where(true == 2, (true == 2).cumsum() <= 2, rng.random(600) < 0.3)
    table = table.assign(boarder=boarder * 1, school=np.arange(600) % 14)

    results = lt.analyze(table, predictors=["boarder"], cluster=cluster, **QUICK)

    row = results["predictors"]["three_step"]["coefficients"][3]
    assert row["p"] < (0.01 if cluster else 0.001)  # 13 df cannot give much less
    assert 0 < row["lower"] < row["odds_ratio"] < row["upper"] < 0.3
