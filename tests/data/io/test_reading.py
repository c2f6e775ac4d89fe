import sys
from datetime import datetime

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from latentia.data.columns import select_columns
from latentia.data.io.reading import read_table
from latentia.data.source import Source, source_of, with_labels
from latentia.messages import DataError, LatentiaError

from support import SHARED, hard_cases, needs_shared

CLEAN = "id,a,b,sex\n1,1.5,2,f\n2,2.25,,m\n3,3.5,4,f\n4,1.75,5,m\n"
TABLE = pd.DataFrame(
    {"id": [1, 2, 3, 4], "a": [1.5, 2.25, 3.5, 1.75], "b": [2, None, 4, 5], "sex": list("fmfm")}
)
ROWS = [list(TABLE), *TABLE.astype(object).where(TABLE.notna(), None).to_numpy().tolist()]


@pytest.fixture
def read(tmp_path):
    def read_text(text, name="data.csv", saved_as="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(saved_as))
        return read_table(tmp_path / name, **options)

    return read_text


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        with xlsxwriter.Workbook(
            tmp_path / "data.xlsx", {"default_date_format": "yyyy-mm-dd"}
        ) as w:
            for name, rows in sheets.items():
                sheet = w.add_worksheet(name)
                for i, row in enumerate(rows):
                    sheet.write_row(i, 0, row)
        return tmp_path / "data.xlsx"

    return write


def codes(frame):
    findings = source_of(frame).findings
    assert all(finding.message("en") != finding.message("zh") for finding in findings)
    return [finding.code for finding in findings]


def refusal(call, *args, **options):
    with pytest.raises(LatentiaError) as caught:
        call(*args, **options)
    assert caught.value.message("zh") != caught.value.message("en")
    return caught.value.finding


@pytest.mark.parametrize("case", hard_cases("form_"))
def test_every_form_holds_the_same_numbers(case):
    folder, options = SHARED / "hard-cases", case["options"]
    frame = read_table(
        folder / case["file"],
        names=options.get("column_names"),
        missing=options.get("missing_codes", ()),
    )
    if case["expect"]["outcome"] == "refuses":
        with pytest.raises(DataError, match=case["expect"]["message_names"][0]):
            select_columns(frame, case["indicators"])
        return
    expected = pd.read_csv(folder / "form_utf8.csv").iloc[:, 1:5]
    np.testing.assert_array_equal(frame[select_columns(frame, case["indicators"])], expected)
    assert case["file"] in source_of(frame).summary("zh")


@needs_shared
def test_hard_cases_keep_empty_rows_stray_text_and_the_answer_none():
    folder = SHARED / "hard-cases"
    empty = read_table(folder / "lpa_empty_rows.csv").isna().all(axis=1)
    assert (empty[empty].index + 2).tolist() == [11, 12, 54, 82, 126, 207, 209]
    assert "3..5" in read_table(folder / "lpa_stray_text.csv")["support"].tolist()
    answers = read_table(folder / "lca_text.csv")
    assert answers.notna().all(axis=None)
    assert (answers == "None").any(axis=None)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("2.25", "２．２５").replace("1.5", "1.5E+00"),
        CLEAN + ",,,\n,,,\n\n\x1a",
        CLEAN + "Mean,2.25,3.67,\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Survey, wave 1\n\n" + CLEAN,
        "Exported,2024-03-01\nRows,4\n" + CLEAN,
        "who,scores,scores,who\n" + CLEAN,
        CLEAN.replace("sex\n", "sex\n,points,points,\n"),
        CLEAN.replace("sex\n", "sex\n,kg,,\n"),
        *(
            CLEAN.replace(",,", f",{gap},")
            for gap in ["NA", "n/a", "(跳过)", "#NULL!", ".", "*", " "]
        ),
    ],
)
def test_ordinary_variants_give_the_clean_table(read, text):
    pd.testing.assert_frame_equal(read(text), TABLE)


@pytest.mark.parametrize("saved_as", ["utf-8", "gb18030", "utf-16"])
def test_chinese_headers_in_the_usual_encodings(read, saved_as):
    frame = read("编号,焦虑,性别\n" + "1,2.5,女\n2,3.5,男\n" * 20, saved_as=saved_as)
    assert frame.iloc[1].to_dict() == {"编号": 2, "焦虑": 3.5, "性别": "男"}
    assert source_of(frame).encoding == saved_as.upper()


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-16"])
def test_text_that_is_dense_with_accents_is_not_taken_for_chinese(read, saved_as):
    frame = read("id,âge\n" + "1,À\n2,été\n" * 10, saved_as=saved_as)
    assert frame.iloc[1].to_dict() == {"id": 2, "âge": "été"}


@pytest.mark.parametrize("saved_as", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_no_byte_order_mark(read, saved_as):
    assert read("id,age\n" + "1,20\n2,35\n" * 10, saved_as=saved_as)["age"].sum() == 550


def test_points_beside_a_workbooks_decimal_commas_are_remarked_on(workbook):
    path = workbook(data=[["height", "income"], ["171,1", "7.663"], ["165,5", "980"]])

    doubts = {one.code: one.values["column"] for one in source_of(read_table(path)).findings}
    assert doubts["read-point-assumed"] == "income"
    assert read_table(path, decimal=",")["income"].tolist() == [7663, 980]


def test_a_named_encoding_is_used(read):
    assert list(read("焦慮,憂鬱\n1,2\n", saved_as="big5", encoding="big5")) == ["焦慮", "憂鬱"]


@pytest.mark.parametrize(
    ("last", "expected"),
    [("3", 3), ("", np.nan), ("NA", np.nan), ("-99.0", np.nan), ("3..5", "3..5"), ("007", "007")],
)
def test_long_columns_of_fine_measurements_follow_the_same_rules(read, last, expected):
    scores = np.random.default_rng(0).normal(size=1200).tolist()
    frame = read("x,y\n" + "".join(f"{x},1\n" for x in [*scores, last]), missing=[-99])
    rest = list(map(str, scores)) if isinstance(expected, str) else scores
    np.testing.assert_equal(frame["x"].tolist(), [*rest, expected])


def test_identifiers_stay_exactly_as_written(read):
    frame = read("a,b,c,x\n007,110101199003070011,+8613800000000,1\n12,2,3,2\n")
    assert frame.iloc[0].tolist() == ["007", "110101199003070011", "+8613800000000", 1]


def test_words_like_na_are_answers_among_words_and_gaps_among_numbers(read):
    frame = read("w,x,y\nNone,1,NA\nNA,NA,NA\nSome,3..5,NA\n(空),2,NA\nSome,4,NA\n")
    assert frame["w"].fillna("-").tolist() == ["None", "NA", "Some", "-", "Some"]
    assert frame["x"].fillna("-").tolist() == ["1", "-", "3..5", "2", "4"]
    assert frame["y"].isna().all()
    assert codes(frame) == ["read-na-kept"]


def test_declared_codes_match_however_they_are_spelt(read):
    frame = read("a,b\n99.00,x\n-9,99\n拒答,拒答\n2,y\n", missing=["99", -9, "拒答"])
    assert frame.isna().to_numpy().tolist() == [[1, 0], [1, 1], [1, 1], [0, 0]]
    assert frame["a"].dtype == float


def test_respondent_99_keeps_that_number(read):
    frame = read("id,a\n" + "".join(f"{i},{i % 5 or 99}\n" for i in range(1, 121)), missing=[99])
    assert frame["id"].tolist() == list(range(1, 121))
    assert frame["a"].isna().sum() == 24
    assert codes(frame) == ["read-code-in-id"]


@pytest.mark.parametrize(
    ("text", "options", "first", "finding"),
    [
        ("a;b\n1,234;1\n2,5;2\n", {}, 1.234, []),
        ("a;b\n1,234;1\n2;2\n", {"decimal": ","}, 1.234, []),
        ("a;b\n1.234;1,5\n2;2\n", {}, 1234, ["read-thousands"]),
        ("a;b\n1.234;1\n2;2\n", {}, 1.234, ["read-point-assumed"]),
        ('a,b\n"1,234",1\n2,2\n', {}, 1234, ["read-thousands"]),
        ('a,b\n"1,3",1\n2,2\n', {}, "1,3", ["read-other-decimal"]),
        ('a,b\n"1,3",1\n2,2\n', {"decimal": ","}, 1.3, []),
    ],
)
def test_doubtful_numbers_are_a_stated_choice(read, text, options, first, finding):
    frame = read(text, **options)
    assert (frame["a"][0], codes(frame)) == (first, finding)


@pytest.mark.parametrize(
    ("text", "options", "code", "values"),
    [
        ("", {}, "read-empty-file", {}),
        ("a,b\n", {}, "read-no-rows", {}),
        ("a;b\n1,234;1\n2;2\n", {}, "read-ambiguous-number", {"value": "1,234"}),
        (CLEAN + "5,1,5,2,f\n", {}, "read-ragged", {"line": 6, "found": 5, "expected": 4}),
        (CLEAN + "5,2,f\n", {}, "read-ragged", {"line": 6, "found": 3}),
        ("a,b\n1,5,2,5\n2,5,3,5\n", {}, "read-ragged", {"line": 2}),
        (CLEAN.replace("2,f", '2,"f'), {}, "read-open-quote", {"line": 2}),
        (CLEAN + "Mean,2.25,3.67,\n5,1,2,f\n", {}, "read-summary-row", {"row": 6}),
        (CLEAN.partition("\n")[2], {}, "read-no-header", {"row": 1}),
        ("yes,no\nno,no\nyes,yes\nno,yes\n", {}, "read-no-header", {"row": 1}),
        ("1,2\n3,4\n", {"names": ["a"]}, "read-names-count", {"names": 1, "columns": 2}),
        (CLEAN, {"names": list("wxyz")}, "read-names-with-header", {"row": 1}),
        (CLEAN, {"sheet": "one"}, "read-option-unused", {"option": "sheet"}),
        (CLEAN, {"decimal": ";"}, "read-unknown-decimal", {}),
        (CLEAN, {"encoding": "chinese-ish"}, "read-unknown-encoding", {}),
        ("焦虑\n1\n", {"encoding": "ascii"}, "read-wrong-encoding", {}),
        (CLEAN, {"name": "data.docx"}, "read-unknown-format", {}),
        *(
            (CLEAN, {"name": f"data.{extension}"}, "read-damaged", {})
            for extension in ["xlsx", "xls", "sav", "dta", "sas7bdat", "xpt", "parquet"]
        ),
    ],
)
def test_refusals_name_their_cause(read, text, options, code, values):
    finding = refusal(read, text, **options)
    assert finding.code == code
    assert values.items() <= finding.values.items()


def test_a_file_that_is_not_there(tmp_path):
    assert refusal(read_table, tmp_path / "none.csv").code == "read-not-found"


@pytest.mark.parametrize(
    ("text", "headers"),
    [
        (",a,b\n0,1.5,2\n1,2.5,3\n", ["column1", "a", "b"]),
        (",a,b\nx,yes,no\ny,no,yes\n", ["column1", "a", "b"]),
        ("id,1,2,3\n1,4,4,5\n2,3,2,1\n", ["id", "1", "2", "3"]),
        ("a,a,a (1)\n1,2,3\n4,5,6\n", ["a (2)", "a (3)", "a (1)"]),
        ("Wave,2\n\na,b\n1,2\n3,4\n", ["a", "b"]),
        ("total score\n1\n2\n", ["total score"]),
    ],
)
def test_unusual_headers(read, text, headers):
    frame = read(text)
    assert (list(frame), len(frame)) == (headers, 2)


def test_mplus_data_with_spaces_and_stars(read):
    frame = read("  1   2.500\n  2       *\n 3 \t-.5\n", name="data.dat", names=["id", "y"])
    np.testing.assert_array_equal(frame, [[1, 2.5], [2, np.nan], [3, -0.5]])


def test_qualtrics_question_texts_become_labels(read, workbook):
    text = 'Q1,Q2\n"How\nare you?",Why\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n1,x\n'
    rows = [["ResponseId", "Q1"], ["Response ID", "How are you?"], ["R_1", 1]]
    for frame in (read(text), read_table(workbook(data=rows))):
        assert frame["Q1"].tolist() == [1]
        assert source_of(frame).labels["Q1"] == "How are you?"


def test_wenjuanxing_codes_are_gaps_but_a_negative_scale_is_not(read):
    frame = read("序号,提交答卷时间,a,b\n1,2024/3/1,-3,-3\n2,2024/3/1,-2,-1\n3,2024/3/1,4,2\n")
    np.testing.assert_array_equal(frame[["a", "b"]], [[np.nan, -3], [np.nan, -1], [4, 2]])
    assert codes(frame) == ["read-wenjuanxing-codes"]


def test_workbook_with_a_title_an_offset_and_notes(workbook):
    rows = [[], [None, "Survey"], *([None, *row] for row in ROWS)]
    frame = read_table(workbook(notes=[["read me"]], data=rows, unused=[]))
    pd.testing.assert_frame_equal(frame, TABLE)
    assert (source_of(frame).sheet, source_of(frame).header_row) == ("data", 3)
    assert codes(frame) == ["read-sheet-chosen", "read-title-skipped"]


def test_two_sheets_of_data_need_a_choice(workbook):
    path = workbook(first=ROWS, second=ROWS[:3])
    assert refusal(read_table, path).values == {"sheets": ["first", "second"]}
    assert refusal(read_table, path, sheet="third").code == "read-unknown-sheet"
    assert [len(read_table(path, sheet=sheet)) for sheet in ("Second", 2, "1")] == [2, 2, 4]


def test_workbook_cells_keep_their_kind(workbook):
    day = datetime(2024, 3, 1)
    rows = [["id", "day", "done", "x"], ["007", day, True, "1.5"], [12, None, 1, 2]]
    frame = read_table(workbook(data=rows))
    assert frame.iloc[0].tolist() == ["007", day, "TRUE", 1.5]
    assert frame.iloc[1].fillna("-").tolist() == ["12", "-", "1", 2]


def test_spss_labels_and_missing_values(tmp_path):
    path = tmp_path / "问卷.SAV"
    pyreadstat.write_sav(
        pd.DataFrame({"q": [1, 5, 98, 7], "id": ["007", "", "9", "10"]}),
        path,
        column_labels={"q": "焦虑"},
        variable_value_labels={"q": {1: "从不"}},
        missing_ranges={"q": [{"lo": 90, "hi": 99}]},
    )
    frame = read_table(path, missing=[7])
    np.testing.assert_array_equal(frame["q"], [1, 5, np.nan, np.nan])
    assert frame["id"].fillna("-").tolist() == ["007", "-", "9", "10"]
    source = source_of(frame)
    assert (source.file, source.labels) == ("问卷.SAV", {"q": "焦虑"})
    assert (source.value_labels, source.file_missing) == ({"q": {1: "从不"}}, {"q": ["90..99"]})


def test_stata_extended_missing_values_are_gaps(tmp_path):
    table, path = pd.DataFrame({"q": [1.0, "a", 2.0]}), tmp_path / "data.dta"
    pyreadstat.write_dta(table, path, missing_user_values={"q": ["a"]})
    np.testing.assert_array_equal(read_table(path)["q"], [1, np.nan, 2])


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(TABLE, tmp_path / "data.xpt")
    pd.testing.assert_frame_equal(read_table(tmp_path / "data.xpt"), TABLE)


def test_parquet_keeps_long_integers(tmp_path):
    pytest.importorskip("pyarrow")
    long = pd.array([2**60 + 1, None, 3, 4], dtype="Int64")
    TABLE.assign(long=long, done=[True, False] * 2).to_parquet(tmp_path / "data.parquet")
    frame = read_table(tmp_path / "data.parquet")
    pd.testing.assert_frame_equal(frame[list(TABLE)], TABLE)
    assert (frame["long"][0], frame["done"].tolist()) == (str(2**60 + 1), [1, 0, 1, 0])


def test_parquet_without_pyarrow(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert refusal(read, "x", name="data.parquet").code == "read-needs-pyarrow"


def test_the_source_travels_with_the_frame(read, tmp_path):
    pytest.importorskip("pyarrow")
    frame = with_labels(read("Title\n" + CLEAN, missing=[99]), {"a": "A"}, {"b": {2: "two"}})
    frame[["a", "b"]].dropna().to_parquet(tmp_path / "part.parquet")
    source = source_of(pd.read_parquet(tmp_path / "part.parquet"))
    assert source == source_of(frame)
    assert source.value_labels == {"b": {2: "two"}}
    assert source.summary("en") == (
        "Read data.csv: text file, encoding UTF-8, separated by commas, decimal mark '.', "
        "header in row 2, missing-value codes '99'."
    )
    assert source_of(TABLE) == Source()


def test_accents_among_chinese_stay_utf8(read):
    places = ["Naë Täsé-Suçdösü", "南校", "东校"] * 10
    frame = read("id,school\n" + "".join(f"{i},{place}\n" for i, place in enumerate(places)))
    assert frame["school"].tolist() == places


def test_parquet_with_a_mistyped_year(tmp_path):
    pa, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    days = pa.array(np.array(["2024-03-01", "20244-03-01"], "datetime64[D]"))
    parquet.write_table(pa.table({"day": days, "q": [1, 2]}), tmp_path / "data.parquet")
    assert read_table(tmp_path / "data.parquet")["day"].tolist() == ["2024-03-01", "20244-03-01"]
