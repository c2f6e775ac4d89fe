"""The chunks that were read, coded as the codebook of their stand-in says."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from latentia.data.chunked.cell_counts import Factorised
from latentia.data.chunked.lazy import LazyTable, Mapper, Parts, Spool
from latentia.data.chunked.scanning import Scan
from latentia.data.chunked.tallied import Stretch, Tallies
from latentia.data.codebook.coding import coded
from latentia.data.scales import Scale
from latentia.engine.protocols import Booleans
from latentia.study.preparation import add_scales
from latentia.study.settings import ScaleSettings
from latentia.study.variables import Variables


@dataclass(frozen=True)
class ChunkCoding:
    """Codes each cell as it is in the stand-in's ``variables``, and scores the ``scales``.

    It holds no rows, and so can go to a cluster. The rows that are not ``included`` are blank.
    """

    tallies: Tallies
    variables: Variables
    scales: Sequence[ScaleSettings] = ()

    def frame(self, names: Sequence[str], stretch: Stretch, included: Booleans) -> pd.DataFrame:
        scales = self.scored(stretch, included) if set(names) - self._own else ()
        scores = {scale.name: scale.values for scale in scales}
        return pd.DataFrame(
            {n: scores[n] if n in scores else self.column(n, stretch, included) for n in names}
        )

    def scored(self, stretch: Stretch, included: Booleans) -> list[Scale]:
        items = (item for scale in self.scales for item in scale.items if item in self._own)
        variables = copy(self.variables)
        variables.table = self.frame(list(dict.fromkeys(items)), stretch, included)
        return add_scales(variables, self.scales, screen=False, excluded=int((~included).sum()))

    def column(self, name: str, stretch: Stretch, included: Booleans) -> pd.Series:
        column = stretch.columns[self.variables.codebook.entries[name].column]
        values = self._distinct(name, column).iloc[column.places].reset_index(drop=True)
        return values if included.all() else values[included].reindex(values.index)

    @property
    def _own(self) -> set[str]:
        return set(self.variables.codebook.entries)

    def _distinct(self, name: str, column: Factorised) -> pd.Series:
        variables, tallies = self.variables, self.tallies
        entry = variables.codebook.complete(name)
        if tallies.counts[entry.column].complete or variables.treated.get(name) == "categories":
            return variables.table[name].reindex(tallies.rows_of(entry.column, column.cells))
        return coded(entry, tallies.typed(entry.column, column.cells), tallies.mark)


class CodedTable(LazyTable):
    """The ``stretches`` that were read from ``source``, as the analysis takes them."""

    def __init__(
        self, source: Scan, stretches: Spool, coding: ChunkCoding, included: Booleans
    ) -> None:
        super().__init__(coding.variables.table.iloc[:0])
        self.source, self.stretches, self.coding, self.included = (
            source,
            stretches,
            coding,
            included,
        )
        self.progress = stretches.progress

    def frames(self, columns: Sequence[str]) -> Iterator[pd.DataFrame]:
        for stretch in self.stretches:
            yield self.coding.frame(columns, stretch, self.included[stretch.rows])

    @contextmanager
    def kept(
        self, work: Callable[[pd.DataFrame], Any], columns: Sequence[str], mapper: Mapper
    ) -> Generator[Parts]:
        """Rows that lie on a cluster are coded there, and stay there."""
        code = partial(_coded, self.coding, work, columns)
        held = self.source.on_workers(code, self.coding.tallies.columns, self.included)
        with held or super().kept(work, columns, mapper) as parts:
            yield parts


def _coded(
    coding: ChunkCoding,
    work: Callable[[pd.DataFrame], Any],
    columns: Sequence[str],
    cells: pd.DataFrame,
    included: Booleans,
) -> Any:
    return work(coding.frame(columns, Stretch.of(cells), included))
