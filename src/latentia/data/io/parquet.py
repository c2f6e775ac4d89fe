"""Parquet files and Arrow tables."""

from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from latentia.data.io.cells import are_impossible
from latentia.data.limits import check_shape, check_unpacked_size
from latentia.messages import FileError

PANDAS_INDEX = "__index_level_0__"


def read_parquet(path: Path) -> pd.DataFrame:
    """Read a Parquet file, if pyarrow is installed."""
    parquet = pyarrow_parquet()
    with path.open("rb") as file:
        meta = parquet.read_metadata(file)
        check_shape(meta.num_rows, meta.num_columns)
        groups = map(meta.row_group, range(meta.num_row_groups))
        check_unpacked_size(sum(group.total_byte_size for group in groups))
        schema = meta.schema.to_arrow_schema()
        _require_flat(schema)
        # As dictionaries, a text that a million rows repeat is held once.
        table = parquet.ParquetFile(file, read_dictionary=schema.names).read(use_threads=False)
    return from_arrow(table)


def pyarrow_parquet() -> Any:
    """The module, which is optional."""
    try:
        from pyarrow import parquet
    except ImportError:
        raise FileError("read-needs-pyarrow") from None
    return parquet


def from_arrow(table: Any) -> pd.DataFrame:
    """The cells of an Arrow table or batch, for `from_typed`."""
    from pyarrow import types

    _require_flat(table.schema)
    for place, field in enumerate(table.schema):
        if types.is_date(field.type) and are_impossible(np.asarray(table[place])).any():
            table = table.set_column(place, field.name, table[place].cast("string"))
    # Integers with gaps would otherwise pass through floats, and long identifiers be rounded.
    frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True, use_threads=False)
    for field in table.schema:
        if types.is_decimal(field.type) or types.is_boolean(field.type):
            frame[field.name] = frame[field.name].map(_number, na_action="ignore")
    return frame.drop(columns=PANDAS_INDEX, errors="ignore")


def _require_flat(schema: Any) -> None:
    from pyarrow import types

    if nested := [field.name for field in schema if types.is_nested(field.type)]:
        raise FileError("read-nested", columns=nested)


def _number(value: Decimal | bool) -> str:
    """As text, so that the usual rule keeps the digits of a long identifier."""
    return str(int(value)) if isinstance(value, bool) else str(value)
