"""The codebook is edited in its rows, and every list shows every variable."""

import random
import re
from io import BytesIO
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from latentia.app.jobs import Upload
from latentia.data.codebook.entry import Entry
from latentia.messages import say
from latentia.study.variables import variables_of

from fixtures.tabs import as_upload, press

WORDS, AGREEMENT = ["冷", "温", "热"], ["非常不同意", "不同意", "一般", "同意", "非常同意"]
WORDED, NUMBERED = ["w1", "w2", "w3", "w4"], ["n1", "n2", "n3"]
QUICK = {"k": "1-2", "starts": "3", "blrt": "0", "fit_draws": "0", "folds": "0"}


@pytest.fixture
def survey():
    rng = np.random.default_rng(4)
    trait = rng.normal(size=240)

    def item(*cuts):
        return np.searchsorted(cuts, trait + rng.normal(size=len(trait)))

    table = pd.DataFrame({name: np.take(WORDS, item(-0.6, 0.6)) for name in WORDED})
    table = table.assign(**{name: item(-1.5, -0.5, 0.5, 1.5) + 1 for name in NUMBERED})
    return table.assign(
        agree=np.take(AGREEMENT, item(-1.5, -0.5, 0.5, 1.5)),
        age=rng.integers(18, 60, len(trait)),
        job=["其他〖养蜂人〗", "守塔人", *rng.choice(["教师", "护士", "医生"], len(trait) - 2)],
        who=[f"张某{i}号" for i in range(len(trait))],
        phone=13_800_000_000 + rng.choice(10**8, len(trait), replace=False),
        nothing=np.nan,
    )


@pytest.fixture
def book(tab, survey):
    press(tab, "upload", as_upload(survey))
    return tab


def typed_in(tab, column, answers=(), **changes):
    """The open row, with ``changes`` and those of some ``answers``."""
    press(tab, "edit", column)
    form = tab.project.view["entry"]
    rows = {row["value"]: row for row in form["answers"]}
    for value, change in dict(answers).items():
        blank = {"value": value, "score": "", "label": "", "missing": False}
        rows[value] = rows.get(value, blank) | change
    return form | changes | {"answers": list(rows.values())}


def edit(tab, column, answers=(), **changes):
    return press(tab, "apply", entry=typed_in(tab, column, answers, **changes))


def coded(tab):
    return variables_of(tab.project.table.frame, tab.project.table.reading).table


def in_order(words):
    return {word: {"score": str(score)} for score, word in enumerate(words, 1)}


def test_a_row_that_is_left_alone_states_nothing_and_shows_nobodys_own_words(book, survey):
    for column in survey:
        screen = press(book, "edit", column)
        assert not re.search(r"养蜂人|守塔人|张某|138\d{8}", screen)
    press(book, "go", "prepare")

    assert (book.refusals, list(book.project.inputs.entries)) == ([], [])


def test_each_kind_of_edit_reaches_the_analysed_table(book, survey):
    edit(book, "w1", in_order(WORDS), kind="ordered", alike=WORDED[1:3])
    edit(book, "n1", {"5": {"missing": True}}, alike=["n2"])
    edit(book, "n3", reverse=True, limits="１～５", name="calm", label="平静")
    edit(book, "agree", {word: {"label": "同意"} for word in AGREEMENT[3:]})
    edit(book, "job", {"护士": {"label": "医生"}})
    edit(book, "age", bands="30；45")

    table = coded(book)
    assert book.refusals == []
    for name in WORDED[:3]:
        assert table[name].tolist() == [WORDS.index(word) + 1 for word in survey[name]]
    assert table["w4"].equals(survey["w4"].astype(object))
    assert table[["n1", "n2"]].isna().equals(survey[["n1", "n2"]] == 5)
    assert table["calm"].tolist() == (6 - survey["n3"]).tolist()
    assert table["agree"].tolist() == [min(AGREEMENT.index(a) + 1, 4) for a in survey["agree"]]
    assert table["job"][2:].nunique() == 2
    assert table["age"].tolist() == [1 + (age >= 30) + (age >= 45) for age in survey["age"]]


def test_a_word_that_becomes_missing_leaves_the_other_scores_as_they_were_shown(book, survey):
    edit(book, "agree", {"一般": {"missing": True}})
    assert sorted(coded(book)["agree"].dropna().unique()) == [1, 2, 4, 5]

    edit(book, "agree", {"一般": {"missing": False}})
    assert coded(book)["agree"].tolist() == [AGREEMENT.index(a) + 1 for a in survey["agree"]]


def test_later_edits_add_to_earlier_ones_and_an_unchanged_row_is_copied(book, survey):
    edit(book, "n1", {"1": {"score": "0"}})
    edit(book, "n1", {"5": {"score": "10"}}, label="first")
    edit(book, "n1", alike=["n2"])

    for name in ("n1", "n2"):
        assert coded(book)[name].tolist() == survey[name].replace({1: 0, 5: 10}).tolist()
    assert [entry.label for entry in book.project.inputs.entries] == ["first", None]


@pytest.mark.parametrize(
    ("column", "answers", "changes", "code"),
    [
        ("n1", {}, {"reverse": True}, "workbook-reverse"),
        ("n1", {}, {"limits": "5~1"}, "workbook-limits"),
        ("n1", {}, {"limits": "1~4"}, "app-outside-limits"),
        ("agree", {"一般": {"score": "9"}}, {"limits": "1~6"}, "app-outside-limits"),
        ("n1", {}, {"name": "n2"}, "codebook-name-taken"),
        ("n1", {"1": {"score": "low"}}, {}, "workbook-score"),
        ("n1", {"": {"score": "6"}}, {}, "app-no-answer"),
        ("w1", {"冷": {"score": "1"}}, {}, "workbook-unscored"),
        ("who", {}, {"bands": "3"}, "app-needs-scores"),
        ("job", in_order(["教师", "护士", "医生"]), {}, "app-unlisted"),
    ],
)
def test_a_bad_edit_is_refused_in_its_row_and_kept(book, column, answers, changes, code):
    typed = typed_in(book, column, answers, **changes)

    screen = press(book, "go", "prepare", entry=typed)

    assert [(one.field, one.finding.code) for one in book.refusals] == [("variables", code)]
    assert screen.index('class="editor"') < screen.index('class="refusal"')
    assert not re.search("养蜂人|守塔人|张某", screen)
    project = book.project
    assert (project.step, project.view["entry"], project.inputs.entries) == ("data", typed, ())


def test_scores_do_not_go_to_a_variable_with_further_answers(book, survey):
    press(book, "upload", as_upload(survey.assign(n1=survey["n1"].clip(upper=4))))

    screen = edit(book, "n1", {"4": {"score": "5"}}, alike=["n2"])

    assert book.refusals[0].finding.code == "app-other-answers"
    assert say("app-type-near", "zh") in screen


def test_the_study_file_repeats_an_analysis_of_edited_variables(book, survey, latentia):
    edit(book, "w1", in_order(WORDS), kind="ordered", alike=WORDED[1:], name="cold")
    edit(book, "agree", {"一般": {"missing": True}}, limits="", label="态度")
    edit(book, "job", {"护士": {"label": "医生"}}, others=True)
    indicators = ["cold", *WORDED[1:], "agree"]
    press(book, "analysis", "classes")
    press(book, "run", **QUICK | {"k": "2", "folds": ""}, indicators=indicators, outcomes=["job"])
    results = book.project.conclusion.results

    survey.to_csv("pupils.csv", index=False)
    press(book, "go", "report")
    Path("study.toml").write_bytes(book.project.files["study.toml"])

    assert latentia("run study.toml --json").json["models"] == results["models"]


def test_words_that_are_not_listed_can_be_scored_or_left_out(book):
    edit(book, "job", in_order(["教师", "护士", "医生", "守塔人"]), others=True)

    assert book.refusals == []
    assert coded(book)["job"][:2].fillna(0).tolist() == [0, 4]


def test_a_code_of_the_whole_file_is_not_taken_back_in_silence(book):
    press(book, "go", "data", missing="n1=5")

    edit(book, "n1", {"5": {"missing": False}})

    assert book.refusals[0].finding.code == "app-still-missing"


def test_a_new_name_is_carried_through_every_analysis_and_back(book):
    scale = {"name": "s", "items": NUMBERED, "reverse": ["n1"], "limits": ["1", "5"]}
    rule = {"column": "n1", "sign": "<", "value": "1", "last": ""}
    press(book, "analysis", "factors", indicators=NUMBERED, scales=[scale], exclude=[rule])
    press(book, "go", "data", reverse=["n1"], missing="age=99; n1=9", weights="n1")

    def forms():
        return [book.project.inputs.form, *(run.setup.form for run in book.project.runs.values())]

    before = forms()
    edit(book, "n1", name="first")
    edit(book, "n1", name="calm")
    assert str(forms()) == str(before).replace("n1", "calm")

    edit(book, "n2", name="s")
    assert book.refusals[0].finding.code == "app-name-of-scale"
    press(book, "undo", "n1")
    assert (forms(), book.project.inputs.entries) == (before, [])


@pytest.mark.parametrize("analysis", ["profiles", "classes"])
def test_the_names_of_classes_outlast_the_renaming_of_all_indicators(book, analysis):
    press(book, "analysis", analysis)
    press(book, "run", k="2", starts="3", blrt="0", fit_draws="0", indicators=NUMBERED)
    press(book, "go", "interpret", naming={"class_names": ["甲", "乙"]})
    for name in NUMBERED:
        edit(book, name, name=name.upper() + "x")
    assert book.project.is_stale

    press(book, "run")

    assert book.project.conclusion.results["class_names"] == ["甲", "乙"]


@pytest.mark.parametrize("seed", range(3))
def test_a_downloaded_workbook_holds_the_edits(book, seed):
    edits = [
        ("w1", in_order(WORDS), {"alike": WORDED[1:]}),
        ("n1", {"1": {"label": "low"}, "2": {"score": "2.5"}}, {}),
        ("n2", {"3": {"missing": True}}, {"kind": "category"}),
        ("n3", {}, {"reverse": True, "limits": "0~6", "name": "calm"}),
        ("agree", {"一般": {"missing": True}}, {"label": "态度"}),
        ("job", {"护士": {"label": "医生"}}, {}),
        ("age", {}, {"bands": "30", "missing": "18~19"}),
    ]
    for column, answers, changes in random.Random(seed).sample(edits, 5):
        edit(book, column, answers, **changes)
    before = coded(book)

    press(book, "draft")
    press(book, "codebook", book.project.fetched)

    assert (book.refusals, book.project.workbook) == ([], None)
    assert coded(book).equals(before)


@pytest.mark.parametrize(
    ("answer", "names"),
    [("add", ["one", "two"]), ("replace", ["one", "n2"]), ("leave", ["n1", "two"])],
)
def test_a_workbook_that_would_undo_an_edit_waits_for_an_answer(book, answer, names):
    press(book, "draft")
    workbook = openpyxl.load_workbook(BytesIO(book.project.fetched.content))
    workbook["变量"]["B6"] = "one"
    workbook.save(edited := BytesIO())
    edit(book, "n2", name="two")

    screen = press(book, "codebook", Upload("book.xlsx", edited.getvalue()))
    assert say("app-book-add", "zh") in screen
    assert list(coded(book))[4:6] == ["n1", "two"]

    press(book, "adopt", answer)
    assert (list(coded(book))[4:6], book.project.workbook) == (names, None)


def test_edits_of_columns_that_a_new_file_lacks_can_be_dropped_alone(book, survey):
    edit(book, "n1", missing="9", alike=["n2"])

    screen = press(book, "upload", as_upload(survey.drop(columns="n1"), "later.csv"))
    assert say("app-book-prune", "zh") in screen
    press(book, "prune")

    assert (book.refusals, book.project.inputs.upload.name) == ([], "later.csv")
    assert book.project.inputs.entries == [Entry(columns=["n2"], missing=[9])]


def test_compare_names_the_ticked_words_that_it_cannot_use_and_then_uses_all_seven(book):
    press(book, "go", "analyse")
    press(book, "analysis", "classes")
    screen = press(book, "analysis", "compare", indicators=WORDED + NUMBERED)
    assert all(f'value="{name}" checked=""' in screen for name in WORDED + NUMBERED)

    press(book, "run", **QUICK, factors="1")
    assert [(one.field, one.finding.values["columns"]) for one in book.refusals] == [
        ("indicators", WORDED)
    ]

    edit(book, "w1", in_order(WORDS), alike=WORDED[1:])
    press(book, "run")
    assert book.project.conclusion.results["indicators"] == WORDED + NUMBERED


def test_lists_and_menus_show_why_a_variable_cannot_be_used(book):
    screen = press(book, "go", "analyse")

    for name, why in {"w1": "words", "who": "text", "nothing": "empty"}.items():
        reason = say(f"app-barred-{why}", "zh")
        assert re.search(
            rf'value="{name}" disabled=""/><span>{name}</span><small[^>]*>{reason}', screen
        )
        assert f'<option value="{name}" disabled="">{name} ({reason})' in screen


def test_words_are_ordered_and_a_bad_edit_is_mended_in_the_browser(open_tab, survey, tmp_path):
    survey.to_csv(path := tmp_path / "survey.csv", index=False)
    tab = open_tab()
    tab.upload(path)
    tab.press("edit", "w1")
    editor = tab.page.locator(".editor")

    for word in reversed(WORDS):
        for _ in range(2):
            editor.locator(".row", has_text=word).locator("[data-shift=up]").click()
    editor.locator("[data-tick=all]").click()
    editor.locator("[data-key=limits]").fill("3 to 1")
    tab.press("go", "prepare")
    assert "'3 to 1'" in editor.locator(".refusal").inner_text()
    tab.reload()
    with tab.answered():
        editor.locator("[data-key=limits]").fill("1 to 3")
        tab.page.keyboard.press("Enter")

    assert tab.text.count("1 = 冷, 2 = 温, 3 = 热") == 4
    tab.press("undo", "w2")
    assert tab.text.count("1 = 冷, 2 = 温, 3 = 热") == 3
