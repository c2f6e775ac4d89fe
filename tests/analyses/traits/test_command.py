"""`latentia traits`, as its users type it."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, prose

import latentia as lt
from latentia.document.progress import watcher
from latentia.messages.context import holding

from support import SHARED, hard_cases

ITEMS = "traits scale.csv --indicators Q1:Q6 --reverse Q2"


@pytest.fixture
def saved(scale, latentia):
    scale.to_csv("scale.csv", index=False)
    return scale


def warnings(results):
    return {warning["code"]: warning["values"] for warning in results["warnings"]}


@pytest.mark.parametrize("case", hard_cases("irt_"))
def test_hard_case(case, latentia):
    expected = case["expect"]
    words = ["--indicators", *case["indicators"], "--item-model", case["options"]["item_type"]]

    outcome = latentia("traits", SHARED / "hard-cases" / case["file"], words, "--json")

    names = [rf"\b{name}\b" for name in expected.get("message_names", [])]
    if expected["outcome"] == "refuses":
        assert all(re.search(name, outcome.refusal) for name in names)
        return
    results, (model,) = outcome.json, outcome.json["models"]
    assert model["loglik"] == pytest.approx(expected["loglik"], abs=0.01)
    assert (results["n"], model["n_parameters"]) == (expected["n_used"], expected["n_parameters"])
    assert all(any(re.search(n, w["message"]) for w in results["warnings"]) for n in names)


def test_a_run_can_be_repeated_and_scores_new_people(saved, latentia):
    options = "--item-model Q3:Q4=gpcm --scoring wle --group sex --lang zh --out o"
    outcome = latentia(ITEMS, options, ["--exclude", "school == 0"])

    assert outcome.status == 0
    results, scores = json.loads(Path("o/results.json").read_bytes()), pd.read_csv("o/scores.csv")
    assert [item["model"] for item in results["items"]][1:4] == ["graded", "gpcm", "gpcm"]
    assert warnings(results)["item-dif"]["columns"] == ["Q6"]
    assert scores["trait"].isna().tolist() == (saved["school"] == 0).tolist()
    drawn = {path.stem for path in Path("o/figures").iterdir()}
    assert drawn == {"curves", "traits", "item-information", "item-map"}
    assert latentia("run o/study.toml --json").json["dif"] == results["dif"]
    anew = latentia("predict o/model.json scale.csv --json").json["scores"]
    assert anew["trait"][10:] == pytest.approx(scores["trait"][10:].tolist(), abs=1e-4)
    saved.fillna(99).to_csv("coded.csv", index=False)
    assert "=99" in latentia("predict o/model.json coded.csv").refusal


def test_two_scales_need_two_traits(mirt):
    table = mirt["traits2"]["answers"]

    one = lt.analyze(table, "traits", indicators="i*")
    two = lt.analyze(table, "traits", indicators="i*", k="1-2", starts=1)

    assert "traits-poor-fit" in warnings(one)
    assert (two["chosen"], warnings(two)) == (2, {})
    assert list(two.scores)[-4:] == ["trait_1", "trait_1_se", "trait_2", "trait_2_se"]
    assert {"loadings", "correlations", "parameters", "intercepts"} <= set(two.tables)


def test_overlapping_items_are_noticed(mirt):
    table = mirt["graded"]["answers"]

    def with_twin(every):
        twin = table["i1"].where(table.index % every > 0, table["i1"][::-1].to_numpy())
        return warnings(lt.analyze(table.assign(i8=twin), "traits", indicators="i*"))

    found = with_twin(2)["item-dependence"]
    assert (found["first"], found["second"], found["count"]) == ("i1", "i8", 1)
    # A closer pair takes the trait over, which hides it from Q3.
    found = with_twin(3)["item-dependence"]
    assert (found["first"], found["second"], found["count"]) == ("i1", "i8", 1)


def test_sums_are_not_shifted_by_an_end_that_nobody_chose(scale):
    short = scale.replace({"Q2": {4: 3}})
    entry = {"columns": ["Q2"], "limits": [1, 4]}
    unknown, given, in_codebook = (
        lt.analyze(short, "traits", indicators="Q*", reverse="Q2", k=1, **options)
        for options in ({}, {"limits": (1, 4)}, {"variables": [entry]})
    )

    assert unknown.record.sum_scores is None
    assert "sums-need-limits" in [finding.code for finding in unknown.findings]
    # Five items of 1 to 4, and 5 minus an answer of 1 to 3.
    assert given.record.sum_scores.sum == in_codebook.record.sum_scores.sum == list(range(7, 25))


def test_an_unreversed_item_does_not_pass_for_dependence(scale):
    given, turned = (
        lt.analyze(scale, "traits", indicators="Q*", reverse=reverse) for reverse in ([], ["Q2"])
    )

    assert np.array(given["q3"]["matrix"]) == pytest.approx(
        np.array(turned["q3"]["matrix"]), abs=1e-3
    )


def test_frequencies_equal_repeated_rows(scale):
    counted = scale.assign(f=np.arange(len(scale)) % 3)
    options = {"indicators": "Q*", "reverse": "Q2", "group": "sex", "anchors": "Q1:Q4"}

    short = lt.analyze(counted, "traits", frequency="f", **options)
    long = lt.analyze(counted.loc[counted.index.repeat(counted["f"])], "traits", **options)

    for key in ("n", "models", "errors", "item_fit", "reliability", "dif"):
        assert short[key] == long[key]


def test_clusters_of_copies_leave_the_errors_as_they_were(scale):
    options = {"indicators": "Q*", "reverse": "Q2"}
    copies = pd.concat([scale.assign(person=scale.index, w=3)] * 2)

    plain = lt.analyze(scale, "traits", se="robust", **options)
    design = lt.analyze(copies, "traits", cluster="person", weights="w", **options)

    ratios = np.divide(design["errors"]["slopes"], plain["errors"]["slopes"])
    assert ratios == pytest.approx(np.sqrt(500 / 499), abs=1e-4)
    assert (design["models"][0]["fit"]["method"], design["item_fit"]["s_x2"]) == ("score", [])
    for key in ("m2", "rmsea"):
        assert design["models"][0]["fit"][key] == pytest.approx(
            plain["models"][0]["fit"][key], 0.05
        )
    assert "do not hold" in repr(lt.summary(design))
    check_manuscript(design)
    assert "To allow for the sampling design, overall fit" in prose(design)


@pytest.mark.parametrize(("model", "df"), [("rasch", 2), ("2pl", 4), ("3pl", 4)])
def test_three_groups_that_do_not_differ(model, df, mirt):
    table = mirt["3pl"]["answers"].iloc[:, :6].assign(form=np.arange(1200) % 3)

    results = lt.analyze(
        table, "traits", indicators="i*", item_model=model, group="form", anchors="i1:i4"
    )

    assert [test["df"] for test in results["dif"]["tests"]] == [df, df]
    assert all(test["adjusted"] > 0.05 for test in results["dif"]["tests"])
    assert "锚题" in repr(lt.summary(results, "zh"))
    check_manuscript(results)
    assert "No significant DIF by form was found" in prose(results)


def test_a_category_that_one_group_lacks_is_merged(scale):
    scale.loc[(scale["sex"] == "girl") & (scale["Q1"] == 1), "Q1"] = 2
    scale.loc[:4, "sex"] = None

    results = lt.analyze(scale, "traits", indicators="Q*", group="sex", anchors="Q3:Q5")

    assert warnings(results)["dif-merged"]["columns"] == ["Q1"]
    assert warnings(results)["dif-no-group"]["count"] == 5
    assert [test["df"] for test in results["dif"]["tests"]] == [3, 4, 4]
    check_manuscript(results)
    assert "categories of Q1 that some group never chose were merged" in prose(results)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--k 4", "at most 3"),
        ("--choose 2", "choose"),
        ("--rotation varimax", "rotation"),
        ("--item-model 4pl", "4pl"),
        ("--item-model gpcm graded", "Keep one"),
        ("--item-model sex=gpcm", "sex"),
        ("--anchors Q1", "group"),
        ("--group Q1", "Q1"),
        ("--group school", "50"),
        ("--group sex --anchors Q1:Q6", "anchor"),
        ("--group sex --k 2", "k = 1"),
        ("--se observed --cluster school", "robust"),
    ],
)
def test_refusals(options, named, saved, latentia):
    assert named in latentia(ITEMS, options).refusal


@pytest.mark.parametrize(
    ("item_model", "cited"), [("gpcm", True), ("graded", False), ("1pl", False)]
)
def test_warm_is_cited_only_where_the_weight_is_his(item_model, cited, scale):
    results = lt.analyze(scale, "traits", indicators="Q1:Q4", item_model=item_model)

    check_manuscript(results)
    text = prose(results)

    assert "weighted likelihood estimates" in text
    assert ("Warm" in text, "Magis" in text) == (cited, not cited)


def test_the_fit_table_grows_with_each_number_of_traits(scale):
    shown = []
    with holding(watcher, shown.append):
        results = lt.analyze(scale, "traits", indicators="Q1:Q6", k="1-2")

    assert [len(table.rows) for table in shown] == [1, 2]
    bics = [f"{model['bic']:.2f}" for model in results["models"]]
    assert [str(row[shown[-1].header.index("BIC")]) for row in shown[-1].rows] == bics
