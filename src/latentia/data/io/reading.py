"""Read any supported file into a table of typed columns that knows how it was read."""

from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from latentia.data.codebook.missing import Declared, are_missing, as_meant, is_missing, split_codes
from latentia.data.io.cells import (
    CellColumn,
    MissingCodes,
    decimal_mark,
    is_number,
    numeric,
    parse,
    text_column,
)
from latentia.data.io.delimited import read_delimited
from latentia.data.io.layout import TableLayout, find_table
from latentia.data.io.parquet import read_parquet
from latentia.data.io.previews import are_previews
from latentia.data.limits import check_file_size
from latentia.data.source import Source, source_of, with_source
from latentia.messages import DataError, FileError, Finding, LatentiaError, SettingsError

FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat"], "text"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".sav", ".zsav"], "spss"),
    ".dta": "stata",
    **dict.fromkeys([".sas7bdat", ".xpt"], "sas"),
    ".parquet": "parquet",
}
APPLIES_TO = {
    "sheet": {"excel"},
    "names": {"text", "excel"},
    "decimal": {"text", "excel"},
    "encoding": {"text", "spss", "stata", "sas"},
}
WENJUANXING_HEADER = "提交答卷时间"
WENJUANXING_CODES = [-2.0, -3.0]  # left empty, and skipped by the questionnaire's logic


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | int | None = None,
    names: Sequence[str] | None = None,
    missing: Iterable[float | str] = (),
    encoding: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, OpenDocument, SPSS, Stata, SAS, Parquet or Mplus data file.

    Parameters
    ----------
    path
        The file. Its extension says which format it has.
    sheet
        The sheet of a workbook, by name or by position from 1.
    names
        The column names of a file that has no header.
    missing
        Codes that mean "no answer": numbers or text for all columns, or "Q1:Q6=7,9" for some.
    encoding
        The text encoding, such as ``"big5"``, where the detected one is wrong.
    decimal
        The decimal mark, ``"."`` or ``","``, where the file leaves it in doubt.

    Returns
    -------
    pandas.DataFrame
        One row per respondent, in the file's order, with NaN for gaps. A column that holds only
        numbers is numeric. ``source_of`` gives its labels and how the file was read.
    """
    options = {"sheet": sheet, "names": names, "encoding": encoding, "decimal": decimal}
    frame = read_cells(path, missing=missing, **options)
    if (previews := are_previews(frame)).any():
        frame = with_source(frame[~previews].reset_index(drop=True), source_of(frame))
    return without_codes(frame)


def read_cells(
    path: str | PathLike[str], *, missing: Iterable[float | str] = (), **options: Any
) -> pd.DataFrame:
    """`read_table` with every cell as it is. Missing-value codes and previews are only noted."""
    path, codes = Path(path).expanduser(), split_codes(missing)
    options = dict.fromkeys(APPLIES_TO) | options
    with explaining_failures(path):
        kind = format_of(path, **options)
        check_file_size(path.stat().st_size)
        source = Source(file=path.name.encode(errors="replace").decode(), format=kind)
        if kind in ("text", "excel"):
            if kind == "text":
                grid, source = read_delimited(path, source, options["encoding"])
            else:
                from latentia.data.io.workbooks import read_workbook  # loaded only for its files

                grid, source = read_workbook(path, source, options["sheet"])
            words = Declared.of(codes).words
            layout = find_table(grid, options["names"], words)
            frame, source = from_layout(layout, source, options["decimal"], words)
        elif kind == "parquet":
            frame, source = from_typed(read_parquet(path), source)
        else:
            from latentia.data.io.labelled import read_labelled  # loaded only for its files

            frame, source = from_typed(*read_labelled(path, source, options["encoding"]))
        source = replace(_with_wenjuanxing_codes(frame, source), missing=codes)
        if count := int(are_previews(frame, source).sum()):
            finding = Finding("read-previews", {"count": count})
            source = replace(source, findings=(*source.findings, finding))
        return with_source(frame, source)


def without_codes(frame: pd.DataFrame) -> pd.DataFrame:
    """Blank the codes that the file and the user have declared, in a table from `read_cells`."""
    source, frame = source_of(frame), frame.copy(deep=False)
    declared, findings = Declared.of(as_meant(source.missing, frame)), list(source.findings)
    own, mark = declared.by_column(frame), source.decimal or "."
    for name, cells in frame.items():
        codes = [*source.file_missing.get(str(name), ()), *own.get(str(name), ())]
        if not (codes or declared.everywhere) or cells.dtype.kind == "M":
            continue
        if cells.dtype.kind not in "if":
            coded = [
                cell
                for cell in cells.dropna().unique()
                if is_missing(cell, [*codes, *declared.everywhere], mark)
            ]
            if not coded:
                continue
            cells = CellColumn(
                str(name), cells.mask(cells.isin(coded)).to_numpy(object), MissingCodes()
            ).typed(mark)[0]
        if cells.dtype.kind in "if":
            values = cells.to_numpy(float)
            values = np.where(are_missing(values, codes), np.nan, values)
            cells, remarks = numeric(str(name), values, MissingCodes(tuple(declared.everywhere)))
            findings += remarks
        frame[name] = cells
    return with_source(frame, replace(source, findings=tuple(findings)))


@contextmanager
def explaining_failures(path: Path) -> Generator[None]:
    """Turn whatever goes wrong while reading into one message."""
    try:
        yield
    except (LatentiaError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except FileNotFoundError:
        raise FileError("read-not-found", file=str(path)) from None
    except PermissionError:
        raise FileError("read-locked", file=path.name) from None
    except MemoryError:
        raise FileError("read-out-of-memory", file=path.name) from None
    # Each library fails on a damaged file in its own way, and Rust's panics are no Exception.
    except BaseException as error:
        raise FileError("read-damaged", file=path.name, format=path.suffix) from error


def format_of(path: Path, **options: object) -> str:
    """The file's format, once the file and the options are known to suit it."""
    size = path.stat().st_size
    if not path.is_file():
        raise FileError("read-not-found", file=str(path))
    kind = FORMATS.get(path.suffix.lower())
    if kind is None:
        raise FileError("read-unknown-format", file=path.name, extensions=list(FORMATS))
    for option, value in options.items():
        if value is not None and kind not in APPLIES_TO[option]:
            raise SettingsError("read-option-unused", option=option, file=path.name)
    if options["decimal"] not in (None, ".", ","):
        raise SettingsError("read-unknown-decimal", value=str(options["decimal"]))
    if size == 0:
        raise FileError("read-empty-file", file=path.name)
    return kind


def from_layout(
    layout: TableLayout, source: Source, decimal: str | None, words: MissingCodes | None = None
) -> tuple[pd.DataFrame, Source]:
    """Name and type the columns of a text file or a sheet.

    The declared ``words`` stay in their cells, and must not hide the decimal mark.
    """
    codes = MissingCodes(source.missing)
    headers, duplicates = _distinct(layout.headers)
    findings = [*source.findings, *layout.findings]
    findings += [
        Finding("read-duplicate-header", {"column": header, "names": given})
        for header, given in duplicates.items()
    ]
    column_of = text_column if source.format == "text" else CellColumn
    columns = [column_of(name, layout.cells[:, j], codes) for j, name in enumerate(headers)]
    if decimal is None:
        # Qualtrics writes points in every country, and commas between ticked boxes.
        delimiter = None if "ResponseId" in headers else source.delimiter
        judged = columns
        if words and words.declared and delimiter not in (None, ","):
            judged = [column_of(name, layout.cells[:, j], words) for j, name in enumerate(headers)]
        decimal, doubts = decimal_mark(judged, delimiter)
        findings += doubts
    typed = {}
    for column in columns:
        typed[column.name], remarks = column.typed(decimal)
        findings += remarks
    return pd.DataFrame(typed), replace(
        source,
        decimal=decimal if source.format == "text" or decimal == "," else None,
        header_row=layout.header_row,
        labels={name: label for name, label in zip(headers, layout.labels, strict=True) if label},
        duplicates=duplicates,
        uncalculated={
            name: layout.uncalculated[j]
            for name, j in zip(headers, layout.kept, strict=True)
            if j in layout.uncalculated
        },
        findings=tuple(findings),
    )


def _distinct(headers: list[str]) -> tuple[list[str], dict[str, list[str]]]:
    """Number every column of a shared header, so that none of them answers to the bare name."""
    counts, numbers = Counter(headers), Counter()
    names, duplicates = [], {}
    for header in headers:
        name = header
        if counts[header] > 1:
            while name in counts:
                numbers[header] += 1
                name = f"{header} ({numbers[header]})"
            duplicates.setdefault(header, []).append(name)
        names.append(name)
    return names, duplicates


def from_typed(frame: pd.DataFrame, source: Source) -> tuple[pd.DataFrame, Source]:
    """Type the columns of a file that states its own types, by the rules of all files."""
    if frame.empty:
        raise DataError("read-no-rows")
    codes = MissingCodes(source.missing)
    typed, findings = {}, list(source.findings)
    for name, cells in frame.items():
        if cells.dtype.kind == "M":
            typed[name], remarks = cells, []
        elif cells.dtype.kind == "f" or (cells.dtype.kind in "iu" and _are_short(cells)):
            typed[name], remarks = numeric(str(name), cells.to_numpy(np.float64), codes)
        else:
            typed[name], remarks = CellColumn(str(name), cells.to_numpy(object), codes).typed(".")
        findings += remarks
    value_labels = {
        name: _keyed_like(typed[name], labels) for name, labels in source.value_labels.items()
    }
    # A text variable that holds only digits has become numbers, and so must its codes.
    file_missing = {
        name: list(MissingCodes.of(codes).declared) if typed[name].dtype.kind in "if" else codes
        for name, codes in source.file_missing.items()
    }
    return pd.DataFrame(typed), replace(
        source, value_labels=value_labels, file_missing=file_missing, findings=tuple(findings)
    )


def _are_short(integers: pd.Series) -> bool:
    return bool(integers.min() > -1e15 and integers.max() < 1e15)


def _keyed_like(column: pd.Series, labels: dict[float | str, str]) -> dict[float | str, str]:
    """Labels of a numeric column are found by number. Stata's .a to .z are gaps by now."""
    if column.dtype.kind not in "if":
        return labels
    return {parse(key, "."): label for key, label in labels.items() if is_number(key, ".")}


def is_wenjuanxing(frame: pd.DataFrame, source: Source) -> bool:
    return WENJUANXING_HEADER in [*frame.columns, *source.labels.values()]


def _with_wenjuanxing_codes(frame: pd.DataFrame, source: Source) -> Source:
    """Wenjuanxing's download by option number writes its blanks as negative codes."""
    declared = {}
    for name, values in (
        frame.select_dtypes("number").items() if is_wenjuanxing(frame, source) else ()
    ):
        coded = values.isin(WENJUANXING_CODES)
        # A scale that runs from -3 to 3 has other negative answers too.
        if coded.any() and not (values[~coded] < 0).any():
            declared[name] = [*source.file_missing.get(str(name), ()), *WENJUANXING_CODES]
    if not declared:
        return source
    finding = Finding(
        "read-wenjuanxing-codes", {"count": len(declared), "column": next(iter(declared))}
    )
    return replace(
        source, file_missing=source.file_missing | declared, findings=(*source.findings, finding)
    )
