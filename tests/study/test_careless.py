"""Rules for careless answering: whom they remove, and what the report says of them."""

from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from latentia.analyses.profiles.settings import ProfileSettings
from latentia.app.form import PREPARATION, values_of
from latentia.data.careless import longest_runs, median_of, screen_of, seconds_of
from latentia.inference.mahalanobis import mahalanobis
from latentia.messages import LatentiaError
from latentia.study.preparation import prepare

from support import REFERENCE

ITEMS = [f"Q{i}" for i in range(1, 13)]


@pytest.fixture
def survey(rng):
    """Rows 0 to 2 answer 5 throughout, and rows 3 and 4 take 20 seconds."""
    table = pd.DataFrame(rng.integers(1, 6, (200, 12)).astype(float), columns=ITEMS)
    table.loc[:2] = 5.0
    seconds = np.r_[200, 200, 200, 20, 20, rng.integers(150, 250, 195)]
    return table.assign(所用时间=[f"{s}秒" for s in seconds])


def prepared(table, *rules, **settings):
    return prepare(table, ProfileSettings(indicators=["Q1"], exclude=list(rules), **settings))


def removed(table, *rules, **settings):
    return np.flatnonzero(~prepared(table, *rules, **settings).included).tolist()


@pytest.mark.parametrize(
    ("rule", "method", "count", "threshold"),
    [
        ("longstring(Q1:Q12)", "longstring", 12, 6),
        ("LongString (Q1:Q11) > 8", "longstring", 11, 9),
        ("连续相同（Q1：Q4，Q7、Q9 Q10）≥５", "longstring", 7, 5),
        ("speeding(Duration (in seconds))", "speeding", 1, 0.5),
        ("作答过快(所用时间)＜30%", "speeding", 1, 0.3),
        ("speed(所用时间) < 1/4", "speeding", 1, 0.25),
        ("speeding(Duration (in seconds), Q*) < 1.5", "speeding-items", 13, 1.5),
        ("mahalanobis(1、好，不好, Q1) p < .01", "outlier", 2, 0.01),
        ("多元异常值(Q*)", "outlier", 12, 0.001),
    ],
)
def test_a_rule_is_read_however_it_is_typed(rule, method, count, threshold):
    header = pd.DataFrame(columns=[*ITEMS, "所用时间", "Duration (in seconds)", "1、好，不好"])
    screen = screen_of(header, rule)

    assert (screen.method, len(screen.columns), screen.threshold) == (method, count, threshold)


def test_a_column_may_look_like_a_rule(survey):
    assert removed(survey.assign(**{"speed (km/h)": range(200)}), "speed (km/h) < 2") == [0, 1]


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("longstring(Q1:Q4)", "rule-longstring"),
        ("longstring(Q1:Q12) >= 13", "rule-longstring"),
        ("longstring(Q1:Q12) < 5", "rule-longstring"),
        ("longstring()", "rule-longstring"),
        ("longstring(Q1, Q22, Q3) >= 2", "column-misspelt"),
        ("speeding(所用时间) < 60", "rule-speeding"),
        ("speeding(所用时间, Q*) < 50%", "rule-speeding"),
        ("speeding(town)", "rule-not-duration"),
        ("outlier(Q*) > 30", "rule-outlier"),
        ("outlier(Q1, town)", "rule-outlier-words"),
        ("outlier(same)", "rule-outlier-few"),
        ("outlier(Q1, coded)", "missing-code"),
        ("repeated(town) > 1", "rule-repeated"),
    ],
)
def test_a_bad_rule_is_refused_in_both_languages(rule, code, survey):
    coded = np.r_[99, 99, 99, survey.Q2[3:]]
    with pytest.raises(LatentiaError) as refusal:
        prepared(survey.assign(town=["Wuxi", "Hefei"] * 100, same=1, coded=coded), rule)

    assert refusal.value.finding.code == code
    assert refusal.value.message("zh") != refusal.value.message("en")


def test_the_longest_run_is_that_of_grouping_each_row(rng):
    answers = np.where(rng.random((300, 15)) < 0.1, np.nan, rng.integers(2, size=(300, 15)))
    runs = [[len(list(run)) for key, run in groupby(row) if key >= 0] for row in answers]

    assert longest_runs(answers).tolist() == list(map(max, runs))


def test_strings_are_of_the_answers_as_given_and_in_the_order_of_the_form(survey):
    reverse = [{"columns": ["Q2", "Q7"], "reverse": True, "limits": (1, 5)}]
    words = survey.replace(dict(enumerate("vwxyz", 1)))
    survey.loc[5, ITEMS], survey.loc[6, ITEMS] = -9, [1] * 6 + [2] * 6
    rule = "longstring(Q1:Q12) >= 10"

    assert removed(survey, rule, variables=reverse, missing=[-9]) == [0, 1, 2]
    assert removed(words, rule) == [0, 1, 2]
    assert removed(words, rule, variables=reverse, answers=["v<w<x<y<z"]) == [0, 1, 2]
    assert 6 in removed(survey, "longstring(Q1, Q12, Q2:Q11) >= 6")


def test_durations_in_any_notation():
    cells = [123, "123秒", "2分3秒", "0:02:03", "2:03", "2 min 3 s", pd.Timedelta(seconds=123)]

    assert seconds_of(pd.Series(cells, name="time")).tolist() == [123] * 7
    assert seconds_of(pd.Series([2.5], name="Duration (minutes)")).tolist() == [150]
    assert np.isnan(seconds_of(pd.Series([-9, None], name="time"))).all()


def test_speed_is_judged_by_the_median_of_those_left_or_by_the_items_answered(survey, rng):
    values, counts = rng.random(20), rng.integers(4, size=20)
    survey.loc[4, "Q1":"Q6"] = np.nan
    slow = pd.concat([survey, survey.assign(所用时间="9000秒")], ignore_index=True)

    assert median_of(values, counts) == np.median(values.repeat(counts))
    assert removed(survey, "speeding(所用时间)") == [3, 4]
    assert removed(survey, "speeding(所用时间, Q1:Q12)") == [3]
    assert prepared(slow, "所用时间 > 5000", "speeding(所用时间)").exclusions[1].excluded == 2


def test_distances_are_those_of_r():
    wine = pd.read_csv(REFERENCE / "data/wine.csv").iloc[:, :5].to_numpy(float)
    distances, df = mahalanobis(wine, np.ones(len(wine)))

    # R: mahalanobis(x, colMeans(x), cov(x))[1:3], to six decimals.
    assert distances[:3] == pytest.approx([5.387175, 6.996348, 2.347272], abs=1e-6)
    assert (df == 5).all()


def test_frequencies_are_repeated_rows_and_redundant_columns_change_nothing(rng):
    values, counts = rng.normal(size=(80, 4)), rng.integers(1, 5, 80)
    values[:10, 1] = np.nan
    padded = np.column_stack([values, values[:, 0], values.sum(axis=1), np.full(80, 0.1)])
    repeated = mahalanobis(values.repeat(counts, axis=0), np.ones(counts.sum()))
    distances, df = mahalanobis(padded, counts.astype(float))

    assert distances.repeat(counts) == pytest.approx(repeated[0], rel=1e-4)  # as far as EM goes
    assert df.repeat(counts).tolist() == repeated[1].tolist()


def test_outliers_are_as_rare_as_stated_however_many_answers_are_missing(rng):
    values = rng.normal(size=(20_000, 8)) + rng.normal(size=(20_000, 1))
    values[:, 4:][(values[:, :1] > 0) & (rng.random((20_000, 4)) < 0.7)] = np.nan
    distances, df = mahalanobis(values, np.ones(len(values)))
    flagged = np.zeros(len(values), bool)
    flagged[removed(pd.DataFrame(values, columns=ITEMS[:8]), "outlier(Q*) < 0.01")] = True

    assert flagged.tolist() == (chi2.sf(distances, df) < 0.01).tolist()
    # Three binomial standard errors.
    assert flagged.mean() == pytest.approx(0.01, abs=0.0021)


def test_a_rule_that_removes_many_is_questioned(survey):
    assert [f.code for f in prepared(survey, "longstring(Q*) >= 2").findings] == ["screen-many"]
    assert prepared(survey, "longstring(Q*) >= 10").findings == []


def test_the_page_writes_the_same_rules():
    rows = [
        {"column": "Q1", "last": "Q12", "sign": "longstring", "value": "8"},
        {"column": "time", "last": "Q12", "sign": "speeding", "value": ""},
    ]

    assert values_of({"exclude": rows}, PREPARATION.values()) == {
        "exclude": ["longstring(Q1:Q12) >= 8", "speeding(time)"]
    }


@pytest.mark.parametrize(
    ("lang", "said"), [("en", "n = 3; Curran, 2016"), ("zh", "<sup>[2]</sup>，共 2 份")]
)
def test_the_report_describes_counts_and_cites_each_rule(lang, said, survey, latentia):
    survey.to_csv("d.csv", index=False)
    rules = ["longstring(Q*) >= 10", "作答过快(所用时间)", "speeding(所用时间, Q*)", "outlier(Q*)"]
    run = "profiles d.csv --indicators Q1:Q4 --k 1 --starts 2 --json"
    results = latentia(run, f"--out o --lang {lang} --exclude", rules).json
    report = Path("o/report.html").read_text(encoding="utf-8")
    report = report.replace("<i>", "").replace("</i>", "")

    assert [rule["excluded"] for rule in results["data"]["exclusions"]] == [3, 2, 0, 0]
    assert results["settings"]["exclude"] == rules
    assert said in report
    assert "Identifying careless responses in survey data" in report
    chunked = latentia(run, "--chunked --exclude", rules).json
    assert chunked["data"]["exclusions"] == results["data"]["exclusions"]


def test_the_terminal_counts_each_rule_and_names_items_by_their_labels(pupils, latentia):
    headers = {name: f"5、请按实际情况选择—感受{name}" for name in "abcd"}
    pupils[list(headers)].round().rename(columns=headers).to_csv("d.csv", index=False)
    alike = (pupils[list(headers)].round().nunique(axis=1) == 1).sum()

    shown = latentia("factors d.csv --indicators 5、* --k 1 --exclude longstring(5、*)>=4").out

    flow = " ".join(shown.split()).partition("Analysed as")[0]
    assert f"n = {alike})" in flow
    assert "感受a" in flow
    assert "请按实际情况" not in flow
