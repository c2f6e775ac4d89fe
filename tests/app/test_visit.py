"""Every analysis through the page's steps, with its jobs run in this process."""

from html import escape
from pathlib import Path

import pytest

from latentia.app import jobs
from latentia.app.screens import frame, sliders
from latentia.app.words import PageWords
from latentia.messages import say

from fixtures.tabs import press

ITEMS, SCORES = ["qa", "qb", "qc", "qd"], list("abcd")
QUICK = {"k": "1-2", "starts": "3", "blrt": "0", "fit_draws": "0", "folds": "0"}
FORMS = {
    "classes": QUICK | {"indicators": ITEMS, "predictors": ["sex"], "bands": "0"},
    "factors": {"indicators": [*SCORES, "grade", "age"], "parallel": "20"},
    "traits": {"indicators": ITEMS},
    "compare": QUICK | {"indicators": SCORES, "factors": "1"},
    "rbf": {"inputs": ["age"], "target": ["grade"], "folds": "2"},
}


@pytest.mark.parametrize("analysis", FORMS)
def test_an_analysis_runs_and_shows_its_results(tab, analysis):
    press(tab, "go", "analyse")
    press(tab, "analysis", analysis)
    press(tab, "run", **FORMS[analysis])
    assert tab.refusals == []
    assert tab.project.step == ("compare" if analysis in ("classes", "factors") else "interpret")

    if tab.project.step == "compare":
        press(tab, "choose", "2")
        screen = press(tab, "go", "interpret", naming={"class_names": ["<甲>", "乙"]})
        assert screen.count(escape("<甲>")) > 1  # in its box, and in the tables
    if (results := tab.project.conclusion.results).get("network"):
        boy, girl = (
            sliders.prediction(results, {"sex": sex}, PageWords("zh")) for sex in ("boy", "girl")
        )
        assert str(boy) != str(girl)

    assert results["analysis"] == analysis
    assert tab.worker.jobs.count(jobs.analyse) == 1
    assert "data:image/svg+xml" in press(tab, "go", "interpret")
    assert say("app-stale", "zh") in press(tab, "go", "interpret", seed="1")


def test_a_skipped_rbf_lpa_has_no_sliders(tab):
    press(tab, "go", "analyse")
    assert "跳过 RBF-LPA" in press(tab, "analysis", "classes")
    press(tab, "run", **FORMS["classes"], skip_rbf_lpa=True)
    press(tab, "choose", "2")

    screen = press(tab, "go", "interpret")

    assert tab.refusals == []
    assert tab.project.conclusion.results["predictors"]
    assert "RBF-LPA" not in screen


def test_a_column_that_a_corrected_file_lacks_does_not_drop_out_of_its_scale(tab):
    scale = {"name": "s", "items": ["a", "b", "c"]}
    press(tab, "go", "analyse", scales=[scale])
    press(
        tab,
        "upload",
        tab.project.inputs.upload._replace(
            content=tab.project.inputs.upload.content.replace(b"c,", b"x,", 1)
        ),
    )

    screen = press(tab, "go", "analyse")

    assert (tab.project.step, tab.refusals[0].finding.values["column"]) == ("prepare", "c")
    assert say("app-type-lost", "zh") in screen


def test_a_target_to_predict_does_not_become_a_target_rotation(tab):
    press(tab, "go", "analyse")
    press(tab, "analysis", "rbf")
    press(tab, "analysis", "profiles", **FORMS["rbf"])

    press(tab, "analysis", "factors")

    assert "target" not in tab.project.form


def test_words_in_order_and_codes_by_column_are_analysed_as_on_the_command_line(
    tab, pupils, latentia
):
    words = pupils[SCORES].map(
        lambda score: ["冷", "温", "热"][int(score > 2.3) + int(score > 3.5)]
    )
    words.assign(age=pupils["age"].mask(pupils.index < 9, 99)).to_csv("w.csv", index=False)
    press(tab, "upload", jobs.Upload("w.csv", Path("w.csv").read_bytes()))
    press(tab, "analysis", "factors")

    assert say("app-barred-words", "zh") in press(tab, "go", "analyse")
    press(tab, "run", indicators=[*SCORES, "age"], k="1", parallel="20")
    assert (tab.project.step, tab.refusals[0].field) == ("analyse", "indicators")

    press(tab, "go", "analyse", answers="冷 < 温 < 热", missing="age=99")
    press(tab, "run")
    command = "factors w.csv --indicators a:age --k 1 --parallel 20 --json --missing age=99"
    expected = latentia(command, "--answers 冷<温<热").json
    assert tab.project.conclusion.results["models"] == expected["models"]
    assert "1 = 冷" in press(tab, "go", "interpret")


def test_the_browser_cannot_name_a_codebook_on_the_server(tab):
    press(tab, "go", "analyse", codebook="book.xlsx", variables=[{"columns": "nowhere"}])

    assert (tab.refusals, tab.project.table.reading.codebook) == ([], None)


def test_a_file_that_is_no_codebook_is_refused_at_its_button(tab):
    screen = press(tab, "codebook", jobs.Upload("notes.xlsx", b"notes"))

    assert (tab.refusals[0].field, tab.project.inputs.codebook) == ("codebook", None)
    assert "不是编码表" in screen


def test_factors_reverse_the_ticked_items(tab, pupils):
    press(tab, "go", "analyse")
    press(tab, "analysis", "factors")
    press(tab, "run", **FORMS["factors"], reverse=["grade"])
    assert [refusal.field for refusal in tab.refusals] == ["limits"]

    press(tab, "run", limits=["0", "200"])
    press(tab, "choose", "2")
    press(tab, "go", "interpret")

    assert (
        tab.project.conclusion.results.variables["grade"].tolist()
        == (200 - pupils["grade"]).tolist()
    )


def test_the_example_runs_with_its_labels(tab):
    press(tab, "example")
    press(tab, "go", "analyse")
    press(tab, "run", k="2", starts="2", blrt="0", skip_rbf_lpa=True)

    assert tab.refusals == []
    assert tab.project.conclusion.results.analysed.labels["income_ratio"] == "poverty income ratio"
    assert "waist circumference" in press(tab, "go", "interpret")


def test_the_fit_table_stands_above_the_progress(tab):
    press(tab, "go", "analyse")
    press(tab, "run", indicators=SCORES, k="1-2", starts="3", blrt="0")

    bic = tab.project.conclusion.results["models"][1]["bic"]
    assert f"{bic:.1f}" in str(frame.progress(tab, 1))
