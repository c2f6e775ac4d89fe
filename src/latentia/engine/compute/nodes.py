"""The E-step of a model with many components and few features to a row, all of which are 1.

Those are item models: a component is a quadrature node, and a row has one feature for each answer.
Adding up those few takes a fraction of a matrix product, and most nodes then prove negligible.
"""

from functools import reduce
from operator import add

import numpy as np

from latentia.engine.algebra import TILE_BYTES, aligned_zeros
from latentia.engine.compute.parallel import WORTH_A_THREAD, on_threads
from latentia.engine.protocols import Floats, Integers

WORTH_COMPILING = 2**24  # multiplications in a matrix product; smaller fits never repay Numba
NEGLIGIBLE = {4: -18.0, 8: -34.0}  # by the bytes of a float: log posteriors below the highest
ROWS_AT_ONCE = 160  # for which a run of nodes stays in the first cache
NOWHERE = -1e30  # the log prior of the nodes that fill the last run


def node_sums(
    natural: Floats, chosen: Integers, weights: Floats, dtype: type
) -> tuple[Floats, Floats]:
    """Each start's log-likelihood and statistics, from its ``natural`` parameters.

    Row i has the features ``chosen[i]``, where the number of features stands for none.
    """
    from latentia.engine.compute.node_kernel import over_nodes  # Numba is slow to import

    starts, nodes, width = natural.shape
    weights = np.ascontiguousarray(weights, float)
    # The rows are halved by their number alone, so that the cores cannot change a sum.
    halves = 2 if starts == 1 and chosen.size * nodes > WORTH_A_THREAD else 1
    parts = [
        slice(i * len(chosen) // halves, (i + 1) * len(chosen) // halves) for i in range(halves)
    ]

    def work(piece: tuple[Floats, slice]) -> tuple[Floats, Floats]:
        (table, rows), sums = piece, aligned_zeros(piece[0].shape, dtype)
        joint = aligned_zeros((len(table), ROWS_AT_ONCE, table.shape[2]), dtype)
        logliks, negligible = np.empty(len(chosen[rows])), NEGLIGIBLE[table.itemsize]
        over_nodes(table, chosen[rows], weights[rows], negligible, joint, logliks, sums)
        return logliks @ weights[rows], sums

    tables = [_table(start, dtype) for start in natural]
    done = on_threads(work, [(table, rows) for table in tables for rows in parts])
    logliks, statistics = np.zeros(starts), np.empty(natural.shape)
    for start in range(starts):
        own = zip(*done[start * halves : (start + 1) * halves], strict=True)
        logliks[start], sums = (reduce(add, values) for values in own)
        statistics[start] = sums.mT.reshape(-1, width + 1)[:nodes, :width]
    return logliks, statistics


def _table(natural: Floats, dtype: type) -> Floats:
    """Shape (runs of nodes, features and one of zeros, lanes)."""
    (nodes, width), length = natural.shape, TILE_BYTES // np.dtype(dtype).itemsize
    full, rest = divmod(nodes, length)
    table = aligned_zeros((full + bool(rest), width + 1, length), dtype)
    table[:full, :width] = natural[: full * length].reshape(full, length, width).mT
    table[full:, :width, :rest], table[full:, :width, rest:] = natural[full * length :].T, NOWHERE
    return table
