import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from latentia.data.arrays import columns_of, frequency_weights, numbers
from latentia.messages import DataError

CELLS = {"count": [1, None, 3], "yes": [True, False, None], "town": ["a", None, "b"]}


@pytest.mark.parametrize(
    "build", [pd.DataFrame, lambda c: pd.DataFrame(c).convert_dtypes(), pl.DataFrame, pa.table]
)
def test_every_kind_of_frame_gives_the_same_columns(build):
    count, yes, town = columns_of(build(CELLS))

    assert [count.name, yes.name, town.name] == list(CELLS)
    np.testing.assert_array_equal(numbers([count, yes]), [[1, 1], [np.nan, 0], [3, np.nan]])
    assert (town.kind, town.values.tolist()) == ("text", CELLS["town"])


@pytest.mark.parametrize(
    "series", [pd.Series([1, 2], dtype="category"), pl.Series(["a", "b"], dtype=pl.Categorical)]
)
def test_categorical_columns_stay_categories(series):
    assert [column.kind for column in columns_of(series)] == ["category"]


def test_an_arrays_columns_are_numbered_and_typed_one_by_one():
    columns = columns_of(np.array([[1.5, "a", None], [None, "b", None]], dtype=object))

    assert [(c.name, c.kind) for c in columns] == [
        ("x1", "number"),
        ("x2", "text"),
        ("x3", "number"),
    ]


@pytest.mark.parametrize("cell", ["n/a", np.inf, -np.inf])
def test_a_cell_that_is_no_number_is_refused_by_column_and_row(cell):
    with pytest.raises(DataError) as refusal:
        numbers(columns_of(pd.DataFrame({"a": [1, 2, 3], "b": [1.0, None, cell]})))

    assert refusal.value.finding.values == {"column": "b", "row": 3, "value": str(cell)}


def test_a_repeated_name_is_refused():
    with pytest.raises(DataError, match="named 'a'"):
        columns_of(pd.DataFrame([[1, 2, 3]], columns=["a", "b", "a"]))


@pytest.mark.parametrize(
    ("weights", "code"),
    [
        ([1, 2], "weights-shape"),
        ([[1], [2], [3]], "weights-shape"),
        ([1, -1, 1], "bad-weight"),
        ([1, None, 1], "bad-weight"),
        ([1, np.inf, 1], "bad-weight"),
        ([0, 0, 0], "zero-weights"),
    ],
)
def test_bad_weights_are_refused(weights, code):
    with pytest.raises(DataError) as refusal:
        frequency_weights(weights, 3, "w")

    assert refusal.value.finding.code == code
