"""The codebook as a workbook: drafted by `inspect`, edited as in Excel, and read by an analysis."""

import json
import shutil
from datetime import date
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import latentia as lt
from latentia.data.codebook.workbook import SHEETS, cells
from latentia.data.codebook.workbook.reading import read_codebook
from latentia.data.io.reading import read_cells
from latentia.data.source import source_of
from latentia.messages import FileError
from latentia.study.settings import Settings
from latentia.study.variables import variables_of

ITEMS = ["q1", "q2", "q3", "q4"]
OFTEN, WARMTH = ["从不", "很少", "有时", "经常", "总是"], ["冰", "凉", "温", "暖", "烫"]
RUN = "--indicators q1:q4 --k 2 --blrt 0 --starts 3 --folds 0 --bands 0 --predictors sex school"


def survey(form="codes", seed=0, name="survey"):
    """Write an export whose items are codes, words, numbered words, odd words or labelled."""
    rng, n = np.random.default_rng(seed), 150
    trait = rng.choice([-0.9, 0.9], (n, 1))
    items = np.clip(np.round(3 + trait + rng.normal(0, 0.9, (n, 4))), 1, 5)
    table = pd.DataFrame(items, columns=ITEMS).assign(
        sex=rng.integers(1, 3, n),
        smokes=rng.integers(1, 3, n),
        school=rng.integers(1, 6, n),
        age=rng.integers(18, 70, n),
        job=[*rng.choice(["教师", "医生", "护士"], n - 2), "其他〖养蜂〗", "守塔人"],
        person=[f"张{i}号" for i in range(n)],
        phone=13800138000 + 7 * rng.permutation(n),
    )
    if form == "labelled":
        labels = {item: dict(enumerate(OFTEN, 1)) | {9: "不知道"} for item in ITEMS}
        table.loc[:3, "q1"] = 9
        pyreadstat.write_sav(table, f"{name}.sav", variable_value_labels=labels)
        return f"{name}.sav"
    numbered = [f"{i}.{word}" for i, word in enumerate(OFTEN, 1)]
    if words := {"words": OFTEN, "odd": WARMTH, "numbered": numbered}.get(form):
        table[ITEMS] = np.array(words)[items.astype(int) - 1]
    table.to_csv(f"{name}.csv", index=False)
    return f"{name}.csv"


class Editor:
    """Types into cells, and saves without the hand of latentia."""

    def __init__(self, path="book.xlsx"):
        self.path, self.book = path, openpyxl.load_workbook(path)
        _, self.variables, self.answers = self.book.worksheets[:3]

    def row(self, column):
        return next(row for row in self.variables if row[0].value == column)

    def set(self, column, **typed):
        row = self.row(column)
        for key, text in typed.items():
            row[SHEETS["variables"].index(key)].value = text
        return self.save()

    def fill(self, column, key, typed):
        number = self.row(column)[4].value
        for row in self.answers:
            if row[0].value == number and row[1].value in typed:
                row[SHEETS["answers"].index(key)].value = typed[row[1].value]
        return self.save()

    def save(self):
        self.book.save(self.path)
        return self


def coded(file, **options):
    settings = Settings(analysis="inspect", **options)
    return variables_of(read_cells(file, **settings.reading), settings).table


def results(latentia, file, *more):
    return latentia("profiles", file, RUN, *more, "--json").json


@pytest.fixture
def editor(latentia):
    assert latentia("inspect", survey(), "--codebook book.xlsx").status == 0
    return Editor()


@pytest.mark.parametrize(
    ("seed", "form"), list(enumerate(["codes", "words", "numbered", "labelled"]))
)
def test_an_unedited_workbook_changes_nothing(latentia, seed, form):
    file = survey(form, seed)
    latentia("inspect", file, "--codebook book.xlsx --lang", ["en", "zh"][seed % 2])
    Editor().save()

    assert read_codebook(Path("book.xlsx")) == []
    assert results(latentia, file, "job --codebook book.xlsx") == results(latentia, file, "job")


def test_sorting_deleting_and_retyping_state_nothing(latentia):
    latentia("inspect", survey("words"), "--codebook book.xlsx --lang zh")
    editor = Editor().set("q1", limits=" １－５ ", kind="Ordered ", reverse="否")
    editor.variables.delete_rows(editor.row("age")[0].row)
    for sheet in editor.variables, editor.answers:
        rows = list(sheet.values)
        sheet.delete_rows(1, len(rows))
        for row in reversed(rows):
            sheet.append(["a note", *(int(c) if str(c).isdecimal() else c for c in row)])
    editor.save()

    assert read_codebook(Path("book.xlsx")) == []


def test_a_battery_is_scored_at_once_also_in_a_later_export(latentia):
    latentia("inspect", survey("odd"), "--codebook book.xlsx")
    editor = Editor().fill("q3", "score", {word: i for i, word in enumerate(WARMTH, 1)})
    editor.set("q2", reverse="是", limits="1-5")

    later = coded(survey("odd", 5, "later"), codebook="book.xlsx")[ITEMS]

    expected = pd.read_csv(survey("codes", 5, "truth"))[ITEMS]
    assert later.to_numpy().tolist() == expected.assign(q2=6 - expected["q2"]).to_numpy().tolist()


def test_a_run_in_chunks_follows_the_workbook(latentia):
    latentia("inspect", survey("odd"), "--codebook book.xlsx")
    editor = Editor().fill("q1", "score", {word: i for i, word in enumerate(WARMTH, 1)})
    editor.set("q2", reverse="yes", limits="1~5")
    command = "profiles survey.csv --indicators q1:q4 --k 1 --codebook book.xlsx --json"

    whole, chunked = (latentia(command, more).json for more in ("--blrt 0", "--chunked --out out"))

    assert chunked["models"][0]["loglik"] == pytest.approx(whole["models"][0]["loglik"])
    Path("book.xlsx").unlink()
    assert latentia("run out/study.toml --chunked --json").json["models"] == chunked["models"]


def test_the_common_edits_reach_the_report_and_its_study_file(latentia, editor):
    editor.fill("sex", "label", {"1": "男", "2": "女"}).set("school", kind="category")
    editor.set("age", bands="30，45", name="band").set("q4", reverse="yes", limits="1~5")
    editor.fill("job", "label", {"护士": "医生"})

    table, raw = coded("survey.csv", codebook="book.xlsx"), pd.read_csv("survey.csv")
    assert table["band"].tolist() == (1 + (raw["age"] >= 30) + (raw["age"] >= 45)).tolist()
    assert table["q4"].tolist() == (6 - raw["q4"]).tolist()
    assert (table["job"][:-2] == "教师").tolist() == (raw["job"][:-2] == "教师").tolist()
    assert table["job"][:-2].nunique() == 2
    assert list(source_of(table).value_labels) == ["sex", "band", "job"]  # and not smokes

    latentia("profiles survey.csv", RUN, "band --codebook book.xlsx --out out")
    assert "2 = 女" in Path("out/report.html").read_text(encoding="utf-8")
    Path("book.xlsx").unlink()
    first = json.loads(Path("out/results.json").read_text(encoding="utf-8"))
    again = latentia("run out/study.toml --json").json
    assert again == first


def test_labels_leave_the_kind_that_the_row_shows(editor):
    editor.fill("school", "label", dict(zip("12345", "甲乙丙丁戊", strict=True)))

    assert [entry.kind for entry in read_codebook(Path("book.xlsx"))] == ["ordered"]


def test_what_inspect_was_told_is_in_the_workbook(latentia):
    table = pd.read_csv(survey("odd"))
    table.loc[:5, "school"], table.loc[:2, "job"] = 99, "跳过"
    table.to_csv("survey.csv", index=False)
    told = {"missing": ["99", "job=跳过"], "answers": ["<".join(WARMTH)]}
    latentia(
        "inspect survey.csv --codebook book.xlsx --missing",
        told["missing"],
        "--answers",
        told["answers"],
    )

    pd.testing.assert_frame_equal(
        coded("survey.csv", codebook="book.xlsx"), coded("survey.csv", **told), check_dtype=False
    )
    assert Editor().row("age")[6].value is None


def test_a_code_that_is_a_real_age_is_not_written_for_age(latentia):
    table = pd.read_csv(survey())
    table.loc[:5, ["school", "age"]] = 40
    table.to_csv("survey.csv", index=False)
    latentia("inspect survey.csv --codebook book.xlsx --missing 40")

    assert {e.column: e.missing for e in read_codebook(Path("book.xlsx"))} == {"school": [40]}


def test_the_study_file_finds_and_overrules_the_workbook(latentia, editor):
    editor.set("q1", label="Workbook", name="first").set("q2", label="Second")
    Path("study").mkdir()
    shutil.move("book.xlsx", "study")
    Path("study/s.toml").write_text(
        'analysis = "factors"\ndata = "../survey.csv"\ncodebook = "book.xlsx"\nk = 1\n'
        'indicators = ["first:q4"]\n[[variables]]\ncolumns = "q1"\nlabel = "Study"\n'
    )

    record = latentia("run study/s.toml --json").out

    assert '"first": "Study"' in record
    assert '"q2": "Second"' in record


def test_nobody_is_in_the_workbook_and_text_stays_text(latentia):
    pd.read_csv(survey()).rename(columns={"sex": "=1+1"}).to_csv("survey.csv", index=False)
    latentia("inspect survey.csv --codebook book.xlsx")

    with ZipFile("book.xlsx") as archive:
        xml = b"".join(map(archive.read, archive.namelist())).decode()
    assert "教师" in xml
    assert not any(text in xml for text in ("养蜂", "守塔人", "张", "13800", "1.38", "<f>"))
    assert {cell.number_format for cell in Editor().row("=1+1") if cell.value} == {"@"}


def test_no_file_of_the_users_is_overwritten(latentia, editor):
    pd.read_csv("survey.csv").to_excel("data.xlsx", index=False)
    shutil.copy("data.xlsx", "other.xlsx")
    editor.set("age", bands="40")
    before = {path: path.read_bytes() for path in Path().glob("*.xlsx")}

    assert "≥ 40" in latentia("inspect data.xlsx --codebook book.xlsx").out
    for name in "data.xlsx", "other.xlsx":
        assert "not a codebook" in latentia("inspect data.xlsx --codebook", name).refusal
    assert ".xlsx" in latentia("inspect data.xlsx --codebook survey.csv").refusal
    assert {path: path.read_bytes() for path in before} == before


def test_a_run_does_not_overwrite_its_workbook(latentia):
    latentia("inspect", survey(), "--codebook out/tables.xlsx")
    options = {"indicators": ITEMS, "k": 1, "codebook": Path("out/tables.xlsx"), "out": "out"}

    refusal = latentia("profiles survey.csv", RUN, "--codebook out/tables.xlsx --out out").refusal
    assert "which this analysis reads" in refusal
    with pytest.raises(FileError, match="which this analysis reads"):
        lt.analyze(pd.read_csv("survey.csv"), "factors", **options)


def test_predict_takes_no_workbook(latentia):
    assert "--codebook" in latentia("predict model.json new.csv --codebook book.xlsx").refusal


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"kind": "nominal"}, "not a kind"),
        ({"limits": "5-1"}, "lowest and then"),
        ({"limits": date(2020, 1, 5)}, "into a date"),
        ({"reverse": "maybe"}, "Choose yes"),
        ({"reverse": "yes"}, "To reverse"),
        ({"bands": "45; 30"}, "new band"),
        ({"name": "age"}, "another column"),
        ({"list": "77"}, "no list"),
        ({"column": "q1"}, "earlier row"),
        ({"column": "q22"}, "'q22'"),
    ],
)
def test_a_mistake_is_given_its_sheet_and_row(latentia, editor, typed, said):
    row = editor.row("q2")
    for key, text in typed.items():
        row[SHEETS["variables"].index(key)].value = text
    editor.save()

    refusal = latentia("profiles survey.csv", RUN, "--codebook book.xlsx").refusal

    assert "row 3 of the sheet 'Variables'" in refusal
    assert said in refusal


def test_a_half_scored_list_and_a_lost_heading_are_refused(latentia):
    latentia("inspect", survey("odd"), "--codebook book.xlsx --lang zh")
    editor = Editor().fill("q1", "score", {"冰": 1})
    assert (
        "“选项”工作表第 3 行"
        in latentia("inspect survey.csv --codebook book.xlsx --lang zh").refusal
    )

    editor.answers["C1"] = "points"
    editor.save()
    assert "heading" in latentia("inspect survey.csv --codebook book.xlsx").refusal
    assert "cannot be opened" in latentia("profiles survey.csv", RUN, "--codebook no.xlsx").refusal


def test_codes_are_read_however_they_are_typed():
    typed = "７，９ 99；-9~-7、Don't know; No, never"

    assert cells.codes(typed, ["No, never"]) == [7, 9, 99, "-9..-7", "Don't know", "No, never"]
    assert cells.limits("-3-3") == cells.limits("－3 到 3") == cells.limits("-3, 3") == (-3, 3)
