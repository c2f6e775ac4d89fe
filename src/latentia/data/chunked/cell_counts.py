"""The distinct cells of a column as the file holds them, counted in bounded memory."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from latentia.data.arrays import Floats, Integers
from latentia.data.chunked.tally import ENDS
from latentia.data.codebook import words
from latentia.data.io.cells import as_text, is_number, parse

MOST_CELLS = 4096  # distinct ones of a column that are counted exactly
UNLISTED = "Other: unlisted"  # a write-in, which stands for the rare words beyond those


class Factorised(NamedTuple):
    """A chunk's column: its distinct cells, a gap among them, and each row's place there.

    Finely measured numbers hardly repeat, and are left as they are.
    """

    cells: NDArray[Any]  # floats, or else objects
    places: NDArray[np.unsignedinteger] | slice = slice(None)

    @classmethod
    def of(cls, column: pd.Series) -> "Factorised":
        is_numeric = column.dtype.kind in "iufb"
        places, cells = pd.factorize(column.to_numpy(float) if is_numeric else column)
        cells = np.append(np.asarray(cells, float if is_numeric else object), np.nan)
        return cls(cells, (places % len(cells)).astype(np.min_scalar_type(len(cells))))


class CellCounts(NamedTuple):
    """Without gaps, and in the order in which the cells first occur."""

    cells: NDArray[Any]
    rows: Floats  # how many hold each cell
    people: Floats
    first: Integers  # of those rows
    complete: bool = True

    @classmethod
    def of(cls, column: Factorised, people: Floats, rows: Integers) -> "CellCounts":
        """Of a chunk whose rows have the numbers ``rows`` in the table."""
        places = np.arange(size := len(column.cells))[column.places]
        first = np.full(size, rows.max(initial=0))
        np.minimum.at(first, places, rows)
        held, people = (np.bincount(places, by, size)[:-1].astype(float) for by in (None, people))
        return cls(column.cells[:-1], held, people, first[:-1])

    @property
    def is_worded(self) -> bool:
        return self.cells.dtype == object and any(isinstance(cell, str) for cell in self.cells)

    def merged(self, later: "CellCounts") -> "CellCounts":
        cells, rows, people, first = map(np.concatenate, zip(self[:-1], later[:-1], strict=True))
        places, cells = pd.factorize(cells)
        earliest = np.full(len(cells), first.max(initial=0))
        np.minimum.at(earliest, places, first)
        rows, people = (np.bincount(places, amounts).astype(float) for amounts in (rows, people))
        return CellCounts(cells, rows, people, earliest, self.complete and later.complete)

    def cut(self, codes: Sequence[float], mark: str) -> "CellCounts":
        """The ``codes``, the outermost numbers and the commonest words, then a sample of numbers.

        The sample goes by hashes, so that a number which it holds has been counted in every chunk.
        """
        if len(self.cells) <= MOST_CELLS:
            return self
        numbers = self.cells
        if numbers.dtype == object:
            numbers = np.array([_quantity(cell, mark) for cell in numbers])
        is_word = np.isnan(numbers)
        rank = _ranks(numbers, numbers[~is_word], codes)
        is_write_in = [words.is_write_in(as_text(cell)) for cell in self.cells[is_word]]
        rank[is_word] = np.where(is_write_in, 1, 1 / (1 + self.people[is_word]) - 1)
        kept = np.zeros(len(rank), bool)
        kept[np.argpartition(rank, MOST_CELLS - 1)[: MOST_CELLS - 1]] = True
        counts = CellCounts(self.cells[kept], self.rows[kept], self.people[kept], self.first[kept])
        if (rare := is_word & ~kept).any():
            rows, people = (
                amounts[rare].sum(keepdims=True) for amounts in (self.rows, self.people)
            )
            unlisted = CellCounts(np.array([UNLISTED], object), rows, people, self.first[rare][:1])
            counts = counts.merged(unlisted)
        return counts._replace(complete=False)

    def would_keep(self, numbers: Floats, codes: Sequence[float]) -> NDArray[np.bool_]:
        """Which further numbers are worth counting, once these numbers have been `cut`."""
        return _ranks(numbers, self.cells, codes) <= _ranks(self.cells, self.cells, codes).max()

    def places_of(self, cells: NDArray[Any]) -> Integers:
        """-1 for a gap, and for a number that was not kept."""
        listed = pd.Index(self.cells, dtype=self.cells.dtype)
        places = listed.get_indexer(pd.Index(cells, dtype=cells.dtype))
        if not self.complete and UNLISTED in listed:
            places[(places < 0) & pd.notna(cells)] = listed.get_loc(UNLISTED)
        return places


def _ranks(numbers: Floats, known: Floats, codes: Sequence[float]) -> Floats:
    """-1 for the codes and at the ends of the ``known`` numbers; otherwise a hash from 0 to 1."""
    ranks = pd.util.hash_array(numbers) / 2.0**64
    if len(known):
        low, high = np.sort(known).take([ENDS, len(known) - ENDS], mode="clip")
        ranks[(numbers <= low) | (numbers >= high) | np.isin(numbers, codes)] = -1
    return ranks


def _quantity(cell: Any, mark: str) -> float:
    if is_number(cell, mark):
        return parse(cell, mark)
    return parts[0] if (parts := words.with_unit(as_text(cell), mark)) else np.nan
