"""The analysed rows of a table in chunks, one by one, as standard errors and tests need them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from latentia.data.chunked.arrays import ChunkedArray, each, kept, total
from latentia.data.chunked.chunk import Chunk
from latentia.data.chunked.lazy import Parts
from latentia.engine.chunks import sample_of
from latentia.engine.protocols import Booleans, Floats
from latentia.engine.sample import Sample
from latentia.inference.design import Design
from latentia.models.chunked.coding import Coder, Recoding

PIECE_ROWS = 4096  # whose scores, with one for each parameter, are in memory together


class People:
    """Its arrays are chunked. ``parts`` are those of a `ColumnSummary`."""

    def __init__(self, parts: Parts, has_sampling: bool = False) -> None:
        self._pieces, self._has_sampling = ChunkedArray.of(parts, _pieces), has_sampling
        self._used = each(lambda piece: piece if len(piece.places) else None, self._pieces)
        self.values = each(attrgetter("values"), self._used)

    @cached_property
    def design(self) -> Design:
        if not self._has_sampling:
            return Design(kept(each(attrgetter("weights"), self._used)))
        both = kept(each(lambda piece: (piece.frequency, piece.weights), self._used))
        return Design(both[0], both[1] / both[0])

    def sample(self, coders: Sequence[Coder]) -> Sample:
        recoding = Recoding(coders, (), 1.0)
        y = each(lambda piece: recoding(piece).y, self._used)
        return sample_of(y, None, self.design.weights)

    def column(self, coder: Callable[[Floats], Floats]) -> Floats:
        """Kept by itself, so that a pass that needs little else reads little."""
        return kept(each(coder, self.values))

    def file_rows(self, chosen: Booleans) -> list[int]:
        """The numbers, from 1, of the ``chosen`` among the analysed rows."""
        nobody = each(attrgetter("places"), self._pieces)
        places = each(lambda piece, rows: piece.places[rows], self._used, chosen, otherwise=nobody)
        lengths, found = total(lambda piece, rows: ([piece.length], [rows]), self._pieces, places)
        before = np.cumsum(lengths) - lengths
        return np.concatenate(list(map(np.add, before + 1, found))).tolist()


def _pieces(chunk: Chunk) -> list[Chunk]:
    """``places`` stay those in the chunk, whose ``length`` the last piece alone has."""
    starts = range(0, max(len(chunk.places), 1), PIECE_ROWS)
    pieces = []
    for low in starts:
        arrays: dict[str, Any] = {
            name: array[low : low + PIECE_ROWS]
            for name in ("values", "weights", "frequency", "places")
            if (array := getattr(chunk, name)) is not None
        }
        pieces.append(chunk._replace(**arrays, length=chunk.length if low == starts[-1] else 0))
    return pieces
