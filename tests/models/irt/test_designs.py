"""Filters, forms, weights and few clusters, which invite a wrong verdict or a needless refusal."""

import numpy as np
import pandas as pd
import pytest

import latentia as lt

HALF = 500


@pytest.fixture
def answers():
    """Eight right/wrong items. The later half of the people are 0.6 SD higher."""
    rng, later = np.random.default_rng(0), np.arange(2 * HALF) >= HALF
    trait = rng.normal(size=(2 * HALF, 1)) + 0.6 * later[:, None]
    right = 1.7 * trait + rng.logistic(size=(2 * HALF, 8)) > 0
    return pd.DataFrame(1.0 * right, columns=list("abcdefgh")).assign(form=1 * later)


def warned(results):
    return {warning["code"]: warning["values"] for warning in results["warnings"]}


def test_groups_are_compared_on_the_items_that_they_share(answers):
    answers.loc[: HALF - 1, "a"], answers.loc[HALF:, "b"] = np.nan, np.nan
    answers.loc[HALF::2, "h"] = 0

    results = lt.analyze(answers, "traits", indicators="a:h", group="form", anchors="c:e")

    dif = results["dif"]
    assert warned(results)["dif-left-out"]["columns"] == ["a", "b"]
    assert (dif["anchors"], [test["item"] for test in dif["tests"]]) == (list("cde"), list("fgh"))
    assert warned(results)["item-dif"]["columns"] == ["h"]
    assert dif["means"][1] == pytest.approx(0.6, abs=0.2)
    for options in ({"indicators": "a:h", "anchors": "a"}, {"indicators": "a:d"}):
        with pytest.raises(lt.LatentiaError, match="'a' has fewer than two"):
            lt.analyze(answers, "traits", group="form", **options)


def test_three_clusters_clear_no_item(answers):
    answers.loc[HALF:, "h"] = 1 - answers["h"]
    table = answers.assign(site=np.arange(2 * HALF) % 3)

    results = lt.analyze(table, "traits", indicators="d:h", group="form", cluster="site")

    assert "traits-few-clusters" in warned(results)
    assert {results["models"][0]["fit"], *(test["p"] for test in results["dif"]["tests"])} == {None}
    text = " ".join(repr(lt.summary(results)).split())
    assert "No item could be tested" in text
    assert "differed significantly" not in text


@pytest.mark.parametrize("how", ["", "--chunked"])
def test_a_filter_for_all_other_items_has_no_slope(how, answers, latentia):
    answers.loc[answers["a"] == 0, "b":"h"] = np.nan
    answers.to_csv("items.csv", index=False)
    command = f"traits items.csv --indicators a:e {how}"

    assert "answered 1 to 'a'" in latentia(command).refusal
    assert latentia(command, "--item-model rasch --json").json["chosen"] == 1


@pytest.mark.parametrize(("options", "rare"), [("", ["a"]), ("--frequency count", None)])
def test_chunks_count_rare_answers_in_people(options, rare, answers, latentia):
    """Three heavy rows chose 'a', and twelve light ones 'b'."""
    row = np.arange(2 * HALF)
    weights = np.select([row < 3, row < 15], [5, 0.1], 1)
    table = answers.assign(a=1 * (row < 3), b=1 * ((row >= 3) & (row < 15)), w=weights, count=2)
    table.to_csv("items.csv", index=False)

    command = "traits items.csv --indicators a:e --item-model 1pl --weights w --chunked --json"
    assert warned(latentia(command, options).json).get("item-rare", {}).get("columns") == rare


def test_chunks_name_the_criterion_that_chose(answers, latentia):
    answers.assign(w=1 + np.arange(2 * HALF) % 5).to_csv("items.csv", index=False)
    said = latentia("traits items.csv --indicators a:f --weights w --k 1-2 --starts 1 --chunked")
    assert "the lowest dBIC" in " ".join(said.out.split())


def test_scores_left_blank_for_a_skipped_scale_are_counted(answers, latentia):
    rng = np.random.default_rng(1)
    answers.loc[:, "e":"h"] = rng.permutation(answers.loc[:, "e":"h"])  # a trait of their own
    answers.loc[:19, "e":"h"] = np.nan
    answers.to_csv("items.csv", index=False)

    fitted = latentia("traits items.csv --indicators a:h --k 2 --starts 1 --scoring wle --out fit")
    scored = latentia("predict fit/model.json items.csv --chunked --out new")

    assert pd.read_csv("new/scores.csv").filter(like="trait").isna().any(axis=1).sum() == 20
    for said in (fitted, scored):
        assert "20 rows answered too few" in " ".join(said.out.split())
