"""Hand a table back to the user's tools as CSV, xlsx or SPSS."""

import csv
import io
from typing import Any, Literal

import numpy as np
import pandas as pd

from latentia.data.io.cells import as_text, is_number
from latentia.messages import SettingsError

FORMULA_STARTS = tuple("=+-@＝＋－＠")
BLOCK_ROWS = 10_000


def table_bytes(frame: pd.DataFrame, format: Literal["csv", "xlsx", "sav"]) -> bytes:
    """The contents of a data file that holds ``frame``, without its index.

    Text stays text in every format. An SPSS file also gets the labels, the missing values and
    the weight in ``source_of(frame)``.
    """
    match format:  # each library is loaded only for its own files
        case "csv":
            return b"".join(csv_rows(frame))
        case "xlsx":
            from latentia.data.io.xlsx_writing import xlsx_bytes

            return xlsx_bytes(frame)
        case "sav":
            from latentia.data.io.spss_writing import sav_bytes

            return sav_bytes(frame)
    raise SettingsError("write-unknown-format", format=format, formats=["csv", "xlsx", "sav"])


def csv_rows(frame: pd.DataFrame) -> tuple[bytes, bytes]:
    """The beginning of a CSV file, with the header, and the rows that follow it."""
    data = io.BytesIO()
    # Without the byte-order mark, Chinese Excel reads UTF-8 as GBK.
    with io.TextIOWrapper(data, encoding="utf-8-sig", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(_csv_cell(str(name)) for name in frame.columns)
        split = text.tell()
        for start in range(0, len(frame), BLOCK_ROWS):
            columns = frame.iloc[start : start + BLOCK_ROWS].items()
            writer.writerows(zip(*(_csv_column(cells) for _, cells in columns), strict=True))
        text.flush()
        return data.getvalue()[:split], data.getvalue()[split:]


def _csv_column(cells: pd.Series) -> list[str]:
    if cells.dtype == object:  # whose distinct values would confuse True with 1
        return list(map(_csv_cell, cells.where(cells.notna(), "").tolist()))
    codes, distinct = cells.factorize()  # answers repeat; a gap has the code -1
    return np.array([*map(_csv_cell, distinct.tolist()), ""], dtype=object)[codes].tolist()


def _csv_cell(cell: Any) -> str:
    if not isinstance(cell, str):
        return as_text(cell)
    # CSV has no types, and quotation marks do not stop a formula; a leading apostrophe does.
    if cell.lstrip().startswith(FORMULA_STARTS) and not _is_signed_number(cell):
        return f"'{cell}"
    return cell


def _is_signed_number(text: str) -> bool:
    return is_number(text) or (text[0] in "+-" and text[1:].isdecimal())
