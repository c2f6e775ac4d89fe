"""Files with labels and types of their own: SPSS, Stata and SAS."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from latentia.data.io.cells import are_impossible, as_text
from latentia.data.io.spss_weight import weight_place
from latentia.data.limits import check_shape, rows_allowed
from latentia.data.source import Source
from latentia.messages import FileError, Finding

READERS: dict[str, Callable[..., tuple[Any, Any]]] = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}
# The display formats of dates, the day from which they count, and their unit in seconds.
CALENDARS = {
    "spss": [("[AEJS]?DATE|YMDHMS", "1582-10-14", 1)],
    "stata": [("%t[cC]", "1960-01-01", 0.001), ("%t?d", "1960-01-01", 86400)],
    "sas": [
        ("DATETIME|DATEAMPM|[BE]8601D[NTXZ]", "1960-01-01", 1),
        ("DATE|WEEKDATE|MMDDYY|DDMMYY|YYMMDD|[BE]8601DA", "1960-01-01", 86400),
    ],
}


def read_labelled(path: Path, source: Source, encoding: str | None) -> tuple[pd.DataFrame, Source]:
    """Read an SPSS, Stata or SAS file."""

    def read(**options: Any) -> tuple[Any, Any]:
        # An open file, because the library's own opening depends on the system's code page.
        with path.open("rb") as file:
            try:
                return READERS[path.suffix.lower()](file, encoding=encoding, **options)
            except (UnicodeError, pyreadstat.ReadstatError) as error:
                if isinstance(error, UnicodeError) or "encoding" in str(error):
                    raise FileError("read-label-encoding", file=path.name) from error
                raise

    # SPSS's missing codes stay in their cells, and are listed. Stata's and SAS's become gaps.
    kept: dict[str, Any] = {"user_missing": True} if source.format == "spss" else {}
    _, header = read(metadataonly=True, **kept)
    check_shape(header.number_rows or 0, header.number_columns)
    # Some files do not state their length, so read just enough to see that they are too long.
    kept["row_limit"], findings = rows_allowed(header.number_columns) + 1, []
    try:
        frame, meta = read(**kept)
    except (OverflowError, ValueError):  # Python's calendar ends with the year 9999
        frame, meta = read(disable_datetime_conversion=True, **kept)
        findings = _spell_impossible_dates(frame, meta, CALENDARS[str(source.format)])
        mistyped = [finding.values["column"] for finding in findings]
        if others := [name for name in frame if name not in mistyped]:
            frame[others] = read(usecols=others, **kept)[0]
    check_shape(*frame.shape)
    return frame, replace(
        source,
        encoding=encoding or meta.file_encoding,
        labels={name: label for name, label in meta.column_names_to_labels.items() if label},
        value_labels=meta.variable_value_labels,
        file_missing={
            name: [_code(**span) for span in spans] for name, spans in header.missing_ranges.items()
        },
        strings=[name for name, kind in meta.readstat_variable_types.items() if kind == "string"],
        weight=_weight(path, header) if source.format == "spss" else None,
        findings=tuple(findings),
    )


def _weight(path: Path, header: Any) -> str | None:
    with path.open("rb") as file:
        place = weight_place(file)
    numeric = [name for name, kind in header.readstat_variable_types.items() if kind != "string"]
    return None if place is None else numeric[place]


def _spell_impossible_dates(
    frame: pd.DataFrame, meta: Any, calendars: list[tuple[str, str, Any]]
) -> list[Finding]:
    """Turn each column of stored dates that has an impossible one into text."""
    findings = []
    for name, shown in meta.original_variable_types.items():
        calendar = next((one for one in calendars if re.match(one[0], shown or "")), None)
        if calendar is None or frame[name].dtype.kind not in "if":
            continue
        seconds = (frame[name].to_numpy(float) * calendar[2]).clip(-1e17, 1e17)
        dates = np.datetime64(calendar[1]) + seconds.astype("timedelta64[s]")
        if (impossible := are_impossible(dates)).any():
            texts = pd.Series(np.datetime_as_string(dates, unit="auto")).mask(np.isnat(dates))
            frame[name], row = texts, int(impossible.argmax())
            evidence = {"column": name, "row": row + 1, "value": texts[row]}
            findings.append(Finding("read-impossible-date", evidence))
    return findings


def _code(lo: float | str, hi: float | str) -> float | str:
    return lo if lo == hi else f"{as_text(lo)}..{as_text(hi)}"
