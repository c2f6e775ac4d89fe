"""Frames of any library become named columns, and columns become numbers."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from latentia.messages import DataError

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Booleans = NDArray[np.bool_]


class Column(NamedTuple):
    """One variable. Numbers are floats with NaN for gaps; other kinds are objects with None."""

    name: str
    values: NDArray[Any]
    kind: Literal["number", "text", "category"]
    order: tuple[Any, ...] = ()  # of its categories, if they have one
    period: float | None = None  # the length of its cycle, if it comes round as the hour does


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
    return pd.DataFrame({series.name: _values(series) for series in frame.iter_columns()})


def _values(series: nw.Series) -> Any:
    if series.dtype.is_numeric():
        return series.to_numpy()
    is_category = series.dtype == nw.Categorical
    if isinstance(series.dtype, nw.Enum):
        return pd.Categorical(series.to_list(), series.dtype.categories, ordered=True)
    return pd.Categorical(series.to_list()) if is_category else series.to_list()


def columns_of(table: Any, prefix: str = "x") -> list[Column]:
    """Split a frame or a two-dimensional array; an array's columns are named x1, x2 and so on."""
    if is_frame(table):
        frame = as_pandas(table)
    else:
        frame = pd.DataFrame(table, copy=False).rename(columns=lambda i: f"{prefix}{i + 1}")
    require_distinct(frame.columns)
    return [_column(str(name), series.infer_objects()) for name, series in frame.items()]


def require_distinct(names: pd.Index) -> None:
    if names.has_duplicates:
        raise DataError("repeated-column", column=str(names[names.duplicated()][0]))


def numbers(columns: Sequence[Column]) -> NDArray[np.float64]:
    """Stack columns into a matrix, refusing any cell that is not a finite number or a gap."""
    return np.column_stack([_numbers(column) for column in columns])


def has_answer(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which rows are not wholly missing."""
    return ~np.all(np.isnan(values), axis=1)


def _column(name: str, series: pd.Series) -> Column:
    numeric = "integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"
    if pd.api.types.infer_dtype(series) in numeric or series.isna().all():
        filled = series.astype(object).where(series.notna()) if series.dtype == object else series
        return Column(name, filled.to_numpy(dtype=float, na_value=np.nan), "number")
    values = series.to_numpy(dtype=object, copy=True)
    values[series.isna().to_numpy()] = None
    if not isinstance(series.dtype, pd.CategoricalDtype):
        return Column(name, values, "text")
    return Column(
        name, values, "category", (*series.dtype.categories,) if series.dtype.ordered else ()
    )


def _numbers(column: Column) -> NDArray[np.float64]:
    values = column.values
    if column.kind != "number":
        parsed = pd.to_numeric(pd.Series(values, dtype=object), errors="coerce")
        values = parsed.to_numpy(dtype=float, na_value=np.nan)
    bad = ~np.isfinite(values) & ~pd.isna(column.values)
    if bad.any():
        row = int(bad.argmax())
        cell = str(column.values[row])[:40]
        raise DataError("not-a-number", column=column.name, row=row + 1, value=cell)
    return values


def frequency_weights(values: Any, n_rows: int, name: str) -> NDArray[np.float64]:
    """Check one weight for each row. None means that every row counts once."""
    if values is None:
        return np.ones(n_rows)
    try:
        weights = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        weights = numbers([Column(name, np.asarray(values, dtype=object).ravel(), "text")])[:, 0]
    if weights.shape != (n_rows,):
        raise DataError("weights-shape", column=name, shape=str(weights.shape), rows=n_rows)
    bad = ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        raise DataError("bad-weight", column=name, row=int(bad.argmax()) + 1)
    if not weights.any():
        raise DataError("zero-weights", column=name)
    return weights
