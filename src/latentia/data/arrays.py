"""Frames of any library become named columns, and columns become numbers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from latentia.messages import DataError


class Column(NamedTuple):
    """One variable: floats with NaN, or, if it is ``categorical``, objects with None."""

    name: str
    values: NDArray[Any]
    categorical: bool


def is_frame(table: Any) -> bool:
    """Whether ``table`` has columns with names and types of their own."""
    return isinstance(table, pd.DataFrame | pd.Series) or (
        nw.dependencies.is_into_dataframe(table) or nw.dependencies.is_into_series(table)
    )


def as_pandas(table: Any) -> pd.DataFrame:
    """Take a pandas, polars or Arrow table, or a single column of one."""
    if isinstance(table, pd.DataFrame | pd.Series):
        return table if isinstance(table, pd.DataFrame) else table.to_frame()
    native = nw.from_native(table, eager_only=True, allow_series=True)
    frame = native.to_frame() if isinstance(native, nw.Series) else native
    # Column by column, since the libraries' own conversions need pyarrow.
    return pd.DataFrame(
        {
            s.name: s.to_numpy() if s.dtype.is_numeric() else s.to_list()
            for s in frame.iter_columns()
        }
    )


def columns_of(table: Any, prefix: str = "x") -> list[Column]:
    """Split a frame or a two-dimensional array; an array's columns are named x1, x2 and so on."""
    if is_frame(table):
        frame = as_pandas(table)
    else:
        frame = pd.DataFrame(table).rename(columns=lambda i: f"{prefix}{i + 1}")
    if frame.columns.has_duplicates:
        raise DataError("repeated-column", column=str(frame.columns[frame.columns.duplicated()][0]))
    return [_column(str(name), series.infer_objects()) for name, series in frame.items()]


def numbers(columns: Sequence[Column]) -> NDArray[np.float64]:
    """Stack columns into a matrix, refusing any cell that is not a finite number or a gap."""
    return np.column_stack([_numbers(column) for column in columns])


def _column(name: str, series: pd.Series) -> Column:
    if pd.api.types.is_numeric_dtype(series) or series.isna().all():
        filled = series.astype(object).where(series.notna()) if series.dtype == object else series
        return Column(name, filled.to_numpy(dtype=float, na_value=np.nan), categorical=False)
    return Column(name, np.where(series.isna(), None, series.astype(object)), categorical=True)


def _numbers(column: Column) -> NDArray[np.float64]:
    values = column.values
    if column.categorical:
        parsed = pd.to_numeric(pd.Series(values, dtype=object), errors="coerce")
        values = parsed.to_numpy(dtype=float, na_value=np.nan)
    bad = ~np.isfinite(values) & ~pd.isna(column.values)
    if bad.any():
        row = int(bad.argmax())
        cell = str(column.values[row])[:40]
        raise DataError("not-a-number", column=column.name, row=row + 1, value=cell)
    return values
