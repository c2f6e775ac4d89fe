"""People's posteriors over the nodes, a patch of neighbours at a time.

With three traits, a person can be at a tenth of the nodes. People who answered alike share those,
so a patch is a small dense matrix, and what is averaged over it is a matrix product in the cache.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from latentia.engine.compute.parallel import on_threads
from latentia.engine.protocols import Floats, Integers
from latentia.families.item_response import ItemResponse
from latentia.gates.quadrature import normal_weights

Result = TypeVar("Result")

PATCH_CELLS, FEWEST_ROWS, MOST_ROWS = 2**17, 64, 256
AT_ONCE = 8  # patches that the cores share; their results may be large
# From so many rows × nodes, the rounding of float32 averages out to about 10⁻⁷ of a sum over rows.
MANY_CELLS = 2**21
NEGLIGIBLE = {4: 1e-8, 8: 1e-12}  # by the bytes of a float: of a person's highest posterior


class Patch(NamedTuple):
    """``shares`` (rows, nodes) are the posteriors, and ``places`` the categories of the answers."""

    rows: Integers
    nodes: Integers
    shares: Floats
    logliks: Floats
    places: Integers

    def answer_means(self, values: Floats) -> Floats:
        """Average `by_answer` values of the answers given. The shape is (rows, items, width)."""
        means = self.shares @ values[self.nodes].reshape(len(self.nodes), -1)
        places = self.places + values.shape[1] * np.arange(len(means))[:, None]
        return means.reshape(-1, values.shape[2]).take(places, axis=0)


class Posteriors:
    """Of the rows of ``codes``. Each group has a row of ``log_priors``; by default, N(0, 1)."""

    def __init__(
        self,
        family: ItemResponse,
        table: Floats,
        codes: Floats,
        dtype: type = np.float64,
        log_priors: Floats | None = None,
        group: Integers | None = None,
    ) -> None:
        self.dtype, self._categories, self._codes = dtype, family.categories, codes
        logs = family.curves(table, family.nodes).logs[0]
        logs = logs[family.categories.item, family.categories.code]
        priors = np.log(normal_weights(family.nodes)) if log_priors is None else log_priors
        self._logs = np.vstack([logs, priors], dtype=dtype)
        self._group = np.zeros(len(codes), np.intp) if group is None else group
        # A rough place is enough to tell who is near whom.
        leanings = np.nan_to_num(codes / (np.array(family.levels) - 1) - 0.5)
        places = leanings @ np.linalg.pinv(table[0, :, : family.n_traits], rcond=0.1).T
        size = np.clip(PATCH_CELLS // family.n_components, FEWEST_ROWS, MOST_ROWS)
        self._neighbours = list(_halved(places, np.arange(len(codes)), size))

    def each(self, work: Callable[[Patch], Result]) -> Iterator[Result]:
        """Apply ``work`` to every patch, in an order that depends on the rows alone."""
        for low in range(0, len(self._neighbours), AT_ONCE):
            some = self._neighbours[low : low + AT_ONCE]
            yield from on_threads(partial(self._work, work), some)

    def by_row(self, work: Callable[[Patch], Sequence[Floats]]) -> list[Floats]:
        """Put together the arrays that ``work`` gives, each with an entry for each row."""
        wholes: list[Floats] = []
        for rows, parts in zip(self._neighbours, self.each(work), strict=True):
            wholes = wholes or [np.empty((len(self._codes), *part.shape[1:])) for part in parts]
            for whole, part in zip(wholes, parts, strict=True):
                whole[rows] = part
        return wholes

    def logliks(self) -> Floats:
        return self.by_row(lambda patch: [patch.logliks])[0]

    def _work(self, work: Callable[[Patch], Result], rows: Integers) -> Result:
        places, count = self._categories.places(self._codes[rows]), len(self._categories.item)
        features, across = np.zeros((len(rows), len(self._logs)), self.dtype), np.arange(len(rows))
        features[across[:, None], places] = 1
        features[:, count] = 0  # where skipped items point
        features[across, count + self._group[rows]] = 1
        logs = features @ self._logs
        logs -= (peaks := logs.max(axis=1, keepdims=True))
        floor = self.dtype(np.log(NEGLIGIBLE[logs.itemsize]))
        nodes = np.flatnonzero(logs.max(axis=0) > floor)
        logs = logs.take(nodes, axis=1)
        # Exact zeros, so that nobody's posterior depends on their neighbours'.
        shares = np.exp(logs.clip(floor, 0)) * (logs > floor)
        shares /= (totals := shares.sum(axis=1, keepdims=True))
        return work(Patch(rows, nodes, shares, (peaks + np.log(totals))[:, 0], places))


def precision_of_sums(family: ItemResponse, rows: int) -> type:
    """For what is only reported once it is summed over so many rows."""
    return np.float32 if rows * family.n_components > MANY_CELLS else np.float64


def by_answer(parts: Sequence[Floats], dtype: type) -> Floats:
    """Join ``parts`` (categories, width, nodes) as (nodes, categories and one of zeros, widths)."""
    joined = np.concatenate(parts, axis=1, dtype=dtype)
    values = np.zeros((joined.shape[2], len(joined) + 1, joined.shape[1]), dtype)
    values[:, :-1] = joined.transpose(2, 0, 1)
    return values


def _halved(places: Floats, rows: Integers, most: int) -> Iterator[Integers]:
    """Cut the ``rows`` across their widest direction until no part has more than ``most``."""
    if len(rows) <= most:
        yield rows
        return
    along = places[rows, places[rows].var(axis=0).argmax()]
    half = -(-len(rows) // most) // 2 * most
    for part in np.split(rows[along.argpartition(half)], [half]):
        yield from _halved(places, part, most)
