"""The E-step of a constant gate and a linear family, fused into one compiled pass over the rows.

It computes what `linear_pass` and `softmax_in_place` do, but a tile's posteriors never leave the
processor's first cache. Numba compiles it on first use and keeps the result on disk.

A quadratic family's features are the upper triangle of ff′, with f = [1, y]. Only f is stored, and
the loops go through ``depth`` lines of that triangle. A linear family has just the first line.
"""

from typing import Any

import numpy as np

from latentia.engine.algebra import REGISTER_BYTES, TILE_BYTES
from latentia.engine.compute import lanes
from latentia.engine.compute.compiling import compiled, inner
from latentia.engine.compute.lanes import add_products, filled, load, store
from latentia.engine.protocols import Floats, Integers

STRETCH_BYTES = 2**19  # of the tiles that all starts go through before the next are read

Given = tuple[Floats, Floats, Integers]  # each start's log shares, natural parameters and sample
Sums = tuple[Floats, Floats, Floats]  # its log-likelihood, sizes and statistics


@compiled
def expect(tiles: Any, given: Given, chosen: Integers, cells: Floats, sums: Sums) -> None:
    """Add the E-step of the ``chosen`` starts on `Tiles` to their ``sums``.

    ``cells`` hold corrections to the log-densities in each sample's first tiles, and are left
    holding their weighted posteriors. The totals of common features are divided between the
    components in proportion to size.
    """
    (log_shares, natural, source), (loglik, sizes, statistics) = given, sums
    count, tiled, common, dtype = natural.shape[1], tiles.tiled, tiles.common, cells.dtype
    starts, width, rows = len(chosen), len(tiled), cells.shape[2]
    shares, own = np.empty((starts, count), dtype), np.empty((starts, count, width), dtype)
    origin, added = np.empty(starts, np.intp), np.zeros((starts, count * (width + 1) + 1))
    for i, start in enumerate(chosen):
        origin[i] = source[start]
        for k in range(count):
            shares[i, k] = log_shares[start, k]
            for j in range(width):
                own[i, k, j] = natural[start, k, np.uintp(tiled[j])]

    joint = lanes.aligned(count * rows, dtype)
    running = lanes.aligned(added.shape[1] * REGISTER_BYTES // cells.itemsize, dtype)
    stretch = min(max(STRETCH_BYTES * tiles.depth // (width * TILE_BYTES), 16), 4096 // rows)
    layout = tiles.widths, tiles.bounds, tiles.longest, tiles.depth, stretch
    features, weights = tiles.features, tiles.weights
    _add_sums(shares, own, origin, cells, features, weights, layout, joint, running, added)

    for i, start in enumerate(chosen):
        loglik[start], everyone = added[i, -1], 0.0
        for k in range(count):
            sizes[start, k] = added[i, k * (width + 1) + width]
            everyone += sizes[start, k]
            for j in range(width):
                statistics[start, k, np.uintp(tiled[j])] += added[i, k * (width + 1) + j]
        for j in range(len(common)):
            total, place = tiles.totals[origin[i], j], np.uintp(common[j])
            loglik[start] += natural[start, 0, place] * total
            for k in range(count):
                statistics[start, k, place] += sizes[start, k] * (total / everyone)


@inner
def _add_sums(
    log_shares: Floats,
    natural: Floats,
    source: Integers,
    cells: Floats,
    features: Floats,
    weights: Floats,
    layout: tuple[Integers, Integers, int, int, int],
    joint: Floats,
    running: Floats,
    sums: Floats,
) -> None:
    """Add to each start's row of ``sums``: every component's statistics and size, then the loglik.

    The rows are `Tiles`, of which no sample has more than ``longest``. The zeros ``joint`` and
    ``running`` are room to work in: a run for each component, and a register for each sum.
    Those move on to float64 after each ``stretch`` of tiles.
    """
    widths, bounds, longest, depth, stretch = layout
    (_, count, size), width, number = natural.shape, features.shape[1], features.dtype.type
    last, zero, one = sums.shape[1] - 1, filled(number(0)), filled(number(1))
    for low in range(0, longest, stretch):
        for start in range(len(natural)):
            first = bounds[source[start]] + low
            for tile in range(first, min(first + stretch, bounds[source[start] + 1])):
                at, used, place = tile * width, widths[tile], tile - bounds[source[start]]
                own, top = place * cells.shape[1] + start * count, filled(number(-np.inf))
                # Two components at a time, so that each feature that is read serves both.
                for k in range(0, count, 2):
                    m, line = min(k + 1, count - 1), 0
                    value, other = filled(log_shares[start, k]), filled(log_shares[start, m])
                    for i in range(depth):
                        part = others = zero
                        if m > k:
                            for j in range(i, used):
                                feature, own_term = load(features, at + j), np.uintp(line + j)
                                part += filled(natural[start, k, own_term]) * feature
                                others += filled(natural[start, m, own_term]) * feature
                        else:
                            for j in range(i, used):
                                coefficient = natural[start, k, np.uintp(line + j)]
                                part += filled(coefficient) * load(features, at + j)
                            others = part
                        factor = load(features, at + i) if i else one
                        value += part * factor
                        other += others * factor
                        line += width - i - 1
                    if place < len(cells):
                        value += load(cells, own + k)
                        other += load(cells, own + m)
                    store(joint, k, value)
                    store(joint, m, other)
                    top = lanes.maximum(lanes.maximum(top, other), value)

                total = zero
                for k in range(count):
                    value = lanes.exp(load(joint, k) - top)
                    store(joint, k, value)
                    total += value
                weight = load(weights, tile)
                add_products(running, last, weight, lanes.log(total) + top)

                weight /= total
                for k in range(count):
                    value = load(joint, k) * weight
                    store(joint, k, value)
                    add_products(running, k * (size + 1) + size, value, one)
                    if place < len(cells):
                        store(cells, own + k, value)
                for k in range(0, count, 2):
                    line = k * (size + 1)
                    for i in range(depth):
                        factor = load(features, at + i) if i else one
                        value = load(joint, k) * factor
                        if k + 1 < count:
                            other = load(joint, k + 1) * factor
                            for j in range(i, used):
                                feature = load(features, at + j)
                                add_products(running, line + j, value, feature)
                                add_products(running, line + j + size + 1, other, feature)
                        else:
                            for j in range(i, used):
                                add_products(running, line + j, value, load(features, at + j))
                        line += width - i - 1

            for j in range(last + 1):
                sums[start, j] += lanes.drain(running, j)
