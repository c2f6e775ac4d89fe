"""Rules such as ``longstring(Q1:Q20) >= 10``, which judge a person by several cells at once."""

import math
import re
from datetime import time, timedelta
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from latentia.data.arrays import Floats
from latentia.data.columns import find_column, select_columns
from latentia.data.io.cells import as_text, is_number, parse
from latentia.data.keyboard import folded
from latentia.messages import DataError, SettingsError

Method = Literal["longstring", "speeding", "speeding-items", "outlier", "repeated"]

NAMES: dict[Method, str] = {
    "longstring": "long[-_]?strings?|连续相同(作答)?|连续作答",
    "speeding": "speed(ing|ers?)?|(作答|答题)过快",
    "outlier": "outliers?|mahalanobis|(多元)?异常值|马氏距离",
    "repeated": "repeated|duplicated?|重复(作答|记录)?",
}
# What may follow the brackets. Its group is the threshold.
THRESHOLDS: dict[Method, str] = {
    "longstring": r"(?:>=?|[≥≧])(\d{1,6})[题个]?",
    "speeding": r"<(\d*\.?\d+%?|\d+/[1-9]\d*)",
    "speeding-items": r"<(\d*\.?\d+)(?:s|秒)?",
    "outlier": r",?p?<(\d*\.?\d+(?:%|e-\d+)?)",
}
CUSTOMARY: dict[Method, float] = {"speeding": 0.5, "speeding-items": 2.0, "outlier": 0.001}
FEWEST_HALVED = 10  # on fewer items, half of them in a row is what attentive people answer
LARGEST_P = 0.1

_CALL = re.compile(r"(?P<head>(?P<name>[^(（]+)[(（](?P<columns>.*)[)）])(?P<rest>.*)", re.DOTALL)
_SEPARATOR = re.compile(r"[,，、;；\s]+")
_PART = r"(?:(\d+\.?\d*)(?:{}))?"
_DURATION = re.compile(
    "".join(
        map(_PART.format, ["小?时|h|hours?", "分钟?|m|mins?|minutes?", "秒钟?|s|secs?|seconds?"])
    )
)
_HEADER_UNITS = {r"millisec|\bms\b|毫秒": 0.001, r"\bmin(s|utes?)?\b|分钟|\(分\)": 60.0}


class Screen(NamedTuple):
    """``columns`` are in the form's order, except that a duration comes first."""

    method: Method
    columns: list[str]
    threshold: float


def screen_of(frame: pd.DataFrame, rule: str) -> Screen | None:
    """None for an ordinary rule, as is one about a column called "speed (km/h)"."""
    if not (call := _CALL.fullmatch(rule.strip())):
        return None
    named = (key for key, names in NAMES.items() if re.fullmatch(names, folded(call["name"])))
    if not (method := next(named, None)) or find_column(frame, call["head"]):
        return None
    columns = _listed(frame, call["columns"].strip())
    if method != "speeding":
        columns.sort(key=list(frame.columns).index)
    elif columns[1:]:
        method = "speeding-items"
    rest, threshold = folded(call["rest"]).replace("。", "."), math.nan
    if method == "repeated":
        is_valid = not rest
    else:
        threshold = _threshold(method, rest, len(columns))
        is_valid = _is_possible(method, threshold, len(columns))
    if not (columns and is_valid):
        code = f"rule-{method.removesuffix('-items')}"
        raise SettingsError(code, rule=rule, count=len(columns), fewest=FEWEST_HALVED)
    return Screen(method, columns, threshold)


def longest_runs(answers: NDArray[Any]) -> NDArray[np.intp]:
    """Each row's longest string of identical answers. A gap ends a string."""
    given = ~pd.isna(answers)
    run = longest = given[:, 0].astype(np.intp)
    for j in range(1, answers.shape[1]):
        run = given[:, j] * (1 + run * (answers[:, j] == answers[:, j - 1]))
        longest = np.maximum(longest, run)
    return longest


def seconds_of(column: pd.Series, mark: str = ".") -> Floats:
    """Durations such as 123, "123秒", "2分3秒" or "0:02:03". A negative one is a code for none."""
    header = re.sub("[_（）]", " ", str(column.name).lower().replace("（分）", "(分)"))
    unit = next((unit for words, unit in _HEADER_UNITS.items() if re.search(words, header)), 1.0)
    places, distinct = pd.factorize(column)
    read = [_seconds(cell, unit, mark) for cell in distinct.tolist()]
    if None in read:
        row = int((places == read.index(None)).argmax()) + 1
        raise DataError("rule-not-duration", column=str(column.name), row=row)
    seconds = np.array([*read, np.nan], float)[places]
    return np.where(seconds < 0, np.nan, seconds)


def median_of(values: Floats, frequency: Floats) -> float:
    """As if each row were repeated. NaN if nobody has a value."""
    rows = np.flatnonzero(~np.isnan(values) & (frequency > 0))
    if not len(rows):
        return math.nan
    rows = rows[values[rows].argsort()]
    people = frequency[rows].cumsum()
    middle = [people.searchsorted(people[-1] / 2, side) for side in ("left", "right")]
    return float(values[rows[middle]].mean())


def _seconds(cell: Any, unit: float, mark: str) -> float | None:
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if not isinstance(cell, time) and is_number(cell, mark):
        return unit * parse(cell, mark)
    if not (text := folded(as_text(cell))):
        return math.nan
    parts = re.fullmatch(r"(?:(\d+):)?(\d+):(\d\d\.?\d*)", text) or _DURATION.fullmatch(text)
    return float(np.dot(list(map(float, parts.groups("0"))), [3600, 60, 1])) if parts else None


def _listed(frame: pd.DataFrame, text: str) -> list[str]:
    """The columns of a list whose members may hold commas and spaces themselves."""
    if not text:
        return []
    cuts = [(len(text), len(text)), *(match.span() for match in _SEPARATOR.finditer(text))]
    for end, start in cuts:
        try:
            first = select_columns(frame, [text[:end].strip("'\"“”‘’")])
        except DataError as error:
            if error.finding.code not in ("column-unknown", "column-misspelt"):
                raise
        else:
            return list(dict.fromkeys([*first, *_listed(frame, text[start:])]))
    # This raises, and names the member that is at fault.
    return select_columns(frame, [re.split("[,，]", text)[0], text])


def _threshold(method: Method, typed: str, items: int) -> float:
    """NaN if it cannot be read, or if it is needed and not given."""
    if not typed:
        half = math.ceil(items / 2) if items >= FEWEST_HALVED else math.nan
        return CUSTOMARY.get(method, half)
    if not (match := re.fullmatch(THRESHOLDS[method], typed)):
        return math.nan
    top, _, bottom = match[1].replace("%", "/100").partition("/")
    number = float(top) / float(bottom or 1)
    return number + 1 if re.match(r">\d", typed) else number


def _is_possible(method: Method, threshold: float, items: int) -> bool:
    if method == "longstring":
        return 2 <= threshold <= items
    if method == "outlier":
        return 0 < threshold <= LARGEST_P
    return 0 < threshold < (1 if method == "speeding" else math.inf)
