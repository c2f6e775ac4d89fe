"""Two passes over a lazy table, for what is known of all its rows and for a pilot sample.

Checks and codings that look at one column are given its `stand_in`, so they see a category or a
code that a single row holds. Whatever needs rows in memory is given the pilot.
"""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from latentia.data.arrays import Column, Floats
from latentia.data.chunked.chunk import KINDS, WORDS, Chunk, Roles
from latentia.data.chunked.lazy import LazyTable, Mapper, Parts
from latentia.data.chunked.tally import ENDS, Hashes, RunningMoments, Sketch, ValueCounts
from latentia.data.limits import MOST_CATEGORIES
from latentia.messages import DataError

PILOT_ROWS, PILOT_CELLS = 100_000, 4_000_000
STAND_IN_ROWS = 2000


class Census(NamedTuple):
    """The first pass."""

    length: int
    used: int
    empty: int
    people: float
    squares: float
    weight: float
    kinds: NDArray[np.intp]
    orders: list[tuple[Any, ...]]
    words: dict[float, str]
    bad_weight: tuple[int, str, str] | None
    fractions: Floats  # each column's least value that is no whole number
    moments: RunningMoments
    tallies: list[ValueCounts]
    sketch: Sketch

    @classmethod
    def of(cls, size: int, chunk: Chunk) -> "Census":
        values, weights, hashes = chunk.values, chunk.weights, chunk.hashes()
        people = weights if chunk.frequency is None else chunk.frequency
        return cls(
            chunk.length,
            len(values),
            chunk.empty,
            chunk.people,
            chunk.squares,
            float(weights.sum()),
            chunk.kinds,
            chunk.orders,
            chunk.words,
            chunk.bad_weight,
            np.where(np.floor(values) < values, values, np.inf).min(axis=0, initial=np.inf),
            RunningMoments.of(values, weights),
            [ValueCounts.of(column, people, weights, hashes) for column in values.T],
            Sketch.of(size, hashes, weights),
        )

    def merged(self, later: "Census") -> "Census":
        tallies = list(map(ValueCounts.merged, self.tallies, later.tallies))
        words, bad = self.words | later.words, later.bad_weight
        kept = {value for tally in tallies for value in tally.values[tally.values >= WORDS]}
        return Census(
            self.length + later.length,
            self.used + later.used,
            self.empty + later.empty,
            self.people + later.people,
            self.squares + later.squares,
            self.weight + later.weight,
            np.maximum(self.kinds, later.kinds),
            [(*dict.fromkeys(a + b),) for a, b in zip(self.orders, later.orders, strict=True)],
            {value: word for value, word in words.items() if value in kept},
            self.bad_weight or (bad and (self.length + bad[0], *bad[1:])),
            np.minimum(self.fractions, later.fractions),
            self.moments.merged(later.moments),
            tallies,
            self.sketch.merged(later.sketch),
        )


class HashedRows(NamedTuple):
    """Rows, each with its hash and its weight."""

    hashes: Hashes
    values: Floats
    weights: Floats

    def distinct(self) -> "HashedRows":
        hashes, first, group = np.unique(self.hashes, return_index=True, return_inverse=True)
        return HashedRows(hashes, self.values[first], np.bincount(group, self.weights))  # ty: ignore


class ColumnSummary:
    """All of a table's rows in brief. Columns are numbered as in ``names``, the indicators first.

    Attributes
    ----------
    n
        The total weight. Sampling weights are multiplied by ``factor`` to add up to the people.
    efficiency
        Kish's: the share of ``n`` that a sample without sampling weights would need.
    whole
        Whether the distinct rows are so few that the pilot is all of them, with their weights.
    """

    def __init__(self, parts: Parts, roles: Roles) -> None:
        self.parts, self.roles, self.names = parts, roles, roles.variables
        size = min(PILOT_ROWS, PILOT_CELLS // len(self.names))
        self.census = census = parts.reduce(partial(Census.of, size), Census.merged)
        if bad := census.bad_weight:
            raise DataError(bad[2], column=bad[1], row=bad[0] + 1)
        if census.used < 2:
            raise DataError("one-row", rows=census.used)
        self.n, self.factor = census.people, census.people / census.weight
        self.efficiency = self.n / (census.squares * self.factor**2)
        self.whole = len(census.sketch.lowest) <= size
        self.answered, self.centre = census.moments.weight * self.factor, census.moments.mean
        self.spread = np.sqrt(census.moments.squares / np.maximum(census.moments.weight, 1e-300))

    @cached_property
    def pilot(self) -> HashedRows:
        """A sample that depends on the rows alone, not on their order, and has every category."""
        sketch = self.census.sketch
        example_hashes = [
            tally.example_hashes
            if len(tally.values) <= MOST_CATEGORIES
            else tally.example_hashes[[0, -1]]
            for tally in self.census.tallies
        ]
        certain = np.concatenate(example_hashes)
        wanted = np.unique(np.r_[certain, sketch.frequent])
        rows = _stacked(self.parts.reduce(partial(_draw, sketch.lowest[-1], wanted), _gathered))
        if self.whole:
            return rows._replace(weights=rows.weights * self.factor)
        sure = np.isin(rows.hashes, certain) | (rows.weights > self.census.weight / sketch.size * 2)
        kept = sure | (rows.hashes < sketch.lowest[-1])
        weights = (rows.weights * np.where(sure, sketch.lowest[-1] / 2.0**64, 1))[kept]
        weights *= min(self.n, len(weights)) / weights.sum()
        return HashedRows(rows.hashes[kept], rows.values[kept], weights)

    def column(self, j: int, values: Floats) -> Column:
        """Values of column ``j`` as the user's own cells."""
        name, kind = self.names[j], KINDS[self.census.kinds[j]]
        if kind == "number":
            return Column(name, values, kind)
        cells = [None if v != v else self.census.words.get(v, v) for v in values.tolist()]
        return Column(name, np.array(cells, dtype=object), kind, self.census.orders[j])

    def stand_in(self, j: int) -> tuple[Column, Floats]:
        """A short column with weights that has the distribution of all of column ``j``.

        It is exact for up to 1,024 distinct values. Past that its ends are, and the pilot fills in.
        """
        census, tally = self.census, self.census.tallies[j]
        rows, weight = census.moments.rows[j], census.moments.weight[j]
        # Some checks count cells, and some ask whether any value occurs twice.
        copies = np.clip(tally.rows * STAND_IN_ROWS // max(rows, 1), 2, None)
        copies = np.minimum(copies, tally.rows).astype(int)
        values, weights = tally.values.repeat(copies), (tally.weights / copies).repeat(copies)
        if not tally.complete:
            drawn, low, high = self.pilot.values[:, j], *tally.values[[ENDS - 1, ENDS]]
            inside = (drawn > low) & (drawn < min(high, WORDS))
            middle, shares = drawn[inside], self.pilot.weights[inside]
            if low < census.fractions[j] < high and census.fractions[j] not in middle:
                middle, shares = np.r_[middle, census.fractions[j]], np.r_[shares, 1e-9]
            left = max(weight - weights.sum(), 1e-9)
            values, weights = np.r_[values, middle], np.r_[weights, shares / shares.sum() * left]
        if rows < census.used:
            values = np.r_[values, np.nan]
            weights = np.r_[weights, max(census.weight - weight, 1e-9)]
        order = np.argsort(values, kind="stable")
        return self.column(j, values[order]), weights[order] * self.factor

    def located(self, refusal: DataError) -> DataError:
        """A refusal of a stand-in, made true of the table."""
        code, values = refusal.finding.code, refusal.finding.values
        if values.get("column") not in self.names:
            return refusal
        j = self.names.index(values["column"])
        if code in ("many-categories", "item-continuous") and not self.census.tallies[j].complete:
            return DataError("large-many-values", column=values["column"], count=2 * ENDS)
        if code not in ("not-a-number", "not-a-count"):
            return refusal
        shown = {word[:40]: value for value, word in self.census.words.items()}
        value = shown.get(values["value"]) or float(values["value"])
        row = self.parts.reduce(partial(_first, j, value), _earlier)[1]
        return DataError(code, **values | {"row": row})


@contextmanager
def summarised(table: LazyTable, roles: Roles, mapper: Mapper) -> Generator[ColumnSummary]:
    """Read ``table`` once, and keep its rows at hand until the block ends."""
    columns = list(dict.fromkeys([*roles.variables, *roles.weights]))
    with table.kept(partial(Chunk.of, roles), columns, mapper) as parts:
        summary = ColumnSummary(parts, roles)
        try:
            yield summary
        except DataError as refusal:
            raise summary.located(refusal) from None


def _draw(highest: np.uint64, wanted: Hashes, chunk: Chunk) -> list[HashedRows]:
    hashes = chunk.hashes()
    is_wanted = wanted.take(np.searchsorted(wanted, hashes), mode="clip") == hashes
    rows = (hashes <= highest) | is_wanted
    return [HashedRows(hashes[rows], chunk.values[rows], chunk.weights[rows]).distinct()]


def _gathered(first: list[HashedRows], second: list[HashedRows]) -> list[HashedRows]:
    """Repeated rows are merged when they begin to take room, since merging takes time."""
    both = first + second
    return both if sum(len(rows.hashes) for rows in both[1:]) < PILOT_ROWS else [_stacked(both)]


def _stacked(drawn: Sequence[HashedRows]) -> HashedRows:
    return HashedRows(*map(np.concatenate, zip(*drawn, strict=True))).distinct()


def _first(j: int, value: float, chunk: Chunk) -> tuple[int, int]:
    """The chunk's length, and the first row that holds the value, from 1; 0 if none does."""
    rows = chunk.places[chunk.values[:, j] == value]
    return chunk.length, int(rows[0]) + 1 if len(rows) else 0


def _earlier(first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
    return first[0] + second[0], first[1] or (second[1] and first[0] + second[1])
