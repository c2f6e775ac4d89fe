import pandas as pd
import pytest

from latentia.data.columns import select_columns
from latentia.data.io.reading import read_table
from latentia.data.source import with_labels
from latentia.messages import DataError

NAMES = ["id", "Q1", "Q2", "Q10", "Q*", "1、焦虑：上周", "1、抑郁（总分）", "2、自尊", "age", "Age"]
FRAME = with_labels(pd.DataFrame(columns=NAMES), {"Q1": "I feel calm", "Q2": "id"})


@pytest.mark.parametrize(
    ("selectors", "expected"),
    [
        (["Q2", "Q1", "Q2"], ["Q2", "Q1"]),
        (["Q*", "id", "Age"], ["Q*", "id", "Age"]),
        (["I feel calm"], ["Q1"]),
        ([" q 10", "1、抑郁(总分)"], ["Q10", "1、抑郁（总分）"]),
        (["q1:Q10"], ["Q1", "Q2", "Q10"]),
        (["1、焦虑：上周：2、自尊"], NAMES[5:8]),
        (["1、*"], NAMES[5:7]),
        (["q1*", "Q[12]"], ["Q1", "Q10", "Q2"]),
        (["*calm"], ["Q1"]),
        (["age，Q1:Q2,", "id"], ["age", "Q1", "Q2", "id"]),
    ],
)
def test_selectors(selectors, expected):
    assert select_columns(FRAME, selectors) == expected


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        ("Q100", "mean 'Q10'"),
        ("焦虑", "mean '1、焦虑：上周'"),
        ("I feel clam", "mean 'Q1'"),
        ("Q1:Q22", "no column 'Q22'"),
        ("Q10:Q1", "Swap"),
        ("AGE", "'age', 'Age'"),
        ("zzz*", "No column matches"),
    ],
)
def test_refusals(selector, message):
    with pytest.raises(DataError, match=message) as caught:
        select_columns(FRAME, [selector])
    assert caught.value.message("zh")


def test_a_shared_header_is_refused_but_each_column_can_be_named(tmp_path):
    (tmp_path / "data.csv").write_text("a,b,a\n1,2,3\n")
    frame = read_table(tmp_path / "data.csv")
    assert frame[select_columns(frame, ["b", "a (2)"])].to_numpy().tolist() == [[2, 3]]
    for table in (frame, pd.DataFrame(columns=["a", "b", "a"])):
        with pytest.raises(DataError, match="'a'"):
            select_columns(table, ["a"])
