"""Rules such as ``age < 18`` that say whom to leave out. They are parsed, never run as code."""

import operator
import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from latentia.data.columns import NAMES_SHOWN, select_columns
from latentia.data.io.cells import as_text, is_number, parse
from latentia.data.keyboard import folded
from latentia.data.source import source_of
from latentia.messages import DataError, SettingsError

Mask = NDArray[np.bool_]

ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SYNONYMS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≦": "<=", "≥": ">=", "≧": ">="}
QUOTES = ("''", '""', "“”", "‘’")
BRACKETS = ("()", "[]", "（）", "【】")

# One character for one, so that a position in the translated rule is a position in the typed one.
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_OPERATOR = re.compile(
    r"<>|[<>=!]=|[<>=≠≤≦≥≧]|(?<![a-z0-9_])(?:(?:not\s+)?in(?![a-z_])|is\s+missing$)", re.IGNORECASE
)
_MEMBER = re.compile(r"""\s*("[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’|[^,，、]+)""")


def excluded_rows(frame: pd.DataFrame, rules: Sequence[str]) -> list[Mask]:
    """For each rule, the rows that it excludes.

    A rule is a column followed by ``<``, ``<=``, ``>``, ``>=``, ``=`` or ``!=`` and a value, by
    ``in`` or ``not in`` and a list, or by ``is missing``. Only the last excludes an empty cell.
    """
    listed = [rules] if isinstance(rules, str) else rules
    return [_excluded(frame, rule.strip()) for rule in listed]


def rule_parts(frame: pd.DataFrame, rule: str) -> tuple[str, str]:
    """The column that a rule is about, and what it compares that with."""
    name, _, value = _split(frame, rule.strip())
    return name, value


def _excluded(frame: pd.DataFrame, rule: str) -> Mask:
    name, sign, value = _split(frame, rule)
    column = _Answers(frame, name, rule)
    if sign == "is missing":
        return ~column.rows(column.answered)
    if sign in ORDERS:
        return column.rows(column.compare(sign, _inside(value, QUOTES)))
    values = _MEMBER.findall(_inside(value, BRACKETS)) if sign.endswith("in") else [value]
    matches = [column.equal(_inside(member, QUOTES)) for member in values if member.strip()]
    if not matches:
        raise SettingsError("rule-unreadable", rule=rule)
    listed = np.logical_or.reduce(matches)
    return column.rows(listed if sign in ("=", "in") else ~listed)


def _split(frame: pd.DataFrame, rule: str) -> tuple[str, str, str]:
    """The column, operator and value. Headers may hold operators, so the longest one wins."""
    unknown = []
    for match in reversed(list(_OPERATOR.finditer(rule.translate(_HALF_WIDTH)))):
        selector, value = rule[: match.start()].strip(), rule[match.end() :].strip()
        sign = " ".join(match[0].lower().split())
        if not selector or not (value or sign == "is missing"):
            continue
        for spelling in dict.fromkeys([selector, _inside(selector, QUOTES)]):
            try:
                names = select_columns(frame, [spelling])
            except DataError as error:
                if error.finding.code not in ("column-unknown", "column-misspelt"):
                    raise
                unknown.append(error)
                continue
            if len(names) > 1:
                raise SettingsError("rule-several-columns", rule=rule, names=names[:NAMES_SHOWN])
            return names[0], SYNONYMS.get(sign, sign), value
    raise unknown[0] if unknown else SettingsError("rule-unreadable", rule=rule)


class _Answers:
    """The distinct answers in the column that a rule names, as texts and as numbers."""

    def __init__(self, frame: pd.DataFrame, name: str, rule: str) -> None:
        self.evidence = {"rule": rule, "column": name}
        self.codes, distinct = pd.factorize(frame.iloc[:, list(map(str, frame)).index(name)])
        self.cells, self._named = distinct.tolist(), source_of(frame).value_labels.get(name, {})
        if distinct.dtype == float and np.isfinite(distinct).all():  # perhaps one for every row
            self.numbers, self.answered = distinct.to_numpy(), np.ones(len(distinct), dtype=bool)
        else:
            self.numbers = np.array([_number(cell) for cell in self.cells], dtype=float)
            self.answered = np.array([text != "" for text in self.texts], dtype=bool)
        self.is_text = self.answered & np.isnan(self.numbers)

    @cached_property
    def texts(self) -> list[str]:
        return [as_text(cell) for cell in self.cells]

    @cached_property
    def labels(self) -> list[str]:
        return list(map(self._named.get, self.cells, self.texts))

    def rows(self, chosen: Mask) -> Mask:
        """The rows that gave one of the chosen answers. A gap has code -1 and picks the False."""
        return np.append(chosen & self.answered, False)[self.codes]

    def compare(self, sign: str, value: str) -> Mask:
        if self.is_text.any():
            row = int(self.rows(self.is_text).argmax())
            cell = self.texts[self.codes[row]][:40]
            raise DataError("rule-order-on-text", row=row + 1, value=cell, **self.evidence)
        if np.isnan(bound := _number(value)):
            raise SettingsError("rule-needs-number", value=value, **self.evidence)
        return ORDERS[sign](self.numbers, bound)

    def equal(self, value: str) -> Mask:
        number = _number(value)
        if not np.isnan(number) and not self.is_text.any():
            return self.numbers == number
        for spell in (str, folded):
            for known in (self.texts, self.labels):
                wanted = spell(value)
                same = np.array([spell(text) == wanted for text in known], dtype=bool)
                if (same := same | (self.numbers == number)).any():
                    return same
        # A misspelt answer would otherwise exclude nobody, or with != everybody.
        if self.labels == self.texts and not self.is_text.any():
            raise SettingsError("rule-needs-number", value=value, **self.evidence)
        near = get_close_matches(value, list(filter(None, self.labels)), NAMES_SHOWN, cutoff=0)
        shown = [text[:40] for text in near]
        raise DataError("rule-unknown-value", value=value, answers=shown, **self.evidence)


def _number(cell: Any) -> float:
    """The number that a cell or a typed value stands for, or NaN. IDs such as 007 stay text."""
    if isinstance(cell, str):
        cell = cell.translate(_HALF_WIDTH).strip().removesuffix("秒").rstrip()
        if "," in cell:  # 17,203 is as likely two IDs or a fraction as it is a thousand and more
            return np.nan
    return parse(cell, ".") if is_number(cell, ".") else np.nan


def _inside(text: str, marks: Sequence[str]) -> str:
    """The text without a pair of quotation marks or brackets around it."""
    text = text.strip()
    return text[1:-1].strip() if len(text) > 1 and text[0] + text[-1] in marks else text
