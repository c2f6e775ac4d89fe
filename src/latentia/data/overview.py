"""Describe each column of a table, without repeating what any one respondent wrote."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from latentia.data.codebook.entry import Entry
from latentia.data.io.cells import as_text, is_number
from latentia.data.screening import screen_column
from latentia.data.source import Source, source_of
from latentia.messages import Finding

MAX_CATEGORIES = 20
MAX_CATEGORY_CHARACTERS = 80
MAX_QUOTED_CHARACTERS = 12
_DATE = re.compile(r"(\d{4})[-/年](\d\d?)[-/月](\d\d?)(?:日|\b|T).*")
ADDRESS = re.compile(r"(?:\d{1,3}\.){3}[\d*]|[\da-f]*:[\da-f]*:[\da-f:]|@\w|\d{7}", re.IGNORECASE)


@dataclass(frozen=True)
class Category:
    """One answer to a question, its value label if it has one, and how many gave it."""

    value: float | str
    label: str | None
    count: int


@dataclass(frozen=True)
class ColumnOverview:
    """Plain data about one column. ``range`` holds two numbers, or two days in ISO form."""

    name: str
    label: str | None
    type: Literal["number", "category", "text", "date", "empty"]
    answered: int
    missing: int
    range: tuple[float, float] | tuple[str, str] | None = None
    categories: tuple[Category, ...] = ()
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, kw_only=True)
class InspectedColumn(ColumnOverview):
    """With the codebook's entry, whose kind is settled.

    ``codes`` are the file's own numbers, if they are few, and ``bars`` a histogram's heights.
    """

    entry: Entry
    codes: tuple[float, ...] = ()
    bars: tuple[int, ...] = ()

    @property
    def identifies(self) -> bool:
        """Whether any of its values would tell of one person."""
        return (
            self.entry.kind in ("identifier", "text")
            or any(finding.code == "id-column" for finding in self.findings)
            or any(ADDRESS.search(as_text(end).partition(".")[0]) for end in self.range or ())
        )


def overview(frame: pd.DataFrame, keep: Collection[float] = ()) -> list[ColumnOverview]:
    """Each column's type, counts, range or categories, and suspicious values not in ``keep``."""
    source = source_of(frame)
    return [_describe(str(name), column, source, keep) for name, column in frame.items()]


def _describe(
    name: str, column: pd.Series, source: Source, keep: Collection[float]
) -> ColumnOverview:
    answers = column.reset_index(drop=True).dropna()
    gaps = len(column) - len(answers)
    about = ColumnOverview(name, source.labels.get(name), "text", len(answers), gaps)
    labels = source.value_labels.get(name, {})
    if answers.empty:
        return replace(about, type="empty")
    if answers.dtype.kind in "iuf":
        return _numbers(about, answers.to_numpy(float), labels, keep)

    texts = answers.astype(object).map(as_text)
    counts = {str(text): int(count) for text, count in texts.value_counts().items()}
    if all(map(_DATE.fullmatch, counts)):
        days = [_day(text) for text in counts]
        return replace(about, type="date", range=(min(days), max(days)))
    if stray := _stray_text(name, texts, counts, source.decimal or "."):
        return replace(about, findings=(stray,))
    if not _are_categories(counts):
        return about
    # What only one person wrote may be free text, as after "Other, please specify".
    shared = [Category(text, labels.get(text), n) for text, n in counts.items() if n > 1]
    return replace(about, type="category", categories=tuple(shared))


def _numbers(
    about: ColumnOverview,
    values: np.ndarray,
    labels: dict[float | str, str],
    keep: Collection[float],
) -> ColumnOverview:
    levels, counts = np.unique(values, return_counts=True)
    few = len(levels) <= min(MAX_CATEGORIES, len(values) / 2)
    listed = zip(levels.tolist(), counts.tolist(), strict=True) if few else ()
    return replace(
        about,
        type="number",
        range=(float(levels[0]), float(levels[-1])),
        categories=tuple(Category(level, labels.get(level), count) for level, count in listed),
        findings=tuple(screen_column(about.name, values, keep)),
    )


def _day(text: str) -> str:
    year, month, day = _DATE.findall(text)[0]
    return f"{year}-{month:0>2}-{day:0>2}"


def _stray_text(name: str, texts: pd.Series, counts: dict[str, int], mark: str) -> Finding | None:
    # Digits that were kept as text, such as 007, are an identifier and no slip of the hand.
    words = [text for text in counts if not (is_number(text, mark) or text.isdecimal())]
    count = sum(counts[word] for word in words)
    if not 0 < count < len(texts) / 2:
        return None
    first = int(texts.index[texts.isin(words)][0])
    text = texts[first]
    shown = text if len(text) <= MAX_QUOTED_CHARACTERS and not ADDRESS.search(text) else "…"
    evidence = {"column": name, "count": count, "value": shown, "row": first + 1}
    return Finding("overview-stray-text", evidence)


def _are_categories(counts: dict[str, int]) -> bool:
    """Few short answers that people share, and none an IP address, e-mail address or telephone."""
    return (
        len(counts) <= MAX_CATEGORIES
        and 2 * sum(count == 1 for count in counts.values()) < len(counts)
        and all(len(text) <= MAX_CATEGORY_CHARACTERS for text in counts)
        and not any(map(ADDRESS.search, counts))
    )
