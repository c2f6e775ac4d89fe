"""A file's columns, tallied as they are read, and a short table that stands in for them."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from latentia.data.arrays import Floats, Integers
from latentia.data.chunked.cell_counts import MOST_CELLS, CellCounts, Factorised
from latentia.data.chunked.scanning import Scan, TextScan
from latentia.data.codebook.book import Codebook
from latentia.data.codebook.coding import is_plain
from latentia.data.codebook.missing import Declared, standing
from latentia.data.io.cells import as_text
from latentia.data.source import with_source
from latentia.messages import DataError

# The thirds of a stand-in count the rows that are used, those that cannot be, and the excluded.
USED, UNUSED, EXCLUDED = THIRDS = range(3)


class Stretch(NamedTuple):
    """A chunk as it was read, and how many people each of its rows stands for."""

    columns: Mapping[str, Factorised]
    people: Floats
    start: int = 0  # the number of its first row in the table, from 0

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Stretch":
        """For a chunk that has been counted before."""
        return cls(
            {name: Factorised.of(frame[name]) for name in frame.columns}, np.ones(len(frame))
        )

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + len(self.people))


class StandIn(NamedTuple):
    """Each column's distinct ``cells``, and the ``people`` on each. Its rows are nobody's."""

    cells: pd.DataFrame
    people: pd.DataFrame
    used: NDArray[np.bool_]
    included: NDArray[np.bool_]


class Tallies:
    """Of the ``columns``, and of the table's others wherever a codebook would consult them."""

    def __init__(
        self,
        table: Scan,
        columns: Sequence[str],
        frequency: Callable[[pd.DataFrame], pd.Series | None] = lambda frame: None,
    ) -> None:
        self.table, self.columns, self.frequency, self.length = table, columns, frequency, 0
        everywhere = Declared.of(table.source.missing).everywhere
        self.codes = [code for code in everywhere if isinstance(code, float)]
        self.counts: dict[str, CellCounts] = {}
        self.mark = table.source.decimal or "."
        self._scores: dict[str, CellCounts] = {}  # of the scales, in the rows that are used
        self._aside: dict[str, Floats] = {}  # by rows or people, third and cell

    def __getstate__(self) -> dict[str, Any]:
        """The counts alone go to a cluster."""
        return vars(self) | {"table": None, "frequency": None}

    def read(self) -> Iterator[Stretch]:
        """A text file is parsed once, unless only its later rows call for its other columns."""
        header, is_text = self.table.header, isinstance(self.table, TextScan)
        self.table.copied = others = [name for name in header.columns if name not in self.columns]
        at_once = is_text and not all(is_plain(header[name]) for name in self.columns)
        yield from map(self.add, self.table.frames([*self.columns, *(others if at_once else ())]))
        if others and not at_once and any(map(self._needs_others, self.columns)):
            self.recount([*self.columns, *others])  # a row's frequency is among the former

    def add(self, frame: pd.DataFrame) -> Stretch:
        """Count the columns of the next chunk."""
        rows, frequency = self.length + np.arange(len(frame)), self.frequency(frame)
        people = np.ones(len(rows)) if frequency is None else frequency.to_numpy(float)
        self.mark = self.table.source.decimal or "."  # which a later row may decide
        names = filter(self._is_open, frame.columns)
        columns = {name: self._add(name, frame[name], people, rows) for name in names}
        self.length += len(frame)
        return Stretch(
            {name: columns[name] for name in self.columns}, people, self.length - len(frame)
        )

    def add_scores(self, name: str, scores: Floats, stretch: Stretch) -> None:
        """Count a scale's scores in the next chunk."""
        rows = stretch.start + np.arange(len(scores))
        counts = CellCounts.of(Factorised.of(pd.Series(scores)), stretch.people, rows)
        counts = self._scores[name].merged(counts) if name in self._scores else counts
        self._scores[name] = counts.cut((), self.mark)

    def recount(self, columns: Sequence[str]) -> None:
        self.counts, self.length = {}, 0
        for frame in self.table.frames(columns):
            self.add(frame)

    def set_aside(self, stretch: Stretch, rows: NDArray[np.bool_], third: int) -> None:
        """Count ``rows`` that the analysis leaves out."""
        for name, column in stretch.columns.items() if rows.any() else ():
            counts = self.counts[name]
            places = counts.places_of(column.cells[column.places][rows])
            aside = self._aside.setdefault(name, np.zeros((2, len(THIRDS), len(counts.cells))))
            np.add.at(aside[0, third], places[places >= 0], 1)
            np.add.at(aside[1, third], places[places >= 0], stretch.people[rows][places >= 0])

    def stand_in(self) -> StandIn:
        thirds, cells, people = np.repeat(THIRDS, self._third), {}, {}
        for name in self.table.header.columns:
            cells[name], people[name] = pd.Series(np.nan, range(len(thirds))), np.zeros(len(thirds))
            if (counts := self.counts.get(name)) and len(counts.cells):
                typed = self.typed(name, counts.cells)
                cells[name], people[name] = self._spread(typed, self._by_third(name, counts))
        people |= {name: self._spread_scores(name)[1] for name in self._scores}
        remarks = *self.table.source.findings, *self.table.findings.values()
        frame = with_source(pd.DataFrame(cells), replace(self.table.source, findings=remarks))
        return StandIn(frame, pd.DataFrame(people), thirds == USED, thirds != EXCLUDED)

    def stand_in_scores(self) -> dict[str, pd.Series]:
        """The stand-in's column for each scale that has been counted."""
        return {name: self._spread_scores(name)[0] for name in self._scores}

    def typed(self, name: str, cells: NDArray[Any]) -> pd.Series:
        """As in memory, where one word makes text of a column's numbers in every chunk."""
        if not self.counts[name].is_worded:
            return pd.Series(cells).infer_objects()
        return pd.Series(cells, dtype=object).map(self._as_text, "ignore").astype(object)

    def rows_of(self, name: str, cells: NDArray[Any]) -> Integers:
        """Where the stand-in holds each of the ``cells``; -1 if nowhere."""
        counts = self.counts[name]
        rows = np.arange(len(counts.cells))
        if name in self._aside:
            rows += self._third * (self._by_third(name, counts)[0] > 0).argmax(axis=0)
        return np.append(rows, -1)[counts.places_of(cells)]

    @contextmanager
    def locating(self, codebook: Codebook) -> Generator[None]:
        """Make a refusal of the stand-in true of the table."""
        try:
            yield
        except DataError as refusal:
            code, values = refusal.finding.code, refusal.finding.values
            entry = codebook.entries.get(values.get("column", ""))
            counts = self.counts.get(entry.column) if entry else None
            if counts and code == "many-categories" and not counts.complete:
                many = {"column": values["column"], "count": MOST_CELLS}
                raise DataError("large-many-values", **many) from None
            if counts and "row" in values:
                row = int(counts.first[(values["row"] - 1) % self._third]) + 1
                raise DataError(code, **values | {"row": row}) from None
            raise

    @property
    def _third(self) -> int:
        return max(len(one.cells) for one in (*self.counts.values(), *self._scores.values())) + 1

    def _by_third(self, name: str | None, counts: CellCounts) -> Floats:
        """The rows and the people of each cell, in each third."""
        amounts = np.zeros((2, len(THIRDS), len(counts.cells))) + self._aside.get(name or "", 0)
        amounts[:, USED] = [counts.rows, counts.people] - amounts.sum(axis=1)
        return amounts

    def _spread(self, cells: pd.Series, amounts: Floats) -> tuple[pd.Series, Floats]:
        rows, people = np.pad(amounts, [(0, 0), (0, 0), (0, self._third - len(cells))])
        places = np.where(rows > 0, np.arange(self._third), -1)
        if rows[USED].max() > 1:  # or distinct ages would pass for the respondents' numbers
            places[USED, -1] = rows[USED].argmax()
        return cells.reindex(places.ravel()).reset_index(drop=True), people.ravel().clip(0)

    def _spread_scores(self, name: str) -> tuple[pd.Series, Floats]:
        counts = self._scores[name]
        return self._spread(pd.Series(counts.cells), self._by_third(None, counts))

    def _as_text(self, cell: Any) -> str:
        return as_text(cell).replace(".", self.mark) if isinstance(cell, float) else as_text(cell)

    def _add(self, name: str, cells: pd.Series, people: Floats, rows: Integers) -> Factorised:
        earlier = self.counts.get(name)
        if earlier and not earlier.complete and earlier.cells.dtype == cells.dtype == float:
            column = Factorised(cells.to_numpy())
            kept = earlier.would_keep(column.cells, self.codes)
            counts = CellCounts.of(Factorised.of(cells[kept]), people[kept], rows[kept])
        else:
            counts = CellCounts.of(column := Factorised.of(cells), people, rows)
        counts = earlier.merged(counts) if earlier else counts
        self.counts[name] = counts.cut(self.codes, self.mark)
        return column

    def _is_open(self, name: str) -> bool:
        """Free text that is not analysed has nothing more to tell."""
        counts = self.counts.get(name)
        return name in self.columns or not counts or counts.complete or not counts.is_worded

    def _needs_others(self, name: str) -> bool:
        """Words are read, and a code close to the real values is judged, beside other columns."""
        if (counts := self.counts[name]).cells.dtype == object:
            return counts.is_worded
        tally = pd.Series(counts.people, counts.cells)
        return any(
            standing(code, tally.drop(list({*self.codes} - {code}), errors="ignore"))
            not in (None, "apart")
            for code in self.codes
        )
