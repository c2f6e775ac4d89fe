"""The paper's sentences, against the rows that they speak of and the truth behind the data."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from manuscripts import check_manuscript, manuscript, prose

import latentia as lt
from latentia.document.blocks import plain
from latentia.messages import Finding
from latentia.messages.catalogue import catalogue

pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")

TOPICS = ["sleep", "work", "money", "health", "friends", "family", "the future"]
QUESTIONS = [f"How often do you worry about {topic}?" for topic in TOPICS]


def rated(felt):
    return pd.DataFrame(1.0 + np.digitize(felt, [-0.5, 1, 2.5])).rename(columns="q{}".format)


@pytest.fixture(scope="module")
def worries():
    """Item 3 is the best and 5 the worst. Items 1 and 7 overlap, 2 is reversed, and men score
    lower on it. Item 4 is the easiest, 6 the hardest, and most thresholds lie above the mean."""
    rng, n = np.random.default_rng(1), 1000
    men = np.arange(n) % 5 < 2
    felt = rng.normal(size=(n, 1)) * [1.8, 1.6, 3, 1.6, 0.3, 1.6, 1.8] + rng.logistic(size=(n, 7))
    felt += np.outer(rng.normal(size=n), [1.7, 0, 0, 0, 0, 0, 1.7])
    felt += [0, 0, 0, 1, 0, -1, 0]
    felt[:, 1] -= men
    table = rated(felt).assign(q1=lambda t: 5 - t["q1"]).set_axis(QUESTIONS, axis=1)
    table["Gender"] = np.where(men, "male", "female")
    return lt.analyze(table, "traits", indicators=QUESTIONS, reverse=QUESTIONS[1], group="Gender")


def row(results, key, first):
    rows = ([plain(cell) for cell in row] for row in manuscript(results).tables[key].rows)
    return next(cells for cells in rows if cells[0].startswith(first))


def test_whole_questions_are_printed_once_and_then_go_by_number(worries):
    check_manuscript(worries)
    paper = manuscript(worries)

    assert list(paper.exhibits) == ["parameters", "item-fit", "traits", "item-map", "dif"]
    assert row(worries, "parameters", "2.")[0] == f"2. {QUESTIONS[1]} (R)"
    labels = [cells[0] for cells in paper.tables["item-fit"].rows]
    assert labels == ["Item 1", "Item 2 (R)", *(f"Item {n}" for n in "34567")]
    assert paper.figures["item-map"].chart.labels[0] == "Item 4"
    assert "worry" not in prose(worries) + prose(worries, "zh")
    assert "Item 2 was reverse-scored" in prose(worries)


def test_the_items_that_are_named_have_those_numbers(worries):
    text = prose(worries)
    best, worst = (row(worries, "parameters", first)[1].split()[0] for first in ("3.", "5."))

    assert f"highest for Item 3 (a = {best}, 95% CI" in text
    assert f"lowest for Item 5 (a = {worst}, 95% CI" in text
    assert "low for Item 5. Leaving aside Item 5" in text
    assert "not tested for a difference in means" in text
    assert "lowest trait level on Item 4 and at the highest on Item 6" in text
    assert "local dependence between Items 1 and 7 (residual r" in text
    assert "条目1和7之间" in prose(worries, "zh")


def test_dif_has_its_direction_and_size(worries):
    _, statistic, df, *_, shift = row(worries, "dif", "Item 2")
    size = shift.removeprefix("−")

    assert size != shift
    assert (
        f"Item 2, after reverse scoring, was {size} points lower in the male group than in the "
        f"female group, χ²({df}) = {statistic}, adjusted p < .001"
    ) in prose(worries)
    assert "DIF by gender was found for Item 2." in prose(worries)
    assert f"比female组低{size}分" in prose(worries, "zh")


def test_the_reliable_range_is_where_information_reaches_four(worries):
    text, curves = prose(worries).replace("−", "-"), worries.record.curves
    ends = re.search(r"at least \.80 from θ = (\S+) to θ = (\S+)\.", text).groups()

    inside = curves.levels[curves.test_information >= 4]  # 4 / (4 + 1)
    assert list(map(float, ends)) == pytest.approx([inside.min(), inside.max()])
    assert "high levels of the trait more precisely" in text
    assert "Most thresholds lay above" in text


def test_reliability_along_a_rasch_trait_averages_to_the_marginal_one(mirt):
    results = lt.analyze(mirt["3pl"]["answers"], "traits", indicators="i*", item_model="rasch")
    check_manuscript(results)
    paper, variance = manuscript(results), results.record.estimates.covariance[0, 0]

    chart = paper.figures["traits"].chart.charts[1]
    mean = np.average(chart.series[1].y, weights=np.exp(-(chart.x**2) / variance / 2))
    assert abs(variance - 1) > 0.1
    assert mean == pytest.approx(results.record.reliability.marginal, abs=1e-3)
    assert paper.tables["parameters"].header == ["Item", "b"]


def test_each_trait_is_defined_by_its_own_items():
    rng = np.random.default_rng(0)
    traits = rng.multivariate_normal([0, 0], [[1, 0.4], [0.4, 1]], 400)
    table = rated(2 * traits[:, [0, 0, 0, 0, 1, 1, 1]] + rng.logistic(size=(400, 7)))

    results = lt.analyze(table, "traits", indicators="q*", k="1-2", starts=1)

    check_manuscript(results)
    text, r = prose(results), results.record.estimates.covariance[0, 1]
    assert list(manuscript(results).exhibits) == ["fit", "loadings", "parameters", "item-fit"]
    assert "Trait 1 was defined by q0, q1, q2, and q3," in text
    assert "Trait 2 was defined by q4, q5, and q6," in text
    assert f"correlated at {r:.2f} (95% CI".replace("0.", ".") in text


def test_a_mix_of_models_names_them_and_its_disordered_thresholds():
    rng = np.random.default_rng(0)
    felt = 1.5 * rng.normal(size=(500, 1)) + rng.logistic(size=(500, 5))
    table = rated(felt).assign(q0=1.0 * (felt[:, 0] > 0), q1=np.digitize(felt[:, 1], [0, 0.2]))

    results = lt.analyze(table, "traits", indicators="q*", item_model=["q0=3pl", "q1=gpcm"])

    check_manuscript(results)
    assert "The thresholds of q1 were disordered" in prose(results)
    assert "The guessing parameter was ." in prose(results)
    assert "GPCM = generalized partial credit" in manuscript(results).tables["parameters"].note


def test_unrelated_items_are_no_good_scale():
    table = rated(np.random.default_rng(4).logistic(size=(200, 5)))

    results = lt.analyze(table, "traits", indicators="q*", item_model="1pl")

    check_manuscript(results)
    assert "little evidence of a common trait" in prose(results)
    assert "endorsed" not in prose(results)


def test_a_steep_item_is_not_praised(worries):
    steep = Finding("item-steep", {"columns": QUESTIONS[2:3], "k": 1})
    record = replace(worries.record, dependence=worries.record.dependence[-1:])

    text = prose(replace(worries, record=record, findings=[steep]))

    assert "The discrimination of Item 3 was implausibly high" in text
    for claim in ("It was high", "peaked", "Sum scores", "No item pair"):
        assert claim not in text


def test_every_limitation_can_be_worded(worries):
    codes = [code.removesuffix(".limitation") for code in catalogue() if ".limitation" in code]
    ours = [code for code in codes if re.match("traits-|dif-|item-(?!skipped)", code)]
    values = dict.fromkeys(["k", "count", "least", "starts", "best", "error", "reliability"], 1)
    values |= dict.fromkeys(["rmsea", "srmsr", "correlation", "values", "known"], 1)
    values |= dict.fromkeys(["column", "first", "second", "group"], QUESTIONS[0])

    warned = replace(
        worries, findings=[Finding(c, values | {"columns": QUESTIONS[:2]}) for c in ours]
    )

    check_manuscript(warned)
    assert "Because Items 1 and 2 functioned differently" in prose(warned)
