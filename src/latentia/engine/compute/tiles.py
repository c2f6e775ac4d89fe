"""A linear family's features, cut into the short runs of rows that the compiled E-step reads."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from latentia.engine.algebra import TILE_BYTES, aligned_zeros, common_of, matrix_of, plain_floats
from latentia.engine.compute.gaps import Gaps
from latentia.engine.compute.parallel import in_stretches
from latentia.engine.protocols import Booleans, Family, Floats, Integers

WIDEST = 1000  # features; wider tiles outgrow the second cache, and matrix products are faster
PREPARED_CELLS = 2**18  # features that are built at once
FASTER = 8  # than NumPy's step, by which the worth of a thread is measured
CORRECTED_BYTES = 2**21  # of the log-densities that await the integrals over their gaps


class Tiles(NamedTuple):
    """The rows of one or more samples. Rows of weight zero fill each sample's last tile.

    Common features, whose coefficients are alike in all components, cancel from the posteriors.
    Only their totals are kept. Rows with gaps come first, so that most tiles have none.
    """

    features: Floats  # (tiles, features, rows of a tile)
    weights: Floats  # (tiles, rows of a tile)
    widths: Integers  # past these, a tile's features are all zero
    bounds: Integers  # sample i has the tiles from bounds[i] up to bounds[i + 1]
    longest: int  # the most tiles of any sample
    depth: int  # 1, or the number of features if all their products count too
    tiled: Integers  # where the tiled features stand among the family's
    common: Integers
    totals: Floats  # (samples, common features)
    gaps: Gaps | None  # of a quadratic family; those of any other are features like the rest
    gapped: int  # the most tiles of any sample that hold those

    @classmethod
    def of(
        cls, samples: Sequence[tuple[Floats, Floats]], family: Family, dtype: type, pooled: bool
    ) -> "Tiles | None":
        """From each sample's rows and weights; None if the compiled step cannot do the family."""
        is_common, is_quadratic = common_of(family) & pooled, getattr(family, "is_quadratic", False)
        tiled, common = np.flatnonzero(~is_common), np.flatnonzero(is_common)
        if not hasattr(family, "matrix") or (len(tiled) > WIDEST and not is_quadratic):
            return None
        rows = TILE_BYTES // np.dtype(dtype).itemsize
        bounds = np.cumsum([0, *(-(-len(y) // rows) for y, _ in samples)])
        answers, weights, incomplete = _laid_out(samples, bounds * rows, dtype)
        answers, weights = answers.reshape(bounds[-1], rows, -1), weights.reshape(-1, rows)
        gaps = Gaps.of(incomplete) if is_quadratic else None
        if is_quadratic:
            features, widths, totals = _factors(answers, weights, bounds, len(common) > 0)
        elif made := _features(answers, weights, bounds, family, is_common):
            features, widths, totals = made
            tiled = tiled[: features.shape[1]]
        else:
            return None
        (held := aligned_zeros(weights.shape, dtype))[:] = weights
        depth = features.shape[1] if len(tiled) > features.shape[1] else 1
        layout = widths, bounds, int(np.diff(bounds).max()), depth
        gapped = int(gaps.rows.max()) // rows + 1 if gaps else 0
        return cls(features, held, *layout, tiled, common, totals, gaps, gapped)

    def sums(self, gate: Floats, family: Floats, source: Integers) -> tuple[Floats, Floats, Floats]:
        """The E-step, from the natural parameters of a constant gate and of the family."""
        starts, count, _ = family.shape
        given = plain_floats(gate[..., 0]), plain_floats(family), np.array(source, np.intp)
        sums = np.zeros(starts), np.zeros((starts, count)), np.zeros(family.shape)
        self.add_sums(given, np.arange(starts), sums)
        return sums[0], sums[1][..., None], sums[2]

    def add_sums(
        self, given: tuple[Floats, ...], chosen: Integers, sums: tuple[Floats, ...]
    ) -> None:
        """`kernel.expect`, on as many threads as it is worth."""
        from latentia.engine.compute.kernel import expect  # Numba is slow to import

        _, count, every = given[1].shape
        cost = (self.longest * (len(self.tiled) + 8) + self.gapped * every) * TILE_BYTES * count
        (rows, dtype), gaps = (self.weights.shape[1], self.weights.dtype), self.gaps
        plain = self._replace(gaps=None) if gaps else self  # or it would be compiled again
        # The components of so many starts fill whole runs of lanes, or nearly.
        runs = max(CORRECTED_BYTES // (max(self.gapped, 1) * TILE_BYTES * rows), 1)
        step = max(runs * rows // count, 1)

        def work(share: slice) -> None:
            for low in range(share.start, share.stop, step):
                some = chosen[low : min(low + step, share.stop)]
                cells = np.zeros((self.gapped, len(some) * count, rows), dtype)
                if gaps:
                    gaps.integrate(*given[1:], some, cells, sums[2][:0])
                expect(plain, given, some, cells, sums)
                if gaps:
                    gaps.integrate(*given[1:], some, cells, sums[2])

        in_stretches(work, len(chosen), cost // FASTER)


def _features(
    answers: Floats, weights: Floats, bounds: Integers, family: Family, is_common: Booleans
) -> tuple[Floats, Integers, Floats] | None:
    """A linear family's tiles, their widths, and each sample's totals of the common features."""
    count, rows, items = answers.shape
    features, widths = np.zeros((0, 0, 0), answers.dtype), np.zeros(count, np.intp)
    totals = np.zeros((count, is_common.sum()))
    step = max(1, PREPARED_CELLS // (len(is_common) * rows))
    for low in range(0, count, step):
        some = slice(low, low + step)
        if (matrix := matrix_of(family, family.prepare(answers[some].reshape(-1, items)))) is None:
            return None
        matrix = matrix.reshape(len(matrix), -1, rows)
        if is_common.any():
            totals[some] = np.vecdot(matrix[is_common[: len(matrix)]], weights[some]).T
            matrix = matrix[~is_common[: len(matrix)]]
        if len(matrix) > features.shape[1]:
            narrower = features[:low]
            features = aligned_zeros((count, len(matrix), rows), answers.dtype)
            features[: len(narrower), : narrower.shape[1], : narrower.shape[2]] = narrower
        features[some, : len(matrix)] = matrix.swapaxes(0, 1)
        widths[some] = len(matrix) - np.argmax(matrix[::-1].any(axis=2), axis=0)
    return features, widths, np.add.reduceat(totals, bounds[:-1])


def _factors(
    answers: Floats, weights: Floats, bounds: Integers, pooled: bool
) -> tuple[Floats, Integers, Floats]:
    """The same for a quadratic family. Its products are common all together, or not at all."""
    count, rows, items = answers.shape
    answers[np.isnan(answers)] = 0
    features = aligned_zeros((count, 1 + items, rows), answers.dtype)
    features[:, 0], features[:, 1:] = 1, answers.mT
    upper = np.triu_indices(items if pooled else 0)
    totals = np.zeros((len(bounds) - 1, len(upper[0])))
    for i, (low, high) in enumerate(pairwise(bounds) if pooled else ()):
        y = answers[low:high].reshape(-1, items)
        totals[i] = (y.T * weights[low:high].ravel() @ y)[upper]
    return features, np.full(count, 1 + items), totals


def _laid_out(
    samples: Sequence[tuple[Floats, Floats]], bounds: Integers, dtype: type
) -> tuple[Floats, Floats, list[Floats]]:
    """All samples' rows and weights, each from its bound on, and each one's rows with gaps."""
    answers = np.empty((bounds[-1], samples[0][0].shape[1]), dtype)
    weights, incomplete = np.zeros(bounds[-1]), []
    for (y, given), low, high in zip(samples, bounds, bounds[1:], strict=False):
        lacking = np.isnan(y @ np.ones(y.shape[1]))
        order = np.argsort(~lacking, kind="stable") if lacking.any() else slice(None)
        answers[low : (end := low + len(y))], weights[low:end] = y[order], given[order]
        answers[end:high] = answers[end - 1]
        incomplete.append(answers[low : low + np.count_nonzero(lacking)])
    return answers, weights, incomplete
