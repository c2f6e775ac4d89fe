"""A table as an SPSS file."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from latentia.data.io.cells import as_text, fits_a_float, is_number
from latentia.data.io.held import temporary_folder
from latentia.data.io.spss_weight import set_weight
from latentia.data.source import source_of
from latentia.messages import FileError

SPSS_NAME_BYTES, SPSS_LABEL_BYTES, SPSS_VALUE_LABEL_BYTES, SPSS_TEXT_BYTES = 64, 255, 120, 32_767
SPSS_RESERVED = frozenset(
    ["all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"]
)


def sav_bytes(frame: pd.DataFrame) -> bytes:
    try:
        return _sav(frame)
    except (OSError, pyreadstat.ReadstatError) as error:
        raise FileError("write-table-failed", format="sav", reason=str(error)) from error


def _sav(frame: pd.DataFrame) -> bytes:
    source = source_of(frame)
    headers = [str(name) for name in frame.columns]
    columns, labels, value_labels, formats, missing = {}, {}, {}, {}, {}
    for j, (header, name) in enumerate(zip(headers, _spss_names(headers), strict=True)):
        cells = frame.iloc[:, j].reset_index(drop=True)
        if header in source.strings:  # SPSS merges two files only by a key of the same type
            cells = cells.astype(object).map(as_text, na_action="ignore")
        columns[name] = column = _spss_column(header, cells)
        label = source.labels.get(header, "")
        labels[name] = _cut(
            label if name == header else f"{header} {label}".strip(), SPSS_LABEL_BYTES
        )
        is_numeric = column.dtype.kind == "f"
        if coded := {
            float(value) if is_numeric else as_text(value): _cut(text, SPSS_VALUE_LABEL_BYTES)
            for value, text in source.value_labels.get(header, {}).items()
            if is_number(value, ".") or not is_numeric
        }:
            value_labels[name] = coded
        if declared := _spss_missing(source.file_missing.get(header, []), column):
            missing[name] = declared
        if is_numeric:
            formats[name] = _spss_format(column.dropna().to_numpy())
    with temporary_folder() as folder:
        path = Path(folder, "table.sav")
        pyreadstat.write_sav(
            pd.DataFrame(columns),
            path,
            column_labels=labels,
            variable_value_labels=value_labels,
            variable_format=formats,
            missing_ranges=missing,
            row_compress=True,
        )
        stored = zip(headers, columns.values(), strict=True)
        numeric = [header for header, column in stored if column.dtype.kind in "fM"]
        if source.weight in numeric:
            with path.open("r+b") as file:
                set_weight(file, numeric.index(source.weight))
        return path.read_bytes()


def _spss_missing(codes: list[float | str], column: pd.Series) -> list[Any]:
    """SPSS has room for three codes, or for a range and one code. The file's own come first."""
    if column.dtype.kind != "f":
        return [as_text(code) for code in codes if column.dtype.kind != "M"][:3]
    ends = [str(code).split("..") for code in dict.fromkeys(codes)]
    values = [float(end[0]) for end in ends if len(end) == 1 and is_number(end[0], ".")]
    spans = [{"lo": float(end[0]), "hi": float(end[1])} for end in ends if len(end) == 2]
    return [*spans[:1], *values[: 1 if spans else 3]]


def _spss_column(header: str, column: pd.Series) -> pd.Series:
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None)
    answers = column.dropna().unique().tolist() if column.dtype.kind not in "fb" else []
    if all(map(fits_a_float, answers)):
        return pd.Series(column.to_numpy(dtype=float, na_value=np.nan))
    if any(len(str(answer).encode()) > SPSS_TEXT_BYTES for answer in answers):
        raise FileError("write-text-too-long", column=header)
    return column.astype(object).map(str, na_action="ignore").fillna("")


def _spss_format(values: np.ndarray) -> str:
    """Wide enough for the largest value, and without decimals for codes and identifiers."""
    digits = len(f"{np.abs(values).max(initial=0):.0f}")
    decimals = 0 if (values == np.round(values)).all() else 3
    return f"F{min(max(8, digits + decimals + 2), 40)}.{decimals}"


def _spss_names(headers: list[str]) -> list[str]:
    """Names that SPSS accepts, distinct in any letter case. A legal header keeps its name."""
    legal = [_spss_name(header) for header in headers]
    names, taken = {}, set()
    for j in sorted(range(len(headers)), key=lambda j: legal[j] != headers[j]):
        name, number = legal[j], 1
        while name.casefold() in taken:
            number += 1
            name = f"{_cut(legal[j], SPSS_NAME_BYTES - 6)}_{number}"
        names[j] = name
        taken.add(name.casefold())
    return [names[j] for j in range(len(headers))]


def _spss_name(header: str) -> str:
    kept = "".join(c if c.isalpha() or c in "0123456789._" else " " for c in header)
    name = re.sub(" +", "_", kept.strip())
    if not name[:1].isalpha() or name.casefold() in SPSS_RESERVED:
        name = f"v{name}"
    return _cut(name, SPSS_NAME_BYTES).rstrip("._")


def _cut(text: str, size: int) -> str:
    """At most ``size`` bytes of UTF-8, never half a character."""
    return text.encode()[:size].decode(errors="ignore")
