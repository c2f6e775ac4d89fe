"""A linear family's features, cut into the short runs of rows that the compiled E-step reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from latentia.engine.algebra import REGISTER_BYTES, TILE_BYTES, aligned_zeros, common_of, matrix_of
from latentia.engine.compute.gaps import Gaps
from latentia.engine.compute.parallel import in_stretches
from latentia.engine.protocols import Family, Floats, Integers

WIDEST = 400  # features; wider tiles outgrow the second cache, and matrix products are faster
PREPARED_CELLS = 2**18  # features that are built at once
STRETCH_BYTES = 2**19  # of the tiles that all starts go through before the next are read
CORRECTED_BYTES = 2**21  # of the log-densities that await the integrals over their gaps


@dataclass(frozen=True)
class Tiles:
    """The rows of one or more samples. Rows of weight zero fill each sample's last tile.

    Common features, whose coefficients are alike in all components, cancel from the posteriors.
    Only their totals are kept. Rows with gaps come first, so that most tiles have none.
    """

    features: Floats  # (tiles, features, rows of a tile)
    weights: Floats  # (tiles, rows of a tile)
    widths: Integers  # past these, a tile's features are all zero
    bounds: Integers  # sample i has the tiles from bounds[i] up to bounds[i + 1]
    longest: int  # the most tiles of any sample
    tiled: Integers  # where the tiled features stand among the family's
    common: Integers
    totals: Floats  # (samples, common features)
    gaps: Gaps | None  # if they are integrated out; others are features like any
    gapped: int  # the most tiles of any sample that hold those

    @classmethod
    def of(
        cls, samples: Sequence[tuple[Floats, Floats]], family: Family, dtype: type, pooled: bool
    ) -> Self | None:
        """From each sample's rows and weights; None if the compiled step cannot do the family."""
        is_common = common_of(family) & pooled
        tiled, common = np.flatnonzero(~is_common), np.flatnonzero(is_common)
        if not hasattr(family, "matrix") or len(tiled) > WIDEST:
            return None
        rows = TILE_BYTES // np.dtype(dtype).itemsize
        bounds = np.cumsum([0, *(-(-len(y) // rows) for y, _ in samples)])
        answers, weights, incomplete = _laid_out(samples, bounds * rows, dtype)
        gaps = Gaps.of(incomplete) if hasattr(family, "integrates_gaps") else None
        if gaps:
            answers[np.isnan(answers)] = 0

        weights, totals = weights.reshape(-1, rows), np.zeros((bounds[-1], len(common)))
        features, widths = np.zeros((0, 0, 0), dtype), np.zeros(bounds[-1], np.intp)
        step = max(1, PREPARED_CELLS // (len(is_common) * rows))
        for low in range(0, bounds[-1], step):
            some = slice(low, low + step)
            part = answers.reshape(bounds[-1], rows, -1)[some].reshape(-1, answers.shape[1])
            if (matrix := matrix_of(family, family.prepare(part))) is None:
                return None
            matrix = matrix.reshape(len(matrix), -1, rows)
            if len(common):
                totals[some] = np.vecdot(matrix[common], weights[some]).T
                matrix = matrix[~is_common[: len(matrix)]]
            if len(matrix) > features.shape[1]:
                narrower = features[:low]
                features = aligned_zeros((bounds[-1], len(matrix), rows), dtype)
                features[: len(narrower), : narrower.shape[1], : narrower.shape[2]] = narrower
            features[some, : len(matrix)] = matrix.swapaxes(0, 1)
            widths[some] = len(matrix) - np.argmax(matrix[::-1].any(axis=2), axis=0)

        (held := aligned_zeros(weights.shape, dtype))[:] = weights
        layout = widths, bounds, int(np.diff(bounds).max()), tiled[: features.shape[1]], common
        gapped = int(gaps.rows.max()) // rows + 1 if gaps else 0
        return cls(features, held, *layout, np.add.reduceat(totals, bounds[:-1]), gaps, gapped)

    def sums(self, gate: Floats, family: Floats, source: Integers) -> tuple[Floats, Floats, Floats]:
        """The E-step, from the natural parameters of a constant gate and of the family.

        The totals of common features are divided between the components in proportion to size.
        """
        from latentia.engine.compute.kernel import add_sums  # Numba is slow to import

        (starts, count, every), (_, width, rows) = family.shape, self.features.shape
        sums, dtype = np.zeros((starts, count * (width + 1) + 1)), self.weights.dtype
        statistics, gaps = np.zeros(family.shape), self.gaps
        shares = np.ascontiguousarray(gate[..., 0], dtype)
        tiled = self.tiled if len(self.common) else slice(width)
        natural = np.ascontiguousarray(family[..., tiled], dtype)
        stretch = min(max(STRETCH_BYTES // (width * TILE_BYTES), 16), 4096 // rows)
        tiles = self.features, self.weights, self.widths, self.bounds, self.longest, stretch
        # The components of so many starts fill whole runs of lanes, or nearly.
        runs = max(CORRECTED_BYTES // (max(self.gapped, 1) * TILE_BYTES * rows), 1)
        step = max(runs * rows // count, 1) if gaps else starts

        def work(share: slice) -> None:
            length = count * rows + sums.shape[1] * REGISTER_BYTES // dtype.itemsize
            room = aligned_zeros((length,), dtype)
            for low in range(share.start, share.stop, step):
                some = slice(low, min(low + step, share.stop))
                cells = np.zeros((self.gapped, (some.stop - low) * count, rows), dtype)
                if gaps:
                    columns = family[some].reshape(-1, every), source[some].repeat(count)
                    gaps.correct(*columns, cells)
                given = shares[some], natural[some], source[some], cells
                add_sums(*given, *tiles, room[: count * rows], room[count * rows :], sums[some])
                if gaps:
                    statistics[some] = gaps.expected(*columns, cells).reshape(-1, count, every)

        cost = (self.longest * (width + 8) + self.gapped * every) * TILE_BYTES * count
        in_stretches(work, starts, cost // 2)
        loglik, components = sums[:, -1], sums[:, :-1].reshape(starts, count, width + 1)
        sizes = components[..., width:]
        statistics[..., tiled] += components[..., :width]
        if len(self.common):
            totals = self.totals[source]
            loglik += np.vecdot(family[:, 0, self.common], totals)
            statistics[..., self.common] += sizes * (totals / np.einsum("ski->si", sizes))[:, None]
        return loglik, sizes, statistics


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
