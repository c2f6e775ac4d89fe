"""Missing cells, integrated out of a normal density with covariances.

The log-density is linear in the features φ(y) = [1, y, yᵢyⱼ for i ≤ j]. Put zeros in a row's gaps,
and let h and -P be the log-density's first and second derivatives by the c missing cells. Given
the rest of the row, those cells are normal with covariance C = P⁻¹ and mean m = Ch, and

    log p(observed) = log p(zero-filled row) + ½ (h·m - log det P + c log 2π)
    E φ(y)          = φ(zero-filled row) + φ′·m + ½ φ″·(mm′ + C)

So the cost follows the number of gaps in a row, not the number of patterns, and only c × c
matrices are inverted, once for each pattern.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from latentia.engine.algebra import plain_floats
from latentia.engine.protocols import Floats, Integers


class Gaps(NamedTuple):
    """The rows that lack any cell, sample by sample and in the order of their patterns."""

    rows: Integers  # where each stands in its sample
    y: Floats  # of those rows, with zeros in the gaps
    firsts: Integers  # where each pattern's rows begin, and the last one's end
    items: Integers  # that each pattern lacks, in the first ``sizes`` columns
    sizes: Integers
    bounds: Integers  # sample i has the patterns from bounds[i] up to bounds[i + 1]
    products: Integers  # the `product_index`

    @classmethod
    def of(cls, samples: Sequence[Floats]) -> "Gaps | None":
        rows = [np.flatnonzero(np.isnan(y).any(axis=1)) for y in samples]
        if not (source := np.arange(len(rows)).repeat(list(map(len, rows)))).size:
            return None
        y = np.concatenate([y[some] for y, some in zip(samples, rows, strict=True)])
        order = np.lexsort([*np.packbits(np.isnan(y), axis=1).T, source])
        missing = np.isnan(y := y[order])
        changes = (missing[1:] != missing[:-1]).any(axis=1) | (source[1:] != source[:-1])
        firsts = np.flatnonzero(np.r_[True, changes, True])
        sizes = (patterns := missing[firsts[:-1]]).sum(axis=1)
        items = np.argsort(~patterns, axis=1, kind="stable")[:, : sizes.max()].copy()
        bounds = source[firsts[:-1]].searchsorted(np.arange(len(rows) + 1))
        filled = np.ascontiguousarray(np.where(missing, 0, y))
        layout = firsts, items, sizes, bounds, product_index(y.shape[1])
        return cls(np.concatenate(rows)[order], filled, *layout)

    def correct(self, natural: Floats, log_densities: Floats) -> None:
        """Take those of one sample's zero-filled rows to those of the observed cells, in place."""
        self._of_all(natural, log_densities, np.zeros((0, 0, 0)))

    def expected(self, natural: Floats, posteriors: Floats) -> Floats:
        """What the gaps add on average to the sums of the zero-filled rows' features."""
        self._of_all(
            natural, np.ascontiguousarray(posteriors, self.y.dtype), sums := np.zeros(natural.shape)
        )
        return sums

    def integrate(
        self, natural: Floats, source: Integers, chosen: Integers, cells: Floats, sums: Floats
    ) -> None:
        """Either of the two, on any samples: see `gap_kernel.integrate`."""
        from latentia.engine.compute.gap_kernel import integrate  # Numba is slow to import

        integrate(self, natural, source, chosen, cells, sums)

    def _of_all(self, natural: Floats, cells: Floats, sums: Floats) -> None:
        starts = np.zeros(len(natural), np.intp), np.arange(len(natural))
        self.integrate(plain_floats(natural), *starts, cells.reshape(1, -1, cells.shape[-1]), sums)


@cache
def product_index(n_items: int) -> Integers:
    """Where yᵢyⱼ stands among the features, shape (items, items)."""
    upper = np.triu_indices(n_items)
    index = np.empty((n_items, n_items), dtype=np.intp)
    index[upper] = index.T[upper] = 1 + n_items + np.arange(len(upper[0]))
    return index
