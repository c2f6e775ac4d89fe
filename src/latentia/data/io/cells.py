"""Cells become typed columns: which are blank, which are numbers, and with which decimal mark."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from latentia.messages import DataError, Finding

EXCEL_ERRORS = ["#NULL!", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"]
BLANKS = frozenset(["", ".", "*", "(空)", "（空）", "(跳过)", "（跳过）", *EXCEL_ERRORS])
# Among numbers these mean "no answer". Among words they may be an answer, or Namibia.
NA_WORDS = frozenset(["NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "<NA>"])

SAMPLE_CELLS = 1000

OTHER_MARK = {".": ",", ",": "."}
_MARK = {".": "[.．]", ",": ","}
_GROUPS = {".": r"[,\xa0\u202f]", ",": r"[.\xa0\u202f]"}
# A number would lose the zeros of 007, the end of an ID card's 18 digits and a telephone's plus.
_NOT_AN_ID = r"(?!0\d++$|-?\d{16,}+$|\+\d{7,}+$)"
_SIGN = "[-+−－]?"
_PLAIN = {
    mark: re.compile(rf"{_NOT_AN_ID}{_SIGN}(?:\d++(?:{m}\d*+)?|{m}\d++)(?:[eE][-+]?\d++)?")
    for mark, m in _MARK.items()
}
_GROUPED = {
    mark: re.compile(rf"{_SIGN}[1-9]\d{{0,2}}(?:{_GROUPS[mark]}\d{{3}}){{1,4}}(?:{m}\d+)?")
    for mark, m in _MARK.items()
}
NUMBER = {mark: re.compile(f"{_PLAIN[mark].pattern}|{_GROUPED[mark].pattern}") for mark in _MARK}
_TO_PYTHON = {
    ".": str.maketrans("−－．", "--.", ",\xa0\u202f"),
    ",": str.maketrans("−－,", "--.", ".\xa0\u202f"),
}


@dataclass(frozen=True)
class MissingCodes:
    """The user's codes. A command line gives 99 as text, which must also match 99.00."""

    declared: tuple[float | str, ...] = ()

    @classmethod
    def of(cls, codes: Iterable[float | str] | float | str) -> "MissingCodes":
        """Accept one code or several, as numbers or as text."""
        listed = codes if isinstance(codes, Iterable) and not isinstance(codes, str) else [codes]
        texts = [str(code).strip() for code in listed]
        return cls(
            tuple(parse(text, ".") if _PLAIN["."].fullmatch(text) else text for text in texts)
        )

    @cached_property
    def numbers(self) -> list[float]:
        """The codes that are numbers."""
        return [code for code in self.declared if isinstance(code, float)]

    @cached_property
    def blanks(self) -> frozenset[str]:
        """All texts that mean "no answer" in any column."""
        return BLANKS | {code for code in self.declared if isinstance(code, str)}


def parse(cell: float | str, mark: str) -> float:
    """The value of a cell for which ``is_number`` holds."""
    return float(cell.translate(_TO_PYTHON[mark]) if isinstance(cell, str) else cell)


def is_number(cell: Any, marks: str = ".,") -> bool:
    """Whether a cell is a number, or a text that spells one with any of these decimal marks."""
    if isinstance(cell, str):
        return any(NUMBER[mark].fullmatch(cell) for mark in marks)
    return isinstance(cell, int | float | np.number)


def as_text(cell: Any) -> str:
    """A cell as a spreadsheet shows it: 3 and not 3.0."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def is_filled(cells: Any) -> bool:
    return any(map(as_text, cells))


class CellColumn:
    """A column of raw cells. Answers repeat, so all work is done on the distinct ones."""

    def __init__(self, name: str, cells: NDArray[Any], missing: MissingCodes) -> None:
        self.name, self.missing = name, missing
        self.codes, distinct = pd.factorize(cells)
        # The blank at the end is what code -1, a gap, picks.
        self.values = [v.strip() if isinstance(v, str) else v for v in distinct.tolist()] + [""]
        gaps = missing.blanks | NA_WORDS
        self.answered = ~np.fromiter(map(gaps.__contains__, self.values), dtype=bool)
        self.answers = list(compress(self.values, self.answered.tolist()))
        self.kinds = set(map(type, self.answers))
        mixed = self.kinds != {str}
        self.texts = [v for v in self.answers if isinstance(v, str)] if mixed else self.answers
        self._characters = "".join(self.texts)
        self._plain: dict[str, bool] = {}

    def reads_with(self, mark: str) -> bool:
        """Whether every text in the column is a number under this decimal mark."""
        return self._is_plain(mark) or all(map(NUMBER[mark].fullmatch, self.texts))

    def proves(self, mark: str) -> bool:
        """Whether the column reads with this mark only: 3,25 proves the comma and 3,250 nothing."""
        return self.reads_with(mark) and not self.reads_with(OTHER_MARK[mark])

    def example(self, mark: str) -> str | None:
        """The first cell that contains ``mark``."""
        return next(t for t in self.texts if mark in t) if mark in self._characters else None

    def typed(self, mark: str) -> tuple[pd.Series, list[Finding]]:
        """The column as numbers, dates or text, with any choice that the user should know of."""
        could_be_numbers = self.kinds <= {str, int, float} and self.reads_with(mark)
        if could_be_numbers and not self._has_long_integer():
            return self._numbers(mark)
        if all(issubclass(kind, date) for kind in self.kinds):
            return pd.Series(self._spread(np.array(self.answers, "datetime64[us]"), "NaT")), []
        return self._text(mark)

    def _is_plain(self, mark: str) -> bool:
        if mark not in self._plain:
            self._plain[mark] = all(map(_PLAIN[mark].fullmatch, self.texts))
        return self._plain[mark]

    def _has_long_integer(self) -> bool:
        return int in self.kinds and any(type(v) is int and abs(v) >= 10**15 for v in self.answers)

    def _spread(self, answers: NDArray[Any], gap: Any) -> NDArray[Any]:
        values = np.full(len(self.values), gap, dtype=answers.dtype)
        values[self.answered] = answers
        return values[self.codes]

    def _numbers(self, mark: str) -> tuple[pd.Series, list[Finding]]:
        answers = self.answers
        if mark != "." or not self._is_plain(mark) or not self._characters.isascii():
            answers = [parse(answer, mark) for answer in answers]
        values = self._spread(np.array(answers, dtype=float), np.nan)
        series, findings = numeric(self.name, values, self.missing)
        if grouped := self.example(OTHER_MARK[mark]):
            evidence = {"column": self.name, "text": grouped, "value": parse(grouped, mark)}
            findings.append(Finding("read-thousands", evidence))
        return series, findings

    def _text(self, mark: str) -> tuple[pd.Series, list[Finding]]:
        texts = [as_text(value) for value in self.values]
        numbers = np.array([is_number(value, mark) for value in self.values])
        gaps = np.array([text in self.missing.blanks for text in texts])
        if self.missing.numbers:
            for i in np.flatnonzero(numbers):
                gaps[i] = parse(self.values[i], mark) in self.missing.numbers
        findings = []
        if 2 * numbers[self.codes].sum() > self.answered[self.codes].sum():
            gaps |= ~self.answered
        elif kept := sorted(NA_WORDS.intersection(texts) - self.missing.blanks):
            findings.append(Finding("read-na-kept", {"column": self.name, "value": kept[0]}))
        other = OTHER_MARK[mark]
        if self.proves(other) and (example := self.example(other)):
            evidence = {"column": self.name, "value": example, "mark": other}
            findings.append(Finding("read-other-decimal", evidence))
        cells = np.array(texts, dtype=object)
        cells[gaps] = np.nan
        return pd.Series(cells[self.codes]), findings


class DecimalColumn(CellColumn):
    """Finely measured numbers such as factor scores. They never repeat, so they go in one sweep.

    The first rows stand in for the column when the decimal mark is chosen.
    """

    def __init__(self, name: str, cells: NDArray[Any], missing: MissingCodes) -> None:
        super().__init__(name, cells[:SAMPLE_CELLS], missing)
        self.cells = cells

    def typed(self, mark: str) -> tuple[pd.Series, list[Finding]]:
        """The same result as any column gives, sooner if it holds only decimals and gaps."""
        cells = "\n".join(self.cells).split("\n")
        if mark == "." and len(cells) == len(self.cells):
            text = "".join(cells)
            unusual = text.encode().translate(None, b"0123456789.-eE")
            whole = [cell for cell in cells if cell and "." not in cell]
            if not unusual and all(map(_PLAIN["."].fullmatch, whole)):
                with suppress(ValueError):
                    values = np.array([float(cell or "nan") for cell in cells])
                    return numeric(self.name, values, self.missing)
        return CellColumn(self.name, self.cells, self.missing).typed(mark)


def text_column(name: str, cells: NDArray[Any], missing: MissingCodes) -> CellColumn:
    """A column of a text file, read in the way that suits it."""
    head = DecimalColumn(name, cells, missing)
    is_fine = len(head.answers) > 0.8 * SAMPLE_CELLS and head.proves(".")
    return head if is_fine else CellColumn(name, cells, missing)


def numeric(
    name: str, values: NDArray[np.float64], missing: MissingCodes
) -> tuple[pd.Series, list[Finding]]:
    """Numbers without the declared codes; integers when they are whole and have no gaps."""
    findings = []
    coded = np.isin(values, missing.numbers)
    if coded.any() and numbers_the_rows(values, coded):
        findings.append(
            Finding("read-code-in-id", {"column": name, "codes": values[coded].tolist()})
        )
    else:
        values = np.where(coded, np.nan, values)
    whole = (np.abs(values) < 1e15).all() and (values == np.round(values)).all()
    return pd.Series(values.astype(np.int64) if whole else values), findings


def numbers_the_rows(values: NDArray[np.float64], coded: NDArray[np.bool_]) -> bool:
    """Respondent 99 keeps that number when 99 is the code for a skipped question."""
    seen = values[np.isfinite(values)]
    others = seen[~np.isin(seen, values[coded])]
    return bool(
        len(others) >= 30
        and len(np.unique(seen)) == len(seen)
        and (seen == np.round(seen)).all()
        and np.ptp(seen) <= min(3 * len(seen), np.ptp(others) + 2)
    )


def decimal_mark(columns: Sequence[CellColumn], delimiter: str | None) -> tuple[str, list[Finding]]:
    """Choose the decimal mark of a whole table from the columns that leave no doubt."""
    # Among commas or in a workbook, "1,3" is more often two ticked boxes than a fraction.
    if delimiter == ",":
        return ".", []
    points, commas = (sum(column.proves(mark) for column in columns) for mark in ".,")
    doubtful = [column for column in columns if column.reads_with(".") and column.reads_with(",")]
    if delimiter is None:
        return ".", _assuming_points(doubtful) if commas > points else []
    if points or commas:
        return ("," if commas > points else "."), []
    for column in doubtful:
        if example := column.example(","):
            raise DataError("read-ambiguous-number", column=column.name, value=example)
    # Semicolons are what spreadsheets write in the countries where 1.234 is a thousand and more.
    return ".", _assuming_points(doubtful) if delimiter == ";" else []


def _assuming_points(doubtful: Iterable[CellColumn]) -> list[Finding]:
    for column in doubtful:
        if example := column.example("."):
            return [Finding("read-point-assumed", {"column": column.name, "value": example})]
    return []


def are_impossible(dates: NDArray[np.datetime64]) -> NDArray[np.bool_]:
    """Which lie outside Python's calendar."""
    return (dates >= np.datetime64("10000-01-01")) | (dates < np.datetime64("0001-01-01"))


def fits_a_float(cell: Any) -> bool:
    if isinstance(cell, float | np.floating):
        return math.isfinite(cell)
    return isinstance(cell, int | np.integer) and abs(cell) < 10**15
