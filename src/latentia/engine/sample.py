"""Weighted rows, served to a mixture as blocks of features."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, reduce
from itertools import pairwise
from operator import add
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from latentia.engine.algebra import common_of, width_of
from latentia.engine.compute.parallel import on_threads
from latentia.engine.compute.tiles import Tiles
from latentia.engine.protocols import Family, Floats, Integers, Part

BLOCK_ROWS = 4096
PART_ROWS = 8 * BLOCK_ROWS
BLOCK_POSTERIORS = 2**18  # thousands of quadrature nodes leave room for fewer rows
BLOCK_FEATURES = 2**20
# Features can grow as the square of the columns. Past this many, they are rebuilt on every pass.
CACHED_FEATURES = 2**25


class Block(NamedTuple):
    gate_features: Any
    family_features: Any
    weights: Floats
    members: Floats | None


class Rows(Protocol):
    """What fitting asks of the data, whether they lie in memory, in a file or on a cluster."""

    @property
    def n(self) -> float:
        """The total weight."""
        ...

    def __len__(self) -> int: ...

    def thinned(self, rows: int, rng: np.random.Generator) -> "Sample":
        """A random subsample of at most ``rows`` rows, in memory."""
        ...

    def summed(self, work: "Callable[[Sample], tuple[Floats, ...]]") -> tuple[Floats, ...]:
        """Apply ``work`` to each part of the rows, and add up its arrays in the parts' order."""
        ...


class Sample:
    """Indicators ``y``, predictors ``x`` and weights, one row each.

    ``members``, shape (rows, components), replaces the posteriors where membership is given. The
    likelihood is then Σ members · log(gate · family).
    """

    def __init__(
        self,
        y: Floats,
        x: Floats | None = None,
        weights: Floats | None = None,
        members: Floats | None = None,
    ) -> None:
        self.y, self.members = y, members
        self.x = np.empty((len(y), 0)) if x is None else x
        self.weights = np.ones(len(y)) if weights is None else weights
        self.n = float(self.weights.sum())
        self._rows_in_all = len(y)  # of the sample that this one is a part of
        self._cache: dict[type, tuple[Any, dict[Any, Any]]] = {}

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Any) -> Self:
        return self._picked(rows, self.weights[rows])

    def reweighted(self, weights: Floats) -> Self:
        """The same rows under other weights; those of weight zero are dropped."""
        return self._picked(weights != 0, weights[weights != 0])

    def collapsed(self) -> Self:
        """Merge repeated rows into weights.

        The rows come out sorted, so that neither their order in the file nor the choice between
        repeating and weighting them can change a result.
        """
        order = np.flatnonzero(self.weights > 0)
        # Each further key sorts only the rows that are still tied.
        new, tied = np.arange(len(order)) == 0, np.arange(len(order))
        for keys in _sort_keys([a for a in (self.y, self.x, self.members) if a is not None]):
            values, groups = keys[order[tied]], new[tied].cumsum()
            within = np.lexsort((values, groups)) if new[tied[1:]].any() else values.argsort()
            order[tied], values = order[tied[within]], values[within]
            new[tied[1:]] |= values[1:] > values[:-1]
            tied = tied[~(new[tied] & np.r_[new[tied[1:]], True])]
            if not len(tied):
                break
        first = np.flatnonzero(new)
        return self._picked(order[first], np.add.reduceat(self.weights[order], first))

    def thinned(self, rows: int, rng: np.random.Generator) -> Self:
        """A random subsample of at most ``rows`` rows, or the sample itself if it is no larger."""
        if len(self) <= rows:
            return self
        # One person from each stretch of equal weight, so hardly anyone is drawn twice.
        totals = self.weights.cumsum()
        places = (np.arange(rows) + rng.random(rows)) * (totals[-1] / rows)
        drawn, times = np.unique(totals[:-1].searchsorted(places, "right"), return_counts=True)
        return self._picked(drawn, times.astype(float))

    def summed(self, work: "Callable[[Sample], tuple[Floats, ...]]") -> tuple[Floats, ...]:
        if len(self) <= PART_ROWS:
            return work(self)
        return tuple(reduce(add, each) for each in zip(*on_threads(work, self.parts), strict=True))

    @cached_property
    def parts(self) -> list[Self]:
        """Stretches of rows for the cores to share. They depend on the rows alone, as sums must."""
        return [self._part(slice(*ends)) for ends in pairwise(self._cuts())]

    @cached_property
    def by_group(self) -> dict[int, tuple[Integers, Self]]:
        """The rows of each group, where the only predictor is the group's number."""
        rows = {int(g): np.flatnonzero(self.x[:, 0] == g) for g in np.unique(self.x)}
        return {g: (some, self._part(some)) for g, some in rows.items()}

    def blocks(self, gate: Part, family: Family, dtype: type) -> Iterable[Block]:
        def width() -> int:
            return width_of(family) + gate.n_parameters // max(gate.n_components - 1, 1)

        return self.kept((gate, family), dtype, width, self.fresh_blocks(gate, family, dtype))

    def kept(
        self, model: Any, dtype: type, width: Callable[[], int], blocks: Iterator[Block]
    ) -> Iterable[Block]:
        """The ``blocks`` of a model with ``width`` features a row, built once if there is room."""
        cache = self._cache_for(Block, model)
        if dtype not in cache:
            if self._rows_in_all * (width() + self.x.shape[1]) > CACHED_FEATURES:
                return blocks
            cache[dtype] = list(blocks)
        return cache[dtype]

    def fresh_blocks(self, gate: Part, family: Part, dtype: type) -> Iterator[Block]:
        """For a single pass, which would not repay keeping the features."""
        most = min(BLOCK_ROWS, max(BLOCK_POSTERIORS // family.n_components, 128))
        if getattr(family, "is_quadratic", False):
            most = min(most, max(2 * BLOCK_FEATURES // (self.y.shape[1] + 1) ** 2, 128))
        count = -(-len(self) // most)
        for i in range(count):
            rows = slice(i * len(self) // count, (i + 1) * len(self) // count)
            yield Block(
                gate.prepare(self.x[rows].astype(dtype)),
                family.prepare(self.y[rows].astype(dtype)),
                self.weights[rows].astype(dtype),
                None if self.members is None else self.members[rows].T.astype(dtype),
            )

    def tiles(self, family: Family, dtype: type, pooled: bool) -> Tiles | None:
        """The features for the compiled E-step, if it can do this family."""
        if self.members is not None or not len(self) or not hasattr(family, "matrix"):
            return None
        cache = self._cache_for(Tiles, getattr(family, "feature_set", family))
        key = dtype, pooled and hasattr(family, "common") and bool(common_of(family).any())
        if key in cache:
            return cache[key]
        tiles = Tiles.of([(self.y, self.weights)], family, *key)
        if tiles is None or self._rows_in_all * tiles.features.shape[1] <= CACHED_FEATURES:
            cache[key] = tiles
        return tiles

    def __getstate__(self) -> dict[str, Any]:
        """Features are quicker to rebuild than to send to another process."""
        kept = {
            name: value for name, value in vars(self).items() if name not in ("parts", "by_group")
        }
        return kept | {"_cache": {}}

    def _cuts(self) -> Integers:
        return np.r_[0 : len(self) : PART_ROWS, len(self)]

    def _part(self, rows: Any) -> Self:
        part = self.take(rows)
        part._rows_in_all = self._rows_in_all
        return part

    def _picked(self, rows: Any, weights: Floats) -> Self:
        members = None if self.members is None else self.members[rows]
        return type(self)(self.y[rows], self.x[rows], weights, members)

    def _cache_for(self, kind: type, model: Any) -> dict[Any, Any]:
        """Only the latest model's features are kept."""
        owner, cache = self._cache.get(kind, (None, {}))
        if owner != model:
            self._cache[kind] = model, (cache := {})
        return cache


def _sort_keys(blocks: list[Floats]) -> Iterator[Floats]:
    """The columns from the last to the first, gaps highest. Codes are packed several to a key."""
    for block in reversed(blocks):
        block = block.astype(float, copy=False)
        if block.size and _are_whole(block[0]) and _are_whole(block):
            low, high = np.fmin.reduce(block, None), np.fmax.reduce(block, None)
            if max(-low, high) < 2**10:
                codes, base = np.fmin(block, high + 1) - low, int(high - low) + 2
                width = int(52 / np.log2(base))
                for end in range(block.shape[1], 0, -width):
                    some = codes[:, max(end - width, 0) : end]
                    yield some @ (base ** np.arange(some.shape[1])).astype(float)
                continue
        yield from (np.nan_to_num(column, nan=np.inf) for column in block.T[::-1])


def _are_whole(values: Floats) -> bool:
    return bool(((values == np.rint(values)) | np.isnan(values)).all())


class Draws(list[Sample]):
    """Small samples, such as bootstrap draws, that one call of the compiled E-step goes through."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        super().__init__(samples)
        self._tiles: dict[Any, Tiles | None] = {}

    def tiles(self, family: Family, dtype: type, pooled: bool) -> Tiles | None:
        if (key := (family, dtype, pooled)) not in self._tiles:
            given = any(sample.members is not None for sample in self)
            self._tiles[key] = None if given else Tiles.of([(s.y, s.weights) for s in self], *key)
        return self._tiles[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return Draws, (list(self),)
