"""The E-step of a constant gate and a linear family, fused into one compiled pass over the rows.

It computes what `linear_pass` and `softmax_in_place` do, but a tile's posteriors never leave the
processor's first cache. Numba compiles it on first use and keeps the result on disk.

A quadratic family's features are the upper triangle of ff′, with f = [1, y]. Only f is stored, and
the loops go through ``depth`` lines of that triangle. A linear family has just the first line.
"""

import numpy as np

from latentia.engine.compute import lanes
from latentia.engine.compute.compiling import compiled
from latentia.engine.compute.lanes import add_products, filled, load, store
from latentia.engine.protocols import Floats, Integers


@compiled
def add_sums(
    log_shares: Floats,
    natural: Floats,
    source: Integers,
    cells: Floats,
    features: Floats,
    weights: Floats,
    widths: Integers,
    bounds: Integers,
    longest: int,
    depth: int,
    stretch: int,
    joint: Floats,
    running: Floats,
    sums: Floats,
) -> None:
    """Add to each start's row of ``sums``: every component's statistics and size, then the loglik.

    The rows are `Tiles`, of which no sample has more than ``longest``. The zeros ``joint`` and
    ``running`` are room to work in: a run for each component, and a register for each sum.
    Those move on to float64 after each ``stretch`` of tiles. ``cells`` hold corrections to the
    log-densities in each sample's first tiles, and are left holding their weighted posteriors.
    """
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
