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
MANY_CELLS, KEPT_CELLS = 2**21, 2**24
NEGLIGIBLE = {4: 1e-8, 8: 1e-12}  # by the bytes of a float: of a person's highest posterior


class AnswerValues:
    """Values of each category at each node, from ``parts`` of shape (categories, width, nodes).

    Most derivatives of a graded item are zero throughout, and those share the first column.
    """

    def __init__(self, parts: Sequence[Floats], dtype: type) -> None:
        joined = np.concatenate(parts, axis=1, dtype=dtype)
        used = np.asarray(joined.any(axis=2))
        self.columns = np.zeros((joined.shape[2], 1 + used.sum()), dtype)
        self.columns[:, 1:] = joined[used].T
        self.index = np.zeros((len(used) + 1, used.shape[1]), np.intp)  # and a skipped item's
        self.index[:-1][used] = np.arange(1, 1 + used.sum())


class Patch(NamedTuple):
    """``shares`` (rows, nodes) are the posteriors, and ``places`` the categories of the answers."""

    rows: Integers
    nodes: Integers
    shares: Floats
    logliks: Floats
    places: Integers

    def answer_means(self, values: AnswerValues) -> Floats:
        """Average the ``values`` of the answers given. The shape is (rows, items, width)."""
        means = self.shares @ values.columns[self.nodes]
        firsts = means.shape[1] * np.arange(len(means))[:, None, None]
        return means.take(values.index[self.places] + firsts)


class Posteriors:
    """Of the rows of ``codes``. Each group has a row of ``log_priors``; by default, N(0, 1).

    To ``keep`` the patches for further passes takes room, so only few enough are kept.
    """

    def __init__(
        self,
        family: ItemResponse,
        table: Floats,
        codes: Floats,
        dtype: type = np.float64,
        log_priors: Floats | None = None,
        group: Integers | None = None,
        negligible: float | None = None,
        keep: bool = False,
    ) -> None:
        self.dtype, self._categories, self._codes = dtype, family.categories, codes
        self._floor = dtype(np.log(negligible or NEGLIGIBLE[np.dtype(dtype).itemsize]))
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
        self._keeps = keep and len(codes) * family.n_components <= KEPT_CELLS
        self._kept: dict[int, Patch] = {}

    def each(self, work: Callable[[Patch], Result]) -> Iterator[Result]:
        """Apply ``work`` to every patch, in an order that depends on the rows alone."""
        numbers = range(len(self._neighbours))
        for low in numbers[::AT_ONCE]:
            yield from on_threads(partial(self._work, work), numbers[low : low + AT_ONCE])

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

    def _work(self, work: Callable[[Patch], Result], number: int) -> Result:
        patch = self._kept.get(number) or self._patch(self._neighbours[number])
        if self._keeps:
            self._kept[number] = patch
        return work(patch)

    def _patch(self, rows: Integers) -> Patch:
        places, count = self._categories.places(self._codes[rows]), len(self._categories.item)
        features, across = np.zeros((len(rows), len(self._logs)), self.dtype), np.arange(len(rows))
        features[across[:, None], places] = 1
        features[:, count] = 0  # where skipped items point
        features[across, count + self._group[rows]] = 1
        logs = features @ self._logs
        logs -= (peaks := logs.max(axis=1, keepdims=True))
        nodes = np.flatnonzero(logs.max(axis=0) > (floor := self._floor))
        shares = logs.take(nodes, axis=1)
        counted = shares > floor
        np.exp(np.maximum(shares, floor, out=shares), out=shares)
        shares *= counted  # exact zeros, so that nobody's posterior depends on their neighbours'
        shares /= (totals := shares.sum(axis=1, keepdims=True))
        return Patch(rows, nodes, shares, (peaks + np.log(totals))[:, 0], places)


def precision_of_sums(family: ItemResponse, rows: int) -> type:
    """For what is only reported once it is summed over so many rows."""
    return np.float32 if rows * family.n_components > MANY_CELLS else np.float64


def _halved(places: Floats, rows: Integers, most: int) -> Iterator[Integers]:
    """Cut the ``rows`` across their widest direction until no part has more than ``most``."""
    if len(rows) <= most:
        yield rows
        return
    along = places[rows, places[rows].var(axis=0).argmax()]
    half = -(-len(rows) // most) // 2 * most
    for part in np.split(rows[along.argpartition(half)], [half]):
        yield from _halved(places, part, most)
