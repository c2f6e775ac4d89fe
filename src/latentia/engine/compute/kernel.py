"""The E-step of a constant gate and a linear family, fused into one compiled pass over the rows.

It computes what `linear_pass` and `softmax_in_place` do, but a tile's posteriors never leave the
processor's first cache. Numba compiles it on first use and keeps the result on disk.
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
    count, width, number = natural.shape[1], features.shape[1], features.dtype.type
    last, paired = sums.shape[1] - 1, count - count % 2
    for low in range(0, longest, stretch):
        for start in range(len(natural)):
            first = bounds[source[start]] + low
            for tile in range(first, min(first + stretch, bounds[source[start] + 1])):
                at, used, top = tile * width, widths[tile], filled(number(-np.inf))
                # Two components at a time, so that each feature that is read serves both.
                for k in range(1, count, 2):
                    value, other = filled(log_shares[start, k]), filled(log_shares[start, k - 1])
                    for j in range(used):
                        feature = load(features, at + j)
                        value += filled(natural[start, k, j]) * feature
                        other += filled(natural[start, k - 1, j]) * feature
                    store(joint, k, value)
                    store(joint, k - 1, other)
                    top = lanes.maximum(lanes.maximum(top, other), value)
                for k in range(paired, count):
                    value = filled(log_shares[start, k])
                    for j in range(used):
                        value += filled(natural[start, k, j]) * load(features, at + j)
                    store(joint, k, value)
                    top = lanes.maximum(top, value)

                place = tile - bounds[source[start]]
                own = place * cells.shape[1] + start * count
                if place < len(cells):
                    top = filled(number(-np.inf))
                    for k in range(count):
                        value = load(joint, k) + load(cells, own + k)
                        store(joint, k, value)
                        top = lanes.maximum(top, value)

                total = filled(number(0))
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
                    add_products(running, k * (width + 1) + width, value, filled(number(1)))
                    if place < len(cells):
                        store(cells, own + k, value)
                for k in range(1, count, 2):
                    value, other, offset = load(joint, k), load(joint, k - 1), k * (width + 1)
                    for j in range(used):
                        feature = load(features, at + j)
                        add_products(running, offset + j, value, feature)
                        add_products(running, offset + j - width - 1, other, feature)
                for k in range(paired, count):
                    value, offset = load(joint, k), k * (width + 1)
                    for j in range(used):
                        add_products(running, offset + j, value, load(features, at + j))

            for j in range(last + 1):
                sums[start, j] += lanes.drain(running, j)
