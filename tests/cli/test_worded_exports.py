"""Exports whose answers are words and whose headers are questions, through the command line."""

import html
import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from support import SHARED, needs_shared, real_export

AGREEMENT = ["非常不同意", "不同意", "一般", "同意", "非常同意"]
ITEMS = ["我感到紧张", "我难以入睡", "我容易发火", "我坐立不安"]
QUICK = "--k 2 --blrt 0 --starts 5"


@pytest.fixture
def codes(rng):
    """Nobody chose the middle of the second item."""
    tense = rng.random(200) < 0.4
    table = (rng.normal(2.3, 0.8, (200, 4)) + 1.7 * tense[:, None]).round().clip(1, 5)
    table[table[:, 1] == 3, 1] = 2
    return pd.DataFrame(table, columns=["q1", "q2", "q3", "q4"])


def worded(codes, form="{word}"):
    return codes.map(lambda code: form.format(code=int(code), word=AGREEMENT[int(code) - 1]))


def warned(results):
    return " ".join(warning["message"] for warning in results["warnings"])


@needs_shared
@pytest.mark.parametrize(
    ("file", "expected"), [("words.csv", [3.055, 1.985]), ("labelled_ends.csv", [3.093, 1.709])]
)
def test_words_are_scored(latentia, file, expected):
    results = latentia(real_export(file, "factors")).json
    assert results["eigenvalues"]["observed"][:2] == pytest.approx(expected, abs=5e-4)


@needs_shared
def test_a_labelled_dont_know_is_no_score(latentia):
    results = latentia(real_export("dont_know.sav", "factors")).json
    first = np.array(results["correlations"])[:4, :4][np.triu_indices(4, 1)]
    assert first.mean() == pytest.approx(0.49, abs=0.01)
    assert "Don't know" in warned(results)


@needs_shared
def test_labelled_refusals_are_no_categories(latentia):
    results = latentia(real_export("refused_labelled.zsav", "profiles")).json
    assert results["outcomes"][0]["bch"]["overall"]["df"] == 1
    assert "'Dont know', 'Refused'" in warned(results)


@needs_shared
def test_two_spellings_are_one_answer(latentia):
    results = latentia(real_export("two_spellings.csv", "classes")).json
    assert (results["chosen"], results["models"][1]["n_parameters"]) == (2, 11)


@needs_shared
@pytest.mark.parametrize(
    ("file", "more", "noise"),
    [
        ("likert_numbered.csv", [], r"\.[一-鿿]+"),
        ("percent_money.csv", ["--outcomes", "pct", "inc", "yrs"], r"[%$岁]|,(?=\d{3}\")"),
    ],
)
def test_numbers_are_read_without_their_words(latentia, tmp_path, file, more, noise):
    text = (SHARED / "real-exports" / file).read_text(encoding="utf-8")
    (tmp_path / "plain.csv").write_text(re.sub(noise, "", text), encoding="utf-8")
    command = [*real_export(file, "profiles"), *more]
    results, plain = latentia(command).json, latentia(["profiles", "plain.csv", *command[2:]]).json
    assert results["models"][0]["loglik"] == pytest.approx(plain["models"][0]["loglik"])
    assert results["outcomes"] == plain["outcomes"]


def test_every_export_of_a_survey_gives_one_result(latentia, codes):
    codes.to_csv("codes.csv", index=False)
    worded(codes).to_excel("words.xlsx", index=False)
    worded(codes, "{code}.{word}").to_csv("numbered.csv", index=False)
    labels = {key: dict(enumerate(AGREEMENT, 1)) for key in codes}
    pyreadstat.write_sav(codes, "labelled.sav", variable_value_labels=labels)
    first, *others = (
        latentia("factors", file, "--indicators q1:q4 --k 1 --json").json["eigenvalues"]["observed"]
        for file in ("codes.csv", "words.xlsx", "numbered.csv", "labelled.sav")
    )
    assert others == [pytest.approx(first)] * 3


def test_words_in_doubt_stop_with_an_order_to_edit(latentia, codes):
    scale = ["Never", "Rarely", "Seldom", "Often", "Always"]
    codes.map(lambda code: scale[int(code) - 1]).to_csv("words.csv", index=False)
    command, order = "factors words.csv --indicators q1:q4 --k 1 --json", " < ".join(scale)
    assert order in latentia(command).refusal
    observed = latentia(command, ["--answers", order]).json["correlations"]
    assert observed == pytest.approx(codes.corr().to_numpy())


def test_a_report_has_short_labels_and_answers_in_order(latentia, codes, rng, tmp_path):
    headers = [f"5、请根据实际情况选择—{item}" for item in ITEMS]
    table = worded(codes).set_axis(headers, axis=1)
    table["1、您的性别："] = rng.choice(["男", "女"], len(table))
    table.to_excel("问卷.xlsx", index=False)
    options = "--predictors 1、您的性别： --fit-draws 0 --lang zh --out out --indicators"
    assert latentia("classes 问卷.xlsx", QUICK, options, headers).status == 0
    page = html.unescape((tmp_path / "out/report.html").read_text(encoding="utf-8"))
    prose = re.sub(r"(?s)<pre.*?</pre>", "", page)
    assert "我感到紧张" in prose
    assert "您的性别" not in prose
    assert "请根据实际情况" not in prose
    figure = (tmp_path / "out/figures/classes.svg").read_text(encoding="utf-8")
    assert re.findall("|".join(AGREEMENT), figure) == AGREEMENT  # in one legend


def test_na_beside_a_scale_is_a_gap_and_is_not_called_an_answer(latentia, codes):
    codes.iloc[:9, 0] = np.nan
    worded(codes.fillna(1)).mask(codes.isna(), "NA").to_csv("from_r.csv", index=False)
    results = latentia("factors from_r.csv --indicators q1:q4 --k 1 --json").json
    assert "9 answers were 'NA', and count as missing" in warned(results)
    assert "kept as an answer" not in warned(results)
