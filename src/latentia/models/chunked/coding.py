"""From a lazy table to a summary, and from a summary to the rows that the engine fits."""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from latentia.data.arrays import Column, numbers
from latentia.data.chunked.chunk import Chunk, Roles
from latentia.data.chunked.lazy import LazyTable
from latentia.data.chunked.summary import ColumnSummary, summarised
from latentia.data.codes import Counts, refuse_coded, undeclared_codes
from latentia.data.columns import select_columns
from latentia.data.predictors import Numeric
from latentia.data.screening import screen_columns
from latentia.engine.chunks import Chunks
from latentia.engine.compute.parallel import on_threads, one_thread
from latentia.engine.protocols import Floats
from latentia.engine.sample import Rows, Sample
from latentia.messages import Finding, SettingsError


class Standardised(NamedTuple):
    """How one column is coded: as a z-score."""

    column: int
    centre: float
    spread: float

    def __call__(self, values: Floats) -> Floats:
        return (values[:, self.column] - self.centre) / self.spread


class LookedUp(NamedTuple):
    """Or by a table of its values, which ends with NaN."""

    column: int
    values: Floats
    codes: Floats

    @classmethod
    def of(cls, summary: ColumnSummary, j: int, encode: Callable[[Column], Floats]) -> "LookedUp":
        values = np.r_[summary.census.tallies[j].values, np.nan]
        return cls(j, values, encode(summary.column(j, values)))

    def __call__(self, values: Floats) -> Floats:
        return self.codes[np.searchsorted(self.values, values[:, self.column])]


class AsPredictor(NamedTuple):
    """Or as a numeric predictor, which may be cyclic."""

    column: int
    predictor: Numeric

    def __call__(self, values: Floats) -> Floats:
        return self.predictor.z_scores(values[:, self.column])


Coder = Standardised | LookedUp | AsPredictor


@dataclass(frozen=True)
class Recoding:
    """Makes the engine's rows of a chunk. It is small, since it goes to the workers every pass."""

    y: Sequence[Coder]
    x: Sequence[Coder]
    factor: float

    def __call__(self, chunk: Chunk) -> Sample:
        return self.sample(chunk.values, chunk.weights * self.factor)

    def sample(self, values: Floats, weights: Floats) -> Sample:
        y, x = (np.empty((len(coders), len(values))) for coders in (self.y, self.x))
        for column, coder in zip([*y, *x], [*self.y, *self.x], strict=True):
            column[:] = coder(values)
        return Sample(y.T, x.T, weights)


def rows_of(summary: ColumnSummary, y: Sequence[Coder], x: Sequence[Coder] = ()) -> Rows:
    """All the rows. If few are distinct, as with a dozen yes-no items, they are in memory."""
    recoding = Recoding(y, x, summary.factor)
    pilot = recoding.sample(summary.pilot.values, summary.pilot.weights).collapsed()
    if summary.whole:
        return pilot
    return Chunks(summary.parts, recoding, pilot, summary.n, summary.census.used)


@contextmanager
def summary_of(table: LazyTable, roles: Roles) -> Generator[ColumnSummary]:
    with one_thread(), summarised(table, roles, on_threads) as summary:
        yield summary


def roles_of(table: LazyTable, weights: Any, indicators: Any = None) -> Roles:
    """Read the arguments of ``fit``. Given ``indicators``, the table's other columns predict."""
    frequency = weight_column(table, weights)
    columns = [name for name in table.columns if name != frequency]
    if indicators is None:
        roles = Roles(columns, (), frequency)
    else:
        names = indicator_columns(table, indicators)
        columns = [name for name in columns if name not in names]
        roles = Roles(names, columns, frequency)
    if not (columns and roles.indicators):
        raise SettingsError("large-no-columns")
    return roles


def weight_column(table: LazyTable, weights: Any) -> str | None:
    if weights is None:
        return None
    names = select_columns(table.header, [weights]) if isinstance(weights, str) else []
    if len(names) != 1:
        raise SettingsError("large-by-name", argument="sample_weight", example='"count"')
    return names[0]


def indicator_columns(table: LazyTable, y: Any) -> list[str]:
    if isinstance(y, LazyTable) and y.header is table.header:
        return y.columns
    if not isinstance(y, str | list | tuple) or not all(isinstance(name, str) for name in y):
        raise SettingsError("large-by-name", argument="y", example='["Q1", "Q2"]')
    return select_columns(table.header, y)


def screen_numbers(
    summary: ColumnSummary, columns: Sequence[int], keep: Collection[float]
) -> list[Finding]:
    """`screen_columns`, on all rows."""
    findings, stand_ins = [], [summary.stand_in(j) for j in columns]
    counts = {one.name: Counts.of(numbers([one])[:, 0], weights) for one, weights in stand_ins}
    refuse_coded(undeclared_codes(counts, keep))
    for column, weights in stand_ins:
        findings += screen_columns(numbers([column]), [column.name], keep, weights)
    return findings


def refuse(options: Mapping[str, Any]) -> None:
    """Refuse those of the options, by their spelling, which were asked for."""
    if asked := [option for option, given in options.items() if given]:
        raise SettingsError("large-option", options=asked)
