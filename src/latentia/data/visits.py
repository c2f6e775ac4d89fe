"""A table with a row for each visit. A person's waves are gathered on their first row."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from latentia.data.arrays import Integers
from latentia.data.io.cells import as_text
from latentia.data.keyboard import folded
from latentia.data.predictors import category_name
from latentia.messages import DataError

SLIPS = 0.05  # of the people, whose value may differ between visits although it cannot change
_DATE = re.compile(r"((?:19|20)\d\d)[-/年]?(1[0-2]|0?[1-9])(?:[-/月]?(3[01]|[0-2]?\d))?[月日]?")
_YEAR_WITH_POINT = re.compile(r"(19|20)\d\d\.\d+|\d+\.(19|20)\d\d?")


class Gathered(NamedTuple):
    values: pd.Series  # on the people's first rows
    differing: int  # people who have several
    wave: str | None  # that they were all taken from, if many do


@dataclass(frozen=True)
class Visits:
    """Each row's ``person`` and ``wave``, counted from 0. A row that takes no part has -1."""

    person: Integers
    wave: Integers
    labels: Sequence[str]  # of the waves, in order
    times: Sequence[float] | None = None  # if the waves go by numbers

    @classmethod
    def of(
        cls,
        ids: pd.Series,
        when: pd.Series,
        rows: NDArray[np.bool_],
        labels: Sequence[str] | None = None,
        row_name: Callable[[int], object] = lambda row: row + 1,
    ) -> "Visits":
        """Among ``rows``. Given a model's ``labels``, rows that it cannot place take no part."""
        person = people_of(ids)
        names = when.astype(object).map(_label, na_action="ignore").where(rows)
        times = None
        if labels is None:
            for blank, column in (person < 0, ids.name), (names.isna().to_numpy(), when.name):
                if (blank & rows).any():
                    row = row_name(int((blank & rows).argmax()))
                    raise DataError("visit-blank", column=column, row=row)
            labels, times = _in_order(when[rows], list(names.dropna().unique()))
        wave = pd.Index(labels).get_indexer(pd.Index(names))
        if not (rows := (person >= 0) & (wave >= 0)).any():
            raise DataError("visit-unknown", column=when.name, labels=labels)
        person = pd.factorize(pd.Series(person).where(rows))[0]
        visit = pd.Series(person * len(labels) + wave).where(rows)
        if (again := (visit.duplicated() & rows).to_numpy()).any():
            both = np.flatnonzero(visit == visit.iloc[again.argmax()])[:2].tolist()
            evidence = {"rows": list(map(row_name, both)), "count": int(again.sum())}
            raise DataError("visit-twice", column=ids.name, time=when.name, **evidence)
        return cls(person, wave, labels, times)

    @cached_property
    def rows(self) -> Integers:
        """The row of each person at each wave, or -1."""
        rows, taken = np.full((self.person.max() + 1, len(self.labels)), -1), self.person >= 0
        rows[self.person[taken], self.wave[taken]] = np.flatnonzero(taken)
        return rows

    @cached_property
    def first(self) -> Integers:
        """Each person's row, which is that of their earliest visit."""
        return np.take_along_axis(self.rows, (self.rows >= 0).argmax(axis=1)[:, None], 1)[:, 0]

    @property
    def is_first(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(len(self.person)), self.first)

    def names(self, variable: str) -> list[str]:
        return [f"{variable}_{label}" for label in self.labels]

    def spread(self, column: pd.Series) -> dict[str, pd.Series]:
        """A column for each wave."""
        names = self.names(str(column.name))
        return {
            name: self._on_first(column, rows)
            for name, rows in zip(names, self.rows.T, strict=True)
        }

    def gathered(self, column: pd.Series, latest: bool = False) -> "Gathered":
        """One value for each person: their earliest, or their ``latest``.

        What changes over time is taken from one wave for all, the first or last that has it.
        """
        rows = self.rows[:, ::-1] if latest else self.rows
        codes = np.r_[pd.factorize(column)[0], -1][rows]
        place, wave = (codes >= 0).argmax(axis=1)[:, None], None
        differing = int(
            ((codes >= 0) & (codes != np.take_along_axis(codes, place, 1))).any(1).sum()
        )
        if differing > SLIPS * ((codes >= 0).sum(axis=1) > 1).sum():
            place[:] = first = int((codes >= 0).any(axis=0).argmax())
            wave = self.labels[-1 - first if latest else first]
        values = self._on_first(column, np.take_along_axis(rows, place, 1)[:, 0])
        return Gathered(values, differing, wave)

    def on_all_visits(self, values: Any) -> pd.Series:
        """What stands on a person's first row, on all of their rows."""
        source = np.where(self.person >= 0, self.first[self.person], -1)
        return pd.Series(values).reset_index(drop=True).reindex(source).reset_index(drop=True)

    def _on_first(self, column: pd.Series, rows: Integers) -> pd.Series:
        source = np.full(len(column), -1)
        source[self.first] = rows
        return column.reset_index(drop=True).reindex(source).set_axis(column.index)


def in_turn(ids: pd.Series, times: pd.Series, rows: NDArray[np.bool_]) -> pd.Series:
    """Each visit's number among its person's, by their ``times``."""
    return times.where(rows).groupby(people_of(ids)).rank(method="dense")


def people_of(ids: pd.Series) -> Integers:
    """A number for each identifier, or -1. One file's "P007" is another's "p7"."""

    def plain(cell: Any) -> str | None:
        return re.sub(r"(?<![\d.])0+(?=\d)", "", folded(as_text(cell))) or None

    return pd.factorize(ids.map(plain, na_action="ignore"))[0]


def _label(cell: Any) -> str | None:
    return category_name(cell).removesuffix(" 00:00:00") or None


def _in_order(when: pd.Series, labels: list[str]) -> tuple[list[str], list[float] | None]:
    """By their own order, as dates or numbers, or by the one number in which their names differ."""
    if isinstance(when.dtype, pd.CategoricalDtype) and when.dtype.ordered:
        return sorted(labels, key=list(map(_label, when.dtype.categories)).index), None
    values = pd.to_numeric(pd.Series(labels), errors="coerce")
    if all(dates := [_DATE.fullmatch(label) for label in labels]):
        parts = np.array([[int(part) for part in date.groups("1")] for date in dates if date])
        months = parts @ [12, 1, 12 / 365.25]
        values = pd.Series(months - months.min()).round(1)
    elif any(map(_YEAR_WITH_POINT.fullmatch, labels)):
        values[:] = np.nan  # 2022.9 comes before 2022.12, and after 2022.10 once that is a number
    if values.notna().all():
        return [labels[i] for i in values.argsort()], sorted(values.astype(float))
    numbers = {label: list(map(int, re.findall(r"\d+", label))) for label in labels}
    are_alike = len({re.sub(r"\d+", "0", label) for label in labels}) == 1
    if (
        not are_alike
        or sum(len(set(place)) > 1 for place in zip(*numbers.values(), strict=True)) > 1
    ):
        raise DataError("visit-order", column=when.name, typed=" < ".join(labels[:6]))
    return sorted(labels, key=numbers.__getitem__), None
