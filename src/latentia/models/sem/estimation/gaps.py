"""Normal rows with missing answers: what the gaps hold on average, and the information they cost.

With the precision K of a whole row, its gaps m have the covariance C = (Kₘₘ)⁻¹ given the rest, so
only small matrices are inverted. The last column of every row is the constant 1.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from latentia.engine.algebra import LOG_2PI, invert
from latentia.engine.compute.gaps import product_index
from latentia.engine.protocols import Floats, Integers

CELLS_AT_ONCE = 2**19


class GapBlock(NamedTuple):
    """Neighbouring rows with equally many gaps."""

    rows: slice
    patterns: Integers  # the missing columns of each
    pattern: Integers  # of each row
    firsts: Integers  # the row at which each pattern begins
    cells: Integers  # where the patterns' covariances stand in a flattened matrix


class RowSums(NamedTuple):
    """Rows under a batch of weights."""

    weights: Floats
    n: Floats
    complete: Floats  # the products of the complete rows

    def take(self, draws: Integers) -> "RowSums":
        return self if len(self.n) == 1 else RowSums(*(part[draws] for part in self))


class Completed(NamedTuple):
    """Rows with their gaps filled, and the ``covariances`` of each pattern's gaps, flattened."""

    rows: Floats
    pattern: Integers
    covariances: csr_array

    def missing_information(
        self, weights: Floats, expected: Floats | None = None, dtype: type = float
    ) -> Floats:
        """The covariance of the products yᵢyⱼ (i ≤ j) given the answers, summed over the rows.

        With the ``expected`` moments of a row, it is the average over its possible answers.
        """
        size = self.rows.shape[1]
        index, (first, second) = product_index(size) - 1 - size, np.triu_indices(size)
        counts = np.bincount(self.pattern, weights, self.covariances.shape[0])
        by_cell, total = self.covariances.tocsc(), np.zeros((len(first),) * 2, dtype)
        sources = [] if expected is not None else self._sources(weights)
        for j in range(size - 1):
            own = by_cell[:, j * size + j : (j + 1) * size]
            if not len(patterns := np.unique(own.indices)):
                continue
            # The sum of C[j, l] (ŷŷ′ + C / 2)[k, n] over the rows, by l from j on, k and n.
            weighted = own[patterns].toarray() * counts[patterns, None]
            slab = (self.covariances[patterns].T @ weighted).T.reshape(-1, size, size) / 2
            if expected is not None:
                slab = weighted.sum(axis=0)[:, None, None] * expected - slab
            for vectors, shares in sources:
                ends = shares.indptr[j * size + j : (j + 1) * size + 1]
                for other in np.flatnonzero(np.diff(ends)):
                    cell = slice(ends[other], ends[other + 1])
                    some = vectors[shares.indices[cell]]
                    slab[other] += (some.T * shares.data[cell]) @ some
            slab[0] /= 2
            slab = np.pad(slab, ((j, 0), (0, 0), (0, 0)))
            part = (slab[first, second] + slab[second, first]).T
            part[j] *= 2
            total[index[j]] += part
        for low in range(0, len(total), size):  # add its transpose, without a second such matrix
            band = slice(low, low + size)
            total[band, low:] = both = total[band, low:] + total[low:, band].T
            total[low:, band] = both.T
        return total

    def _sources(self, weights: Floats) -> list[tuple[Floats, csc_array]]:
        """Vectors, with their weighted covariances. A few stand for a common pattern's rows."""
        counts, size = np.bincount(self.pattern), self.rows.shape[1]
        rare = np.flatnonzero(counts[self.pattern] <= 2 * size).astype(np.int32)
        shape = len(weights), self.covariances.shape[0]
        owners = csr_array((weights[rare], (rare, self.pattern[rare])), shape=shape)
        sources = [(self.rows, (owners @ self.covariances).tocsc())]
        if len(common := np.flatnonzero(counts[1:] > 2 * size) + 1):
            members = (self.pattern == pattern for pattern in common)
            roots = [np.linalg.qr(self.rows[r] * np.sqrt(weights[r, None]), "r") for r in members]
            sources.append((np.vstack(roots), self.covariances[common.repeat(size)].tocsc()))
        return sources


class GappedRows:
    """Rows in the ``order`` of their gaps, the complete ones first. A gap holds a zero."""

    def __init__(self, values: Floats) -> None:
        gaps = np.isnan(values)
        counts, keys = gaps.sum(axis=1), np.packbits(gaps, axis=1)
        self.order = np.lexsort((*keys.T, counts))
        self.rows = np.ones((len(values), values.shape[1] + 1))
        for low in range(0, len(values), 4096):
            self.rows[low : low + 4096, :-1] = np.nan_to_num(values[self.order[low : low + 4096]])
        self.counts, keys, self.size = counts[self.order], keys[self.order], self.rows.shape[1]
        self.n_complete = low = int((counts == 0).sum())
        self.blocks: list[GapBlock] = []
        while low < len(values):
            count = self.counts[low]
            most = low + max(CELLS_AT_ONCE // max(self.size, count**2), 1)
            rows = slice(low, low := min(most, int(np.searchsorted(self.counts, count, "right"))))
            is_new = np.r_[True, (keys[rows][1:] != keys[rows][:-1]).any(axis=1)]
            patterns = np.nonzero(gaps[self.order[rows][is_new]])[1].reshape(-1, count)
            cells = (patterns[:, :, None] * self.size + patterns[:, None]).ravel().astype(np.int32)
            firsts = np.flatnonzero(is_new)
            self.blocks.append(GapBlock(rows, patterns, is_new.cumsum() - 1, firsts, cells))

    def summed(self, weights: Floats) -> RowSums:
        """``weights`` has a row for each draw, in the order of these rows."""
        whole = self.rows[: self.n_complete]
        products = np.array([(whole.T * draw[: len(whole)]) @ whole for draw in weights])
        return RowSums(weights, weights.sum(axis=1), products)

    def expect(self, moments: Floats, sums: RowSums) -> tuple[Floats, Floats, Floats]:
        """The log-likelihood, the precision, and the rows' expected products."""
        precision, volume = invert(moments)
        products, count = sums.complete + np.zeros_like(moments), len(moments)
        gaps = sums.weights @ self.counts
        deviance = sums.n * (volume - 1) - gaps + (sums.n * (self.size - 1) - gaps) * LOG_2PI
        for block in self.blocks:
            filled, covariances, log_precision = self._filled(block, precision)
            weights = sums.weights[:, block.rows]
            people = np.add.reduceat(weights, block.firsts, axis=1)
            cells = (np.arange(count)[:, None] * self.size**2 + block.cells).ravel()
            unsure = np.bincount(
                cells, (covariances * people[..., None, None]).ravel(), products.size
            )
            products += (filled.mT * weights[:, None]) @ filled + unsure.reshape(products.shape)
            deviance = deviance + (people * log_precision).sum(axis=1)
        return -(deviance + (precision * products).sum(axis=(1, 2))) / 2, precision, products

    def completed(self, precision: Floats) -> Completed:
        """Under one ``precision``. The complete rows have the pattern 0."""
        rows = self.rows.copy() if self.blocks else self.rows
        cells: list[np.ndarray] = [np.zeros(0, np.int32)]
        values = [np.zeros(0)]
        for block in self.blocks:
            filled, covariances, _ = self._filled(block, precision[None])
            rows[block.rows] = filled[0]
            cells.append(block.cells)
            values.append(covariances.ravel())
        pattern, starts = self._patterns
        parts = np.concatenate(values), np.concatenate(cells), starts
        return Completed(rows, pattern, csr_array(parts, shape=(len(starts) - 1, self.size**2)))

    @cached_property
    def _patterns(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's, and where each one's covariances begin. Small integers halve the memory."""
        pattern, sizes = np.zeros(len(self.rows), np.int32), [0]
        for block in self.blocks:
            pattern[block.rows] = len(sizes) + block.pattern
            sizes += [block.patterns.shape[1] ** 2] * len(block.patterns)
        return pattern, np.cumsum([0, *sizes], dtype=np.int32 if sum(sizes) < 2**31 else np.intp)

    def _filled(self, block: GapBlock, precision: Floats) -> tuple[Floats, Floats, Floats]:
        rows, (count, size) = self.rows[block.rows], block.patterns.shape
        among = precision.reshape(len(precision), -1)[:, block.cells]
        covariances, volume = invert(among.reshape(-1, count, size, size))
        at = np.arange(len(rows))[:, None], block.patterns[block.pattern]
        filled = np.tile(rows, (len(precision), 1, 1))
        pulls = (rows @ precision)[:, *at]
        filled[:, *at] = -np.einsum("brij,brj->bri", covariances[:, block.pattern], pulls)
        return filled, covariances, volume


def coefficients(u: Floats, w: Floats) -> Floats:
    """Those of the products yᵢyⱼ (i ≤ j) in (u·y)(w·y), for each pair of columns."""
    i, j = np.triu_indices(len(u))
    return (u[i] * w[j] + u[j] * w[i]) / (1 + (i == j))[:, None]
