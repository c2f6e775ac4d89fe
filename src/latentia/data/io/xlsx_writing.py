"""A table as an Excel workbook."""

import io
from collections.abc import Iterator
from datetime import date
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from latentia.data.io.cells import fits_a_float
from latentia.data.io.held import temporary_folder
from latentia.messages import FileError

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
BLOCK_ROWS = 10_000


def xlsx_bytes(frame: pd.DataFrame) -> bytes:
    try:
        return _xlsx(frame)
    except (OSError, FileCreateError) as error:
        raise FileError("write-table-failed", format="xlsx", reason=str(error)) from error


def _xlsx(frame: pd.DataFrame) -> bytes:
    if len(frame) >= EXCEL_ROWS or frame.shape[1] > EXCEL_COLUMNS:
        raise FileError("write-too-large", rows=len(frame), columns=frame.shape[1])
    data = io.BytesIO()
    options = {"constant_memory": True, "remove_timezone": True}
    with temporary_folder() as folder, Workbook(data, options | {"tmpdir": folder}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, max(frame.shape[1] - 1, 0), 18)
        # With the text format, 007 survives even when the user edits the cell.
        text = workbook.add_format({"num_format": "@"})
        moment = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for i, row in enumerate(_rows(frame)):
            for j, cell in enumerate(row):
                if isinstance(cell, date):
                    sheet.write_datetime(i, j, cell, moment)
                elif fits_a_float(cell):
                    sheet.write_number(i, j, float(cell))
                elif cell is not None:
                    if len(str(cell)) > EXCEL_CHARACTERS:
                        raise FileError("write-text-too-long", column=str(frame.columns[j]))
                    write_text(sheet, i, j, str(cell), text)
    return data.getvalue()


def write_text(sheet: Worksheet, row: int, column: int, text: str, style: Any) -> None:
    # XlsxWriter would copy a text in <r> tags into the file as XML; in pieces it is escaped.
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)


def _rows(frame: pd.DataFrame) -> Iterator[list[Any]]:
    """The header and then each row as Python values, with None for gaps."""
    yield [str(name) for name in frame.columns]
    for start in range(0, len(frame), BLOCK_ROWS):
        block = frame.iloc[start : start + BLOCK_ROWS].astype(object)
        yield from block.where(block.notna(), None).to_numpy().tolist()
