"""Codes that mean "no answer": for which columns they are given, and which cells they blank."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from latentia.data.codebook.words import numbered, spelling
from latentia.data.codes import CUSTOMARY_CODES, Counts, are_customary, codes_in
from latentia.data.columns import select_columns
from latentia.data.io.cells import MissingCodes, as_text, is_number, parse
from latentia.data.keyboard import in_plain_digits, separated
from latentia.data.source import source_of
from latentia.messages import Finding, SettingsError

Codes = Sequence[float | str]
_SPAN = re.compile(r"(-?[\d.e+]+?|-inf)\.\.(-?[\d.e+]+|inf)")
_ONE_OR_TWO = re.compile(r"-?\d+,\d+")  # a number with a decimal comma, or two numbers
_ZERO_AFTER_COMMA = re.compile(r"[-\d.,]*[1-9]\d*,0([\d,][-\d.,]*)?")  # q=99,0 would blank every 0
LONG_SCALE = 15  # values, from which on one more at an end is as ordinary as any
PILED_UP = 5  # times as many people as on any value near it
UNEXPECTED = 50  # times as many people as on the average whole number near it


class Declared(NamedTuple):
    """The codes of the setting ``missing``: for all columns, and for each of some selectors."""

    everywhere: Codes
    by_selector: Mapping[str, Codes]

    @classmethod
    def of(cls, codes: Iterable[float | str] | float | str) -> "Declared":
        everywhere, by_selector = [], {}
        for code in split_codes(codes):
            selector, _, typed = str(code).replace("＝", "=").rpartition("=")
            if not selector:
                everywhere.append(code)
            elif parts := [part for part in re.split("[,，、;；]", typed) if part.strip()]:
                listed = MissingCodes.of(in_plain_digits(parts)).declared
                by_selector[selector] = [*by_selector.get(selector, ()), *listed]
            else:
                raise SettingsError("missing-form", value=code)
        return cls(everywhere, by_selector)

    @property
    def words(self) -> MissingCodes:
        """Those that are no numbers, whichever columns they are for."""
        codes = chain(self.everywhere, *self.by_selector.values())
        return MissingCodes(tuple(code for code in codes if isinstance(code, str)))

    def by_column(self, frame: pd.DataFrame) -> dict[str, list[float | str]]:
        codes: dict[str, list[float | str]] = {}
        for selector, listed in self.by_selector.items():
            for name in select_columns(frame, [selector.strip()]):
                codes.setdefault(name, []).extend(listed)
        return codes


def split_codes(typed: Iterable[float | str] | float | str) -> tuple[float | str, ...]:
    """One code for each entry, but for "Q1=7,9" and the "99,9" that `as_meant` decides."""
    return MissingCodes.of(chain(*map(_parts, MissingCodes.of(typed).declared))).declared


def _parts(code: float | str) -> Codes:
    """The texts "7,8,9" and "7,Refused" are lists, and "Over 1,000" is one answer."""
    if not isinstance(code, str):
        return [code]
    if _ONE_OR_TWO.fullmatch(text := normalize("NFKC", code)):
        return [text]
    if _ZERO_AFTER_COMMA.fullmatch(text.rpartition("=")[2].strip()):
        raise SettingsError("missing-zero", value=code)
    parts = in_plain_digits(re.split(r"[,，](?=\S)", code))
    numbers = [re.fullmatch(r"[-\d.]+", part) for part in parts if re.search(r"\d", part)]
    return separated(parts if numbers and all(numbers) and "=" not in text else [code])


def as_meant(typed: Codes, cells: pd.DataFrame) -> tuple[float | str, ...]:
    """Only the file can tell whether "99,9" is one code. If it does not, the user must."""

    def meant(code: float | str) -> float | str:
        if not (isinstance(code, str) and _ONE_OR_TWO.fullmatch(code)):
            return code
        if source_of(cells).decimal == ",":
            return parse(code, ",")
        if not cells.isin([code]).any(axis=None):
            spaced, pointed = (code.replace(",", mark) for mark in " .")
            raise SettingsError("missing-comma", value=code, two=spaced, one=pointed)
        return code

    return tuple(map(meant, split_codes(typed)))


def are_missing(values: np.ndarray, codes: Codes) -> np.ndarray:
    """Of numbers. A code such as "90..99" is a range."""
    coded = np.isin(values, [code for code in codes if not isinstance(code, str)])
    for code in codes:
        if isinstance(code, str) and (span := _SPAN.fullmatch(code)):
            coded |= (values >= float(span[1])) & (values <= float(span[2]))
    return coded


def is_missing(cell: Any, codes: Codes, mark: str = ".") -> bool:
    if not codes:
        return False
    if is_number(cell, mark) and are_missing(np.array([parse(cell, mark)]), codes)[0]:
        return True
    text = as_text(cell)
    # The 6 of "6. Never thought of it" is its code. Few texts are worth taking apart.
    held = [code for code in codes if not isinstance(code, str) and as_text(code) in text]
    if held and (parts := numbered(text)) and parts[0] in held:
        return True
    return spelling(text) in (spelling(code) for code in codes if isinstance(code, str))


def standing(code: float, tally: pd.Series) -> str | None:
    """Where a code lies among a column's other numbers: "among", at the "edge", or "apart"."""
    if code not in tally.index or len(others := tally.drop(code).sort_index()) < 2:
        return None if code not in tally.index else "apart"
    values, whole = others.index.to_numpy(float), tally[tally > 0].sort_index()
    counts = Counts(whole.index.to_numpy(float), whole.to_numpy(float))
    is_long = len(values) >= LONG_SCALE
    is_below = code < 0 <= values[0] and (is_long or code < -3)  # -3 may be a scale's other pole
    if is_below or code in counts.levels[codes_in(counts)]:
        return "apart"
    if code in CUSTOMARY_CODES and abs(code) > 100:  # beside 10,000, 9,999 is still no amount
        return "among" if (values[np.abs(values - code) <= 10] % 5).any() else "apart"
    lower, upper = np.quantile(
        values, [0.25, 0.75], weights=others.to_numpy(float), method="inverted_cdf"
    )
    reach = max(1.5 * np.median(np.diff(values)), (upper - lower) / 4)
    near = others[np.abs(values - code) <= reach]
    if near.empty:  # a count's tail has holes
        ordinary = values[~are_customary(values)]
        return "among" if min((ordinary < code).sum(), (ordinary > code).sum()) > 1 else "apart"
    # People round, so only an odd number such as 99 is expected no oftener than those around it.
    is_fluke = code % 5 and tally[code] >= UNEXPECTED * near.sum() / (2 * reach + 1)
    if is_long and (is_fluke or tally[code] >= PILED_UP * near.max()):
        return "apart"
    return "among" if is_long or near.index[0] < code < near.index[-1] else "edge"


def real_answer(
    name: str, code: float, count: int, apart: Sequence[str], columns: Sequence[str]
) -> Finding:
    """The stop, with the setting that gives the code to the columns where it stands ``apart``."""
    places = np.flatnonzero(np.isin(columns, apart))
    runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1) if len(places) else []
    spans = [":".join(dict.fromkeys(columns[i] for i in run[[0, -1]])) for run in runs]
    typed = [f"{span}={code:.10g}" for span in spans or [name]]
    return Finding("code-is-real", {"column": name, "value": code, "count": count, "typed": typed})
