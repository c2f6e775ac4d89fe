"""The E-step of a constant gate and a linear family, fused into one compiled pass over the rows.

It computes what `linear_pass` and `softmax_in_place` do, but a tile's posteriors never leave the
processor's first cache. Numba compiles it on first use and keeps the result on disk.
"""

import numpy as np

from latentia.engine.compute import lanes
from latentia.engine.compute.compiling import compiled
from latentia.engine.compute.lanes import add_products, filled, load, store
from latentia.engine.protocols import Floats, Integers

# Tiles that all starts go through before the next are read. Their sums then move on to float64.
STRETCH = 128


@compiled
def add_sums(
    log_shares: Floats,
    natural: Floats,
    source: Integers,
    features: Floats,
    weights: Floats,
    widths: Integers,
    bounds: Integers,
    longest: int,
    joint: Floats,
    running: Floats,
    sums: Floats,
) -> None:
    """Add to each start's row of ``sums``: every component's statistics and size, then the loglik.

    The rows are `Tiles`, of which no sample has more than ``longest``. The zeros ``joint`` and
    ``running`` are room to work in: a run for each component, and a register for each sum.
    """
    count, width, number = natural.shape[1], features.shape[1], features.dtype.type
    last = sums.shape[1] - 1
    for low in range(0, longest, STRETCH):
        for start in range(len(natural)):
            first = bounds[source[start]] + low
            for tile in range(first, min(first + STRETCH, bounds[source[start] + 1])):
                at, used, top = tile * width, widths[tile], filled(number(-np.inf))
                for k in range(count):
                    value = filled(log_shares[start, k])
                    for j in range(used):
                        value += filled(natural[start, k, j]) * load(features, at + j)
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
                    value, offset = load(joint, k) * weight, k * (width + 1)
                    for j in range(used):
                        add_products(running, offset + j, value, load(features, at + j))
                    add_products(running, offset + width, value, filled(number(1)))

            for j in range(last + 1):
                sums[start, j] += lanes.drain(running, j)
